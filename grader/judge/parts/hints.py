"""Say where a wrong answer is off, without giving the right one away."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from grader.authoring.calculation import same
from grader.authoring.expressions import Expression
from grader.judge.parts.formula_hints import formula_hint
from grader.judge.parts.table_hints import table_hint
from grader.student.answers import show
from grader.student.tables import TableAnswer

MOST_DIFFERENCES = 3  # a student would not read a longer list


@dataclass(frozen=True)
class _Difference:
    sentence: str
    is_rounding: bool = False


def hint(answer: Any, accepted: Sequence[Any], tolerance: Fraction) -> str:
    """Compare `answer` with the nearest of the values that would have earned the points.

    The hint is empty if there is no more to say than that the answer is wrong.
    """
    differences = min(
        (list(_differences(answer, wanted, tolerance, "")) for wanted in accepted),
        key=lambda differences: sum(not difference.is_rounding for difference in differences),
    )
    sentences = [difference.sentence for difference in differences[:MOST_DIFFERENCES]]
    if more := len(differences[MOST_DIFFERENCES:]):
        sentences.append(f"{more} more {'is' if more == 1 else 'are'} off.")
    if any(difference.is_rounding for difference in differences[:MOST_DIFFERENCES]):
        bound = f"within {float(tolerance):g}" if tolerance else "exact"
        sentences.append(f"A number must be {bound}: give more decimals, or a fraction.")
    return " ".join(sentences)


def _differences(got: Any, wanted: Any, tolerance: Fraction, place: str) -> Iterator[_Difference]:
    """`place` names the entry, and is empty for the whole answer."""
    if same(got, wanted, tolerance):
        return
    subject = place[0].upper() + place[1:] if place else "It"
    within = f" of {place}" if place else ""
    if isinstance(wanted, tuple) and len(got) != len(wanted):
        entries = "1 entry" if len(got) == 1 else f"{len(got)} entries"
        yield _Difference(f"{subject} has {entries}, and should have {len(wanted)}.")
    elif isinstance(wanted, tuple):
        for number, (a, b) in enumerate(zip(got, wanted, strict=True), 1):
            yield from _differences(a, b, tolerance, f"entry {number}{within}")
    elif isinstance(wanted, dict):
        for key in sorted(got | wanted):
            if key not in got:
                yield _Difference(f"{subject} lacks the key {show(key)}.")
            elif key not in wanted:
                yield _Difference(f"{subject} should have nothing for the key {show(key)}.")
            else:
                entry = f"the value for the key {show(key)}{within}"
                yield from _differences(got[key], wanted[key], tolerance, entry)
    elif isinstance(wanted, frozenset):
        yield from _set_differences(got, wanted, tolerance, subject)
    elif isinstance(wanted, TableAnswer):
        yield _Difference(table_hint(got, wanted, tolerance))
    elif isinstance(wanted, Expression) and (cause := formula_hint(got, wanted)):
        yield _Difference(f"{subject} {cause}")
    elif _is_rounded(got, wanted):
        where = f" in {place}" if place else ""
        yield _Difference(f"Too few digits{where}: {float(got):.12g}.", is_rounding=True)
    else:
        yield _Difference(f"{subject} is not right." if place else "")


def _set_differences(
    got: frozenset[Any], wanted: frozenset[Any], tolerance: Fraction, subject: str
) -> Iterator[_Difference]:
    missing = [b for b in wanted if not any(same(a, b, tolerance) for a in got)]
    for extra in (a for a in sorted(got) if not any(same(a, b, tolerance) for b in wanted)):
        if meant := [b for b in missing if _is_rounded(extra, b)]:
            missing.remove(meant[0])
            yield _Difference(f"Too few digits: {float(extra):.12g}.", is_rounding=True)
        else:
            yield _Difference(f"{subject} should not hold {show(extra)}.")
    if missing:
        yield _Difference(f"{subject} lacks {'a member' if len(missing) == 1 else 'some members'}.")


def _is_rounded(got: Any, wanted: Any) -> bool:
    """Whether `got` is the number `wanted`, rounded or cut off after a few decimals."""
    if not isinstance(wanted, Fraction):
        return False
    places = next((n for n in range(1, 13) if (got * 10**n).denominator == 1), None)
    return bool(got and places and abs(got - wanted) * 10**places < 1)
