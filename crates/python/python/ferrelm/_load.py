"""A model file as the estimator that it holds."""

from typing import Any

from . import _estimators, _native
from ._record import estimator_name, restore
from ._svd import CrossSVD
from ._types import Path


def load(path: Path) -> Any:
    """Read a model file, written by ``save`` or by the command line, as the estimator it holds."""
    model = _native.load(path)
    if isinstance(model, _native.SvdModel):
        return CrossSVD._of(model)
    return restore(getattr(_estimators, estimator_name(model))(), model)
