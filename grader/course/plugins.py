"""The steps by which nbgrader's own commands and Formgrader's buttons use our judge and pages.

nbgrader_config.py names them as dotted strings. Loading it puts `buttons.overrides` in place.
"""

from pathlib import Path
from typing import Any

import nbformat
from nbconvert.exporters import HTMLExporter, NotebookExporter
from nbgrader.converters import Autograde
from nbgrader.preprocessors import NbGraderPreprocessor

from grader.course.assignments import can_grade
from grader.course.autograde import Options, autograde
from grader.course.built_files import withdraw_copies
from grader.course.buttons import overrides
from grader.notebooks.cells import OURS
from grader.store.folder import Course
from grader.store.gradebook.tables import Tables

Node = nbformat.NotebookNode
Resources = dict[str, Any]

overrides.in_converters()


class Stubs(NbGraderPreprocessor):  # type: ignore[misc]
    """Give our answer cells their own stubs, in place of nbgrader's one stub for all."""

    def preprocess(self, nb: Node, resources: Resources) -> tuple[Node, Resources]:
        if any(OURS in cell.metadata for cell in nb.cells):  # nbgrader has just copied the files
            withdraw_copies(Course(Path.cwd(), self.config), resources["nbgrader"]["assignment"])
        return super().preprocess(nb, resources)  # type: ignore[no-any-return]

    def preprocess_cell(
        self, cell: Node, resources: Resources, index: int
    ) -> tuple[Node, Resources]:
        cell.source = cell.metadata.get(OURS, {}).pop("stub", cell.source)
        return cell, resources


class Judge(NbGraderPreprocessor):  # type: ignore[misc]
    """nbgrader's own steps, for what only it can grade.

    Other work gets here only if the config does not name `Autograded`. It is graded as
    `grader autograde` does, provided that nbgrader could read it.
    """

    def preprocess(self, nb: Node, resources: Resources) -> tuple[Node, Resources]:
        course, (assignment, student, notebook) = Course(Path.cwd(), self.config), _names(resources)
        if not can_grade(course, Tables(course.db_url), assignment):
            for step in (
                *Autograde.sanitize_preprocessors.default(),
                *Autograde.autograde_preprocessors.default(),
            ):
                if (preprocessor := step(parent=self.parent)).enabled:
                    nb, resources = preprocessor.preprocess(nb, resources)
            return nb, resources
        # nbgrader calls this for each notebook, just after it has put the student's own copy over
        # the graded one. So all are kept from the first call, on the exporter, which lasts one run.
        folder = course.path("autograded", assignment, student)
        if getattr(self.parent, "graded_folder", None) != folder:
            [line] = autograde(course, assignment, [student], Options(jobs=0, force=True))
            for notice in line.notices:
                self.log.warning("%s is %s: %s", student, line.status, notice)
            self.parent.graded_folder = folder
            self.parent.graded_files = {x.stem: x.read_bytes() for x in folder.glob("*.ipynb")}
        if data := self.parent.graded_files.get(notebook):
            return nbformat.reads(data.decode(), 4), resources
        return nbformat.v4.new_notebook(), resources


class Autograded(NotebookExporter):
    """Naming it makes `nbgrader autograde` load this module before it touches any file."""


class Feedback(HTMLExporter):
    """Does the same for `generate_feedback`. It writes only the pages that are left to nbgrader."""


def _names(resources: Resources) -> tuple[str, str, str]:
    names = resources["nbgrader"]
    return names["assignment"], names["student"], names["notebook"]
