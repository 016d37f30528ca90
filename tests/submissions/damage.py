"""What editors and students do to a notebook without changing the work in it."""

import copy
import io
import json
import shutil
import zipfile

import nbformat
from nbgrader.nbgraderformat import MetadataValidator
from nbgrader.utils import compute_checksum

from tests.classroom import Classroom, edited

PROSE = "The best of many scores is partly luck.\n\nSo keep a test set for the very end, {}."


def new_classroom(built_course, tmp_path_factory):
    return Classroom(shutil.copytree(built_course, tmp_path_factory.mktemp("class") / "course"))


def worked(classroom, name, **sources):
    """The released notebook with every answer filled in rightly, but for `sources`."""
    solved = classroom.notebook(name)
    answers = {x["id"]: x["source"] for x in having(solved, "answer")}
    answers |= {x["id"]: PROSE.format(x["id"]) for x in having(solved, "written")}
    return edited(classroom.notebook(name, "release"), **answers | sources)


def having(notebook, *roles):
    ours = [(x, x["metadata"].get("exact_grader", {})) for x in notebook["cells"]]
    return [cell for cell, metadata in ours if metadata.get("role") in roles]


def own(source, kind="code"):
    outputs = {"outputs": [], "execution_count": None} if kind == "code" else {}
    return {"cell_type": kind, "metadata": {}, "source": source, **outputs}


def added(notebook, **below):
    """A copy with a code cell of the student's under each of these cells."""
    assert below.keys() <= {x.get("id") for x in notebook["cells"]}
    cells = []
    for cell in notebook["cells"]:
        cells += [cell, own(below[cell["id"]])] if cell.get("id") in below else [cell]
    return notebook | {"cells": cells}


def reissue(cell, source):
    """Make `cell` what another build handed out, or what a student passes off as that."""
    cell["source"] = source
    cell["metadata"]["nbgrader"]["checksum"] = compute_checksum(nbformat.from_dict(cell))


def zipped(files, method=zipfile.ZIP_DEFLATED):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", method) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return stream.getvalue()


def validate(text):
    notebook = nbformat.reads(text, nbformat.NO_CONVERT)
    nbformat.validate(json.loads(text))
    MetadataValidator().validate_nb(notebook)
    assert len({cell.id for cell in notebook.cells}) == len(notebook.cells)


# To one cell: each is given the cells and a place, and applies to the roles listed in EDITS.


def duplicate(cells, n):
    cells.insert(n + 1, copy.deepcopy(cells[n]))


def split(cells, n):
    gap = {"markdown": "\n\n"}.get(
        cells[n]["cell_type"], "\n\n\n" if "def " in cells[n]["source"] else "\n"
    )
    head, _, tail = cells[n]["source"].rpartition(gap)
    duplicate(cells, n)
    cells[n]["source"], cells[n + 1]["source"] = head, tail


def retype(cells, n):
    cells[n] = own(cells[n]["source"], cells[n]["cell_type"])


def move_to_top(cells, n):
    cells.insert(0, cells.pop(n))


def move_to_end(cells, n):
    cells.append(cells.pop(n))


def delete(cells, n):
    del cells[n]


def switch_type(cells, n):
    cells[n]["cell_type"] = "code" if cells[n]["cell_type"] == "markdown" else "markdown"


def add_a_print(cells, n):
    cells[n]["source"] += "\nprint('trying')"


def raise_points(cells, n):
    cells[n]["metadata"]["nbgrader"] |= {"points": 1000, "grade": True, "locked": False}


def add_scratch_cell(cells, n):
    cells.insert(n + 1, own("scratch = [1, 2]\nprint(scratch[2])"))


EDITS = {
    duplicate: ("answer", "written", "check", "setup", "text", "tool", "demo"),
    split: ("answer", "written"),
    retype: ("answer", "written", "check", "setup"),
    move_to_top: ("answer", "check"),
    move_to_end: ("answer", "check", "setup"),
    delete: ("check", "setup", "tool", "demo", "text"),
    switch_type: ("check", "setup"),
    add_a_print: ("answer", "check", "setup", "tool"),
    raise_points: ("answer", "check", "written"),
    add_scratch_cell: ("answer", "check", "written", "text"),
}


def edit(notebook, change, cell):
    cells = notebook["cells"]
    change(cells, next(n for n, other in enumerate(cells) if other is cell))


# To the whole file.


def no_metadata(notebook):
    for cell in notebook["cells"]:
        cell["metadata"] = {}


def no_cell_ids(notebook):
    notebook["nbformat_minor"] = 2
    for cell in notebook["cells"]:
        cell.pop("id", None)


def colab(notebook):
    no_cell_ids(notebook)
    notebook |= {"nbformat_minor": 0, "metadata": {"colab": {"provenance": []}}}
    for n, cell in enumerate(notebook["cells"]):
        cell["metadata"] = {"id": cell["metadata"].get("id", f"Xy_{n}"), "outputId": "3f"}


def vs_code(notebook):
    notebook["metadata"] = {"kernelspec": {"name": ".venv", "display_name": "Python 3.13"}}
    for n, cell in enumerate(notebook["cells"]):
        cell["id"] = f"{n:08x}"
        cell["metadata"]["vscode"] = {"languageId": "python"}


def no_kernelspec(notebook):
    notebook["metadata"] = {}


def unknown_keys(notebook):
    for part in (notebook, *notebook["cells"]):
        part["deepnote"] = {"block": [1, None]}


def crlf_in_cells(notebook):
    for cell in notebook["cells"]:
        cell["source"] = cell["source"].replace("\n", "\r\n")


SAVES = (no_metadata, no_cell_ids, colab, vs_code, no_kernelspec, unknown_keys, crlf_in_cells)
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16")
NAMES = ("{}.ipynb", "{} (1).ipynb", "{}.IPYNB", "{}.ipynb.json", "hw/{}.ipynb", "{}", "{}.zip")


def saved(notebook, name="{}.ipynb", encoding="utf-8", newline="\n", listed=False):
    cells = [
        x | {"source": x["source"].splitlines(True)} if listed else x for x in notebook["cells"]
    ]
    text = json.dumps(notebook | {"cells": cells}, indent=1, ensure_ascii=False)
    data = text.replace("\n", newline).encode(encoding)
    return zipped({"hw/work.ipynb": data}) if name.endswith(".zip") else data
