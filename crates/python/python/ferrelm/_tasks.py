"""What a classifier and a regressor each add."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_array

from . import _labels, _native, _tables
from ._base import Learner, if_resumable
from ._types import Floats, Targets

if TYPE_CHECKING:
    from typing_extensions import Self


class Classifier(ClassifierMixin, Learner):
    classes_: NDArray[Any]
    class_weight: str | dict[Any, float] | None

    def _options(self) -> dict[str, Any]:
        if not (isinstance(self.class_weight, dict) or self.class_weight in (None, "balanced")):
            found = self.class_weight
            raise ValueError(f"class_weight must be None, 'balanced' or a dict, found {found!r}")
        return super()._options() | {"balanced": self.class_weight == "balanced"}

    def _check_y(self, y: Any) -> Any:
        return _labels.checked(y)

    def _learn_targets(self, y: Any, classes: Any) -> tuple[int, list[str] | None]:
        self.classes_ = _labels.distinct(y if classes is None else _labels.checked(classes))
        if isinstance(self.class_weight, dict):
            known = set(self.classes_.tolist())
            if (strangers := set(self.class_weight) - known) and known - set(self.class_weight):
                raise ValueError(f"class_weight names classes that y does not have: {strangers}")
        return 1, [str(label) for label in self.classes_]

    def _targets(self, y: Any, weights: Floats | None) -> tuple[Targets, Floats | None]:
        codes = _labels.positions(y, self.classes_)
        if isinstance(self.class_weight, dict):
            factors = np.array([self.class_weight.get(c, 1) for c in self.classes_.tolist()], float)
            weights = factors[codes] if weights is None else weights * factors[codes]
        return (codes, len(self.classes_)), weights

    def _restore(self, model: _native.Model) -> "Self":
        self.classes_ = _labels.typed(model.encoder.labels)
        return super()._restore(model)

    @if_resumable
    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> "Self":
        """Add rows. The first call chooses the settings, and needs every class in ``classes``."""
        if not hasattr(self, "_model"):
            if classes is None:
                raise ValueError("classes must be passed on the first call to partial_fit")
        elif classes is not None and set(np.ravel(classes)) != set(self.classes_):
            raise ValueError(f"classes={classes!r} is not the same as before: {self.classes_!r}")
        return self._partial_fit(X, y, sample_weight, classes)

    def predict_proba(self, X: Any) -> Floats:
        """The calibrated probability of each of ``classes_``."""
        return self._apply("predictions", X)

    def predict(self, X: Any) -> NDArray[Any]:
        """The most probable class of each row."""
        best = self._apply("predictions", X).argmax(axis=1)
        labels: NDArray[Any] = self.classes_[best]
        return labels


class Regressor(RegressorMixin, Learner):
    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _check_y(self, y: Any) -> Any:
        return check_array(
            y, ensure_2d=False, dtype=np.float64, ensure_min_samples=0, input_name="y"
        )

    def _learn_targets(self, y: Any, classes: Any) -> tuple[int, list[str] | None]:
        self._is_flat: bool = y.ndim == 1
        return 1 if self._is_flat else y.shape[1], None

    def _targets(self, y: Any, weights: Floats | None) -> tuple[Targets, Floats | None]:
        return _tables.contiguous(y[:, np.newaxis] if y.ndim == 1 else y), weights

    def _restore(self, model: _native.Model) -> "Self":
        self._is_flat = model.encoder.n_outputs == 1
        return super()._restore(model)

    @if_resumable
    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> "Self":
        """Add rows. The first call chooses the settings."""
        return self._partial_fit(X, y, sample_weight)

    def predict(self, X: Any) -> Floats:
        """The value of each target."""
        values = self._apply("predictions", X)
        return values[:, 0] if self._is_flat else values

    def predict_interval(self, X: Any, level: float = 0.9) -> tuple[Floats, Floats]:
        """The low and high ends of conformal intervals that cover a share ``level`` of new rows."""
        values, half_widths = self.predict(X), np.array(self._model.half_widths(level))
        return values - half_widths, values + half_widths
