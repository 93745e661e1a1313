"""The bounded sample from which the choices are made."""

from dataclasses import dataclass, field
from typing import Any

import dask
import numpy as np
import scipy.sparse
from numpy.typing import NDArray

from .. import _labels, _native, _partners, _tables
from ._partitions import Partition, check_partition, tree


@dataclass
class Survey:
    """What the targets of some neighbouring partitions hold."""

    lengths: list[int] = field(default_factory=list)
    #: For each label, the first partition that has it, and its total weight.
    classes: dict[Any, tuple[int, float]] = field(default_factory=dict)


def _survey(y: Any, sample_weight: Any, has_classes: bool) -> Survey:
    if not has_classes or len(y) == 0:
        return Survey([len(y)])
    labels = _labels.checked(y)
    present = _labels.distinct(labels)
    codes = _labels.positions(labels, present)
    totals = np.bincount(codes, _partners.weights(sample_weight, len(y))).tolist()
    return Survey(
        [len(y)], {c: (0, total) for c, total in zip(present.tolist(), totals, strict=True)}
    )


def _joined(parts: list[Survey]) -> Survey:
    whole = Survey()
    for part in parts:
        start = len(whole.lengths)
        for label, (first, total) in part.classes.items():
            earliest, so_far = whole.classes.get(label, (start + first, 0.0))
            whole.classes[label] = earliest, so_far + total
        whole.lengths += part.lengths
    return whole


def survey(parts: list[Partition], has_classes: bool) -> Survey:
    """Counts the rows and the labels. X is not read."""
    leaves = [
        dask.delayed(_survey)(y, more.get("sample_weight"), has_classes) for _, y, more in parts
    ]
    found: Survey = tree(_joined, leaves)
    return found


def take(part: Partition, rows: NDArray[np.intp], labels: list[Any]) -> list[Any]:
    """These rows, and the first of each of ``labels``."""
    check_partition(*part)
    X, y, partners = part
    if labels:
        cells = _labels.checked(y)
        rows = np.union1d(rows, [np.argmax(cells == label) for label in labels])
    X = X.tocsr() if _tables.is_sparse(X) else X
    return [getattr(side, "iloc", side)[rows] for side in (X, y, *partners.values())]


def _stack(pieces: tuple[Any, ...]) -> Any:
    if _tables.is_sparse(pieces[0]):
        return scipy.sparse.vstack(pieces)
    if not hasattr(pieces[0], "iloc"):
        return np.concatenate([_tables.unmasked(piece) for piece in pieces])
    import pandas

    whole = pandas.concat(pieces, ignore_index=True)
    if whole.ndim == 1:
        return whole
    # Partitions whose categories differ are joined as plain text.
    return whole.astype(
        {n: "category" for n, kind in pieces[0].dtypes.items() if kind == "category"}
    )


def positions(n_rows: int, n_cols: int, effort: str, most: int) -> NDArray[np.intp]:
    """The rows that a fit on one machine would sample, or ``most`` of them at random."""
    drawn = np.array(_native.sample_positions(effort, n_rows, n_cols), dtype=np.intp)
    if len(drawn) <= most:
        return drawn
    return np.sort(np.random.default_rng(0).choice(drawn, most, replace=False))


def stacked(pieces: Any, roles: list[str]) -> Partition:
    """The rows that were taken, as one table. ``roles`` name the sides after X and y."""
    # An empty partition may not have the types of the others.
    filled = [piece for piece in pieces if piece[0].shape[0]] or pieces[:1]
    X, y, *partners = (_stack(side) for side in zip(*filled, strict=True))
    return X, y, dict(zip(roles, partners, strict=True))


def first_labels(found: Survey) -> list[list[Any]]:
    """For each partition, the labels that no earlier one has."""
    firsts: list[list[Any]] = [[] for _ in found.lengths]
    for label, (part, _) in found.classes.items():
        firsts[part].append(label)
    return firsts


def sample(parts: list[Partition], found: Survey, chosen: NDArray[np.intp]) -> Partition:
    """The ``chosen`` rows, and the first row of each class, whatever the partitioning."""
    starts, firsts = np.cumsum([0, *found.lengths]), first_labels(found)
    groups = np.split(chosen, np.searchsorted(chosen, starts[1:-1]))
    pieces = [
        dask.delayed(take)(part, rows - start, labels)
        for part, rows, start, labels in zip(parts, groups, starts, firsts, strict=False)
        if len(rows) or labels
    ]
    return stacked(dask.compute(*pieces), list(parts[0][2]))


def representative_weights(found: Survey, y: Any, weights: Any) -> Any:
    """Weights with which each class has the same share in the sample as in all rows."""
    classes = np.array(list(found.classes), dtype=object)
    codes = _labels.positions(_labels.checked(y), classes)
    weights = np.ones(len(codes)) * (1.0 if weights is None else np.asarray(weights))
    wanted, have = np.array([t for _, t in found.classes.values()]), np.bincount(codes, weights)
    factors = np.divide(
        wanted * have.sum(), have * wanted.sum(), np.ones(len(have)), where=have > 0
    )
    return weights * factors[codes]
