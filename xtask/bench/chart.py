"""The chart of TabArena's ranks."""

from pathlib import Path

import pandas as pd

OURS, THEIRS = "#c2410c", "#475569"


def ranks_by_method(ranks: pd.DataFrame, path: Path) -> None:
    """Draws a row for each method, with a mark for its mean rank on each set of tables."""
    import matplotlib as mpl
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
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "ferrelm"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})
