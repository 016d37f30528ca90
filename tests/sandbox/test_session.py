import json
from fractions import Fraction

import nbformat
import pytest

from grader.sandbox.host import records
from grader.sandbox.host.records import CUT_NOTE
from grader.sandbox.host.session import MAX_CALLBACKS, Failure, Refusal
from grader.sandbox.outcomes import GARBLED, Fatal
from grader.sandbox.wire import decode, encode

FIND_JOURNAL = """
import sys
frame = sys._getframe()
while not hasattr(frame.f_locals.get("self"), "_journal"):
    frame = frame.f_back
journal = frame.f_locals["self"]._journal
"""


def run(session, source):
    ran = session.run(source, keep_going=True)
    cell = {"cell_type": "code", "id": "a", "metadata": {}, "source": "", "execution_count": None}
    nbformat.validate({**cell, "outputs": ran.outputs}, "code_cell", version=4, version_minor=5)
    return ran


def printed(ran):
    return "".join(output.get("text", "") for output in ran.outputs)


def test_outputs_come_in_order(session):
    ran = run(session, "import sys\nprint(1)\nprint(2, file=sys.stderr)\ndisplay(3)\n4")
    assert [o.get("text") or o["data"]["text/plain"] for o in ran.outputs] == [
        "1\n",
        "2\n",
        "3",
        "4",
    ]
    assert [o.get("name") for o in ran.outputs[:2]] == ["stdout", "stderr"]


@pytest.mark.parametrize(
    ("source", "value"),
    [
        ("import numpy as np\nnp.float32(0.1)", 0.1),
        ("import numpy as np\nnp.bool_(0)", False),
        ("from fractions import Fraction\nFraction(1, 3)", Fraction(1, 3)),
        ("from decimal import Decimal\nDecimal('0.5')", Fraction(1, 2)),
        ("%%time\n2", 2),
        ("import asyncio\nawait asyncio.sleep(0, 7)", 7),
        ("print('x' * 10**6)\n3", 3),
        ("3;", None),
        ("'3'", None),
        ("import numpy as np\nnp.ones(1)", None),
    ],
)
def test_a_closing_number_is_the_cells_value(session, source, value):
    ran = run(session, source)
    assert (ran.failures, ran.value, type(ran.value)) == ([], value, type(value))


@pytest.mark.parametrize("statement", ["1 / 0", "input()", "import sys; sys.exit()"])
@pytest.mark.parametrize("keep_going", [True, False])
def test_only_keep_going_runs_past_an_error(session, statement, keep_going):
    [failure] = session.run(f"a = 1\n{statement}\nb = 2", keep_going=keep_going).failures
    assert failure.kind == "error"
    assert failure.message.endswith("(line 2)")
    assert session.read(["a", "b"]) == ({"a": 1, "b": 2} if keep_going else {"a": 1})


def test_exit_does_nothing(session):
    assert run(session, "exit()\nquit(1)\n5").value == 5


@pytest.mark.parametrize(
    "source", ["\n\nx = (", "\n%time 1\nx = 1 +", "\n\nreturn 1", "if 1:\n  a\n b"]
)
def test_a_syntax_error_gives_its_line(session, source):
    [failure] = run(session, source).failures
    assert failure.message.startswith(("SyntaxError", "IndentationError"))
    assert failure.message.endswith("(line 3)")


def test_a_traceback_shows_only_the_students_lines(session):
    run(session, "import statistics\ndef f(x):\n    return statistics.fmean(x)")
    [failure] = session.call_many("f", [encode([[]])])
    assert failure.traceback.splitlines()[:-1] == ["Line 3, in f", "    return statistics.fmean(x)"]
    [failure] = run(session, "from numpy import nothing").failures
    assert "(numpy/__init__.py)" in failure.message


@pytest.mark.parametrize("source", ["print('é' * 10**7)", "for _ in range(10**5): print('é' * 99)"])
def test_output_is_capped_in_bytes(session, source):
    sizes = [len(printed(run(session, source)).removesuffix(CUT_NOTE).encode()) for _ in range(5)]
    assert 16_000 < sizes[0] <= 16 * 1024
    assert sum(sizes) <= 64 * 1024
    ran = run(session, "print('x' * 99)\n1 / 0")
    assert printed(ran).endswith(CUT_NOTE)
    assert ran.outputs[-1]["ename"] == "ZeroDivisionError"


def test_forged_outputs_are_rebuilt_and_capped(session):
    bundle = {"text/plain": "\ud800", "application/json": "1", "text/html": 5, "odd": ""}
    forged = ["o" + json.dumps(o) for o in (["display_data", bundle], ["stdout", "x" * 10**5])]
    ran = run(session, f"{FIND_JOURNAL}for record in {forged}: journal.write(record)")
    assert ran.outputs[0]["data"] == {"text/plain": "?"}
    assert len(printed(ran)) < 17_000


@pytest.mark.parametrize(
    "forgery", ["write('nonsense')", "write('o' + '[' * 10**5)", "write('!1')", "hand_over(b'z')"]
)
def test_garbage_on_the_wire_is_a_crash(session, forgery):
    [failure] = run(session, f"kept = 1{FIND_JOURNAL}journal.{forgery}").failures
    assert failure.kind == "crash"
    assert session.read(["kept"]) == {"kept": 1}


def test_shell_commands_run_only_when_allowed(sandbox):
    with sandbox.session() as session:
        ran = run(session, "!echo hello\n%pip install x\n%conda install x")
        assert (printed(ran), ran.failures) == (
            "Shell commands are skipped during grading.\n" * 3,
            [],
        )
    with sandbox.session(shell=True, env={"WHO": "ada"}, files={"d/a.txt": b"b\na\n"}) as session:
        assert printed(run(session, "!printenv WHO\n!cat d/a.txt | sort")) == "ada\na\nb\n"
        run(session, "found = !ls d")
        assert session.read(["found"]) == {"found": ["a.txt"]}


def test_given_files_are_importable_and_gone_in_the_next_session(sandbox):
    with sandbox.session(files={"grader.py": b"n = 4"}) as session:
        assert (
            run(session, "import grader, shutil\nshutil.copy2('grader.py', 'b')\ngrader.n").value
            == 4
        )
    with sandbox.session() as session:
        assert run(session, "import os\nlen(os.listdir())").value == 0


def test_chance_is_seeded(sandbox):
    def draw():
        with sandbox.session() as session:
            run(
                session, "import random, numpy\nx = random.random(), numpy.random.rand(), hash('a')"
            )
            return session.read(["x"])["x"]

    first = draw()
    sandbox.close()
    assert draw() == first


def test_plots_and_parallel_scikit_learn_work(sandbox):
    with sandbox.session(imports=["sklearn"]) as session:
        ran = run(
            session,
            "%matplotlib inline\nimport matplotlib.pyplot as plt\n"
            "plt.figure(figsize=(1, 1))\nplt.plot([1]);",
        )
        assert [set(output["data"]) for output in ran.outputs] == [{"text/plain", "image/png"}]
        ran = run(
            session,
            "from sklearn import cluster, datasets, ensemble, model_selection\n"
            "X, y = datasets.load_iris(return_X_y=True)\n"
            "cluster.KMeans(2).fit(X)\n"
            "forest = ensemble.RandomForestClassifier(3, n_jobs=-1)\n"
            "model_selection.cross_val_score(forest, X, y, n_jobs=-1).mean()",
        )
        assert ran.failures == []
        assert ran.value > 0.8


def test_a_forked_process_does_not_answer_for_its_parent(session):
    ran = run(session, "import os\npid = os.fork()\nif pid: os.waitpid(pid, 0)\nprint('once')")
    assert (printed(ran), ran.failures) == ("once\n", [])


def test_a_batch_has_fresh_arguments_and_outlasts_errors(session):
    run(session, "def f(rows):\n    print(rows)\n    return 1 / rows.pop()")
    first, error, last = session.call_many("f", [encode([[2]]), encode([[0]]), encode([[2]])])
    assert (first, last) == ("0.5", "0.5")
    assert error.message == "ZeroDivisionError: division by zero (line 3)"
    [missing] = session.call_many("g", [encode([])])
    assert missing.message == "NameError: name 'g' is not defined"


def test_a_batch_may_be_larger_than_the_journal(session):
    run(session, "def f(text): return text")
    texts = [str(n) * 1_500_000 for n in range(4)]
    assert [*map(decode, session.call_many("f", [encode([text]) for text in texts]))] == texts


def test_a_passed_function_calls_back(session):
    run(session, "import copy\ndef f(g, x): return copy.deepcopy(g)(x, by=(2,))")
    assert decode(session.call("f", [lambda x, by: {x: by}, 1])) == {1: (2,)}


@pytest.mark.parametrize("question", ['[0,[],["x"],[]]', "[0,[],[1],[1]]", "[1,[],[],[]]", "[0]"])
def test_a_malformed_callback_reaches_no_function(session, question):
    asked = []
    run(session, "def f(g, text): g._journal.write('?' + text); g._journal.hand_over(b'?')")
    assert session.call("f", [lambda **options: asked.append(options), question]) == GARBLED
    assert not asked


def test_a_replaced_global_is_restored(session):
    run(session, "def g(): return 1\ndef f(): return g()")
    assert session.call("f", [], replacing={"g": lambda: 2}) == "2"
    assert session.call("f", []) == "1"


def test_a_refusal_is_the_students_error_and_any_other_is_ours(session):
    def refuse():
        raise Refusal("not that row")

    run(session, "def f(g): return g()")
    assert session.call("f", [refuse]).message == "ValueError: not that row (line 1)"
    with pytest.raises(ZeroDivisionError):
        session.call("f", [lambda: 1 / 0])
    assert session.call("f", [lambda: 3]) == "3"


def test_callbacks_are_capped(session):
    asked = []
    run(session, "def f(g):\n    while True: g(0)")
    assert isinstance(session.call("f", [asked.append]), Failure)
    assert len(asked) == MAX_CALLBACKS


@pytest.mark.parametrize(
    ("source", "bound", "functions", "used"),
    [
        ("t, gini = best(rows)", "t gini", "", "best rows"),
        ("import a.b, c as d\nfrom e import f", "a d f", "a d f", ""),
        ("f = g\nh = lambda x: x + k", "f h", "f h", "g k"),
        ("def f(x, n=m):\n    y = x\n    return g(y)", "f", "f", "m g"),
        ("def f():\n    global n\n    n += 1", "f", "f", "n"),
        ("class A(B):\n    x = 1\n    def m(self): return x", "A", "A", "B x"),
        ("for i in r: x[i] = 1\ns.add(2)\nt.count(3)", "i x s", "", "r i x s t"),
        ("with o as f: y = [v for v in w]", "f y", "", "o w"),
        ("x: int", "", "", "int"),
        ("%%time\ndef f(): g()", "f", "f", "g get_ipython"),
        ("def f(x:\n    y = 1\na, b = 2", "f a b", "f", "def f x y a b"),
        ("-" * 100_000 + "x", "", "", ""),
    ],
    ids=lambda text: text[:20],
)
def test_survey_finds_a_cells_names(session, source, bound, functions, used):
    found, after = session.survey([source, "z = 1"])
    expected = [set(names.split()) for names in (bound, functions, used)]
    assert [found.bound, found.functions, found.used] == expected
    assert after.bound == {"z"}


def test_the_child_tells_what_it_left_in_its_folder(sandbox, course):
    (course / "secret").write_text("secret")
    given = {"kept": b"1", "changed": b"2", "moved": b"3", "removed": b"4"}
    code = f"""
import os
open('changed', 'w').write('5'); os.rename('moved', 'new'); os.remove('removed'); os.mkdir('empty')
open('big', 'wb').write(bytes(3 << 20)); os.symlink('{course}/secret', 'link')
"""
    with sandbox.session(files=given) as session:
        assert run(session, code).failures == []
        left = session.files(given)
    assert left == {
        "kept": b"1",
        "changed": b"5",
        "new": b"3",
        "empty/": b"",
        "big": bytes(3 << 20),
    }


@pytest.mark.parametrize("name", ["../out", "/out", "a/../../out", ""])
def test_a_file_said_to_lie_outside_scratch_is_not_accepted(name):
    with pytest.raises(Fatal):
        records.file_piece(f'f["{name}", ""]')


def test_stderr_is_kept_apart_from_warnings_and_past_the_cap_on_output(sandbox):
    code = "import os, sys, warnings\nprint('x' * 10**6)\nwarnings.warn('old')\n"
    code += "print(1, file=sys.stderr, flush=True)\nos.system('echo WARNING: x >&2; echo 2 >&2');"
    with sandbox.session(shell=True) as session:
        assert run(session, code).stderr == ["1\n", "2\n"]
        assert run(session, "os.listdir() == []").value is True


def test_locks_between_processes_keep_their_rules(session):
    code = """
import multiprocessing as m
lock, again, two = m.Lock(), m.RLock(), m.BoundedSemaphore(2)
found = [lock.acquire(), lock.acquire(timeout=0.01), again.acquire(), again.acquire(False)]
found += [two.acquire(False) for _ in range(3)] + [m.Event().wait(0.01)]
m.Lock().release()
"""
    [failure] = run(session, code).failures
    assert "released too many times" in failure.message
    assert session.read(["found"])["found"] == [True, False, True, True, True, True, False, False]
