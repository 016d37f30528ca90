"""Handing in, and the receipt for each attempt."""

import asyncio
from collections.abc import Callable

from starlette.concurrency import run_in_threadpool
from starlette.responses import Response

from grader.course.site.early_feedback import EarlyQuestion, early_feedback
from grader.course.site.periods import takes_uploads
from grader.course.uploads.receipts import Attempt, Refused
from grader.course.uploads.service import MAX_BYTES, MAX_FILES, Uploads
from grader.web.limits import KB, Rate
from grader.web.refusals import HttpRefusal
from grader.web.routes import Routes, Who
from grader.web.student.progress import AssignmentProgress, progress_of, student_page, uploads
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
    def store(service: Uploads) -> Attempt:
        return service.hand_in(
            visit.assignment,
            visit.person.id,
            [(str(x.filename), x.file.read()) for x in visit.files("files")],
            visit.arrived,
            accept_penalty=bool(visit.field("accept_penalty")),
        )

    return _take(visit, store)


@routes.get(ATTEMPTS + "/{number}", who=Who.STUDENT, while_unreadable=True)
async def receipt_page(visit: Visit) -> Response:
    attempt = await run_in_threadpool(_attempt, visit)
    if attempt.receipt is None:
        graded = await run_in_threadpool(visit.site.service(uploads).when_graded, attempt)
        await asyncio.wait([asyncio.wrap_future(graded)], timeout=WAIT_SECONDS)
    return await run_in_threadpool(_receipt_page, visit)


@routes.post(ATTEMPTS + "/{number}/confirm", who=Who.STUDENT)
def confirm_attempt(visit: Visit) -> Response:
    attempt = _attempt(visit)
    return _take(visit, lambda service: service.confirm(attempt))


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
    if not chosen.attempts:
        return []
    result = visit.site.service(uploads).early_result(attempt, chosen.attempts)
    return early_feedback(visit.course, result, chosen.level) if result else []


def _take(visit: Visit, store: Callable[[Uploads], Attempt]) -> Response:
    """Store an attempt if the student may hand in, and lead them to its receipt."""
    progress = progress_of(visit)
    if not takes_uploads(visit.course, visit.assignment):
        raise HttpRefusal(404)
    if not progress.period.is_open(visit.arrived):
        return _not_taken(visit, progress, "closed")
    try:
        attempt = store(visit.site.service(uploads))
    except Refused as refused:
        return _not_taken(visit, progress, refused.why, refused.limit)
    return visit.redirect("receipt_page", assignment=visit.assignment, number=attempt.number)


def _not_taken(visit: Visit, progress: AssignmentProgress, why: str, limit: int = 0) -> Response:
    status = STATUSES.get(why, 403)
    return student_page(
        visit, "not_taken.html", status=status, progress=progress, why=why, limit=limit
    )
