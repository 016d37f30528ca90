"""What a running server knows: the course as it now stands, who may sign in, and its services."""

import hashlib
import logging
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import anyio.to_thread

from grader.errors import GraderError
from grader.store.configuration import CONFIG
from grader.store.folder import Course
from grader.store.ids import id_set
from grader.store.settings import FILE
from grader.store.sign_in import Links, Person, links_path, stored_digest

T = TypeVar("T")
Service = Callable[["Site"], AbstractContextManager[T]]

PAGE_THREADS = 40

log = logging.getLogger("grader.web")


class Site:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._lock = threading.Lock()
        self._page_threads = anyio.CapacityLimiter(PAGE_THREADS)
        self._services: dict[Service[Any], object] = {}
        self._course = Course(folder)
        self._course_stamp: object = None
        self._links_stamp: object = None
        self._people: dict[str, Person] = {}
        self.problem: str | None = None  # why the course cannot be read at present
        # A browser sends a host's cookies to all of its ports, where other courses may be served.
        self.cookie = "grader-" + hashlib.sha256(bytes(self._course.root)).hexdigest()[:8]

    def course(self) -> Course:
        """The course as it is on disk or, while there is a `problem`, as it last could be read.

        It is the same object until a file of the course changes. This reads the disk.
        """
        with self._lock:
            stamp = _stamp(_course_files(self._course))
            if stamp != self._course_stamp:
                self._course_stamp = stamp
                self._reload()
            return self._course

    def person(self, cookie: str) -> Person | None:
        """Whom this cookie signs in. This reads the disk."""
        with self._lock:
            stamp = _stamp([links_path(self._course)])
            if stamp != self._links_stamp:
                self._people = {x.digest: x for x in Links(self._course).people.values()}
                self._links_stamp = stamp
            person = self._people.get(stored_digest(cookie))
        return None if person is None or person.id in id_set(self._course.excluded) else person

    def start(self, services: Iterable[Service[Any]]) -> ExitStack:
        """Closing the result stops the services, the last one first."""
        with ExitStack() as running:
            for service in services:
                self._services[service] = running.enter_context(service(self))
            return running.pop_all()

    def service(self, service: Service[T]) -> T:
        """What a function marked with `Routes.service` yielded when the server started."""
        return cast(T, self._services[service])

    async def in_thread(self, function: Callable[..., T], *arguments: object) -> T:
        """Starlette receives a large upload in anyio's usual threads. If pages could use those up,
        the upload would be timed late.
        """
        return await anyio.to_thread.run_sync(function, *arguments, limiter=self._page_threads)

    def _reload(self) -> None:
        try:
            course = Course(self._folder)
            # An editor that saves a file may first empty it or move it away.
            if self._course.settings.assignments and not course.settings.assignments:
                raise GraderError(f"{course.root / FILE} is missing or lists no assignment.")
        except Exception as error:  # whatever is wrong with the files, uploads must go on
            self.problem = str(error)
            log.warning("Students see a page that asks them to wait, because: %s", error)
        else:
            self._course, self.problem = course, None


def _course_files(course: Course) -> Iterator[Path]:
    """A file of ours is replaced whole, which its folder's time shows. Staff edit in place."""
    yield from (course.root / name for name in (FILE, CONFIG, "nbgrader_config.json", "issued"))
    yield from (course.private / name for name in ("built", "cases"))
    yield from course.root.glob("*.py")
    yield from _files_under(course.root / "questions")
    for assignment in course.settings.assignments:
        yield course.path("release", assignment)
        yield from _files_under(course.path("source", assignment))


def _files_under(top: Path) -> Iterator[Path]:
    for folder, folders, names in os.walk(top):
        folders[:] = [x for x in folders if not x.startswith((".", "__"))]
        yield from (Path(folder, name) for name in names if not name.startswith("."))


def _stamp(paths: Iterable[Path]) -> dict[Path, tuple[int, ...]]:
    stamp: dict[Path, tuple[int, ...]] = {}
    for path in paths:
        with suppress(OSError):
            status = path.stat()
            stamp[path] = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return stamp
