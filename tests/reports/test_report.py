import csv
import io
import random
import statistics
import weakref

import pytest

from grader.reports.report import class_report
from tests.reports.standings import entry, essay, mark, standing

PARTS = ["easy", "middling", "hard", "backwards"]
POINTS = [1.0, 0.1, 2.5, 0.7]


def table(files, name):
    return list(csv.DictReader(io.StringIO(files[f"{name}.csv"].decode("utf-8-sig"))))


def columns(files, name, *wanted):
    return [tuple(row[column] for column in wanted) for row in table(files, name)]


def report(*marks, variants=None):
    """A class in which each student has the given mark on the only part."""
    standings = [
        standing({"q": {"a": one}}, student=f"s{n}", variant=variants[n] if variants else "A")
        for n, one in enumerate(marks)
    ]
    return class_report(standings, title="Trees")


@pytest.fixture(scope="module")
def planted():
    """Who got which part right, and the report. All who miss the last two share a mistake."""
    rng = random.Random(1)
    skills = [rng.random() for _ in range(120)]
    rights = [[rng.random() < p for p in (x + 0.5, x, x - 0.3, 1 - x)] for x in skills]

    def marks(row):
        named = [{}, {}, {"mistake": "one_term"}, {"mistake": "one_term"}]
        return {
            part: mark("correct", points=points)
            if right
            else mark("mistake" if name else "wrong", "Add a term.", points=points, **name)
            for part, points, right, name in zip(PARTS, POINTS, row, named, strict=True)
        }

    free = {"r": {"free": mark("correct")}}
    graded = [standing({"q": marks(x)} | free, student=f"s{n:03}") for n, x in enumerate(rights)]
    others = [
        standing(
            {"q": marks([False] * 4)}, student=status, status=status, notices=[f"Why {status}."]
        )
        for status in ("held", "refused")
    ]
    return rights, class_report(iter(others + graded), title="Trees")


def totals(rights):
    return [1 + sum(p for p, right in zip(POINTS, row, strict=True) if right) for row in rights]


def test_difficulty_and_discrimination_agree_with_the_textbook(planted):
    rights, files = planted
    for n, row in enumerate(table(files, "parts")[:4]):
        got = [x[n] for x in rights]
        rests = [total - POINTS[n] * x for total, x in zip(totals(rights), got, strict=True)]
        passed, failed = ([r for r, x in zip(rests, got, strict=True) if x == k] for k in (1, 0))
        share, gap = len(passed) / 120, statistics.mean(passed) - statistics.mean(failed)
        point_biserial = gap / statistics.pstdev(rests) * (share * (1 - share)) ** 0.5
        assert (row["part"], row["students"]) == (PARTS[n], "120")
        assert float(row["difficulty"]) == pytest.approx(share, abs=1e-6)
        assert float(row["discrimination"]) == pytest.approx(point_biserial, abs=1e-6)
    assert (float(row["discrimination"]) < 0, row["weak"]) == (True, "True")


def test_a_part_that_everybody_got_right_has_no_discrimination(planted):
    assert columns(planted[1], "parts", "difficulty", "discrimination", "weak")[-1] == (
        "1.0",
        "",
        "False",
    )


def test_the_distribution_is_that_of_the_graded_totals(planted):
    rights, files = planted
    wanted, page = totals(rights), files["report.html"].decode()
    assert [float(row["total"]) for row in table(files, "marks")] == pytest.approx(wanted)
    assert f"<b>{round(statistics.median(wanted), 2):g} / 5.3</b> median" in page
    assert f"<b>{round(statistics.mean(wanted), 2):g}</b> mean" in page
    assert f"90 to 100%: {sum(x >= 0.9 * 5.3 for x in wanted)}." in page


def test_a_mistake_counts_once_for_each_student_who_made_it(planted):
    rights, files = planted
    made = str(sum(not (row[2] and row[3]) for row in rights))
    assert columns(files, "mistakes", "mistake", "students", "message") == [
        ("one_term", made, "Add a term.")
    ]


def test_held_and_refused_submissions_wait_with_their_notices(planted):
    waits = columns(planted[1], "waiting", "student", "reason", "detail")
    assert waits == [("held", "held", "Why held."), ("refused", "refused", "Why refused.")]
    assert b"Why held." in planted[1]["report.html"]


def test_wrong_values_are_shared_only_within_a_variant_and_when_unexplained():
    seven, named = mark("wrong", answer="7"), mark("mistake", answer="8", mistake="known")
    files = report(seven, seven, seven, named, named, mark("wrong", answer="9"), variants="AABAAA")
    assert columns(files, "shared_answers", "variant", "answer", "who") == [("A", "7", "s0, s1")]


def test_failing_calls_are_shared_when_their_results_are_the_same():
    zero, one = (mark("wrong", f"f([]) returned {n}", call="f([])") for n in (0, 1))
    files = report(zero, one, zero, variants="ABC")
    assert columns(files, "shared_answers", "message", "who") == [("f([]) returned 0", "s0, s2")]


def test_an_unmarked_answer_waits_and_its_earlier_mark_counts_nowhere():
    entries = [entry(4.0, manual=1.0), entry(4.0, manual=4.0, waiting=True)]
    standings = [
        standing(student=f"s{n}", written=[essay("Text.")], entries={"q_text": x})
        for n, x in enumerate(entries)
    ]
    files = class_report(standings, title="Trees")
    assert columns(files, "waiting", "student", "detail") == [("s1", "q_text in tasks.ipynb")]
    assert columns(files, "marks", "total", "final") == [("1.0", "True"), ("0.0", "False")]
    assert columns(files, "parts", "students", "difficulty") == [("1", "0.25")]


def test_a_part_counts_only_the_students_who_were_marked_on_it():
    old, new = {"a": mark("wrong")}, {"a": mark("wrong"), "b": mark("correct")}
    files = class_report([standing({"q": parts}) for parts in (old, new, old)], title="Trees")
    assert columns(files, "parts", "students", "difficulty") == [("3", "0.0"), ("1", "1.0")]


def test_a_class_of_one_has_figures_and_no_correlation():
    files = report(mark("correct"))
    assert columns(files, "parts", "difficulty", "discrimination") == [("1.0", "")]
    assert b"<b>1 / 1</b> median" in files["report.html"]


def test_an_empty_class_has_a_page_and_headers():
    files = report()
    assert b"No submission has been graded" in files.pop("report.html")
    assert [len(sheet.splitlines()) for sheet in files.values()] == [1] * 5


def test_what_a_student_wrote_stays_text_in_a_spreadsheet():
    files = class_report([standing(student="007", name='=1+1, "\ud800')], title="Trees")
    assert columns(files, "marks", "student", "name") == [("007", "'=1+1, \"\\ud800")]


def test_no_standing_is_kept_while_the_class_is_read():
    seen, alive = [], []

    def standings():
        for n in range(20):
            seen.append(weakref.ref(one := standing(student=f"s{n}", status="held")))
            alive.append(sum(ref() is not None for ref in seen))
            yield one

    class_report(standings(), title="Trees")
    assert max(alive) <= 2
