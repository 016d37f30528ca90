"""Put questions together as a notebook, in its three forms: source, release and solution."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from grader.authoring.calculation import Calculation
from grader.authoring.exercise import CodeAnswer, Exercise
from grader.authoring.parts import has_variables
from grader.authoring.template import render
from grader.errors import GraderError
from grader.notebooks.cells import OURS, Cell, Notebook, cell, folded, notebook, released
from grader.notebooks.due import due_line
from grader.notebooks.examples import imports_to_paste
from grader.notebooks.layout import question_cells
from grader.notebooks.self_check import self_check_code

STAMP = "exact-grader version:"
STAMP_PATTERN = re.compile(rf"{STAMP} ([^/\n]+)/([^/\n]+)/(\w[\w-]*)")

INTRODUCTION = """\
Start with **Run All**, and again whenever you reopen the notebook. Then replace each `...` with
your answer, run its cell, and run the `self_check` cell that follows. It tells you whether an
answer can be read and how it was read, **not whether it is right**. Add cells wherever you like."""

ONLY_BY_HAND = """\
Start with **Run All**, and again whenever you reopen the notebook. Add cells wherever you like."""

NUMBERS = """\
Give a number as `Fraction(2, 7)`, `2/7` or `0.2857`. A decimal counts if it is within 0.0005 of
the exact value, unless the question says otherwise. Put words and letters in quotes: `"b"`.
A part that you work out rightly from your own slip in an earlier part still earns its marks,
unless the slip is impossible, absurdly large or leaves no work to do."""

FORMULAS = """\
Give a formula in quotes, such as `"a*x^2 + sqrt(1 - x)/3"`, or as a SymPy expression. Any form that
equals the right one counts. Decimals in it are exact, so write `1/3` and not `0.333`. You may use
`sqrt`, `exp`, `log` (natural), `log2`, `log10`, `abs`, `min`, `max`, `e` and `pi`."""

FUNCTIONS = """\
The self-check tries a function on a few public cases; it is marked on many hidden ones. Keep its
name and parameters, and `return` the result. {welcome}
A check earns its points only if it holds on all its cases, which cover all that the task allows,
and each call has a few seconds. Do not round: unless the task says otherwise, a result must be
right to about nine digits. Compare the numbers that you are given exactly, as two of them may
differ by as little as `1e-8`, or in their eighth digit. Between scores that you compute, a margin
such as `1e-9` or `np.isclose` is safe. So is rounding such a score to nine places to compare it,
and a cut-off such as `1e-12` for a computed zero. No case turns on the limits of floats: on
overflow, or on the digits that a textbook formula loses."""

WELCOME = "Helper functions, NumPy and `print` are welcome."
WELCOME_WITHOUT_NUMPY = """\
Helper functions and `print` are welcome, and so is NumPy where the task does not forbid it."""

CLASSES = """\
A class is marked in the same way, through its methods. Keep their names and parameters."""

BY_HAND = """\
Staff read the answers that say "marked by staff". We run your code again for them, and they see
what it prints and draws then, not the outputs that you saved."""

CLOSING = """\
## Before you hand in

Restart the kernel and run all cells, so that nothing depends on a cell you have changed or deleted.
If you give an answer twice, the lower one is marked.
The last cell shows what will be marked, and what is still to do. Then save the notebook, and hand
in this `.ipynb` file."""


@dataclass(frozen=True)
class NotebookForms:
    """A notebook's source, release and solution, each made only when it is asked for."""

    opening: list[Cell]
    questions: list[tuple[Calculation, list[Cell]]]
    closing: list[Cell]

    @property
    def source(self) -> Notebook:
        body = [each for _, cells in self.questions for each in cells]
        return notebook([*self.opening, *body, *self.closing])

    @property
    def release(self) -> Notebook:
        return notebook(list(map(released, self.source["cells"])))

    @property
    def solution(self) -> Notebook:
        body: list[Cell] = []
        for calculation, cells in self.questions:
            body += [*cells, *_worked(calculation)]
        return notebook(list(map(_answered, [*self.opening, *body, *self.closing])))


def compose(
    assignment: str,
    title: str,
    name: str,
    calculations: Sequence[Calculation],
    code: str,
    due: datetime | None = None,
) -> NotebookForms:
    """The notebook `name` with one variant's numbers. `code` says which variant.

    `due` is in the course's time zone.
    """
    exercises = tuple(calculation.exercise for calculation in calculations)
    stamp = f"{STAMP} {assignment}/{name}/{code}"
    about = [f"# {title}: {name}", *([due_line(due)] if due else []), *_instructions(exercises)]
    imports = imports_to_paste(task for exercise in exercises for task in exercise.tasks)
    tool = cell("tool", "self_check", self_check_code(exercises))
    cells = [
        cell("text", "introduction", "\n\n".join([*about, f"<small>{stamp}</small>"])),
        folded("Run this cell to set up self_check. You need not read it.", tool),
        cell("setup", "setup", f"# {stamp}\nfrom fractions import Fraction\n{imports}".strip()),
    ]
    questions = [
        (calculation, question_cells(calculation, n))
        for n, calculation in enumerate(calculations, 1)
    ]
    closing = [cell("text", "closing", CLOSING), cell("tool", "still_to_do", "self_check()")]
    _refuse_clashes(name, [*cells, *closing], questions)
    return NotebookForms(cells, questions, closing)


def _instructions(exercises: Sequence[Exercise]) -> Iterator[str]:
    """A paragraph for each kind of answer that the notebook asks for."""
    tasks = [task for exercise in exercises for task in exercise.tasks]
    has_parts = any(exercise.parts for exercise in exercises)
    yield INTRODUCTION if has_parts or tasks else ONLY_BY_HAND
    if has_parts:
        yield NUMBERS
    if any(has_variables(exercise.steps.values()) for exercise in exercises):
        yield FORMULAS
    if tasks:
        forbidden = {name.partition(".")[0] for task in tasks for name in task.forbid}
        yield FUNCTIONS.format(welcome=WELCOME_WITHOUT_NUMPY if "numpy" in forbidden else WELCOME)
    if any(task.is_class for task in tasks):
        yield CLASSES
    if any(isinstance(x, CodeAnswer) for exercise in exercises for x in exercise.by_hand):
        yield BY_HAND


def _refuse_clashes(
    name: str, frame: list[Cell], questions: list[tuple[Calculation, list[Cell]]]
) -> None:
    """Cells and answers are named after their question, so two names can come out alike."""
    owners = {f"a cell `{x['id']}`": "the notebook itself" for x in frame}
    for calculation, cells in questions:
        owner = f"the question `{calculation.exercise.name}`"
        answers = [x for each in cells for x in each["metadata"][OURS].get("names", ())]
        ids = [*(x["id"] for x in cells), f"{calculation.exercise.name}_worked"]
        for thing in (*(f"a cell `{x}`" for x in ids), *(f"an answer `{x}`" for x in answers)):
            if owners.setdefault(thing, owner) != owner:
                raise GraderError(
                    f"In {name}.ipynb, {owner} and {owners[thing]} would each have {thing}. "
                    "Rename the question or its function."
                )


def _worked(calculation: Calculation) -> list[Cell]:
    text = render(calculation.exercise.solution, calculation)
    name = f"{calculation.exercise.name}_worked"
    return [cell("text", name, f"### Worked solution\n\n{text}")] if text else []


def _answered(solved: Cell) -> Cell:
    """A solution cell with the released one's checksum, by which nbgrader sees it as answered."""
    return released(solved) | {"source": solved["source"]}
