"""The charts of the benchmarks."""

from pathlib import Path
from typing import Any

import pandas as pd

OURS, THEIRS = "#c2410c", "#475569"


def loss_against_time(points: dict[str, tuple[float, float]], n_tables: int, path: Path) -> None:
    """Draws each model at its seconds, and its per cent of loss above LightGBM's."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

    figure = Figure(figsize=(7.5, 4), layout="constrained")
    axes = figure.subplots()
    ours = [point for name, point in points.items() if name.startswith("ferrelm")]
    axes.plot(*zip(*ours, strict=True), color=OURS)
    for name, point in points.items():
        colour, lift = (OURS, -17) if point in ours else (THEIRS, 9)
        axes.plot(*point, "o", color=colour)
        axes.annotate(name, point, (0, lift), textcoords="offset points", ha="center", color=colour)
    axes.set(
        xscale="log",
        xlabel=f"CPU seconds to fit {n_tables} real tables",
        ylabel="test loss against default LightGBM\n(geometric mean)",
        title="Loss against time: lower and further left is better",
    )
    axes.margins(0.13)
    axes.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), minor_formatter=NullFormatter())
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.yaxis.set_major_formatter(FuncFormatter(lambda y, _: f"{y:+g}%" if y else "0"))
    save(figure, axes, path)


def ranks_by_method(ranks: pd.DataFrame, path: Path) -> None:
    """Draws a row for each method, with a mark for its mean rank on each set of tables."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7.5, 4.2), layout="constrained")
    axes = figure.subplots()
    colours = [OURS if name.startswith("ferrelm") else THEIRS for name in ranks.index]
    for (title, column), marker in zip(ranks.items(), "ox", strict=True):
        axes.scatter(column, list(ranks.index), c=colours, marker=marker)
        axes.scatter([], [], c=THEIRS, marker=marker, label=f"{title} tables")
    axes.set(xlim=(0, None), xlabel="mean rank among the published methods: lower is better")
    axes.set_title("One fold of a part of TabArena")
    axes.invert_yaxis()
    axes.legend(frameon=False)
    save(figure, axes, path)


def save(figure: Any, axes: Any, path: Path) -> None:
    import matplotlib as mpl

    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "ferrelm"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})
