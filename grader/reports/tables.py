"""The class report's figures, one table to a topic."""

from math import nan

import pandas as pd

from grader.reports.tally import Answer, Tally, Total, Wait

FEWEST = 3  # students; any two lie on a line, so their correlation says nothing
HARD = 0.3  # a difficulty below this is worth a look
WEAK = 0.2  # and so is a discrimination below this,
EASY = 0.9  # unless the difficulty is above this: what nearly all get right tells nobody apart


def marks(tally: Tally) -> pd.DataFrame:
    return pd.DataFrame(tally.totals, columns=Total._fields).sort_values("student")


def parts(tally: Tally) -> pd.DataFrame:
    """Difficulty is the mean share of the points, so a low one means a hard part.

    Discrimination is the correlation with the automatic points on all other parts. Written answers
    are no part of that sum, or it would move with how far staff have got.
    """
    scores = {item: pd.Series(column, dtype=float) for item, column in tally.scores.items()}
    automatic = pd.DataFrame(dict(enumerate(x for item, x in scores.items() if not item.written)))
    total = automatic.sum(axis="columns").reindex(range(len(tally.totals)), fill_value=0.0)
    rows = [
        (
            item.question,
            item.part,
            "written" if item.written else "automatic",
            item.max_score,
            score.count(),
            score.mean() / item.max_score if item.max_score else nan,
            _correlation(score, total if item.written else total - score),
            tally.verdicts[item]["unanswered"],
            tally.verdicts[item]["follow_through"],
        )
        for item, score in scores.items()
    ]
    about = ["question", "part", "kind", "max_score", "students"]
    figures = ["difficulty", "discrimination", "unanswered", "follow_through"]
    table = pd.DataFrame(rows, columns=about + figures)
    weak = (table["discrimination"] < WEAK) & (table["difficulty"] <= EASY)
    return table.assign(hard=table["difficulty"] < HARD, weak=weak)


def mistakes(tally: Tally) -> pd.DataFrame:
    """A student counts once for a mistake, however many parts of the question it cost them."""
    rows = [
        (question, name, len(seen.students), ", ".join(seen.parts), seen.message)
        for (question, name), seen in tally.mistakes.items()
    ]
    columns = ["question", "mistake", "students", "parts", "message"]
    return _commonest_first(pd.DataFrame(rows, columns=columns))


def shared_answers(tally: Tally) -> pd.DataFrame:
    rows = [
        (*answer, len(students), ", ".join(sorted(students)))
        for answer, students in tally.unexplained.items()
        if len(students) > 1
    ]
    return _commonest_first(pd.DataFrame(rows, columns=[*Answer._fields, "students", "who"]))


def waiting(tally: Tally) -> pd.DataFrame:
    table = pd.DataFrame(tally.waits, columns=Wait._fields)
    return table.sort_values(["reason", "detail", "student"])


def _correlation(score: "pd.Series[float]", rest: "pd.Series[float]") -> float:
    # Rounded, since the noise left by subtracting floats would pass for a spread.
    score, rest = score.dropna(), rest[score.notna()].round(6)
    spread = len(score) >= FEWEST and score.nunique() > 1 and rest.nunique() > 1
    return score.corr(rest) if spread else nan


def _commonest_first(table: pd.DataFrame) -> pd.DataFrame:
    return table.sort_values("students", ascending=False, kind="stable")
