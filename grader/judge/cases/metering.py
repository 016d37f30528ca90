"""Run a mutant's code on a budget. The counting is written into it, as tracing it would be slow."""

import ast
import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from grader.judge.budget import Budget, RanOut

MAX_STEPS = 5_000_000  # steps in one call
WHILE_STEPS = 50  # charged for each turn of a `while`, the loop that most often never ends
CALLBACK_STEPS = 1000
GROWING = ast.Add | ast.Mult | ast.Pow | ast.LShift
SERIES = {"range", "count", "cycle", "repeat"}  # a C loop over one of these never sees a signal


class Metered:
    """The function `name` of `tree`. Once it has run out, it is `endless` and runs no more."""

    def __init__(self, tree: ast.Module, name: str, helpers: dict[str, Any]) -> None:
        self.endless = False
        self._budget = budget = Budget(MAX_STEPS)
        scope = {**helpers, "_spend": budget.spend, "_weigh": budget.weigh, "_series": self._series}
        code = ast.unparse(ast.fix_missing_locations(_Counting().visit(tree)))
        self._code = compile(code, "<mutant>", "exec")
        self._scope, self._name = scope, name

    def __call__(self, *args: Any) -> Any:
        if not self.endless:
            self._budget.left = MAX_STEPS
            try:
                with self._budget.limits():
                    if self._name not in self._scope:
                        exec(self._code, self._scope)
                    paid = (self._callback(x) if callable(x) else x for x in args)
                    return self._scope[self._name](*paid)
            except RanOut:
                self.endless = True
        raise TimeoutError("it does not end")

    def _callback(self, callback: Callable[..., Any]) -> Callable[..., Any]:
        def call_back(*args: Any, **kwargs: Any) -> Any:
            self._budget.spend(CALLBACK_STEPS)
            return callback(*args, **kwargs)

        return call_back

    def _series(self, value: Any) -> Any:
        is_long = isinstance(value, range) and bool(value[MAX_STEPS:])
        if is_long or isinstance(value, itertools.count | itertools.cycle | itertools.repeat):
            return self._one_by_one(value)
        return value

    def _one_by_one(self, items: Iterable[Any]) -> Iterator[Any]:
        return (item for item in items if self._budget.spend(1))


class _Counting(ast.NodeTransformer):
    """Adds a charge to the budget to each loop, each function and each operation that can grow."""

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, ast.pattern):  # no call may stand in one
            return node
        match self.generic_visit(node):
            case ast.While() as loop:
                loop.body.insert(0, ast.Expr(_spending(WHILE_STEPS)))
            case ast.For() | ast.FunctionDef() as block:
                block.body.insert(0, ast.Expr(_spending(1)))
            case ast.comprehension() as clause:
                clause.ifs.insert(0, _spending(1))
            case ast.Lambda() as function:
                function.body = ast.BoolOp(ast.And(), [_spending(1), function.body])
            case ast.BinOp(op=op) as result if isinstance(op, GROWING):
                return _call("_weigh", result)
            case ast.AugAssign(ast.Name(name), op) if isinstance(op, GROWING):
                return [node, ast.Expr(_call("_weigh", ast.Name(name)))]
            case ast.Call(ast.Name(name) | ast.Attribute(_, name)) as call if name in SERIES:
                return _call("_series", call)
        return node


def _spending(steps: int) -> ast.expr:
    return _call("_spend", ast.Constant(steps))


def _call(name: str, argument: ast.expr) -> ast.expr:
    return ast.Call(ast.Name(name), [argument], [])
