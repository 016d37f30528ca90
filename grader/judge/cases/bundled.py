"""The selections that come with the bank, which save each new course the search for cases.

A file lists which candidates were chosen. Its checksums tell whether it still describes them.
"""

import hashlib
import json
from pathlib import Path

from grader.authoring.loading import BANK, QuestionFile, load
from grader.judge.cases.selection import Cases, Selection, cases_at


def bundled(file: QuestionFile) -> Selection | None:
    path = path_of(file.name)
    saved = json.loads(path.read_bytes()) if path.exists() else {}
    if saved.get("question") != _checksum(file.code):
        return None
    cases = cases_at(load(file), saved["indices"])
    if saved["cases"] != _checksum_of(cases):  # this Python draws other random numbers
        return None
    return Selection(cases, saved["indices"], saved["left_out"])


def text_of(file: QuestionFile, selection: Selection) -> str:
    saved = {
        "question": _checksum(file.code),
        "cases": _checksum_of(selection.cases),
        "indices": selection.indices,
        "left_out": selection.left_out,
    }
    lines = [f" {json.dumps(key)}: {json.dumps(value)}" for key, value in saved.items()]
    return "{\n" + ",\n".join(lines) + "\n}\n"


def path_of(question: str) -> Path:
    return BANK / "selections" / f"{question}.json"


def _checksum_of(cases: Cases) -> str:
    return _checksum(json.dumps(cases).encode())


def _checksum(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
