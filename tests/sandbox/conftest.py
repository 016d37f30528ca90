from collections.abc import Iterator
from pathlib import Path

import pytest

from grader.sandbox.host import Sandbox, why_unconfined
from grader.sandbox.host.session import Session
from grader.sandbox.limits import Limits

CAPS = {"memory_mb": 200, "disk_mb": 4, "processes": 8, "output_kb": 64}


@pytest.fixture(scope="package")
def course(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return tmp_path_factory.mktemp("course")


@pytest.fixture(scope="package")
def sandbox(course: Path) -> Iterator[Sandbox]:
    """Small caps, and time enough for any test that is not about time."""
    with Sandbox(Limits(**CAPS), hidden=[course], confine=not why_unconfined()) as sandbox:
        yield sandbox


@pytest.fixture
def session(sandbox: Sandbox) -> Iterator[Session]:
    with sandbox.session() as session:
        yield session
