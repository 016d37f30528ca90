from collections import namedtuple

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from grader.errors import GraderError
from grader.lms.roster import read_class_sheet
from grader.store import text

Student = namedtuple("Student", "id name")

CLEAN = 'id,name\n007,"Doe, Jr."\n42,Müller\n'


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "roster.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_class_sheet(path).names.items())

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r"),
        "id\tname\r\n007\tDoe, Jr.\r\n42\tMüller\r\n".encode("utf-16"),
        "id;name\n007;Doe, Jr.\n42;Müller",
        "sep=;\nid;name\n007;Doe, Jr.\n42;Müller\n",
        'Class list, spring,\n,,\n Name , ID ,\n\n"Doe, Jr.", 007 ,\n,,\nMüller,42\n',
        'Student ID;First name;Last name\n="007";Doe,;Jr.\n42;;Müller\n',
    ],
)
def test_a_roster_reads_the_same_however_it_was_saved(read, content):
    assert read(content) == [Student("007", "Doe, Jr."), Student("42", "Müller")]


def test_ids_are_taken_literally(read):
    ids = ["Иванов", "o'neil", "a+b", "007", "7", "123 (abc)", "NA", "1.0"]
    assert read("\n".join(["id", *ids])) == [Student(each, "") for each in ids]


def test_canvas_gives_the_user_id(read):
    assert read(
        "Student,ID,SIS User ID,SIS Login ID,Section,Trees (12)\n"
        ",,,,,Manual Posting\n"
        "    Points Possible,,,,,20.00\n"
        '"One, Test",101,007,one,A,\n'
    ) == [Student("101", "One, Test")]


@pytest.mark.parametrize(
    "content",
    [
        "Identifier,Full name,Grade,Last modified (grade)\nParticipant 31,Test One,,-",
        "ID,Vollständiger Name,Bewertung,Zuletzt geändert (Bewertung)\nTeilnehmer/in31,Test One,,-",
        "Identifiant,Nom complet,Note,Dernière modification (note)\nParticipant31,Test One,,-",
    ],
)
def test_moodle_gives_the_participant_id_in_any_language(read, content):
    assert read(content) == [Student("31", "Test One")]


@pytest.mark.parametrize(
    "content", ["id,Grade (midterm),Grade (final)\ns001,1,2", "Identifier\ns001"]
)
def test_a_plain_roster_that_resembles_a_worksheet_keeps_its_ids(read, content):
    assert read(content) == [Student("s001", "")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id\na\n\nb\nA\n", "line 5: the id 'A' is on line 2 too"),
        ("id\na\n../b\n", "line 3: .*cannot name a folder"),
        ("id\n" + "a" * 300, "line 2: .*too long"),
        ("id,name\na,x\n,y\n", "line 3: .*is empty"),
        ("id\n1.23457E+11\n", "line 2: .*rounded"),
        ("name,id\nDoe, Jr.,007\n", "line 2: more cells than headings"),
        ('id,name\na,"x\nb,y\n', "line 2: .*quote that is not closed"),
        ("id,ID\na,b\n", "line 1: two columns"),
        ("id,name\n", "lists no students"),
        ("", "no column headed id"),
        ("First name,Last name,ID number,Email address\na,b,1,c\n", "grading worksheet"),
        (b"PK\x03\x04\x14\x00", "workbook.*CSV UTF-8"),
    ],
)
def test_a_doubtful_roster_gets_a_message_with_the_cause(read, content, message):
    with pytest.raises(GraderError, match=rf"roster\.csv.*{message}"):
        read(content)


def test_a_file_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(text, "MAX_FILE_MB", 1)
    with pytest.raises(GraderError, match="limit of 1 MB"):
        read("id\n" + "a\n" * 2**19)


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0")), st.booleans())
@example("🙂 Zoë 李", False)
def test_valid_utf8_is_never_misread(name, marked):
    content = f"id,name\n1,{name}"
    data = content.encode("utf-8-sig" if marked else "utf-8")
    assert text.decode(data, "roster.csv") == text.DecodedText(content, None)
    assert text.decode(data, "roster.csv", "cp1250") == text.DecodedText(content, None)


@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        ("cp1251", "Иванов Иван"),
        ("cp1252", "Hélène Lefèvre"),
    ],
)
def test_a_guessed_encoding_is_named_with_a_name_as_it_was_read(course, encoding, name):
    listed = read_class_sheet(course.write("roster.csv", f"id;name\n1;{name}".encode(encoding)))
    assert listed.names == {"1": name}
    assert f"was read as {encoding}: {name!r}." in listed.sheet.notices[0]


@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        ("cp1250", "Paweł Wiśniewski"),
        ("Windows-1254", "Ayşe Yılmaz"),
        ("cp1257", "Jānis Bērziņš"),
        ("cp1252", "José Núñez"),
    ],
)
def test_a_wrong_guess_shows_and_the_setting_overrides_it(course, encoding, name):
    path = course.write("roster.csv", f"id,name\n1,{name}".encode(encoding))
    guessed = read_class_sheet(path)
    assert repr(guessed.names["1"]) in guessed.sheet.notices[0]
    listed = read_class_sheet(path, encoding)
    assert (listed.names, listed.sheet.notices) == ({"1": name}, [])


@pytest.mark.parametrize(
    "content",
    [
        "ID;ФИО\n1;Анна Ивановна Петрова",
        "Идентификатор;Ф.И.О.\n1;Анна Ивановна Петрова",
        "id;Фамилия;Имя;Отчество\n1;Петрова;Анна;Ивановна",
        "Идентификатор,Полное имя,Оценка,Последнее изменение (оценка)\n"
        "Участник1,Анна Ивановна Петрова,,-",
    ],
)
def test_russian_headings_give_names(read, content):
    assert read(content) == [Student("1", "Анна Ивановна Петрова")]
