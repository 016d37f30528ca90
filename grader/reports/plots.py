"""The class report's two plots, each with words for a reader who cannot see it."""

import base64
import io
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from grader.reports.tables import EASY, HARD, WEAK

BLUE, RED, WASH = "#2f6fb7", "#c2410c", "#fdf0e8"


@dataclass(frozen=True)
class Plot:
    uri: str
    alt: str


def distribution(marks: pd.DataFrame) -> Plot:
    """Totals in tenths of the full mark. Extra credit beyond it counts in the last."""
    shares = (marks["total"] / marks["max_score"]).fillna(0)
    tenths = (10 * shares).round(6).clip(upper=9).astype(int)
    counts = np.bincount(tenths, minlength=10)
    axes = _axes("Share of the full mark", "Students")
    bars = axes.bar(range(0, 100, 10), counts, 10, align="edge", color=BLUE, edgecolor="white")
    axes.bar_label(bars, [str(count or "") for count in counts])
    axes.set(xticks=range(0, 101, 20), xlim=(0, 100), ylim=(0, 1.12 * counts.max()))
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    told = [f"{10 * n} to {10 * n + 10}%: {count}" for n, count in enumerate(counts) if count]
    return _plot(axes, f"Histogram of students by share of the full mark. {'; '.join(told)}.")


def scatter(parts: pd.DataFrame) -> Plot | None:
    """Discrimination against difficulty, or None if no part has both."""
    parts = parts.dropna(subset=["difficulty", "discrimination"])
    if parts.empty:
        return None
    odd = parts["hard"] | parts["weak"]
    axes = _axes("Difficulty: share of the points earned", "Discrimination")
    axes.fill([0, 0, *[100 * HARD] * 2, *[100 * EASY] * 2], [-2, 2, 2, WEAK, WEAK, -2], WASH)
    axes.text(2, 0.92, "Shaded: hard or weak", color=RED, size="small")
    for some, colour, marker in ((parts[~odd], BLUE, "o"), (parts[odd], RED, "D")):
        x, y = 100 * some["difficulty"], some["discrimination"]
        axes.scatter(x, y, s=24, color=colour, marker=marker, alpha=0.7, linewidths=0)
    axes.set(xlim=(0, 102), ylim=(min(0, parts["discrimination"].min()) - 0.05, 1.05))
    told = f"Of {len(parts)} parts, {odd.sum()} are hard or weak. The table lists them all."
    return _plot(axes, f"Scatter plot of discrimination against difficulty. {told}")


def _axes(across: str, up: str) -> Axes:
    axes = Figure(figsize=(6, 2.7), layout="constrained").subplots()
    axes.set(xlabel=across, ylabel=up)
    axes.spines[["top", "right"]].set_visible(False)
    axes.xaxis.set_major_formatter(PercentFormatter())
    return axes


def _plot(axes: Axes, alt: str) -> Plot:
    assert isinstance(axes.figure, Figure)
    png = io.BytesIO()
    axes.figure.savefig(png, format="png", dpi=200, metadata={"Software": None})
    return Plot(f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}", alt)
