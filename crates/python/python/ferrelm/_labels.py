"""Class labels, as y has them and as a model file does."""

from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import assert_all_finite, column_or_1d

Labels = NDArray[Any]


def checked(y: Any) -> Labels:
    """The labels as an array. None may be missing, and numbers must be whole."""
    if np.ma.is_masked(y) or (hasattr(y, "isna") and np.any(y.isna())):
        raise ValueError("y has missing labels (NaN): leave those rows out")
    labels: Labels = column_or_1d(y, warn=True)
    if labels.dtype.kind == "f":
        assert_all_finite(labels, input_name="y")
        if np.any(labels % 1):
            raise ValueError("Unknown label type: y is continuous. Use a regressor for numbers.")
    return labels


def distinct(labels: Labels) -> Labels:
    """Each label once, in order."""
    if labels.dtype != object:
        return np.unique(labels)
    # numpy would sort every row's object.
    found = set(labels.tolist())
    if any(all(isinstance(label, kind) for label in found) for kind in (str, bytes)):
        return np.array(sorted(found), dtype=object)
    if any(label is None or isinstance(label, str) for label in found):
        raise ValueError("y mixes text with other values, or has missing labels")
    return np.unique(checked(list(found)))


def positions(labels: Labels, classes: Labels) -> NDArray[np.intp]:
    """The index of each row's label among the classes."""
    position = {label: i for i, label in enumerate(classes.tolist())}
    present = distinct(labels)
    if strangers := [label for label in present.tolist() if label not in position]:
        raise ValueError(f"y has labels that are not among the classes: {strangers[:5]}")
    if labels.dtype == object:
        return np.fromiter(map(position.__getitem__, labels.tolist()), np.intp, len(labels))
    found = np.array([position[label] for label in present.tolist()], dtype=np.intp)
    return found[np.searchsorted(present, labels)]


def type_of(classes: Labels) -> str:
    """What ``typed`` needs to give these labels again."""
    return "S" if isinstance(classes[0], bytes) else classes.dtype.str


def typed(texts: list[str], dtype: str | None = None) -> Labels:
    """A file's labels: of ``dtype`` if they can be, or as the booleans or numbers they spell."""
    if dtype is not None and np.dtype(dtype).kind == "S":
        return np.array([text.encode() for text in texts])
    if dtype is not None and np.dtype(dtype).kind != "b":
        # Labels that an update has added may not be of the type, or may be longer.
        with suppress(ValueError, OverflowError):
            labels = np.array(texts).astype("U" if np.dtype(dtype).kind == "U" else dtype)
            if [str(label) for label in labels] == texts:
                return labels
    if set(texts) <= {"False", "True"}:
        return np.array([text == "True" for text in texts])
    for kind in (int, float):
        try:
            values = [kind(text) for text in texts]
        except ValueError:
            continue
        if [str(value) for value in values] == texts and all(v % 1 == 0 for v in values):
            return np.array(values)
    return np.array(texts, dtype=object)
