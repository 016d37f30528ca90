"""Whether one constant, written in every blank, would be right too often."""

from fractions import Fraction
from typing import Any

from grader.authoring.calculation import Calculation
from grader.authoring.expressions import Expression
from grader.authoring.parts import Part, atoms_in

GUESSWORK = Fraction(1, 4)  # the share of the points that one constant in every blank may earn
FEWEST_PARTS = 4  # with fewer, one lucky blank is already a large share
LARGEST_GUESS = 10

Constant = tuple[Any, ...]


def rewards_a_constant(calculation: Calculation) -> bool:
    """Whether writing one value in every blank would earn more than `GUESSWORK` of the points.

    A value that is right in one part alone counts only if somebody might guess it. Otherwise no
    part could be worth more than a quarter, as its own answer is a constant too.
    """
    exercise = calculation.exercise
    if len(exercise.parts) < FEWEST_PARTS:
        return False
    constants = {part: _constant(part, answer) for part, answer in calculation.answers().items()}
    for part, constant in constants.items():
        earning = [
            other
            for other, theirs in constants.items()
            if _alike(constant, theirs, part.tolerance + other.tolerance)
        ]
        is_much = sum(x.points for x in earning) > GUESSWORK * exercise.points
        if is_much and (len(earning) > 1 or _is_guessable(constant, part.tolerance)):
            return True
    return False


def _constant(part: Part, answer: Any) -> Constant:
    """What to write everywhere to get this answer: its entries or, if they are alike, just one."""
    atoms = atoms_in(tuple(sorted(answer)) if isinstance(answer, frozenset) else answer)
    entries = tuple(map(_as_typed, atoms))
    is_uniform = _alike(entries, entries[:1] * len(entries), 2 * part.tolerance)
    return entries[:1] if is_uniform else entries


def _as_typed(atom: Any) -> Any:
    """A 1 is read as a number, a label or a formula, and a letter in either case."""
    if isinstance(atom, Expression):
        if not atom.names:
            return atom.at()
        return str(atom).casefold() if atom.is_trivial else atom
    if not isinstance(atom, str):
        return atom
    return int(atom) if atom.isdecimal() else atom.casefold()


def _alike(one: Constant, other: Constant, tolerance: Fraction) -> bool:
    return len(one) == len(other) and all(
        _atoms_alike(a, b, tolerance) for a, b in zip(one, other, strict=True)
    )


def _atoms_alike(a: Any, b: Any, tolerance: Fraction) -> bool:
    if isinstance(a, Expression) and isinstance(b, Expression):
        return a.equals(b)
    if isinstance(a, Fraction | int) and isinstance(b, Fraction | int):
        return abs(Fraction(a - b)) <= tolerance
    return bool(a == b)


def _is_guessable(constant: Constant, tolerance: Fraction) -> bool:
    """Whether it is empty, one word, or a small number of whole quarters."""
    match constant:
        case () | (str(),):
            return True
        case (Fraction() | int() as x,):
            quarters = Fraction(round(4 * x), 4)
            return abs(x - quarters) <= tolerance and abs(round(x)) <= LARGEST_GUESS
    return False
