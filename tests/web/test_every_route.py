"""Walks the app's own table of routes, so a new route is tried without being listed here."""

import json
import shutil
from urllib.parse import urlsplit

import pytest

from grader.course.links import changing_links
from grader.course.variants import issue
from grader.store.folder import Course
from grader.store.issued import IssuedVariants
from grader.web.app import create_app
from grader.web.limits import RateLimit
from grader.web.services import uploads
from tests.classroom import Classroom
from tests.web.serving import ROSTER, Served

pytestmark = pytest.mark.thorough

FOR_ANYONE = {"static_file", "sign_in_page", "sign_in", "sign_out"}
FOR_STAFF = "/staff"  # every other route is a student's
CYS_WORDS = "Cy was too late"
ADAS_WORDS = "Only Ada wrote this"
# Each leads to something of Ada's, or to Cy's late upload.
# A route with a new parameter needs a value here.
PARAMETERS = {
    "assignment": "week1",
    "name": "work.ipynb",
    "notebook": "work",
    "number": "1",
    "student": "cy",
    "exercise": "leaf",
    "ticket": "drawn-later",
}
OF_THE_ASSIGNMENT = ["Week one", "week1", "The impurity of a leaf", "The value of a leaf"]


class Term(Served):
    """Ada has her own variant, a graded upload, released feedback and a practice problem."""

    def play(self):
        course, ada = Course(self.root), self.client("ada")
        issue(course, "week1", ROSTER, 0)
        self.set(practice='["leaf"]', early_feedback='{ level = "mistakes" }')
        notebook = ada.get("/assignments/week1/files/work.ipynb").json()
        answer = next(x for x in notebook["cells"] if "def mean" in "".join(x["source"]))
        answer["source"] = f"def mean(values):\n    return {ADAS_WORDS!r}"
        ada.submit(
            "/assignments/week1/attempts", files={"files": ("work.ipynb", json.dumps(notebook))}
        )
        wait_until_graded(self, "ada")
        self.set(closes='"2020-01-02"')
        self.client("cy").submit(
            "/assignments/week1/attempts", files={"files": ("work.ipynb", CYS_WORDS)}
        )
        Classroom(self.root).run("grader", "feedback", "week1", "--release")
        ticket = urlsplit(ada.get("/practice/leaf").url).path.rpartition("/")[2]
        self.parameters = PARAMETERS | {"ticket": ticket}
        self.adas = [ADAS_WORDS, ROSTER["ada"], IssuedVariants(course, "week1").own("ada").code]

    def walk(self, client, **parameters):
        """By method and path, the reply of each route that needs a link."""
        claim = {"student": "ada", "id": "ada"}  # in case a route were to believe it
        replies = {}
        for route in create_app(self.site).app.routes:
            if route.name not in FOR_ANYONE:
                [method] = route.methods - {"HEAD"}
                path = route.path_format.format(**self.parameters | parameters)
                form = {"form_key": client.form_key, **claim} if method == "POST" else None
                reply = client.request(method, path, params=claim, data=form)
                replies[method, route.path_format] = reply
        return replies

    def adas_files(self):
        return {x: x.read_bytes() for x in self.root.glob("*/ada/**/*") if x.is_file()}


def wait_until_graded(served, student):
    service = served.site.service(uploads)
    assert service.wait(service.attempts("week1", student)[-1], 120).receipt.counts


@pytest.fixture(scope="module")
def term(built_tiny_course, tmp_path_factory):
    root = shutil.copytree(built_tiny_course, tmp_path_factory.mktemp("walk") / "course")
    with Term(root, ROSTER | {"cy": ""}) as term, pytest.MonkeyPatch.context() as patch:
        patch.setattr(RateLimit, "count", lambda *_: None)  # a refusal for haste would hide a leak
        term.play()
        yield term


def found(words, replies):
    return {(*key, x) for key, reply in replies.items() for x in words if x in reply.text}


def statuses(replies, *, for_staff):
    chosen = {k: x for k, x in replies.items() if k[1].startswith(FOR_STAFF) == for_staff}
    return {reply.status_code for reply in chosen.values()}


def test_the_walk_reaches_all_that_is_adas(term):
    """Otherwise the tests below would pass on a site that shows nothing."""
    replies = term.walk(term.client("ada"))
    for (method, path), reply in replies.items():
        assert (reply.status_code == 404) == path.startswith(FOR_STAFF), (method, path)
        assert method == "POST" or reply.ok or path.startswith(FOR_STAFF), (method, path)
    words = [*term.adas, *OF_THE_ASSIGNMENT]
    assert {word for *_, word in found(words, replies)} == set(words)


def test_nobody_gets_only_the_request_to_sign_in(term):
    replies = term.walk(term.client())
    assert {reply.status_code for reply in replies.values()} == {401}
    assert not found([*ROSTER.values(), *OF_THE_ASSIGNMENT], replies)


def test_a_classmate_reads_and_changes_nothing_of_adas_and_reaches_no_staff_page(term):
    before, bob = term.adas_files(), term.client("bob")
    replies = term.walk(bob)
    assert statuses(replies, for_staff=True) == {404}
    for name in ("../../ada/week1/work.ipynb", f"{term.root}/submitted/ada/week1/work.ipynb"):
        escaping = name.replace("/", "%2F").replace("..", "%2E%2E")
        walked = term.walk(bob, name=escaping, notebook=escaping.removesuffix(".ipynb"))
        assert not found(term.adas, walked)
    assert not found([*term.adas, CYS_WORDS], replies)
    assert before and term.adas_files() == before


def test_staff_do_not_act_as_a_student(term):
    replies = term.walk(term.client("grace"))
    assert statuses(replies, for_staff=True) == {200}
    assert found([CYS_WORDS], replies)
    assert statuses({k: x for k, x in replies.items() if k[1] != "/"}, for_staff=False) == {404}


@pytest.mark.parametrize("person", ["ada", "grace"])
def test_a_replaced_link_and_its_cookie_get_nothing(term, person):
    client, old = term.client(person), term.links[person]
    with changing_links(Course(term.root)) as changes:
        changes.renew(person)
    term.links |= changes.new
    assert client.post("/sign-in", {"link": old}).status_code == 401
    replies = term.walk(client)
    assert {reply.status_code for reply in replies.values()} == {401}
    assert not found([*term.adas, *OF_THE_ASSIGNMENT], replies)


@pytest.mark.parametrize("opens", ['"2099-01-01"', None])
def test_an_assignment_that_has_not_opened_is_like_one_that_does_not_exist(term, opens):
    ada = term.client("ada")
    term.set(opens=opens, closes=None)
    try:
        replies, absent = term.walk(ada), term.walk(ada, assignment="other", exercise="other")
    finally:
        term.set(opens='"2020-01-01"', closes='"2020-01-02"')
    assert not found(OF_THE_ASSIGNMENT, replies)
    for key, reply in replies.items():
        assert (reply.status_code, reply.text) == (absent[key].status_code, absent[key].text), key
