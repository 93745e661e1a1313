"""Fitting, updating, predicting and saving, for classes and numbers alike."""

import json
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, Literal, TypeVar, cast

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _native, _tables
from ._common import all_or_nothing, options, threads, warn
from ._report import complaint, report_of
from ._types import Floats, Path, Rows, Targets

if TYPE_CHECKING:
    from typing_extensions import Self

Method = TypeVar("Method", bound=Callable[..., Any])


class _IfResumable:
    """Hides a method on a model that could only start again, as scikit-learn's tools expect.

    Unlike ``available_if``, it puts the reason in the error that the user sees.
    """

    def __init__(self, method: Callable[..., Any]) -> None:
        self.method = method

    def __get__(self, learner: "Learner | None", owner: type | None = None) -> Any:
        if learner is not None and hasattr(learner, "_model") and not learner._kept_sums:
            raise AttributeError(
                "this model has no partial_fit, because it did not keep the sums of its rows: "
                "fit it with resumable=True, or with partial_fit from the start"
            )
        return self.method.__get__(learner, owner)


def if_resumable(method: Method) -> Method:
    return cast(Method, _IfResumable(method))


class Learner(BaseEstimator):
    """An ELM or an NCELM. Subclasses give the parameters and the kind of target."""

    _family: ClassVar[str]
    n_jobs: int | None
    memory: int | None
    resumable: bool

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def _check_y(self, y: Any) -> Any:
        """The targets as an array."""
        raise NotImplementedError

    def _learn_targets(self, y: Any, classes: Any) -> tuple[int, list[str] | None]:
        """Notes what the targets are; gives their number and, for classes, the labels."""
        raise NotImplementedError

    def _targets(self, y: Any, weights: Floats | None) -> tuple[Targets, Floats | None]:
        raise NotImplementedError

    def _options(self) -> dict[str, Any]:
        return options(self) | {"model": self._family}

    def _given_y(self, y: Any) -> Any:
        if y is None:
            name = type(self).__name__
            raise ValueError(f"{name} requires y to be passed, but the target y is None")
        return self._check_y(y)

    def _rows(self, inputs: Floats, y: Any, sample_weight: Any) -> Rows:
        if len(y) != len(inputs):
            raise ValueError(f"X has {len(inputs)} rows, and y has {len(y)}")
        return inputs, *self._targets(y, _tables.weights(sample_weight, len(inputs)))

    def _more_rows(self, X: Any, y: Any, sample_weight: Any) -> Rows:
        inputs = _tables.encode(self._encoder, self._table(X))
        return self._rows(inputs, self._given_y(y), sample_weight)

    def _start(self, X: Any, y: Any, sample_weight: Any, classes: Any = None) -> Rows:
        """Learns the columns and the targets of a first table, and encodes it."""
        table, values = _tables.as_table(X), self._given_y(y)
        validate_data(self, X if hasattr(X, "columns") else table, skip_check_array=True)
        n_targets, labels = self._learn_targets(values, classes)
        self._encoder, inputs, self.notes_ = _tables.learn_columns(
            table, y, n_targets, labels, threads(self.n_jobs)
        )
        self._by_name = False
        rows = self._rows(inputs, values, sample_weight)
        if rows[2] is not None and not rows[2].any():
            raise ValueError("every sample weight is zero")
        return rows

    def _table(self, X: Any, min_rows: int = 1) -> Any:
        """Further rows, checked against the columns of the first."""
        if self._by_name and _tables.column_names(X):
            X = _tables.select(X, list(self.feature_names_in_))
        table = _tables.as_table(X, min_rows)
        is_plain = type(X) is np.ndarray and not hasattr(self, "feature_names_in_")
        if not (is_plain and table.shape[1] == self.n_features_in_):
            seen = X if hasattr(X, "columns") else table
            validate_data(self, seen, reset=False, skip_check_array=True)
        return table

    def _adopt(self, model: _native.Model, *, quiet: bool = False) -> "Self":
        description = json.loads(model.describe())
        self._model, self._kept_sums = model, description["resumable"]
        self.params_: dict[str, Any] = description["params"]
        self.report_ = report_of(description)
        self.notes_ = [*self.notes_, *description["cautions"]]
        self.n_iter_ = self.report_.iterations
        self.n_samples_seen_: int = description["rows"]
        used = np.array([is_input for _, is_input, _ in self._encoder.columns])
        shares = np.zeros(len(used))
        shares[used] = description["importances"]
        self.feature_importances_ = shares[used] if self._by_name else shares
        if not quiet and description["missed_tolerance"]:
            warn(complaint(self.report_), ConvergenceWarning)
        return self

    def _fit(self, X: Any, y: Any, sample_weight: Any, classes: Any = None, **more: Any) -> "Self":
        with all_or_nothing(self):
            rows, settings = self._start(X, y, sample_weight, classes), self._options() | more
            return self._adopt(
                _native.Model.fit(settings, self._encoder, rows, threads(self.n_jobs))
            )

    def _partial_fit(self, X: Any, y: Any, sample_weight: Any, classes: Any = None) -> "Self":
        if not hasattr(self, "_model"):
            return self._fit(X, y, sample_weight, classes, resumable=True)
        rows = self._more_rows(X, y, sample_weight)
        return self._adopt(self._model.update(rows, threads(self.n_jobs)))

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "Self":
        """Fit an array or a frame. A row of weight 2 counts as that row twice."""
        return self._fit(X, y, sample_weight)

    def fit_like(self, other: "Self", X: Any, y: Any, sample_weight: Any = None) -> "Self":
        """Fit these rows alone, with the columns, settings and hidden layers of ``other``."""
        check_is_fitted(other)
        if type(other) is not type(self):
            raise TypeError(f"{type(self).__name__} cannot be fitted like {type(other).__name__}")
        with all_or_nothing(self):
            self.__dict__.update(vars(other) | self.get_params(deep=False))
            if not hasattr(other, "feature_names_in_"):
                self.__dict__.pop("feature_names_in_", None)
            rows = self._more_rows(X, y, sample_weight)
            plan = other._model.plan(self.resumable, self.memory)
            return self._adopt(plan.fit(self._encoder, rows, threads(self.n_jobs)))

    def _apply(self, what: Literal["predictions", "scores", "hidden"], X: Any) -> Floats:
        if not hasattr(self, "_model"):
            check_is_fitted(self)
        inputs = _tables.encode(self._encoder, self._table(X))
        return self._model.apply(what, inputs, threads(self.n_jobs))

    def raw_scores(self, X: Any) -> Floats:
        """The ensemble's output before rescaling and calibration: a column for each output."""
        return self._apply("scores", X)

    def hidden(self, X: Any) -> Floats:
        """The outputs of the hidden neurons, learner after learner."""
        return self._apply("hidden", X)

    def save(self, path: Path) -> None:
        """Write the model file that the command line and ``ferrelm.load`` read."""
        check_is_fitted(self)
        self._model.save(path)

    @classmethod
    def load(cls, path: Path) -> "Self":
        """Read a model file that holds this kind of model."""
        from ._load import load_as

        return load_as(cls, path)

    def _restore(self, model: _native.Model) -> "Self":
        """Takes the columns from a model file. If they have names, they are matched by name."""
        self._encoder, self.notes_ = model.encoder, []
        self._by_name = self._encoder.has_names
        columns = self._encoder.columns
        names = [name for name, is_input, _ in columns if is_input or not self._by_name]
        self.n_features_in_ = len(names)
        if self._by_name:
            self.feature_names_in_ = np.array(names, dtype=object)
        return self._adopt(model, quiet=True)
