"""Which global names a cell binds and reads, found without running it.

`symtable` cannot do this: it sees no read in `n += 1`, takes `x: int` for a binding, and from
Python 3.12 reports a comprehension's variable as a global.
"""

import ast
import re
from collections.abc import Callable, Iterable, Iterator

RUNS_ITS_ARGUMENT = frozenset({"time", "capture", "prun"})
MUTATORS = frozenset(
    {"add", "append", "clear", "difference_update", "discard", "extend", "insert", "pop"}
    | {"intersection_update", "popitem", "remove", "reverse", "setdefault", "sort", "update"}
)
BY_NAME = frozenset({"dir", "eval", "exec", "globals", "locals", "vars"})
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
SCOPES = (*FUNCTIONS, *COMPREHENSIONS, ast.ClassDef)

_DEFINITION = re.compile(r"^(?:async +)?(?:def|class) +(\w+)", re.MULTILINE)
_ASSIGNMENT = re.compile(r"^[ \t]*\(?(\w[\w, \t]*)\)?(?::[^=\n]*)?=(?!=)", re.MULTILINE)
_BODY = re.compile(r"^(?:async +)?(?:def|class) .*(?:\n(?:[ \t#].*)?$)*", re.MULTILINE)
_IMPORT = re.compile(r"^(?:from .* )?import (.*)", re.MULTILINE)
_WORD = re.compile(r"[^\W\d]\w*")

Parse = Callable[[str], ast.Module]


def survey(source: str, parse: Parse) -> tuple[set[str], set[str], set[str]]:
    """Return the names that `source` binds, those of them that are functions, and those it uses."""
    try:
        tree = parse(source)
    except (SyntaxError, ValueError):
        return _guess(source)
    return _survey(tree.body, parse)


def by_statement(source: str, parse: Parse) -> list[tuple[set[str], set[str], set[str]]]:
    """Survey each top-level statement, erring towards a dependence.

    `model.fit(rows)` changes `model`, and `globals()["f"]` reads `f`.
    """
    try:
        tree = parse(source)
    except (SyntaxError, ValueError):
        bound, functions, used = _guess(source)
        return [(bound.union(*map(_WORD.findall, _IMPORT.findall(source))), functions, used)]
    surveys = []
    for statement in tree.body:
        bound, functions, used = _survey([statement], parse)
        for node in _scope([statement]):
            match node:
                case ast.Expr(ast.Call(ast.Attribute(ast.Name(receiver)))):
                    bound.add(receiver)
        if used & BY_NAME:
            texts = (x.value for x in ast.walk(statement) if isinstance(x, ast.Constant))
            used.update(*(_WORD.findall(text) for text in texts if isinstance(text, str)))
        surveys.append((bound, functions, used))
    return surveys


def _survey(statements: list[ast.stmt], parse: Parse) -> tuple[set[str], set[str], set[str]]:
    nodes = list(_scope(statements))
    bound = _bound(nodes) | _changed(nodes)
    functions = {name for node in nodes for name in _functions(node)}
    used = _used(nodes, frozenset(), frozenset())
    for inner in _magic_arguments(nodes):
        for names, more in zip((bound, functions, used), survey(inner, parse), strict=True):
            names |= more
    return bound, functions & bound, used


def _guess(source: str) -> tuple[set[str], set[str], set[str]]:
    functions = set(_DEFINITION.findall(source))
    targets = " ".join(_ASSIGNMENT.findall(_BODY.sub("", source)))
    return functions | set(_WORD.findall(targets)), functions, set(_WORD.findall(source))


def _scope(roots: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """Yield the nodes that run in one scope. A nested scope is yielded but not entered."""
    waiting = list(roots)
    while waiting:
        node = waiting.pop()
        yield node
        if isinstance(node, SCOPES):
            waiting += _split(node)[0]
        elif isinstance(node, ast.AnnAssign) and node.value is None:
            waiting.append(node.annotation)
        elif not isinstance(node, ast.Name | ast.Constant):
            waiting += ast.iter_child_nodes(node)


def _split(node: ast.AST) -> tuple[list[ast.AST], list[ast.AST]]:
    """Return the parts of a nested scope that run outside it, and those that run inside."""
    if isinstance(node, ast.ClassDef):
        return [*node.decorator_list, *node.bases, *node.keywords], [*node.body]
    if isinstance(node, FUNCTIONS):
        given = node.args
        defaults = [*given.defaults, *filter(None, given.kw_defaults)]
        parameters = [part for part in ast.iter_child_nodes(given) if isinstance(part, ast.arg)]
        if isinstance(node, ast.Lambda):
            return [*defaults], [*parameters, node.body]
        return [*defaults, *node.decorator_list], [*parameters, *node.body]
    assert isinstance(node, COMPREHENSIONS)
    first = node.generators[0]
    rest = [part for part in ast.iter_child_nodes(node) if part is not first]
    return [first.iter], [first.target, *first.ifs, *rest]


def _bound(nodes: list[ast.AST]) -> set[str]:
    names = set()
    for node in nodes:
        if isinstance(node, ast.Name):
            if not isinstance(node.ctx, ast.Load):
                names.add(node.id)
        elif isinstance(node, ast.arg):
            names.add(node.arg)
        elif isinstance(node, ast.alias):
            names.update(_functions(node))
        elif name := getattr(node, "name", None):  # def, class, except, and captures in a match
            names.add(name)
    return names


def _changed(nodes: list[ast.AST]) -> set[str]:
    names = set()
    for node in nodes:
        if not isinstance(node, ast.Subscript | ast.Attribute):
            continue
        if not isinstance(node.ctx, ast.Load) or getattr(node, "attr", "") in MUTATORS:
            while isinstance(node, ast.Subscript | ast.Attribute):
                node = node.value
            if isinstance(node, ast.Name):
                names.add(node.id)
    return names


def _functions(node: ast.AST) -> list[str]:
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return [node.name]
    if isinstance(node, ast.alias) and node.name != "*":
        return [node.asname or node.name.partition(".")[0]]
    if isinstance(node, ast.Assign | ast.AnnAssign) and isinstance(
        node.value, ast.Lambda | ast.Name
    ):
        targets = node.targets if isinstance(node, ast.Assign) else [node.target]
        return [target.id for target in targets if isinstance(target, ast.Name)]
    return []


def _used(nodes: list[ast.AST], local: frozenset[str], inherited: frozenset[str]) -> set[str]:
    """The globals that `nodes` read.

    `local` are the names that hide a global in this scope, and `inherited` those that hide one in
    the scopes inside it. The two differ in a class, whose names its methods do not see.
    """
    names = set()
    for node in nodes:
        if isinstance(node, ast.Name):
            if isinstance(node.ctx, ast.Load) and node.id not in local:
                names.add(node.id)
        elif isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
            names |= {node.target.id} - local
        elif isinstance(node, SCOPES):
            inner = list(_scope(_split(node)[1]))
            declared = {n for part in inner if isinstance(part, ast.Global) for n in part.names}
            own = (inherited | _bound(inner)) - declared
            names |= _used(inner, own, inherited if isinstance(node, ast.ClassDef) else own)
    return names


def _magic_arguments(nodes: list[ast.AST]) -> Iterator[str]:
    for node in nodes:
        match node:
            case ast.Call(
                func=ast.Attribute(attr="run_cell_magic" | "run_line_magic"),
                args=[ast.Constant(magic), *_, ast.Constant(str(code))],
            ) if magic in RUNS_ITS_ARGUMENT:
                yield code
