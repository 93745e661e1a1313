"""The bytes that a fit on Dask sends, and from them an estimate for a large cluster."""

import pickle
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ferrelm import CrossSVD, ELMClassifier, NCELMClassifier, _native
from ferrelm._partners import Partners

COLUMNS, CLASSES, TIMED_ROWS = 50, 10, 20_000
ALL_ROWS, PARTITIONS, WORKERS = 10**9, 4_000, 100
#: Assumed: each worker's link of 1 Gbit/s, and the scheduler's time for three tasks of 1 ms.
BYTES_PER_SECOND, SCHEDULING = 125e6, 3e-3
MODELS = {
    "ELM of 2,000": ELMClassifier(n_neurons=2000, C=1),
    "NCELM of 25 x 50": NCELMClassifier(n_learners=25, n_neurons=50, C=1, coupling=1),
    "NCELM of 50 x 400": NCELMClassifier(n_learners=50, n_neurons=400, C=1, coupling=1),
}


@dataclass
class Pass:
    """One pass over the rows: what each worker gets, what each partition gives, and its time."""

    sent: int
    returned: int
    row_seconds: float

    def estimate(self) -> float:
        traffic = self.sent + self.returned * PARTITIONS / WORKERS
        working = self.row_seconds * ALL_ROWS / WORKERS
        return working + traffic / BYTES_PER_SECOND + SCHEDULING * PARTITIONS


def measure(sent: Any, work: Callable[[], Any]) -> Pass:
    start = time.perf_counter()
    returned = work()
    seconds = time.perf_counter() - start
    return Pass(len(pickle.dumps(sent)), len(pickle.dumps(returned)), seconds / TIMED_ROWS)


def show(model: str, name: str, each: Pass, count: int = 1) -> None:
    sizes = f"{each.sent / 1e6:.2g} | {each.returned / 1e6:.3g}"
    times = f"{each.row_seconds * 1e6:.3g} | {count} | {each.estimate() * count / 60:.1f}"
    print(f"| {model} | {name} | {sizes} | {times} |", flush=True)


def learner_passes(name: str, model: Any, X: Any, y: Any) -> None:
    """The calls that ``ferrelm.dask`` makes for one partition, on one thread."""
    model.set_params(precision="f64").fit(X[:2000], y[:2000])
    plan, encoder = _native.Plan.of(model._model, None), model._reader.encoder
    rows, few = (model._more_rows(X[:n], y[:n], Partners()) for n in (len(X), 2000))
    sums = plan.sums(encoder, few, 0)
    show(name, "sums", measure(plan, lambda: plan.sums(encoder, rows, 1)))
    points = []

    def scatter(centre: Any, weights: Any) -> Any:
        points.append((centre, weights))
        return plan.scatter(encoder, few, centre, weights, 0)

    plan.finish(model._model, sums, 2000, scatter, 0)
    if points:
        show(
            "",
            "a round",
            measure(points[0], lambda: plan.scatter(encoder, rows, *points[0], 1)),
            len(points),
        )


if __name__ == "__main__":
    print(
        "| model | pass | to each worker, MB | from each partition, MB | µs a row | passes "
        "| estimate, minutes |\n|---|---|---|---|---|---|---|"
    )
    random = np.random.default_rng(0)
    X = random.normal(size=(TIMED_ROWS, COLUMNS))
    y = np.sin(X[:, :4] @ random.normal(size=(4, CLASSES))).argmax(axis=1)
    for name, model in MODELS.items():
        learner_passes(name, model, X, y)
    wide = random.normal(size=(TIMED_ROWS, 256)), random.normal(size=(TIMED_ROWS, 128))
    empty, x, y = CrossSVD(method="exact")._start(*wide)
    show("CrossSVD of 256 x 128", "sums", measure(empty, lambda: empty.updated(x, y, 1)))
