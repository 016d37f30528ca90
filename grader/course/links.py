"""`grader links`: make, replace and revoke the personal links to the course's site."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import urlsplit

from filelock import FileLock

from grader import files
from grader.errors import GraderError
from grader.lms.sheets import label, read_sheet
from grader.spreadsheet import as_text, csv_text
from grader.store.folder import Course
from grader.store.gradebook.marks import enrol
from grader.store.gradebook.tables import Tables
from grader.store.ids import composed
from grader.store.settings import did_you_mean
from grader.store.sign_in import Links, Person, cookie_for, new_token, stored_digest, tokens_in
from grader.store.text import decode, read_bytes

COLUMNS = ("id", "name", "link")


@dataclass(frozen=True)
class AddedColumn:
    """One that staff added to links.csv, such as the addresses for their mail merge."""

    heading: str
    cells: dict[str, str]  # by student


@dataclass
class LinkChanges:
    """Changes to who may sign in. `changing_links` saves all of them or none."""

    links: Links
    tokens: dict[str, str]  # by digest: those of links.csv, and the new ones
    new: dict[str, str] = field(default_factory=dict)  # links, by id

    def enrol(self, roster: Mapping[str, str]) -> None:
        """Only those who never had a link get one."""
        for student, name in roster.items():
            known = self.links.people.get(student)
            if known is None:
                self._issue(Person(student, name))
            elif known.is_staff:
                raise GraderError(
                    f"{student} is on the roster, but has a staff link. Take them off the roster."
                )
            else:
                self.links.people[student] = replace(known, name=name or known.name)

    def add_staff(self, name: str) -> str:
        """This and the next two return the person's id as it is stored."""
        name = composed(name.strip())
        known = self.links.people.get(name)
        if not (name and name.isprintable()):
            raise GraderError(f"{name!r} cannot name a member of staff. Use their name or login.")
        if known is None:
            self._issue(Person(name, name, is_staff=True))
        elif not known.is_staff:
            raise GraderError(f"{name} is a student's id. Give the staff link another name.")
        return name

    def renew(self, person: str) -> str:
        self._issue(known := self._known(person))
        return known.id

    def revoke(self, person: str) -> str:
        """The person stays listed, so that an old roster does not let them in again."""
        known = self._known(person)
        self.links.people[person] = replace(known, digest="")
        self.new.pop(known.id, None)
        return known.id

    def not_in(self, roster: Mapping[str, str]) -> list[str]:
        return [x.id for x in self.links.students if x.id not in roster]

    def revoked_in(self, roster: Mapping[str, str]) -> list[str]:
        return [x for x in roster if not self.links.people[x].digest]

    def link_of(self, person: Person) -> str:
        """Empty if the link has left links.csv, as nothing else holds it."""
        token = self.tokens.get(person.digest)
        return self.links.link(token) if token else ""

    def _issue(self, person: Person) -> None:
        if not self.links.url:
            raise GraderError("Give the site's address, as in --url https://ml.example.edu.")
        token = new_token()
        person = self.links.people[person.id] = replace(person, digest=_digest_of(token))
        self.tokens[person.digest] = token
        self.new[person.id] = self.links.link(token)

    def _known(self, person: str) -> Person:
        if person not in self.links.people:
            fix = did_you_mean(person, list(self.links.people))
            raise GraderError(
                f"{person!r} has no link. {fix or 'Give an id from the roster, or a staff name.'}"
            )
        return self.links.people[person]


@contextmanager
def changing_links(course: Course, url: str | None = None) -> Iterator[LinkChanges]:
    """It has a lock of its own, so that revoking a link never waits for a class to be graded."""
    course.prepare_to_write()
    with FileLock(course.private / "links.lock", mode=0o660):
        links, sheet = Links(course), sheet_path(course)
        if url is not None:
            links.url = _site_address(url)
        changes = LinkChanges(links, {_digest_of(x): x for x in _tokens_in_sheet(sheet)})
        added = _added_columns(sheet, links, course.settings.encoding)
        yield changes
        # The sheet comes first: after a kill between the two, the next run makes the links again.
        if links.students or sheet.exists():
            _write_sheet(sheet, changes, added)
        links.save()
    if names := {x.id: x.name for x in links.students if x.name}:
        enrol(Tables(course.db_url), names)  # feedback and exports take names from the gradebook


def sheet_path(course: Course) -> Path:
    return course.root / "reports" / "links.csv"


def _write_sheet(sheet: Path, changes: LinkChanges, added: list[AddedColumn]) -> None:
    rows = [[*COLUMNS, *(column.heading for column in added)]]
    for student in changes.links.students:
        ours = [as_text(student.id), as_text(student.name), changes.link_of(student)]
        rows.append([*ours, *(column.cells.get(student.id, "") for column in added)])
    files.write(sheet, "\ufeff" + csv_text(rows), mode=0o600)


def _added_columns(path: Path, links: Links, encoding: str | None) -> list[AddedColumn]:
    """A row is the student's whose link it holds, or else whose id."""
    if not path.exists():
        return []
    sheet = read_sheet(path, is_header=lambda row: "id" in row.labels, encoding=encoding)
    if sheet is None:
        return []
    owners = {x.digest: x.id for x in links.students}
    rows = {}
    for row in sheet.rows:
        linked = (owners.get(_digest_of(x)) for x in tokens_in(" ".join(row.cells)))
        rows[next(filter(None, linked), row.cells[sheet.column("id") or 0])] = row
    return [
        AddedColumn(heading, {student: row.cells[at] for student, row in rows.items()})
        for at, heading in enumerate(sheet.header.cells)
        if label(heading) not in COLUMNS
    ]


def _tokens_in_sheet(sheet: Path) -> list[str]:
    """A token tells whose it is, so it does not matter what a spreadsheet has done to the ids."""
    return tokens_in(decode(read_bytes(sheet), sheet).content) if sheet.exists() else []


def _digest_of(token: str) -> str:
    return stored_digest(cookie_for(token))


def _site_address(url: str) -> str:
    url = url.strip().rstrip("/")
    try:
        parts = urlsplit(url)
        whole = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        whole = False
    if not whole or "@" in url or " " in url or not url.isprintable():
        raise GraderError(f"{url!r} is not a site's address. Write it as https://ml.example.edu.")
    if url.partition("://")[2] != parts.netloc:
        raise GraderError(
            f"{url} has a path. The site needs a host name or a port of its own, as in "
            f"{parts.scheme}://{parts.netloc}, because pages that share one can read each other."
        )
    return url
