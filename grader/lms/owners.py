"""Which rows of a sheet each submission belongs to: one student's, or all of a group's."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from grader.lms.origins import Origin
from grader.lms.roster import ClassSheet, moodle_grade_columns
from grader.store.ids import composed

_GROUP = ("group", "group name", "team", "gruppe", "groupe", "grupo", "группа", "группы")
_ANONYMOUS = "Participant"
_NOT_IN_MOODLES_FILE_NAMES = re.compile(r"""&?(amp|lt|gt|quot);|[&<>"`|':\\/\s_]""")


@dataclass(frozen=True)
class Owners:
    """`rows` gives the ids in the sheet for each submission that has any, and no id twice."""

    rows: dict[str, list[str]] = field(default_factory=dict)
    unknown: dict[str, str] = field(default_factory=dict)  # why a submission has no rows
    notices: list[str] = field(default_factory=list)


def find_owners(
    listed: ClassSheet, submissions: Collection[str], origins: Mapping[str, Origin]
) -> Owners:
    """A submission that is in neither `rows` nor `unknown` is simply not in the sheet."""
    groups = _groups(listed, origins)
    from_moodle = {x for x, origin in origins.items() if origin.system == "moodle"}
    others = [x for x in submissions if x not in from_moodle]
    if listed.system == "canvas":
        owners = _canvas_users(listed, others, origins, groups)
    else:
        owners = Owners({x: [listed.rows.spelling(x)] for x in others if x in listed.rows})
    if listed.system == "moodle" and groups:
        for submission in (x for x in others if x not in origins):
            owners.rows.pop(submission, None)
            owners.unknown[submission] = "it may be a team's id. Import the download again"
    names = {x: origins[x].name for x in submissions if x in from_moodle}
    _add_moodle_submissions(owners, listed, names, groups)
    _drop_contested(owners)
    return owners


def _groups(listed: ClassSheet, origins: Mapping[str, Origin]) -> dict[str, str]:
    """Each student's group, if the sheet has a column of them."""
    at = listed.sheet.column(*_GROUP)
    if at is None and listed.system == "moodle":
        # The heading is in an unknown language. The column of groups is the one between the name
        # and the grade that holds names from the download.
        names = {_moodle_name(origin.name) for origin in origins.values()} - {""}
        for column in range(2, min(moodle_grade_columns(listed.sheet.header), default=0)):
            if any(_moodle_name(row.cells[column]) in names for row in listed.rows.values()):
                at = column
    if at is None:
        return {}
    return {student: row.cells[at].strip() for student, row in listed.rows.items()}


def _add_moodle_submissions(
    owners: Owners, listed: ClassSheet, names: Mapping[str, str], groups: Mapping[str, str]
) -> None:
    """Teams and participants are numbered separately, so an id counts only if the name fits."""
    members: dict[str, list[str]] = {}
    for student, group in groups.items():
        members.setdefault(_moodle_name(group), []).append(student)
    members.pop("", None)
    # Under anonymous marking all are named "Participant", in Moodle's language. Only Moodle's own
    # sheet has that word, so with any other sheet the sign is that all names are equal.
    anonymous = listed.system != "moodle" and len(names) > 1 and len(set(names.values())) == 1
    for submission, name in names.items():
        team = members.get(_moodle_name(name), [])
        if len({groups[student] for student in team}) == 1:
            owners.rows[submission] = team
        elif submission in listed.rows and (anonymous or _is_own_name(name, listed, submission)):
            owners.rows[submission] = [listed.rows.spelling(submission)]
        elif groups:
            owners.unknown[submission] = (
                f"no one group in the sheet is named {name!r}, nor is the student with that id"
            )
        elif submission in listed.rows:
            owners.unknown[submission] = (
                f"it was downloaded as {name!r}, and the row with that id lacks that name. Put it "
                "in the column of names or, if it is a team's, add a column headed Group"
            )


def _is_own_name(name: str, listed: ClassSheet, student: str) -> bool:
    """Before 4.1, Moodle gave each member a copy of a team's files, as "Team A-Ada Lovelace"."""
    own = listed.names[student]
    hidden = listed.rows[student].cells[listed.id_column].strip().removesuffix(student)
    forms = {_moodle_name(x) for x in (own, hidden, _ANONYMOUS)} - {""}
    if any(f"-{_moodle_name(name)}".endswith(f"-{form}") for form in forms):
        return True
    # Staff's own sheet may put the surname first, or have a middle name.
    fewer, more = sorted((_words(name), _words(own)), key=len)
    return len(fewer) > 1 and fewer <= more


def _words(name: str) -> set[str]:
    return {_canvas_name(word) for word in re.split(r"[\s,]", name)} - {""}


def _moodle_name(name: str) -> str:
    return _NOT_IN_MOODLES_FILE_NAMES.sub("", composed(name))


def _canvas_users(
    listed: ClassSheet,
    submissions: Collection[str],
    origins: Mapping[str, Origin],
    groups: Mapping[str, str],
) -> Owners:
    """Canvas names a group's files by the group's name and the id of one member."""
    owners, other_names = Owners(), []
    # A quiz joins the name to the id, so the 1 of "Student 1" was read as part of the id.
    by_quiz_name: dict[str, list[str]] = {}
    for student, name in listed.names.items():
        by_quiz_name.setdefault(_quiz_name(name + student), []).append(student)
    for submission in submissions:
        origin = origins.get(submission, Origin("plain"))
        fitting = by_quiz_name.get(_quiz_name(origin.name + submission)) if origin.quiz else None
        student, *rivals = fitting or [submission]
        if rivals:
            owners.unknown[submission] = f"the name of its file fits both {student} and {rivals[0]}"
        if rivals or student not in listed.rows:
            continue
        owners.rows[submission] = [student]
        if origin.system != "canvas" or origin.quiz or not (name := _canvas_name(origin.name)):
            continue
        if name == _canvas_name(group := groups.get(student, "")):
            owners.rows[submission] = [x for x, other in groups.items() if other == group]
        elif sorted(name) != sorted(_canvas_name(listed.names[student])):  # in either order
            other_names.append(f"{submission} ({origin.name})")
    if other_names and sum(map(len, owners.rows.values())) < len(listed.rows):
        owners.notices.append(
            f"Downloaded under another name than the student's: {', '.join(other_names)}. If these "
            "are groups, the download names only that one member. To give the others the mark, add "
            "a column headed Group to the sheet, with each student's group, and export again."
        )
    return owners


def _canvas_name(name: str) -> str:
    return re.sub(r"[\W_]", "", composed(name).lower())


def _quiz_name(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", _canvas_name(name))


def _drop_contested(owners: Owners) -> None:
    claims: dict[str, list[str]] = {}
    for submission, students in owners.rows.items():
        for student in students:
            claims.setdefault(student, []).append(submission)
    for student, rivals in claims.items():
        for submission in rivals if len(rivals) > 1 else ():
            owners.rows.pop(submission, None)
            owners.unknown[submission] = (
                f"the submissions {', '.join(rivals)} are all for the row of {student}. "
                "Move away those that do not count"
            )
