"""Try one check on one case."""

import copy
from collections.abc import Mapping, Sized
from dataclasses import dataclass, field
from functools import cache
from typing import Any, get_type_hints

from grader.authoring.annotations import as_annotated, asks_for_arrays
from grader.authoring.checks import AuthorError, Unmet, unmet_assertion
from grader.authoring.parts import Computation
from grader.authoring.task import MODEL, Check, Task
from grader.judge.results import Mark, failed, marked
from grader.judge.tasks.arguments import case_values
from grader.judge.tasks.code import Code, Function, Reply, Trusted
from grader.judge.tasks.crossing import refuse_uncrossable
from grader.judge.tasks.hidden import withheld
from grader.judge.tasks.objects import (
    ClassStandIn,
    StepCall,
    SteppedCode,
    Steps,
    WrittenStep,
    values_for,
)
from grader.judge.tasks.returns import Misfit, fit
from grader.sandbox.keeping import KEEP
from grader.sandbox.objects import number_of
from grader.sandbox.outcomes import GARBLED, Failure
from grader.sandbox.wire import WireError, decode, encode, has_arrays
from grader.student.plain import array_kind
from grader.student.quoting import brief, imports_for

PASTEABLE = 30_000  # characters in a call that is given ready to paste
QUOTABLE = 400  # and in one that a message repeats
MENTIONABLE = 40  # characters in an argument of a call that can only be described
SHOWN_STEPS = 12  # the most lines in which a message tells what was done with a class


@dataclass
class CallRecord:
    """One call of the submitted function. `call` is its encoded arguments, if none is callable."""

    args: tuple[Any, ...]
    call: str | None
    reply: Reply
    line: WrittenStep | None = None  # if the call is a step with a class


@dataclass
class TestedFunction:
    """A student's or an author's function, with all the replies that it has given so far."""

    task: Task
    code: Code
    replacing: Mapping[str, Function] = field(default_factory=dict)
    replies: dict[str, Reply] = field(default_factory=dict)
    call_log: list[CallRecord] = field(default_factory=list)  # those of the latest trial
    _experiments: dict[tuple[str, str], tuple[Any, list[CallRecord]]] = field(default_factory=dict)
    _demands: tuple[str, ...] = ()  # sent before the arguments of each call of the latest trial

    def __post_init__(self) -> None:
        if self.task.is_class and not isinstance(self.code, SteppedCode):
            self.code = SteppedCode(self.code)

    def trial(self, check: Check, case: str) -> Mark | None:
        """The mark for failing `check` on the encoded `case`, or None if it holds."""
        self.call_log = []
        self._demands = (KEEP,) if check.keeps_arguments else ()
        if check.speed:
            return None  # its stored case is a placeholder: `speed` makes the real ones
        cause: Unmet | Failure | None = None
        try:
            if self._apply(check.computation, case, check.name) is False:
                message = f"`{check.name}` returns False, which fails nobody. Use `expect`"
                raise AuthorError(message, defines=check.name)
        except _NoValue as stopped:
            cause = stopped.failure
            mark = failed(cause, check.points)
            if self.task.is_class:
                mark["message"] = self._after_steps(mark["message"])
            elif self.call_log[-1].call:
                mark["message"] = f"{self._quoted(self.call_log[-1])}: {mark['message']}"
        except Unmet as unmet:
            cause = unmet
            tell = self._after_steps if self.task.is_class else self._after_calls
            message = tell(unmet.message)
            mark = marked("mistake" if unmet.mistake else "wrong", check.points, message)
            if unmet.mistake:
                mark["mistake"] = unmet.mistake
        else:
            return None
        mark["tested"], mark["why"] = self.task.name, _capitalised(cause.message)
        if self.call_log and not self.call_log[-1].call:
            mark["message"] += f"\n{self._described(self.call_log[-1])}"
        needed = self.call_log if self.task.is_class else self.call_log[-2:]
        calls = "\n".join(self._call_text(x, PASTEABLE) for x in needed if x.call)
        if calls and len(calls) < PASTEABLE:
            mark["call"] = imports_for(calls) + calls
            if self.task.is_class:
                steps = (self._call_text(x, PASTEABLE) + self._gave(x) for x in needed)
                mark["steps"] = imports_for(calls) + "\n".join(steps)
        return withheld(mark, cause) if self.task.withholds_calls else mark

    def reply(self, call: str) -> Reply:
        """The answer to one encoded list of arguments."""
        if call not in self.replies:
            [self.replies[call]] = self.code.call_many(self.task.name, [call])
        return self.replies[call]

    def _apply(self, computation: Computation, case: str, origin: str) -> Any:
        """`origin` is the name of the check or the experiment."""
        model = self.task.model
        if not isinstance(model, type):
            given = case_values(self.task, computation.function, computation.needs, case)
            return self._evaluate(computation, case, given | {self.task.name: self._submitted})
        steps = Steps(model, origin + case, self._perform, self._demands)
        given = values_for(computation.function, case) | {self.task.name: ClassStandIn(steps, None)}
        if MODEL in computation.needs:
            ours = TestedFunction(self.task, Trusted(model))
            given[MODEL] = ClassStandIn(Steps(model, "", ours._perform), None)
        try:
            return self._evaluate(computation, case, given)
        finally:
            steps.ended = True

    def _evaluate(self, computation: Computation, case: str, values: dict[str, Any]) -> Any:
        for name in computation.needs:
            if name in self.task.experiments:
                values[name] = self._experiment(name, case)
            elif name not in values:
                where = f"def {computation.function.__name__}("
                raise AuthorError(f"no case, function or experiment gives `{name}`", near=where)
        try:
            return computation.function(*(values[name] for name in computation.needs))
        except AssertionError as error:
            raise unmet_assertion(error) from None

    def _experiment(self, name: str, case: str) -> Any:
        if (name, case) not in self._experiments:
            try:
                outcome = self._apply(self.task.experiments[name], case, name)
            except (Unmet, _NoValue) as error:
                outcome = error
            self._experiments[name, case] = outcome, self.call_log[:]
        outcome, call_log = self._experiments[name, case]
        self.call_log = call_log[:]
        if isinstance(outcome, Unmet | _NoValue):
            raise outcome
        return outcome

    def _submitted(self, *args: Any) -> Any:
        """What a check calls as the student's function."""
        args = as_annotated(self.task.model, args)
        sent = [*self._demands, *args]
        call = None if any(map(callable, args)) else encode(sent, arrays=True)
        refuse_uncrossable(self.task.name, args, call)
        reply = self.replies.get(call) if call else None
        if reply is None:
            reply = self.code.call(self.task.name, sent, replacing=self.replacing)
            if call:
                self.replies[call] = reply
        self.call_log.append(CallRecord(tuple(map(copy.copy, args)), call, reply))
        if isinstance(reply, Failure):
            raise _NoValue(reply)
        wanted = _return_annotation(self.task.model)
        try:
            value = decode(reply, arrays=asks_for_arrays(wanted))
            return fit(wanted, value)
        except WireError:
            raise _NoValue(GARBLED) from None
        except Misfit as misfit:
            # A call with a function among its arguments is not quoted, so say here what it gave.
            said = "" if call else f"{self.task.name} returned {brief(value)}: "
            raise Unmet(said + misfit.explained(wanted)) from None

    def _perform(self, call: StepCall, line: WrittenStep, arrays: bool) -> Any:
        """What a check's stand-ins do for each step."""
        if call not in self.replies:
            self.replies[call] = self.code.call(self.task.name, [call], replacing=self.replacing)
        reply = self.replies[call]
        args = (*(line.step.args or ()), *line.step.options.values())
        self.call_log.append(CallRecord(args, call, reply, line))
        if isinstance(reply, Failure):
            raise _NoValue(reply)
        try:
            return decode(reply, arrays=arrays)
        except WireError:
            raise _NoValue(GARBLED) from None

    def _after_calls(self, message: str) -> str:
        # Of a longer series of calls, the last two need not be those that the message means.
        said = [self._said(x) for x in self.call_log if x.call and len(self.call_log) <= 2]
        return f"{' and '.join(said)}: {message}" if said else message

    def _after_steps(self, message: str) -> str:
        """The steps as code, with what they gave, and then `message`."""
        lines = ["…"] if len(self.call_log) > SHOWN_STEPS else []
        for record in self.call_log[-SHOWN_STEPS:]:
            assert record.line
            lines.append(record.line.code(_short) + self._gave(record))
        return "\n".join([*lines, _capitalised(message)])

    def _gave(self, step: CallRecord) -> str:
        """A comment with the step's result, if that tells anything."""
        if isinstance(step.reply, Failure):
            return ""
        try:
            value = decode(step.reply, arrays=True)
        except WireError:
            return ""
        if number_of(value) is not None or (value is None and step is not self.call_log[-1]):
            return ""
        return f"  # gave {' '.join(_result_text(value).splitlines())}"

    def _call_text(self, record: CallRecord, limit: int) -> str:
        if record.line:
            return record.line.code(lambda value: brief(value, limit))
        return f"{self.task.name}({', '.join(brief(arg, limit) for arg in record.args)})"

    def _quoted(self, record: CallRecord) -> str:
        if any(map(_is_table, record.args)):
            return self.task.name  # as code, a table is of more use to paste than to read
        text, call = self._call_text(record, QUOTABLE), record.call or ""
        # An array's bytes are longer than its code.
        if len(call) > QUOTABLE and (not has_arrays(call) or len(text) > QUOTABLE):
            return f"{self.task.name} on a long input"
        return text

    def _described(self, record: CallRecord) -> str:
        """Words for a call that takes a function of ours, and so cannot be pasted as code."""
        given = ", ".join(map(_mention, self.task.arguments, record.args))
        return f"We called `{self.task.name}` with {given}. {self.task.debugging_advice}".strip()

    def _said(self, record: CallRecord) -> str:
        assert isinstance(record.reply, str)
        arrays = asks_for_arrays(_return_annotation(self.task.model))
        return (
            f"{self._quoted(record)} returned {_result_text(decode(record.reply, arrays=arrays))}"
        )


def _capitalised(message: str) -> str:
    return message[:1].upper() + message[1:]


def _is_table(value: Any) -> bool:
    return array_kind(value) in ("Series", "DataFrame")


def _result_text(value: Any) -> str:
    return f"a {array_kind(value)} of shape {value.shape}" if _is_table(value) else brief(value)


def _short(value: Any) -> str:
    text = brief(value, QUOTABLE)
    return text if len(text) <= QUOTABLE else "<a long input>"


def _mention(name: str, value: Any) -> str:
    if callable(value):
        return f"our own `{name}`"
    text = brief(value, MENTIONABLE)
    if len(text) > MENTIONABLE and isinstance(value, Sized):
        return f"`{name}` of length {len(value)}"
    return f"`{name}={text}`"


class _NoValue(Exception):
    """The tested function gave no value, which ends the check."""

    def __init__(self, failure: Failure) -> None:
        self.failure = failure


@cache
def _return_annotation(function: Function) -> Any:
    return get_type_hints(function).get("return", Any)
