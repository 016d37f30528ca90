"""Notebook cells as plain dicts, with the metadata that nbgrader would give them."""

import hashlib
import json
from typing import Any, Literal

Cell = dict[str, Any]
Notebook = dict[str, Any]

# text, setup: as issued. tool, demo: for the student only. answer: the student's to fill.
# written: the student's prose or code, which a person marks.
# check: where a question is read. test: an ordinary assignment's graded cell.
Role = Literal["text", "setup", "tool", "demo", "answer", "written", "check", "test"]
FILLED = ("answer", "written")  # the roles of the cells that a student fills in
OURS = "exact_grader"  # our key in a cell's metadata

KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}


def cell(
    role: Role,
    name: str,
    source: str,
    *,
    kind: str | None = None,
    points: float | None = None,
    **ours: Any,
) -> Cell:
    """An issued cell whose id and `grade_id` are `name`. `ours` goes into our own metadata."""
    kind = kind or ("markdown" if role in ("text", "written") else "code")
    solution = role in FILLED
    grade = points is not None
    marks: dict[str, Any] = {"grade": grade, "solution": solution, "locked": not solution}
    marks |= {"grade_id": name, "schema_version": 3, "task": False}
    if grade:
        marks["points"] = points
    metadata = {"nbgrader": marks, "id": name, OURS: {"role": role, **ours}}
    return bare(kind, source, name) | {"metadata": metadata}


def bare(kind: str, source: str, name: str) -> Cell:
    """A cell with no metadata and no outputs."""
    outputs: Cell = {"outputs": [], "execution_count": None} if kind == "code" else {}
    return {"cell_type": kind, "id": name, "metadata": {}, "source": source, **outputs}


def folded(title: str, code: Cell) -> Cell:
    """A code cell of which JupyterLab, VS Code and Colab show only a title until it is opened."""
    metadata = code["metadata"] | {"jupyter": {"source_hidden": True}, "cellView": "form"}
    return code | {"source": f"#@title {title}\n{code['source']}", "metadata": metadata}


def grade_id(cell: Cell) -> str | None:
    name: str | None = cell["metadata"].get("nbgrader", {}).get("grade_id")
    return name


def role_of(cell: Cell) -> Role:
    """What an issued cell is for, in one of our notebooks or in an ordinary nbgrader one."""
    if OURS in cell["metadata"]:
        role: Role = cell["metadata"][OURS]["role"]
        return role
    marks = cell["metadata"].get("nbgrader", {})
    if marks.get("solution"):
        return "written" if marks.get("grade") else "answer"
    if cell["cell_type"] != "code":
        return "text"
    return "test" if marks.get("grade") else "setup"


def checksum(source: str, kind: str, marks: dict[str, Any]) -> str:
    """nbgrader's digest of a cell whose nbgrader metadata is `marks`."""
    grade, solution = marks.get("grade", False), marks.get("solution", False)
    locked = not solution and (grade or marks.get("locked", False))
    fields = [source, kind, grade, solution, locked, marks["grade_id"]]
    if grade:
        fields.append(float(marks["points"]))
    return hashlib.md5("".join(map(str, fields)).encode(), usedforsecurity=False).hexdigest()


def released(issued: Cell) -> Cell:
    """What `nbgrader generate_assignment` makes of one of our source cells."""
    ours = dict(issued["metadata"][OURS])
    source = ours.pop("stub", issued["source"])
    marks = issued["metadata"]["nbgrader"] | {"cell_type": issued["cell_type"]}
    marks["checksum"] = checksum(source, issued["cell_type"], marks)
    lock = {"deletable": False} | ({"editable": False} if marks["locked"] else {})
    metadata = issued["metadata"] | lock | {"nbgrader": marks, OURS: ours}
    return issued | {"source": source, "metadata": metadata}


def notebook(cells: list[Cell]) -> Notebook:
    metadata = {"kernelspec": KERNEL, "language_info": {"name": "python"}}
    return {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}


def loads(data: bytes) -> Notebook:
    """Read a notebook that staff or we wrote, with each cell's source as one string."""
    stored: Notebook = json.loads(data)
    return stored | {"cells": [c | {"source": "".join(c["source"])} for c in stored["cells"]]}


def dumps(notebook: Notebook, indent: int | None = 1) -> str:
    """The file's text, as nbformat would write it. `indent=None` is ten times faster."""
    cells = [c | {"source": c["source"].splitlines(keepends=True)} for c in notebook["cells"]]
    whole = notebook | {"cells": cells}
    return json.dumps(whole, indent=indent, sort_keys=True, ensure_ascii=False) + "\n"
