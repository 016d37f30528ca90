"""What a marker sees of a written answer besides its words: pictures, files and outputs."""

import hashlib
from collections.abc import Mapping

from grader.judge.results import Written
from grader.notebooks.cells import Notebook
from grader.submissions.display.notebook import part_of


def with_exhibits(answer: Written, notebook: Notebook, files: Mapping[str, bytes]) -> Written:
    """`files` are the student's. One that the answer names, such as a scan, is part of it."""
    cells = [cell for cell in notebook["cells"] if answer["cell"] in part_of(cell)]
    shown = [cell[key] for cell in cells for key in ("attachments", "outputs") if cell.get(key)]
    text = answer["text"] or ""
    named = [x for x in sorted(files) if x.rpartition("/")[2] in text]
    shown += [hashlib.sha256(files[path]).hexdigest() for path in named]
    if not shown:
        return answer
    return answer | {"exhibits": hashlib.sha256(ascii(shown).encode()).hexdigest()[:16]}
