"""Workbooks, written by real spreadsheet libraries."""

from datetime import datetime

import pandas as pd
import pytest

from grader.errors import GraderError
from grader.lms.roster import read_class_sheet

CLASS = [
    ["Class list", None, None],
    [None, None, None],
    ["id", "name", "time"],
    ["007", "Łukasz", datetime(2027, 3, 1, 23, 59, 1)],
    [501, "Иванов", datetime(2027, 3, 2)],
]


def workbook(path, **tabs):
    with pd.ExcelWriter(path) as book:
        for name, rows in tabs.items():
            pd.DataFrame(rows, dtype=object).to_excel(
                book, sheet_name=name, header=False, index=False
            )
    return path


@pytest.mark.parametrize("suffix", ["xlsx", "ods"])
def test_a_workbook_gives_the_ids_names_and_times_that_it_shows(course, suffix):
    path = workbook(course.root / f"class.{suffix}", notes=[["Read me"]], students=CLASS)
    assert read_class_sheet(path).names == {"007": "Łukasz", "501": "Иванов"}
    course.take({"007/t.ipynb": "", "501/t.ipynb": ""}, times=path.read_bytes())
    assert course.files()["007/trees/timestamp.txt"] == "2027-03-01 22:59:01.000000 UTC"
    assert course.files()["501/trees/timestamp.txt"] == "2027-03-01 23:00:00.000000 UTC"


@pytest.mark.parametrize(
    ("tabs", "message"),
    [
        ({"spring": CLASS, "autumn": CLASS}, "several tabs: spring, autumn"),
        ({"students": [["id"], [1.2345678901234567e17]]}, "line 2: .*rounded"),
    ],
)
def test_a_doubtful_workbook_is_refused(course, tabs, message):
    with pytest.raises(GraderError, match=message):
        read_class_sheet(workbook(course.root / "class.xlsx", **tabs))
