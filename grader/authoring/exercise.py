"""An exercise: a statement with numbers, followed by the blocks that its author adds, in order."""

import inspect
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import TypeVar, get_type_hints

from grader.authoring import choices
from grader.authoring.checks import AuthorError, docstring, positive
from grader.authoring.parts import (
    TOLERANCE,
    Between,
    Computation,
    F,
    Given,
    Mistake,
    Part,
    Step,
    answer_shape,
    variable_step,
)
from grader.authoring.task import Function, Task
from grader.authoring.template import render

S = TypeVar("S", bound=Step)


@dataclass(frozen=True)
class TextBlock:
    text: str


@dataclass(frozen=True)
class Setup:
    code: str
    functions: Sequence[Function]


@dataclass(frozen=True)
class Demo:
    function: Function


@dataclass(frozen=True)
class Essay:
    prompt: str
    points: float
    rubric: str
    model: str


@dataclass(frozen=True)
class CodeAnswer:
    prompt: str
    points: float
    rubric: str
    model: str | Function


Block = TextBlock | Setup | Demo | Part | Task | Essay | CodeAnswer


class Exercise:
    """A question. Keyword arguments are its givens; texts may use them as `<<name>>`."""

    def __init__(self, title: str, statement: str, /, **givens: Given) -> None:
        for name, value in givens.items():
            if not isinstance(value, Given):
                raise AuthorError(f"write `{name}=given({value!r})`")
        self.title, self.statement, self.givens = title, statement, givens
        self._name = ""
        self.blocks: list[Block] = []
        self.steps: dict[str, Step] = {}
        self.requirements: list[Computation] = []
        self.solution = ""

    def step(self, function: Function) -> Step:
        """A value that is computed but not asked for: a fitted tree, a rule, a picture."""
        return self._add(Step(function.__name__, Computation.of(function)))

    def variables(self, **ranges: Between | range) -> None:
        """Declare what formulas are written in: `rho=between(0, 1), n=range(1, 100)`."""
        for name, values in ranges.items():
            self._add(variable_step(name, values))

    def part(
        self,
        *,
        points: float,
        tolerance: Fraction | float = TOLERANCE,
        possible: Callable[..., bool] | None = None,
        any_order: bool = False,
    ) -> Callable[[Function], Part]:
        """Ask for a function's result. The docstring asks, the return annotation shapes.

        Later parts follow through from a wrong answer unless `possible` is false of it. Its first
        parameter is the answer; any others name givens. With `any_order`, the rows of an array,
        Series or DataFrame may come in any order.
        """
        condition = None if possible is None else self._condition(possible)

        def add(function: Function) -> Part:
            text = docstring(function)
            annotation = get_type_hints(function).get("return")
            part = Part(
                function.__name__,
                Computation.of(function),
                lambda values: render(text, values),
                answer_shape(annotation, self.steps.values(), any_order=any_order),
                positive(points),
                Fraction(str(tolerance)),
                possible=condition,
            )
            return self._add(part)

        return add

    def choice(
        self,
        name: str,
        prompt: str,
        *,
        right: str | Sequence[str],
        wrong: Mapping[str, str],
        points: float,
    ) -> None:
        """Offer statements. `wrong` maps each false one to the reason why it is false.

        With a list for `right`, the student must tick exactly the true ones.
        """
        self._offer(*choices.choice(name, prompt, right, wrong, positive(points)))

    def match(
        self,
        name: str,
        prompt: str,
        *,
        pairs: Mapping[str, str],
        distractors: Sequence[str] = (),
        points: float,
    ) -> None:
        """Have numbered items matched to lettered options. Each right pair earns its share."""
        self._offer(*choices.matching(name, prompt, pairs, distractors, positive(points)))

    def task(self, task: Task) -> Task:
        """Ask for a function as a part of this exercise."""
        self.blocks.append(task)
        return task

    def written(self, prompt: str, *, points: float, rubric: str, model: str) -> None:
        """Ask for prose, which staff mark in Formgrader. Only they see `rubric` and `model`."""
        self.blocks.append(Essay(prompt, positive(points), rubric, model))

    def code(self, prompt: str, *, points: float, rubric: str, model: str | Function) -> None:
        """Ask for a code cell, such as a plot, which staff mark with its output before them.

        `model` is code, or a function whose parameters name givens or variables of the notebook.
        """
        if not (isinstance(model, str) or inspect.isfunction(model)):
            raise AuthorError("`model` is code in a string, or a function that is not yet called")
        if not isinstance(model, str) and not model.__name__.isidentifier():
            raise AuthorError("`model` cannot be a lambda. Write it with `def`, or as a string")
        self.blocks.append(CodeAnswer(prompt, positive(points), rubric, model))

    def text(self, text: str) -> None:
        """Add Markdown between other blocks."""
        self.blocks.append(TextBlock(text))

    def setup(self, code: str = "", *, functions: Sequence[Function] = ()) -> None:
        """Add a cell that always runs: the code of `functions`, then `code`."""
        self.blocks.append(Setup(code, functions))

    def demo(self, function: F) -> F:
        """Add a cell that calls `function` for the student to watch. Grading skips it.

        Its parameters name givens, or variables and functions of the notebook.
        """
        docstring(function)
        self.blocks.append(Demo(function))
        return function

    def require(self, function: F) -> F:
        """Reject the variants for which `function` is false."""
        self.requirements.append(Computation.of(function))
        return function

    def worked(self, text: str) -> None:
        """The worked solution. Unlike other texts, it may use the parts' values."""
        self.solution = text

    @property
    def name(self) -> str:
        """The file's name, set when it is loaded."""
        return self._name

    @name.setter
    def name(self, name: str) -> None:
        if self.parts and not name.isidentifier():
            raise AuthorError(
                f"students cannot assign to `{name}_{self.parts[0].name}`. "
                "Name the file with letters, digits and _, a letter first"
            )
        self._name = name

    @property
    def parts(self) -> list[Part]:
        return [block for block in self.blocks if isinstance(block, Part)]

    @property
    def tasks(self) -> list[Task]:
        return [block for block in self.blocks if isinstance(block, Task)]

    @property
    def by_hand(self) -> list[Essay | CodeAnswer]:
        """The answers that staff mark."""
        return [block for block in self.blocks if isinstance(block, Essay | CodeAnswer)]

    @property
    def mistakes(self) -> list[Mistake]:
        return [mistake for step in self.steps.values() for mistake in step.mistakes]

    @property
    def points(self) -> float:
        """The automatic points."""
        checks = [check.points for task in self.tasks for check in task.checks]
        return round(sum(part.points for part in self.parts) + sum(checks), 6)

    def variable(self, part: Part) -> str:
        """The name under which the student answers `part`."""
        return f"{self._name}_{part.name}"

    def sources(self, part: Part, up_to: Collection[str] = ()) -> set[str]:
        """The names that `part` depends on, however indirectly, looking no further than `up_to`."""
        found: set[str] = set()
        waiting = [*part.computation.needs, *(part.rule.needs if part.rule else ())]
        while waiting:
            name = waiting.pop()
            if name not in found and name != part.name:
                found.add(name)
                if name in self.steps and name not in up_to:
                    waiting += self.steps[name].computation.needs
        return found

    def _condition(self, possible: Callable[..., bool]) -> Computation:
        try:
            signature = inspect.signature(possible)
            signature.bind_partial("the answer")
        except TypeError:
            message = "`possible` takes a function of the answer, such as `between(0, 1)`"
            raise AuthorError(message) from None
        except ValueError:  # a built-in type, such as `bool`
            return Computation(possible, ())
        _, *others = signature.parameters.values()
        needs = [
            x.name for x in others if x.default is x.empty and x.kind is x.POSITIONAL_OR_KEYWORD
        ]
        for need in needs:
            if need not in self.givens:
                raise AuthorError(f"`possible` needs `{need}`, but may name only givens")
        return Computation(possible, tuple(needs))

    def _add(self, step: S) -> S:
        known = [*self.givens, *self.steps]
        if step.name in known:
            raise AuthorError(f"the name `{step.name}` is used twice")
        for need in step.computation.needs:
            if need not in known:
                raise AuthorError(f"`{step.name}` needs `{need}`, which is not defined above it")
        self.steps[step.name] = step
        if isinstance(step, Part):
            self.blocks.append(step)
        return step

    def _offer(self, part: Part, options: choices.LetteredOptions) -> None:
        self.givens |= options.givens(self.title)
        self._add(part)
