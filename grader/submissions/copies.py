"""Find a file that the code asks for, and that an LMS or a browser has renamed as a copy."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from grader.submissions.mentions import mentions_in
from grader.submissions.reading import MAX_CODE

# Canvas; browsers; Jupyter; Windows; macOS. The mark stands before an extension, or ends the name.
_COPY_MARK = re.compile(
    r"(?<=[^/])(?:-\d{1,3}| ?\(\d{1,3}\)|-Copy\d+| - Copy| copy(?: \d+)?)(?=(?:\.[A-Za-z]\w*)*$)"
)
_QUOTED = re.compile(r"""["'/]([^"'/\n]++)(?=["'])""")


@dataclass
class Restored:
    files: dict[str, bytes] = field(default_factory=dict)  # by the name that the code asks for
    notices: list[str] = field(default_factory=list)
    ambiguous: list[str] = field(default_factory=list)


def earlier_names(path: str) -> Iterator[str]:
    """`a-1 (2).csv` may be a copy of `a-1.csv`, and that of `a.csv`."""
    while (earlier := _COPY_MARK.sub("", path, count=1)) != path:
        yield earlier
        path = earlier


def original_name(path: str) -> str:
    return [path, *earlier_names(path)][-1]


def restore_names(
    own: Mapping[str, bytes],
    given: Mapping[str, bytes],
    code: Iterable[str],
    chosen: Collection[str] = (),
) -> Restored:
    """`own` are the student's files, `given` the instructor's, and `chosen` what staff picked."""
    restored = Restored()
    copies = _copies(own, given)
    if not copies:
        return restored
    modules = [data for path, data in {**own, **given}.items() if path.endswith(".py")]
    modules.sort(key=len)
    shortest = b"\n".join(modules)[:MAX_CODE]
    text = "\n".join([*code, shortest.decode(errors="replace")])
    mentions = mentions_in(text)
    quoted = set(_QUOTED.findall(text))
    for name, paths in copies.items():
        # Code may build a file's name from its stem.
        if not (mentions.include(name) or PurePosixPath(name).stem in quoted):
            continue
        paths = [x for x in paths if any(f"/{y}".endswith(f"/{x}") for y in chosen)] or paths
        if all(own[path] == own[paths[0]] for path in paths):
            restored.files[name] = own[paths[0]]
            restored.notices.append(f"{paths[0]} was taken to be {name}.")
        else:
            restored.ambiguous.append(f"Different files could be {name}: {', '.join(paths)}.")
    return restored


def _copies(own: Mapping[str, bytes], given: Mapping[str, bytes]) -> dict[str, list[str]]:
    """By each name that no file or folder has, the files that are named as copies of it."""
    copies = defaultdict(list)
    for path in sorted(own.keys() - given.keys()):
        for name in earlier_names(path):
            copies[name].append(path)
    paths = (PurePosixPath(path) for path in (*own, *given))
    taken = {str(x) for path in paths for x in (path, *path.parents)} if copies else set()
    return {name: paths for name, paths in copies.items() if name not in taken}
