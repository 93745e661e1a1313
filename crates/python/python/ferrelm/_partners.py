"""What goes with each row of X besides its target, such as a weight, a group or an exposure."""

from dataclasses import dataclass, replace
from numbers import Number
from typing import Any

import numpy as np
from sklearn.utils import check_array

from . import _tables, _values
from ._types import Floats, Texts

#: Those that may be given as the name of a column of X.
ROLES = ("groups", "time", "exposure", "offset")
#: The exposure and the offset, for those that are given.
Known = dict[str, Any]


@dataclass(frozen=True)
class Partners:
    """Each is None, a value for each row, or for the ``ROLES`` the name of a column of X."""

    sample_weight: Any = None
    groups: Any = None
    time: Any = None
    exposure: Any = None
    offset: Any = None

    def known(self) -> Known:
        """The parts of a prediction that are not learned."""
        both = {"exposure": self.exposure, "offset": self.offset}
        return {role: given for role, given in both.items() if given is not None}

    def arrays(self) -> dict[str, Any]:
        """Those that have a value for each row."""
        given = vars(self).items()
        return {name: rows for name, rows in given if rows is not None and not np.isscalar(rows)}

    def within(self, table: Any) -> "Partners":
        """With the name in place of each that is itself a column of the table, as ``X.day`` is."""
        names, found = _tables.column_names(table) or [], {}
        for role in ROLES:
            given = getattr(self, role)
            if isinstance(given, str) and given not in names:
                raise ValueError(f"{role}={given!r} is not a column of X")
            name = getattr(given, "name", None)
            if name in names and type(given) is type(table[name]) and given.equals(table[name]):
                found[role] = name
        return replace(self, **found)


def _check_length(name: str, shape: tuple[int, ...], n_rows: int) -> None:
    if shape != (n_rows,):
        raise ValueError(f"{name} has the shape {shape}, and X has {n_rows} rows")


def _refuse_first(is_bad: Any, name: str, cause: str) -> None:
    if is_bad.any():
        raise ValueError(f"{name}, row {is_bad.argmax() + 1}: {cause}")


def numbers(given: Any, name: str, n_rows: int) -> Floats:
    """A number for each row, or one for all."""
    given = _tables.in_seconds(_tables.unmasked(given), name)
    found: Floats = check_array(
        np.full(n_rows, given) if np.isscalar(given) else given,
        ensure_2d=False,
        dtype=np.float64,
        order="C",
        ensure_min_samples=0,
        ensure_all_finite=False,
        input_name=name,
    )
    _check_length(name, found.shape, n_rows)
    return _tables.contiguous(found)


def weights(given: Any, n_rows: int) -> Floats | None:
    if given is None:
        return None
    found = numbers(given, "sample_weight", n_rows)
    is_bad = ~((found >= 0) & (found <= 1e100))
    _refuse_first(is_bad, "sample_weight", "a weight must be a number from 0 to 1e100")
    return found


def groups(given: Any, n_rows: int) -> Texts | None:
    if given is None or isinstance(given, str):
        return None
    _check_length("groups", np.shape(given), n_rows)
    found = _values.texts(_tables.unmasked(given))
    _refuse_first(found[1] < 0, "groups", "the group is missing")
    return found


def times(given: Any, n_rows: int) -> Floats | None:
    """Numbers as they are, and dates in days."""
    if given is None or isinstance(given, str):
        return None
    if getattr(getattr(given, "dtype", None), "kind", None) == "M":
        # With a time zone, this is in UTC.
        given = np.asarray(given, dtype="datetime64[us]")
    cells = np.asarray(_tables.unmasked(given))
    if cells.dtype.kind in "OUM" and not any(isinstance(cell, Number) for cell in cells.flat[:1]):
        try:
            cells = cells.astype("datetime64[us]") - np.datetime64(0, "us")
        except (TypeError, ValueError) as error:
            raise ValueError(f"time must hold numbers or dates as in 2024-01-31: {error}") from None
    found = numbers(
        cells / np.timedelta64(1, "D") if cells.dtype.kind == "m" else cells, "time", n_rows
    )
    _refuse_first(~np.isfinite(found), "time", "the time is missing")
    return found
