"""Arrays and frames as the native module takes them."""

import sys
from typing import Any

import numpy as np
from sklearn.utils import check_array

from ._common import warn
from ._native import Encoder
from ._types import Cells, Floats, Texts


def is_frame(X: Any) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(X, pandas.DataFrame)


def column_names(X: Any) -> list[str] | None:
    """The names, if the columns have them: as in scikit-learn, only strings are names."""
    names = list(getattr(X, "columns", [None]))
    return [str(name) for name in names] if all(isinstance(n, str) for n in names) else None


def contiguous(array: Floats) -> Floats:
    """The array itself if it is in C or Fortran order, and otherwise a copy."""
    return array if array.flags.forc and array.flags.aligned else array.copy()


def floats(X: Any, min_rows: int = 1) -> Floats:
    """A matrix of numbers, in which NaN is missing."""
    ready = type(X) is np.ndarray and X.dtype == np.float64 and X.ndim == 2 and X.size > 0
    if not ready:
        X = check_array(
            X,
            dtype=np.float64,
            ensure_all_finite=False,
            ensure_min_samples=min_rows,
            input_name="X",
        )
    return contiguous(X)


def as_table(X: Any, min_rows: int = 1) -> Any:
    """A pandas frame as it is, and anything else as a matrix."""
    return X if is_frame(X) and len(X) >= min_rows and X.shape[1] > 0 else floats(X, min_rows)


def _is_numeric(dtype: Any) -> bool:
    return dtype.kind in "biufc" and dtype.name != "category"


def _numbers(table: Any) -> Floats | None:
    """The table as a matrix, if it holds only numbers."""
    if not is_frame(table):
        return floats(table, 0)
    if not all(map(_is_numeric, table.dtypes)):
        return None
    return floats(table, 0) if len(table) else np.empty(table.shape)


def _finite_sums(numbers: Floats) -> Floats | None:
    """The sum of each column, unless a cell is NaN or infinite. It is one pass, with no copy."""
    with np.errstate(all="ignore"):
        sums: Floats = np.einsum("ij->j", numbers)
    return sums if np.isfinite(sums).all() else None


def _column(column: Any, holds_categories: bool) -> Floats | Texts:
    if column.dtype.kind == "m":
        column = column.dt.total_seconds()
    # A file's true and false are words.
    if _is_numeric(column.dtype) and not (holds_categories and column.dtype.kind == "b"):
        return contiguous(column.to_numpy(dtype=np.float64, na_value=np.nan))
    codes, values = column.factorize()
    is_category = column.dtype.name == "category"
    return codes.astype(np.intp), [str(value) for value in values], is_category


def _header(names: Any) -> list[str]:
    """The names as a file's header gives them."""
    return [str(name) or f"column_{j + 1}" for j, name in enumerate(names)]


def _columns(frame: Any, categories: set[str]) -> Cells:
    columns = [_column(column, name in categories) for name, column in frame.items()]
    return list(zip(_header(frame.columns), columns, strict=True))


def target_names(y: Any, n_targets: int, taken: list[str]) -> list[str]:
    """What the model file calls the targets: their own names where they have them."""
    names = column_names(y) or [getattr(y, "name", None) or "target"]
    if len(names) != n_targets:
        names = [f"target_{j + 1}" for j in range(n_targets)]
    used, free = {name.strip().lower() for name in taken}, []
    for name in map(str, names):
        while name.strip().lower() in used:
            name += "_"
        used.add(name.strip().lower())
        free.append(name)
    return free


def learn_columns(
    table: Any, y: Any, n_targets: int, labels: list[str] | None, threads: int
) -> tuple[Encoder, Floats, list[str]]:
    """The encoder of a training table, the inputs of its rows, and notes on what was decided."""
    names, numbers = column_names(table), _numbers(table)
    targets = target_names(y, n_targets, names or [])
    if numbers is not None and (sums := _finite_sums(numbers)) is not None:
        means = (sums / len(numbers)).tolist()
        header = names and _header(names) + targets
        return Encoder.identity(means, header, n_targets, labels), numbers, []
    cells = numbers if numbers is not None and names is None else _columns(table, set())
    encoder, notes = Encoder.profile(cells, len(table), targets, labels, threads)
    return encoder, encoder.encode(cells)[0], notes


def encode(encoder: Encoder, table: Any, *, quiet: bool = False) -> Floats:
    """The inputs of the rows. Columns that have names must already be in the encoder's order."""
    numbers = _numbers(table) if encoder.is_identity else None
    if numbers is not None and _finite_sums(numbers) is not None:
        return numbers
    if is_frame(table):
        columns = encoder.columns
        if len(columns) == table.shape[1]:
            table = table.set_axis([name for name, _, _ in columns], axis=1)
        cells = _columns(table, {name for name, _, has_levels in columns if has_levels})
    else:
        cells = table
    inputs, notes = encoder.encode(cells)
    for note in [] if quiet else notes:
        if "by position" not in note:
            warn(note, UserWarning)
    return inputs


def select(X: Any, names: list[str]) -> Any:
    """The columns with these names, in this order."""
    missing = [name for name in names if name not in X.columns]
    if missing:
        raise ValueError(f"X has no column {missing[0]!r}, which the model needs")
    return X[names]


def weights(sample_weight: Any, n_rows: int) -> Floats | None:
    if sample_weight is None:
        return None
    if np.isscalar(sample_weight):
        sample_weight = np.full(n_rows, sample_weight)
    found: Floats = check_array(
        sample_weight,
        ensure_2d=False,
        dtype=np.float64,
        order="C",
        ensure_min_samples=0,
        input_name="sample_weight",
    )
    if found.shape != (n_rows,):
        raise ValueError(f"sample_weight has the shape {found.shape}, and X has {n_rows} rows")
    return contiguous(found)
