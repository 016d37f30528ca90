"""Solve exercises 1 to 6 from the released text alone, without `grader.reference`."""

import re
from fractions import Fraction as F
from itertools import pairwise, product

import numpy as np
import pytest
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.metrics import log_loss
from sklearn.tree import DecisionTreeClassifier

from grader.judge.parts.marking import mark_parts
from grader.notebooks.layout import question_cells
from grader.student.plain import plain
from tests.questions.proving import calculation

NUMBER = r"-?\d+(?:[./]\d+)?"


def numbers(text):
    return [F(x) for x in re.findall(NUMBER, text)]


def after(text, pattern):
    """The numbers in the pattern's group."""
    return numbers(re.search(pattern, text)[1])


def gini(zeros, ones):
    labels = [0] * int(zeros) + [1] * int(ones)
    return DecisionTreeClassifier().fit([[0]] * len(labels), labels).tree_.impurity[0]


def solve_ex1(text):
    listed = after(text, r"The rows at (.*?) have class")
    [label] = after(text, r"have class (\d), and all")
    marked = set(zip(listed[::2], listed[1::2], strict=True))
    data = {p: label if p in marked else 1 - label for p in product(range(1, 5), repeat=2)}
    p, q = (after(text, rf"\${name} = (.*?)\$") for name in "PQ")

    def share(rows):
        return F(sum(data[row] for row in rows), len(rows))

    def mixture(*groups):
        return sum(len(rows) * share(rows) * (1 - share(rows)) for rows in groups)

    def descend(point, depth, rows=tuple(data), path=""):
        cuts = []
        for axis in (0, 1):
            for a, b in pairwise(sorted({row[axis] for row in rows})):
                sides = [r for r in rows if r[axis] <= a], [r for r in rows if r[axis] >= b]
                if min(map(len, sides)) >= 2 and mixture(*sides) < mixture(rows):
                    cuts.append((mixture(*sides), axis, F(a + b, 2), sides))
        if not cuts or not depth:
            ones = sum(data[row] for row in rows)
            if len(path) + depth == 2:
                assert f"Leaf {path} holds ({len(rows) - ones}, {ones})" in text
            return path, share(rows), int(2 * ones > len(rows))
        _, axis, cut, sides = min(cuts)
        assert f"Node {path or 'at the root'} tests x{'₁₂'[axis]} ≤ {float(cut)}" in text
        turn = point[axis] > cut
        return descend(point, depth - 1, sides[turn], path + "LR"[turn])

    leaves, shares, classes = zip(descend(p, 2), descend(q, 2), strict=True)
    turn, stump_share, stump_class = descend(p, 1)
    return {
        "leaves": leaves,
        "shares": shares,
        "classes": classes,
        "equal_goes": {"L": "left", "R": "right"}[turn],
        "stump_share": stump_share,
        "stump_class": stump_class,
    }


def solve_ex2(text):
    answers = {}
    for name in "ABCD":
        a, b, c, d = after(text, rf"Split {name} makes the children (.*?)\.")
        assert [a + c, b + d] == after(text, r"parent node holds (.*?)\.")
        total = (a + b) * gini(a, b) + (c + d) * gini(c, d)
        answers[f"gini_{name.lower()}"] = total / (a + b + c + d)
    return answers | {"better": "A" if answers["gini_a"] < answers["gini_b"] else "B"}


def solve_ex3(text):
    ll, lr, r = np.reshape(after(text, r"leaves (`LL`.*?)\. It"), (3, 2))
    [rows] = after(text, r"grown on (\d+) rows")
    subtrees = {"root": [ll + lr + r], "stump": [ll + lr, r], "full": [ll, lr, r]}
    risks = {k: sum(sum(x) / rows * gini(*x) for x in leaves) for k, leaves in subtrees.items()}
    answers = {}
    for level in ("low", "high"):
        [alpha] = after(text, rf"ex3_costs_{level}.*?alpha = (.*?)\$")
        costs = {k: risks[k] + alpha * len(leaves) for k, leaves in subtrees.items()}
        answers[f"costs_{level}"] = costs["full"], costs["stump"], costs["root"]
        answers[f"choice_{level}"] = min(costs, key=costs.get)
    return answers


def solve_ex4(text):
    trees, variance, rho = (
        float(*after(text, rf"{words} ({NUMBER})"))
        for words in ("B =", "has the variance", "have the correlation")
    )

    def variance_of_mean(size):
        covariances = np.full((size, size), rho * variance)
        np.fill_diagonal(covariances, variance)
        return covariances.mean()

    # The variance is linear in 1/B, so two sizes give its limit.
    limit = 2 * variance_of_mean(20) - variance_of_mean(10)
    return {"variance": variance_of_mean(int(trees)), "limit": limit}


def solve_ex5(text):
    x, y = (dict(enumerate(after(text, rf"\| \${v}\$ ((?:\| \d+ )+)"), 1)) for v in "xy")
    table = [after(text, rf"\| {tree} \| (\(.*?\)(?: \| \S+){{3}})") for tree in (1, 2, 3)]
    bags = [line[:6] for line in table] + [after(text, r"with the bootstrap (.*?)\.")]

    def fit(bag):
        fits = []
        for a, b in pairwise(sorted({x[row] for row in bag})):
            sides = [y[r] for r in bag if x[r] <= a], [y[r] for r in bag if x[r] >= b]
            error = sum((v - sum(side) / len(side)) ** 2 for side in sides for v in side)
            if min(map(len, sides)) >= 2:
                fits.append((error, (a + b) / 2, *(sum(side) / len(side) for side in sides)))
        return list(min(fits)[1:])

    stumps = dict(enumerate(map(fit, bags), 1))
    assert [stumps[tree] for tree in (1, 2, 3)] == [line[6:] for line in table]
    members = {row: [tree for tree in stumps if row not in bags[tree - 1]] for row in x}
    errors = [
        y[row] - np.mean([stumps[t][1 if x[row] <= stumps[t][0] else 2] for t in trees])
        for row, trees in members.items()
        if trees
    ]
    missed = [row for row in x if row not in bags[3]]
    return {
        "oob_rows": missed,
        "members": members,
        "needed": [(4, row) for row in missed],
        "threshold": stumps[4][0],
        "coverage": len(errors) / 6,
        "mse": np.mean(np.square(errors)),
    }


def solve_ex6(text):
    x, y, shown = (
        np.array(after(text, rf"\| \${v}\$ ((?:\| {NUMBER} )+)"), float) for v in ("x", "y", "F_1")
    )
    [rate] = after(text, r"nu = (.*?)\$")
    [cut] = after(text, rf"It split at ({NUMBER})")
    # Step 1 may be a tie, which scikit-learn breaks by rounding error: take the stated split.
    means = np.where(x <= cut, y[x <= cut].mean(), y[x > cut].mean())
    assert shown == pytest.approx(y.mean() + float(rate) * (means - y.mean()))
    model = GradientBoostingRegressor(
        init="zero", n_estimators=2, learning_rate=float(rate), max_depth=1, min_samples_leaf=2
    ).fit(x[:, None], y - shown)
    second, third = (shown + steps for steps in model.staged_predict(x[:, None]))

    label, q = map(float, after(text, r"a row with (\$y = .*?\$ and \$q = .*?\$)"))
    logits = np.log(q / (1 - q)) + np.array([-1e-5, 1e-5])
    below, above = (log_loss([label], [1 / (1 + np.exp(-z))], labels=[0, 1]) for z in logits)
    return {
        "residuals": y - shown,
        "threshold": model.estimators_[0, 0].tree_.threshold[0],
        "predictions": second,
        "mse": model.train_score_[0],
        "worse_rows": np.flatnonzero(abs(y - second) > abs(y - shown)) + 1,
        "worse_rows_next": np.flatnonzero(abs(y - third) > abs(y - second)) + 1,
        "pseudo_residual": (below - above) / 2e-5,
        "added_to": "logit",
    }


@pytest.mark.parametrize(
    "solve", [solve_ex1, solve_ex2, solve_ex3, solve_ex4, solve_ex5, solve_ex6]
)
def test_solving_the_statement_gives_the_answers(solve, seeds):
    name = solve.__name__.removeprefix("solve_")
    for seed in (None, *seeds):
        worked = calculation(name, seed)
        cells = [cell for cell in question_cells(worked, 1) if cell["cell_type"] == "markdown"]
        text = " ".join(word for cell in cells for word in cell["source"].split())
        answers = solve(re.sub(r"\(data:.*?\)", "", text))
        marks = mark_parts(worked, {f"{name}_{part}": plain(x) for part, x in answers.items()})
        computed = [f"{name}_{part.name}" for part in worked.exercise.parts if not part.rule]
        assert {marks[variable]["verdict"] for variable in computed} == {"correct"}, (seed, marks)
