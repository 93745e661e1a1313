"""What two tables share."""

import json
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _native, _tables
from ._common import all_or_nothing, options, threads, warn
from ._types import Floats, Path, RandomState

if TYPE_CHECKING:
    from typing_extensions import Self


def matrix(y: Any) -> Floats:
    """The second side, which may be one column, or have no rows."""
    y = check_array(y, ensure_2d=False, dtype=np.float64, ensure_min_samples=0, input_name="y")
    return _tables.contiguous(y[:, np.newaxis] if y.ndim == 1 else y)


def _positions(count: int) -> list[str]:
    """What the command line calls columns that have no names."""
    return [f"column_{j + 1}" for j in range(count)]


class CrossSVD(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """The leading singular triplets of the cross-covariance of X and y.

    Parameters
    ----------
    n_components : the number of triplets; None is 3, or the narrower side's width.
    method : "exact", "track" (memory grows with the sum of the widths), "auto" for the first
        while it is cheap, or one of the learning rules "coupled" and "kaiser".
    center : whether each column's mean is removed.
    standardize : whether each column is divided by its standard deviation.
    forget : the factor in (0, 1] by which each row fades all earlier ones.
    working_rank : the triplets that the tracker works with; None is ``2 * n_components + 20``.
    random_state : the seed of the tracker.
    n_jobs : the threads; None is ``OMP_NUM_THREADS`` or every core. It never changes a result.

    Attributes
    ----------
    singular_values_ : largest first.
    x_weights_, y_weights_ : the singular vectors, a column for each triplet.
    x_mean_, y_mean_, x_scale_, y_scale_ : what each column is shifted and divided by.
    squared_covariance_fractions_ : each triplet's share, or None where the total is not known.
    route_ : "dense" or "rows" (both exact), "tracked" or "rule".
    n_samples_seen_, n_features_in_, feature_names_in_ : as elsewhere in scikit-learn.
    """

    def __init__(
        self,
        n_components: int | None = None,
        *,
        method: str = "auto",
        center: bool = True,
        standardize: bool = False,
        forget: float = 1.0,
        working_rank: int | None = None,
        random_state: RandomState = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.method = method
        self.center = center
        self.standardize = standardize
        self.forget = forget
        self.working_rank = working_rank
        self.random_state = random_state
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.target_tags.multi_output = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def _x(self, X: Any, *, reset: bool = False, min_rows: int = 1) -> Floats:
        if not reset and self._by_name and _tables.column_names(X):
            X = _tables.select(X, self._names[0])
        # The native module names the row and the column of a cell that is not finite.
        x = _tables.floats(X, min_rows)
        validate_data(self, X if hasattr(X, "columns") else x, reset=reset, skip_check_array=True)
        return x

    def _y(self, y: Any) -> Floats:
        if y is None:
            raise ValueError("CrossSVD requires y to be passed, but the target y is None")
        given, names = _tables.column_names(y), self._names[1]
        if given and names and names != _positions(len(names)):
            y = _tables.select(y, names)
        return matrix(y)

    def _start(self, X: Any, y: Any, **more: Any) -> tuple[_native.SvdState, Floats, Floats]:
        """Learns the columns, and gives an empty state with the rows for it."""
        self._by_name, self._lag = False, 0
        self._names: list[list[str]] = [[], []]
        sides = self._x(X, reset=True, min_rows=more.pop("min_rows", 1)), self._y(y)
        self._names = [
            _tables.column_names(given) or _positions(side.shape[1])
            for given, side in zip((X, y), sides, strict=True)
        ]
        return _native.SvdState.start(options(self) | more, *map(len, self._names)), *sides

    def _solve(self, state: _native.SvdState) -> "Self":
        if self._adopt(state.solve(self._names[0], self._names[1], threads(self.n_jobs))):
            warn(
                "The tracker cuts off much of the spectrum. Raise working_rank.", ConvergenceWarning
            )
        return self

    def _adopt(self, model: _native.SvdModel) -> bool:
        """Takes the fitted attributes, and tells whether the tracker's rank looks too small."""
        found = json.loads(model.describe())
        self._model, self._names, self._lag = model, found["names"], found["lag"]
        self.singular_values_ = np.array(found["values"])
        self.x_weights_, self.y_weights_ = model.vectors()
        self.x_mean_, self.y_mean_ = map(np.array, found["means"])
        self.x_scale_, self.y_scale_ = map(np.array, found["scales"])
        self.squared_covariance_fractions_ = found["fractions"] and np.array(found["fractions"])
        self.route_: str = found["route"]
        self.n_samples_seen_: int = found["rows"]
        self._n_features_out = len(self.singular_values_)
        return bool(found["rank_looks_small"])

    def _restore(self, model: _native.SvdModel) -> "Self":
        self._adopt(model)
        self.n_features_in_ = len(self._names[0])
        self._by_name = self._names[0] != _positions(self.n_features_in_)
        if self._by_name:
            self.feature_names_in_ = np.array(self._names[0], dtype=object)
        return self

    def fit(self, X: Any, y: Any) -> "Self":
        """Find the triplets of X and y, whose rows are paired by position."""
        with all_or_nothing(self):
            state, x, y = self._start(X, y)
            return self._solve(state.updated(x, y, threads(self.n_jobs)))

    def partial_fit(self, X: Any, y: Any) -> "Self":
        """Add pairs of rows."""
        if not hasattr(self, "_model"):
            return self.fit(X, y)
        if self._lag:
            raise ValueError("this model pairs rows with a lag: use `ferrelm svd --resume`")
        return self._solve(self._model.state.updated(self._x(X), self._y(y), threads(self.n_jobs)))

    def transform(self, X: Any) -> Floats:
        """The scores of X, a column for each triplet."""
        check_is_fitted(self)
        return self._model.transform(self._x(X), False, threads(self.n_jobs))

    def transform_y(self, y: Any) -> Floats:
        """The scores of y, a column for each triplet."""
        check_is_fitted(self)
        return self._model.transform(self._y(y), True, threads(self.n_jobs))

    def save(self, path: Path) -> None:
        """Write the model file that the command line and ``ferrelm.load`` read."""
        check_is_fitted(self)
        self._model.save(path)

    @classmethod
    def load(cls, path: Path) -> "Self":
        """Read a model file that holds a CrossSVD."""
        from ._load import load_as

        return load_as(cls, path)
