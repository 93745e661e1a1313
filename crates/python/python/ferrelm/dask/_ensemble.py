"""The default model: a first fit on one worker, and then rules for the other rows, in rounds."""

import math
import time
from typing import Any

import dask
import numpy as np

from .. import _native
from .._base import Learner
from .._common import threads
from .._partners import Partners
from ._partitions import Partition, shared
from ._sample import Survey, first_labels, stacked, take

#: Each round reads every partition once.
MOST_ROUNDS = 16


def _share(part: Partition, start: int, span: tuple[float, float], labels: list[Any]) -> list[Any]:
    """The rows whose lots are in the span. Multiples of the golden ratio spread evenly."""
    positions = np.arange(start, start + part[0].shape[0], dtype=np.uint64)
    lots = (positions * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(11)) / 2.0**53
    return take(part, np.flatnonzero((span[0] <= lots) & (lots < span[1])), labels)


def _first_fit(
    job: tuple[Learner, dict[str, Any]], roles: list[str], pieces: list[Any], more: dict[str, Any]
) -> Learner:
    # A task may be run again, so its arguments stay as they are.
    learner, (X, y, given) = job[0].__copy__(), stacked(pieces, roles)
    # Nothing else of this fit runs meanwhile.
    learner.n_jobs = learner.n_jobs or -1
    learner._fit(X, y, Partners(**job[1], **given), **more)
    learner.n_jobs = job[0].n_jobs
    return learner


def _rules(
    job: tuple[Learner, dict[str, Any]], roles: list[str], pieces: list[Any], windows: int
) -> bytes | None:
    learner, (X, y, given) = job[0], stacked(pieces, roles)
    if X.shape[0] == 0:
        return None
    rows = learner._more_rows(X, y, Partners(**job[1], **given))
    return _native.grow_rules(learner._model, rows, windows, threads(learner.n_jobs))


def fit_ensemble(
    learner: Learner,
    parts: list[Partition],
    common: dict[str, Any],
    found: Survey,
    deal: tuple[int, int],
) -> None:
    """Every window has rows from all along the table, however its partitions are sorted."""
    (first_rows, windows), n_rows, roles = deal, sum(found.lengths), list(parts[0][2])
    starts, options = np.cumsum([0, *found.lengths]).tolist(), learner._options()
    deadline = time.monotonic() + (options.get("time_limit") or math.inf)

    def shares(span: tuple[float, float], labels: list[list[Any]]) -> list[Any]:
        each = zip(parts, starts, labels, strict=False)
        return [dask.delayed(_share)(part, start, span, own) for part, start, own in each]

    more = {"random_state": options["random_state"], "sampled_from": n_rows}
    pieces = shares((0.0, first_rows / n_rows), first_labels(found))
    first = dask.delayed(_first_fit)(shared((learner, common)), roles, pieces, more)
    learner.__dict__ = vars(first.compute(optimize_graph=False))

    rounds = min(windows, MOST_ROUNDS)
    ends = np.linspace(first_rows / n_rows, 1, rounds + 1).tolist()
    seen = learner.n_samples_seen_ if windows else n_rows
    model = _native.with_rules(learner._model, [], seen)
    for at in range(rounds):
        if time.monotonic() > deadline:
            learner._add_notes([(f"the time limit left out {n_rows - seen} of the rows", False)])
            break
        job = shared((learner._adopt(model, quiet=True), common))
        pieces = shares((ends[at], ends[at + 1]), [[]] * len(parts))
        abreast = min(math.ceil(windows / rounds), len(parts))
        tasks = [
            dask.delayed(_rules)(job, roles, pieces[k::abreast], windows) for k in range(abreast)
        ]
        grown = [rules for rules in dask.compute(*tasks, optimize_graph=False) if rules]
        seen = round(ends[at + 1] * n_rows)
        model = _native.with_rules(model, grown, seen)
    learner._adopt(model)
