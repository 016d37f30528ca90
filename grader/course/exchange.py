"""Hand each student their own version of an assignment through nbgrader's exchange.

This file stands alone and holds no answers. Put a copy, as personal_exchange.py, where students'
Python finds it, and add this to their nbgrader_config.py:

    c.ExchangeFactory.fetch_assignment = "personal_exchange.Fetch"
"""

import hashlib
import json
import shutil
from pathlib import Path
from typing import Any

from nbgrader.exchange.default import ExchangeFetchAssignment, ExchangeReleaseAssignment
from nbgrader.utils import get_username


class Release(ExchangeReleaseAssignment):  # type: ignore[misc]
    def copy_files(self) -> None:
        versions, personal = self._versions(), _personal(self)
        super().copy_files()
        shutil.rmtree(personal, ignore_errors=True)
        staff = 0o2070 if self.coursedir.groupshared else 0
        for folder in versions:
            copy = personal / _hidden(folder.name)
            shutil.copytree(self.dest_path, copy)  # for the data files
            for notebook in folder.glob("*.ipynb"):
                if (copy / notebook.name).exists():
                    shutil.copyfile(notebook, copy / notebook.name)
            self.set_perms(copy, fileperms=0o644 | staff & 0o060, dirperms=0o755 | staff)
            for parent in (personal, personal.parent):
                parent.chmod(0o711 | staff)  # nobody can list the class

    def _versions(self) -> list[Path]:
        """Each student's folder. The shared version in its place would get their work held."""
        root, name = Path(self.coursedir.root), self.coursedir.assignment_id
        register = root / "issued" / f"{name}.json"
        issued = json.loads(register.read_bytes()) if register.exists() else {}
        if issued.get("groups") and not issued.get("students"):
            self.fail(f"No student is in a group. Run `grader variants {name} --roster FILE`.")
        folders = [root / "variants" / name / student for student in issued.get("students", ())]
        if not all(any(folder.glob("*.ipynb")) for folder in folders):
            self.fail(f"variants/{name} lacks notebooks. Run `grader build {name}`.")
        return folders


class Fetch(ExchangeFetchAssignment):  # type: ignore[misc]
    def init_src(self) -> None:
        super().init_src()
        if _personal(self).is_dir():
            student = self.coursedir.student_id
            student = get_username() if student == "*" else student
            self.src_path = str(_personal(self) / _hidden(student))
            if not Path(self.src_path).is_dir():
                self.fail(f"No version was issued to {student}. Ask your instructor to add you.")


def _personal(exchange: Any) -> Path:
    return Path(exchange.course_path, "personal", exchange.coursedir.assignment_id)


def _hidden(student: str) -> str:
    return hashlib.sha256(student.encode()).hexdigest()
