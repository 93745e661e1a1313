"""The kinds of table that X may be: an array, a sparse matrix, or a frame of pandas or polars."""

import sys
from datetime import timedelta
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.utils import check_array

from ._types import Floats


def is_from(library: str, kind: str, value: Any) -> bool:
    """Whether ``value`` is of this kind, without importing a library that is not in use."""
    module = sys.modules.get(library)
    return module is not None and isinstance(value, getattr(module, kind))


def is_frame(X: Any) -> bool:
    return is_from("pandas", "DataFrame", X) or is_from("polars", "DataFrame", X)


def is_sparse(X: Any) -> bool:
    return bool(issparse(X))


def column_names(X: Any) -> list[str] | None:
    """The names, if the columns have them: as in scikit-learn, only strings are names."""
    names = list(getattr(X, "columns", [None]))
    return [str(name) for name in names] if all(isinstance(n, str) for n in names) else None


def contiguous(array: Floats) -> Floats:
    """The array itself if it is in C or Fortran order, and otherwise a copy."""
    return array if array.flags.forc and array.flags.aligned else array.copy()


def unmasked(values: Any) -> Any:
    """With a missing value for each masked cell. numpy's conversions would drop the mask."""
    if not np.ma.is_masked(values):
        return values
    kind, missing = (float, np.nan) if values.dtype.kind in "biuf" else (object, None)
    return np.where(values.mask, missing, values.data.astype(kind))


def in_seconds(values: Any, name: str) -> Any:
    """Durations as seconds, as a file has them. numpy would count them in their own unit."""
    cells = np.asarray(values)
    if cells.dtype == object and any(isinstance(cell, timedelta) for cell in cells.flat[:100]):
        cells = np.where(cells == cells, cells, np.array(None)).astype("timedelta64[us]")
    if cells.dtype.kind == "M":
        raise ValueError(f"{name} holds dates, where numbers are needed: subtract a first date")
    return cells / np.timedelta64(1, "s") if cells.dtype.kind == "m" else values


def floats(X: Any, min_rows: int = 1) -> Floats:
    """A matrix of numbers, in which NaN is missing."""
    ready = type(X) is np.ndarray and X.dtype == np.float64 and X.ndim == 2 and X.size > 0
    if not ready:
        if isinstance(X, np.ndarray) and X.dtype.kind in "mM":
            raise ValueError("X is an array of dates or durations: pass them in a frame")
        X = check_array(
            unmasked(X),
            dtype=np.float64,
            ensure_all_finite=False,
            ensure_min_samples=min_rows,
            input_name="X",
        )
    return contiguous(X)


def as_table(X: Any, min_rows: int = 1) -> Any:
    """A frame as it is, a sparse matrix in CSR form, and anything else as a matrix."""
    if type(X) is np.ndarray:
        return floats(X, min_rows)
    if is_from("polars", "LazyFrame", X):
        raise TypeError("X is a LazyFrame: pass X.collect()")
    if is_sparse(X):
        options = {"ensure_all_finite": False, "ensure_min_samples": min_rows}
        return check_array(X, accept_sparse="csr", dtype=np.float64, input_name="X", **options)
    if not is_frame(X) or len(X) < min_rows or X.shape[1] == 0:
        return floats(X, min_rows)
    is_bare = column_names(X) is None and all(
        isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in X.dtypes
    )
    return floats(X, min_rows) if is_bare else X


def finite_sums(table: Any) -> Floats | None:
    """The sum of each column of an array, unless a cell is not finite. It makes no copy."""
    if not isinstance(table, np.ndarray):
        return None
    with np.errstate(all="ignore"):
        sums: Floats = np.einsum("ij->j", table)
    return sums if np.isfinite(sums).all() else None


def column_at(table: Any, position: int) -> Any:
    """One column of an array or a frame."""
    return getattr(table, "iloc", table)[:, position]


def select(X: Any, names: list[str]) -> Any:
    """The columns with these names, in this order."""
    missing = [name for name in names if name not in X.columns]
    if missing:
        raise ValueError(f"X has no column {missing[0]!r}, which the model needs")
    return X[names]
