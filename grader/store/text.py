"""Reading a file that a person saved, as text."""

from dataclasses import dataclass
from pathlib import Path

import chardet

from grader.errors import GraderError

MAX_FILE_MB = 32

_UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "ascii"]
# A roster has too few letters to choose among more: Núñez passes for Polish.
GUESSED = ["cp1252", "cp1251"]


@dataclass(frozen=True)
class DecodedText:
    """`assumed` is the code page that was guessed, if the file is not Unicode and none was set."""

    content: str
    assumed: str | None


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_MB * 2**20 + 1)
    except OSError as error:
        raise GraderError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    if len(data) > MAX_FILE_MB * 2**20:
        raise GraderError(f"{path} is over the limit of {MAX_FILE_MB} MB. Check that it is meant.")
    return data


def decode(data: bytes, path: Path, code_page: str | None = None) -> DecodedText:
    """`code_page` applies only to a file that is not Unicode, so an LMS's own files still read."""
    pages = [code_page] if code_page else GUESSED
    found = chardet.detect(
        data,
        max_bytes=len(data) + 1,
        include_encodings=[*_UNICODE, *pages],
        no_match_encoding=pages[0],
        compat_names=False,
    )["encoding"]
    try:
        content = data.decode(found or "utf-8")
    except UnicodeDecodeError as error:
        raise GraderError(
            f"{path} cannot be read as {found or 'text'}. Save it as UTF-8."
        ) from error
    return DecodedText(content, found if found in GUESSED and not code_page else None)


def check_code_page(name: str) -> None:
    try:
        chardet.detect(b"", include_encodings=[name], empty_input_encoding=name)
    except ValueError as error:
        raise GraderError(f'{name!r} is not an encoding. Use a name such as "cp1250".') from error
