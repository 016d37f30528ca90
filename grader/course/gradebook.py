"""One assignment's marks in nbgrader's gradebook. What staff have entered is never written."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime

from grader.course.cellbook import read_cells
from grader.course.folder import Course
from grader.course.late import Lateness
from grader.course.tables import LEDGER, Key, Row, Tables
from grader.judge.results import Entry, Result, Standing

Place = tuple[str, str]  # a notebook and a cell


class Gradebook:
    """Use it inside a transaction of `tables`, on at most a few hundred students at a time."""

    def __init__(self, course: Course, tables: Tables, assignment: str) -> None:
        self.tables = tables
        self.cells = read_cells(tables, assignment)
        self.lateness = Lateness(course, self.cells.assignment)

    def ledger(self) -> dict[str, Row]:
        """By student, our own note of what was last graded. It is committed with the marks."""
        students = {row["id"]: row["student_id"] for row in self._everybody()}
        return {students[x["id"]]: x for x in self.tables.select(LEDGER) if x["id"] in students}

    def record(self, results: Sequence[Result], notes: Mapping[str, Row]) -> None:
        """Enter the automatic marks, and each student's note for the ledger."""
        self.tables.merge("student", ["id"], {(result["student"],): {} for result in results})
        submissions = self._submissions({x["student"]: {"timestamp": _naive(x)} for x in results})
        notebooks = self._notebooks(submissions)
        ids = [row["id"] for row in submissions.values()]
        before = {x["id"]: json.loads(x["written"]) for x in self.tables.select(LEDGER, id=ids)}
        known = self._rows("grade", self.cells.graded, notebooks, {"needs_manual_grade": True})
        grades: dict[Key, Row] = {}
        comments: dict[Key, Row] = {}
        ledger: dict[Key, Row] = {}
        for result in results:
            student, submission = result["student"], submissions[result["student"]]["id"]
            earlier = before.get(submission, {})
            texts = {f"{x['notebook']}/{x['cell']}": _digest(x["text"]) for x in result["written"]}
            blank = {(x["notebook"], x["cell"]) for x in result["written"] if x["text"] is None}
            scores = dict.fromkeys(blank, 0.0)
            scores |= {(x["notebook"], x["cell"]): x["score"] for x in result["questions"].values()}
            graded = result["status"] == "graded"
            for cell in self.cells.graded:
                place, path = (cell["notebook"], cell["name"]), f"{cell['notebook']}/{cell['name']}"
                row = known[student, *place]
                rewritten = earlier.get(path, texts.get(path)) != texts.get(path)
                auto = scores.get(place) if graded else None
                waiting = _waits(row, auto, prose=path in texts, rewritten=graded and rewritten)
                grades[row["notebook_id"], cell["id"]] = {
                    "auto_score": auto,
                    "needs_manual_grade": waiting,
                }
            for cell in self.cells.commented:
                said = "No response." if (cell["notebook"], cell["name"]) in blank else None
                comments[notebooks[student, cell["notebook"]]["id"], cell["id"]] = {
                    "auto_comment": said
                }
            ledger[(submission,)] = notes[student] | {
                "written": json.dumps(texts if graded else earlier)
            }
        self.tables.merge("grade", ["notebook_id", "cell_id"], grades)
        self.tables.merge("comment", ["notebook_id", "cell_id"], comments)
        self.tables.merge(LEDGER, ["id"], ledger)

    def standings(self, results: Sequence[Result]) -> list[Standing]:
        """The recorded results as they stand now. Late penalties are brought up to date."""
        students = [result["student"] for result in results]
        submissions = self._submissions({student: {} for student in students})
        notebooks = self._notebooks(submissions)
        grades = self._rows("grade", self.cells.graded, notebooks, {"needs_manual_grade": True})
        comments = self._rows("comment", self.cells.commented, notebooks, {})
        worth = {(cell["notebook"], cell["name"]): cell["max_score"] for cell in self.cells.graded}
        entries: dict[str, dict[Place, Entry]] = defaultdict(dict)
        for key in {**comments, **grades}:
            student, notebook, name = key
            grade = grades.get(key, {})
            entries[student][notebook, name] = Entry(
                worth.get((notebook, name), 0.0),
                grade.get("auto_score"),
                grade.get("manual_score"),
                grade.get("extra_credit") or 0.0,
                grade.get("needs_manual_grade", False),
                comments.get(key, {}).get("manual_comment") or "",
            )
        penalties: dict[str, dict[str, float]] = defaultdict(dict)
        updates: dict[Key, Row] = {}
        for (student, notebook), row in notebooks.items():
            score = sum(x.score for (name, _), x in entries[student].items() if name == notebook)
            lost = self.lateness.penalty(submissions[student], score)
            updates[(row["id"],)] = {"late_submission_penalty": lost}
            penalties[student][notebook] = lost or 0.0
        self.tables.merge("submitted_notebook", ["id"], updates)
        names = {x["id"]: _name(x) for x in self.tables.select("student", id=students)}
        return [
            Standing(result, names[student], entries[student], penalties[student])
            for student, result in zip(students, results, strict=True)
        ]

    def late(self) -> set[str]:
        """The students whose work is late, or was penalised as late."""
        ids = [row["id"] for row in self.cells.notebooks.values()]
        notebooks = self.tables.select("submitted_notebook", notebook_id=ids)
        penalised = {row["assignment_id"] for row in notebooks if row["late_submission_penalty"]}
        rows = self._everybody()
        return {
            x["student_id"] for x in rows if x["id"] in penalised or self.lateness.seconds(x) > 0
        }

    def _everybody(self) -> list[Row]:
        return self.tables.select("submitted_assignment", assignment_id=self.cells.assignment["id"])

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
        self, table: str, cells: list[Row], notebooks: Mapping[Place, Row], new: Row
    ) -> dict[tuple[str, str, str], Row]:
        """By student, notebook and cell, the rows of `table`, which are made if missing."""
        keys = {
            (student, name, cell["name"]): (notebook["id"], cell["id"])
            for (student, name), notebook in notebooks.items()
            for cell in cells
            if cell["notebook"] == name
        }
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


def _waits(row: Row, auto: float | None, *, prose: bool, rewritten: bool) -> bool:
    """Whether a cell needs a person. A mark of theirs stands until the answer under it changes."""
    if row["manual_score"] is None:
        return auto is None
    return rewritten or (row["needs_manual_grade"] and (prose or auto is None))


def _digest(text: str | None) -> str:
    return hashlib.sha256(" ".join((text or "").split()).encode()).hexdigest()[:16]


def _naive(result: Result) -> datetime | None:
    stamp = result["timestamp"]
    return datetime.fromisoformat(stamp).replace(tzinfo=None) if stamp else None


def _name(student: Row) -> str:
    return " ".join(filter(None, (student["first_name"], student["last_name"])))
