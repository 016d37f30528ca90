"""The course that an app, a converter, the API or a request handler of nbgrader's works on."""

from pathlib import Path
from typing import Any

from traitlets.config import Config, Configurable

from grader.store.folder import Course

JUDGE = "grader.course.plugins.Judge"


def course_of(subject: Any) -> Course:
    return Course(Path(subject.coursedir.root), _config_of(subject))


def uses_our_judge(subject: Any) -> bool:
    return names_our_judge(_config_of(subject))


def names_our_judge(config: Config) -> bool:
    return JUDGE in str(config.Autograde.get("autograde_preprocessors"))


def _config_of(subject: Any) -> Config:
    """A handler's own config is the server's. The course's is on Formgrader's app."""
    app = subject if isinstance(subject, Configurable) else subject.coursedir.parent
    return app.config
