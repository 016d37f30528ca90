"""What an ordinary assignment's own code reaches for outside its folder.

`glob` and `os.getenv` answer a missing thing with nothing, so no error would tell of it.
"""

import os
import re
import sys
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

IMPORT = re.compile(r"(?m)^\s*(?:from +(\w+)|import +([\w., ]+)|%load_ext +(\w+))")
COMMENT = re.compile(r"(?m)(?:^| )#.*")
PATH = re.compile(r"""(?<![\w./])(?:(?:\.\./)+|~/)\w[\w./-]*|(?<=["'])/[\w.-]+/[\w./-]*""")
VARIABLE = re.compile(r"""(?:environ\[|environ\.get\(|getenv\()["'](\w+)["'](?!\] *=[^=])""")
PROVIDED = {"HOME", "LANG", "NBGRADER_EXECUTION", "PATH", "TMPDIR", "USER"}
READABLE = ("/usr/", "/bin/", "/lib/", "/dev/", "/proc/", "/sys/", "/etc/", sys.prefix)


def needs_of(code: str, files: Mapping[str, bytes], workplace: Path) -> dict[str, list[str]]:
    """A cell's `imports`, and the `needs` that nbgrader would meet, running it in `workplace`.

    Both take in the course's modules that the cell imports.
    """
    modules = {path: PurePosixPath(path).parts[0] for path in files if path.endswith(".py")}
    while own := [x for x, top in modules.items() if top.removesuffix(".py") in _imports(code)]:
        for path in own:
            code += "\n" + files[path].decode(errors="replace")
            del modules[path]
    code = COMMENT.sub("", code)
    paths = [x for x in PATH.findall(code) if not x.startswith(READABLE) and _exists(x, workplace)]
    variables = [f"${x}" for x in VARIABLE.findall(code) if x in os.environ and x not in PROVIDED]
    return {"imports": sorted(_imports(code)), "needs": paths + variables}


def _imports(code: str) -> set[str]:
    lists = ("".join(groups) for groups in IMPORT.findall(code))
    return {name for text in lists for name in re.findall(r"(?:^|,) *(\w+)", text)}


def _exists(path: str, workplace: Path) -> bool:
    """`workplace` may not exist yet, so the way up from it is worked out on the text."""
    return os.path.exists(os.path.normpath(workplace / Path(path).expanduser()))  # noqa: PTH110
