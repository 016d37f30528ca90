"""Copies of a model solution with one small fault each. Good cases tell them all apart from it."""

import ast
import copy
import math
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

from grader.authoring.source import source_of
from grader.authoring.task import Task
from grader.judge.cases.metering import Metered
from grader.sandbox.objects import as_function

# What mutants add and round to. Both are coarser than the margins that right code uses.
MARGIN = 1e-4
DIGITS = 4
SENTINEL = 1e6  # stands in for infinity
OWN_MARGIN = 1e-6  # a constant below this only guards against rounding, and is not mutated

COMPARISONS: dict[type, list[type[ast.cmpop]]] = {
    ast.Lt: [ast.LtE, ast.Gt],
    ast.LtE: [ast.Lt, ast.GtE],
    ast.Gt: [ast.GtE, ast.Lt],
    ast.GtE: [ast.Gt, ast.LtE],
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq],
    ast.In: [ast.NotIn],
    ast.NotIn: [ast.In],
}
OPERATORS: dict[type, type] = {
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.Div,
    ast.Div: ast.FloorDiv,
    ast.FloorDiv: ast.Div,
    ast.Mod: ast.FloorDiv,
    ast.Pow: ast.Mult,
    ast.And: ast.Or,
    ast.Or: ast.And,
}
PAIRS = [("min", "max"), ("argmin", "argmax"), ("minimum", "maximum"), ("any", "all")]
OPPOSITES = {a: b for pair in PAIRS for a, b in (pair, pair[::-1])}


class Mutant:
    """Called like the solution, or with steps for a class. `change` says in code how it differs."""

    def __init__(self, task: Task, tree: ast.Module, change: str, *, for_floats: bool) -> None:
        self.task, self.tree, self.change = task, tree, change
        # A mutant that rounds or adds a margin differs only once it has met a float.
        self.applies = not for_floats

    def __call__(self, *args: Any) -> Any:
        with warnings.catch_warnings(action="ignore"):
            return self._function(*args)

    @property
    def endless(self) -> bool:
        return self._function.endless

    @cached_property
    def _function(self) -> Metered:
        helpers = {"rounded": self._rounded, "nudged": self._nudged, "all_but_last": _all_but_last}
        if not self.task.is_class:
            return Metered(self.tree, self.task.name, helpers)
        steps = ast.parse(f"_steps = _as_function({self.task.name})")
        tree = ast.Module([*self.tree.body, *steps.body], [])
        return Metered(tree, "_steps", {**helpers, "_as_function": as_function})

    def _is_float(self, value: Any) -> bool:
        if isinstance(value, float):
            found = math.isfinite(value)
        else:
            found = getattr(getattr(value, "dtype", None), "kind", "") == "f"
        self.applies |= found
        return found

    def _rounded(self, value: Any) -> Any:
        if not self._is_float(value):
            return value
        return round(value, DIGITS) if isinstance(value, float) else value.round(DIGITS)

    def _nudged(self, value: Any, margin: float) -> Any:
        return value + margin if self._is_float(value) else value


def _all_but_last(items: Iterable[Any]) -> Iterator[Any]:
    held: list[Any] = []
    for item in items:
        yield from held
        held = [item]


def mutants_of(task: Task) -> list[Mutant]:
    """The mutants of the solution and of the helpers that it calls, in the order of its code."""
    tree = ast.parse(source_of(task.model))
    seen = Counter[str]()
    mutants = []
    for parent, node in _nodes(tree):
        for new, for_floats in _replacements(parent, node):
            # A constant says little without the code around it.
            shown = parent if isinstance(node, ast.Constant) else node
            change = f"{_line(shown)} -> {_line(_replaced(shown, node, new))}"
            seen[change] += 1
            if seen[change] > 1:
                change += f" ({seen[change]})"
            mutated = _replaced(tree, node, new)
            mutants.append(Mutant(task, mutated, change, for_floats=for_floats))
    return mutants


def _nodes(parent: ast.AST) -> Iterator[tuple[ast.AST, ast.AST]]:
    """Each node with its parent, apart from code that only guards against bad input."""
    for node in ast.iter_child_nodes(parent):
        strictness = isinstance(node, ast.keyword) and node.arg == "strict"
        if not (strictness or isinstance(node, ast.Assert | ast.Raise)):
            yield parent, node
            yield from _nodes(node)


def _replaced(tree: Any, old: ast.AST, new: ast.AST) -> Any:
    """A copy of `tree` with `new` for `old`. `deepcopy` takes it from its memo."""
    return copy.deepcopy(tree, {id(old): copy.deepcopy(new)})


def _line(node: ast.AST) -> str:
    return ast.unparse(node).strip().partition("\n")[0]


def _code(template: str, *nodes: ast.AST) -> ast.expr:
    return ast.parse(template.format(*(f"({ast.unparse(x)})" for x in nodes)), mode="eval").body


def _with(node: ast.AST, **fields: Any) -> ast.AST:
    changed = copy.copy(node)
    vars(changed).update(fields)
    return changed


def _replacements(parent: ast.AST, node: ast.AST) -> Iterator[tuple[ast.AST, bool]]:
    """Each faulty form of `node`, and whether it differs only where there are floats."""
    for new in (*_other_operators(node), *_other_calls(node), *_other_constants(node)):
        yield new, False
    if isinstance(parent, ast.For | ast.comprehension) and node is parent.iter:
        yield _code("all_but_last({})", node), False
    if isinstance(node, ast.BinOp | ast.Call) and not isinstance(parent, ast.BinOp | ast.Expr):
        yield _code("rounded({})", node), True
    match node:
        case ast.Compare(left, [ast.Lt() | ast.LtE() | ast.Gt() | ast.GtE()]):
            for margin in (MARGIN, -MARGIN):
                yield _with(node, left=_code(f"nudged({{}}, {margin})", left)), True
        case ast.Compare(left, [ast.Eq() | ast.NotEq()], [right]):
            one, other = _code("rounded({})", left), _code("rounded({})", right)
            yield _with(node, left=one, comparators=[other]), True


def _other_operators(node: ast.AST) -> Iterator[ast.AST]:
    match node:
        case ast.Compare(left, [ast.Is() | ast.IsNot() as op], [ast.Constant(None)]):
            yield _code("not {}" if isinstance(op, ast.Is) else "bool({})", left)
        case ast.Compare(_, ops):
            for place, old in enumerate(ops):
                for new in COMPARISONS.get(type(old), ()):
                    yield _with(node, ops=[*ops[:place], new(), *ops[place + 1 :]])
        case ast.BinOp() | ast.AugAssign() | ast.BoolOp() if type(node.op) in OPERATORS:
            yield _with(node, op=OPERATORS[type(node.op)]())
        case ast.UnaryOp(ast.Not() | ast.USub(), operand):
            yield operand
        case ast.Break():
            yield ast.Continue()
        case ast.Continue():
            yield ast.Break()


def _other_calls(node: ast.AST) -> Iterator[ast.AST]:
    match node:
        case ast.Call(ast.Name(name)) if name in OPPOSITES:
            yield _with(node, func=ast.Name(OPPOSITES[name]))
        case ast.Call(ast.Attribute(owner, name)) if name in OPPOSITES:
            yield _with(node, func=ast.Attribute(owner, OPPOSITES[name]))
        case ast.Call(ast.Name("sorted" | "set"), [items, *_]):
            yield _code("list({})", items)
        case ast.Call(ast.Name("abs") | ast.Attribute(_, "abs" | "fabs" | "sort"), [value, *_]):
            yield value
        case ast.Expr(ast.Call(ast.Attribute(_, "sort"), [])):
            yield ast.Pass()


def _other_constants(node: ast.AST) -> Iterator[ast.AST]:
    match node:
        case ast.Constant(bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(int(value) | float(value)) if not 0 < value < OWN_MARGIN:
            yield ast.Constant(value + 1)
            yield _code(repr(value - 1))
        case ast.Attribute(_, "inf") | ast.Call(ast.Name("float"), [ast.Constant("inf")]):
            yield ast.Constant(SENTINEL)
