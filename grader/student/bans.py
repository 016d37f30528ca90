"""Whether an answer uses what its task forbids.

The rule: it does if it is itself something forbidden, or if, while it is being called, the
student's own code reads or calls something forbidden. What a library does inside is its own affair.

Tracing is slow, so an answer is traced only if something forbidden may be within its reach.
"""

import dis
import functools
import gc
import inspect
import numbers
import os
import sys
import threading
import traceback
import types
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from grader.student.accesses import NOTHING, Access, accesses_in, attribute, spelt, values_along

MOST_OBJECTS = 5000  # an answer that reaches more is traced without further search
MOST_INSTRUCTIONS = 2_000_000  # after these only calls are traced, so that tracing ends soon
MOST_LOOKS = 20  # at the values that one instruction reads
# With these, code can reach what it does not name.
INDIRECT = frozenset(
    {"__dict__", "__import__", "attrgetter", "eval", "exec", "get_ipython", "getattr", "globals"}
    | {"import_module", "importlib", "methodcaller", "modules", "vars"}
)

_NOTEBOOK_FOLDER = Path.cwd()
_STANDARD_LIBRARY = Path(os.__file__).parent


class Ban:
    """Tells what is forbidden, and what is the student's own. It runs none of their code."""

    def __init__(self, forbid: Sequence[str], notebook: dict[str, Any]) -> None:
        self.forbid = forbid
        self.notebook = notebook

    def is_own(self, scope: dict[str, Any]) -> bool:
        """Whether these are the globals of the notebook, or of a file beside it."""
        return scope is self.notebook or _is_beside_notebook(str(scope.get("__file__")))

    def on_name(self, dotted: object) -> str | None:
        """The entry of `forbid` that covers a dotted name."""
        if not isinstance(dotted, str):
            return None
        return next((x for x in self.forbid if f"{dotted}.".startswith(f"{x}.")), None)

    def on_value(self, value: Any) -> str | None:
        """The entry that covers a module, function, class or object, or what it wraps."""
        if isinstance(value, types.ModuleType):
            return self.on_name(value.__name__)
        if isinstance(value, numbers.Number) or self.is_own_function(value):
            return None
        kinds = (value if isinstance(value, type) else type(value)).__mro__
        named = self._named()
        for part in (value, *kinds):
            if found := named.get(id(part)) or (callable(part) and self.on_name(_home(part))):
                return found
        return next(filter(None, map(self.on_value, self._wrapped(value))), None)

    def naming(self, value: Any) -> str | None:
        """The entry that names this very value, and not just its class or its module."""
        return self._named().get(id(value))

    def naming_function_of(self, frame: types.FrameType) -> str | None:
        """The entry that names the very function that runs in `frame`."""
        for entry in self.forbid:
            function = _loaded(entry)
            if callable(function) and frame.f_code is attribute(
                inspect.unwrap(function), "__code__"
            ):
                return entry
        return None

    def is_own_function(self, value: Any) -> bool:
        return isinstance(value, types.FunctionType) and self.is_own(value.__globals__)

    def _named(self) -> dict[int, str]:
        """The entries, by the id of what each stands for. The answer may import more as it runs."""
        return {id(_loaded(entry)): entry for entry in self.forbid}

    def _wrapped(self, value: Any) -> list[Any]:
        if isinstance(value, functools.partial):
            given = [*value.args, *value.keywords.values()]
            return [value.func, *([] if self.is_own_function(value.func) else given)]
        if isinstance(value, types.MethodType):
            return [value.__func__, value.__self__]
        if isinstance(value, types.BuiltinMethodType):
            return [] if isinstance(value.__self__, types.ModuleType) else [value.__self__]
        inner = (attribute(value, x) for x in ("__wrapped__", "pyfunc"))  # `numpy.vectorize`'s
        return [x for x in inner if callable(x) and x is not value]

    def may_be_reached_from(self, answer: Any) -> bool:
        """A quick search that errs towards yes."""
        waiting = [answer]
        seen: dict[int, Any] = {}  # holds each object, so that its id is not used again
        while waiting and len(seen) < MOST_OBJECTS:
            value = waiting.pop()
            if id(value) in seen or type(value) in (int, float, str, bool, type(None)):
                continue
            seen[id(value)] = value
            if self.on_value(value):
                return True
            if self.is_own_function(value):
                codes = list(_codes_in(value.__code__))
                names = {name for code in codes for name in code.co_names}
                modules = [sys.modules.get(name) for code in codes for name in _imports(code)]
                words = {word for name in names for word in name.split(".")}
                endings = {entry.rpartition(".")[2] for entry in self.forbid}
                if None in modules or words & (INDIRECT | endings):
                    return True
                waiting += [*modules, *map(value.__globals__.get, names)]
            waiting += self._held_by(value)
        return bool(waiting)

    def _held_by(self, value: Any) -> list[Any]:
        if isinstance(value, types.FunctionType):
            return [value.__closure__, value.__defaults__, value.__kwdefaults__, vars(value)]
        if isinstance(value, types.ModuleType):
            names = vars(value) if self.is_own(vars(value)) else {}
            return [x for name, x in names.items() if not name.startswith("__")]
        if isinstance(value, type):
            home = sys.modules.get(value.__module__)
            is_own = value.__module__ == self.notebook.get("__name__") or (
                home is not None and self.is_own(vars(home))
            )
            return [*vars(value).values(), *value.__bases__] if is_own else []
        return gc.get_referents(value)


class BanWatch:
    """Call the answer `name` inside `with`. Then `breach` says how it broke the ban, if it did."""

    def __init__(
        self,
        name: str,
        forbid: Sequence[str],
        notebook: dict[str, Any],
        report: Callable[[str], None] = lambda breach: None,
    ) -> None:
        self.breach: str | None = None
        self.is_tracing = False
        self._name = name
        self._ban = Ban(forbid, notebook)
        self._report = report
        self._instructions = 0
        self._accesses: dict[types.CodeType, dict[int, list[Access]]] = {}
        self._looks: Counter[tuple[types.CodeType, int]] = Counter()
        self._handed: set[type] = set()  # the types of what allowed libraries have returned

    def __enter__(self) -> "BanWatch":
        if self._ban.forbid and self._may_break_the_ban():
            self._inspect_answer()
            self.is_tracing = True
            self._earlier = sys.gettrace(), threading.gettrace()
            sys._getframe().f_trace_opcodes = True  # Python 3.12 sends none without this
            threading.settrace(self._on_call)
            sys.settrace(self._on_call)
        return self

    def __exit__(self, *error: object) -> None:
        if self.is_tracing:
            self.is_tracing = False
            sys.settrace(self._earlier[0])
            threading.settrace(self._earlier[1])

    def _may_break_the_ban(self) -> bool:
        try:
            return self._ban.may_be_reached_from(self._ban.notebook.get(self._name))
        except Exception:  # the student's objects may have any fields
            return True

    def _inspect_answer(self) -> None:
        """An answer that is the library's own may run no line of the student's."""
        with suppress(Exception):
            if entry := self._ban.on_value(self._ban.notebook.get(self._name)):
                self._found(entry, f"`{self._name}` is taken from it, or is built on a part of it")

    def _on_call(self, frame: types.FrameType, event: str, arg: Any) -> Any:
        if self.breach:
            return None
        caller = frame.f_back if frame.f_back and self._ban.is_own(frame.f_back.f_globals) else None
        is_executed_text = caller and frame.f_code.co_name == "<module>"
        if is_executed_text or self._ban.is_own(frame.f_globals):
            if self._instructions > MOST_INSTRUCTIONS:
                return None
            frame.f_trace = self._on_instruction  # Python 3.13 wants this first
            frame.f_trace_lines, frame.f_trace_opcodes = False, True
            return self._on_instruction
        if not caller:
            return None
        with suppress(Exception):
            if entry := self._ban.naming_function_of(frame) or self._on_module_of(frame):
                self._found(entry, f"{self._place(caller)} calls its `{frame.f_code.co_name}`")
        frame.f_trace_lines = False
        return self._on_return

    def _on_module_of(self, frame: types.FrameType) -> str | None:
        entry = self._ban.on_name(frame.f_globals.get("__name__"))
        return entry if entry and not self._is_incidental(frame) else None

    def _is_incidental(self, frame: types.FrameType) -> bool:
        """Whether Python itself made the call, or it is a method of an allowed call's result."""
        is_pythons = frame.f_code.co_name in ("__del__", "__getattr__")
        return is_pythons or type(frame.f_locals.get("self")) in self._handed

    def _on_return(self, frame: types.FrameType, event: str, value: Any) -> Any:
        if event == "return" and value is not None and frame.f_back:
            if not isinstance(value, types.ModuleType):
                if not callable(value):
                    self._handed.add(type(value))
            elif entry := self._ban.on_value(value):
                self._found(entry, f"{self._place(frame.f_back)} fetches `{value.__name__}`")
        return self._on_return

    def _on_instruction(self, frame: types.FrameType, event: str, arg: Any) -> Any:
        self._instructions += 1
        if self.breach or self._instructions > MOST_INSTRUCTIONS:
            frame.f_trace_opcodes = False
        elif event == "opcode":
            code, offset = frame.f_code, frame.f_lasti
            if code not in self._accesses:
                self._accesses[code] = accesses_in(code)
            if accesses := self._accesses[code].get(offset):
                self._looks[code, offset] += 1
                if self._looks[code, offset] == MOST_LOOKS:
                    del self._accesses[code][offset]
                with suppress(Exception):
                    for access in accesses:
                        self._look(frame, access)
        return self._on_instruction

    def _look(self, frame: types.FrameType, access: Access) -> None:
        entry_for = self._ban.on_value
        for value in values_along(access, frame):
            if type(value) in self._handed:
                entry_for = self._ban.naming  # its methods are allowed, unless one is named
            if entry := entry_for(value):
                self._found(entry, f"{self._place(frame)} uses `{spelt(access)}`")

    def _place(self, frame: types.FrameType) -> str:
        """As in "line 3, in `helper`, reached from `answer`,"."""
        names: list[str] = []
        outer: types.FrameType | None = frame
        while outer:
            name = outer.f_code.co_name
            if self._ban.is_own(outer.f_globals) and name.isidentifier() and name not in names:
                names.append(name)
            outer = outer.f_back
        inner, *callers = names or [self._name]
        place = f"line {frame.f_lineno}, in `{inner}`,"
        return f"{place} reached from `{callers[-1]}`," if callers else place

    def _found(self, entry: str, how: str) -> None:
        if not (self.breach or _is_importing()):
            self.breach = f"This task forbids `{entry}`, so it earns no marks: {how}."
            self._report(self.breach)


@functools.cache
def _is_beside_notebook(file: str) -> bool:
    path = Path(file)
    is_installed = path.is_relative_to(_STANDARD_LIBRARY) or "site-packages" in path.parts
    return (
        path.suffix == ".py"
        and not is_installed
        and path.resolve().is_relative_to(_NOTEBOOK_FOLDER)
    )


def _is_importing() -> bool:
    """To import is not to use, whatever the imported file does as it loads."""
    frames = (frame for frame, _ in traceback.walk_stack(sys._getframe()))
    return any(frame.f_code.co_filename.startswith("<frozen importlib") for frame in frames)


def _loaded(dotted: str) -> Any:
    """What a dotted name stands for. Nothing is imported: what is not loaded cannot be in use."""
    first, *rest = dotted.split(".")
    value = sys.modules.get(first) or vars(sys.modules["builtins"]).get(first, NOTHING)
    for name in rest:
        value = attribute(value, name)
    return value


def _home(function: Any) -> Any:
    """The name of the module that a function or class comes from."""
    home = function.__module__ if isinstance(function, type) else attribute(function, "__module__")
    if isinstance(home, str):
        # The standard library compiles much of `heapq`, for one, as `_heapq`.
        return home.removeprefix("_") if home in sys.stdlib_module_names else home
    name = attribute(function, "__name__")
    return _first_holder(function, name) if isinstance(name, str) else None


@functools.cache
def _first_holder(function: Any, name: str) -> str | None:
    """A compiled ufunc names no module. Others import it, but its maker finished loading first."""
    for home, module in list(sys.modules.items()):
        is_module = isinstance(module, types.ModuleType) and home != "__main__"
        if is_module and vars(module).get(name) is function:
            return home
    return None


def _codes_in(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _codes_in(constant)


def _imports(code: types.CodeType) -> list[str]:
    if dis.opmap["IMPORT_NAME"] not in code.co_code[::2]:
        return []
    return [x.argval for x in dis.get_instructions(code) if x.opname == "IMPORT_NAME"]
