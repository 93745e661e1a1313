"""Rows are paired by position, as in scikit-learn. An index can show that to be wrong."""

from typing import Any

from ._common import warn
from ._warnings import PairingWarning


def index_of(rows: Any) -> Any:
    """The index of a pandas object. A list's ``index`` is a method."""
    return rows.index if hasattr(rows, "iloc") else None


def _disagreement(ours: Any, theirs: Any) -> str | None:
    if ours is None or theirs is None or len(ours) != len(theirs) or ours.equals(theirs):
        return None
    if ours.isin(theirs).all() and theirs.isin(ours).all():
        return "has the index of X in another order"
    # Whole numbers are most often positions that were reset, or filtered on one side.
    if ours.dtype.kind in "iu" or theirs.dtype.kind in "iu":
        return None
    return "has another index than X"


def check_rows(X: Any, **partners: Any) -> None:
    """Warns if the index of y, or of another of X's ``partners``, pairs the rows otherwise."""
    for name, partner in partners.items():
        if fault := _disagreement(index_of(X), index_of(partner)):
            warn(
                f"{name} {fault}, and rows are paired by position. Pass {name}.loc[X.index] to "
                f"pair them by label, or {name}.to_numpy() if the positions are right.",
                PairingWarning,
            )
