"""A model file as an estimator."""

import json
from typing import Any, TypeVar

from . import _native
from ._estimators import ELMClassifier, ELMRegressor, NCELMClassifier, NCELMRegressor
from ._svd import CrossSVD
from ._types import Path

Estimator = TypeVar("Estimator")
_KINDS: dict[tuple[str, bool], Any] = {
    ("elm", True): ELMClassifier,
    ("elm", False): ELMRegressor,
    ("ncelm", True): NCELMClassifier,
    ("ncelm", False): NCELMRegressor,
}


def load(path: Path) -> ELMClassifier | ELMRegressor | NCELMClassifier | NCELMRegressor | CrossSVD:
    """Read a model file, written by ``save`` or by the command line, as the estimator it holds."""
    model = _native.load(path)
    found = json.loads(model.describe())
    params = found["params"]
    if isinstance(model, _native.SvdModel):
        method = params["method"]
        return CrossSVD(
            len(found["values"]),
            method=method if isinstance(method, str) else next(iter(method.values())),
            center=params["center"],
            standardize=params["standardize"],
            forget=params["forget"],
            working_rank=params["rank"],
            random_state=params["seed"],
        )._restore(model)
    # The file does not say which settings were given, so a new fit chooses those of the rows again.
    estimator = _KINDS[params["model"], bool(model.encoder.labels)](
        effort=params["effort"],
        preset=params["preset"],
        reduce=params["reduce"],
        resumable=found["resumable"],
        random_state=params["seed"],
        **({"class_weight": "balanced"} if params["balanced"] else {}),
    )
    restored: ELMClassifier = estimator._restore(model)
    return restored


def load_as(kind: type[Estimator], path: Path) -> Estimator:
    estimator = load(path)
    if not isinstance(estimator, kind):
        raise ValueError(
            f"{path} holds a model for {type(estimator).__name__}, not {kind.__name__}"
        )
    return estimator
