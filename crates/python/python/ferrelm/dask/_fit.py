"""Fitting: count, sample, choose on the client, sum on the workers, solve on the client."""

import contextvars
import copy
from typing import Any, TypeVar

import dask
import numpy as np
from sklearn.base import is_classifier

from .. import _native, _tables
from .._base import Learner
from .._common import all_or_nothing, threads
from .._svd import CrossSVD
from .._types import Floats, Rows
from ._partitions import Partition, partitions, shared, tree
from ._sample import representative_weights, sample, survey

Estimator = TypeVar("Estimator", bound=Learner | CrossSVD)
#: Wide tables get a smaller sample, of about this many cells but not under `_LEAST_ROWS` rows.
_MOST_CELLS = 8_000_000
_LEAST_ROWS = 1000


def _rows(learner: Learner, X: Any, y: Any, sample_weight: Any) -> Rows:
    inputs = _tables.encode(learner._encoder, learner._table(X, min_rows=0), quiet=True)
    return learner._rows(inputs, learner._check_y(y), sample_weight)


def _sums(job: tuple[Learner, _native.Plan], *part: Any) -> _native.Sums:
    learner, plan = job
    return plan.sums(_rows(learner, *part), threads(learner.n_jobs))


def _scatter(job: tuple[Learner, _native.Plan], point: tuple[Floats, Floats], *part: Any) -> Floats:
    learner, plan = job
    # An array that came over the network may not be aligned.
    centre, weights = map(_tables.contiguous, point)
    return plan.scatter(_rows(learner, *part), centre, weights, threads(learner.n_jobs))


def _unfitted(estimator: Estimator) -> Estimator:
    """What a worker needs to read its rows: the estimator without any earlier model."""
    reader = copy.copy(estimator)
    reader.__dict__.pop("_model", None)
    return reader


def _fit_learner(learner: Learner, parts: list[Partition], sample_rows: int) -> None:
    options, n_threads = learner._options(), threads(learner.n_jobs)
    found = survey(parts, is_classifier(learner))
    n_rows = sum(found.lengths)
    if n_rows == 0:
        raise ValueError("X has no rows")
    X, y, weights = sample(parts, found, sample_rows)
    if options.get("balanced") and len(X) < n_rows:
        weights = representative_weights(found, y, weights)
    rows = learner._start(X, y, weights)
    plan = _native.Plan.choose(options, learner._encoder, rows, n_rows, n_threads)

    job = shared((_unfitted(learner), plan)).persist()
    sums = tree(_native.Sums.merged, [dask.delayed(_sums)(job, *part) for part in parts], 1)

    # The solver calls back from a thread of its own, which would not know the current client.
    context = contextvars.copy_context()

    def scatter(centre: Floats, weights: Floats) -> Floats:
        point = shared((centre, weights))
        leaves = [dask.delayed(_scatter)(job, point, *part) for part in parts]
        return _tables.contiguous(context.run(tree, sum, leaves))

    learner._adopt(plan.finish(learner._encoder, sums, n_rows, scatter, n_threads))


def _svd_state(job: tuple[CrossSVD, _native.SvdState], X: Any, y: Any) -> _native.SvdState:
    svd, empty = job
    return empty.updated(svd._x(X, min_rows=0), svd._y(y), threads(svd.n_jobs))


def _no_rows(table: Any) -> Any:
    """The columns alone."""
    if hasattr(table, "columns") and dask.is_dask_collection(table):
        return table._meta
    return np.empty((0, *np.shape(table)[1:]))


def _fit_svd(svd: CrossSVD, X: Any, y: Any, parts: list[Partition]) -> None:
    if svd.method not in ("auto", "exact"):
        raise ValueError(f"only the exact method can be fitted in parts, found {svd.method!r}")
    empty, _, _ = svd._start(_no_rows(X), _no_rows(y), method="exact", min_rows=0)
    job = shared((_unfitted(svd), empty))
    states = [dask.delayed(_svd_state)(job, X, y) for X, y, _ in parts]
    svd._solve(tree(_native.SvdState.merged, states, 1))


def fit(
    estimator: Estimator, X: Any, y: Any, sample_weight: Any = None, *, sample_rows: int = 50_000
) -> Estimator:
    """Fit ``estimator`` on a Dask array or frame, and return it.

    ``y`` and ``sample_weight`` are partitioned as X is; arrays of known shape are cut to match.
    The encoding, the scaling and the automatic choices come from at most ``sample_rows`` random
    rows, and the output weights from all rows. A CrossSVD takes no sample.
    """
    parts = partitions(X, y, sample_weight)
    if sample_rows < 1:
        raise ValueError(f"sample_rows must be at least 1, found {sample_rows}")
    if not isinstance(estimator, Learner | CrossSVD):
        raise TypeError(f"{type(estimator).__name__} is not an estimator of ferrelm")
    with all_or_nothing(estimator):
        if isinstance(estimator, Learner):
            most_rows = max(_MOST_CELLS // max(X.shape[1], 1), _LEAST_ROWS)
            _fit_learner(estimator, parts, min(sample_rows, most_rows))
        elif sample_weight is None:
            _fit_svd(estimator, X, y, parts)
        else:
            raise ValueError("CrossSVD takes no sample_weight")
    return estimator
