"""What the CF conventions say an axis is, and when its labels are."""

from collections.abc import Hashable
from typing import Any

import numpy as np

_NORTH = {"degrees_north", "degree_north", "degree_n", "degrees_n", "degreen", "degreesn"}
_LATITUDES = {"lat", "lats", "latitude", "nav_lat"}
_DAYS = {"sec": 1 / 86400, "min": 1 / 1440, "hou": 1 / 24, "day": 1, "mon": 30.4375, "yea": 365.25}


def _is_dated(labels: Any) -> bool:
    """Dates of numpy, or of a model's own calendar, or periods of pandas."""
    first = np.ravel(labels)[:1]
    return labels.dtype.kind == "M" or any(hasattr(label, "year") for label in first)


def _is_time(axis: Any) -> bool:
    said = axis.attrs.get("axis") == "T" or axis.attrs.get("standard_name") == "time"
    return said or " since " in str(axis.attrs.get("units")) or _is_dated(axis)


def sample_dimension(data: Any, given: Hashable | None) -> Hashable:
    """The given one; otherwise that named time, or that of a time axis, or the first."""
    dims: list[Hashable] = list(data.dims)
    if given is not None and given not in dims:
        raise ValueError(f"sample_dim is {given!r}, and the dimensions are {dims}")
    named = [dim for dim in dims if str(dim).lower() in ("time", "year", "sample")]
    timed = [axis.dims[0] for axis in data.coords.values() if axis.ndim == 1 and _is_time(axis)]
    return given if given is not None else (named + timed + dims)[0]


def latitude(grid: Any) -> Any:
    """The coordinate of latitude, or None. Units overrule a name, as on a rotated grid."""
    axes = list(grid.coords.values())
    found = [axis for axis in axes if str(axis.attrs.get("units")).lower() in _NORTH]
    found += [axis for axis in axes if axis.attrs.get("standard_name") == "latitude"]
    found += [axis for axis in axes if str(axis.name).lower() in _LATITUDES]
    return found[0] if found else None


def days(labels: Any, units: str = "") -> list[float]:
    """A pandas index of dates or of years as days, and any other as nothing."""
    if labels is None or not len(labels):
        return []
    if _is_dated(labels):
        moments = labels.to_timestamp() if hasattr(labels, "start_time") else labels
        spans = np.array(moments - moments[0], dtype="timedelta64[us]")
        return [float(day) for day in spans / np.timedelta64(1, "D")]
    if labels.dtype.kind not in "iuf":
        return []
    numbers = np.asarray(labels, dtype=np.float64)
    are_years = labels.dtype.kind in "iu" and "year" in str(labels.name).lower()
    length = _DAYS.get(units[:3]) if " since " in units else _DAYS["yea"] if are_years else None
    return [] if length is None else [float(day) for day in numbers * length]


def matched(ours: Any, theirs: Any) -> Any:
    """Where each of our labels is among theirs, or -1. Fractions count to single precision."""
    found = theirs.get_indexer(ours)
    if (found < 0).any() and ours.dtype.kind == "f" and theirs.dtype.kind == "f":
        single = theirs.astype(np.float32)
        return single.get_indexer(ours.astype(np.float32)) if single.is_unique else found
    return found
