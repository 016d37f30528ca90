"""A coding task: a function to write, and the checks that score it."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

from grader.authoring.checks import AuthorError, Submitted, docstring, parameters, positive
from grader.authoring.comparing import expect_result, item_of
from grader.authoring.draws import Draw
from grader.authoring.parts import F, Formula
from grader.authoring.source import edited, named
from grader.student.nearness import TOLERANCE

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

Function = Callable[..., Any]
Case = Mapping[str, Any] | tuple[Any, ...]  # values by name, or the solution's arguments
Source: TypeAlias = "Callable[[Draw], Case] | SearchStrategy[Case]"
Edits = Mapping[str, str]  # pieces of the solution's code, and what stands in their place


@dataclass(frozen=True, eq=False)
class Check:
    task: "Task"
    name: str
    text: str
    formula: Formula
    points: float
    cases: Source
    count: int
    always: Sequence[Case]
    law: bool

    def catches(
        self, name: str, message: str, how: Function | Edits, *, also: Sequence["Check"] = ()
    ) -> None:
        """A typical wrong solution that fails this check, and `also` those.

        `how` is a lambda in the solution's place, or edits to the solution's code.
        """
        self.task.wrongs.append(Wrong(name, inspect.cleandoc(message), how, [self, *also]))


@dataclass(frozen=True, eq=False)
class Wrong:
    name: str
    message: str
    how: Function | Edits
    fails: Sequence[Check]

    @cached_property
    def function(self) -> Function:
        if isinstance(self.how, Mapping):
            return edited(self.fails[0].task.model, self.how, self.name)
        return named(self.how, self.name) if self.how.__name__ == "<lambda>" else self.how


class Task:
    """A function for students to write.

    `cases` is a function of a `Draw`, or a Hypothesis strategy. It gives the solution's arguments
    as a tuple, or a dict of plain data from which each check takes its parameters by name. `count`
    is how many to store. `examples` are public argument tuples, shown with their results.
    `forbid` names the libraries that the student's code for this task may not use.
    """

    def __init__(
        self,
        title: str,
        statement: str,
        *,
        cases: Source,
        count: int = 300,
        examples: Sequence[tuple[Any, ...]] = (),
        forbid: Sequence[str] = (),
    ) -> None:
        if not all(isinstance(example, tuple | list) for example in examples):
            raise AuthorError("each example is a tuple of arguments, as in `examples=[(x,)]`")
        self.title, self.statement, self.examples = title, statement, examples
        self.cases, self.count = cases, count
        self.forbid = tuple(forbid)
        self.checks: list[Check] = []
        self.experiments: dict[str, Formula] = {}
        self.requirements: list[Formula] = []
        self.rights: list[Function] = []
        self.wrongs: list[Wrong] = []
        self.equivalents: dict[str, str] = {}  # the reason, by the mutant's change
        self.public_laws: list[Function] = []
        self.explanation = ""
        self.debugging_advice = ""
        self._model: Function | None = None
        self._reference: Function | None = None

    @property
    def model(self) -> Function:
        if self._model is None:
            raise AuthorError(f"the task {self.title!r} needs a function marked `@task.solution`")
        return self._model

    @property
    def name(self) -> str:
        return self.model.__name__

    @cached_property
    def arguments(self) -> tuple[str, ...]:
        return parameters(self.model)

    def solution(self, function: F) -> F:
        """The model solution. Its name, parameters and docstring make the student's stub.

        What a student returns must fit its return annotation before any check sees it.
        """
        docstring(function)
        self._model = function
        return function

    def reference(self, function: F) -> F:
        """What `compare` expects for the solution's arguments: the exact result, or `AnyOf`."""
        self._reference = function
        return function

    def require(self, function: F) -> F:
        """Leave out the drawn cases for which `function` is false, such as near ties."""
        self.requirements.append(Formula.of(function))
        return function

    def compare(
        self,
        name: str,
        text: str,
        *,
        against: Function | None = None,
        part: int | None = None,
        called: str = "the result",
        tolerance: float | Callable[..., float] = TOLERANCE,
        **options: Any,
    ) -> Check:
        """A check that the result, or its item `part`, is right. `options` are those of `check`.

        What is right comes from `against`, the `reference` or the solution, whichever is first
        there. `tolerance` may be a function of the solution's arguments.
        """

        def agrees(result: Any, *args: Any) -> None:
            wanted = (against or self._reference or self.model)(*args)
            if part is not None:
                result, wanted = result[part], item_of(wanted, part)
            allowed = tolerance(*args) if callable(tolerance) else tolerance
            expect_result(result, wanted, called=called, tolerance=allowed)

        return self.holds(name, text, agrees, **options)

    def holds(self, name: str, text: str, rule: Function, **options: Any) -> Check:
        """A check that calls the function once, and then `rule(result, *arguments)`."""

        def call(submitted: Submitted, *args: Any) -> Any:
            return rule(submitted(*args), *args)

        formula = Formula(call, (self.name, *self.arguments))
        return self._add(name, inspect.cleandoc(text), formula, **options)

    def check(
        self,
        *,
        points: float,
        cases: "Source | None" = None,
        count: int | None = None,
        always: Sequence[Case] = (),
        law: bool = False,
    ) -> Callable[[Function], Check]:
        """A property worth `points` if it holds on every case: those in `always`, and drawn ones.

        Set `law` if a constant function could pass: it then counts only beside another check.
        """

        def add(function: Function) -> Check:
            name, text, formula = function.__name__, docstring(function), Formula.of(function)
            return self._add(name, text, formula, points, cases, count, always, law)

        return add

    def _add(
        self,
        name: str,
        text: str,
        formula: Formula,
        points: float,
        cases: "Source | None" = None,
        count: int | None = None,
        always: Sequence[Case] = (),
        law: bool = False,
    ) -> Check:
        cases = self.cases if cases is None else cases
        if not (callable(cases) or hasattr(cases, "example")):
            raise AuthorError(
                "`cases` takes a function of a `Draw`, or a Hypothesis strategy. "
                "Give fixed cases as `always=[...]`",
                near="cases=",
            )
        count = self.count if count is None else count
        check = Check(self, name, text, formula, positive(points), cases, count, always, law)
        self.checks.append(check)
        return check

    def experiment(self, function: F) -> F:
        """Run student code once a case, for all the checks that name this as a parameter."""
        self.experiments[function.__name__] = Formula.of(function)
        return function

    def right(self, function: F) -> F:
        """Another right solution. A drawn case is stored only if it passes."""
        self.rights.append(function)
        return function

    def wrong(self, *, fails: Sequence[Check]) -> Callable[[F], F]:
        """A typical wrong solution. Students whose code behaves like it read its docstring."""
        if not fails or not all(check in self.checks for check in fails):
            raise AuthorError("`fails` must list at least one of this task's checks")

        def add(function: F) -> F:
            self.wrongs.append(Wrong(function.__name__, docstring(function), function, fails))
            return function

        return add

    def equivalent(self, reason: str, *changes: str) -> None:
        """Record why mutants are right too. `changes` are as `grader verify` lists them."""
        if not changes:
            raise AuthorError("give the reason, and then each change that `grader verify` lists")
        self.equivalents |= dict.fromkeys(changes, reason)

    def worked(self, text: str) -> None:
        """The idea behind the solution, shown with its code once answers are released."""
        self.explanation = text

    def debugging(self, text: str) -> None:
        """How to look for a fault if the failing call takes a function, and so cannot be pasted."""
        self.debugging_advice = " ".join(text.split())

    def self_check(self, function: F) -> F:
        """A public law, `function(submitted, rng)`, that the notebook tries with `assert`."""
        self.public_laws.append(function)
        return function
