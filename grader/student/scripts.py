"""The public examples of a class: a few lines of code, of which the last gives a value."""

import ast
import importlib
from typing import Any

LIBRARIES = {"np": "numpy", "pd": "pandas"}


def run_script(code: str, name: str, cls: Any) -> Any:
    """The value of the closing expression of `code`, in which `name` stands for `cls`."""
    tree = ast.parse(code)
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    scope = {x: importlib.import_module(LIBRARIES[x]) for x in used & LIBRARIES.keys()}
    scope[name] = cls
    last = tree.body.pop()
    assert isinstance(last, ast.Expr)
    exec(compile(tree, "<example>", "exec"), scope)
    return eval(compile(ast.Expression(last.value), "<example>", "eval"), scope)


def is_blank_class(cls: Any) -> bool:
    """Whether `cls` is a stub as we issue it: it has methods, and none of them has a body."""

    def stub() -> None:
        """A docstring, which a stub's method may have."""
        ...

    def bare_stub() -> None: ...  # fmt: skip

    empty = (stub.__code__.co_code, bare_stub.__code__.co_code)
    members = vars(cls).values() if isinstance(cls, type) else ()
    functions = [getattr(x, "fget", getattr(x, "__func__", x)) for x in members]
    codes = [x.__code__ for x in functions if hasattr(x, "__code__")]
    return bool(codes) and all(x.co_code in empty and x.co_consts[-1] is None for x in codes)
