"""Handing in, and the receipt for each attempt."""

import asyncio

from starlette.responses import Response

from grader.course.site.early_feedback import EarlyQuestion
from grader.course.site.set_aside import set_aside, why_not_taken
from grader.course.uploads.receipts import Attempt, Refused
from grader.course.uploads.service import MAX_BYTES, MAX_FILES
from grader.web.limits import KB, Rate
from grader.web.refusals import HttpRefusal
from grader.web.routes import Routes, Who
from grader.web.services import feedback, uploads
from grader.web.student.progress import progress_of, student_page
from grader.web.visit import Visit, download

ATTEMPTS = "/assignments/{assignment}/attempts"
WAIT_SECONDS = 2  # for a receipt, before the page says that it will follow
FORM_OVERHEAD = 256 * KB  # the names and boundaries around the files
STATUSES = {"no_files": 400, "too_many_files": 413, "too_large": 413, "not_stored": 507}

routes = Routes()


@routes.post(
    ATTEMPTS,
    who=Who.STUDENT,
    max_bytes=MAX_BYTES + FORM_OVERHEAD,
    max_files=10 * MAX_FILES,  # above `MAX_FILES`, the student is told what the limit is
    rate=Rate(per_minute=6, burst=20),
    while_unreadable=True,
)
def hand_in(visit: Visit) -> Response:
    course, assignment, student = visit.course, visit.assignment, visit.person.id
    files = [(str(x.filename), x.file.read()) for x in visit.files("files")]
    why = why_not_taken(course, assignment, student, visit.arrived)
    if why == "elsewhere":
        raise HttpRefusal(404)
    try:
        if why:
            set_aside(course, assignment, student, files, visit.arrived)
            return student_page(visit, "set_aside.html", status=202, assignment=assignment, why=why)
        agreed = bool(visit.field("accept_penalty"))
        service = visit.site.service(uploads)
        attempt = service.hand_in(assignment, student, files, visit.arrived, accept_penalty=agreed)
    except Refused as refused:
        return _not_taken(visit, refused)
    return _to_receipt(visit, attempt)


@routes.get(ATTEMPTS + "/{number}", who=Who.STUDENT, while_unreadable=True)
async def receipt_page(visit: Visit) -> Response:
    attempt = await visit.site.in_thread(_attempt, visit)
    if attempt.receipt is None:
        graded = await visit.site.in_thread(visit.site.service(uploads).when_graded, attempt)
        await asyncio.wait([asyncio.wrap_future(graded)], timeout=WAIT_SECONDS)
    return await visit.site.in_thread(_receipt_page, visit)


@routes.post(ATTEMPTS + "/{number}/confirm", who=Who.STUDENT)
def confirm_attempt(visit: Visit) -> Response:
    attempt = _attempt(visit)
    try:
        if progress_of(visit).period.is_open(visit.arrived):
            attempt = visit.site.service(uploads).confirm(attempt)
    except Refused as refused:
        return _not_taken(visit, refused)
    return _to_receipt(visit, attempt)


@routes.get(ATTEMPTS + "/{number}/files/{name:path}", who=Who.STUDENT, rate=Rate(30, burst=30))
def handed_in_file(visit: Visit) -> Response:
    name = visit.parameter("name")
    content = visit.site.service(uploads).files(_attempt(visit)).get(name)
    if content is None:
        raise HttpRefusal(404)
    return download(name, content)


def _attempt(visit: Visit) -> Attempt:
    for attempt in visit.site.service(uploads).attempts(visit.assignment, visit.person.id):
        if str(attempt.number) == visit.parameter("number"):
            return attempt
    raise HttpRefusal(404)


def _receipt_page(visit: Visit) -> Response:
    attempt = _attempt(visit)
    early = _early_feedback(visit, attempt)
    progress = progress_of(visit)  # now it counts the feedback that was just given
    return student_page(visit, "receipt.html", progress=progress, attempt=attempt, early=early)


def _early_feedback(visit: Visit, attempt: Attempt) -> list[EarlyQuestion]:
    chosen = visit.course.settings.assignments[visit.assignment].early_feedback
    if not chosen.attempts or visit.site.problem:
        return []
    result = visit.site.service(uploads).early_result(attempt, chosen.attempts)
    return visit.site.service(feedback).early(result, chosen.level) if result else []


def _to_receipt(visit: Visit, attempt: Attempt) -> Response:
    return visit.redirect("receipt_page", assignment=visit.assignment, number=attempt.number)


def _not_taken(visit: Visit, refused: Refused) -> Response:
    return student_page(
        visit,
        "not_taken.html",
        status=STATUSES.get(refused.why, 403),
        assignment=visit.assignment,
        why=refused.why,
        limit=refused.limit,
    )
