"""A tiny course, a real server over it on 127.0.0.1, and people who are signed in to it."""

import shutil

import pytest
from filelock import FileLock

from tests.classroom import Classroom
from tests.web.serving import Served, make_tiny_course


@pytest.fixture(scope="session")
def built_tiny_course(tmp_path_factory, worker_id):
    """Made once for all test processes. Do not change it."""
    base = tmp_path_factory.getbasetemp()
    root = (base if worker_id == "master" else base.parent) / "tiny"
    with FileLock(f"{root}.lock"):
        if not root.exists():
            make_tiny_course(root.with_suffix(".draft")).rename(root)
    return root


@pytest.fixture
def tiny(built_tiny_course, tmp_path):
    """The assignment `week1`, whose notebook `work` has the exercise `leaf` and task `mean`."""
    return Classroom(shutil.copytree(built_tiny_course, tmp_path / "course"))


@pytest.fixture
def served(tiny):
    """Its students are ada and bob, and its staff is grace."""
    with Served(tiny.root) as served:
        yield served


@pytest.fixture
def ada(served):
    return served.client("ada")


@pytest.fixture
def bob(served):
    return served.client("bob")


@pytest.fixture
def staff(served):
    return served.client("grace")


@pytest.fixture
def nobody(served):
    return served.client()
