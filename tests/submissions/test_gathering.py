"""The size limits: past one, a refusal that costs little; below them, work in step with size."""

import json
import subprocess
import sys
import zipfile

import pytest

from grader import files
from grader.submissions import gathering, reading
from grader.submissions.gathering import MAX_FILE, MAX_FILES, MB, gather
from tests.submissions.damage import own, zipped

# Caps on CPU time and memory stand in for a stopwatch: load on the machine cannot trip them.
CAPPED = """
import json, resource, sys
from pathlib import Path
from grader.grading.generated import run
from grader.grading import assess
from grader.submissions.finding import find_notebooks
from grader.submissions.gathering import gather
from grader.submissions.display.notebook import graded_notebook
from grader.submissions.recovery import recover

issued = json.loads(Path(sys.argv[1]).read_text())
mapped = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (mapped + 500 * 2**20,) * 2)
for folder in sorted(Path(sys.argv[2]).iterdir()):
    used = int(sum(resource.getrusage(resource.RUSAGE_SELF)[:2]))
    resource.setrlimit(resource.RLIMIT_CPU, (used + 10, resource.RLIM_INFINITY))
    found = find_notebooks(gather(folder), issued)
    for name, cells in found.notebooks.items():
        slots, _ = recover(cells, issued[name])
        stubs = [run._stub_pattern(cell["source"]) for cell in issued[name]]
        [assess._imports(run._to_run(slot, stubs), False) for slot in slots]
        graded_notebook(slots)
    print(json.dumps([folder.name, list(found.notebooks), found.notices]), flush=True)
"""
PAST = {
    "file": "is larger than 128 MB",
    "unpacked file": "is larger than 128 MB",
    "total": "past 256 MB",
    "understated size": "cannot be opened",
    "files": "past 5,000 files",
    "zipped files": "past 5,000 files",
    "folders": "more than 20 folders deep",
    "zipped folders": "more than 20 folders deep",
    "name": "too long a name",
    "zips": "inside too many other zips",
    "method": "unusual method",
    "nesting": "nested too deeply",
    "parts": "too many parts",
    "cells": "more than 5,000 cells",
    "code": "more than 2,000,000 characters of code",
    "text": "more than 20,000,000 characters of text",
}
# At these sizes a quadratic step takes minutes.
BELOW = ["cells", "copies", "locked lines", "versions", "attachments", "brackets", "stubs", "files"]


def notebook(*cells):
    return json.dumps({"cells": cells})


def claiming(size, archive):
    """A zip of one file whose directory states another unpacked size."""
    at = archive.rindex(b"PK\x01\x02") + 24
    return archive[:at] + size.to_bytes(4, "little") + archive[at + 4 :]


def past_the_limits():
    small = zipped({"tasks.ipynb": bytes(20 * MB)})
    return {
        "file": {"tasks.ipynb": MAX_FILE + 1},
        "unpacked file": {"a.zip": claiming(2**32 - 2, small)},
        "total": {"a.csv": MAX_FILE, "b.csv": MAX_FILE - MB, "c.zip": small},
        "understated size": {"a.zip": claiming(10, small)},
        "files": dict.fromkeys(map(str, range(MAX_FILES + 1)), 0),
        "zipped files": {"a.zip": zipped(dict.fromkeys(map(str, range(MAX_FILES + 1)), ""))},
        "folders": {"a/" * 21 + "tasks.ipynb": ""},
        "zipped folders": {"a.zip": zipped({"a/" * 30_000 + "tasks.ipynb": ""})},
        "name": {"a.zip": zipped({"a" * 256: ""})},
        "zips": {"a.zip": zipped({"b.zip": zipped({"c.zip": small})})},
        "method": {"a.zip": zipped({"tasks.ipynb": "{}"}, zipfile.ZIP_BZIP2)},
        "nesting": {"tasks.ipynb": "[" * 1_000_000},
        "parts": {"tasks.ipynb": '{"cells": [' + "{}," * 10_000_000 + "{}]}"},
        "cells": {"tasks.ipynb": notebook(*[{}] * (reading.MAX_CELLS + 1))},
        "code": {"tasks.ipynb": notebook(own("x" * (reading.MAX_CODE + 1)))},
        "text": {"tasks.ipynb": notebook(own("x" * (reading.MAX_TEXT + 1), "markdown"))},
    }


def below_the_limits(blank):
    def text(source):
        return notebook(own(source, "markdown") | {"id": "ex7_text"})

    stub = next(x["source"] for x in blank if x["id"] == "ex7_2")
    links = "".join(f"![](attachment:{n})" for n in range(100_000))
    sources = {
        "cells": notebook(*(own(f"ex1_leaves{n} = 1\n" * 20) for n in range(5_000))),
        "copies": notebook(*(own(f"{n}\n" * 70) | {"id": "ex4"} for n in range(5_000))),
        "locked lines": notebook(own("x\n" * 900_000) | {"id": "self_check"}),
        "versions": text("exact-grader version: " * 200_000),
        "attachments": text(links),
        "brackets": text("".join(x * 200_000 for x in ("(attachment:", "![", " ", "a", "] "))),
        "stubs": notebook(own(f"{stub}\n" * 3_000 + "\n" * 400_000 + " " * 400_000)),
    }
    many = {f"{n}.ipynb": notebook(own("ex4_limit = 1")) for n in range(2_000)}
    return {k: {"exercises.ipynb": x} for k, x in sources.items()} | {"files": many}


@pytest.fixture(scope="module")
def capped(built_course, tmp_path_factory):
    root, issued = tmp_path_factory.mktemp("limits"), {}
    for path in (built_course / "release/trees").glob("*.ipynb"):
        cells = json.loads(path.read_bytes())["cells"]
        issued[path.stem] = [x | {"source": "".join(x["source"])} for x in cells]
    files.write(root / "issued.json", json.dumps(issued))
    for side, cases in (
        ("past", past_the_limits()),
        ("below", below_the_limits(issued["exercises"])),
    ):
        for case, handed_in in cases.items():
            for name, content in handed_in.items():
                path = root / "class" / f"{side} {case}" / name
                path.parent.mkdir(parents=True, exist_ok=True)
                with path.open("wb") as file:
                    if isinstance(content, int):
                        file.truncate(content)
                    else:
                        file.write(content.encode() if isinstance(content, str) else content)
    command = [sys.executable, "-c", CAPPED, root / "issued.json", root / "class"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-300:] + done.stderr
    return {name: rest for name, *rest in map(json.loads, done.stdout.splitlines())}


@pytest.mark.parametrize("case", PAST)
@pytest.mark.thorough
def test_input_past_a_limit_is_refused_within_caps_on_time_and_memory(capped, case):
    notebooks, notices = capped[f"past {case}"]
    assert notebooks == []
    assert PAST[case] in notices[0]


@pytest.mark.parametrize("case", BELOW)
@pytest.mark.thorough
def test_large_input_below_the_limits_is_recovered_within_the_same_caps(capped, case):
    assert capped[f"below {case}"][0] == ["exercises"]


def test_a_large_data_file_cannot_crowd_the_notebook_out(tmp_path, monkeypatch):
    monkeypatch.setattr(gathering, "MAX_TOTAL", 100)
    files.write(tmp_path / "a.csv", "x" * 90)
    files.write(tmp_path / "tasks.ipynb", "x" * 20)
    bundle = gather(tmp_path)
    assert (list(bundle.files), list(bundle.left_out)) == (["tasks.ipynb"], ["a.csv"])


def test_a_folder_that_cannot_be_opened_is_a_cause_and_not_a_crash(tmp_path):
    assert gather(tmp_path / "gone").left_out == {
        "./": "cannot be opened (No such file or directory)"
    }
