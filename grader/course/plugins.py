"""The steps by which nbgrader's own commands and Formgrader's buttons use our judge and pages.

nbgrader_config.py names them as dotted strings. Ordinary assignments keep nbgrader's behaviour.
"""

from pathlib import Path
from typing import Any

import nbformat
from nbconvert.exporters import HTMLExporter
from nbgrader.converters import Autograde
from nbgrader.preprocessors import NbGraderPreprocessor

from grader.course.autograding import Options, autograde
from grader.course.built_files import withdraw_copies
from grader.course.folder import Course
from grader.course.publishing import Shelf
from grader.notebooks.cells import OURS

Node = nbformat.NotebookNode
Resources = dict[str, Any]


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
    """Grade the whole submission as `grader autograde` does, and hand on the graded notebook."""

    def preprocess(self, nb: Node, resources: Resources) -> tuple[Node, Resources]:
        course, (assignment, student, notebook) = Course(Path.cwd(), self.config), _names(resources)
        if not course.is_generated(assignment):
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
            [outcome] = autograde(course, assignment, [student], Options(jobs=0, force=True))
            for notice in outcome.notices:
                self.log.warning("%s is %s: %s", student, outcome.status, notice)
            self.parent.graded_folder = folder
            self.parent.graded = {path.stem: path.read_bytes() for path in folder.glob("*.ipynb")}
        if graded := self.parent.graded.get(notebook):
            return nbformat.reads(graded.decode(), 4), resources
        return nbformat.v4.new_notebook(), resources


class Feedback(HTMLExporter):
    """Our feedback page, for every submission that we graded."""

    def from_notebook_node(  # type: ignore[override]
        self, nb: Node, resources: Resources, **options: Any
    ) -> tuple[str, Resources]:
        assignment, student, notebook = _names(resources)
        course = Course(Path.cwd(), self.config)
        shelf = Shelf(course, assignment)
        for standing in shelf.standings([student]):
            # nbgrader has copied it there, and a held one's notices may name a classmate.
            (course.path("feedback", assignment, student) / "results.json").unlink(missing_ok=True)
            return shelf.page(standing, notebook), resources | {"output_extension": ".html"}
        return super().from_notebook_node(nb, resources, **options)


def _names(resources: Resources) -> tuple[str, str, str]:
    names = resources["nbgrader"]
    return names["assignment"], names["student"], names["notebook"]
