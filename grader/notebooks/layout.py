"""Lay a question out as cells."""

import json
import textwrap
from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from itertools import groupby
from typing import Any

from grader.authoring.calculation import Calculation
from grader.authoring.checks import docstring, parameters
from grader.authoring.exercise import Block, CodeAnswer, Demo, Essay, Exercise, Setup, TextBlock
from grader.authoring.parts import Part
from grader.authoring.source import enclosed, source_of, stub_of
from grader.authoring.task import Check, Function, Task
from grader.authoring.template import render
from grader.notebooks.cells import Cell, Role, cell, folded
from grader.notebooks.examples import WIDTH, examples_of
from grader.student.answers import describe, show
from grader.student.quoting import imports_for

WRITTEN_STUB = "YOUR ANSWER HERE"
CODE_STUB = "# YOUR CODE HERE"
DEMO_TITLE = "Run this cell to see the result. Open it if you want to read the code."

Piece = tuple[Role, str, dict[str, Any]]  # a cell's role and source, and more keywords for `cell`


def question_cells(calculation: Calculation, number: int) -> list[Cell]:
    """The source cells: they hold the solutions, and each one's stub in its metadata."""
    question = calculation.exercise.name
    cells: list[Cell] = []
    counts = Counter[str]()
    for role, source, extra in _with_texts_joined(_pieces(calculation, number)):
        stem = question + _suffix(role, extra.get("kind"))
        counts[stem] += 1
        name = _numbered(stem, counts[stem])
        if role == "written":
            extra |= {"title": calculation.exercise.title, "number": number}
        made = cell(role, name, source, question=question, **extra)
        cells.append(folded(DEMO_TITLE, made) if role == "demo" else made)
    return cells


def _pieces(calculation: Calculation, number: int) -> list[Piece]:
    """The heading and every block, with the self-check after the last answer that it reads."""
    exercise = calculation.exercise
    total = exercise.points + sum(answer.points for answer in exercise.by_hand)
    heading = f"## {number}. {exercise.title} ({_points(total)})"
    statement = render(exercise.statement, calculation)
    pieces: list[Piece] = [("text", f"{heading}\n\n{statement}".strip(), {})]
    for are_parts, blocks in groupby(exercise.blocks, lambda block: isinstance(block, Part)):
        if are_parts:
            pieces += _parts([block for block in blocks if isinstance(block, Part)], calculation)
        else:
            pieces += [piece for block in blocks for piece in _block(block, calculation)]
    if answers := [n for n, (role, _, _) in enumerate(pieces) if role == "answer"]:
        check: Piece = ("check", f'self_check("{exercise.name}")', {"points": exercise.points})
        pieces.insert(answers[-1] + 1, check)
    return pieces


def _with_texts_joined(pieces: list[Piece]) -> Iterator[Piece]:
    for role, run in groupby(pieces, lambda piece: piece[0]):
        if role == "text":
            yield role, "\n\n".join(source for _, source, _ in run), {}
        else:
            yield from run


def _suffix(role: Role, kind: str | None) -> str:
    """What follows the question's name in a cell's. Gradebooks store these names."""
    written = "_code" if kind == "code" else "_text"
    return {"answer": "", "written": written, "text": "_about"}.get(role, f"_{role}")


def _numbered(stem: str, count: int) -> str:
    return stem if count == 1 else f"{stem}_{count}"


def names_by_hand(exercise: Exercise) -> dict[str, Essay | CodeAnswer]:
    """The answers that staff mark, by the names of their cells."""
    return {
        _numbered(exercise.name + _suffix("written", kind), count): answer
        for kind, block in (("markdown", Essay), ("code", CodeAnswer))
        for count, answer in enumerate((x for x in exercise.by_hand if isinstance(x, block)), 1)
    }


def _parts(parts: list[Part], calculation: Calculation) -> list[Piece]:
    names = [calculation.exercise.variable(part) for part in parts]
    asks = [
        f"**`{name}`** ({_points(part.points)}). {part.prompt(calculation)}"
        for name, part in zip(names, parts, strict=True)
    ]
    stubs = [_stub(n, describe(p.shape)) for n, p in zip(names, parts, strict=True)]
    lines = [f"{n} = {literal(calculation[p.name])}" for n, p in zip(names, parts, strict=True)]
    code = "\n".join(lines)
    gap = "\n\n" if any("\n" in stub for stub in stubs) else "\n"
    answer: Piece = ("answer", imports_for(code) + code, {"stub": gap.join(stubs), "names": names})
    return [("text", "\n\n".join(asks), {}), answer]


def _stub(name: str, hint: str) -> str:
    """Code cells do not wrap, so a long hint stands above its line."""
    if len(line := f"{name} = ...  # {hint}") <= WIDTH:
        return line
    return "\n".join(
        [*(f"# {x}" for x in textwrap.wrap(f"{name}: {hint}", WIDTH - 2)), f"{name} = ..."]
    )


def _block(block: Block, calculation: Calculation) -> Iterator[Piece]:
    provided = provided_names(calculation.exercise)
    match block:
        case TextBlock(text):
            yield "text", render(text, calculation), {}
        case Setup(code, functions):
            lifted = source_of(*functions) if functions else ""
            yield "setup", f"{lifted}\n\n\n{render(code, calculation)}".strip(), {}
        case Demo(function):
            yield "text", render(docstring(function), calculation), {}
            yield "demo", _demo(function, calculation), {}
        case Task():
            paragraphs = render(block.statement, calculation), _ban(block), _scoring(block)
            yield "text", "\n\n".join(filter(None, paragraphs)), {}
            stub = {"stub": stub_of(block.model), "names": [block.name]}
            yield "answer", source_of(block.model, without=provided), stub
        case Essay(prompt, points, rubric, model):
            ask = render(prompt, calculation)
            staff = f"**Model answer.** {render(model, calculation)}\n\n"
            staff += f"**Rubric.**\n\n{render(rubric, calculation)}"
            yield "text", f"**Written answer** ({_points(points)}, marked by staff). {ask}", {}
            yield "text", "*Double-click the next cell, and replace its text with your answer.*", {}
            yield "written", staff, {"points": points, "stub": WRITTEN_STUB, "prompt": ask}
        case CodeAnswer(prompt, points):
            ask = render(prompt, calculation)
            yield "text", f"**Code** ({_points(points)}, marked by staff). {ask}", {}
            extra = {"kind": "code", "points": points, "stub": CODE_STUB, "prompt": ask}
            yield "written", _model_code(block, calculation), extra


def _model_code(answer: CodeAnswer, calculation: Calculation) -> str:
    """The rubric as a comment, over the model solution."""
    rubric = render(answer.rubric, calculation)
    comment = "\n".join(f"# {line}".rstrip() for line in f"Rubric: {rubric}".splitlines())
    if isinstance(answer.model, str):
        return f"{comment}\n\n{render(answer.model, calculation)}"
    code = source_of(answer.model, without=provided_names(calculation.exercise))
    call = f"{answer.model.__name__}({_arguments(answer.model, calculation)})"
    return f"{comment}\n\n{code}\n\n\n{call}"


def _demo(function: Function, calculation: Calculation) -> str:
    """Code that defines the function, calls it and leaves no name behind.

    Grading skips the cell, so no answer may come to rely on a name from it. The call comes last,
    so that the notebook shows what it returns.
    """
    code = enclosed(function, without=provided_names(calculation.exercise))
    return f'{code}\n\n\nglobals().pop("{function.__name__}")({_arguments(function, calculation)})'


def _arguments(function: Function, calculation: Calculation) -> str:
    """A parameter takes the given of its name, or else the notebook's variable."""
    givens = calculation.exercise.givens
    return ", ".join(repr(calculation[x]) if x in givens else x for x in parameters(function))


def provided_names(exercise: Exercise) -> frozenset[str]:
    """The functions that the question's setup cells define."""
    setups = [block for block in exercise.blocks if isinstance(block, Setup)]
    return frozenset(function.__name__ for setup in setups for function in setup.functions)


def _ban(task: Task) -> str:
    if not task.forbid:
        return ""
    *others, last = (f"`{name}`" for name in task.forbid)
    names = f"{', '.join(others)} or {last}" if others else last
    return (
        f"**Write it yourself.** `{task.name}` earns no marks if it or its helpers use {names}. "
        f"You may use {'them' if others else 'that'} elsewhere, say to check your answer."
    )


def _scoring(task: Task) -> str:
    shown = "\n\n".join(example.shown for example in examples_of(task))
    examples = f"For example:\n\n```python\n{shown}\n```\n\n" if shown else ""
    main = _listed([check for check in task.checks if not check.law])
    laws = _listed([check for check in task.checks if check.law])
    if not laws:
        return f"{examples}What earns the marks:\n\n{main}"
    return (
        f"{examples}What earns the marks. The main checks:\n\n{main}\n\n"
        f"Once you pass at least one main check, also:\n\n{laws}"
    )


def _listed(checks: list[Check]) -> str:
    return "\n".join(f"- {' '.join(x.text.split())} ({_points(x.points)})" for x in checks)


def literal(answer: Any) -> str:
    """Python code for an answer."""
    if isinstance(answer, Fraction):
        text = show(answer)
        return f"Fraction({text.replace('/', ', ')})" if "/" in text else text
    if isinstance(answer, dict):
        return "{" + ", ".join(f"{k!r}: {literal(answer[k])}" for k in sorted(answer)) + "}"
    if isinstance(answer, frozenset):
        return "{" + ", ".join(map(literal, sorted(answer))) + "}" if answer else "set()"
    if isinstance(answer, tuple):
        return "(" + ", ".join(map(literal, answer)) + ("," if len(answer) == 1 else "") + ")"
    return json.dumps(answer, ensure_ascii=False) if isinstance(answer, str) else repr(answer)


def _points(points: float) -> str:
    return f"{points:g} point{'' if points == 1 else 's'}"
