"""Formgrader writes a student's id and name into its page as HTML. This step makes them text."""

import html
from typing import Any

from nbconvert.preprocessors import Preprocessor
from nbformat import NotebookNode

FROM_STUDENTS = ("student", "first_name", "last_name", "notebook_path")


class EscapeNames(Preprocessor):
    def preprocess(
        self, nb: NotebookNode, resources: dict[str, Any]
    ) -> tuple[NotebookNode, dict[str, Any]]:
        resources.update({x: html.escape(resources[x]) for x in FROM_STUDENTS if resources.get(x)})
        return nb, resources
