import subprocess
import sys
import tomllib


def test_the_version_is_shown_outside_a_course(request, tmp_path):
    project = tomllib.loads((request.config.rootpath / "pyproject.toml").read_text())["project"]
    command = [sys.executable, "-m", "grader", "--version"]
    said = subprocess.check_output(command, cwd=tmp_path, text=True)
    assert said.startswith(f"grader {project['version']} (nbgrader 0.9.")
