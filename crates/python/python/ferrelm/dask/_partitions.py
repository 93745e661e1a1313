"""Dask collections as aligned partitions, and the tree that merges their results."""

from collections.abc import Callable
from typing import Any

import dask
import dask.array as da
import numpy as np

#: X, y and the weights, which may be None.
Partition = tuple[Any, Any, Any]
#: The results that one task merges. It bounds that task's memory.
FAN_IN = 4


def check_collection(X: Any) -> None:
    if not dask.is_dask_collection(X) or getattr(X, "ndim", None) != 2:
        raise TypeError(f"X must be a Dask frame or a two-dimensional Dask array, found {type(X)}")


def _parts(collection: Any) -> list[Any]:
    if isinstance(collection, da.Array):
        whole_rows = collection.rechunk({1: -1}) if collection.ndim == 2 else collection
        return list(whole_rows.to_delayed().ravel())
    return list(collection.to_delayed())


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


def partitions(X: Any, y: Any, sample_weight: Any) -> list[Partition]:
    """The delayed X, y and weights of each partition."""
    check_collection(X)
    if y is None:
        raise ValueError("fitting requires y to be passed, but the target y is None")
    xs, ys = _parts(X), _beside(X, y, "y")
    ws = [None] * len(xs) if sample_weight is None else _beside(X, sample_weight, "sample_weight")
    for name, parts in ("y", ys), ("sample_weight", ws):
        if len(parts) != len(xs):
            raise ValueError(f"X has {len(xs)} partitions, and {name} has {len(parts)}")
    return list(zip(xs, ys, ws, strict=True))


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
