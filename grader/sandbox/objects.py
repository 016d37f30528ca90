"""Use a class through plain data, one step a call, so that it is examined as a function is."""

import copy
import inspect
from collections.abc import Callable
from contextlib import suppress
from typing import Any

STEPS_OF = "class "  # before a class's name, it names the function that performs steps on it
OBJECT = "__object__"  # the one key of a dict that stands for an object. Its value is a number
CONSTRUCT = ""  # the member that a step names in order to call the class itself


def as_function(solution: Callable[..., Any]) -> Callable[..., Any]:
    """A function as it is, and a class as the function that performs steps on it."""
    return Performer(solution) if inspect.isclass(solution) else solution


def number_of(value: object) -> int | None:
    """The number of the object that `value` stands for, if it stands for one."""
    number = value.get(OBJECT) if type(value) is dict else None
    return number if type(number) is int else None


class Performer:
    """Holds the objects of one sequence of steps. Each sequence finds the class as it was."""

    def __init__(self, cls: type, on_start: Callable[[], object] = lambda: None) -> None:
        self.cls, self._on_start = cls, on_start
        self._objects: list[Any] = []
        self._shared = _SharedState(cls)
        self._failed = False

    def __call__(
        self,
        first: bool,
        target: int | None,
        member: str,
        args: tuple[Any, ...] | None,
        options: dict[str, Any],
    ) -> Any:
        """Call a member of the object `target` or of the class. With no `args`, only read it."""
        if first:
            self.end()
            self._shared.replace_with_copies()
            self._on_start()
        elif self._failed:
            return None  # the rest of a batch's sequence, at which no check will look
        self._failed = True
        owner = self.cls if target is None else self._objects[target]
        result = owner if member == CONSTRUCT else self._member(owner, member, args is not None)
        if args is not None:
            named = {name: self._given(value) for name, value in options.items()}
            result = result(*map(self._given, args), **named)
        self._failed = False
        is_object = member == CONSTRUCT or isinstance(result, self.cls)
        return {OBJECT: self._number(result)} if is_object else result

    def end(self) -> None:
        self._objects = []
        self._shared.restore()

    def _member(self, owner: Any, name: str, called: bool) -> Any:
        absent = object()
        declared = inspect.getattr_static(owner, name, absent) is not absent
        try:
            found = getattr(owner, name)
        except AttributeError:
            if declared:  # a property raised it
                raise
            if called:
                why = "has no method `{}`. Check its name, and that it is indented under the class"
            else:
                why = "has no attribute `{0}` at this point. Set `self.{0}`"
            raise AttributeError(f"your class {why.format(name)}.") from None
        if called and not callable(found):
            raise TypeError(f"`{name}` should be a method. Does `self.{name} = ...` replace it?")
        if not called and inspect.ismethod(found):
            raise TypeError(f"`{name}` should be an attribute or a property, not a method.")
        return found

    def _given(self, value: Any) -> Any:
        number = number_of(value)
        return value if number is None else self._objects[number]

    def _number(self, instance: object) -> int:
        for number, known in enumerate(self._objects):
            if known is instance:
                return number
        self._objects.append(instance)
        return len(self._objects) - 1


class _SharedState:
    """What a class's objects have in common: its variables, and its methods' default arguments."""

    def __init__(self, cls: type) -> None:
        self._originals: list[tuple[Any, str, Any]] = []
        self._classes = {base: set(vars(base)) for base in own_classes(cls)}
        for base in self._classes:
            for name, value in vars(base).items():
                if inspect.isfunction(value):
                    self._originals += [
                        (value, kind, defaults)
                        for kind in ("__defaults__", "__kwdefaults__")
                        if (defaults := getattr(value, kind))
                    ]
                elif _is_variable(name, value):
                    self._originals.append((base, name, value))

    def replace_with_copies(self) -> None:
        for owner, name, value in self._originals:
            if isinstance(value, tuple) and name == "__defaults__":
                value = tuple(map(_fresh, value))
            elif name == "__kwdefaults__":
                value = {key: _fresh(default) for key, default in value.items()}
            else:
                value = _fresh(value)
            setattr(owner, name, value)

    def restore(self) -> None:
        for owner, name, value in self._originals:
            setattr(owner, name, value)
        for base, names in self._classes.items():
            for added in vars(base).keys() - names:
                delattr(base, added)


def own_classes(cls: type) -> list[type]:
    """`cls` and those of its bases that the same notebook or file defines."""
    return [x for x in cls.__mro__ if x.__module__ == cls.__module__ and x is not object]


def _is_variable(name: str, value: Any) -> bool:
    return not (name.startswith("__") or name == "_abc_impl" or hasattr(value, "__get__"))


def _fresh(value: Any) -> Any:
    """A copy of a container. Other objects stay, as code may know one by its identity."""
    if not isinstance(value, type) and hasattr(value, "__len__"):
        with suppress(Exception):
            return copy.deepcopy(value)
    return value
