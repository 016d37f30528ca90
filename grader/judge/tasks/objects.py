"""Stand-ins for a class and its objects, through which a check uses those in the sandbox.

Each use is a step. A step's call also stands for all the steps before it, so it has one reply,
and can be foreseen, batched and remembered as a function's call is.
"""

import copy
import hashlib
import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from types import NoneType
from typing import Any, Self, get_type_hints

from grader.authoring.annotations import (
    annotations_of,
    argument,
    as_annotated,
    asks_for_arrays,
    keywords_as_annotated,
)
from grader.authoring.checks import AuthorError, Unmet
from grader.authoring.source import methods_of, returns_self
from grader.authoring.task import Task
from grader.judge.tasks.code import Code, Function, Reply
from grader.judge.tasks.crossing import refuse_uncrossable
from grader.judge.tasks.returns import Misfit, fit
from grader.sandbox.objects import CONSTRUCT, OBJECT, STEPS_OF, number_of
from grader.sandbox.outcomes import Failure
from grader.sandbox.wire import decode, decode_own, encode
from grader.student.plain import Opaque
from grader.student.quoting import brief

NOT_STEPS = frozenset({"__init__", "__setattr__", "__getattr__", "__hash__", "__del__"})


@dataclass(frozen=True)
class ObjectStep:
    """A call of a member of an object or, with no `target`, of the class. No `args`: a reading."""

    target: int | None
    member: str
    args: tuple[Any, ...] | None
    options: dict[str, Any]


class StepCall(str):
    """A digest of a step and of all that led to it. `encoded` is the step, as it is sent."""

    encoded: str
    before: "StepCall | None"

    def __new__(cls, encoded: str, before: "StepCall | None", origin: str) -> Self:
        digest = hashlib.blake2b(f"{before or origin}{encoded}".encode(), digest_size=16)
        call = super().__new__(cls, digest.hexdigest())
        call.encoded, call.before = encoded, before
        return call


class SteppedCode:
    """Sends a step with those before it, unless they are what `code` has just performed."""

    def __init__(self, code: Code) -> None:
        self._code = code
        self._latest: StepCall | None = None

    def call_many(self, name: str, calls: Sequence[str]) -> list[Reply]:
        return self._perform(calls, lambda steps: self._code.call_many(STEPS_OF + name, steps))

    def call(
        self, name: str, args: Sequence[Any], *, replacing: Mapping[str, Function] = {}
    ) -> Reply:
        """`args` holds the step's call, and nothing else."""

        def send(steps: list[str]) -> list[Reply]:
            return [
                self._code.call(STEPS_OF + name, decode_own(x), replacing=replacing) for x in steps
            ]

        return (self._perform(args, send) if replacing else self.call_many(name, args))[0]

    def timed(
        self, name: str, calls: Sequence[str], cut_off: float | None
    ) -> tuple[list[Reply], float]:
        """`calls` is one whole sequence."""
        self._latest = None
        steps = [step for call in calls for step in self._leading_to(call)]
        self._latest = None
        return self._code.timed(STEPS_OF + name, steps, cut_off)

    def take_turn(self, key: str) -> int:
        return self._code.take_turn(key)

    def _perform(
        self, calls: Sequence[str], send: Callable[[list[str]], list[Reply]]
    ) -> list[Reply]:
        series = [self._leading_to(call) for call in calls]
        answers = send([step for steps in series for step in steps])
        replies, start = [], 0
        for steps in series:
            if own := answers[start : start + len(steps)]:
                replies.append(next((x for x in own if isinstance(x, Failure)), own[-1]))
            start += len(steps)
        if any(isinstance(reply, Failure) for reply in answers):
            self._latest = None
        return replies

    def _leading_to(self, call: str) -> list[str]:
        assert isinstance(call, StepCall)
        steps, earliest = [call.encoded], call
        if call.before != self._latest:
            while earliest.before:
                earliest = earliest.before
                steps.append(earliest.encoded)
        self._latest = call
        return steps[::-1]


class Steps:
    """The steps of one check or experiment on one case, and the objects that they have made."""

    def __init__(
        self,
        model: type,
        origin: str,
        perform: Callable[[StepCall, "WrittenStep", bool], Any],
        demands: Sequence[str] = (),
    ) -> None:
        """`origin` tells this sequence from others. `demands` are sent before each step.

        `perform` gives a step's decoded reply, with arrays in it or not, as it is told.
        """
        self.model, self._origin, self._perform = model, origin, perform
        self._demands = demands
        self._objects: dict[int, StandIn] = {}
        self._latest: StepCall | None = None
        self.ended = False

    def take(self, step: ObjectStep) -> Any:
        if self.ended:
            raise AuthorError("an experiment must return values: its objects end with it")
        sent = self._as_data(step)
        encoded = encode([*self._demands, self._latest is None, *vars(sent).values()], arrays=True)
        refuse_uncrossable(step.member or self.model.__name__, (), encoded)
        self._latest = StepCall(encoded, self._latest, self._origin)
        line = WrittenStep(self.model.__name__, sent)
        wanted = result_annotation(self.model, step.member)
        value = self._perform(self._latest, line, asks_for_arrays(wanted))
        number = number_of(value)
        if wanted is NoneType and step.args is not None:
            return None
        if number is None and wanted is Self:
            hint = " Is `return self` missing?" if value is None else ""
            raise Unmet(f"`{step.member}` must return a {self.model.__name__} object.{hint}")
        if number is None:
            return _fitted(wanted, value)
        if wanted not in (Self, Any):
            return _fitted(wanted, Opaque(f"a {self.model.__name__} object"))
        if number not in self._objects:
            line.made = number
            self._objects[number] = _stand_in_type(self.model)(self, number)
        return self._objects[number]

    def _as_data(self, step: ObjectStep) -> ObjectStep:
        def as_data(value: Any) -> Any:
            if isinstance(value, StandIn) and value._number is not None:
                return {OBJECT: value._number}
            if callable(value):
                raise AuthorError("a method takes plain data and objects, but no function")
            return copy.copy(value)  # the check may change it before the step is quoted

        if step.args is None:
            return step
        args = tuple(map(as_data, step.args))
        options = {name: as_data(value) for name, value in step.options.items()}
        if method := _function_of(self.model, step.member or "__init__"):
            args, options = as_annotated(method, args), keywords_as_annotated(method, options)
        return ObjectStep(step.target, step.member, args, options)


class StandIn:
    """An object in the sandbox or, with no number, its class. The model says what is a method."""

    _steps: Steps
    _number: int | None

    def __init__(self, steps: Steps, number: int | None) -> None:
        vars(self).update(_steps=steps, _number=number)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):  # a library is probing for a protocol
            raise AttributeError(name)
        if _is_method(self._steps.model, name):
            return lambda *args, **options: self._take(name, args, options)
        return self._take(name, None, {})

    def __setattr__(self, name: str, value: Any) -> None:
        self._take("__setattr__", (name, value), {})

    def _take(self, member: str, args: tuple[Any, ...] | None, options: dict[str, Any]) -> Any:
        return self._steps.take(ObjectStep(self._number, member, args, options))


class ClassStandIn(StandIn):
    def __call__(self, /, *args: Any, **options: Any) -> Any:
        return self._take(CONSTRUCT, args, options)


@cache
def _stand_in_type(model: type) -> type[StandIn]:
    """Python looks for `__len__` and its like on the type, so each model needs one."""

    def special(name: str) -> Function:
        def method(self: StandIn, /, *args: Any, **options: Any) -> Any:
            result = self._take(name, args, options)
            return iter(result) if name == "__iter__" else result

        return method

    names = [x for x in methods_of(model) if x.startswith("__") and x not in NOT_STEPS]
    return type(model.__name__, (StandIn,), {name: special(name) for name in names})


@dataclass
class WrittenStep:
    """A step as a student would write it. `made` is the number of the new object that it gave."""

    name: str
    step: ObjectStep
    made: int | None = None

    def code(self, quote: Callable[[Any], str] = brief) -> str:
        def shown(value: Any) -> str:
            number = number_of(value)
            return quote(value) if number is None else self.variable(number)

        step = self.step
        text = self.name if step.target is None else self.variable(step.target)
        if step.member == "__setattr__" and step.args:
            return f"{text}.{step.args[0]} = {shown(step.args[1])}"
        if step.member != CONSTRUCT:
            text += f".{step.member}"
        if step.args is not None:
            named = (f"{name}={shown(value)}" for name, value in step.options.items())
            text += f"({', '.join([*map(shown, step.args), *named])})"
        return text if self.made is None else f"{self.variable(self.made)} = {text}"

    def variable(self, number: int) -> str:
        """The prefix keeps a pasted line from replacing one of the student's own names."""
        words = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", self.name).lower()
        return f"my_{words}_{number + 1}" if number else f"my_{words}"


@cache
def result_annotation(model: type, member: str) -> Any:
    """What the model says that a member gives. `Self` stands for any object of the class."""
    if member == CONSTRUCT:
        return Self
    if member == "__setattr__":
        return NoneType
    if function := _function_of(model, member):
        unsaid = Self if returns_self(model, member) else Any
        wanted = annotations_of(function).get("return", unsaid)
    else:
        wanted = get_type_hints(model).get(member, Any)
    return Self if wanted is model else wanted


@cache
def _function_of(model: type, member: str) -> Function | None:
    """What stands behind a method or a property. A class method comes without its `cls`."""
    found = getattr(model, member, None)
    found = getattr(found, "fget", None) or getattr(found, "func", found)
    return found if inspect.isfunction(found) or inspect.ismethod(found) else None


def values_for(function: Function, case: str) -> dict[str, Any]:
    """A case's values as `function` annotates them or, failing that, as they were drawn."""
    asked, values = annotations_of(function), decode(case, arrays=True)
    return {x: argument(asked[x], value, x) if x in asked else value for x, value in values.items()}


def _is_method(model: type, name: str) -> bool:
    member = getattr(model, name, None)
    return inspect.isroutine(member) and not isinstance(member, cached_property)


def _fitted(wanted: Any, value: Any) -> Any:
    try:
        return fit(wanted, value)
    except Misfit as misfit:
        raise Unmet(misfit.explained(wanted)) from None


def constant_solution(task: Task, constant: Any) -> Function:
    """A solution that gives `constant` whatever it is asked, unless that is for an object."""

    def perform(first: bool, target: int | None, member: str, *_: Any) -> Any:
        gives_object = result_annotation(task.model, member) is Self
        return {OBJECT: target or 0} if gives_object else constant

    return perform if task.is_class else lambda *_: constant
