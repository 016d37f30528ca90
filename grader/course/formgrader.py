"""Formgrader loads this module as it starts, which puts `buttons.overrides` in place."""

import html
from typing import Any

from nbconvert.preprocessors import Preprocessor
from nbformat import NotebookNode

from grader.course.buttons import overrides

FROM_STUDENTS = ("student", "first_name", "last_name", "notebook_path")

overrides.in_formgrader()


class EscapeNames(Preprocessor):
    """Formgrader writes a student's id and name into its page as HTML. This makes them text."""

    def preprocess(
        self, nb: NotebookNode, resources: dict[str, Any]
    ) -> tuple[NotebookNode, dict[str, Any]]:
        resources.update({x: html.escape(resources[x]) for x in FROM_STUDENTS if resources.get(x)})
        return nb, resources
