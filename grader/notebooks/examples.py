"""A task's public examples, as the statement shows them and as the self-check runs them."""

import ast
import re
import textwrap
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pprint import pformat
from typing import Any

from grader.authoring.annotations import array_parameters, example_of
from grader.authoring.checks import parameters
from grader.authoring.task import Task
from grader.student.plain import array_kind, plain
from grader.student.quoting import as_code, imports_for
from grader.student.scripts import run_script

WIDTH = 88  # columns of code that fit a notebook on a small laptop
INDENT = "    "
LONG_FLOAT = re.compile(r"\d+\.\d{11,}(?:e[+-]\d+)?")


@dataclass(frozen=True)
class PublicExample:
    shown: str  # code for a student to paste, with the result in a comment
    given: str  # code for the self-check: a function's arguments, or a class's script
    wanted: str  # code for the result


@cache
def examples_of(task: Task) -> list[PublicExample]:
    """Their results are the solution's."""
    examples = []
    for args, result in (example_of(task, x) for x in task.examples):
        shown = _with_result(_call(task, args), result)
        examples.append(PublicExample(shown, as_code(args), as_code(result)))
    for script in task.scripts:
        result = plain(run_script(script, task.name, task.model), arrays=True)
        examples.append(PublicExample(_with_result(script, result), script, as_code(result)))
    return examples


def imports_to_paste(tasks: Iterable[Task]) -> str:
    """What must be imported before an example, or a failing call from the feedback, is pasted."""
    code = []
    for task in tasks:
        code += [example.given for example in examples_of(task)]
        methods = [x for x in vars(task.model).values() if hasattr(x, "__code__")]
        for function in methods if task.is_class else [task.model]:
            for annotation in map(str, array_parameters(function).values()):
                has_tables = "pandas" in annotation or "datetime" in annotation
                code.append("np.nan, pd.NA" if has_tables else "np.nan")
    return imports_for("\n".join(code))


def _call(task: Task, args: list[Any]) -> str:
    call = f"{task.name}({', '.join(map(as_code, args))})"
    if len(call) <= WIDTH - 10:
        return call
    named = zip(parameters(task.model), args, strict=False)
    return "\n".join([f"{task.name}(", *(f"{_argument(x, value)}," for x, value in named), ")"])


def _argument(name: str, value: Any) -> str:
    """Plain data has its further lines aligned under its first."""
    if imports_for(code := as_code(value)):
        return _indented(_wrapped(f"{name}=", _parsed(code), WIDTH - len(INDENT)))
    start = f"{INDENT}{name}="
    text = pformat(value, width=WIDTH - len(start), compact=True, sort_dicts=False)
    return start + text.replace("\n", "\n" + " " * len(start))


def _wrapped(label: str, node: ast.expr, width: int) -> str:
    """`node` after `label`. If that is too wide, each argument, column or row gets a line."""
    code = label + ast.unparse(node)
    if len(code) < width:
        return code
    match node:
        case ast.Call(func, [ast.List() | ast.Dict() as only], []):
            return _wrapped(f"{label}{ast.unparse(func)}(", only, width - 1) + ")"
        case ast.Call(func, args, keywords):
            opening, closing = f"{ast.unparse(func)}(", ")"
            items = [("", x) for x in args] + [(f"{x.arg}=", x.value) for x in keywords]
        case ast.Dict(keys, values):
            opening, closing = "{", "}"
            items = [(f"{ast.unparse(k)}: ", v) for k, v in zip(keys, values, strict=True) if k]
        case ast.List(elements):
            opening, closing = "[", "]"
            items = [("", x) for x in elements]
        case _:
            return code
    room = width - len(INDENT)
    lines = [f"{_wrapped(*item, room)}," for item in items]
    if isinstance(node, ast.List) and not any(isinstance(x, ast.List) for x in node.elts):
        lines = _filled(lines, room)
    return "\n".join([label + opening, *map(_indented, lines), closing])


def _filled(items: list[str], width: int) -> list[str]:
    """As many to a line as fit. `textwrap` would also break at a space inside a string."""
    lines: list[str] = []
    for item in items:
        if lines and len(lines[-1]) + len(item) < width:
            lines[-1] += f" {item}"
        else:
            lines.append(item)
    return lines


def _indented(code: str) -> str:
    return textwrap.indent(code, INDENT)


def _parsed(code: str) -> ast.expr:
    return ast.parse(code, mode="eval").body


def _with_result(code: str, result: Any) -> str:
    if (kind := array_kind(result)) in ("Series", "DataFrame") and not result.empty:
        return "\n# ".join([code, f"gives the {kind}", *result.to_string().splitlines()])
    exact = as_code(result)
    short = LONG_FLOAT.sub(lambda number: f"{float(number[0]):.6g}", exact)
    gives = "gives " if short == exact else "gives about "
    if kind == "ndarray" and result.ndim > 1:
        return "\n# ".join([code, *_wrapped(gives, _parsed(short), WIDTH - 10).splitlines()])
    return "\n# ".join([code, *textwrap.wrap(gives + short, WIDTH - 10, break_on_hyphens=False)])
