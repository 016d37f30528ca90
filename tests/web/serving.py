"""Serve a course in a thread, and visit it."""

import re
import socket
import threading
import time
from contextlib import ExitStack

import requests

from grader import files
from grader.course.build import build
from grader.course.init import TEMPLATES
from grader.course.links import changing_links
from grader.store.folder import Course
from grader.store.sign_in import cookie_for, form_key, tokens_in
from grader.web.app import ALL_ROUTES
from grader.web.server import prepared
from grader.web.site import Site
from tests.classroom import seeded

ROSTER = {"ada": "Ada Lovelace", "bob": "Bob Bemer"}
SETTINGS = """\
[limits]
cell_seconds = 1.5
call_seconds = 0.3

[assignments.week1]
title = "Week one"
opens = "2020-01-01"
notebooks = { work = ["leaf", "mean"] }
"""


def make_tiny_course(root):
    """Its questions are those that `grader new` writes."""
    files.write(seeded(root) / "course.toml", SETTINGS)
    shown = {"nbgrader_config.py": "nbgrader_config.py", "questions/leaf.py": "exercise.py"}
    for name, template in (shown | {"questions/mean.py": "task.py"}).items():
        text = (TEMPLATES / f"{template}.txt").read_text()
        files.write(root / name, text.replace("NAME", (root / name).stem))
    build(Course(root), ["week1"])
    return root


class Client(requests.Session):
    """Takes paths. `submit` posts as a form on one of the person's pages does."""

    def __init__(self, url):
        super().__init__()
        self.url, self.trust_env, self.form_key = url, False, ""

    def request(self, method, path, **options):
        return super().request(method, self.url + path, **{"timeout": 60, **options})

    def sign_in(self, link):
        reply = self.post("/sign-in", data={"link": link}, allow_redirects=False)
        assert reply.status_code == 303
        self.form_key = form_key(cookie_for(*tokens_in(link)))
        return reply

    def submit(self, path, data=(), **options):
        return self.post(path, data={"form_key": self.form_key, **dict(data)}, **options)


class Served:
    def __init__(self, root, roster=ROSTER, modules=ALL_ROUTES):
        self.root, self._clients = root, []
        listener = socket.create_server(("127.0.0.1", 0))
        self.port = listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        with changing_links(Course(root), self.url) as changes:
            changes.enrol(roster)
            changes.add_staff("grace")
            if "grace" not in changes.new:  # the course was served before
                changes.renew("grace")
        self.links = {x.id: changes.link_of(x) for x in changes.links.people.values()}
        self.site = Site(root)
        self._services = ExitStack()
        self._server = self._services.enter_context(prepared(self.site, modules))
        self._thread = threading.Thread(target=self._server.run, args=([listener],))

    def __enter__(self):
        self._thread.start()
        while not self._server.started:
            assert self._thread.is_alive(), "the server did not start"
            time.sleep(0.01)
        return self

    def __exit__(self, *error):
        for client in self._clients:
            client.close()
        self._server.should_exit = True
        self._thread.join()
        self._services.close()

    def client(self, person=None):
        self._clients.append(client := Client(self.url))
        if person:
            client.sign_in(self.links[person])
        return client

    def open(self, page, person):
        """Follow the person's link in a browser's page."""
        page.goto(self.links[person], wait_until="commit")
        page.wait_for_selector("header.site")
        return page

    def set(self, **settings):
        """Set keys of `week1`, each to a piece of TOML. None removes the key."""
        text = (self.root / "course.toml").read_text()
        for key, value in settings.items():
            text = re.sub(rf"(?m)^{key} = .*\n", "", text)
            if value is not None:
                heading = "[assignments.week1]\n"
                text = text.replace(heading, f"{heading}{key} = {value}\n")
        files.write(self.root / "course.toml", text)
