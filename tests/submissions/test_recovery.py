"""Damaged notebooks, graded for real."""

import copy
import tempfile
from pathlib import Path

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from grader import files
from grader.course.assignments import assignment_of
from grader.grading.assess import assess
from grader.grading.records import Submission
from grader.store.folder import Course
from grader.store.issued import IssuedVariants
from grader.submissions.finding import find_notebooks
from grader.submissions.gathering import gather
from tests.classroom import edited
from tests.submissions import damage
from tests.submissions.damage import EDITS, PROSE, SAVES, having, own, saved, validate, worked

# Some answers are wrong or blank, so that damage can be seen to gain nothing either.
SLIPS = {
    "tasks": {"knn_predict": "def knn_predict(train_X, train_y, x, k):\n    return train_y[0]"},
    "exercises": {"ex4": "ex4_variance = 0.8\nex4_limit = 1.2\nex4_bias = ..."},
}
TEXT = PROSE.format("ex7_text")


class Desk:
    """Takes a folder of files all the way to its result, short of the gradebook."""

    def __init__(self, room):
        course = Course(room.root)
        self.assignment = assignment_of(course, "trees", confine=True)
        self.variants = dict.fromkeys(SLIPS, IssuedVariants(course, "trees").own("ada"))
        self.clean = {name: worked(room, name, **SLIPS[name]) for name in SLIPS}
        self.blank = room.notebook("exercises", "release")
        self.marks = {name: marks(self.result(x)) for name, x in self.clean.items()}

    def result(self, notebook, name="work.ipynb", **options):
        with tempfile.TemporaryDirectory() as folder:
            files.write(Path(folder, name), saved(notebook, name, **options))
            found = find_notebooks(gather(Path(folder)), self.assignment.issued)
        submission = Submission(
            student="ada",
            notebooks=found.notebooks,
            files=found.files,
            variants=self.variants,
            elsewhere=found.elsewhere,
        )
        graded = assess(self.assignment, submission)
        assert found.notebooks and found.reasons + graded.reasons == []
        for name in found.notebooks:
            validate(graded.notebooks[name])
        return vars(graded) | {"notices": found.notices + graded.notices}


def marks(result):
    parts = {k: x for q in result["questions"].values() for k, x in q["parts"].items()}
    scores = {q: (x["score"], x["max_score"]) for q, x in result["questions"].items()}
    return (
        scores,
        {k: x["verdict"] for k, x in parts.items()},
        [x["text"] for x in result["written"]],
    )


def cell(notebook, name):
    return next(x for x in notebook["cells"] if x.get("id") == name)


@pytest.fixture(scope="module")
def desk(built_course, tmp_path_factory):
    return Desk(damage.new_classroom(built_course, tmp_path_factory))


def test_the_clean_work_is_partly_right(desk):
    lost = {q for name in SLIPS for q, (x, most) in desk.marks[name][0].items() if 0 < x < most}
    assert desk.marks["tasks"][0]["best_split"][0] > 0 and "ex4" in lost
    assert desk.marks["exercises"][2][0] == TEXT


@pytest.mark.parametrize("name", SLIPS)
def test_any_mix_of_harmless_damage_leaves_marks_and_written_answers_unchanged(desk, name, seeds):
    @settings(max_examples=len(seeds) // 2, phases=[Phase.generate])  # shrinking takes minutes
    @given(st.data())
    def holds(data):
        notebook = copy.deepcopy(desk.clean[name])
        for change in data.draw(st.lists(st.sampled_from(list(EDITS)), min_size=2, max_size=8)):
            if cells := having(notebook, *EDITS[change]):
                chosen = cells[data.draw(st.integers(0, len(cells) - 1))]
                damage.edit(notebook, change, chosen)
        for save in data.draw(st.lists(st.sampled_from(SAVES), unique=True, max_size=3)):
            save(notebook)
        result = desk.result(
            notebook,
            data.draw(st.sampled_from(damage.NAMES)).format(name),
            encoding=data.draw(st.sampled_from(damage.ENCODINGS)),
            newline=data.draw(st.sampled_from(["\n", "\r\n"])),
            listed=data.draw(st.booleans()),
        )
        assert marks(result) == desk.marks[name]

    holds()


@pytest.mark.parametrize(
    ("change", "target", "notice"),
    [
        (damage.duplicate, "gini", "gini appears 2 times"),
        (damage.split, "best_split", "best_split appears 2 times"),
        (damage.move_to_top, "best_split", "not in the order"),
        (damage.move_to_end, "gini", "not in the order"),
        (damage.retype, "gini", "lost their labels"),
        (damage.switch_type, "gini", "run as code"),
        (damage.delete, "gini_check", "put back: gini_check"),
        (damage.delete, "setup", "put back: setup"),
        (damage.add_a_print, "gini_check", "gini_check was not as issued"),
        (damage.switch_type, "gini_check", "gini_check was not as issued"),
    ],
)
def test_a_repair_keeps_the_marks_and_leaves_a_notice(desk, change, target, notice):
    notebook = copy.deepcopy(desk.clean["tasks"])
    damage.edit(notebook, change, cell(notebook, target))
    result = desk.result(notebook)
    assert marks(result) == desk.marks["tasks"]
    assert notice in "\n".join(result["notices"])


@pytest.mark.parametrize("name", SLIPS)
def test_cells_without_any_label_are_known_by_their_content(desk, name):
    notebook = copy.deepcopy(desk.clean[name])
    damage.no_metadata(notebook)
    damage.no_cell_ids(notebook)
    result = desk.result(notebook)
    assert marks(result) == desk.marks[name]
    assert "lost their labels" in "\n".join(result["notices"])


@pytest.mark.parametrize("save", SAVES)
def test_another_editors_file_needs_no_repair(desk, save):
    notebook = copy.deepcopy(desk.clean["tasks"])
    save(notebook)
    result = desk.result(notebook, "tasks.ipynb")
    assert marks(result) == desk.marks["tasks"]
    assert result["notices"] == ["exercises.ipynb is missing, so its questions earn nothing."]


@pytest.mark.parametrize("minor", range(6))
def test_every_minor_format_is_read_with_a_byte_order_mark_and_crlf(desk, minor):
    notebook = desk.clean["tasks"] | {"nbformat_minor": minor}
    result = desk.result(notebook, encoding="utf-8-sig", newline="\r\n", listed=minor % 2)
    assert marks(result) == desk.marks["tasks"]


def test_edited_points_change_nothing(desk):
    notebook = copy.deepcopy(desk.clean["tasks"])
    damage.edit(notebook, damage.raise_points, cell(notebook, "gini_check"))
    assert marks(desk.result(notebook)) == desk.marks["tasks"]


def test_an_edited_locked_cell_runs_but_our_data_wins(desk):
    setup = "import math as m\nFraction = lambda top, bottom: 0"
    answer = "ex2_gini_a = Fraction(3, 16)\nex2_gini_b = m.sqrt(49) / 16"
    verdicts = marks(desk.result(edited(desk.blank, setup=setup, ex2=answer)))[1]
    assert verdicts["ex2_gini_a"] == verdicts["ex2_gini_b"] == "correct"


def test_of_two_copies_of_an_answer_the_later_wins(desk):
    for first, second, verdict in (("1.2", "9", "wrong"), ("9", "1.2", "correct")):
        notebook = edited(desk.blank, ex4=f"ex4_limit = {first}")
        copied = cell(notebook, "ex4") | {"source": f"ex4_limit = {second}"}
        notebook["cells"].append(copied)
        assert marks(desk.result(notebook))[1]["ex4_limit"] == verdict


def test_a_copy_of_a_later_answer_does_not_spoil_an_earlier_one(desk):
    source = cell(desk.clean["tasks"], "best_split")["source"] + "\n\n\ndef gini(a, b): return 0"
    notebook = edited(desk.clean["tasks"], best_split=source)
    damage.edit(notebook, damage.duplicate, cell(notebook, "best_split"))
    assert marks(desk.result(notebook)) == desk.marks["tasks"]


def test_a_prompt_reworded_since_release_is_not_taken_for_an_answer(desk):
    notebook = copy.deepcopy(desk.blank)
    prompt = notebook["cells"][notebook["cells"].index(cell(notebook, "ex7_text")) - 1]
    damage.reissue(prompt, "Now for something else.")
    assert marks(desk.result(notebook))[2] == [None, None]


def test_an_unlabelled_copy_of_a_prompt_is_not_taken_for_an_answer(desk):
    notebook = copy.deepcopy(desk.blank)
    n = notebook["cells"].index(cell(notebook, "ex7_text"))
    notebook["cells"].insert(n, own(notebook["cells"][n - 1]["source"], "markdown"))
    assert marks(desk.result(notebook))[2] == [None, None]


def _in_a_new_cell(cells, n):
    cells.insert(n + 1, own(TEXT, "markdown"))


def _in_a_comment(cells, n):
    cells.insert(n + 1, own(f'"""{TEXT}"""'))


def _under_the_prompt(cells, n):
    cells[n - 1]["source"] += f"\n{TEXT}"


def _on_the_prompts_line(cells, n):
    cells[n - 1]["source"] += f" {TEXT}"


def _over_the_prompt(cells, n):
    cells[n - 1]["source"] = TEXT


def _at_the_end_with_the_cell_gone(cells, n):
    cells[n:] = [*cells[n + 1 :], own(TEXT, "markdown")]


def _in_its_cell_made_code(cells, n):
    cells[n] |= {"cell_type": "code", "source": TEXT}


@pytest.mark.parametrize(
    "place",
    [
        _in_a_new_cell,
        _in_a_comment,
        _under_the_prompt,
        _on_the_prompts_line,
        _over_the_prompt,
        _at_the_end_with_the_cell_gone,
        _in_its_cell_made_code,
    ],
)
def test_a_written_answer_in_the_wrong_place_still_reaches_staff(desk, place):
    notebook = copy.deepcopy(desk.blank)
    damage.edit(notebook, place, cell(notebook, "ex7_text"))
    first, second = marks(desk.result(notebook))[2]
    assert TEXT.split() == first.strip('"').split()
    assert (second is None) == (place is not _at_the_end_with_the_cell_gone)


def test_cells_of_an_earlier_build_are_not_the_students_work(desk):
    notebook = copy.deepcopy(desk.blank)
    retired = copy.deepcopy(having(notebook, "text")[0]) | {"id": "retired"}
    retired["metadata"]["id"] = retired["metadata"]["nbgrader"]["grade_id"] = "retired"
    notebook["cells"].append(retired)
    for each in having(notebook, "demo", "tool", "text", "check"):
        damage.reissue(each, "ex4_limit = 1.2  # as we used to put it")
    result = desk.result(notebook, "exercises.ipynb")
    assert result["notices"] == ["tasks.ipynb is missing, so its questions earn nothing."]
    assert marks(result) == marks(desk.result(desk.blank))
    assert "used to put it" not in result["notebooks"]["exercises"]


def test_an_answer_may_rely_on_the_setup_of_an_earlier_build(desk):
    notebook = copy.deepcopy(edited(desk.blank, ex4="ex4_limit = fmean([1.2])"))
    damage.reissue(cell(notebook, "setup"), "from statistics import fmean")
    _, verdicts, written = marks(desk.result(notebook))
    assert (verdicts["ex4_limit"], written) == ("correct", [None, None])


def test_an_answer_cell_is_read_whatever_its_checksum_says(desk):
    notebook = copy.deepcopy(desk.blank)
    damage.reissue(cell(notebook, "ex4"), "ex4_limit = 1.2")
    damage.reissue(cell(notebook, "ex7_text"), TEXT)
    _, verdicts, written = marks(desk.result(notebook))
    assert (verdicts["ex4_limit"], written) == ("correct", [TEXT, None])
