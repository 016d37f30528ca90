import re

import pytest

from tests.web.student.visits import said


def figures(staff):
    return {name: int(n) for n, name in re.findall(r"<b>(\d+)</b> ([a-z ]+)", staff.get("/").text)}


@pytest.mark.thorough
def test_staff_see_when_work_opens_how_much_has_come_and_what_waits(tiny, served, staff):
    tiny.hand_in_solutions("ada", "week1")
    assert "Nothing handed in: 1 bob" in said(staff.get("/"))
    tiny.hand_in("bob", "not a notebook", "work.ipynb", "week1")
    assert figures(staff) == {"handed in": 2, "not graded": 2, "held": 0, "refused": 0}
    statuses = [x.status for x in tiny.grade("week1").values()]
    assert statuses == ["graded", "refused"]
    assert figures(staff) == {"handed in": 2, "not graded": 0, "held": 0, "refused": 1}
    assert "Refused: 1 bob" in said(staff.get("/"))
    served.set(opens='"2099-01-02 09:00"')
    assert "Opens on <time>2099-01-02 09:00 UTC" in staff.get("/").text
    served.set(opens=None)
    assert "Hidden from students" in staff.get("/").text
