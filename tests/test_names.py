import ast
from collections import defaultdict
from pathlib import Path

import grader

PACKAGE = Path(grader.__file__).parent


def test_no_two_classes_share_a_name():
    modules = defaultdict(list)
    for path in PACKAGE.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ClassDef):
                modules[node.name].append(str(path.relative_to(PACKAGE)))
    assert "Exercise" in modules
    assert {name: where for name, where in modules.items() if len(where) > 1} == {}
