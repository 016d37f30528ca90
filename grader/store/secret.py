"""The course secret, from which variants are drawn. issued/ records which secret drew them."""

import hashlib
import hmac
import json
import secrets
from dataclasses import dataclass
from pathlib import Path

from grader import files
from grader.errors import GraderError
from grader.store.folder import Course
from grader.store.issued import IssuedVariants


@dataclass(frozen=True, repr=False)
class Secret:
    key: bytes

    def seed(self, *labels: str) -> str:
        """A seed that only this course can derive from `labels`."""
        return hmac.new(self.key, json.dumps(labels).encode(), hashlib.sha256).hexdigest()

    def code(self, *labels: str) -> str:
        return self.seed("code", *labels)[:12].upper()

    @property
    def check(self) -> str:
        """Tells this secret from others, and nothing about it."""
        return self.seed("check")[:16]


def secret_of(course: Course) -> Secret:
    """The secret to draw from. One is made only if nothing was drawn yet. Hold the lock."""
    path = _path(course)
    secret = _read(path)
    for issued in _drawn(course):
        if not (secret and _drew(secret, issued)):
            raise GraderError(
                f"The variants in {issued.path} were drawn from a secret that is not in {path}. "
                "Restore that file from a backup, or from the copy of the course that issued "
                "them. If it is lost, run `grader build --new-secret`: what was issued stays."
            )
    return secret or _make(path)


def adopt_new_secret(course: Course) -> None:
    """Go on with the secret that is here now, or else with a new one."""
    with course.locked():
        path = _path(course)
        secret = _read(path) or _make(path)
        for issued in _drawn(course):
            issued.secret = secret.check
            issued.save()


def _drawn(course: Course) -> list[IssuedVariants]:
    """The records of the assignments for which any numbers were drawn."""
    listed = course.settings.assignments
    everything = [IssuedVariants(course, name) for name in course.generated]
    return [
        x
        for x in everything
        if x.secret or x.groups or x.students or x.code_of_seed(listed[x.assignment].seed)
    ]


def _drew(secret: Secret, issued: IssuedVariants) -> bool:
    if issued.secret:
        return issued.secret == secret.check
    # 0.1.0 stored no check, but derived each code from the secret and the owner alone.
    owners = {"group": issued.groups, "student": issued.students}
    matches = [
        code == secret.code(issued.assignment, kind, owner)
        for kind in owners
        for owner, code in owners[kind].items()
    ]
    return any(matches) or not matches


def _read(path: Path) -> Secret | None:
    key = path.read_bytes().strip() if path.exists() else b""
    return Secret(key) if key else None


def _make(path: Path) -> Secret:
    files.write(path, key := secrets.token_hex(32))
    return Secret(key.encode())


def _path(course: Course) -> Path:
    return course.private / "secret"
