"""Lift functions out of a question file, as code that stands on its own in a notebook."""

import ast
import copy
import inspect
import linecache
import re
import symtable
import sys
import textwrap
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from importlib.util import decode_source
from typing import Any

from grader.authoring.annotations import array_parameters, spelt
from grader.authoring.checks import TEXT as TEXT
from grader.authoring.checks import AuthorError
from grader.sandbox.objects import own_classes

Function = Callable[..., Any]
MARKS = re.compile(r"\w+\.(solution|right|reference|wrong\(.*\))")  # a task's decorators
EMPTY_BODY = "...  # your code here"
LOST_BACKSLASH = re.compile(r"(?<!\\)\\[abfrtv][a-z]+")


@cache
def source_of(*functions: Function, without: frozenset[str] = frozenset()) -> str:
    """The functions' code with the imports, constants and helpers that they use from their file.

    Names in `without` are taken to be defined already.
    """
    statements = _statements(_text(functions[0]))
    wanted = [function.__name__ for function in functions]
    for name in wanted:
        if name not in statements:
            raise AuthorError(f"`{name}` must stand at the file's top level", near=f"def {name}(")
        code = statements[name]
        if code.startswith(("from grader", "import grader")):
            message = f"`{wanted[0]}` goes into notebooks, so it cannot use `{code}`"
            raise AuthorError(message, near=f"def {wanted[0]}(")
        used = sorted(_globals(symtable.symtable(code, name, "exec")))
        wanted.extend(x for x in used if x in statements and x not in {*wanted, *without})
    codes = list(dict.fromkeys(code for name, code in statements.items() if name in wanted))
    imports = [code for code in codes if code.startswith(("import ", "from "))]
    return "\n\n\n".join(["\n".join(imports), *(c for c in codes if c not in imports)]).strip()


def enclosed(function: Function, *, without: frozenset[str]) -> str:
    """The function, with all that it uses moved inside it in place of its docstring."""
    head, body = _split(function)
    used = source_of(function, without=without).replace("\n".join(head + body), "")
    inner = textwrap.indent(re.sub(r"\n{3,}", "\n\n", used).strip(), "    ")
    return "\n".join([head[0], *([inner, ""] if inner else []), *body])


def stub_of(function: Function) -> str:
    """The function's signature and docstring, over an empty body. A class's, for each method."""
    if inspect.isclass(function):
        return _class_stub(function)
    header, *docstring = _split(function)[0]
    node = ast.parse(f"{header} ...").body[0]
    assert isinstance(node, ast.FunctionDef)
    return "\n".join([_stub_header(node, function), *docstring, f"    {EMPTY_BODY}"])


def _stub_header(node: ast.FunctionDef, function: Function) -> str:
    """It says what is an array or a table, in quotes so that it needs no import."""
    shown = {name: ast.Constant(spelt(x)) for name, x in array_parameters(function).items()}
    arguments = copy.deepcopy(node.args)
    for argument in ast.walk(arguments):
        if isinstance(argument, ast.arg):
            argument.annotation = shown.get(argument.arg)
    result = f" -> {ast.unparse(shown['return'])}" if "return" in shown else ""
    return f"def {node.name}({ast.unparse(arguments)}){result}:"


@cache
def methods_of(cls: type) -> dict[str, ast.FunctionDef]:
    """The public methods and properties that the question's file gives `cls`."""
    statements = _statements(_text(cls))
    methods = {}
    for base in reversed(own_classes(cls)):
        if base.__name__ not in statements:
            raise AuthorError("a class must stand at the file's top level", defines=base.__name__)
        for node in _class_node(statements[base.__name__]).body:
            if isinstance(node, ast.FunctionDef) and _is_public(node):
                methods[node.name] = node
    return methods


def returns_self(cls: type, method: str) -> bool:
    """Whether the method's last statement is `return self`."""
    node = methods_of(cls).get(method)
    return node is not None and ast.unparse(node.body[-1]) == "return self"


def _is_public(method: ast.FunctionDef) -> bool:
    is_setter = any(ast.unparse(x).endswith(".setter") for x in method.decorator_list)
    is_special = method.name.endswith("__") and method.name != "__post_init__"
    return not is_setter and (is_special or not method.name.startswith("_"))


def _class_stub(cls: type) -> str:
    """It has no bases and needs no import, whatever the model has."""
    stubs = [_quoted(inspect.cleandoc(cls.__doc__ or ""))]
    if "__init__" not in methods_of(cls) and (fields := inspect.signature(cls).parameters):
        bare = [x.replace(annotation=x.empty) for x in fields.values()]
        listed = str(inspect.Signature(bare)).replace("=<factory>", "=None")
        stubs.append(f"def __init__(self, {listed[1:]}:\n    {EMPTY_BODY}")
    for method in methods_of(cls).values():
        kinds = [ast.unparse(x).rpartition(".")[2] for x in method.decorator_list]
        kinds = [kind.removeprefix("cached_") for kind in kinds]
        lines = [f"@{x}" for x in kinds if x in ("property", "classmethod", "staticmethod")]
        member = getattr(cls, method.name)
        lines.append(_stub_header(method, getattr(member, "fget", member)))
        if text := ast.get_docstring(method):
            lines.append(textwrap.indent(_quoted(text), "    "))
        stubs.append("\n".join([*lines, f"    {EMPTY_BODY}"]))
    return f"class {cls.__name__}:\n" + textwrap.indent("\n\n".join(stubs), "    ")


def _quoted(docstring: str) -> str:
    text = docstring.replace("\\", "\\\\").replace('"""', r"\"\"\"")
    return f'"""{text}\n"""' if "\n" in text or text.endswith('"') else f'"""{text}"""'


def _class_node(code: str) -> ast.ClassDef:
    node = ast.parse(code).body[0]
    assert isinstance(node, ast.ClassDef)
    return node


def edited(function: Function, edits: Mapping[str, str], name: str) -> Function:
    """A copy of `function` and its helpers, in which each piece of code is replaced."""
    code = source_of(function)
    for old, new in edits.items():
        if code.count(old) != 1:
            message = f"`{old}` must stand once in the solution, not {code.count(old)} times"
            raise AuthorError(message, defines=name)
        code = code.replace(old, new)
    try:
        return _defined(code, function.__name__, f"{_home(function)[0]}/{name}", {})
    except SyntaxError as error:
        raise AuthorError(f"the edits of `{name}` give no Python: {error}", defines=name) from None


def named(anonymous: Function, name: str) -> Function:
    """A lambda as a function that stands at the end of its file, so that it can be lifted."""
    text = _text(anonymous)
    code = anonymous.__code__
    nodes = [x for x in _lambdas(text) if x.lineno == code.co_firstlineno]
    if code.co_freevars or not nodes or not name.isidentifier() or name in _statements(text):
        message = f"`{name}` needs a Python name of its own, and a lambda at the file's top level"
        raise AuthorError(message, defines=name)
    definition = (
        f"def {name}({ast.unparse(nodes[0].args)}):\n    return {ast.unparse(nodes[0].body)}"
    )
    above = f"{text}\n\n"
    return _defined(definition, name, f"{code.co_filename}/{name}", anonymous.__globals__, above)


def _defined(code: str, name: str, path: str, scope: dict[str, Any], above: str = "") -> Function:
    """The function `name` of `code`, whose file is taken to hold `above` first."""
    scope = scope | {TEXT: f"{above}{code}\n"}
    exec(compile("\n" * above.count("\n") + code, path, "exec"), scope)
    function: Function = scope[name]
    return function


@cache
def _lambdas(text: str) -> list[ast.Lambda]:
    """Outer ones come first."""
    return [node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Lambda)]


def refuse_lost_backslashes(code: bytes) -> None:
    r"""Outside a raw string, Python reads `\times` as a tab and "imes", with no warning."""
    text = decode_source(code)
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and "$" in node.value:
            found = LOST_BACKSLASH.search(ast.get_source_segment(text, node) or "")
            if found and found[0] not in node.value:
                message = f'`{found[0]}` loses its backslash. Start this text with r, as in r"..."'
                raise AuthorError(message, near=found[0])


def _split(function: Function) -> tuple[list[str], list[str]]:
    """The lines up to the docstring's end, and those after it."""
    code = _statements(_text(function))[function.__name__]
    node = ast.parse(code).body[0]
    assert isinstance(node, ast.FunctionDef)
    lines = code.split("\n")
    cut = node.body[0].end_lineno
    return lines[:cut], lines[cut:]


def _text(function: Function) -> str:
    path, scope = _home(function)
    loaded: str | None = scope.get(TEXT)
    return loaded or "".join(linecache.getlines(path))


def _home(function: Function) -> tuple[str, dict[str, Any]]:
    """The file and the globals in which a function or a class was defined."""
    if not inspect.isclass(function):
        return function.__code__.co_filename, function.__globals__
    for base in own_classes(function):
        for member in vars(base).values():
            if inspect.isfunction(member) and TEXT in member.__globals__:
                return member.__globals__.get("__file__", "solution"), member.__globals__
    scope = vars(sys.modules[function.__module__])
    return scope["__file__"], scope


@cache
def _statements(text: str) -> dict[str, str]:
    """The code behind each top-level name. A function loses decorators and annotations."""
    lines = text.split("\n")
    found = {}
    for node in ast.parse(text).body:
        code = "\n".join(lines[node.lineno - 1 : node.end_lineno])
        if isinstance(node, ast.FunctionDef):
            found[node.name] = "\n".join(_unannotated(node, lines))
        elif isinstance(node, ast.ClassDef):
            found[node.name] = _class_code(node, lines)
        elif isinstance(node, ast.Import | ast.ImportFrom):
            for alias in list(node.names):
                node.names = [alias]
                found[alias.asname or alias.name.partition(".")[0]] = ast.unparse(node)
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            table = symtable.symtable(code, "question", "exec")
            found |= {x.get_name(): code for x in table.get_symbols() if x.is_assigned()}
    return found


def _class_code(node: ast.ClassDef, lines: list[str]) -> str:
    """A task's solution loses that decorator, and its methods lose their annotations."""
    decorators = [ast.unparse(x) for x in node.decorator_list]
    kept = [f"@{x}" for x in decorators if not MARKS.fullmatch(x)]
    own = lines[: node.end_lineno]
    if len(kept) < len(decorators):
        for method in reversed(node.body):
            if isinstance(method, ast.FunctionDef):
                own[method.lineno - 1 : method.end_lineno] = _unannotated(method, lines)
    return "\n".join([*kept, *own[node.lineno - 1 :]])


def _unannotated(node: ast.FunctionDef, lines: list[str]) -> list[str]:
    indent = lines[node.lineno - 1][: node.col_offset]
    body = lines[node.body[0].lineno - 1 : node.end_lineno]
    if body[0].encode()[: node.body[0].col_offset].strip():  # it shares the `def`'s line
        body = [f"{indent}    {ast.unparse(statement)}" for statement in node.body]
    return [indent + _header(node), *body]


def _header(node: ast.FunctionDef) -> str:
    for argument in ast.walk(node.args):
        if isinstance(argument, ast.arg):
            argument.annotation = None
    return f"def {node.name}({ast.unparse(node.args)}):"


def _globals(table: symtable.SymbolTable) -> Iterator[str]:
    yield from (x.get_name() for x in table.get_symbols() if x.is_global() and x.is_referenced())
    for child in table.get_children():
        yield from _globals(child)
