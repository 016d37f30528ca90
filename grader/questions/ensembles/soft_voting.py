"""Counting votes against averaging probabilities."""

import random
from fractions import Fraction

from grader.authoring import Exercise, given
from grader.reference.voting import decide, hard_support, soft_support

Outcome = tuple[Fraction, int]
HALF = Fraction(1, 2)


def two_unsure_and_one_sure(rng: random.Random) -> list[Fraction]:
    percents = [rng.randint(35, 49), rng.randint(35, 49), rng.randint(85, 100)]
    mirrored = rng.random() < 0.5
    return [Fraction(100 - n if mirrored else n, 100) for n in percents]


def outcome(support: Fraction) -> Outcome:
    return support, decide(support)


ex = Exercise(
    "Hard and soft voting",
    """
    Three models give these probabilities that one row is of class 1 rather than class 0.

    <<table(["Model", 1, 2, 3], [["Probability of class 1"] + probabilities|decimal])>>

    In **hard voting**, each model votes for the class that it finds more probable, and the majority
    wins. In **soft voting**, the probabilities are averaged, and the class with the larger mean
    wins. Any tie goes to class 0.
    """,
    probabilities=given([Fraction(49, 100)] * 2 + [Fraction(1)], vary=two_unsure_and_one_sure),
    weights=given([5, 4, 1], vary=[[5, 4, 1], [4, 5, 1], [6, 3, 1], [2, 7, 1], [3, 5, 2]]),
)


@ex.require
def no_close_call(probabilities: list[Fraction], weights: list[int]) -> bool:
    return abs(soft_support(probabilities, weights) - HALF) >= Fraction(1, 200)


@ex.part(points=1)
def hard(probabilities: list[Fraction]) -> Outcome:
    """For hard voting, give (share of the votes that go to class 1, winning class)."""
    return outcome(hard_support(probabilities))


hard.mistake(
    "probabilities_averaged",
    "A hard vote forgets how sure the model was. Turn each probability into a class first.",
    lambda probabilities: outcome(soft_support(probabilities)),
)


@ex.part(points=1)
def soft(probabilities: list[Fraction]) -> Outcome:
    """For soft voting, give (mean probability of class 1, winning class)."""
    return outcome(soft_support(probabilities))


soft.mistake(
    "votes_averaged",
    "This averages the votes. Soft voting averages the probabilities before any rounding.",
    lambda probabilities: outcome(hard_support(probabilities)),
)


@ex.part(points=1)
def weighted(probabilities: list[Fraction], weights: list[int]) -> Outcome:
    """The models get the weights <<weights|join(", ")>>, in that order. For soft voting, give
    (weighted mean probability of class 1, winning class).
    """
    return outcome(soft_support(probabilities, weights))


weighted.mistake(
    "divided_by_three",
    "A weighted mean divides by the sum of the weights, not by the number of models.",
    lambda probabilities, weights: outcome(soft_support(probabilities, weights) * sum(weights) / 3),
)


@ex.part(points=1)
def tipping_point(probabilities: list[Fraction]) -> Fraction:
    """Models 1 and 2 stay as they are, and there are no weights. At what probability from model 3
    would the soft vote be an exact tie?
    """
    return 3 * HALF - probabilities[0] - probabilities[1]


tipping_point.mistake(
    "two_models_as_one",
    "Model 3 has to make up for the leaning of both other models, not for their average.",
    lambda probabilities: 1 - soft_support(probabilities[:2]),
)


ex.choice(
    "trust",
    "When is there most reason to prefer soft voting?",
    right="When each model's probabilities match how often it is really right.",
    wrong={
        "When one model gives extreme probabilities whether it is right or not.": (
            "That model would then overrule the others without being any better."
        ),
        "When the models give only classes, with no measure of confidence.": (
            "With only zeros and ones to average, soft voting is the same as hard voting."
        ),
        "When the models give scores on scales that differ from model to model.": (
            "The model with the widest scale would then decide the mean."
        ),
    },
    points=1,
)

ex.worked(
    r"""
    Models 1 and 2 lean towards class <<hard[1]>> and model 3 the other way. Class 1 gets
    $<<hard[0]|tex>>$ of the votes, so hard voting gives class <<hard[1]>>.

    The mean probability is $(<<probabilities|decimal|join(" + ")>>)/3 \approx <<soft[0]|decimal>>$,
    so soft voting gives class <<soft[1]>>: one sure model outweighs two unsure ones. With the
    weights, the mean is
    $(<% for w, p in zip(weights, probabilities) %><<w>> \cdot <<p|decimal>><<
    "" if loop.last else " + ">><% endfor %>)/<<weights|sum>> = <<weighted[0]|decimal>>$,
    which gives class <<weighted[1]>>.

    A tie needs the three probabilities to add up to 1.5, so model 3 would have to say
    $1.5 - <<probabilities[:2]|decimal|join(" - ")>> = <<tipping_point|decimal>>$.

    Soft voting takes confidence at its word, which pays when the probabilities are calibrated.
    scikit-learn's random forest votes softly, and its `VotingClassifier` is hard by default.
    """
)
