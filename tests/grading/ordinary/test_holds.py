"""What the sandbox refuses or lacks holds a submission. A student's own slip does not."""

import json
import socket
import sys

import pytest

from grader import files
from grader.errors import GraderError
from grader.notebooks.cells import bare
from tests.ordinary import HIDE, SOLVE, Ordinary, answer, check, given, new_course

OUTSIDE, LIBRARY, LIMITS = "outside its folder", "is not installed", "[limits]"
NETWORK, REFUSED, COMMAND = "the network", "refused", "shell command"
UP = "../../../shared"
CONNECT = "import socket; socket.create_connection(('127.0.0.1', {port}))"
# Each answer would set `n` to 1 under nbgrader.
HELD = {
    "network": (f"{CONNECT}; n = 1", NETWORK),
    "network_caught": (f"try: {CONNECT}; n = 1\nexcept OSError: n = 0", NETWORK),
    "absolute": ("n = int(open('{root}/shared/n').read())", OUTSIDE),
    "relative": (f"n = int(open('{UP}/n').read())", OUTSIDE),
    "relative_in_numpy": (f"import numpy; n = numpy.loadtxt('{UP}/n')", OUTSIDE),
    "shell": ("!cp {root}/shared/n .\nn = int(open('n').read())", OUTSIDE),
    "shell_relative": (f"out = !cat {UP}/n\nn = int(out == ['1'])", OUTSIDE),
    "bash_magic": (f"get_ipython().run_cell_magic('bash', '', 'cat {UP}/n'); n = 1", OUTSIDE),
    "subprocess": (f"import os; n = 1 + os.system('cat {UP}/n')", OUTSIDE),
    "spawn": ("import multiprocessing as m; m.get_context('spawn').Pool(1); n = 1", REFUSED),
    "manager": ("import multiprocessing as m; m.Manager(); n = 1", REFUSED),
    "script": ("!echo 'echo 1' > s; chmod +x s\nout = !./s\nn = int(out == ['1'])", COMMAND),
    "on_the_path": ("from on_the_path import n", LIBRARY),
    "installed": ("%pip install absent-library\nimport absent_library\nn = 1", LIBRARY),
    "colab": ("from google.colab import drive\nn = 1", "only Colab has"),
    "memory": ("n = len(bytearray(3 << 30)) > 0", LIMITS),
    "disk": ("open('big', 'w').truncate(300 << 20); n = 1", LIMITS),
}
OWN_SLIPS = {
    "misspelt_import": "import nunpy",
    "misspelt_import_in_a_function": "def f(): import nunpy\nn = 0",
    "needless_colab": "n = 0\nfrom google.colab import drive",
    "missing_file": "open('rows.csv')",
    "own_machine": "open('/Users/student/rows.csv')",
    "own_exception": "raise PermissionError('not allowed')",
    "missing_file_in_shell": "!cat rows.csv\nn = 0",
    "needless_install": "!pip install numpy\nn = 0",
    "crash": "import os; os._exit(1)",
    "unanswered": f"import os; os.system('cat {UP}/n')\ndef f(): raise NotImplementedError",
}
WORKING = {
    "refused_but_right": f"n = 1\n{CONNECT}",
    "pool": "import multiprocessing as m\nwith m.Pool() as p: n = sum(p.map(abs, [-1, 0]))",
    "other_notebook": "import nbformat\nn = len(nbformat.read('one.ipynb', 4).cells) - 1",
    "executor": """
        from concurrent.futures import ProcessPoolExecutor
        def one(): return 1
        with ProcessPoolExecutor() as pool: n = pool.submit(one).result()
    """,
    "shared_value": """
        import multiprocessing as m
        total, queue = m.Value('i', 0), m.Queue()
        def add():
            for _ in range(500):
                with total.get_lock(): total.value += 1
            queue.put(1)
        workers = [m.Process(target=add) for _ in range(3)]
        [x.start() for x in workers], [queue.get() for x in workers], [x.join() for x in workers]
        n = total.value / 1500
    """,
}
CELLS = [answer("n", SOLVE.format("n = 1")), check("t", "globals().get('f', int)()\nassert n == 1")]


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    course = new_course(tmp_path_factory.mktemp("obstacles"))
    files.write(course.root / "shared" / "n", "1")
    return course.issue({"one": CELLS})


@pytest.fixture(scope="module")
def outcomes(course, tmp_path_factory):
    library = tmp_path_factory.mktemp("library")
    files.write(library / "on_the_path.py", "n = 1")
    answers = {name: code for name, (code, _) in HELD.items()} | OWN_SLIPS | WORKING
    with socket.create_server(("127.0.0.1", 0)) as server, pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "path", [*sys.path, str(library)])
        facts = {"root": course.root, "port": server.getsockname()[1]}
        for name, code in answers.items():
            course.submit(name, {"n": code.format(**facts)})
        stray = bare("code", CONNECT.format(**facts), "stray")
        course.submit("experiment", {"n": "n = 0"}, change=lambda cells: [stray, *cells])
        needed = bare("code", f"m = int(open('{UP}/n').read())", "needed")
        course.submit("added", {"n": "n = globals().get('m')"}, change=lambda x: [needed, *x])
        return course.grade()


@pytest.mark.parametrize("name", HELD)
def test_work_that_the_sandbox_stopped_is_held_and_says_why(course, outcomes, name):
    assert outcomes[name].status == "held"
    assert HELD[name][1] in outcomes[name].notices[0]
    assert course.marks(name) == {("one", "t"): (None, True)}


@pytest.mark.parametrize("name", [*OWN_SLIPS, "experiment"])
def test_a_students_own_slip_is_marked(outcomes, name):
    assert (outcomes[name].status, outcomes[name].score) == ("graded", 0), outcomes[name].notices


def test_an_added_cell_holds_the_work_if_an_answer_uses_it(outcomes):
    assert outcomes["added"].status == "held"


@pytest.mark.parametrize("name", WORKING)
def test_what_can_work_in_the_sandbox_does(outcomes, name):
    assert (outcomes[name].status, outcomes[name].score) == ("graded", 1), outcomes[name].notices


@pytest.fixture(scope="module")
def demanding(course):
    """An assignment whose own cells need things, each notebook another."""
    setups = {
        "globbing": f"import glob\nn = len(glob.glob('{UP}/*'))",
        "module": "from loader import n",
        "variable": "import os\nn = int(os.getenv('COURSE_N', 0))",
        "library": "from absent_library import n",
        "unwritten": "# Write yours.py first.\nfrom yours import n",
        "harmless": "import os\nos.path.exists('../not/there')\nn = 0",
    }
    notebooks = {name: [given("s", code), CELLS[1]] for name, code in setups.items()}
    notebooks["secret"] = [check("t", HIDE.format(f"open('{UP}/70001')"))]
    notebooks["range"] = [check("over", "2"), check("nan", "float('nan')")]
    notebooks["sum"] = [check("rounding", "0.1 + 0.2", 0.3)]
    loader = {"loader.py": f"import os\nn = int(os.path.exists('{UP}/n'))"}
    assignment = Ordinary(course.root, "demanding").issue(notebooks, loader)
    assignment.submit("ada")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COURSE_N", "1")
        assignment.grade()
    return assignment.result("ada")


def test_the_courses_own_needs_hold_the_work_even_if_nothing_raises(demanding):
    named = {x.partition(".")[0] for x in demanding["notices"] if "this machine" in x}
    assert named == {"globbing", "module", "variable", "library", "secret"}


def test_the_reason_quotes_no_hidden_test(demanding):
    assert "70001" not in json.dumps(demanding)


def test_a_score_out_of_range_holds_the_work(demanding):
    assert [x.split()[2] for x in demanding["notices"] if "not from 0" in x] == ["over", "nan"]
    assert demanding["questions"]["sum/rounding"]["score"] == 0.3


@pytest.mark.parametrize("kernel", [{"name": "ir", "language": "R"}, {"name": "ir"}])
def test_another_kernel_is_refused_by_name(course, kernel):
    name = f"r{len(kernel)}"
    other = Ordinary(course.root, name).issue(
        {"one": CELLS[1:]}, kernel=kernel | {"display_name": "R"}
    )
    other.submit("ada")
    with pytest.raises(GraderError, match=r"one.ipynb uses the kernel 'ir'.*nbgrader autograde"):
        other.grade()


def test_a_release_that_is_stale_or_missing_is_named(course):
    other = Ordinary(course.root, "stale").issue({"one": CELLS})
    other.submit("ada")
    path = other.path("release") / "one.ipynb"
    path.write_text(path.read_text().replace('"points": 1', '"points": 5'))
    with pytest.raises(GraderError, match="differ in their cells or points"):
        other.grade()
    path.unlink()
    with pytest.raises(GraderError, match=r"missing or damaged. Run `nbgrader generate_assignment"):
        other.grade()
