"""A coding task: a function or a class to write, and the checks that score it."""

import ast
import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from math import inf
from typing import TYPE_CHECKING, Any, TypeAlias

from grader.authoring.checks import AuthorError, Submitted, docstring, parameters, positive
from grader.authoring.comparing import expect_result, item_of
from grader.authoring.draws import Draw
from grader.authoring.parts import Computation, F
from grader.authoring.source import edited, named
from grader.student.nearness import TOLERANCE

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

Function = Callable[..., Any]
Case = Mapping[str, Any] | tuple[Any, ...]  # values by name, or the solution's arguments
Source: TypeAlias = "Callable[[Draw], Case] | SearchStrategy[Case]"
Edits = Mapping[str, str]  # pieces of the solution's code, and what stands in their place

LEAST_TIMES = 3
MODEL = "the solution"  # the name by which a computation asks for the model of a class


@dataclass(frozen=True)
class Speed:
    times: float  # the model solution's CPU time
    cases: Callable[[Draw], Case]


@dataclass(eq=False)
class Check:
    """Not frozen, as a course's settings may scale `points`."""

    task: "Task"
    name: str
    text: str
    computation: Computation
    points: float
    cases: Source
    count: int
    always: Sequence[Case]
    law: bool
    speed: Speed | None = None
    keeps_arguments: bool = False  # whether a call that changes an argument fails it

    def catches(
        self, name: str, message: str, how: Function | Edits, *, also: Sequence["Check"] = ()
    ) -> None:
        """A typical wrong solution that fails this check, and `also` those.

        `how` is a lambda in the solution's place, or edits to the solution's code.
        """
        if self.task.is_class and not (isinstance(how, Mapping) or inspect.isclass(how)):
            raise AuthorError("a wrong class is given as edits, or as a class", defines=name)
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
    """A function or a class for students to write.

    `cases` is a function of a `Draw`, or a Hypothesis strategy. It gives the solution's arguments
    as a tuple, or a dict of plain data from which each check takes its parameters by name. `count`
    is how many to store. `examples` are public argument tuples, shown with their results.
    Those of a class are pieces of code that end in an expression.
    `forbid` names the libraries that the student's code for this task may not use.
    """

    def __init__(
        self,
        title: str,
        statement: str,
        *,
        cases: Source,
        count: int = 300,
        examples: Sequence[tuple[Any, ...] | str] = (),
        forbid: Sequence[str] = (),
    ) -> None:
        if not all(isinstance(example, tuple | list | str) for example in examples):
            raise AuthorError("each example is a tuple of arguments, as in `examples=[(x,)]`")
        self.title, self.statement = title, statement
        self.examples = [x for x in examples if not isinstance(x, str)]
        self.scripts = [inspect.cleandoc(x) for x in examples if isinstance(x, str)]
        self.cases, self.count = cases, count
        self.forbid = library_names(forbid)
        self.checks: list[Check] = []
        self.experiments: dict[str, Computation] = {}
        self.requirements: list[Computation] = []
        self.rights: list[Function] = []
        self.wrongs: list[Wrong] = []
        self.equivalents: dict[str, str] = {}  # the reason, by the mutant's change
        self.public_laws: list[Function] = []
        self.has_hidden_files = False  # set when its question is loaded
        self.withholds_calls = False  # as those files would show in them. Not from its author
        self.leniency: dict[str, bool] = {}  # what a `compare` allows, for the self-check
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

    @property
    def is_class(self) -> bool:
        return inspect.isclass(self.model)

    @cached_property
    def arguments(self) -> tuple[str, ...]:
        return parameters(self.model)

    def solution(self, function: F) -> F:
        """The model solution. Its name, parameters and docstring make the student's stub.

        What a student returns must fit its return annotation before any check sees it.
        """
        docstring(function)
        self._model = function
        self._vet_examples()
        return function

    def _vet_examples(self) -> None:
        if self.scripts and not self.is_class:
            message = "each example is a tuple of arguments, as in `examples=[(x,)]`"
            raise AuthorError(message, near="examples=")
        if self.is_class and (self.examples or not all(map(_gives_a_value, self.scripts))):
            form = f'`examples=["{self.name}(...).method(...)"]`'
            message = f"each example of a class is code that ends in an expression, as in {form}"
            raise AuthorError(message, near="examples=")

    def reference(self, function: F) -> F:
        """What `compare` expects for the solution's arguments: the exact result, or `AnyOf`."""
        self._reference = function
        return function

    def require(self, function: F) -> F:
        """Leave out the drawn cases for which `function` is false, such as near ties."""
        self.requirements.append(Computation.of(function))
        return function

    def compare(
        self,
        name: str,
        text: str,
        *,
        calls: Function | None = None,
        against: Function | None = None,
        part: int | None = None,
        called: str = "the result",
        tolerance: float | Callable[..., float] = TOLERANCE,
        relative: float | None = None,
        any_order: bool = False,
        ignore_index: bool = False,
        **options: Any,
    ) -> Check:
        """A check that the result, or its item `part`, is right. `options` are those of `check`.

        What is right comes from `against`, the `reference` or the solution, whichever is first
        there. `tolerance` may be a function of the solution's arguments. For `calls`, see `holds`.
        """
        leniency = {"any_order": any_order, "ignore_index": ignore_index}
        self.leniency |= {option: True for option, chosen in leniency.items() if chosen}

        def agrees(result: Any, model: Function, *args: Any) -> None:
            wanted = (against or self._reference or model)(*args)
            if part is not None:
                result, wanted = result[part], item_of(wanted, part)
            allowed = tolerance(*args) if callable(tolerance) else tolerance
            expect_result(
                result, wanted, called=called, tolerance=allowed, relative=relative, **leniency
            )

        return self._add(name, inspect.cleandoc(text), self._using(name, calls, agrees), **options)

    def holds(
        self, name: str, text: str, rule: Function, *, calls: Function | None = None, **options: Any
    ) -> Check:
        """A check that calls the function once, and then `rule(result, *arguments)`.

        For a class, `calls(cls, *arguments)` gives the result, and names the case's values.
        """
        computation = self._using(name, calls, lambda result, _, *args: rule(result, *args))
        return self._add(name, inspect.cleandoc(text), computation, **options)

    def fast(
        self,
        name: str,
        text: str,
        *,
        points: float,
        times: float,
        cases: Callable[[Draw], Case],
        rule: Function | None = None,
        **options: Any,
    ) -> Check:
        """A check that a large case takes at most `times` the solution's CPU time.

        `cases` makes that case, which is never stored. The result must be right too: by `rule`,
        as in `holds`, or else as in `compare`. `options` are theirs.
        """
        if not (isinstance(times, int | float) and LEAST_TIMES <= times < inf):
            message = f"`times` must be at least {LEAST_TIMES}, or right code could fail by chance"
            raise AuthorError(message, near="times=")
        if not callable(cases):
            raise AuthorError("`cases` takes a function of a `Draw` here", defines=name)
        budget = f"It may take up to {times:g} times the processor time of our solution."
        text = f"{inspect.cleandoc(text)} {budget}"
        options |= {"points": points, "count": 0, "always": [{}]}
        if rule:
            check = self.holds(name, text, rule, **options)
        else:
            check = self.compare(name, text, **options)
        check.speed = Speed(times, cases)
        return check

    def leaves_arguments(self, name: str, text: str, **options: Any) -> Check:
        """A law that no call changes its arguments. `options` are those of `holds`.

        A check cannot test this itself, as the student's code gets copies.
        """
        options["law"] = True
        check = self.holds(name, text, lambda *_: None, **options)
        check.keeps_arguments = True
        return check

    def _using(self, name: str, calls: Function | None, judge: Function) -> Computation:
        """Get a result, and then call `judge(result, the solution as a function, *arguments)`."""
        if self.is_class != (calls is not None):
            form = f"`calls=lambda {self.name}, x: {self.name}().method(x)`"
            message = f"a check of a class, and no other, says how to use it, as in {form}"
            raise AuthorError(message, defines=name)

        def call(submitted: Submitted, *args: Any) -> Any:
            return judge(submitted(*args), self.model, *args)

        if calls is None:
            return Computation(call, (self.name, *self.arguments))

        def use(submitted: Submitted, model: Submitted, *args: Any) -> Any:
            return judge(calls(submitted, *args), partial(calls, model), *args)

        return Computation(use, (self.name, MODEL, *parameters(calls)[1:]))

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
            name, text = function.__name__, docstring(function)
            computation = Computation.of(function)
            return self._add(name, text, computation, points, cases, count, always, law)

        return add

    def _add(
        self,
        name: str,
        text: str,
        computation: Computation,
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
        check = Check(self, name, text, computation, positive(points), cases, count, always, law)
        self.checks.append(check)
        return check

    def experiment(self, function: F) -> F:
        """Run student code once a case, for all the checks that name this as a parameter."""
        self.experiments[function.__name__] = Computation.of(function)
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


def library_names(forbid: Sequence[str]) -> tuple[str, ...]:
    if isinstance(forbid, str):
        raise AuthorError(f'`forbid` takes a list, as in `forbid=["{forbid}"]`', near="forbid=")
    for name in forbid:
        if not (isinstance(name, str) and all(map(str.isidentifier, name.split(".")))):
            message = f"`forbid` takes names as they are imported, such as 'sklearn', not {name!r}"
            raise AuthorError(message, near="forbid=")
    return tuple(forbid)


def _gives_a_value(script: str) -> bool:
    try:
        statements = ast.parse(script).body
    except SyntaxError:
        return False
    return bool(statements) and isinstance(statements[-1], ast.Expr)
