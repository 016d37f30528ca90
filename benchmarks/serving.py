"""A simulated class uploads to a real `grader serve`, over HTTP."""

import json
import os
import random
import re
import signal
import sqlite3
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import urllib3

from benchmarks import courses
from benchmarks.measure import BIN, memory_of_children
from grader.course.links import changing_links
from grader.judge.results import scores_of
from grader.store.folder import Course
from grader.store.sign_in import cookie_for, form_key, tokens_in

JITTER = 0.3  # seconds, about one upload's turn, within which a kill falls anywhere
PATIENCE = 900  # seconds, after which a benchmark that has stalled fails
RELOAD = 3  # seconds before a student who is still waiting looks again
# The server may close an idle connection just as it is reused. Only a browser would try again.
NO_REUSE = {"Connection": "close"}


@dataclass(frozen=True)
class Timing:
    """Seconds from starting to send."""

    acknowledged: float
    result: float


class Site:
    """A built course, opened to a class in which each has a link and work on their own variant."""

    def __init__(self, root: Path, size: int, assignment: str) -> None:
        self.root, self.assignment = root, assignment
        self.students = [courses.student(number) for number in range(size)]
        self.acknowledged: list[tuple[str, int]] = []  # the student, and the attempt's number
        self._port = 0
        self._cookies: dict[str, str] = {}
        self._http = urllib3.PoolManager(maxsize=size, retries=False, timeout=PATIENCE)
        settings, heading = root / "course.toml", f"[assignments.{assignment}]\n"
        settings.write_text(
            settings.read_text().replace(heading, f'{heading}opens = "2020-01-01"\n')
        )
        self._grader("variants", assignment, "--roster", str(courses.roster(root, size)))
        courses.hand_in(root, assignment, size)
        self._work = (root / "submitted").rename(root / "simulated")
        self._course = Course(root)
        with changing_links(self._course, "http://127.0.0.1") as links:
            links.enrol(dict.fromkeys(self.students, ""))
        self._links = links.new

    @contextmanager
    def running(self) -> Iterator[subprocess.Popen[str]]:
        """Always on the same port. The server leads a process group, which its workers are in."""
        command = [str(BIN / "grader"), "serve", "--port", str(self._port)]
        with subprocess.Popen(
            command, cwd=self.root, stdout=subprocess.PIPE, text=True, process_group=0
        ) as server:
            try:
                found = (re.search(r"http://127.0.0.1:(\d+)", x) for x in server.stdout or ())
                self._port = int(next(filter(None, found))[1])
                yield server
            finally:
                server.terminate()
                server.wait()

    def upload(self, student: str) -> str:
        """Returns the address of the receipt."""
        key = form_key(cookie_for(*tokens_in(self._links[student])))
        fields: list[tuple[str, str | tuple[str, bytes]]] = [("form_key", key)]
        fields += [("files", file) for file in self._files(student).items()]
        reply = self._http.request_encode_body(
            "POST",
            self._url(f"/assignments/{self.assignment}/attempts"),
            fields=fields,
            headers=self._signed_in(student),
        )
        assert reply.status == 303, (reply.status, reply.data)
        receipt = reply.headers["Location"]
        self.acknowledged.append((student, int(receipt.rpartition("/")[2])))
        return receipt

    def upload_and_wait(self, student: str) -> Timing:
        """Once the receipt's page has stopped waiting, the result is timed by its file."""
        self._signed_in(student)
        start = time.time()
        url = self._url(self.upload(student))
        acknowledged, reloads = time.time() - start, 0
        while b'data-outcome="counts"' not in self._page(student, url):
            assert time.time() - start < PATIENCE, f"{student} got no receipt"
            reloads += 1
            time.sleep(RELOAD)
        stored = self._course.uploads.one(self.assignment, student, 1).folder / "receipt.json"
        return Timing(acknowledged, (stored.stat().st_mtime if reloads else time.time()) - start)

    def is_busy(self) -> bool:
        return bool(self._course.uploads.students_without("receipt", self.assignment))

    def has_receipt(self, student: str) -> bool:
        return any(x.has("receipt") for x in self._course.uploads.of(self.assignment, student))

    def check(self) -> None:
        """Every acknowledged upload is there and is graded, and `autograde` has nothing to do."""
        course = self._course
        assert {student for student, _ in self.acknowledged} == set(self.students)
        for student, number in self.acknowledged:
            upload, sent = (
                course.uploads.one(self.assignment, student, number),
                self._files(student),
            )
            folder = course.path("submitted", self.assignment, student)
            assert upload.contents() == sent == {x: (folder / x).read_bytes() for x in sent}, (
                student
            )
            assert upload.read("receipt")["outcome"] in ("counts", "unchanged"), student
        summary = self._grader("autograde", self.assignment)
        assert f"; {len(self.students)} unchanged" in summary, summary

    def check_against_forced_run(self) -> None:
        served = self._marks()
        self._grader("autograde", self.assignment, "--force")
        assert self._marks() == served

    def _marks(self) -> object:
        paths = sorted(self.root.glob(f"autograded/*/{self.assignment}/results.json"))
        results = [json.loads(path.read_bytes()) for path in paths]
        with closing(sqlite3.connect(self.root / "gradebook.db")) as gradebook:
            rows = gradebook.execute("SELECT id, auto_score FROM grade ORDER BY id").fetchall()
        return rows, [(x["status"], x["timestamp"], scores_of(x)) for x in results]

    def _files(self, student: str) -> dict[str, bytes]:
        return {x.name: x.read_bytes() for x in (self._work / student / self.assignment).iterdir()}

    def _page(self, student: str, url: str) -> bytes:
        reply = self._http.request("GET", url, headers=self._signed_in(student))
        assert reply.status == 200, (reply.status, reply.data)
        return reply.data

    def _signed_in(self, student: str) -> dict[str, str]:
        if student not in self._cookies:
            fields = {"link": self._links[student]}
            reply = self._http.request_encode_body(
                "POST", self._url("/sign-in"), fields, NO_REUSE, encode_multipart=False
            )
            self._cookies[student] = reply.headers["Set-Cookie"].partition(";")[0]
        return {"Cookie": self._cookies[student], **NO_REUSE}

    def _url(self, path: str) -> str:
        return f"http://127.0.0.1:{self._port}{path}"

    def _grader(self, *arguments: str) -> str:
        return subprocess.check_output([BIN / "grader", *arguments], cwd=self.root, text=True)


def rush(site: Site, students: Sequence[str], seconds: float) -> tuple[list[Timing], list[float]]:
    """Each uploads at a random moment. Also returns the peak memory in each quarter of the run."""

    def take_part(student: str) -> Timing:
        time.sleep(random.Random(student).uniform(0, seconds))
        return site.upload_and_wait(student)

    with ThreadPoolExecutor(len(students)) as browsers:
        running = [browsers.submit(take_part, student) for student in students]
        memory = [memory_of_children()]
        while wait(running, timeout=1).not_done:
            memory.append(memory_of_children())
    size = len(memory)
    quarters = [max(memory[n * size // 4 : (n + 1) * size // 4 + 1]) for n in range(4)]
    return [x.result() for x in running], quarters


def kill_run(site: Site, kills: int, seconds: float) -> int:
    """Kill the server at random while the class uploads. Returns how often work was waiting.

    Each life of the server has its share of the class and of the `seconds`. It ends once a random
    number of those have receipts, so that every kill meets the load, however quick the machine.
    """

    def take_part(student: str) -> None:
        time.sleep(random.Random(student).uniform(0, seconds / kills))
        while time.monotonic() < give_up:
            with suppress(urllib3.exceptions.HTTPError):  # it is down, so the student tries again
                site.upload(student)
                return
            time.sleep(1)

    def wait_until(is_done: Callable[[], bool]) -> None:
        while not is_done():
            assert time.monotonic() < give_up, "the server has stalled"
            time.sleep(0.05)

    def live(students: list[str], receipts: int) -> None:
        running.extend(browsers.submit(take_part, student) for student in students)
        wait_until(lambda: any(student in students for student, _ in site.acknowledged))
        wait_until(lambda: sum(map(site.has_receipt, students)) >= receipts)
        time.sleep(rng.uniform(0, JITTER))

    running: list[Future[None]] = []
    rng, busy, give_up = random.Random(0), 0, time.monotonic() + PATIENCE
    with ThreadPoolExecutor(len(site.students)) as browsers:
        for number in range(kills):
            with site.running() as server:
                students = site.students[number::kills]
                live(students, receipts=rng.randrange(len(students)))
                # Every other time its workers outlive it, and overlap with the next server's.
                (os.kill if number % 2 else os.killpg)(server.pid, signal.SIGKILL)
            busy += site.is_busy()
        with site.running():
            for each in running:
                each.result()
            wait_until(lambda: not site.is_busy())
    site.check()
    site.check_against_forced_run()
    return busy
