"""`grader serve` and `grader demo --serve`, run as an instructor runs them."""

import os
import re
import signal
import socket
import subprocess
from contextlib import contextmanager

import pytest

from grader.errors import GraderError
from grader.web import server
from tests.classroom import BIN
from tests.web.serving import Client


@contextmanager
def started(*args, cwd):
    """The process, its address, and what it said until it was ready."""
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    command = [BIN / "grader", *args]
    with subprocess.Popen(command, cwd=cwd, start_new_session=True, **output) as process:
        try:
            said = ""
            while not (ready := re.search(r"Serving .* at (\S+)", said)):
                line = process.stdout.readline()
                assert line, said
                said += line
            yield process, ready[1], said
        finally:
            process.kill()


def stop_for_all(process, number):
    """A terminal and systemd both signal the workers too."""
    os.killpg(process.pid, number)
    assert process.communicate(timeout=60)[0] == "Stopped.\n"
    assert process.returncode == 0


def test_the_site_does_not_start_without_a_sandbox(monkeypatch):
    monkeypatch.setattr(server, "why_unconfined", lambda: "The sandbox needs Linux.")
    with pytest.raises(GraderError, match="does not start without a sandbox"):
        server.listen("127.0.0.1", 0)


def test_a_port_that_is_taken_is_named():
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        with pytest.raises(GraderError, match=f"Port {port} is taken"):
            server.listen("127.0.0.1", port)


@pytest.mark.thorough
def test_a_course_has_one_server_which_takes_new_links_and_stops_cleanly(tiny):
    with started("serve", "--port", "0", cwd=tiny.root) as (process, url, said):
        assert "Nobody can sign in yet" in said
        second = tiny.run("grader", "serve", "--port", 0, check=False, timeout=60)
        assert second.returncode == 1
        assert re.fullmatch(r"Error: .*(already|[Aa]nother).*\n", second.stderr)
        with Client(url) as grace:
            grace.sign_in(tiny.run("grader", "links", "--staff", "grace", "--url", url).stdout)
            assert "Week one" in grace.get("/staff").text
        stop_for_all(process, signal.SIGTERM)


@pytest.mark.thorough
def test_the_demo_prints_two_links_that_work(tmp_path):
    with started("demo", "course", "--serve", cwd=tmp_path) as (process, url, said):
        with Client(url) as student, Client(url) as staff:
            students_link, staff_link = re.findall(r"link: +(\S+)", said)
            student.sign_in(students_link)
            staff.sign_in(staff_link)
            assert student.get("/assignments/trees").ok
            assert "<b>30</b> handed in" in staff.get("/staff").text
        stop_for_all(process, signal.SIGINT)
