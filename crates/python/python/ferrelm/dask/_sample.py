"""The bounded sample from which the client makes every choice."""

from dataclasses import dataclass, field
from typing import Any

import dask
import numpy as np
from numpy.typing import NDArray

from .. import _labels, _tables
from ._partitions import Partition, tree


@dataclass
class Survey:
    """What the targets of some neighbouring partitions hold."""

    lengths: list[int] = field(default_factory=list)
    #: For each label, its first row and its total weight.
    classes: dict[Any, tuple[int, float]] = field(default_factory=dict)


def _survey(y: Any, sample_weight: Any, has_classes: bool) -> Survey:
    if not has_classes or len(y) == 0:
        return Survey([len(y)])
    labels = _labels.checked(y)
    present = _labels.distinct(labels)
    codes = _labels.positions(labels, present).astype(np.intp)
    firsts = np.unique(codes, return_index=True)[1].tolist()
    totals = np.bincount(codes, _tables.weights(sample_weight, len(y))).tolist()
    classes = dict(zip(present.tolist(), zip(firsts, totals, strict=True), strict=True))
    return Survey([len(y)], classes)


def _joined(parts: list[Survey]) -> Survey:
    whole = Survey()
    for part in parts:
        start = sum(whole.lengths)
        for label, (first, total) in part.classes.items():
            earliest, so_far = whole.classes.get(label, (start + first, 0.0))
            whole.classes[label] = earliest, so_far + total
        whole.lengths += part.lengths
    return whole


def survey(parts: list[Partition], has_classes: bool) -> Survey:
    """Counts the rows and the labels. X is not read."""
    found: Survey = tree(_joined, [dask.delayed(_survey)(y, w, has_classes) for _, y, w in parts])
    return found


def _take(part: Partition, rows: NDArray[np.intp]) -> list[Any]:
    if len(part[0]) != len(part[1]):
        raise ValueError(
            f"a partition of X has {len(part[0])} rows, and that of y has {len(part[1])}"
        )
    weights = _tables.weights(part[2], len(part[0]))
    sides = (*part[:2], weights)
    return [None if side is None else getattr(side, "iloc", side)[rows] for side in sides]


def _stack(pieces: tuple[Any, ...]) -> Any:
    if not hasattr(pieces[0], "iloc"):
        return None if pieces[0] is None else np.concatenate(pieces)
    import pandas

    whole = pandas.concat(pieces, ignore_index=True)
    if whole.ndim == 1:
        return whole
    # Partitions whose categories differ are joined as plain text.
    return whole.astype(
        {n: "category" for n, kind in pieces[0].dtypes.items() if kind == "category"}
    )


def sample(parts: list[Partition], found: Survey, size: int) -> list[Any]:
    """X, y and weights of ``size`` random rows, and of the first row of each class.

    Which rows these are does not depend on the partitioning.
    """
    starts = np.cumsum([0, *found.lengths])
    drawn = np.random.default_rng(0).choice(starts[-1], min(size, starts[-1]), replace=False)
    chosen = np.union1d(drawn, np.array([first for first, _ in found.classes.values()], np.intp))
    groups = np.split(chosen, np.searchsorted(chosen, starts[1:-1]))
    pieces = [
        dask.delayed(_take)(part, rows - start)
        for part, rows, start in zip(parts, groups, starts, strict=False)
        if len(rows)
    ]
    return [_stack(side) for side in zip(*dask.compute(*pieces), strict=True)]


def representative_weights(found: Survey, y: Any, weights: Any) -> Any:
    """Weights with which each class has the same share in the sample as in all rows."""
    classes = np.array(list(found.classes), dtype=object)
    codes = _labels.positions(_labels.checked(y), classes).astype(np.intp)
    weights = np.ones(len(codes)) if weights is None else weights
    wanted, have = np.array([t for _, t in found.classes.values()]), np.bincount(codes, weights)
    factors = np.divide(
        wanted * have.sum(), have * wanted.sum(), np.ones(len(have)), where=have > 0
    )
    return weights * factors[codes]
