"""Follow-through, named mistakes and guessing, in every exercise of the bank.

With `-s`, the first test prints how many slips it tried, and why some were exempt.
"""

from collections import Counter
from contextlib import suppress
from functools import cache
from itertools import product
from math import inf
from random import Random

import pytest

from grader.authoring.loading import bank
from grader.judge.parts.marking import mark_parts
from grader.judge.results import mistakes_in, score_of
from tests.questions.proving import calculation, question
from tests.questions.slips import close, flat, rounded, slips, worked_out

variant = cache(calculation)

NO_RESULT = (ArithmeticError, LookupError, ValueError)
WITH_PARTS = [name for name in bank() if question(name).parts]
COMPUTED = [name for name in WITH_PARTS if not all(part.rule for part in question(name).parts)]
COMPUTED.remove("forest_variance")  # `slips` makes no formulas: test_estimators.py has its slips

# What the statements allow, written down here apart from the questions' own `possible`.
RANGES = {
    "ex1_shares": (0, 1),
    "ex1_stump_share": (0, 1),
    "ex2_gini_a": (0, 1),
    "ex2_gini_b": (0, 1),
    "ex3_costs_low": (0, inf),
    "ex3_costs_high": (0, inf),
    "ex5_oob_rows": (1, 6),
    "ex5_members": (1, 4),
    "ex5_threshold": (1, 6),
    "ex6_threshold": (1, 6),
    "bias_variance_terms_a": (0, inf),
    "bias_variance_terms_b": (0, inf),
    "choose_k_missed": (1, 8),
    "choose_k_errors": (0, 8),
    "forest_split_root": (1, 9),
    "forest_split_extra_thresholds": (0, 9),
    "forest_split_extra_scores": (0, 1),
    "goss_kept": (1, 10),
    "goss_weight": (0, inf),
    "newton_step_threshold": (1, 6),
    "newton_step_probabilities": (0, 1),
    "omission_omitted": (0, 1),
    "scales_deviations": (0, inf),
    "scales_squares": (0, inf),
    "watermelon_entropy": (0, inf),
}


def exemption(variable, slip):
    """Why this slip may cost later parts too, or None."""
    values = flat(slip)
    low, high = RANGES.get(variable, (None, None))
    if low is not None and not all(low <= x <= high for x in values):
        return "out of range"
    if variable == "monotone_allowed" and set(values) - {1.5, 2.5, 3.5}:
        return "out of range"
    if variable == "monotone_threshold" and not 1 <= slip < 4:
        return "out of range"
    if set(values) <= {0} or slip == 1:
        return "0, 1, all zeros or empty"
    if variable == "ex6_residuals" and len(set(values)) == 1:
        return "equal residuals leave nothing to split"
    if variable == "bundling_members" and len(values) == 1:
        return "a bundle of one leaves nothing to merge"
    return None


def going_on(worked, own, write):
    """All the answers of a student who has `own`, and works on from what they write down."""
    answers = {}
    for part in worked.exercise.parts:
        if part.name in own:
            answers[part.name] = own[part.name]
            continue
        with suppress(*NO_RESULT):  # the part stays blank
            value = worked_out(worked, own | answers if write is rounded else own)(part.name)
            answers[part.name] = write(value)
    return answers


def exactly(value):
    return value


def rounded_on_paper_only(value):
    return rounded(value)


def marks_of(worked, answers):
    name = worked.exercise.name
    marks = mark_parts(worked, {f"{name}_{part}": x for part, x in answers.items()})
    return {part: marks[f"{name}_{part}"] for part in answers}


def lost(marks):
    return {part for part, mark in marks.items() if mark["score"] < mark["max_score"]}


def slips_in(worked, part, rng):
    right = worked[part.name]
    found = slips(part.shape, right, rng)
    return [slip for slip in found if not close(slip, right, 2 * part.tolerance)]


def lookalikes(worked, part):
    """Slips that happen to equal what a named mistake gives for this part."""
    found = (worked_out(worked, {}, mistake)(part.name) for mistake in worked.exercise.mistakes)
    return [slip for slip in found if not close(slip, worked[part.name], 2 * part.tolerance)]


def some(items, count, rng):
    return rng.sample(items, min(count, len(items)))


def computed_parts(worked):
    return [part for part in worked.exercise.parts if not part.rule]


def contradictions(worked, answers, mistake):
    """The parts in which somebody with this mistake would have written something else."""
    earlier, found = {}, []
    for part in computed_parts(worked):
        if part.name in answers:
            with suppress(*NO_RESULT):
                values = [worked_out(worked, own, mistake)(part.name) for own in (earlier, {})]
                if not any(close(answers[part.name], x, 2 * part.tolerance) for x in values):
                    found.append(part.name)
            earlier = earlier | {part.name: answers[part.name]}
    return found


@pytest.fixture(scope="module")
def variants(seeds):
    return [None, *(seeds if len(seeds) > 20 else seeds[:2])]


@pytest.mark.parametrize("name", COMPUTED)
def test_a_slip_followed_by_right_work_loses_only_its_own_part(name, variants):
    mistakes, tally = {x.name: x for x in question(name).mistakes}, Counter()
    for seed in variants:
        worked, rng = variant(name, seed), Random(f"{name} {seed}")
        for part in computed_parts(worked):
            tried = some(slips_in(worked, part, rng), 3, rng) + some(
                lookalikes(worked, part), 1, rng
            )
            for slip in tried:
                write = rng.choice([exactly, rounded, rounded_on_paper_only])
                answers = going_on(worked, {part.name: slip}, write)
                marks, story = marks_of(worked, answers), (seed, part.name, answers)
                reason = exemption(f"{name}_{part.name}", slip)
                tally["slips"] += 1
                tally["with follow-through"] += any(
                    mark["verdict"] == "follow_through" for mark in marks.values()
                )
                tally["with a part that has no result"] += len(answers) < len(worked.exercise.parts)
                if reason and lost(marks) != {part.name}:
                    tally[f"exempt: {reason}"] += 1
                    assert part.name in lost(marks), story
                    continue
                assert lost(marks) == {part.name}, story
                for named in mistakes_in(marks):
                    assert not contradictions(worked, answers, mistakes[named]), (named, story)
    print(f"\n{name}: {dict(tally)}")


@pytest.mark.parametrize("name", COMPUTED)
def test_two_slips_lose_at_most_their_two_parts(name, variants):
    for seed in variants:
        worked, rng = variant(name, seed), Random(f"{name} {seed}")
        possible = {part.name: slips_in(worked, part, rng) for part in computed_parts(worked)}
        names = rng.sample([name for name in possible if possible[name]], 2)
        own = {name: rng.choice(possible[name]) for name in names}
        if not any(exemption(f"{name}_{part}", slip) for part, slip in own.items()):
            answers = going_on(worked, own, rounded)
            assert lost(marks_of(worked, answers)) <= own.keys(), (seed, own)


LAZY = [0, 1, frozenset(), *((x,) * size for x in (0, 1) for size in (2, 3, 6))]
GUESSES = [0.5, "a", 2, 0, 1, -1, 3, 4, 5, 10, 0.25, 2.5, "b", "c", "d", "left"]


def share_for_constant(worked, constant):
    exercise = worked.exercise
    marks = marks_of(worked, {part.name: constant for part in exercise.parts})
    assert "follow_through" not in {mark["verdict"] for mark in marks.values()}
    return score_of(marks) / exercise.points


@pytest.mark.parametrize("name", WITH_PARTS)
def test_zeros_or_ones_in_every_blank_earn_at_most_a_quarter_in_every_variant(name, variants):
    for seed, constant in product(variants, LAZY):
        assert share_for_constant(variant(name, seed), constant) <= 1 / 4, (seed, constant)


def filled(answer, constant):
    """The constant in every entry of an answer of this form."""
    if isinstance(answer, dict):
        return {key: filled(entry, constant) for key, entry in answer.items()}
    if isinstance(answer, tuple | frozenset):
        return type(answer)(filled(entry, constant) for entry in answer)
    return constant


@pytest.mark.parametrize("name", [x for x in WITH_PARTS if len(question(x).parts) >= 4])
def test_one_constant_in_every_blank_earns_at_most_a_quarter_in_each_variant(name, variants):
    """Only a constant that is right somewhere can earn, so those are tried, and one other."""
    quarter = question(name).points / 4
    for seed in variants[1:]:
        worked = variant(name, seed)
        rights = {part.name: answer for part, answer in worked.answers().items()}
        uniform = {flat(x)[0] for x in rights.values() if len(set(flat(x))) == 1}
        for constant in {Random(seed).choice(GUESSES), *uniform}:
            marks = marks_of(worked, {part: filled(x, constant) for part, x in rights.items()})
            scores = [mark["score"] for part, mark in marks.items() if flat(rights[part])]
            # The exact answer to one large part earns that part, but it is no guess.
            is_known = constant not in GUESSES and sum(scores) == max(scores)
            assert sum(scores) <= quarter or is_known, (seed, constant)
        for value in (x for x in rights.values() if [*rights.values()].count(x) > 1):
            assert share_for_constant(worked, value) <= 1 / 4, (seed, value)


def test_one_number_in_every_entry_earns_no_follow_through():
    worked = variant("forest_split", None)
    answers = {part.name: filled(right, 0.5) for part, right in worked.answers().items()}
    assert score_of(marks_of(worked, answers)) == 0


def test_the_letter_a_everywhere_earns_one_part_of_the_quiz():
    worked = variant("quiz", 2)
    assert share_for_constant(worked, "a") == 1 / 6
