"""Import the modules of this package from their text, in a notebook with nothing of ours."""

import builtins
import linecache
from collections.abc import Callable
from types import ModuleType
from typing import Any


def importer(code: dict[str, str]) -> Callable[..., ModuleType]:
    """An `__import__` that knows the modules in `code`. They stay out of `sys.modules`."""
    loaded: dict[str, ModuleType] = {}

    def load(name: str, *args: Any, **options: Any) -> ModuleType:
        if name not in code:
            return __import__(name, *args, **options)
        if name not in loaded:
            file = f"<self_check {name.rpartition('.')[2]}>"
            linecache.cache[file] = (0, None, code[name].splitlines(True), file)  # for tracebacks
            loaded[name] = module = ModuleType(name)
            vars(module)["__builtins__"] = vars(builtins) | {"__import__": load}
            exec(compile(code[name], file, "exec"), vars(module))
        return loaded[name]

    return load
