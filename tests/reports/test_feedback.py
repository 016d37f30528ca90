import html
import re
import subprocess
import sys

from grader.notebooks.key import AnswerKey
from grader.reports.feedback import feedback_page
from tests.reports.standings import entry, essay, mark, standing

RIGHT = {"q": {"q_a": mark("correct", answer="1/2"), "q_b": mark("correct", answer="3")}}


def read(standing, notebook="tasks", **options):
    body = feedback_page(standing, notebook, title="Trees", **options).partition("<body>")[2]
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", body)).split())


def test_each_answer_stands_beside_its_verdict_and_its_reason():
    parts = {
        "q_a": mark("mistake", "One term is missing.", prompt="Find **it**.", answer="3/16"),
        "q_b": mark("follow_through", "Right, given your earlier answer.", answer="3/8"),
        "runs": mark("error", "f([]): IndexError", call="f([])", traceback="line 2: xs[0]"),
    }
    text = read(standing({"q": parts}))
    assert "Find it . 0 / 1 ✗ Mistake Your answer: q_a = 3/16 One term is missing." in text
    assert "q_b 1 / 1 ✓ Follow-through Your answer: q_b = 3/8 Right, given your" in text
    assert "Paste this into your notebook to see it: f([]) line 2: xs[0]" in text


def test_a_page_has_its_own_questions_and_the_whole_assignments_total():
    both = standing(
        {**RIGHT, "r": {"r_a": mark("correct", points=5.0)}},
        notebooks={"r": "other"},
        penalties={"tasks": 0.5, "other": 1.0000001},
    )
    text = read(both)
    assert "1.5 / 2 for this notebook 5.5 / 7 for the assignment" in text
    assert "this notebook: 0.5 points" in text
    assert "other notebooks: 1 point," in text
    assert "Title of q" in text
    assert "Title of r" not in text


def test_one_cause_that_fails_every_part_is_told_once():
    broken = mark("error", "SyntaxError in line 3", traceback="def f(:")
    text = read(standing({"q": dict.fromkeys("abc", broken)}))
    assert (text.count("SyntaxError"), text.count("def f(:")) == (1, 1)


def test_one_fault_in_a_function_is_told_once_whatever_the_calls():
    def checks(*calls):
        why = "returned None. Is a `return` missing?"
        parts = {x: mark("wrong", f"{x} {why}", call=x, tested=x[0], why=why) for x in calls}
        return standing({"q": parts})

    assert read(checks("f(1)", "f(2)")).count("Is a return missing?") == 1
    assert read(checks("f(1)", "g(1)")).count("Is a return missing?") == 2


def test_a_cause_that_fails_several_parts_in_a_row_is_told_once():
    broken = mark("error", "SyntaxError in line 3", traceback="def f(:")
    text = read(standing({"q": {"a": mark("correct"), "b": broken, "c": broken}}))
    assert (text.count("SyntaxError"), text.count("def f(:"), text.count("✗ Error")) == (1, 1, 2)
    assert "just above" not in read(
        standing({"q": {"a": broken, "b": mark("correct"), "c": broken}})
    )


def test_a_long_message_keeps_its_reason_and_the_call_stays_whole():
    call = f"f({list(range(300))})"
    parts = {"a": mark("wrong", f"{call} returned 0: a label leaks.\nLeave it out.", call=call)}
    text = read(standing({"q": parts}))
    assert "The call below returned 0: a label leaks. Leave it out." in text
    assert (text.count(call), text.count("150, ")) == (1, 1)


def test_a_written_answer_shows_staffs_mark_and_comment():
    entries = {"q_text": entry(4.0, manual=3.0, extra=0.5, comment="Say why.")}
    text = read(standing(RIGHT, written=[essay("Trees overfit.")], entries=entries))
    assert "5.5 / 6 for the assignment" in text
    assert "Explain. Trees overfit. 3 / 4 Marked by staff Extra credit: 0.5" in text
    assert "Comment from staff: Say why." in text


def test_the_mark_for_an_earlier_answer_is_neither_shown_nor_counted():
    entries = {"q_text": entry(4.0, manual=3.25, extra=0.75, waiting=True)}
    text = read(standing(RIGHT, written=[essay("New text.")], entries=entries))
    assert "2 / 6 for the assignment, so far" in text
    assert "Waiting for staff" in text
    assert "3.25" not in text
    assert "0.75" not in text


def test_overrides_and_comments_on_any_cell_are_shown():
    entries = {
        "q_check": entry(2.0, auto=2.0, manual=1.0),
        "q_2": entry(comment="On the second cell."),
        "stray": entry(comment="On no question."),
    }
    text = read(standing(RIGHT | {"r": {"r_a": mark("wrong")}}, entries=entries))
    assert "Title of q 1 / 2" in text
    assert "Staff set this mark to 1 / 2. The automatic mark was 2." in text
    assert text.index("second cell") < text.index("Title of r") < text.index("On no question")


def test_solutions_appear_only_with_keys():
    wrong = standing({"q": {"q_a": mark("wrong", answer="1")}})
    keys = {"q": AnswerKey("A leaf has rows.", {"q_a": "3/8"}, "Add both terms.")}
    released = read(wrong, keys=keys)
    for secret in ("A leaf has rows.", "Exact answer: 3/8", "Worked solution Add both terms."):
        assert secret in released
    assert "Exact answer" not in read(wrong)
    assert "Worked solution" not in read(wrong)


def test_a_held_page_tells_nothing_but_that_staff_are_looking():
    held = standing(RIGHT, status="held", notices=["The same as s2's."])
    text = read(held, keys={"q": AnswerKey("", {"q_a": "1/2"}, "Add both terms.")})
    assert "Staff are looking" in text
    assert not re.search(r"s2|\d / \d|1/2|both terms", text)


def test_a_refused_page_gives_the_cause_and_no_earlier_mark():
    text = read(standing(RIGHT, status="refused", notices=["tasks.ipynb is a PDF."]))
    assert "tasks.ipynb is a PDF." in text
    assert not re.search(r"\d / \d", text)


def test_characters_that_would_act_are_spelt_out():
    text = read(standing(notices=["\x1b[31m \u202eevil \x00 \ud800 é 𝑥"]))
    assert r"\x1b[31m \u202eevil \x00 \ud800 é 𝑥" in text


def test_a_right_question_is_folded_and_nothing_overflows_a_phone(page):
    long = mark("wrong", "9" * 300, answer="9" * 300, call="9" * 300, traceback="9" * 300)
    wide = "+".join(["x^2"] * 60)
    long["prompt"] = f"${wide}$\n\n$$\n{wide}\n$$\n\n{'|wide' * 40}|\n{'|-' * 40}|"
    page.set_viewport_size({"width": 360, "height": 700})
    both = standing(RIGHT | {"r": {"r_a": long}}, name="N" * 200)
    page.set_content(feedback_page(both, "tasks", title="Trees"))
    assert "All 2 parts right" in page.inner_text("main")
    assert "q_a" not in page.inner_text("main")
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_long_failing_call_scrolls(page):
    long = mark("wrong", call=f"f({list(range(3000))})")
    page.set_content(feedback_page(standing({"q": {"a": long}}), "tasks", title="T"))
    call = page.locator(".call")
    assert call.bounding_box()["height"] < 250
    assert call.evaluate("x => (x.scrollTop = 500, x.scrollTop)") == 500


def test_importing_feedback_loads_no_heavy_library():
    code = "import sys, grader.reports.feedback; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pandas", "matplotlib", "markdown_it", "latex2mathml"} & set(loaded)
