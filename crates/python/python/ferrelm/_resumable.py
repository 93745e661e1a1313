"""The estimators that can take more rows."""

from typing import TYPE_CHECKING, Any

import numpy as np

from ._base import if_resumable
from ._partners import Partners
from ._tasks import Classifier, Regressor

if TYPE_CHECKING:
    from typing_extensions import Self


class ResumableClassifier(Classifier):
    @if_resumable
    def partial_fit(
        self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None, *, offset: Any = None
    ) -> "Self":
        """Add rows. The first call chooses the settings, and needs every class in ``classes``."""
        if not hasattr(self, "_model"):
            if classes is None:
                raise ValueError("classes must be passed on the first call to partial_fit")
        elif classes is not None and set(np.ravel(classes)) != set(self.classes_):
            raise ValueError(f"classes={classes!r} is not the same as before: {self.classes_!r}")
        return self._partial_fit(X, y, Partners(sample_weight, offset=offset), classes)


class ResumableRegressor(Regressor):
    @if_resumable
    def partial_fit(
        self, X: Any, y: Any, sample_weight: Any = None, *, exposure: Any = None, offset: Any = None
    ) -> "Self":
        """Add rows. The first call chooses the settings."""
        return self._partial_fit(X, y, Partners(sample_weight, exposure=exposure, offset=offset))
