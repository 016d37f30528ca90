"""Six short questions on neighbours, trees and ensembles."""

from fractions import Fraction
from math import exp

from grader.authoring import Exercise, given
from grader.reference import impurity

ex = Exercise(
    "A short quiz",
    """
    A **random forest** and **gradient boosting** both predict with many decision trees. A
    **bootstrap** sample of $n$ rows is made by drawing one of them at random $n$ times, putting it
    back each time.
    """,
    ones=given(6, vary=range(3, 14)),
    zeros=given(2, vary=range(1, 8)),
    n=given(20, vary=range(6, 41)),
)

ex.choice(
    "k",
    "A nearest-neighbour classifier with $k = 1$ is perfect on its training rows and poor on new "
    "ones. What does a moderately larger $k$ usually do?",
    right="It smooths the boundary: less variance, more bias.",
    wrong={
        "It sharpens the boundary: more variance, less bias.": (
            "With more voters, a single noisy label matters less."
        ),
        "It lowers both the bias and the variance.": (
            "Farther points join the vote, which blurs fine detail and so adds bias."
        ),
        "It changes the running time, but not the predictions.": (
            "The other neighbours can outvote the nearest one."
        ),
    },
    points=1,
)


@ex.step
def labels(ones: int, zeros: int) -> tuple[int, ...]:
    return impurity.labels_from((zeros, ones))


@ex.part(points=1)
def gini(labels: tuple[int, ...]) -> Fraction:
    r"""A node's two classes have <<ones>> and <<zeros>> rows. Find its Gini impurity: the chance
    that two of its rows, drawn with replacement, differ in class.
    """
    return impurity.gini(labels)


gini.mistake(
    "one_order",
    "p(1 - p) covers one order of the two classes. Either class may be drawn first.",
    lambda labels: impurity.gini(labels) / 2,
)
gini.mistake(
    "same_class",
    "That is the chance that the two rows have the same class.",
    lambda labels: 1 - impurity.gini(labels),
)
gini.mistake(
    "error_rate",
    "That is the smaller class's share, the error rate. Gini impurity is about two draws.",
    lambda labels: impurity.error_rate(labels),
)


ex.choice(
    "ensembles",
    "How does a random forest differ from gradient boosting?",
    right="A forest averages trees grown apart; boosting fits each tree to the errors so far.",
    wrong={
        "Boosting averages trees grown apart; a forest fits each tree to the errors so far.": (
            "A forest's trees can be grown in any order, as none depends on another."
        ),
        "A forest keeps only the best of its trees; boosting keeps all of them and votes.": (
            "Both predict with all of their trees."
        ),
        "A forest can only predict classes; boosting can only predict numbers.": (
            "Both serve for classification and for regression."
        ),
    },
    points=1,
)

ex.choice(
    "dimensions",
    "Hundreds of irrelevant features are added to a table, and all are standardised. Why does a "
    "nearest-neighbour classifier get worse?",
    right="They swamp the distance, so the nearest rows are hardly more alike than others.",
    wrong={
        "It must learn a weight for each feature, and has too few rows to do so.": (
            "It learns no weights: it only stores the rows."
        ),
        "The Euclidean distance is not defined in more than three dimensions.": (
            "The sum of squared differences has as many terms as there are features."
        ),
        "They make the classes unequal in size, so the larger class wins every vote.": (
            "New features change no label."
        ),
    },
    points=1,
)


@ex.part(points=1)
def omitted(n: int) -> float:
    """On average, what share of <<n>> rows is missing from a bootstrap sample of them?"""
    return (1 - 1 / n) ** n


omitted.mistake(
    "share_drawn",
    "That is the share of the rows that are drawn at least once.",
    lambda n: 1 - (1 - 1 / n) ** n,
)
omitted.mistake(
    "one_draw",
    "That is the chance that one draw misses a given row. All n draws must miss it.",
    lambda n: 1 - Fraction(1, n),
)
omitted.mistake(
    "the_limit",
    "1/e is the limit for very many rows. Work the share out for this number of rows.",
    lambda: exp(-1),
)


ex.choice(
    "first",
    "A table has 50,000 rows and 80 columns in mixed units. Some are irrelevant, and the others "
    "interact in unknown ways. Which model is likeliest to predict well with little preparation?",
    right="A random forest or gradient-boosted trees.",
    wrong={
        "Nearest neighbours on the columns as they are.": (
            "The columns with the largest numbers would decide the distance, relevant or not."
        ),
        "One decision tree, grown until its leaves are pure.": (
            "A single deep tree fits the noise, and changes a lot with the sample."
        ),
        "A linear model on the columns as they are.": (
            "It is a useful baseline, but it misses interactions unless you build them in."
        ),
    },
    points=1,
)

ex.worked(
    r"""
    1. More voters average out noisy labels, and blur fine detail: less variance, more bias.
    2. With $p = <<ones>>/<< ones + zeros >>$, the impurity is $2p(1 - p) = << gini | tex >>$.
    3. A forest grows each tree on its own bootstrap sample, and averages them to lower the
       variance. Boosting adds trees one by one, each correcting the sum so far.
    4. Each irrelevant feature adds its own random term to the distance, until the useful features
       hardly affect which rows are nearest.
    5. One draw misses a given row with chance $1 - 1/<<n>>$, so all draws do with chance
       $(1 - 1/<<n>>)^{<<n>>} \approx << omitted | decimal >>$. For many rows this tends to
       $1/e \approx 0.368$.
    6. Trees ignore units, pass over useless columns and find interactions, and an ensemble tames
       their variance. Still compare it with a simple baseline on validation rows.
    """
)
