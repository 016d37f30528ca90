import ast
from collections import defaultdict
from pathlib import Path

import grader

PACKAGE = Path(grader.__file__).parent
# Courses store digests of this code, so a new name there would have their cases chosen again.
FIXED = ("questions", "reference")


def test_no_two_classes_share_a_name():
    modules = defaultdict(list)
    for path in PACKAGE.rglob("*.py"):
        module = path.relative_to(PACKAGE)
        if module.parts[0] not in FIXED:
            for node in ast.walk(ast.parse(path.read_bytes())):
                if isinstance(node, ast.ClassDef):
                    modules[node.name].append(str(module))
    assert "Exercise" in modules
    assert {name: where for name, where in modules.items() if len(where) > 1} == {}
