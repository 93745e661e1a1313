"""Fitting. For a model of one solve, the client chooses and solves, and the workers sum."""

import contextvars
import copy
from typing import Any, TypeVar

import dask
import numpy as np
from sklearn.base import is_classifier

from .. import _native, _tables
from .._base import Learner
from .._common import all_or_nothing, threads
from .._partners import Partners
from .._svd import CrossSVD
from .._types import Floats, Rows
from ._ensemble import fit_ensemble
from ._partitions import Partition, check_partition, partitions, shared, tree
from ._sample import positions, representative_weights, sample, survey

Estimator = TypeVar("Estimator", bound=Learner | CrossSVD)
#: What every worker needs: the estimator, its plan, and the partners that are not partitioned.
Job = tuple[Learner, _native.Plan, dict[str, Any]]


def _rows(job: Job, X: Any, y: Any, partners: dict[str, Any]) -> Rows:
    check_partition(X, y, partners)
    return job[0]._more_rows(X, y, Partners(**job[2], **partners), min_rows=0)


def _sums(job: Job, *part: Any) -> _native.Sums:
    learner, plan, _ = job
    return plan.sums(learner._reader.encoder, _rows(job, *part), threads(learner.n_jobs))


def _scatter(job: Job, point: tuple[Floats, Floats], *part: Any) -> Floats:
    learner, plan, _ = job
    # An array that came over the network may not be aligned.
    centre, weights = map(_tables.contiguous, point)
    encoder, n_threads = learner._reader.encoder, threads(learner.n_jobs)
    return plan.scatter(encoder, _rows(job, *part), centre, weights, n_threads)


def _unfitted(estimator: Estimator) -> Estimator:
    """What a worker needs to read its rows: the estimator without any earlier model."""
    reader = copy.copy(estimator)
    reader.__dict__.pop("_model", None)
    return reader


def _fit_learner(
    learner: Learner,
    parts: list[Partition],
    common: dict[str, Any],
    widths: tuple[int, int, int],
    sample_rows: int,
) -> None:
    options, n_threads = learner._options(), threads(learner.n_jobs)
    found = survey(parts, is_classifier(learner))
    n_rows = sum(found.lengths)
    if n_rows == 0:
        raise ValueError("X has no rows")
    chosen = positions(n_rows, widths[0] + widths[1], options["effort"], sample_rows)
    if len(chosen) < n_rows:
        deal = _native.deal(options, n_rows, (*widths[:2], len(found.classes) or widths[2]))
        if deal is not None:
            return fit_ensemble(learner, parts, common, found, deal)
    X, y, given = sample(parts, found, chosen)
    if X.shape[0] == n_rows:
        learner._fit(X, y, Partners(**common, **given))
        return
    if options.get("balanced"):
        given["sample_weight"] = representative_weights(found, y, given.get("sample_weight"))
    # The columns are encoded as for any other fit whose sums are added up.
    settings = options | {"resumable": True, "sampled_from": n_rows}
    rows = learner._start(X, y, Partners(**common, **given), settings)
    fitted = _native.Model.fit(options, learner._reader.encoder, rows, n_threads, n_rows)
    pilot = learner._noted(*fitted)
    plan = _native.Plan.of(pilot, learner.memory)

    job = shared((_unfitted(learner), plan, common)).persist()
    sums = tree(_native.Sums.merged, [dask.delayed(_sums)(job, *part) for part in parts], 1)

    # The solver calls back from a thread of its own, which would not know the current client.
    context = contextvars.copy_context()

    def scatter(centre: Floats, weights: Floats) -> Floats:
        point = shared((centre, weights))
        leaves = [dask.delayed(_scatter)(job, point, *part) for part in parts]
        return _tables.contiguous(context.run(tree, sum, leaves))

    learner._adopt(plan.finish(pilot, sums, n_rows, scatter, n_threads))


def _svd_state(job: tuple[CrossSVD, _native.SvdState], X: Any, y: Any) -> _native.SvdState:
    check_partition(X, y, {})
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
    estimator: Estimator,
    X: Any,
    y: Any,
    sample_weight: Any = None,
    *,
    groups: Any = None,
    time: Any = None,
    exposure: Any = None,
    offset: Any = None,
    sample_rows: int = 50_000,
) -> Estimator:
    """Fit ``estimator`` on a Dask array or frame, and return it.

    ``y`` and the others are partitioned as X is; arrays of known shape are cut to match.
    ``groups``, ``time``, ``exposure`` and ``offset`` may also name a column of X.
    At most ``sample_rows`` rows come to the client. The default model is fitted on the workers.
    For a lone ELM or NCELM those rows give the encoding, the scaling and the automatic choices.
    """
    given = vars(Partners(sample_weight, groups, time, exposure, offset))
    common = {name: value for name, value in given.items() if np.isscalar(value)}
    sides = {name: side for name, side in given.items() if side is not None and name not in common}
    parts = partitions(X, y, sides)
    if sample_rows < 1:
        raise ValueError(f"sample_rows must be at least 1, found {sample_rows}")
    if not isinstance(estimator, Learner | CrossSVD):
        raise TypeError(f"{type(estimator).__name__} is not an estimator of ferrelm")
    with all_or_nothing(estimator):
        if isinstance(estimator, Learner):
            n_sparse = X.shape[1] * _tables.is_sparse(X._meta)
            widths = (
                X.shape[1] - n_sparse,
                n_sparse,
                y.shape[1] if getattr(y, "ndim", 1) == 2 else 1,
            )
            _fit_learner(estimator, parts, common, widths, sample_rows)
        elif common or sides:
            raise ValueError(f"CrossSVD takes no {next(iter(common | sides))}")
        else:
            _fit_svd(estimator, X, y, parts)
    return estimator
