"""Styles and scripts: those of web/static/, and the styles that the site shares with `reports`."""

import hashlib
from functools import cache
from pathlib import Path

from grader import reports
from grader.submissions.display import formulas

MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript"}


@cache
def static_files() -> dict[str, bytes]:
    shared = (Path(reports.__file__).parent / "templates").glob("*.css")
    own = (x for x in (Path(__file__).parent / "static").iterdir() if x.suffix in MEDIA_TYPES)
    found = {path.name: path.read_bytes() for path in (*shared, *own)}
    return found | {"formulas.css": formulas.STYLE.encode()}


@cache
def static_address(name: str) -> str:
    """It changes with the file, so a browser may keep the file for ever."""
    return f"/static/{name}?v={hashlib.sha256(static_files()[name]).hexdigest()[:8]}"
