"""What a classifier and a regressor each add."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import Tags, assert_all_finite, check_array

from . import _labels, _native, _pairing, _tables, _values
from ._common import warn
from ._insight import Understood
from ._partners import Partners
from ._reader import Targets
from ._types import Floats
from ._warnings import PairingWarning

if TYPE_CHECKING:
    from typing_extensions import Self


def _own_name(y: Any) -> str:
    return str(getattr(y, "name", None) or "target")


class Classifier(ClassifierMixin, Understood):
    classes_: NDArray[Any]
    class_weight: str | dict[Any, float] | None

    def _options(self) -> dict[str, Any]:
        if not (isinstance(self.class_weight, dict) or self.class_weight in (None, "balanced")):
            found = self.class_weight
            raise ValueError(f"class_weight must be None, 'balanced' or a dict, found {found!r}")
        return super()._options() | {"balanced": self.class_weight == "balanced"}

    def _check_y(self, y: Any) -> Any:
        return _labels.checked(y)

    def _learn_targets(self, y: Any, values: Any, classes: Any) -> list[str]:
        self.classes_ = _labels.distinct(values if classes is None else _labels.checked(classes))
        if isinstance(self.class_weight, dict):
            known = set(self.classes_.tolist())
            if (strangers := set(self.class_weight) - known) and known - set(self.class_weight):
                raise ValueError(f"class_weight names classes that y does not have: {strangers}")
            if not all(0 <= weight < np.inf for weight in self.class_weight.values()):
                raise ValueError("a class_weight must be a number that is not negative")
        return _tables.column_names(y) or [_own_name(y)]

    def _targets(self, y: Any, weights: Floats | None) -> tuple[Targets, Floats | None]:
        codes = _labels.positions(y, self.classes_)
        if isinstance(self.class_weight, dict):
            factors = np.array([self.class_weight.get(c, 1) for c in self.classes_.tolist()], float)
            weights = factors[codes] if weights is None else weights * factors[codes]
        return ("categories", codes, [_values.text(label) for label in self.classes_]), weights

    def _actual(self, y: Any) -> Targets:
        # A class that the model does not know counts as wrong.
        known = dict(zip(self.classes_.tolist(), self.classes_, strict=True))
        present = _labels.distinct(y)
        labels = [known.get(key, it) for key, it in zip(present.tolist(), present, strict=True)]
        return "categories", _labels.positions(y, present), [_values.text(it) for it in labels]

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        groups: Any = None,
        time: Any = None,
        offset: Any = None,
    ) -> "Self":
        """Fit an array, a sparse matrix or a frame.

        With ``groups``, the fit's own splits keep each group on one side. With ``time``, they train
        on earlier rows and score later ones. ``offset`` adds to the log odds of ``classes_[1]``.
        Each is a value for each row, or a column's name.
        """
        return self._fit(X, y, Partners(sample_weight, groups, time, offset=offset))

    def fit_like(self, other: "Self", X: Any, y: Any, sample_weight: Any = None) -> "Self":
        """Fit these rows alone, with the columns, settings and hidden layers of ``other``."""
        return self._fit_like(other, X, y, Partners(sample_weight))

    def predict_proba(self, X: Any, *, offset: Any = None) -> Floats:
        """The calibrated probability of each of ``classes_``."""
        return self._apply("values", X, Partners(offset=offset))

    def predict_log_proba(self, X: Any, *, offset: Any = None) -> Floats:
        """The natural logarithm of ``predict_proba``."""
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X, offset=offset))

    def predict(
        self, X: Any, *, threshold: float | None = None, positive: Any = None, offset: Any = None
    ) -> NDArray[Any]:
        """The class of each row: the most probable, unless ``class_weight`` is "balanced".

        With ``threshold``, the ``positive`` class is predicted from that probability up. Of two
        classes it is by default the rarer in training.
        """
        label = None if positive is None else _values.text(positive)
        chosen = self._apply("classes", X, Partners(offset=offset), decision=(label, threshold))
        labels: NDArray[Any] = self.classes_[chosen[:, 0].astype(np.intp)]
        return labels

    def score(self, X: Any, y: Any, sample_weight: Any = None, *, offset: Any = None) -> float:
        """The share of the rows whose class is predicted right."""
        _pairing.check_rows(X, y=y, sample_weight=sample_weight)
        return float(accuracy_score(y, self.predict(X, offset=offset), sample_weight=sample_weight))


class Regressor(RegressorMixin, Understood):
    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _in_order(self, y: Any) -> Any:
        """Several targets that have names are matched by them."""
        given, names = _tables.column_names(y), self._target_names
        if not given or not names or given == names or len(names) == 1:
            return y
        if sorted(given) == sorted(names):
            return y[names]
        message = f"y has the columns {given}, which are taken in order as the targets {names}"
        warn(message, PairingWarning)
        return y

    def _check_y(self, y: Any) -> Any:
        is_ready = (
            type(y) is np.ndarray and y.dtype == float and y.ndim == 1 and y.flags.c_contiguous
        )
        if is_ready and y.flags.aligned and _native.is_finite(y[:, np.newaxis]):
            return y
        y = _tables.in_seconds(_tables.unmasked(self._in_order(y)), "y")
        values = check_array(
            y,
            ensure_2d=False,
            dtype=np.float64,
            ensure_all_finite=False,
            ensure_min_samples=0,
            input_name="y",
        )
        is_gap = np.isnan(values)
        assert_all_finite(values[~is_gap], input_name="y")
        if len(empty := np.flatnonzero(is_gap.all(axis=tuple(range(1, values.ndim))))):
            raise ValueError(
                f"Input y contains NaN in every target of row {empty[0] + 1}: leave such rows out"
            )
        return values

    def _learn_targets(self, y: Any, values: Any, classes: Any) -> list[str]:
        self._is_flat: bool = values.ndim == 1
        self._target_names = _tables.column_names(y)
        if self._is_flat or values.shape[1] == 1:
            return self._target_names or [_own_name(y)]
        return self._target_names or [f"target_{j + 1}" for j in range(values.shape[1])]

    def _targets(self, y: Any, weights: Floats | None) -> tuple[Targets, Floats | None]:
        return _tables.contiguous(y[:, np.newaxis] if y.ndim == 1 else y), weights

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        groups: Any = None,
        time: Any = None,
        exposure: Any = None,
        offset: Any = None,
    ) -> "Self":
        """Fit an array, a sparse matrix or a frame.

        With ``groups``, the fit's own splits keep each group on one side. With ``time``, they train
        on earlier rows and score later ones. With ``exposure``, the prediction is a rate times it.
        ``offset`` is added to the mean or, under a log link, to its logarithm.
        Each is a value for each row, or a column's name.
        """
        return self._fit(X, y, Partners(sample_weight, groups, time, exposure, offset))

    def fit_like(
        self, other: "Self", X: Any, y: Any, sample_weight: Any = None, *, exposure: Any = None
    ) -> "Self":
        """Fit these rows alone, with the columns, settings and hidden layers of ``other``."""
        return self._fit_like(other, X, y, Partners(sample_weight, exposure=exposure))

    def predict(self, X: Any, *, exposure: Any = None, offset: Any = None) -> Floats:
        """The mean of each target. It needs an ``exposure`` or an ``offset`` if the fit had one."""
        values = self._apply("values", X, Partners(exposure=exposure, offset=offset))
        return values[:, 0] if self._is_flat else values

    def _by_level(self, what: str, X: Any, known: Partners, levels: list[float]) -> Floats:
        """An array of rows, then targets if there are several, then levels."""
        values = self._apply(what, X, known, levels=levels)
        values = values.reshape(len(values), len(self._reader.encoder.targets), -1)
        return (values[:, 0] if self._is_flat else values)[..., 1:]

    def predict_interval(
        self, X: Any, level: float = 0.9, *, exposure: Any = None, offset: Any = None
    ) -> tuple[Floats, Floats]:
        """The low and high ends of intervals that cover a share ``level`` of new rows."""
        ends = self._by_level("interval", X, Partners(exposure=exposure, offset=offset), [level])
        return ends[..., 0], ends[..., 1]

    def predict_quantiles(
        self, X: Any, quantiles: Sequence[float], *, exposure: Any = None, offset: Any = None
    ) -> Floats:
        """Each row's quantiles, along the last axis. They never cross."""
        return self._by_level(
            "quantiles", X, Partners(exposure=exposure, offset=offset), np.ravel(quantiles).tolist()
        )

    def score(
        self, X: Any, y: Any, sample_weight: Any = None, *, exposure: Any = None, offset: Any = None
    ) -> float:
        """The share of the variance that the predictions explain, R²."""
        _pairing.check_rows(X, y=y, sample_weight=sample_weight)
        predicted, actual = self.predict(X, exposure=exposure, offset=offset), self._check_y(y)
        actual, predicted = (it.reshape(len(it), -1).T for it in (actual, predicted))
        weights = np.ones(actual.shape[1]) if sample_weight is None else np.asarray(sample_weight)
        scores = []
        for truth, guess in zip(actual, predicted, strict=True):
            if (known := ~np.isnan(truth)).any():
                # A power of two changes no digit, and keeps the squares of any unit finite.
                power = -np.frexp(np.abs(truth[known]).max())[1]
                scaled = np.ldexp(truth[known], power), np.ldexp(guess[known], power)
                scores.append(r2_score(*scaled, sample_weight=weights[known]))
        return float(np.mean(scores))
