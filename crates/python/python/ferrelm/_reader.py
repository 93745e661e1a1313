"""Lays out X, y, the exposure and the offset as the table that the command line would read."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _native, _partners, _tables, _values
from ._partners import Known, Partners
from ._types import Cells, Floats, Numbers, Texts, Values

#: A column for each target, or each row's class.
Targets = Floats | Texts


def _target_columns(y: Targets) -> list[Numbers | Texts]:
    return [y] if isinstance(y, tuple) else [("numbers", column) for column in y.T]


def _as_matrix(y: Targets) -> Floats:
    return y[1].astype(np.float64)[:, np.newaxis] if isinstance(y, tuple) else y


def _unused_names(wanted: list[str], taken: list[str]) -> list[str]:
    used, free = {name.strip().lower() for name in taken}, []
    for name in wanted:
        while name.strip().lower() in used:
            name += "_"
        used.add(name.strip().lower())
        free.append(name)
    return free


def _positions(given: Any, option: str, table: Any) -> list[int]:
    """The columns that a parameter lists."""
    names, width = _tables.column_names(table) or [], table.shape[1]
    found = []
    listed: Any = [] if given is None else [given] if np.isscalar(given) else given
    for column in listed:
        if isinstance(column, str) and column in names:
            found.append(names.index(column))
        elif np.issubdtype(type(column), np.integer) and -width <= column < width:
            found.append(int(column) % width)
        else:
            raise ValueError(f"{option} has {column!r}, which is not a column of X")
    return found


def _directions(given: Any, table: Any) -> dict[str, list[int]]:
    """The columns of ``monotonic_cst``: 1, -1 or 0 for each column of X, or for some by name."""
    if given is None:
        return {}
    if not isinstance(given, dict):
        if np.shape(given) != (table.shape[1],):
            shape, width = np.shape(given), table.shape[1]
            raise ValueError(f"monotonic_cst has the shape {shape}, and X has {width} columns")
        given = dict(enumerate(given))
    if odd := [sign for sign in given.values() if sign not in (-1, 0, 1)]:
        raise ValueError(f"monotonic_cst must hold -1, 0 or 1, found {odd[0]!r}")
    signs = dict(zip(_positions(list(given), "monotonic_cst", table), given.values(), strict=True))
    ways = {"increasing": 1, "decreasing": -1}
    return {way: [j for j in signs if signs[j] == sign] for way, sign in ways.items()}


@dataclass(frozen=True)
class Reader:
    """How the columns of X stand among those of an encoder."""

    encoder: _native.Encoder
    #: For each column of X, its position in the encoder.
    places: list[int]
    #: Whether finite numbers are the inputs as they are.
    is_plain: bool = False

    def _takes_as_it_is(self, table: Any, known: Known) -> bool:
        is_bare = self.is_plain and not known and isinstance(table, np.ndarray)
        return is_bare and _native.is_finite(table)

    def inputs(self, table: Any, known: Known) -> Floats | _native.Frame:
        """Rows to predict for."""
        if self._takes_as_it_is(table, known):
            return table  # type: ignore[no-any-return]
        return self.frame(table, None, known)

    def cells(self, table: Any, y: Targets, known: Known) -> Cells:
        """More rows to learn from."""
        if self._takes_as_it_is(table, known):
            return table, _as_matrix(y)
        return self.frame(table, y, known)

    def frame(self, table: Any, y: Targets | None, known: Known) -> _native.Frame:
        """It has every column of the encoder, in order. Those that are not needed are blank."""
        n_rows, columns = table.shape[0], self.encoder.columns
        given: dict[int, Values | None] = {}
        if _tables.is_sparse(table):
            if self.places != list(range(self.places[0], self.places[-1] + 1)):
                raise ValueError("this model was not fitted on a sparse matrix: pass X.toarray()")
            given = dict.fromkeys(self.places) | {self.places[0]: _values.of_sparse(table)}
        else:
            for j, place in enumerate(self.places):
                name, role = columns[place]
                if role in ("input", "exposure", "offset") or (role == "group" and y is not None):
                    given[place] = _values.of_column(_tables.column_at(table, j), name)
        if y is not None:
            targets, found = self.encoder.targets, _target_columns(y)
            if len(found) != len(targets):
                raise ValueError(f"y has {len(found)} targets, and the model has {len(targets)}")
            given.update(zip(targets, found, strict=True))
        self._add_known(given, n_rows, known)
        blank: Numbers = "numbers", np.broadcast_to(np.nan, n_rows)
        ones: Numbers = "numbers", np.broadcast_to(1.0, n_rows)
        # The columns of a sparse matrix have no names, so all then go by position.
        has_names = self.encoder.has_names and not _tables.is_sparse(table)
        laid = [
            (
                name if has_names else "",
                given.get(place, ones if role in ("weight", "group") else blank),
            )
            for place, (name, role) in enumerate(columns)
        ]
        return _native.Frame([(name, values) for name, values in laid if values is not None])

    def _add_known(self, given: dict[int, Values | None], n_rows: int, known: Known) -> None:
        places = self.encoder.known
        for role in known.keys() - places.keys():
            raise ValueError(f"{role} is given, and the model was fitted without one")
        for role, place in places.items():
            if role in known:
                given[place] = "numbers", _partners.numbers(known[role], role, n_rows)
            elif place not in given:
                bare = "exposure=1 for the rates" if role == "exposure" else "offset=0 for none"
                raise ValueError(f"the model was fitted with an {role}: pass {role}=, or {bare}")

    def neutral(self) -> Known:
        """An exposure and an offset that change nothing."""
        return {role: float(role == "exposure") for role in self.encoder.known}


def first(
    table: Any,
    y: Targets,
    target_names: list[str],
    partners: Partners,
    options: dict[str, Any],
    threads: int,
) -> tuple[Reader, Cells]:
    """Decides what each column of a training table is."""
    n_rows, width = table.shape
    labels, places = y[2] if isinstance(y, tuple) else None, list(range(width))
    listed = {
        option: _positions(options.get(option), option, table)
        for option in ("categorical", "numeric", "text")
    }
    listed |= _directions(options.get("monotonic_cst"), table)
    is_bare = not (partners.known() or any(v for k, v in listed.items() if k != "numeric"))
    is_bare &= options.get("special") is None
    if is_bare and (sums := _tables.finite_sums(table)) is not None:
        encoder = _native.Encoder.identity((sums / n_rows).tolist(), len(target_names), labels)
        return Reader(encoder, places, is_plain=True), (table, _as_matrix(y))

    has_names = _tables.is_frame(table)
    names = [str(n) or f"column_{j + 1}" for j, n in enumerate(getattr(table, "columns", []))]
    values: list[Values] = (
        [_values.of_sparse(table)]
        if _tables.is_sparse(table)
        else [
            _values.of_column(_tables.column_at(table, j), names[j] if names else "")
            for j in places
        ]
    )
    numbers = places if not has_names else [j for j in places if values[j][0] == "numbers"]
    more, more_values = list(target_names), _target_columns(y)
    beside = {role: it for role, it in partners.known().items() if not isinstance(it, str)}
    for role, given in beside.items():
        more.append(str(getattr(given, "name", None) or role))
        more_values.append(("numbers", _partners.numbers(given, role, n_rows)))
    values += more_values
    names += _unused_names(more, names)
    frame = _native.Frame(
        list(zip(names if has_names else [""] * len(values), values, strict=True))
    )

    def spelled(positions: Any) -> list[str]:
        return [names[j] if has_names else str(j + 1) for j in positions]

    end = width + len(target_names)
    numbers = sorted(set(numbers) - {*listed["categorical"], *listed["text"]})
    # The columns of an array have no names to tell an index by, and are all inputs.
    listed["numeric"] += numbers if isinstance(table, np.ndarray) else []
    columns: dict[str, Any] = {option: spelled(found) for option, found in listed.items()}
    columns |= {
        role: name for role in _partners.ROLES if isinstance(name := getattr(partners, role), str)
    }
    columns |= dict(zip(beside, spelled(range(end, end + len(beside))), strict=True))
    columns |= {"targets": spelled(range(width, end)), "labels": labels}
    encoder = _native.Encoder.profile(options | columns, frame, spelled(numbers), threads)
    return Reader(encoder, places), frame
