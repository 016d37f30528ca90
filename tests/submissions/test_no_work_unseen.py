"""Each piece of a simulated student's work has a token, and goes astray at random."""

import copy
import json
import random
from dataclasses import dataclass

import pytest

from grader.course.assignments import assignment_of
from grader.grading.assess import assess
from grader.grading.assignment import Assignment
from grader.grading.generated.assignment import GeneratedAssignment
from grader.grading.records import Submission
from grader.grading.variants import Variant
from grader.notebooks.cells import grade_id, loads, role_of
from grader.store.folder import Course
from grader.store.issued import IssuedVariants
from grader.submissions.finding import find_notebooks
from grader.submissions.gathering import SubmittedFiles
from tests.ordinary import new_course
from tests.submissions import damage
from tests.submissions.damage import own
from tests.submissions.test_placing import DOUBLE, WORK

PROSE = "The reason here must be token_{}."


@dataclass(frozen=True)
class Setting:
    loaded: Assignment
    variants: dict[str, Variant]
    name: str
    blank: dict
    by_hand: dict[str, str]  # by cell, work that holds its token
    tested: dict[str, tuple[str, str]]  # by cell, right code and the part that it earns

    def graded(self, notebook, files):
        files = {f"{self.name}.ipynb": notebook} | files
        bundle = SubmittedFiles({name: _saved(x) for name, x in files.items()})
        found = find_notebooks(bundle, self.loaded.issued)
        submission = Submission(
            student="ada",
            notebooks=found.notebooks,
            files=found.files,
            variants=self.variants,
            elsewhere=found.elsewhere,
        )
        graded = assess(self.loaded, submission)
        return graded, bool(found.reasons or graded.reasons)


def _saved(content):
    return (content if isinstance(content, str) else json.dumps(content)).encode()


@pytest.fixture(scope="module", params=["generated", "ordinary"])
def assignment(request, tmp_path_factory):
    if request.param == "generated":
        room = damage.new_classroom(request.getfixturevalue("built_course"), tmp_path_factory)
        course, title, name = Course(room.root), "trees", "exercises"
        variant = IssuedVariants(course, title).own("ada")
        by_hand = {x: PROSE.format(x) for x in ("ex7_text", "ex8_text")}
        tested = {"ex4": ("ex4_limit = 1.2", "ex4_limit")}
        tested |= {"ex2": ("ex2_gini_a = 3 / 16", "ex2_gini_a")}
    else:
        room = new_course(tmp_path_factory.mktemp("unseen")).issue({"work": WORK})
        course, title, name, variant = Course(room.root), "ps", "work", Variant()
        by_hand = {x: f"print('token_{x}')" for x in ("square", "cube")}
        by_hand |= {"why": PROSE.format("why")}
        tested = {"double": (DOUBLE, "doubles"), "one": ("one = 1", "is_one")}
        tested |= {"two": ("two = 2", "is_two")}
    loaded = assignment_of(course, title, confine=True)
    blank = loads((course.path("release", title) / f"{name}.ipynb").read_bytes())
    return Setting(loaded, dict.fromkeys(loaded.issued, variant), name, blank, by_hand, tested)


def go_astray(cells, stub, work, files, rng):
    """Put `work`, which belongs in the cell `stub`, in one of the places that students find."""
    n = next(n for n, cell in enumerate(cells) if cell is stub)
    kind, anywhere = stub["cell_type"], rng.randrange(len(cells))
    labelled = [cell for cell in cells if grade_id(cell) and cell is not stub]
    answers = [cell for cell in labelled if role_of(cell) in ("answer", "written")]
    locked = [cell for cell in labelled if cell not in answers]
    alike = [cell for cell in answers if cell["cell_type"] == kind] or [stub]
    pasted = copy.deepcopy(rng.choice(alike)) | {"source": work}
    if kind == "code" and role_of(stub) == "answer" and rng.randrange(2):
        touch(stub, rng)
    match way := rng.choice(WAYS):
        case "in its cell":
            stub["source"] = work
        case "in its cell, moved":
            cells.insert(anywhere, cells.pop(n) | {"source": work})
        case "in its cell, of the other type":
            stub["source"] = work
            damage.switch_type(cells, n)
        case "retyped":
            cells[n] = own(work, kind)
        case "next to its cell":
            cells.insert(n + rng.randrange(2), own(work, rng.choice(["code", "markdown"])))
        case "anywhere":
            cells.insert(anywhere, own(work, rng.choice(["code", "markdown"])))
        case "anywhere, its cell deleted":
            del cells[n]
            cells.insert(anywhere, own(work, kind))
        case "pasted over its cell":
            cells[n] = pasted
        case "pasted next to its cell":
            cells.insert(n + rng.randrange(2), pasted)
        case "in a locked cell":
            rng.choice(locked)["source"] += f"\n{work}"
        case "in another notebook":
            files.setdefault("Untitled.ipynb", {"cells": []})["cells"].append(own(work, kind))
        case "in a script" if role_of(stub) == "written":
            files[f"{grade_id(stub)}.py"] = f"# {work}" if kind == "markdown" else work
        case "in a script":
            files[f"{rng.choice([grade_id(stub), f'my_{n}'])}.py"] = work
    return way


def touch(stub, rng):
    """Change a stub without answering it."""
    quiet = stub["source"].replace("raise NotImplementedError()", rng.choice(["", "pass"]))
    stub["source"] = f"{quiet}\n# to do"


WAYS = [
    "in its cell",
    "in its cell, moved",
    "in its cell, of the other type",
    "retyped",
    "next to its cell",
    "anywhere",
    "anywhere, its cell deleted",
    "pasted over its cell",
    "pasted next to its cell",
    "in a locked cell",
    "in another notebook",
    "in a script",
]


def damaged(assignment, pieces, rng):
    notebook, files = copy.deepcopy(assignment.blank), {}
    cells = notebook["cells"]
    stubs = {grade_id(cell): cell for cell in cells}
    story = {x: go_astray(cells, stubs[x], work, files, rng) for x, work in pieces.items()}
    for change in rng.choices([damage.duplicate, damage.retype, damage.delete], k=rng.randrange(3)):
        n = rng.randrange(len(cells))
        if change is not damage.delete or cells[n] in assignment.blank["cells"]:
            change(cells, n)
            story[n] = change.__name__
    for save in rng.sample(
        [damage.no_metadata, damage.no_cell_ids, damage.colab], rng.randrange(3)
    ):
        save(notebook)
        story[save.__name__] = True
    return notebook, files, story


def unseen(assignment, pieces, graded):
    earned = {k for q in graded.questions.values() for k, x in q["parts"].items() if x["score"]}
    waiting = "\n".join(x["text"] for x in graded.written if x["text"])
    return [
        cell
        for cell in pieces
        if (
            assignment.tested[cell][1] not in earned
            if cell in assignment.tested
            else f"token_{cell}" not in waiting
        )
    ]


def all_pieces(assignment):
    return assignment.by_hand | {cell: code for cell, (code, _) in assignment.tested.items()}


def test_every_piece_of_work_is_marked_or_in_front_of_staff(assignment, seeds):
    lost, holds = {}, 0
    if isinstance(assignment.loaded, GeneratedAssignment):  # its notebook takes ten times as long
        seeds = seeds[::2]
    for seed in seeds:
        rng = random.Random(seed)
        pieces = list(all_pieces(assignment).items())
        pieces = dict(rng.sample(pieces, rng.randint(1, len(pieces))))
        notebook, files, story = damaged(assignment, pieces, rng)
        graded, held = assignment.graded(notebook, files)
        holds += held
        if not held and (missing := unseen(assignment, pieces, graded)):
            lost[seed] = missing, story
    assert lost == {}
    assert holds < 0.7 * len(seeds)  # holding everybody would pass too


def test_undamaged_work_is_marked_and_not_held(assignment):
    notebook, pieces = copy.deepcopy(assignment.blank), all_pieces(assignment)
    for cell in notebook["cells"]:
        cell["source"] = pieces.get(grade_id(cell), cell["source"])
    graded, held = assignment.graded(notebook, {})
    assert (held, unseen(assignment, pieces, graded)) == (False, [])
    assert {x["cell"]: x["text"] for x in graded.written} == assignment.by_hand


@pytest.mark.parametrize("stripped", [False, True])
def test_a_blank_notebook_is_not_held_and_none_of_its_answers_waits(assignment, stripped):
    notebook = copy.deepcopy(assignment.blank)
    for save in [damage.no_metadata, damage.no_cell_ids] * stripped:
        save(notebook)
    graded, held = assignment.graded(notebook, {})
    assert (held, graded.score) == (False, 0)
    assert {x["text"] for x in graded.written} == {None}
