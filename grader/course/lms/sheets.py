"""Reading text and CSV files as people and spreadsheets save them, and writing a sheet back."""

from pathlib import Path

import charset_normalizer

from grader.errors import GraderError


def read_text(path: Path) -> str:
    """The file's text, whichever encoding it was saved in."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise GraderError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    match = charset_normalizer.from_bytes(data).best()
    if match is None:
        raise GraderError(f"{path} is not a text file. Save it as UTF-8 text.")
    return str(match)
