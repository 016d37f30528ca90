import csv
import stat

import pytest
from typer.testing import CliRunner

from grader.cli import app
from grader.errors import GraderError
from grader.store.sign_in import cookie_for, tokens_in
from grader.web.site import Site

URL = "https://ml.example.edu"


@pytest.fixture(autouse=True)
def course(tmp_path, monkeypatch):
    (tmp_path / "course.toml").touch()
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def sheet(course):
    return course / "reports" / "links.csv"


def links(*args):
    return CliRunner().invoke(app, ["links", *args], catch_exceptions=False).output


def enrol(course, *rows):
    (course / "roster.csv").write_text("\n".join(["id,name", *rows]))
    return links("--roster", "roster.csv", "--url", URL)


def rows_of(sheet):
    with sheet.open(encoding="utf-8-sig", newline="") as file:
        return {row["id"]: row for row in csv.DictReader(file)}


def owner(course, link):
    person = Site(course).person(cookie_for(*tokens_in(link)))
    return person and person.id


def test_only_the_private_sheet_holds_a_link_and_its_names_stay_text(course, sheet):
    said = enrol(course, "ada,=1+1", "йен,Йен Ли")
    rows = rows_of(sheet)
    assert [row["name"] for row in rows.values()] == ["'=1+1", "Йен Ли"]
    assert stat.S_IMODE(sheet.stat().st_mode) == 0o600
    elsewhere = said + "".join(x.read_text() for x in (course / ".grader").iterdir())
    for student, row in rows.items():
        [token] = tokens_in(row["link"])
        assert row["link"] == f"{URL}/sign-in#{token}"
        assert owner(course, token) == student
        assert token not in elsewhere and cookie_for(token) not in elsewhere


@pytest.mark.parametrize(("encoding", "separator"), [("cp1251", ";"), ("utf-16", "\t")])
def test_a_new_roster_loses_no_link_even_from_a_sheet_that_was_saved_again(
    course, sheet, encoding, separator
):
    enrol(course, "007,Ада", "bob,Bob")
    before = rows_of(sheet)
    saved = sheet.read_text("utf-8-sig").replace(",", separator).replace("\n007", "\n7")
    sheet.write_text(saved, encoding)
    said = enrol(course, "007,Ада", "cy,Cy")
    after = rows_of(sheet)
    assert owner(course, after.pop("cy")["link"]) == "cy"
    assert after == before
    assert "keep access until --revoke: bob." in said


def test_a_column_that_staff_added_stays_with_each_student(course, sheet):
    enrol(course, "007,Ада", "bob,Bob")
    header, first, second = sheet.read_text("utf-8-sig").replace("\n007", "\n7").splitlines()
    sheet.write_text(f"Email,{header}\nada@example.edu,{first}\nbob@example.edu,{second}\n")
    links("--replace", "bob")
    enrol(course, "007,Ада", "bob,Bob", "cy,Cy")
    kept = {student: row["Email"] for student, row in rows_of(sheet).items()}
    assert kept == {"007": "ada@example.edu", "bob": "bob@example.edu", "cy": ""}


def test_a_line_that_was_pasted_with_the_roster_makes_no_student(course, sheet):
    with pytest.raises(GraderError, match="line 3: the id '```' has no letter or digit"):
        enrol(course, "ada,Ada", "```")
    assert not sheet.exists()


def test_a_deleted_sheet_changes_nobodys_access(course, sheet):
    enrol(course, "ada,Ada")
    link = rows_of(sheet)["ada"]["link"]
    sheet.unlink()
    assert "See --replace: ada." in enrol(course, "ada,Ada")
    assert owner(course, link) == "ada"


def test_a_revoked_student_stays_out_until_their_link_is_replaced(course, sheet):
    enrol(course, "ada,Ada", "bob,Bob")
    before = rows_of(sheet)
    links("--revoke", "ada")
    assert "stay so until --replace: ada." in enrol(course, "ada,Ada", "bob,Bob")
    assert rows_of(sheet) == {"bob": before["bob"]}
    said = links("--replace", "ada")
    assert rows_of(sheet)["ada"]["link"] in said
    assert [owner(course, x) for x in (said, before["ada"]["link"])] == ["ada", None]


def test_a_staff_link_is_printed_once_and_stays_out_of_the_mail_merge(course, sheet):
    enrol(course, "ada,Ada")
    said = links("--staff", "Grace H")
    assert not tokens_in(links("--staff", "Grace H"))
    assert owner(course, said) == "Grace H"
    assert list(rows_of(sheet)) == ["ada"]


def test_moving_the_site_keeps_the_tokens(course, sheet):
    enrol(course, "ada,Ada")
    before = rows_of(sheet)["ada"]["link"]
    links("--url", "http://10.0.0.1:8000/")
    assert rows_of(sheet)["ada"]["link"] == before.replace(URL, "http://10.0.0.1:8000")


@pytest.mark.parametrize(
    ("args", "complaint"),
    [
        (["--staff", "ada"], "is a student's id"),
        (["--staff", " "], "cannot name"),
        (["--replace", "ada", "--revoke", "adda"], "Did you mean ada"),
        (["--url", "ml.example.edu"], "not a site's address"),
        (["--url", "https://ml.example.edu:x"], "not a site's address"),
        (["--url", "https://example.edu/ml"], "has a path"),
        ([], "Give --roster"),
    ],
)
def test_a_bad_request_says_why_and_changes_nothing(course, sheet, args, complaint):
    enrol(course, "ada,Ada")
    stored = [sheet, course / ".grader" / "links.json"]
    before = [path.read_bytes() for path in stored]
    with pytest.raises(GraderError, match=complaint):
        links(*args)
    assert [path.read_bytes() for path in stored] == before
