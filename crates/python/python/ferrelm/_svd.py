"""What two tables or fields share."""

import json
from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _native, _svd_fields, _tables
from ._axes import sample_dimension
from ._common import all_or_nothing, options, threads, warn
from ._pairing import check_rows
from ._record import model_for
from ._svd_fields import is_field
from ._svd_sides import Side, row_labels, row_times
from ._types import Floats, Path, RandomState

if TYPE_CHECKING:
    from typing_extensions import Self

_WARNINGS = {"convergence": ConvergenceWarning, "user": UserWarning}


def _array(values: Sequence[Any] | None) -> Any:
    return None if values is None else np.array(values)


def _is_one_column(y: Any) -> bool:
    return len(y.shape if hasattr(y, "shape") else np.asarray(y).shape) == 1


class CrossSVD(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Maximum covariance analysis: the leading singular triplets of the cross-covariance.

    Each side is an array, a frame, or an xarray DataArray or Dataset. A column that is NaN in
    every row is left out. For xarray the results have its coordinates, and a dimension ``mode``.

    Parameters
    ----------
    n_components : the number of triplets; None is 3, or the narrower side's width.
    method : "exact", "track" (approximate, in memory that grows with the sum of the widths),
        "auto" (exact in ``fit``; ``partial_fit`` tracks wide sides), or one of the learning rules
        "coupled", "kaiser", "renormalized", "nqc", "gradient" and "hebbian".
    center : whether each column's mean is removed.
    standardize : whether each column is divided by its standard deviation.
    forget : the factor in (0, 1] by which each row fades all earlier ones.
    working_rank : the triplets that the tracker works with; None is ``2 * n_components + 20``.
    per_sample, learning_rate : whether a rule sees each row alone, and its step.
    missing : "error", or "drop" to leave out the pairs of rows that have a NaN.
    keep_fill_values : whether a number such as -999, far outside the rest of its column, is data
        and not an error.
    detrend : whether each column's straight line in the row's position is removed.
    period : the rows of a cycle whose mean is removed, such as 12 for the seasons of monthly rows.
    x_column_weights, y_column_weights : what each column is multiplied by, after any
        standardising: an array, a mapping or Series by name, or an xarray object.
    use_coslat : whether each column is also multiplied by the root of the cosine of its latitude.
    whiten : from 0, which maximises the covariance, to 1, which is canonical correlation analysis.
    pca : the principal components of each side to keep, as whitening needs on wide sides.
    rotate : None or "varimax".
    permutations, block : the shuffles that give ``p_values_``, and the rows that stay together;
        None chooses those from their autocorrelation, and 1 says that they are independent.
    lag : pairs row ``t`` of X with row ``t + lag`` of y.
    lags : the first and the last lag of a scan, such as ``(-6, 6)``, or a ``range``.
    patterns : whether to keep the sums that give the correlations, the patterns and ``predict``
        under Dask, or when ``partial_fit`` follows ``fit``. ``fit`` itself always gives them.
    steady_signs : whether each ``partial_fit`` keeps the modes' signs as they were.
    sample_dim : for xarray, the dimension of the rows; None is that of time, or else the first.
    random_state : the seed of the shuffles and of the tracker.
    n_jobs : the threads; None is ``OMP_NUM_THREADS`` or every core. It never changes a result.

    Attributes
    ----------
    singular_values_ : largest first.
    x_weights_, y_weights_ : the singular vectors, a column for each triplet.
    x_mean_, y_mean_, x_scale_, y_scale_ : what each column is shifted and divided by.
    squared_covariance_fractions_ : each triplet's share, or None where the total is not known.
    score_correlations_ : for each mode, the correlation of its two scores.
    x_homogeneous_, y_homogeneous_ : each column's correlation with its own side's scores.
    x_heterogeneous_, y_heterogeneous_ : each column's correlation with the other side's scores.
    p_values_ : for each mode before any rotation, or None without ``permutations``.
    block_ : the rows that stayed together in those shuffles, or None.
    lags_, lag_singular_values_ : the lags of the scan and a row of values for each, or None.
    notes_ : what to know about the result. Those that cast doubt on it are also warnings.
    route_ : "dense", "rows" or "iterated" (all exact), "tracked" or "rule".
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
        per_sample: bool = False,
        learning_rate: float | None = None,
        missing: str = "error",
        keep_fill_values: bool = False,
        detrend: bool = False,
        period: int | None = None,
        x_column_weights: Any = None,
        y_column_weights: Any = None,
        use_coslat: bool = False,
        whiten: float = 0.0,
        pca: int | None = None,
        rotate: str | None = None,
        permutations: int = 0,
        block: int | None = None,
        lag: int = 0,
        lags: Sequence[int] | None = None,
        patterns: bool = False,
        steady_signs: bool = False,
        sample_dim: Hashable | None = None,
        random_state: RandomState = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.method = method
        self.center = center
        self.standardize = standardize
        self.forget = forget
        self.working_rank = working_rank
        self.per_sample = per_sample
        self.learning_rate = learning_rate
        self.missing = missing
        self.keep_fill_values = keep_fill_values
        self.detrend = detrend
        self.period = period
        self.x_column_weights = x_column_weights
        self.y_column_weights = y_column_weights
        self.use_coslat = use_coslat
        self.whiten = whiten
        self.pca = pca
        self.rotate = rotate
        self.permutations = permutations
        self.block = block
        self.lag = lag
        self.lags = lags
        self.patterns = patterns
        self.steady_signs = steady_signs
        self.sample_dim = sample_dim
        self.random_state = random_state
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.target_tags.multi_output = True
        tags.input_tags.allow_nan = self.missing == "drop"
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def _x(self, X: Any, *, reset: bool = False, min_rows: int = 1) -> Floats:
        side = self._sides[0]
        is_by_name = self._by_name or side.layout is not None
        table = side.arranged(X, self.sample_dim, by_name=is_by_name)
        # The native module names the row and the column of a cell that is not finite.
        x = _tables.floats(table, min_rows)
        if reset or (side.layout is None and not is_field(X)):
            shown = table if hasattr(table, "columns") else x
            validate_data(self, shown, reset=reset, skip_check_array=True)
        return x

    def _y(self, y: Any) -> Floats:
        if y is None:
            raise ValueError("CrossSVD requires y to be passed, but the target y is None")
        y = self._sides[1].arranged(y, self.sample_dim)
        if _is_one_column(y):
            y = y.to_frame() if hasattr(y, "to_frame") else np.asanyarray(y)[:, np.newaxis]
        return _tables.floats(y, 0)

    def _paired(self, X: Any, y: Any) -> Any:
        if is_field(X) and is_field(y):
            return _svd_fields.paired(X, y, self.sample_dim)
        check_rows(X, y=y)
        return y

    def _learn_columns(self, X: Any, y: Any, min_rows: int = 1) -> tuple[Floats, Floats]:
        self._by_name, self._row_labels = False, None
        self._sides = [Side.of("X", X, self.sample_dim), Side.of("y", y, self.sample_dim)]
        rows = self._x(X, reset=True, min_rows=min_rows), self._y(y)
        headers = [[] if side.layout else side.names for side in self._sides]
        _native.SvdState.refuse_row_names(headers, *rows)
        self._is_y_flat = not is_field(y) and _is_one_column(y)
        self._sides = [s.with_width(r.shape[1]) for s, r in zip(self._sides, rows, strict=True)]
        return rows

    def _name_sides(self, names: list[list[str]], dims: Sequence[Sequence[str]] = ((), ())) -> None:
        self._sides = [Side(role, names[j], dims=tuple(dims[j])) for j, role in enumerate("Xy")]
        self._row_labels, self._is_y_flat = None, False

    def _options(self, *rows: Floats) -> dict[str, Any]:
        found, layouts = options(self), [side.layout for side in self._sides if side.layout]
        if self.use_coslat and all(layout.area_weights() is None for layout in layouts):
            raise ValueError("use_coslat needs an xarray object with a coordinate for latitude")
        names = "x_column_weights", "y_column_weights"
        for side, name, cells in zip(self._sides, names, rows, strict=True):
            weights = side.weights(found[name], self.use_coslat, cells)
            found[name] = None if weights is None else weights.tolist()
        if isinstance(self.lags, range) and self.lags and self.lags.step == 1:
            found["lags"] = self.lags[0], self.lags[-1]
        elif isinstance(self.lags, range):
            raise ValueError(f"a range of lags must rise in steps of 1, found {self.lags}")
        return found

    def _start(self, X: Any, y: Any, **more: Any) -> tuple[_native.SvdState, Floats, Floats]:
        """Learns the columns, and gives an empty state with the rows for it."""
        x, y = self._learn_columns(X, y, more.pop("min_rows", 1))
        return _native.SvdState.start(self._options(x, y) | more, x.shape[1], y.shape[1]), x, y

    def _solve(self, state: _native.SvdState, earlier: _native.SvdModel | None = None) -> "Self":
        names = [side.names for side in self._sides]
        return self._adopt(state.solve(names, earlier, threads(self.n_jobs)), warns=True)

    def _adopt(self, model: _native.SvdModel, *, warns: bool = False) -> "Self":
        """Takes the fitted attributes."""
        found = json.loads(model.describe())
        self._model, self._lag, self._has_baseline = (
            model,
            found["params"]["lag"],
            found["has_baseline"],
        )
        self._n_positions: int = found["positions"]
        self.singular_values_ = np.array(found["values"])
        x, y = (self._of_columns(found, side) for side in range(2))
        self.x_weights_, self.x_homogeneous_, self.x_heterogeneous_, self.x_mean_, self.x_scale_ = x
        self.y_weights_, self.y_homogeneous_, self.y_heterogeneous_, self.y_mean_, self.y_scale_ = y
        self.squared_covariance_fractions_ = _array(found["fractions"])
        self.score_correlations_ = _array(found["correlations"])
        self.p_values_ = _array(found["p_values"])
        self.block_: int | None = found["block"]
        scan = zip(*found["lags"], strict=True) if found["lags"] else (None, None)
        self.lags_, self.lag_singular_values_ = map(_array, scan)
        self.notes_: list[str] = [note for note, _ in found["notes"]]
        self.route_: str = found["route"]
        self.n_samples_seen_: int = found["rows"]
        self._n_features_out = len(self.singular_values_)
        for note, kind in found["notes"]:
            if warns and kind:
                warn(note, _WARNINGS[kind])
        return self

    def _of_columns(self, found: dict[str, Any], side: int) -> list[Any]:
        """The attributes that have a value for each column of one side."""
        arrays = self._model.matrices(side == 1)
        arrays += [np.array(found[key][side]) for key in ("means", "scales")]
        names = "loading", "homogeneous correlation", "heterogeneous correlation", "mean", "scale"
        layout, left_out = self._sides[side].layout, found["left_out"][side]
        return [
            layout.maps(array, left_out, name) if layout and array is not None else array
            for array, name in zip(arrays, names, strict=True)
        ]

    @classmethod
    def _of(cls, model: _native.SvdModel) -> "Self":
        found = json.loads(model.describe())
        self = cls(**found["params"])
        self._name_sides(found["names"], found["dims"])
        self.n_features_in_, self._by_name = len(found["names"][0]), self._sides[0].is_named
        if self._by_name:
            self.feature_names_in_ = np.array(found["names"][0], dtype=object)
        return self._adopt(model)

    def fit(self, X: Any, y: Any) -> "Self":
        """Find the triplets of X and y, whose rows are paired by position, oldest first."""
        with all_or_nothing(self):
            rows = self._learn_columns(X, self._paired(X, y))
            labels = row_labels(X, self.sample_dim)
            times: tuple[list[float], list[str]] = [], []
            if self.detrend or self.period or self.lag or self.lags or self.permutations:
                self._row_labels = labels if self.detrend or self.period else None
                times = row_times(X, self.sample_dim)
            names = [side.names for side in self._sides]
            settings = self._options(*rows)
            model = _native.SvdModel.fit(settings, *rows, times, names, threads(self.n_jobs))
            return self._adopt(model, warns=True)

    def partial_fit(self, X: Any, y: Any) -> "Self":
        """Add pairs of rows. A setting that cannot work in one pass is refused."""
        with all_or_nothing(self):
            earlier, y = getattr(self, "_model", None), self._paired(X, y)
            if earlier is None:
                state, x, y = self._start(X, y, live=True)
            elif self._lag:
                raise ValueError("this model pairs rows with a lag: use `ferrelm svd --resume`")
            else:
                state, x, y = earlier.state(self.keep_fill_values), self._x(X), self._y(y)
            state = state.updated(x, y, threads(self.n_jobs))
            return self._solve(state, earlier if self.steady_signs else None)

    def _positions(self, labels: Any, n_rows: int, start: int | None) -> Any:
        """Where the rows lie in the trend and the cycle."""
        known = self._row_labels
        if start is None and labels is not None and known is not None:
            if known.is_unique and labels.isin(known).all():
                return known.get_indexer(labels).astype(np.int64)
        elif start is not None or n_rows == self._n_positions:
            return np.arange(n_rows, dtype=np.int64) + np.int64(start or 0)
        raise ValueError(
            "the model removed a trend or a cycle, and cannot tell where these rows lie in it: "
            f"pass start=, which is {self._n_positions} for the row after the last that was fitted"
        )

    def _apply(self, what: Literal["x", "y", "prediction"], data: Any, start: int | None) -> Any:
        check_is_fitted(self)
        rows = self._y(data) if what == "y" else self._x(data)
        layout, dim, positions = self._sides[what == "y"].layout, None, None
        if is_field(data):
            dim = layout.dim if layout else sample_dimension(data, self.sample_dim)
        if self._has_baseline:
            positions = self._positions(row_labels(data, dim), len(rows), start)
        values = self._model.apply(what, rows, positions, threads(self.n_jobs))
        coords = {} if dim is None else _svd_fields.sample_coords(data, dim)
        if what != "prediction":
            return values if dim is None else _svd_fields.scores(values, dim, coords)
        if layout := self._sides[1].layout:
            return layout.samples(values, layout.dim if dim is None else dim, coords)
        return values[:, 0] if self._is_y_flat else values

    def transform(self, X: Any, *, start: int | None = None) -> Any:
        """The scores of X, a column for each triplet.

        If a trend or a cycle was removed, rows that were fitted are known by their index. For
        others give ``start``: the rows from the first that was fitted to the first of X.
        """
        return self._apply("x", X, start)

    def transform_y(self, y: Any, *, start: int | None = None) -> Any:
        """The scores of y, a column for each triplet. ``start`` is as for ``transform``."""
        return self._apply("y", y, start)

    def predict(self, X: Any, *, start: int | None = None) -> Any:
        """The y that goes with each row of X, ``lag`` rows later, by least squares."""
        return self._apply("prediction", X, start)

    def save(self, path: Path) -> None:
        """Write the model file that the command line and ``ferrelm.load`` read."""
        check_is_fitted(self)
        self._model.save(path, [list(side.dims) for side in self._sides])

    @classmethod
    def load(cls, path: Path) -> "Self":
        """Read a model file that holds a CrossSVD."""
        return cls._of(model_for(cls, path))
