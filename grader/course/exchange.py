"""Hand each student their own version of an assignment through nbgrader's exchange.

This file stands alone and holds no answers. Put a copy, as personal_exchange.py, where students'
Python finds it, and add this to their nbgrader_config.py:

    c.ExchangeFactory.fetch_assignment = "personal_exchange.Fetch"
"""

import hashlib
import shutil
from pathlib import Path
from typing import Any

from nbgrader.exchange.default import ExchangeFetchAssignment, ExchangeReleaseAssignment
from nbgrader.utils import get_username


class Release(ExchangeReleaseAssignment):  # type: ignore[misc]
    def copy_files(self) -> None:
        variants = Path(self.coursedir.root, "variants", self.coursedir.assignment_id)
        personal = _personal(self)
        if self.force or not Path(self.dest_path).is_dir():
            shutil.rmtree(personal, ignore_errors=True)
        super().copy_files()
        for folder in filter(Path.is_dir, variants.glob("*")):
            copy = personal / _hidden(folder.name)
            for source in (self.dest_path, folder):  # the data files, then the student's notebooks
                shutil.copytree(source, copy, dirs_exist_ok=True)
            self.set_perms(copy, fileperms=0o644, dirperms=0o755)
            for parent in (personal, personal.parent):
                parent.chmod(0o711)  # nobody can list the class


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
