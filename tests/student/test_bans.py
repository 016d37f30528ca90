"""The rule for bans, tried in the sandbox as marking applies it."""

import pytest

from grader.grading.generated.bans import breach_of
from grader.sandbox.host import Sandbox, why_unconfined
from grader.sandbox.limits import Limits
from grader.sandbox.wire import encode
from tests.student.ban_cases import DISGUISES, FILES, FORBID, INNOCENT, UNSEEN


@pytest.fixture(scope="module")
def breach():
    def find(code, forbid=FORBID, calls=([1, 2, 2],)):
        def examine(observed):
            replies.extend(observed.call_many("f", [encode([x])])[0] for x in calls)

        replies = []
        with sandbox.session(imports=["scipy"] if "scipy" in code else [], files=FILES) as session:
            assert session.run(code, keep_going=False).failures == []
            found = breach_of("f", forbid, session, examine)
        assert found or all(isinstance(x, str) for x in replies), replies
        return found

    with Sandbox(Limits(), hidden=[], confine=not why_unconfined()) as sandbox:
        yield find


@pytest.mark.parametrize(("ban", "name"), [(x, name) for x in DISGUISES for name in DISGUISES[x]])
@pytest.mark.thorough
def test_a_disguised_use_breaks_the_ban(breach, ban, name):
    assert f"forbids `{ban}`" in str(breach(DISGUISES[ban][name]))


@pytest.mark.parametrize("name", INNOCENT)
@pytest.mark.thorough
def test_an_innocent_use_costs_nothing(breach, name):
    assert breach(INNOCENT[name]) is None


@pytest.mark.xfail(strict=True, reason="docs/rules.md lists this limit")
@pytest.mark.parametrize("name", UNSEEN)
@pytest.mark.thorough
def test_a_compiled_function_that_is_never_named_breaks_the_ban(breach, name):
    assert breach(UNSEEN[name])


def test_a_breach_is_found_after_a_call_has_ended_the_process(breach):
    code = "import os, statistics\ndef f(x): return statistics.median(x) if x else os._exit(1)"
    assert "forbids `statistics.median`" in breach(code, calls=[[], [1], []])


def test_a_built_in_can_be_forbidden(breach):
    assert "forbids `sorted`" in breach("def f(x): return sorted(x)", ["sorted"])
    assert breach("def sorted(x): return x\ndef f(x): return sorted(x)", ["sorted"]) is None


@pytest.mark.parametrize(
    ("ban", "code"),
    [
        ("heapq", "from heapq import heapify\ndef f(x): heapify(x)"),
        ("numpy.ndarray.argsort", "import numpy\ndef f(x):\n a = numpy.unique(x)\n a.argsort()"),
        (
            "fractions.Fraction.limit_denominator",
            "from fractions import Fraction\ndef f(x): return Fraction(1, 3).limit_denominator()",
        ),
    ],
)
def test_a_method_or_a_compiled_part_of_the_standard_library_can_be_forbidden(breach, ban, code):
    assert f"forbids `{ban}`" in str(breach(code, [ban]))
