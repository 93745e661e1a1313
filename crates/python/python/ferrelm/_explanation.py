"""Predictions as a base plus a contribution of each column."""

from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _tables
from ._types import Floats


@dataclass(frozen=True, eq=False)
class Explanation:
    """Why a model predicts what it does: ``base_values + values.sum(axis=1)`` is ``total``."""

    #: A contribution for each row and each column of X. A column that is not an input has zeros.
    values: Floats
    #: For each row, the mean prediction on the background rows.
    base_values: Floats
    #: For each row, the predicted number or probability.
    total: Floats
    #: For each row, the class or the name of the target that is explained.
    outputs: NDArray[Any]
    feature_names: list[str]
    #: The rows that were explained.
    data: Any

    def _cells(self) -> NDArray[Any]:
        if _tables.is_sparse(self.data):
            return np.asarray(self.data.toarray())
        if not _tables.is_frame(self.data):
            return np.asarray(self.data)
        # Column by column, since one type for all would turn dates and gaps into other things.
        cells = np.empty(self.data.shape, dtype=object)
        for j in range(cells.shape[1]):
            cells[:, j] = _tables.column_at(self.data, j).to_list()
        return cells

    def top(self, k: int = 3, *, adverse: bool = False) -> list[list[tuple[str, Any, float]]]:
        """For each row, its ``k`` largest reasons: the column, its value and its contribution.

        With ``adverse``, only those that raise the total, so there may be fewer.
        """
        if k < 1:
            raise ValueError(f"k must be at least 1, found {k!r}")
        sizes = self.values if adverse else np.abs(self.values)
        ranked = np.argsort(-sizes, axis=1, kind="stable")[:, :k]
        return [
            [
                (self.feature_names[j], cells[j], float(values[j]))
                for j in columns
                if values[j] > 0 or not adverse
            ]
            for cells, values, columns in zip(self._cells(), self.values, ranked, strict=True)
        ]

    def to_frame(self) -> Any:
        """A pandas frame of ``base``, the contributions and ``total``, with the index of X."""
        pandas = import_module("pandas")
        return pandas.DataFrame(
            np.column_stack([self.base_values, self.values, self.total]),
            columns=["base", *self.feature_names, "total"],
            index=self.data.index if isinstance(self.data, pandas.DataFrame) else None,
        )

    def to_shap(self) -> Any:
        """A ``shap.Explanation``, for the plots of the shap package."""
        cells = self._cells()
        # shap colours and places points by numbers, and labels them with the display data.
        numbers = np.column_stack([_as_numbers(column) for column in cells.T])
        return import_module("shap").Explanation(
            self.values,
            base_values=self.base_values,
            data=numbers,
            display_data=cells if cells.dtype == object else None,
            feature_names=self.feature_names,
        )


def _as_numbers(cells: NDArray[Any]) -> Floats:
    """The numbers themselves, or else each value's rank among the different ones."""
    pandas = import_module("pandas")
    try:
        return np.where(pandas.isna(cells), np.nan, cells).astype(np.float64)
    except (TypeError, ValueError):
        codes = pandas.factorize(pandas.Series(cells).infer_objects(), sort=True)[0]
        return np.where(codes < 0, np.nan, codes)
