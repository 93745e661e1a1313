"""What a model file keeps so that the estimator that is loaded is the one that was saved."""

import json
from collections.abc import Iterable
from typing import Any

import numpy as np

from . import _labels, _native
from ._reader import Reader
from ._types import Path
from ._values import text

_FAMILIES = {"elm": "ELM", "ncelm": "NCELM", "kernel": "KernelELM", "additive": "Additive"}


def estimator_name(model: _native.Model | _native.SvdModel) -> str:
    if isinstance(model, _native.SvdModel):
        return "CrossSVD"
    # An NCELM that forgets may be of one learner.
    saved = json.loads(model.record or "{}").get("family")
    family = _FAMILIES[saved or json.loads(model.describe())["params"]["model"]]
    return family + ("Classifier" if model.encoder.labels else "Regressor")


def model_for(kind: type, path: Path) -> Any:
    """The model in a file, which must be one for this kind of estimator."""
    model = _native.load(path)
    name = estimator_name(model)
    if name not in (base.__name__ for base in kind.__mro__):
        raise ValueError(f"{path} holds a model for {name}, not {kind.__name__}")
    return model


def record_of(learner: Any) -> str:
    """What only Python knows of a fitted estimator, as JSON."""
    params = learner.get_params(deep=False)
    if isinstance(params["random_state"], np.random.RandomState):
        params["random_state"] = learner.params_["seed"]
    if isinstance(params.get("class_weight"), dict):
        params["class_weight"] = list(params["class_weight"].items())
    record = {
        "params": params,
        "family": learner._family,
        "features": getattr(learner, "feature_names_in_", None),
        "places": learner._reader.places,
        "is_plain": learner._reader.is_plain,
        "targets": learner._target_names,
        "is_flat": getattr(learner, "_is_flat", None),
        "label_type": _labels.type_of(learner.classes_) if hasattr(learner, "classes_") else None,
        "held_out": learner.held_out_,
        "notes": learner._saved_notes,
    }
    return json.dumps(record, default=_plain)


def _plain(value: Any) -> Any:
    """What JSON has for a value of another type, such as a range or a set of columns."""
    if isinstance(value, bytes):
        return text(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    return list(value) if isinstance(value, Iterable) else str(value)


def _record_without_python(encoder: _native.Encoder, found: dict[str, Any]) -> dict[str, Any]:
    """The file does not say which settings were given, so a new fit chooses them again."""
    chosen, columns, named = found["params"], encoder.columns, encoder.has_names
    roles = ("input",) if named else ("input", "unused")
    places = [place for place, (_, role) in enumerate(columns) if role in roles]
    params = {name: chosen[name] for name in ("effort", "preset", "reduce", "forget")}
    params |= {"resumable": found["resumable"], "random_state": chosen["seed"]}
    return {
        "params": params | {"class_weight": "balanced" if chosen["balanced"] else None},
        "features": [columns[place][0] for place in places] if named else None,
        "places": places,
        "is_plain": False,
        "targets": [columns[place][0] for place in encoder.targets] if named else None,
        "is_flat": len(encoder.targets) == 1,
        "label_type": None,
        "held_out": None,
        "notes": found["notes"],
    }


def restore(learner: Any, model: _native.Model) -> Any:
    """Make a new estimator the one that was saved."""
    encoder, found = model.encoder, json.loads(model.describe())
    record = _record_without_python(encoder, found) | json.loads(model.record or "{}")
    params = record["params"]
    if isinstance(weights := params.get("class_weight"), list):
        params["class_weight"] = {
            label.encode() if record["label_type"] == "S" else label: weight
            for label, weight in weights
        }
    learner.set_params(**{name: params[name] for name in params.keys() & learner.get_params()})
    learner._reader = Reader(encoder, record["places"], record["is_plain"])
    learner._target_names, learner._by_name = record["targets"], True
    learner.n_features_in_ = len(record["places"])
    if record["features"]:
        learner.feature_names_in_ = np.array(record["features"], dtype=object)
    if encoder.labels:
        learner.classes_ = _labels.typed(encoder.labels, record["label_type"])
    else:
        learner._is_flat = record["is_flat"]
    learner.notes_, learner.held_out_ = record["notes"], record["held_out"]
    learner._saved_notes = record["notes"]
    return learner._adopt(model, quiet=True)
