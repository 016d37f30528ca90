"""Which values an instruction reads, found from its bytecode without running any of it."""

import dis
import inspect
import types
from collections.abc import Iterator
from typing import Any

NOTHING = object()

# A variable, and the attributes and items that are then taken from it, as in `a.b["c"][d]`.
Access = list[tuple[str, Any]]


def attribute(value: Any, name: str) -> Any:
    """An attribute, unless code would have to run to find it."""
    if isinstance(value, types.ModuleType):
        return vars(value).get(name, NOTHING)
    found = inspect.getattr_static(value, name, NOTHING)
    is_field = isinstance(found, types.MemberDescriptorType | types.GetSetDescriptorType)
    if is_field and not isinstance(value, type):
        return getattr(value, name, NOTHING)
    return found


def accesses_in(code: types.CodeType) -> dict[int, list[Access]]:
    """By the offset at which it is traced, what each instruction that reads a variable leads to."""
    steps: list[tuple[int, str, Any]] = []
    prefix = None
    for each in dis.get_instructions(code):
        offset = each.offset if prefix is None else prefix
        prefix = offset if each.opname == "EXTENDED_ARG" else None
        if prefix is None:
            # This one, of Python 3.13, may read what it stores, so look when it has run.
            offset = each.offset + 2 if each.opname == "STORE_FAST_LOAD_FAST" else offset
            steps += [(offset, *step) for step in _steps_of(each)]
    accesses: dict[int, list[Access]] = {}
    for start, (offset, kind, name) in enumerate(steps):
        if (kind, name) == ("global", "__import__"):
            named = [x for _, kind, x in steps[start : start + 3] if kind == "constant"]
            accesses[offset] = [[("import", x)] for x in named[:1]]
        elif kind in ("global", "local"):
            access, n = [(kind, name)], start + 1
            while True:
                if steps[n][1] == "attribute":
                    access.append(steps[n][1:])
                    n += 1
                elif steps[n][1] in ("global", "local", "constant") and steps[n + 1][1] == "item":
                    access.append(steps[n][1:])
                    n += 2
                else:
                    break
            accesses.setdefault(offset, []).append(access)
    return accesses


def _steps_of(instruction: dis.Instruction) -> list[tuple[str, Any]]:
    """An instruction in terms that do not depend on Python's version."""
    operation, argument = instruction.opname, instruction.argval
    if operation == "LOAD_GLOBAL":
        return [("global", argument)]
    if operation in ("LOAD_NAME", "LOAD_DEREF") or operation.startswith("LOAD_FAST"):
        return [("local", x) for x in (argument if isinstance(argument, tuple) else [argument])]
    if operation == "STORE_FAST_LOAD_FAST":
        return [("other", None), ("local", argument[1])]
    if operation in ("LOAD_ATTR", "LOAD_METHOD"):
        return [("attribute", argument)]
    if operation in ("LOAD_CONST", "LOAD_SMALL_INT"):
        return [("constant", argument)]
    if operation == "BINARY_SUBSCR" or (operation, instruction.argrepr) == ("BINARY_OP", "[]"):
        return [("item", None)]
    return [("other", None)]


def values_along(access: Access, frame: types.FrameType) -> Iterator[Any]:
    def operand(kind: str, name: Any) -> Any:
        if kind == "constant":
            return name
        if kind == "import":
            return types.ModuleType(name)  # it may not be loaded yet, and only its name matters
        scopes = [frame.f_globals, frame.f_builtins]
        if kind == "local":
            is_function = frame.f_code.co_flags & inspect.CO_OPTIMIZED
            scopes = [frame.f_locals, *([] if is_function else scopes)]
        return next((scope[name] for scope in scopes if name in scope), None)

    value = operand(*access[0])
    yield value
    for kind, name in access[1:]:
        if kind == "attribute":
            value = attribute(value, name)
        elif type(value) in (dict, list, tuple):
            value = value[operand(kind, name)]
        else:
            return
        if value is NOTHING:
            return
        yield value


def spelt(access: Access) -> str:
    forms = {"attribute": ".{}", "constant": "[{!r}]"}
    return str(access[0][1]) + "".join(forms.get(kind, "[{}]").format(x) for kind, x in access[1:])
