"""A coding task: a function to write, and the checks that score it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from grader.authoring.checks import AuthorError, docstring, positive
from grader.authoring.parts import F, Formula

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

Function = Callable[..., Any]
Case = Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Check:
    name: str
    text: str
    formula: Formula
    points: float
    cases: "SearchStrategy[Case]"
    count: int
    always: Sequence[Case]
    law: bool


@dataclass(frozen=True, eq=False)
class Wrong:
    name: str
    message: str
    function: Function
    fails: Sequence[Check]


class Task:
    """A function for students to write.

    `cases` draws dicts of plain data, from which each check takes its parameters by name; `count`
    is how many to store. `examples` are public argument tuples, shown with their results.
    """

    def __init__(
        self,
        title: str,
        statement: str,
        *,
        cases: "SearchStrategy[Case]",
        count: int = 300,
        examples: Sequence[tuple[Any, ...]] = (),
    ) -> None:
        if not all(isinstance(example, tuple | list) for example in examples):
            raise AuthorError("each example is a tuple of arguments, as in `examples=[(x,)]`")
        self.title, self.statement, self.examples = title, statement, examples
        self.cases, self.count = cases, count
        self.checks: list[Check] = []
        self.experiments: dict[str, Formula] = {}
        self.rights: list[Function] = []
        self.wrongs: list[Wrong] = []
        self.public_laws: list[Function] = []
        self.explanation = ""
        self._model: Function | None = None

    @property
    def model(self) -> Function:
        if self._model is None:
            raise AuthorError(f"the task {self.title!r} needs a function marked `@task.solution`")
        return self._model

    @property
    def name(self) -> str:
        return self.model.__name__

    def solution(self, function: F) -> F:
        """The model solution. Its name, parameters and docstring make the student's stub.

        What a student returns must fit its return annotation before any check sees it.
        """
        docstring(function)
        self._model = function
        return function

    def check(
        self,
        *,
        points: float,
        cases: "SearchStrategy[Case] | None" = None,
        count: int | None = None,
        always: Sequence[Case] = (),
        law: bool = False,
    ) -> Callable[[Function], Check]:
        """A property worth `points` if it holds on every case: those in `always`, and drawn ones.

        Set `law` if a constant function could pass: it then counts only beside another check.
        """

        if not hasattr(self.cases if cases is None else cases, "example"):
            raise AuthorError(
                "`cases` takes a Hypothesis strategy. Give fixed cases as `always=[...]`",
                near="cases=",
            )

        def add(function: Function) -> Check:
            check = Check(
                function.__name__,
                docstring(function),
                Formula.of(function),
                positive(points),
                self.cases if cases is None else cases,
                self.count if count is None else count,
                always,
                law,
            )
            self.checks.append(check)
            return check

        return add

    def experiment(self, function: F) -> F:
        """Run student code once a case, for all the checks that name this as a parameter."""
        self.experiments[function.__name__] = Formula.of(function)
        return function

    def right(self, function: F) -> F:
        """Another right solution, which must get full marks."""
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

    def worked(self, text: str) -> None:
        """The idea behind the solution, shown with its code once answers are released."""
        self.explanation = text

    def self_check(self, function: F) -> F:
        """A public law, `function(submitted, rng)`, that the notebook tries with `assert`."""
        self.public_laws.append(function)
        return function
