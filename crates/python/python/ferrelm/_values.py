"""One column of numpy, pandas or polars, with the meaning that it would have in a file."""

import sys
from typing import Any, Literal

import numpy as np

from ._tables import is_from
from ._types import Floats, Numbers, Sparse, Texts

#: Whole numbers from here on would lose digits as floats, and keys must stay apart.
_LARGEST_EXACT = 2**53
_PER_SECOND = {"ms": 1e3, "us": 1e6, "ns": 1e9}
TextKind = Literal["texts", "strings", "categories"]


def _floats(array: Any) -> Floats:
    return np.require(array, np.float64, "A")


def text(value: Any) -> str:
    """A level or a label as a file has it. Bytes, as from ARFF or HDF5, are their text."""
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)


def texts(column: Any, kind: TextKind = "categories") -> Texts:
    """Any column as text."""
    if is_from("polars", "Series", column):
        polars = sys.modules["polars"]
        column = column.fill_nan(None) if column.dtype.is_float() else column
        column = column.cast(polars.String)
        levels = column.drop_nulls().unique(maintain_order=True)
        codes = column.cast(polars.Enum(levels)).to_physical().cast(polars.Int64).fill_null(-1)
    elif hasattr(column, "factorize"):
        codes, levels = column.factorize()
    else:
        seen: dict[Any, int] = {}
        cells = np.asarray(column).tolist()
        codes = [-1 if c is None or c != c else seen.setdefault(c, len(seen)) for c in cells]
        levels = list(seen)
    return kind, np.asarray(codes, dtype=np.intp), [text(level) for level in levels]


def _of_pandas(column: Any, name: str) -> Numbers | Texts:
    pandas = sys.modules["pandas"]
    if column.dtype.name == "category":
        if not column.cat.ordered:
            return texts(column)
        codes = np.asarray(column.cat.codes, dtype=np.intp)
        return "ordered", codes, [text(level) for level in column.cat.categories]
    if str(column.dtype).startswith("dictionary"):
        if not column.dtype.pyarrow_dtype.ordered:
            return texts(column)
        whole = column.array.__arrow_array__().combine_chunks()
        return _of_pandas(whole.to_pandas(), name)
    kind = column.dtype.kind
    holds = pandas.api.types.infer_dtype(column) if kind in "OU" else ""
    if kind == "m" or holds in ("timedelta", "timedelta64"):
        spans = column if kind == "m" else pandas.to_timedelta(column)
        seconds = spans / pandas.Timedelta(seconds=1)
        return "durations", _floats(seconds.to_numpy(np.float64, na_value=np.nan))
    if kind == "c":
        raise ValueError(f"Complex data not supported, and column {name!r} has it")
    if kind not in "biuf" and holds != "boolean":
        try:
            return texts(column, "strings" if holds in ("string", "bytes") else "texts")
        except (TypeError, NotImplementedError) as error:
            raise TypeError(f"column {name!r} cannot be learned from ({error}): drop it") from None
    numbers = _floats(column.to_numpy(np.float64, na_value=np.nan))
    if kind in "iu" and (np.abs(numbers) >= _LARGEST_EXACT).any():
        return texts(column, "texts")
    return "numbers" if kind in "iuf" else "booleans", numbers


def _of_polars(column: Any, name: str) -> Numbers | Texts:
    polars, dtype = sys.modules["polars"], column.dtype
    if dtype.is_nested() or dtype in (polars.Binary, polars.Object):
        raise ValueError(f"column {name!r} holds {dtype}, which cannot be learned from: drop it")
    if dtype == polars.Duration:
        ticks = column.to_physical().cast(polars.Float64).to_numpy()
        return "durations", _floats(ticks / _PER_SECOND[dtype.time_unit])
    if dtype == polars.Enum:
        codes = column.to_physical().cast(polars.Int64).fill_null(-1)
        return "ordered", np.asarray(codes, dtype=np.intp), dtype.categories.to_list()
    if dtype == polars.Categorical:
        return texts(column)
    if not (dtype.is_numeric() or dtype == polars.Boolean):
        return texts(column, "strings" if dtype == polars.String else "texts")
    numbers = _floats(column.cast(polars.Float64).to_numpy())
    if dtype.is_integer() and (np.abs(numbers) >= _LARGEST_EXACT).any():
        return texts(column, "texts")
    return "booleans" if dtype == polars.Boolean else "numbers", numbers


def of_column(column: Any, name: str) -> Numbers | Texts:
    if isinstance(column, np.ndarray):
        return "numbers", _floats(column)
    return (_of_pandas if hasattr(column, "iloc") else _of_polars)(column, name)


def of_sparse(matrix: Any) -> Sparse:
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    ends, positions = matrix.indptr.astype(np.uintp), matrix.indices.astype(np.uint32)
    return matrix.shape[1], ends, positions, np.require(matrix.data, np.float64, ["A", "C"])
