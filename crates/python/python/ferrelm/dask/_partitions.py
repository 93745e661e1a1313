"""Dask collections as aligned partitions, and the tree that merges their results."""

import re
from collections.abc import Callable
from typing import Any

import dask
import dask.array as da
import numpy as np

from .._pairing import index_of

#: X, y, and by name the weights and the like.
Partition = tuple[Any, Any, dict[str, Any]]
#: The results that one task merges. It bounds that task's memory.
FAN_IN = 4
_ONE_FRAME = "take them as columns of one Dask frame, such as frame[inputs] and frame[target]"


def check_collection(X: Any) -> None:
    if not dask.is_dask_collection(X) or getattr(X, "ndim", None) != 2:
        raise TypeError(f"X must be a Dask frame or a two-dimensional Dask array, found {type(X)}")


def _parts(collection: Any) -> list[Any]:
    if isinstance(collection, da.Array):
        whole_rows = collection.rechunk({1: -1}) if collection.ndim == 2 else collection
        return list(whole_rows.to_delayed().ravel())
    # Optimised apart, X and y would each shuffle or join their common source in its own way.
    return list(collection.to_delayed(optimize_graph=False))


def _row_chunks(collection: Any) -> tuple[int, ...] | None:
    known = isinstance(collection, da.Array) and not np.isnan(collection.shape[0])
    return collection.chunks[0] if known else None


def _beside(X: Any, other: Any, name: str) -> list[Any]:
    """The partitions of ``other``, cut as those of X are where the lengths are known."""
    chunks = _row_chunks(X)
    if not dask.is_dask_collection(other):
        if chunks is None:
            raise TypeError(f"{name} must be a Dask collection, partitioned as X is")
        other = da.from_array(np.asarray(other))
    if chunks is not None and _row_chunks(other) not in (None, chunks):
        if other.shape[0] != X.shape[0]:
            raise ValueError(f"X has {X.shape[0]} rows, and {name} has {other.shape[0]}")
        other = other.rechunk({0: chunks})
    return _parts(other)


def _shuffles(parts: list[Any]) -> set[str]:
    """The steps behind these partitions that leave rows in their order of arrival."""
    keys = dask.delayed(parts).__dask_graph__()
    names = {str(key[0] if isinstance(key, tuple) else key) for key in keys}
    return {
        name
        for name in names
        if re.search("diskshuffle|p2pshuffle|shuffle-transfer|hash-?join", name)
    }


def _proven(X: Any, side: Any, name: str) -> Any:
    """A partition that was not shuffled with X's, in X's order. Only their labels can tell that."""
    ours, theirs = index_of(X), index_of(side)
    if len(side) == X.shape[0] <= 1:
        return side
    has_labels = ours is not None and theirs is not None and not _is_reset(ours)
    if has_labels and ours.is_unique and len(ours) == len(theirs) and ours.isin(theirs).all():
        return side.loc[ours]
    raise ValueError(
        f"X and {name} are shuffled apart, so their rows may not pair; {_ONE_FRAME}, "
        "and persist that frame before you take its values"
    )


def partitions(X: Any, y: Any, partners: dict[str, Any]) -> list[Partition]:
    """The delayed X, y and ``partners`` of each partition."""
    check_collection(X)
    if y is None:
        raise ValueError("fitting requires y to be passed, but the target y is None")
    xs = _parts(X)
    sides = {name: _beside(X, side, name) for name, side in ({"y": y} | partners).items()}
    ours = _shuffles(xs)
    for name, parts in sides.items():
        if len(parts) != len(xs):
            raise ValueError(
                f"X has {len(xs)} partitions, and {name} has {len(parts)}; {_ONE_FRAME}"
            )
        if _shuffles(parts) != ours:
            sides[name] = [
                dask.delayed(_proven)(*pair, name) for pair in zip(xs, parts, strict=True)
            ]
    ys = sides.pop("y")
    return [(xs[i], ys[i], {name: side[i] for name, side in sides.items()}) for i in range(len(xs))]


def _is_reset(index: Any) -> bool:
    return index.dtype.kind == "i" and np.array_equal(index, np.arange(len(index)))


def check_partition(X: Any, y: Any, partners: dict[str, Any]) -> None:
    """Refuses sides whose rows do not belong together. A worker's warning would go unseen."""
    for name, side in ({"y": y} | partners).items():
        if side.shape[0] != X.shape[0]:
            rows = f"{X.shape[0]} rows, and that of {name} has {side.shape[0]}"
            raise ValueError(f"a partition of X has {rows}; {_ONE_FRAME}")
        ours, theirs = index_of(X), index_of(side)
        if ours is None or theirs is None or ours.equals(theirs):
            continue
        if ours.isin(theirs).all() or not (_is_reset(ours) or _is_reset(theirs)):
            raise ValueError(f"a partition of {name} has another index than X; {_ONE_FRAME}")


def shared(value: Any) -> Any:
    """One task that holds a value for many. Unlike scattered data, it outlives its worker."""
    return dask.delayed(_same)(dask.delayed(value, traverse=False))


def _same(value: Any) -> Any:
    return value


def tree(merge: Callable[..., Any], leaves: list[Any], *more: Any) -> Any:
    """Computes ``merge(parts, *more)`` over neighbours, level by level.

    The shape depends only on the number of leaves, so the schedule cannot change the result.
    """
    while len(leaves) > 1:
        groups = (leaves[i : i + FAN_IN] for i in range(0, len(leaves), FAN_IN))
        leaves = [dask.delayed(merge)(group, *more) for group in groups]
    return leaves[0].compute(optimize_graph=False)
