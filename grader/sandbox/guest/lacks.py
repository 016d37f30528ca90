"""What an exception's type and fields say that the code did not find. This runs in the child."""

import dis
import errno
import pkgutil
import socket
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from traceback import walk_stack, walk_tb
from types import CodeType, ModuleType

from grader.sandbox.outcomes import Lack

REFUSALS = errno.EACCES, errno.EPERM, errno.ENOSYS, errno.EMFILE, errno.ENOMEM
STORES = "STORE_NAME", "STORE_GLOBAL"

asked_to_install: set[str] = set()
_SCRATCH = str(Path.cwd())


class NoInput(EOFError):
    """Raised by `input`."""


class FailedImports:
    """Notes each import that fails, by standing last on `sys.meta_path`.

    A notebook may catch the ImportError, and fail only later with a NameError.
    """

    def __init__(self) -> None:
        self._modules: dict[CodeType, str] = {}  # by the code that asked

    def find_spec(self, name: str, *_: object) -> None:
        frames = (frame for frame, _ in walk_stack(sys._getframe(1)))
        caller = next((x for x in frames if not x.f_code.co_filename.startswith("<frozen ")), None)
        if caller and not _is_installed(sys.modules.get(caller.f_globals.get("__name__", ""))):
            self._modules[caller.f_code] = name

    def module_that_defines(self, name: str) -> str | None:
        """The module whose failed import may have left `name` undefined."""
        for code, module in self._modules.items():
            stores = (x for x in dis.get_instructions(code) if x.opname in STORES)
            if ("*",) in code.co_consts or any(x.argval == name for x in stores):
                return module
        return None


failed_imports = FailedImports()


def lack_of(error: BaseException) -> Lack | None:
    """The first lack in the chain of causes, as libraries wrap errors in their own."""
    with suppress(Exception):  # the student's own exception may have any fields
        lack = next(filter(None, map(_lack, _chain(error))), None)
        # A library may try a name that it does not know as a file, as Matplotlib does a style.
        if lack and lack.kind == "file" and not Path(lack.name).suffix:
            return lack if isinstance(error, FileNotFoundError) else None
        return lack
    return None


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    for _ in range(20):  # a chain can be a cycle
        if error is None:
            return
        yield error
        error = error.__cause__ or error.__context__


def _lack(error: BaseException) -> Lack | None:
    match error:
        case ModuleNotFoundError(name=str(name)):
            package, _, part = name.rpartition(".")
            if _is_installed(module := sys.modules.get(package)):
                return _feature(module, part)
            return Lack(
                "library", name, name not in asked_to_install and _is_misspelling(name, _modules())
            )
        case ImportError(name=str(name)) if _is_installed(module := sys.modules.get(name)):
            if asked := _asked_for(error):
                return _feature(module, asked)
        case AttributeError(obj=ModuleType() as module, name=str(name)) if _is_installed(module):
            return _feature(module, name)
        case AttributeError(name=None) if removed := _removed(error):
            return Lack("feature", removed)
        case NameError(name=str(name)) if absent := failed_imports.module_that_defines(name):
            return _lack(ModuleNotFoundError(name=absent))
        case NameError(name=str(name)):
            return Lack("name", name)
        case NoInput():
            return Lack("input")
        case FileNotFoundError():
            return Lack("file", str(error.filename or ""))
        case socket.gaierror():
            return Lack("network")
        case OSError() if error.errno in REFUSALS:
            return Lack("refusal", str(error.filename or ""))
    return None


def _asked_for(error: ImportError) -> str | None:
    """The name that `from ... import` did not find. Before Python 3.12 no field holds it."""
    last = error.__traceback__
    while last and last.tb_next:
        last = last.tb_next
    if last is None:
        return None
    imports = (x for x in dis.get_instructions(last.tb_frame.f_code) if x.opname == "IMPORT_FROM")
    return next((x.argval for x in imports if x.offset == last.tb_lasti), None)


def _removed(error: AttributeError) -> str | None:
    """The name, if a module's `__getattr__` refused it, as NumPy's does the removed `NaN`."""
    *_, (frame, _) = walk_tb(error.__traceback__)
    if frame.f_code.co_qualname != "__getattr__":
        return None
    return f"{frame.f_globals['__name__']}.{frame.f_locals[frame.f_code.co_varnames[0]]}"


def _is_installed(module: ModuleType | None) -> bool:
    """Whether it is a library, and neither the notebook itself nor a file beside it."""
    if module is None or module.__spec__ is None:
        return False
    return not (module.__spec__.origin or "").startswith(_SCRATCH)


def _feature(module: ModuleType | None, name: str) -> Lack:
    assert module
    parts = [x.name for x in pkgutil.iter_modules(vars(module).get("__path__", ()))]
    return Lack(
        "feature", f"{module.__name__}.{name}", _is_misspelling(name, [*dir(module), *parts])
    )


@cache
def _modules() -> list[str]:
    return [*sys.stdlib_module_names, *(module.name for module in pkgutil.iter_modules())]


def _is_misspelling(name: str, known: Iterable[str]) -> bool:
    """Whether `name` is one typo from a known name with its first letter: `umap` is not `mmap`."""
    from rapidfuzz.distance import OSA

    return any(x[:1].lower() == name[:1].lower() and OSA.distance(name, x) <= 1 for x in known)


def is_newer_python(code: str) -> bool:
    """Whether code that this Python cannot parse is right in a later one."""
    import libcst

    class StringChecker(libcst.CSTVisitor):
        def visit_SimpleString(self, node: libcst.SimpleString) -> None:
            _ = node.evaluated_value  # the parser does not look at escapes

    try:
        libcst.parse_module(code).visit(StringChecker())
    except Exception:
        return False
    return True
