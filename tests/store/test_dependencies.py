"""A question's fingerprint covers the files that it reaches by a computed name."""

import pytest

from grader.authoring.loading import find
from grader.store.dependencies import files_used_by


@pytest.mark.parametrize(
    ("code", "used"),
    [
        ('open(f"data/{name}.csv")', ["rows.csv"]),
        ('open("data/{}.csv".format(name))', ["rows.csv"]),
        ('open("data/%s.csv" % name)', ["rows.csv"]),
        ('(root / "data").glob("*.csv")', ["rows.csv"]),
        ('importlib.import_module("shared_sums")', ["shared_sums.py"]),
        ('print(f"{a}.{b}", f"{a}", "*", "data")', []),
    ],
)
def test_a_file_is_found_though_no_string_or_import_names_it(tmp_path, code, used):
    files = {"data/rows.csv": "1", "questions/shared_sums.py": "", "questions/own.py": code}
    for name, text in (files | {"grades.csv": "", "data/notes.txt": ""}).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    assert [path.name for path in files_used_by(find("own", tmp_path), tmp_path)] == used
