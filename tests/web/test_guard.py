"""What every route gets from the frame, tried on routes that do nothing else."""

import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from starlette.responses import PlainTextResponse

from grader.course.links import changing_links
from grader.errors import GraderError
from grader.store.folder import Course
from grader.web import app, limits, signing_in
from grader.web.limits import MB, Rate
from grader.web.routes import Routes, Who
from grader.web.site import PAGE_THREADS
from grader.web.visit import download
from tests.web.serving import SETTINGS, Served

routes = Routes()
entered, released = threading.Semaphore(0), threading.Event()


@routes.get("/", who=Who.STUDENT)
def home(visit):
    return PlainTextResponse(visit.course.title("week1"))


@routes.get("/assignments/{assignment}", who=Who.STUDENT)
def assignment_page(visit):
    return PlainTextResponse("")


@routes.get("/staff", who=Who.STAFF)
def staff_home(visit):
    return PlainTextResponse("")


@routes.post("/large/{assignment}", who=Who.STUDENT, max_bytes=4 * MB, max_files=1)
@routes.post("/{assignment}", who=Who.STUDENT, max_bytes=MB, max_files=1, while_unreadable=True)
def take(visit):
    return PlainTextResponse(visit.arrived.isoformat())


@routes.get("/rare", who=Who.STUDENT, rate=Rate(per_minute=1, burst=2))
def rare(visit):
    return download('a"\r\nb: й.html', b"<script>")


@routes.get("/slow", who=Who.STUDENT)
def slow(visit):
    entered.release()
    return PlainTextResponse(str(released.wait(30)))


@routes.get("/broken/{kind}", who=Who.ANYONE)
def broken(visit):
    raise (GraderError if visit.parameter("kind") == "course" else KeyError)("the answer is 42")


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    root = tmp_path_factory.mktemp("unbuilt")
    (root / "course.toml").write_text(SETTINGS)
    roster = {x: f"<i>{x}" for x in ("ada", "bob", "cy", "di", "eve", "fay")}
    with Served(root, roster, [app.routes, signing_in.routes, routes]) as served:
        yield served


@pytest.fixture(autouse=True)
def settings(served):
    (served.root / "course.toml").write_text(SETTINGS)
    return served.root / "course.toml"


def connect(served):
    return socket.create_connection(("127.0.0.1", served.port), timeout=10)


def start_posting(served, client):
    """A connection that has sent all of a form but its last byte."""
    [(name, cookie)], body = client.cookies.items(), f"form_key={client.form_key}&a="
    connection = connect(served)
    connection.sendall(
        f"POST /week1 HTTP/1.1\r\nHost: x\r\nCookie: {name}={cookie}\r\nConnection: close\r\n"
        "Content-Type: application/x-www-form-urlencoded\r\n"
        f"Content-Length: {len(body) + 1}\r\n\r\n{body}".encode()
    )
    return connection


def test_a_route_must_say_who_may_see_it():
    with pytest.raises(TypeError, match="who"):
        Routes().get("/open")


def test_fetching_a_link_neither_signs_in_nor_uses_it_up(served, nobody):
    assert nobody.get(served.links["ada"].removeprefix(served.url)).ok
    assert nobody.get("/").status_code == 401
    for client in (nobody, served.client()):
        cookie = client.sign_in(served.links["ada"]).headers["set-cookie"]
        assert "HttpOnly" in cookie and "SameSite=lax" in cookie
        assert served.links["ada"][-40:] not in cookie
        assert client.get("/").ok
    nobody.post("/sign-out")
    assert nobody.get("/").status_code == 401


def test_the_cookie_is_secure_behind_a_proxy_that_forgot_to_say_https(served, nobody):
    headers = {"Origin": "https://ml.example.edu", "Sec-Fetch-Site": "same-origin"}
    form = {"link": served.links["ada"]}
    reply = nobody.post("/sign-in", form, headers=headers, allow_redirects=False)
    assert reply.headers["set-cookie"].startswith("__Host-")
    assert "Secure" in reply.headers["set-cookie"]


def test_a_running_server_drops_a_revoked_or_excluded_student(served, ada):
    cy, di = served.client("cy"), served.client("di")
    with changing_links(Course(served.root)) as changes:
        changes.revoke("cy")
    (served.root / "nbgrader_config.py").write_text("c.CourseDirectory.student_id_exclude = 'di'")
    assert [x.get("/").status_code for x in (ada, cy, di)] == [200, 401, 401]
    assert cy.post("/sign-in", {"link": served.links["cy"]}).status_code == 401


def test_a_form_counts_only_from_the_persons_own_page(served, ada, bob, nobody):
    assert ada.submit("/week1", headers={"Origin": served.url}).ok
    for key in (None, "", "й", bob.form_key):
        assert ada.submit("/week1", {"form_key": key}).status_code == 403
    for foreign in ({"Origin": "null"}, {"Origin": "http://x"}, {"Sec-Fetch-Site": "same-site"}):
        assert ada.submit("/week1", headers=foreign).status_code == 403
        reply = nobody.post("/sign-in", {"link": served.links["bob"]}, headers=foreign)
        assert reply.status_code == 403


def test_a_body_over_the_limit_is_refused_whether_or_not_it_declares_its_size(ada):
    assert ada.submit("/week1", files={"f": bytes(MB - 1000)}).ok
    multipart = {"Content-Type": "multipart/form-data; boundary=b"}
    start = b'--b\r\nContent-Disposition: form-data; name="f"; filename="f"\r\n\r\n'
    for reply in (
        ada.submit("/week1", files={"f": bytes(MB)}),
        ada.post("/week1", iter([start, bytes(MB)]), headers=multipart),
    ):
        assert (reply.status_code, "at most 1 MB" in reply.text) == (413, True)
        assert 'href="/assignments/week1"' in reply.text
    assert ada.post("/week1", b"no form", headers=multipart).status_code == 400


def test_too_many_files_are_refused_with_the_limit(ada):
    reply = ada.submit("/week1", files={"f": b"1", "g": b"2"})
    assert "The limit on files is 1." in reply.text


def test_one_persons_haste_holds_up_no_classmate_at_the_same_address(served, bob):
    released.clear()
    eve = served.client("eve")
    replies = [eve.get("/rare") for _ in range(3)]
    assert [x.status_code for x in replies] == [200, 200, 429]
    assert replies[-1].headers["retry-after"] == "60"
    with ThreadPoolExecutor(limits.AT_ONCE) as threads:
        waiting = [threads.submit(eve.get, "/slow") for _ in range(limits.AT_ONCE)]
        assert all(entered.acquire(timeout=30) for _ in waiting)
        statuses = [eve.get("/").status_code, bob.get("/rare").status_code]
        released.set()
    assert statuses == [429, 200]
    assert eve.get("/").ok


def test_names_stay_text_in_pages_and_headers(ada):
    assert "&lt;i&gt;ada" in ada.get("/sign-in").text
    disposition = ada.get("/rare").headers["content-disposition"]
    assert disposition == "attachment; filename*=utf-8''a%22%0D%0Ab%3A%20%D0%B9.html"


def test_a_request_arrives_with_its_last_byte(served, ada):
    with start_posting(served, ada) as connection:
        time.sleep(0.1)
        finished = datetime.now(UTC)
        connection.sendall(b"1")
        arrived = connection.makefile().read().splitlines()[-1]
    assert datetime.fromisoformat(arrived) >= finished


def test_a_client_that_falls_silent_is_dropped(served, ada, monkeypatch):
    monkeypatch.setattr(limits, "SILENCE_SECONDS", 0.3)
    with connect(served) as mute, connect(served) as half, start_posting(served, ada) as posting:
        half.sendall(b"GET / HTTP/1.1\r\n")
        assert posting.recv(12) == b"HTTP/1.1 408"
        assert mute.recv(1) == half.recv(1) == b""


@pytest.mark.parametrize("half_edited", [SETTINGS + 'due = "2027-', ""])
def test_a_half_edited_course_is_calm_and_still_takes_uploads(settings, ada, staff, half_edited):
    assert ada.get("/").text == "Week one"
    settings.write_text(half_edited)
    page = ada.get("/")
    assert (page.status_code, "course.toml" in page.text) == (503, False)
    assert "course.toml" in staff.get("/staff").text
    assert ada.submit("/week1").ok
    settings.write_text(SETTINGS.replace("Week one", "Week 1"))
    assert ada.get("/").text == "Week 1"


def test_the_course_is_read_again_only_when_it_changes(served):
    course = served.site.course()
    assert served.site.course() is course
    for name in ("questions/leaf.py", "issued/week1.json", "release/week1/work.ipynb"):
        (served.root / name).parent.mkdir(parents=True)
        (served.root / name).touch()
        assert course is not (course := served.site.course())


def test_an_error_tells_a_student_nothing_and_no_page_is_cached(served, staff):
    for path, status in {"/broken/course": 503, "/broken/code": 500, "/a/b": 404, "/": 200}.items():
        reply = served.client("ada").get(path)
        assert reply.status_code == status
        assert "answer is" not in reply.text and "Traceback" not in reply.text
        assert reply.headers["cache-control"] == "no-store"
        assert "default-src 'none'" in reply.headers["content-security-policy"]
    assert "the answer is 42" in staff.get("/broken/course").text


@pytest.mark.thorough
def test_a_large_upload_is_timed_on_arrival_while_every_page_is_stuck(served, monkeypatch):
    monkeypatch.setattr(limits, "AT_ONCE", PAGE_THREADS + 1)
    released.clear()
    fay = served.client("fay")
    with ThreadPoolExecutor(PAGE_THREADS + 1) as threads:
        waiting = [threads.submit(fay.get, "/slow") for _ in range(PAGE_THREADS)]
        assert all(entered.acquire(timeout=30) for _ in waiting)
        sending = threads.submit(fay.submit, "/large/week1", files={"f": bytes(3 * MB)})
        time.sleep(1.5)
        freed = datetime.now(UTC)
        released.set()
    assert datetime.fromisoformat(sending.result().text) < freed
