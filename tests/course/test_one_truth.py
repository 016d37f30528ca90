"""After any history, the export is blank or what a fresh, forced run gives, and nothing is lost."""

import contextlib
import itertools
import json
import shutil
import zipfile

from hypothesis import Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from grader.store.folder import Course
from tests.term import Term, forget_questions, new_term, with_picture

STUDENTS = ("ada", "bob")
EARLY, LATE = "2027-03-01 12:00:00.000000 UTC", "2027-03-03 12:00:00.000000 UTC"
WRONG = "def leaf_value(values):\n    return 0"
# Each is made, or undone if it was made before.
EDITS = {
    "setup cell": ("questions/scale.py", "unit = 1", "unit = 2"),
    "module": ("questions/factors.py", "1", "2"),
    "data file": ("source/trees/data.txt", "1", "2"),
    "points": ("questions/leaf.py", "points=2)", "points=3)"),
    "wording": ("questions/leaf.py", "A leaf holds", "A node holds"),
    "question": ("course.toml", '"leaf"]', '"spare"]'),
    "notebook's name": ("course.toml", "exercises =", "sums ="),
    "due date": ("course.toml", "03-01 23:59", "03-02 23:59"),
}
DECISIONS = (["--accept"], ["--variant", "own"], ["--variant", "carried"], ["--on-time"])
MADE_AGAIN = ("autograded", "feedback", "reports", "variants", ".grader/built")

students = st.sampled_from(STUDENTS)
attempts = st.fixed_dictionaries(
    {
        "essay": st.sampled_from(["Words.", "Other words.", "YOUR ANSWER HERE", "white", "red"]),
        "is_wrong": st.booleans(),
        "is_borrowed": st.sampled_from([False, False, False, True]),
        "time": st.sampled_from([EARLY, LATE]),
    }
)


class Life(RuleBasedStateMachine):
    def __init__(self, term, thorough):
        super().__init__()
        self.term, self.root, self.thorough = term, term.root, thorough
        self.uploads = itertools.count(1)
        self.essays = {}  # by student, the one in submitted/
        self.shown = {}  # the one that Formgrader shows
        self.marks = {}  # staff's score, and the essay that it was for
        self.kept = {}  # by student, the contents of files that must be somewhere
        self.is_built, self.is_stale = True, False  # so that few steps are idle

    def teardown(self):
        forget_questions()

    @initialize(personal=st.booleans())
    def start_in_mid_term(self, personal):
        self.term.set_deadline()
        self.term.add_scale()
        if personal:
            self.term.issue(*STUDENTS)
        self.secret = (self.root / ".grader/secret").read_bytes()
        for student, essay in zip(STUDENTS, ("white", "YOUR ANSWER HERE"), strict=True):
            self.resubmit(student, {"essay": essay, "time": EARLY}, then_grade=False)
        self.autograde()
        self.mark("ada", 3)

    @rule(name=st.sampled_from(list(EDITS)), then=st.sets(st.sampled_from(["build", "autograde"])))
    def edit(self, name, then):
        file, one, other = EDITS[name]
        is_made = one not in (self.root / file).read_text()
        self.term.change(file, *((other, one) if is_made else (one, other)))
        self.is_built = False
        forget_questions()
        for step in sorted(then, reverse=True):
            getattr(self, step)()

    @precondition(lambda self: not self.is_built)
    @rule()
    def build(self):
        self.is_built = True
        self._drawing("build")

    @rule(student=students)
    def issue_a_variant(self, student):
        (self.root / "roster.csv").write_text(f"id\n{student}")
        self._drawing("variants", "trees", "--roster", "roster.csv")

    @precondition(lambda self: self.is_stale)
    @rule()
    def autograde(self):
        self.term.grader("autograde", "trees")
        self.shown |= self.essays
        assert "needs autograding" not in self.term.grader("export", "trees")

    @rule(student=students, attempt=attempts, then_grade=st.booleans())
    def resubmit(self, student, attempt, then_grade):
        shutil.rmtree(self.root / "submitted" / student, ignore_errors=True)
        self.term.submit(student, self._work(student, **attempt), at=attempt["time"])
        self.essays[student] = attempt["essay"]
        self.kept[student] = self._notebooks(student, "submitted", "attempts")
        if then_grade:
            self.autograde()

    @rule(student=students, attempt=attempts)
    def import_a_download(self, student, attempt):
        work = {x: json.dumps(each) for x, each in self._work(student, **attempt).items()}
        with zipfile.ZipFile(self.root / "download.zip", "w") as archive:
            for name, text in work.items():
                archive.writestr(f"{student}/{name}", text)
        (self.root / "times.csv").write_text(f"id,time\n{student},{attempt['time']}")
        self.term.grader("import", "trees", "download.zip", "--times", "times.csv")
        if {x.encode() for x in work.values()} <= self._notebooks(student, "submitted"):
            self.essays[student] = attempt["essay"]

    @rule(student=students)
    def rename_a_file(self, student):
        path = min((self.root / "submitted" / student / "trees").glob("*.ipynb"))
        path.rename(path.with_name(f"upload {next(self.uploads)}.ipynb"))

    @rule(student=students, score=st.integers(1, 4))
    def mark(self, student, score):
        if (student, "leaf_text") in self.term.gradebook():
            self.term.mark(student, score)
            self.marks[student] = score, self.shown[student]

    @rule(student=students, decision=st.sampled_from(DECISIONS))
    def settle(self, student, decision):
        self.term.grader("settle", "trees", student, *decision)
        self.shown[student] = self.essays[student]

    @precondition(lambda self: self.thorough)  # importing nbgrader alone takes seconds
    @rule(student=students)
    def press_autograde_and_generate_feedback(self, student):
        from nbgrader.apps import NbGraderAPI
        from nbgrader.coursedir import CourseDirectory

        config = Course(self.root).config
        config.Exchange.root = str(self.root.with_name("exchange"))
        with contextlib.chdir(self.root):
            api = NbGraderAPI(CourseDirectory(config=config, root=str(self.root)), config=config)
            for button in (api.autograde, api.generate_feedback):
                said = button("trees", student)
                assert said["success"], said
        self.shown[student] = self.essays[student]
        assert f"{student} (needs autograding)" not in self.term.grader("export", "trees")

    @rule(lacking=st.sets(st.sampled_from([*MADE_AGAIN, ".grader/secret"]), min_size=1))
    def clone(self, lacking):
        with self._copy(lacking, keep=True):
            self.is_built = False

    @invariant()
    def the_export_is_blank_or_that_of_a_fresh_run(self):
        final = {x: total for x, total in self.term.totals().items() if total is not None}
        self.is_stale = "needs autograding" in (self.root / "reports/trees/grades.csv").read_text()
        if final:
            with self._copy(MADE_AGAIN) as copy:
                copy.grader("autograde", "trees", "--force")
                assert final.items() <= copy.totals().items()
        for student in final.keys() & self.marks.keys():
            if (student, "leaf_text") in self.term.gradebook():
                assert self.marks[student][1] == self.essays[student], "final for unread work"

    @invariant()
    def nothing_of_a_persons_is_lost(self):
        for student, files in self.kept.items():
            assert files <= self._notebooks(student, "submitted", "attempts")
        aside = dict(
            self.term.sql("""
                SELECT student_id, json_extract(entered, '$.manual_score')
                FROM exact_grader_removed r JOIN submitted_assignment a ON a.id = r.submission
                WHERE kind = 'grade'""")
        )
        rows = self.term.gradebook()
        for student, (score, _) in self.marks.items():
            assert (rows.get((student, "leaf_text"), (0, None))[1] or aside[student]) == score

    def _work(self, student, essay, time, is_wrong=False, is_borrowed=False):
        owner = STUDENTS[STUDENTS.index(student) - is_borrowed]
        answers = self.term.scaled(owner) | ({"leaf_value": WRONG} if is_wrong else {})
        work = self.term.work(owner, leaf_text=essay, **answers)
        return with_picture(work, essay) if essay in ("white", "red") else work

    def _notebooks(self, student, *folders):
        files = self.term.files(*folders)
        return {files[x] for x in files if student in x.split("/") and x.endswith(".ipynb")}

    def _drawing(self, *command):
        """A command that may need the secret. If a clone lacks it, staff do as they are told."""
        secret = self.root / ".grader/secret"
        if not secret.exists() and "secret" in self.term.register():
            said = self.term.grader(*command, fails=None)
            assert not secret.exists()
            if "Restore that file" not in said:
                return
            secret.write_bytes(self.secret)
        self.term.grader(*command)
        self.secret = secret.read_bytes() if secret.exists() else self.secret

    @contextlib.contextmanager
    def _copy(self, lacking, keep=False):
        """It stands in the course's place, where the running sandbox can serve it."""
        original = self.root.rename(self.root.with_name("original"))
        left_out = {original / name for name in lacking}
        shutil.copytree(
            original,
            self.root,
            ignore=lambda folder, names: [x for x in names if original / folder / x in left_out],
            copy_function=shutil.copy,
        )
        forget_questions()
        try:
            yield Term(self.root)
        finally:
            shutil.rmtree(original if keep else self.root)
            if not keep:
                original.rename(self.root)


def test_one_truth_after_any_history(tmp_path_factory, thorough):
    histories, steps = (12, 20) if thorough else (1, 4)
    limits = settings(max_examples=histories, stateful_step_count=steps, phases=[Phase.generate])
    life = seed(0)(lambda: Life(new_term(tmp_path_factory), thorough))
    run_state_machine_as_test(life, settings=limits)
