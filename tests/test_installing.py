"""The package works outside the checkout, from an environment that is not activated."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
BARE = {"PATH": "/usr/bin:/bin"}


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wheel(folder):
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", folder, ROOT)
    return next(folder.glob("*.whl"))


def git_url(folder):
    return f"git+{ROOT.as_uri()}"


def installed(folder, source):
    run(sys.executable, "-m", "venv", folder / "env")
    run(folder / "env/bin/pip", "install", "--constraint", ROOT / "constraints.txt", source)
    return folder / "env/bin/grader"


@pytest.mark.thorough
@pytest.mark.parametrize("source", [wheel, git_url])
def test_init_and_demo_work_once_installed(source, tmp_path):
    grader = installed(tmp_path, source(tmp_path))
    env = BARE | {"HOME": str(tmp_path), "TMPDIR": str(tmp_path)}
    run(grader, "init", "course", cwd=tmp_path, env=env)
    assert (tmp_path / "course" / "release" / "ensembles" / "cart.ipynb").exists()
    check_demo(grader, tmp_path, env)


@pytest.mark.thorough
def test_the_demo_grades_a_mixed_class_and_says_where_the_results_are(tmp_path):
    grader = Path(sys.executable).with_name("grader")
    check_demo(grader, tmp_path, BARE | {"TMPDIR": str(tmp_path), "HOME": str(Path.home())})


def check_demo(grader, folder, env):
    said = run(grader, "demo", cwd=folder, env=env)
    marks = re.findall(r"(?m)^simulated-\d+-(\w+) +([\d.]+) of (\d+)", said)
    assert len(marks) == 30
    for kind, score, most in marks:
        assert (kind == "blank") == (score == "0")
        assert kind == "partly" or (kind == "right") == (score == most)
    results = re.search(r"Results: +(.*)", said)[1].replace("<student>", "simulated-10-looping")
    assert '"timeout"' in json.dumps(
        json.loads((folder / results).read_bytes())["questions"]["gini"]
    )
