"""The one place where we replace methods of nbgrader's.

nbgrader names its converters and Formgrader's handlers in code, and a converter deletes earlier
results and rejects files before it calls any plug-in. So the modules that nbgrader_config.py names
call these functions when nbgrader loads them. A replacement receives the original first, and acts
only for a course whose config names our judge: one server may serve several courses.
"""

from collections.abc import Callable
from functools import cache, wraps
from typing import Any

from nbgrader.apps import api
from nbgrader.converters import Autograde, GenerateFeedback

from grader.course.buttons import converters
from grader.course.buttons.context import uses_our_judge


@cache
def in_converters() -> None:
    _replace(Autograde, "start", converters.start_autograde)
    _replace(GenerateFeedback, "start", converters.start_feedback)
    _replace(api, "capture_log", converters.capture_log)


@cache
def in_formgrader() -> None:
    from nbgrader.server_extensions.formgrader import apihandlers, base, handlers

    from grader.course.buttons import views

    in_converters()
    _replace(api.NbGraderAPI, "get_autograded_students", views.autograded_students)
    _replace(api.NbGraderAPI, "get_submitted_timestamp", views.submitted_timestamp)
    _replace(api.NbGraderAPI, "get_submissions", views.rows_of_assignment)
    _replace(api.NbGraderAPI, "get_notebook_submissions", views.rows_of_assignment)
    _replace(api.NbGraderAPI, "get_student_notebook_submissions", views.rows_of_student)
    _replace(api.NbGraderAPI, "get_submission", views.row_of_submission)
    _replace(base.BaseHandler, "render", views.render)
    _replace(handlers.SubmissionHandler, "get", views.open_submission)
    _replace(apihandlers.AssignmentHandler, "put", views.save_due_date)


def _replace(owner: object, name: str, ours: Callable[..., Any]) -> None:
    original = getattr(owner, name)

    @wraps(original)
    def either(subject: Any, *args: Any, **options: Any) -> Any:
        if uses_our_judge(subject):
            return ours(original, subject, *args, **options)
        return original(subject, *args, **options)

    setattr(owner, name, either)
