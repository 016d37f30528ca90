"""The list of assignments, one assignment, and the files that go with it."""

from starlette.responses import Response

from grader.course.site.handouts import StudentFiles, files_for
from grader.course.site.periods import takes_uploads
from grader.course.site.set_aside import waiting_for_staff
from grader.course.uploads.service import MAX_BYTES, MAX_FILES
from grader.web.limits import MB, Rate
from grader.web.refusals import HttpRefusal
from grader.web.routes import Routes, Who
from grader.web.services import feedback
from grader.web.student.progress import progress_in, progress_of, student_page
from grader.web.visit import Visit, download

routes = Routes()


@routes.get("/", who=Who.STUDENT)
def home(visit: Visit) -> Response:
    opened = [x for x in visit.course.settings.assignments.values() if x.has_opened(visit.arrived)]
    listed = [(settings, progress_in(visit, settings.name)) for settings in opened]
    return student_page(visit, "home.html", listed=listed)


@routes.get("/assignments/{assignment}", who=Who.STUDENT, while_unreadable=True)
def assignment_page(visit: Visit) -> Response:
    progress = progress_of(visit)
    return student_page(
        visit,
        "assignment.html",
        progress=progress,
        given=_given(visit),
        feedback=None if visit.site.problem else visit.site.service(feedback).full(progress),
        set_aside=waiting_for_staff(visit.course, visit.assignment, visit.person.id),
        takes_uploads=takes_uploads(visit.course, visit.assignment),
        most_megabytes=MAX_BYTES // MB,
        most_files=MAX_FILES,
    )


@routes.get("/assignments/{assignment}/files/{name:path}", who=Who.STUDENT)
def given_file(visit: Visit) -> Response:
    path = _given(visit).paths.get(visit.parameter("name"))
    if path is None:
        raise HttpRefusal(404)
    return download(path.name, path.read_bytes())


@routes.get("/assignments/{assignment}/files.zip", who=Who.STUDENT, rate=Rate(10, burst=10))
def given_zip(visit: Visit) -> Response:
    given = _given(visit)
    if not given.paths:
        raise HttpRefusal(404)
    return download(f"{visit.assignment}.zip", given.zipped(visit.assignment))


def _given(visit: Visit) -> StudentFiles:
    return files_for(visit.course, visit.assignment, visit.person.id)
