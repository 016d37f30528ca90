"""Find the modules and data that a question uses, from what its code names."""

import ast
import glob
import os
import re
import site
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from importlib.util import find_spec
from itertools import product
from pathlib import Path

from grader.authoring.data import data_folders, files_in
from grader.authoring.loading import BANK, QuestionFile, load

PACKAGE = BANK.parent
PATH_LIKE = re.compile(r"[./]*\w[^\n\0]{0,200}")
# What stands for a part of a name that is only known at run time, in a glob or a format.
WILDCARD = re.compile(r"(\*|\{[^{}]*\}|%\w+)+")
PATTERN = re.compile(r"(?!/)[^\n\0]{0,200}\*[^\n\0]{0,200}\.[A-Za-z]\w{0,7}")


@dataclass(frozen=True)
class _Mentions:
    modules: frozenset[str]  # dotted, with each name that is imported from one
    paths: frozenset[str]  # strings that could name a file or folder
    patterns: frozenset[str]  # globs for names that are computed, such as data/*.csv


def files_used_by(file: QuestionFile, root: Path) -> list[Path]:
    """A file too many costs a regrade, and one too few a wrong mark, so this errs on that side.

    Installed libraries are left out, as their versions stand for them. So are the questions'
    public and hidden files, which each question carries itself.
    """
    path = Path(file.path)
    if path.is_relative_to(BANK):
        return _shared_by_the_bank()
    questions = root / "questions"
    carried = {folder for x in questions.glob("*.py") for folder in data_folders(x)}
    used = {x for x in files_in(questions) if x.suffix != ".py" and carried.isdisjoint(x.parents)}
    folders, unread = {questions, root}, [file.code]
    while unread:
        mentions = _mentions(unread.pop())
        named = set(_named(mentions.paths, folders))
        named.update(_matching(mentions.patterns, folders, root))
        for module in sorted(mentions.modules):
            named.update(_files_of(module, folders, file))
        new = named - used - {path}
        used |= new
        ours = (x for x in new if x.suffix == ".py" and not x.is_relative_to(PACKAGE))
        unread += [x.read_bytes() for x in sorted(ours)]
    return sorted(used)


def library_folders() -> list[Path]:
    own = [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
    return [Path(folder) for folder in (*site.getsitepackages(), *own)]


def _shared_by_the_bank() -> list[Path]:
    modules = sorted(BANK.glob("[!_]*.py"))
    return [*files_in(PACKAGE / "reference"), *modules, *files_in(BANK / "data")]


def _named(paths: frozenset[str], folders: set[Path]) -> Iterator[Path]:
    """The files that these strings lead to. The folders that they lead to join `folders`."""
    unsearched = list(folders)
    while unsearched:
        folder = unsearched.pop()
        for place in (Path(os.path.normpath(folder / path)) for path in paths):
            if os.path.isfile(place) and os.access(place, os.R_OK):  # noqa: PTH113
                yield place
            elif os.path.isdir(place) and (real := place.resolve()) not in folders:  # noqa: PTH112
                folders.add(real)
                unsearched.append(real)


def _matching(patterns: frozenset[str], folders: set[Path], root: Path) -> Iterator[Path]:
    for folder, pattern in product(folders, patterns):
        if folder == root and "*" in pattern.partition("/")[0]:
            continue  # it would match exports, and each export would make the marks stale
        for name in glob.iglob(pattern, root_dir=folder):  # noqa: PTH207
            place = Path(os.path.normpath(folder / name))
            if os.path.isfile(place) and os.access(place, os.R_OK):  # noqa: PTH113
                yield place


def _files_of(module: str, folders: set[Path], question: QuestionFile) -> Iterator[Path]:
    """The whole package that `module` is in, wherever an import could find it."""
    top = module.partition(".")[0]
    if top == PACKAGE.name:
        if module.startswith(("grader.reference", "grader.questions")):
            yield from _shared_by_the_bank()
        return
    if top in sys.stdlib_module_names:
        return
    places = [folder / f"{top}.py" for folder in folders]
    places += [folder / top for folder in folders if any((folder / top).glob("*.py"))]
    with suppress(ValueError):  # a module that was made in memory
        if not (find_spec(top) or any(map(Path.exists, places))):
            load(question)  # it may add to sys.path
        if spec := find_spec(top):
            found = map(Path, spec.submodule_search_locations or [spec.origin or ""])
            places += [x for x in found if not any(map(x.is_relative_to, library_folders()))]
    for place in places:
        if place.is_file():
            folders.add(place.parent)  # it may keep its data beside it
            yield place
        elif place.name:
            yield from files_in(place)


@lru_cache(maxsize=256)
def _mentions(code: bytes) -> _Mentions:
    modules, texts = set(), set()
    with suppress(SyntaxError, ValueError):  # loading the question reports that
        for node in ast.walk(ast.parse(code)):
            match node:
                case ast.Import(names=names):
                    modules |= {alias.name for alias in names}
                case ast.ImportFrom(module=str(module), names=names, level=0):
                    modules |= {f"{module}.{alias.name}" for alias in names}
                case ast.Call(
                    func=ast.Name(id="import_module" | "__import__")
                    | ast.Attribute(attr="import_module"),
                    args=[ast.Constant(value=str(module)), *_],
                ) if not module.startswith("."):
                    modules.add(module)
                case ast.Constant(value=str(text)):
                    texts.add(text)
                case ast.JoinedStr(values=parts):
                    pieces = (str(x.value) if isinstance(x, ast.Constant) else "*" for x in parts)
                    texts.add("".join(pieces))
    paths = filter(PATH_LIKE.fullmatch, texts)
    patterns = filter(PATTERN.fullmatch, (WILDCARD.sub("*", x) for x in texts if len(x) <= 200))
    return _Mentions(frozenset(modules), frozenset(paths), frozenset(patterns))
