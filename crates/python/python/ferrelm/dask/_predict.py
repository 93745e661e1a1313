"""Lazy predictions, a partition at a time."""

import copy
from typing import Any

import dask.array as da
import numpy as np
from sklearn.utils.validation import check_is_fitted

from .._base import Learner
from .._partners import Partners
from .._svd import CrossSVD
from .._tasks import Classifier, Regressor
from ._partitions import check_collection, shared

#: The name of a method, and its keyword arguments.
Method = tuple[str, dict[str, Any]]


def _on_block(X: Any, estimator: Any, method: Method, empty: Any) -> Any:
    return np.asarray(getattr(estimator, method[0])(X, **method[1])) if X.shape[0] else empty


def _frame(values: Any, index: Any, names: list[Any], estimator: Any) -> Any:
    import pandas

    if values.ndim == 1:
        # Dask takes a file's schema from the declared type, and "object" declares none.
        are_texts = values.dtype.kind in "OU" and isinstance(estimator.classes_[0], str)
        return pandas.Series(values, index, "string" if are_texts else None, names[0])
    return pandas.DataFrame(values, index, names)


def _on_frame(X: Any, estimator: Any, method: Method, empty: Any, names: list[Any]) -> Any:
    return _frame(_on_block(X, estimator, method, empty), X.index, names, estimator)


def _lazily(estimator: Any, method: Method, X: Any, empty: Any, names: list[Any]) -> Any:
    """``empty`` is the result for no rows; ``names`` are its columns if X is a frame."""
    check_collection(X)
    # A copy, or fitting the estimator again would change results that are not yet computed.
    frozen = copy.copy(estimator)
    frozen._sees_partitions = True
    arguments = shared(frozen), method, empty
    if not isinstance(X, da.Array):
        meta = _frame(empty, X._meta.index, names, estimator)
        return X.map_partitions(_on_frame, *arguments, names, meta=meta)
    X = X.rechunk({1: -1})
    shape = {"drop_axis": 1} if empty.ndim == 1 else {"chunks": (X.chunks[0], empty.shape[1:])}
    return da.map_blocks(
        _on_block,
        X,
        estimator=arguments[0],
        method=method,
        empty=empty,
        meta=empty,
        dtype=empty.dtype,
        **shape,
    )


def predict(
    estimator: Learner,
    X: Any,
    *,
    exposure: str | float | None = None,
    offset: str | float | None = None,
) -> Any:
    """Lazy predictions: an array for an array, and a series or a frame on the index of a frame.

    ``exposure`` and ``offset`` each name a column of X, or are one number for all rows.
    """
    check_is_fitted(estimator)
    known = Partners(exposure=exposure, offset=offset)
    for role in known.arrays():
        raise TypeError(f"{role} must be a number, or the name of a column of X")
    method = "predict", known.known()
    if isinstance(estimator, Classifier):
        return _lazily(estimator, method, X, estimator.classes_[:0], ["prediction"])
    if not isinstance(estimator, Regressor):
        raise TypeError(f"{type(estimator).__name__} is not an ELM or an NCELM")
    if estimator._is_flat:
        return _lazily(estimator, method, X, np.empty(0), ["prediction"])
    width = len(estimator._reader.encoder.targets)
    return _lazily(estimator, method, X, np.empty((0, width)), list(range(width)))


def predict_proba(estimator: Classifier, X: Any) -> Any:
    """Lazy probabilities, a column for each of ``classes_``."""
    check_is_fitted(estimator)
    classes = estimator.classes_.tolist()
    return _lazily(estimator, ("predict_proba", {}), X, np.empty((0, len(classes))), classes)


def transform(estimator: CrossSVD, X: Any) -> Any:
    """Lazy scores of X, a column for each triplet."""
    names = estimator.get_feature_names_out().tolist()
    return _lazily(estimator, ("transform", {}), X, np.empty((0, len(names))), names)
