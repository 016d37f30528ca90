"""One assignment's marks in nbgrader's gradebook. What staff have entered is never written."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from datetime import UTC, datetime
from typing import TypeVar

from grader.judge.results import AdjustedResult, Entry, Result
from grader.store.folder import Course
from grader.store.gradebook.cells import read_cells
from grader.store.gradebook.duedates import copy_due, due_in_force
from grader.store.gradebook.holds import BY_STAFF, begin_hold, end_hold, is_marked
from grader.store.gradebook.late import Lateness
from grader.store.gradebook.tables import LEDGER, REMOVED, Key, Row, Tables

T = TypeVar("T")
Place = tuple[str, str]  # a notebook and a cell
# The work's digest with an automatic score, or a written answer's digests (in 0.1.0, just one).
Answer = list[object] | dict[str, str] | str
POINTS = "points"  # beside a submission's answers in the ledger: what each cell was worth then


class Gradebook:
    """Use it inside a transaction of `tables`, on at most a few hundred students at a time.

    With `only`, the class is that one student, and no classmate's row is read.
    """

    def __init__(
        self, course: Course, tables: Tables, assignment: str, only: str | None = None
    ) -> None:
        self.tables = tables
        self._scope = {} if only is None else {"student_id": only}
        self.cells = read_cells(tables, assignment)
        self._listed_due = course.deadline(assignment).due
        due = due_in_force(tables, self.cells.assignment, self._listed_due)
        self.lateness = Lateness(course, self.cells.assignment | {"duedate": due})

    def update_due_date(self) -> None:
        [assignment] = self.tables.select("assignment", id=self.cells.assignment["id"])
        copy_due(self.tables, assignment, self._listed_due)

    def ledger(self) -> dict[str, Row]:
        """By student, what the marks were last made from. It is committed with them."""
        students = {row["id"]: row["student_id"] for row in self._everybody()}
        rows = self.tables.select(LEDGER, **({"id": list(students)} if self._scope else {}))
        return {students[x["id"]]: x for x in rows if x["id"] in students}

    def record(
        self, results: Sequence[Result], ledger_rows: Mapping[str, Row], repeated: Set[str]
    ) -> dict[str, list[str]]:
        """Enter the automatic marks, and each student's row of the ledger.

        `repeated` has the students whose work is the same as at their last result.
        Returns, by student, the cells whose marks are reopened because their points changed.
        """
        self.tables.merge("student", ["id"], {(result["student"],): {} for result in results})
        submissions = self._submissions({x["student"]: {"timestamp": _naive(x)} for x in results})
        notebooks = self._notebooks(submissions)
        ids = [row["id"] for row in submissions.values()]
        aside = self.tables.select(REMOVED, submission=ids)
        restored = self._restore(aside, submissions, notebooks) if aside else set()
        before = {x["id"]: json.loads(x["written"]) for x in self.tables.select(LEDGER, id=ids)}
        known = self._rows("grade", self.cells.graded, notebooks)
        reopened = self._follow_holds(results, submissions, known, restored)
        points = {f"{x['notebook']}/{x['name']}": x["max_score"] for x in self.cells.graded}
        reweighted: dict[str, list[str]] = {}
        grades: dict[Key, Row] = {}
        comments: dict[Key, Row] = {}
        ledger: dict[Key, Row] = {}
        for result in results:
            student, submission = result["student"], submissions[result["student"]]["id"]
            noted = before.get(submission, {})
            old_points = _after_moves(noted.pop(POINTS, {}), self.cells.graded)
            earlier = _after_moves(noted, self.cells.graded)
            blank = {(x["notebook"], x["cell"]) for x in result["written"] if x["text"] is None}
            scores = dict.fromkeys(blank, 0.0)
            scores |= {(x["notebook"], x["cell"]): x["score"] for x in result["questions"].values()}
            graded, now = result["status"] == "graded", _answers(result)
            for cell in self.cells.graded:
                place, path = (cell["notebook"], cell["name"]), f"{cell['notebook']}/{cell['name']}"
                row, auto = known[student, *place], scores.get(place) if graded else None
                rewritten = graded and _rewritten(
                    earlier.get(path), now.get(path), student in repeated
                )
                # A mark of staff's stands until the answer under it changes.
                waiting = rewritten or row["needs_manual_grade"]
                if not is_marked(row):
                    waiting = auto is None
                elif row["manual_score"] is None:  # extra credit alone
                    waiting = graded and (auto is None or row["needs_manual_grade"])
                if _is_out_of_other_points(row, old_points.get(path), points[path]):
                    reweighted.setdefault(student, []).append(cell["name"])
                    waiting = True
                grades[row["notebook_id"], cell["id"]] = {
                    "auto_score": auto,
                    "needs_manual_grade": waiting or row["id"] in reopened,
                }
            for cell in self.cells.commented:
                said = "No response." if (cell["notebook"], cell["name"]) in blank else None
                comments[notebooks[student, cell["notebook"]]["id"], cell["id"]] = {
                    "auto_comment": said
                }
            answers = earlier | now if graded else now | earlier
            written = json.dumps({**answers, POINTS: old_points | points})
            ledger[(submission,)] = ledger_rows[student] | {"written": written}
        self.tables.merge("grade", ["notebook_id", "cell_id"], grades)
        self.tables.merge("comment", ["notebook_id", "cell_id"], comments)
        self.tables.merge(LEDGER, ["id"], ledger)
        return reweighted

    def adjusted(self, results: Sequence[Result]) -> list[AdjustedResult]:
        """Recorded results, with staff's marks and the late penalties that they call for now."""
        students = [result["student"] for result in results]
        submissions, names = self._recorded(students), self._names(students)
        entries = self._entries(submissions)
        adjusted = []
        for student, result in zip(students, results, strict=True):
            lost = self._lost(submissions[student], entries[student])
            penalties = {notebook: points or 0.0 for notebook, points in lost.items()}
            adjusted.append(AdjustedResult(result, names[student], entries[student], penalties))
        return adjusted

    def without_marks(self, results: Sequence[Result]) -> list[AdjustedResult]:
        """With each student's name and what the cells are worth, and nothing that was earned."""
        names = self._names([result["student"] for result in results])
        blank = {
            (cell["notebook"], cell["name"]): _entry(cell["max_score"], {}, {})
            for cell in self.cells.graded
        }
        return [AdjustedResult(x, names.get(x["student"], ""), blank, {}) for x in results]

    def update_penalties(self, students: Sequence[str]) -> None:
        """Write the late penalties where nbgrader's own commands read them."""
        submissions = self._recorded(students)
        entries = self._entries(submissions)
        updates: dict[Key, Row] = {}
        for student, submission in submissions.items():
            for notebook, points in self._lost(submission, entries[student]).items():
                key = submission["id"], self.cells.notebooks[notebook]["id"]
                updates[key] = {"late_submission_penalty": points}
        self.tables.merge(
            "submitted_notebook", ["assignment_id", "notebook_id"], updates, {"flagged": False}
        )

    def penalties(self) -> dict[str, float]:
        """The points that each student's lateness costs, as last written."""
        students = {row["id"]: row["student_id"] for row in self._everybody()}
        ids = [row["id"] for row in self.cells.notebooks.values()]
        lost: dict[str, float] = defaultdict(float)
        scope = {"assignment_id": list(students)} if self._scope else {}
        for row in self.tables.select("submitted_notebook", notebook_id=ids, **scope):
            if row["late_submission_penalty"]:
                lost[students[row["assignment_id"]]] += row["late_submission_penalty"]
        return {student: round(points, 6) for student, points in lost.items()}

    def not_yet_due(self, students: Iterable[str], now: datetime) -> set[str]:
        """Those of `students` whose own due date, with its grace period, is still to come."""
        granted = {row["student_id"]: row["extension"] for row in self._everybody()}
        return {
            student
            for student in students
            if self.lateness.is_open(
                {"student_id": student, "extension": granted.get(student)}, now
            )
        }

    def lateness_of(self, student: str, time: datetime | None) -> tuple[float, float]:
        """The seconds by which work of that time is late, and the share of full marks it loses."""
        timestamp = time and time.astimezone(UTC).replace(tzinfo=None)
        extension = self._recorded([student]).get(student, {}).get("extension")
        row = {"student_id": student, "extension": extension, "timestamp": timestamp}
        points = sum(cell["max_score"] for cell in self.cells.graded) or 1
        lost = self.lateness.penalty(row, points) or 0
        return max(0, self.lateness.seconds(row)), round(lost / points, 6)

    def late(self) -> set[str]:
        """The students whose work is late, or was penalised as late."""
        late = {x["student_id"] for x in self._everybody() if self.lateness.seconds(x) > 0}
        return late | self.penalties().keys()

    def _follow_holds(
        self,
        results: Sequence[Result],
        submissions: Mapping[str, Row],
        grades: Mapping[tuple[str, str, str], Row],
        restored: Set[str],
    ) -> Set[str]:
        """The ids of the grades that staff marked during a hold which these results end."""
        students = {row["id"]: student for student, row in submissions.items()}
        ledger = self.tables.select(LEDGER, id=list(students))
        before = {students[row["id"]] for row in ledger if row["status"] != "graded"}
        now = {result["student"] for result in results if result["status"] != "graded"}
        begun, ended = now - before, before - now
        begin_hold(self.tables, (row for key, row in grades.items() if key[0] in begun))
        # A mark that returns with its question was not typed during the hold.
        returned = (
            row for key, row in grades.items() if key[0] in before and row["id"] in restored
        )
        begin_hold(self.tables, (row for row in returned if not row["needs_manual_grade"]))
        return end_hold(self.tables, (row for key, row in grades.items() if key[0] in ended))

    def _restore(
        self, aside: list[Row], submissions: Mapping[str, Row], notebooks: Mapping[Place, Row]
    ) -> set[str]:
        """Give back staff's marks and comments on questions that have returned or moved.

        Returns the ids of the rows that got theirs back.
        """
        restored = set()
        waiting = {(x["submission"], x["kind"], x["cell"]): x for x in aside}
        for kind, cells in (("grade", self.cells.graded), ("comment", self.cells.commented)):
            rows = self._rows(kind, cells, notebooks)
            for (student, _, cell), row in rows.items():
                if kept := waiting.get((submissions[student]["id"], kind, cell)):
                    if all(row[column] is None for column in BY_STAFF[kind]):
                        self.tables.merge(kind, ["id"], {(row["id"],): json.loads(kept["entered"])})
                        restored.add(row["id"])
                    self.tables.delete(REMOVED, id=kept["id"])
        return restored

    def _everybody(self) -> list[Row]:
        assignment = self.cells.assignment["id"]
        return self.tables.select("submitted_assignment", assignment_id=assignment, **self._scope)

    def _recorded(self, students: Sequence[str]) -> dict[str, Row]:
        rows = self.tables.select(
            "submitted_assignment",
            assignment_id=self.cells.assignment["id"],
            student_id=list(students),
        )
        return {row["student_id"]: row for row in rows}

    def _names(self, students: list[str]) -> dict[str, str]:
        return {row["id"]: _name(row) for row in self.tables.select("student", id=students)}

    def _entries(self, submissions: Mapping[str, Row]) -> dict[str, dict[Place, Entry]]:
        """By student. A cell that was added since they were graded waits for a mark."""
        students = {row["id"]: student for student, row in submissions.items()}
        # nbgrader's indexes start with the issued notebook or cell, so those are named too.
        notebooks = self.tables.select(
            "submitted_notebook",
            notebook_id=[row["id"] for row in self.cells.notebooks.values()],
            assignment_id=list(students),
        )
        owners = {row["id"]: students[row["assignment_id"]] for row in notebooks}

        def rows_of(table: str, cells: list[Row]) -> dict[tuple[str, str], Row]:
            ids = [cell["id"] for cell in cells]
            rows = self.tables.select(table, cell_id=ids, notebook_id=list(owners))
            return {(owners[row["notebook_id"]], row["cell_id"]): row for row in rows}

        grades = rows_of("grade", self.cells.graded)
        comments = rows_of("comment", self.cells.commented)
        graded = {(cell["notebook"], cell["name"]): cell for cell in self.cells.graded}
        commented = {(cell["notebook"], cell["name"]): cell for cell in self.cells.commented}

        def entry(student: str, place: Place) -> Entry:
            comment: Row = {}
            if place in commented:
                comment = comments.get((student, commented[place]["id"]), {})
            if place not in graded:
                return _entry(0.0, {}, comment)
            grade = grades.get((student, graded[place]["id"]), {"needs_manual_grade": True})
            return _entry(graded[place]["max_score"], grade, comment)

        order = list(self.cells.notebooks)
        places = [
            place
            for cells in (commented, graded)
            for place in sorted(cells, key=lambda place: order.index(place[0]))
        ]
        return {x: {place: entry(x, place) for place in dict.fromkeys(places)} for x in submissions}

    def _lost(self, submission: Row, entries: Mapping[Place, Entry]) -> dict[str, float | None]:
        """By notebook, what lateness costs. None is nbgrader's value for no penalty."""
        scores = dict.fromkeys(self.cells.notebooks, 0.0)
        for (notebook, _), entry in entries.items():
            scores[notebook] += entry.score
        return {name: self.lateness.penalty(submission, score) for name, score in scores.items()}

    def _submissions(self, values: Mapping[str, Row]) -> dict[str, Row]:
        rows = {(self.cells.assignment["id"], student): row for student, row in values.items()}
        merged = self.tables.merge("submitted_assignment", ["assignment_id", "student_id"], rows)
        return {student: row for (_, student), row in merged.items()}

    def _notebooks(self, submissions: Mapping[str, Row]) -> dict[Place, Row]:
        keys = {
            (student, name): (submission["id"], notebook["id"])
            for student, submission in submissions.items()
            for name, notebook in self.cells.notebooks.items()
        }
        rows: dict[Key, Row] = {key: {} for key in keys.values()}
        merged = self.tables.merge(
            "submitted_notebook", ["assignment_id", "notebook_id"], rows, {"flagged": False}
        )
        return {place: merged[key] for place, key in keys.items()}

    def _rows(
        self, table: str, cells: list[Row], notebooks: Mapping[Place, Row]
    ) -> dict[tuple[str, str, str], Row]:
        """By student, notebook and cell, the rows of `table`, which are made if missing."""
        keys = {
            (student, name, cell["name"]): (notebook["id"], cell["id"])
            for (student, name), notebook in notebooks.items()
            for cell in cells
            if cell["notebook"] == name
        }
        new = {"needs_manual_grade": True} if table == "grade" else {}
        merged = self.tables.merge(
            table, ["notebook_id", "cell_id"], {key: {} for key in keys.values()}, new
        )
        return {place: merged[key] for place, key in keys.items()}


def enrol(tables: Tables, names: Mapping[str, str]) -> None:
    """Add students, and give a name to those that have none."""
    with tables.transaction():
        rows = tables.merge("student", ["id"], {(student,): {} for student in names})
        named = {k: {"last_name": names[k[0]] or None} for k, row in rows.items() if not _name(row)}
        tables.merge("student", ["id"], named)


def _entry(max_score: float, grade: Row, comment: Row) -> Entry:
    return Entry(
        max_score,
        auto=grade.get("auto_score"),
        manual=grade.get("manual_score"),
        extra=grade.get("extra_credit") or 0.0,
        waiting=grade.get("needs_manual_grade", False),
        comment=comment.get("manual_comment") or "",
    )


def _answers(result: Result) -> dict[str, Answer]:
    """By notebook and cell, what a mark of staff's would be given for."""
    content = result["content"][:16]
    answers: dict[str, Answer] = {
        f"{x['notebook']}/{x['cell']}": [content, x["score"]] for x in result["questions"].values()
    }
    for x in result["written"]:
        answers[f"{x['notebook']}/{x['cell']}"] = {
            "words": _digest(x["text"]),
            "exhibits": x.get("exhibits", ""),
            "content": content,
        }
    return answers


def _is_out_of_other_points(grade: Row, before: float | None, now: float) -> bool:
    """0.1.0 did not note the points, and then only a mark above them shows that they changed."""
    if grade["manual_score"] is None:
        return False
    return bool(grade["manual_score"] > now) if before is None else before != now


def _after_moves(answers: dict[str, T], cells: list[Row]) -> dict[str, T]:
    """An answer follows its cell to another notebook, as staff's mark on it does."""
    paths = {cell["name"]: f"{cell['notebook']}/{cell['name']}" for cell in cells}
    present = {f"{cell['notebook']}/{cell['name']}" for cell in cells}
    stayed = {path: answer for path, answer in answers.items() if path in present}
    moved = {paths.get(x.partition("/")[2], x): answers[x] for x in answers if x not in present}
    return moved | stayed


def _rewritten(before: Answer | None, now: Answer | None, repeated: bool) -> bool:
    """Whether an answer has new words, or new work has changed its exhibits or automatic score.

    Outputs may differ between two runs of the same work, and that reopens no mark.
    """
    match before, now:
        case list(), list():
            return all(x != y for x, y in zip(before, now, strict=True))
        case dict(), dict():
            changed = {key for key in now if before[key] != now[key]}
            return "words" in changed or changed == {"exhibits", "content"}
        case str(), dict():
            return before != now["words"] or bool(now["exhibits"] and not repeated)
    return None not in (before, now)


def _digest(text: str | None) -> str:
    return hashlib.sha256(" ".join((text or "").split()).encode()).hexdigest()[:16]


def _naive(result: Result) -> datetime | None:
    stamp = result["timestamp"]
    return datetime.fromisoformat(stamp).replace(tzinfo=None) if stamp else None


def _name(student: Row) -> str:
    return " ".join(filter(None, (student["first_name"], student["last_name"])))
