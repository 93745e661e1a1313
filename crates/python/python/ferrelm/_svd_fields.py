"""xarray objects as tables with a row for each sample, and results back on their coordinates."""

import re
import sys
from collections.abc import Hashable
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from ._axes import latitude, matched, sample_dimension
from ._common import warn
from ._types import Floats
from ._warnings import PairingWarning


def _xarray() -> Any:
    """The module, which whoever made an xarray object has imported."""
    return sys.modules.get("xarray")


def is_field(data: Any) -> bool:
    return _xarray() is not None and isinstance(data, (_xarray().DataArray, _xarray().Dataset))


def paired(X: Any, y: Any, given: Hashable | None) -> Any:
    """y, in the order of X's samples if both have the same ones."""
    dims = [sample_dimension(side, given) for side in (X, y)]
    ours, theirs = X.indexes.get(dims[0]), y.indexes.get(dims[1])
    if ours is None or theirs is None or ours.equals(theirs):
        return y
    advice = "Select the same samples of both, as xarray.align(X, y, exclude=...) does"
    if len(ours) != len(theirs):
        raise ValueError(f"X has {len(ours)} samples, and y has {len(theirs)}. {advice}.")
    if ours.is_unique and ours.isin(theirs).all():
        return y.isel({dims[1]: theirs.get_indexer(ours)})
    warn(
        f"X and y differ in their {dims[0]!r}, and are paired by position. {advice}, or give y "
        "the coordinate of X if the positions are right.",
        PairingWarning,
    )
    return y


def _single(name: str) -> str:
    """The name of a cell, with its coordinates in single precision."""
    return re.sub(r"\d+\.\d+", lambda number: str(np.float32(number[0])), name)


def _modes(values: Floats) -> dict[Hashable, Any]:
    return {"mode": np.arange(1, values.shape[1] + 1)}


@dataclass(frozen=True)
class Layout:
    """Where the columns of a table lie in a DataArray, or in the variables of a Dataset."""

    dim: Hashable
    grids: list[Any]
    """For each variable, one sample of zeros with its coordinates."""
    is_dataset: bool

    @classmethod
    def of(cls, data: Any, sample_dim: Hashable | None) -> "Layout":
        dim, is_dataset = sample_dimension(data, sample_dim), hasattr(data, "data_vars")
        arrays = [data]
        if is_dataset:
            bounds = {values.attrs.get("bounds") for values in data.coords.values()}
            arrays = [
                values
                for name, values in data.items()
                if dim in values.dims and values.dtype.kind in "biufc" and name not in bounds
            ]
        if not arrays or not data.sizes[dim]:
            raise ValueError(f"there are no numbers along {dim!r}")
        first = [values.isel({dim: 0}, drop=True) for values in arrays]
        return cls(dim, [grid.copy(data=np.zeros(grid.shape)) for grid in first], is_dataset)

    def dims(self) -> list[str]:
        return list(dict.fromkeys(str(dim) for grid in self.grids for dim in grid.dims))

    def names(self) -> list[str]:
        """Such as ``sst_-22.5_117.5``, of which the command line draws a map."""
        names: list[str] = []
        for grid in self.grids:
            labels = [[str(value) for value in grid[dim].to_numpy()] for dim in grid.dims]
            stem = [] if grid.name is None and labels else [str(grid.name or "value")]
            names += ("_".join([*stem, *place]) for place in product(*labels))
        return names

    @classmethod
    def named(
        cls, data: Any, sample_dim: Hashable | None, names: list[str], dims: list[str]
    ) -> "tuple[Layout, list[int]]":
        """The layout of ``data``, and where in its table the cells with these ``names`` are.

        A name lists its coordinates in the order of ``dims``, which a model from a file may lack.
        """
        own = cls.of(data, sample_dim)
        present = {str(dim): dim for grid in own.grids for dim in grid.dims}
        order = [present[dim] for dim in dims if dim in present]
        layout = replace(
            own, grids=[g.transpose(*order, ..., missing_dims="ignore") for g in own.grids]
        )
        given = {name: place for place, name in enumerate(layout.names())}
        if not given.keys() >= set(names):
            given, names = (
                {_single(name): at for name, at in given.items()},
                list(map(_single, names)),
            )
        places = [given.get(name, -1) for name in names]
        if -1 in places:
            raise ValueError(f"there is no cell {names[places.index(-1)]!r}, which the model needs")
        return layout, places

    def _cells(self, values: Any, grid: Any, *leading: Hashable) -> Floats:
        """The numbers at the grid's places, in whatever order ``values`` has them."""
        if set(values.dims) != {*leading, *grid.dims}:
            raise ValueError(
                f"expected the dimensions {(*leading, *grid.dims)}, found {values.dims}"
            )
        for dim in grid.dims:
            ours, theirs = grid.indexes.get(dim), values.indexes.get(dim)
            if ours is None or theirs is None:
                if grid.sizes[dim] != values.sizes[dim]:
                    raise ValueError(
                        f"expected {grid.sizes[dim]} values of {dim!r}, found {values.sizes[dim]}"
                    )
            elif not ours.equals(theirs):
                places = matched(ours, theirs)
                if (places < 0).any():
                    lacking = ours[places < 0][0]
                    raise ValueError(f"there is no {dim} = {lacking}, which the model needs")
                values = values.isel({dim: places})
        if values.dtype.kind == "c":
            raise ValueError(
                f"Complex data not supported, and the field {values.name!r} has it: "
                "give its real and imaginary parts as two variables of a Dataset"
            )
        cells = np.asarray(values.transpose(*leading, *grid.dims), dtype=np.float64)
        return cells.reshape(*(values.sizes[dim] for dim in leading), grid.size)

    def _part(self, data: Any, grid: Any) -> Any:
        return data[grid.name] if hasattr(data, "data_vars") else data

    def table(self, data: Any) -> Floats:
        if self.dim not in data.dims:
            data = data.expand_dims(self.dim)
        parts = [self._cells(self._part(data, grid), grid, self.dim) for grid in self.grids]
        return parts[0] if len(parts) == 1 else np.hstack(parts)

    def per_column(self, values: Any) -> Floats:
        """One number for each column, from an xarray object on some of the dimensions."""
        parts = []
        for grid in self.grids:
            part = self._part(values, grid)
            part = part.expand_dims({d: grid.sizes[d] for d in grid.dims if d not in part.dims})
            parts.append(self._cells(part, grid))
        return np.concatenate(parts)

    def area_weights(self) -> Floats | None:
        """The root of the cosine of each column's latitude, so that its square counts by area."""
        latitudes = [latitude(grid) for grid in self.grids]
        if all(found is None for found in latitudes):
            return None
        degrees = np.concatenate(
            [
                np.ravel(
                    grid
                    if found is None
                    else found.variable.set_dims(grid.sizes).transpose(*grid.dims)
                )
                for grid, found in zip(self.grids, latitudes, strict=True)
            ],
            dtype=np.float64,
        )
        if not (np.abs(degrees) <= 90).all():
            raise ValueError("a latitude must be in degrees, from -90 to 90")
        weights: Floats = np.sqrt(np.cos(np.deg2rad(degrees)))
        return weights

    def _join(self, arrays: list[Any]) -> Any:
        return _xarray().Dataset({a.name: a for a in arrays}) if self.is_dataset else arrays[0]

    def _split(self, values: Floats) -> Any:
        ends = np.cumsum([grid.size for grid in self.grids])
        return zip(self.grids, np.split(values, ends[:-1]), strict=True)

    def maps(self, values: Floats, left_out: list[int], what: str) -> Any:
        """One value for each column, or one for each column and mode. What was left out is NaN."""
        values = values.copy()
        values[left_out] = np.nan
        modes = _modes(values) if values.ndim > 1 else {}
        return self._join(
            [
                _xarray().DataArray(
                    part.reshape(grid.shape + part.shape[1:]),
                    {**grid.coords, **modes},
                    (*grid.dims, *modes),
                    grid.name,
                    {"long_name": what},
                )
                for grid, part in self._split(values)
            ]
        )

    def samples(self, rows: Floats, dim: Hashable, coords: dict[Hashable, Any]) -> Any:
        """Rows of the table, as the field that they stand for."""
        return self._join(
            [
                _xarray().DataArray(
                    part.T.reshape(len(rows), *grid.shape),
                    {**coords, **grid.coords},
                    (dim, *grid.dims),
                    grid.name,
                    grid.attrs,
                )
                for grid, part in self._split(rows.T)
            ]
        )


def sample_coords(data: Any, dim: Hashable) -> dict[Hashable, Any]:
    data = data if dim in data.dims else data.expand_dims(dim)
    return {name: values.variable for name, values in data.coords.items() if values.dims == (dim,)}


def scores(values: Floats, dim: Hashable, coords: dict[Hashable, Any]) -> Any:
    return _xarray().DataArray(values, coords | _modes(values), (dim, "mode"), "score")
