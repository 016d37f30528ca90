"""Which files some code names or imports. The code is read once, however many files there are."""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath

# A name may have spaces and brackets, so it is known by its words and by each two in a row.
_WORD = re.compile(r"[\w-]+")
_TWO_WORDS = re.compile(r"(?<![\w-])(?=([\w-]++[^\w\n-]{1,4}+[\w-]++))")
_COMMENT = re.compile(r"""(?m)^[ \t]*+#.*|(?<=\s)#[^"'#\n]*+$""")
_IMPORT = re.compile(
    r"(?m)(?:^|[;:])[ \t]*+(?:from +([\w.]++) +)?import\b *+(\([^()]*+\)|(?:\\\n|[^\n;])*+)"
)
_ALIAS = re.compile(r"\bas +\w+")
_MAGIC = re.compile(r"%(?:run|load|(?:re)?load_ext|aimport) (.*)")


@dataclass(frozen=True)
class Mentions:
    words: frozenset[str]
    modules: frozenset[str]  # `a` and `b` of `import a.b`; `a` and `a/b` of `from a import b`

    def include(self, path: str) -> bool:
        file = PurePosixPath(path)
        ways = file.stem, f"{file.parent.name}/{file.stem}"
        if file.suffix == ".py" and not self.modules.isdisjoint(ways):
            return True
        words = _words(file.name)
        return bool(words) and words <= self.words


def mentions_in(code: str) -> Mentions:
    """The words and imports in `code`. Comments are left out, as they use no file."""
    code = _COMMENT.sub("", code)
    modules = set(_WORD.findall(" ".join(_MAGIC.findall(code))))
    for source, imported in _IMPORT.findall(code):
        packages = _WORD.findall(source)
        names = _WORD.findall(_ALIAS.sub("", imported))
        modules.update(packages, (f"{packages[-1][:255]}/{x}" if packages else x for x in names))
    return Mentions(_words(code), frozenset(modules))


def _words(text: str) -> frozenset[str]:
    return frozenset(_WORD.findall(text)).union(_TWO_WORDS.findall(text))
