"""One side of a CrossSVD: what its columns are, and how they are found again."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from . import _tables
from ._axes import days, sample_dimension
from ._pairing import index_of
from ._svd_fields import Layout, is_field
from ._types import Floats


def positions(count: int) -> list[str]:
    """What the command line calls columns that have no names."""
    return [f"column_{j + 1}" for j in range(count)]


def _is_counter(index: Any) -> bool:
    """Whether a pandas index is the default one, which says nothing."""
    return bool(index.dtype.kind in "iu" and np.array_equal(index, np.arange(len(index))))


def row_labels(data: Any, dim: Hashable | None) -> Any:
    """The index that names the rows, if there is one."""
    if is_field(data):
        data = data if dim is None or dim in data.dims else data.expand_dims(dim)
        index = data.indexes.get(sample_dimension(data, dim))
    else:
        index = index_of(data)
    return None if index is None or _is_counter(index) else index


def row_times(data: Any, dim: Hashable | None) -> tuple[list[float], list[str]]:
    """The time of each row in days, or else labels that may be dates as a file spells them."""
    index, units = index_of(data), ""
    if is_field(data):
        axis = sample_dimension(data, dim)
        index, units = data.indexes.get(axis), str(data[axis].attrs.get("units"))
    found = days(index, units)
    # Smaller whole numbers than 202401 count rows.
    if found or index is None or not len(index) or (index.dtype.kind in "iu" and index.min() < 1e5):
        return found, []
    return [], [str(label) for label in index]


@dataclass(frozen=True)
class Side:
    role: str
    names: list[str]
    layout: Layout | None = None
    labels: Any = None
    """The columns of a pandas frame, if they are not strings."""
    dims: tuple[str, ...] = ()
    """The dimensions of a field, in the order in which the names list their coordinates."""

    @classmethod
    def of(cls, role: str, data: Any, sample_dim: Hashable | None) -> "Side":
        """The names are empty if the columns have none."""
        if is_field(data):
            layout = Layout.of(data, sample_dim)
            return cls(role, layout.names(), layout, dims=tuple(layout.dims()))
        names = _tables.column_names(data)
        has_labels = names is None and hasattr(data, "iloc") and hasattr(data, "columns")
        return cls(role, names or [], labels=data.columns if has_labels else None)

    def with_width(self, count: int) -> "Side":
        return replace(self, names=self.names or positions(count))

    @property
    def is_named(self) -> bool:
        return self.names != positions(len(self.names))

    def _places(self, wanted: Any, given: Any) -> list[int]:
        found = {name: place for place, name in enumerate(given)}
        for name in wanted:
            if name not in found:
                raise ValueError(f"{self.role} has no column {name!r}, which the model needs")
        return [found[name] for name in wanted]

    def arranged(self, data: Any, sample_dim: Hashable | None, *, by_name: bool = True) -> Any:
        """The data with the model's columns in the model's order, if it tells which they are."""
        if is_field(data):
            if self.layout:
                return self.layout.table(data)
            if not self.is_named:
                return Layout.of(data, sample_dim).table(data)
            layout, places = Layout.named(data, sample_dim, self.names, list(self.dims))
            return layout.table(data)[:, places]
        given = _tables.column_names(data)
        if given and by_name and self.is_named and given != self.names:
            self._places(self.names, given)
            return _tables.select(data, self.names)
        columns = data.columns if hasattr(data, "iloc") and hasattr(data, "columns") else None
        if self.labels is None or columns is None or columns.equals(self.labels):
            return data
        if set(columns) != set(self.labels) and (_is_counter(columns) or _is_counter(self.labels)):
            return data
        return data.iloc[:, self._places(self.labels, columns)]

    def weights(self, given: Any, by_area: bool, rows: Floats) -> Floats | None:
        """The weights in the order of the columns."""
        if is_field(given) and self.layout:
            given = self.layout.per_column(given)
        elif isinstance(given, Mapping) or index_of(given) is not None:
            wanted = self.names if self.labels is None else self.labels
            if self.labels is not None or self.is_named or isinstance(given, Mapping):
                lacking = [name for name in wanted if name not in given]
                if lacking:
                    raise ValueError(f"the weights of {self.role} lack the column {lacking[0]!r}")
                given = [given[name] for name in wanted]
        weights = None if given is None else np.ravel(np.asarray(given, dtype=np.float64))
        if weights is not None and len(weights) != len(self.names):
            raise ValueError(
                f"{self.role} has {len(self.names)} columns, and {len(weights)} weights"
            )
        if weights is not None and len(rows) and (unknown := np.isnan(weights)).any():
            # A cell that is missing in every row, such as land in an ocean model, needs none.
            weights = np.where(unknown & np.isnan(rows).all(axis=0), 1.0, weights)
        areas = self.layout.area_weights() if by_area and self.layout else None
        return weights if areas is None else areas if weights is None else areas * weights
