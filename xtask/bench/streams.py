"""A model that forgets, beside river's models and a LightGBM that is fitted again and again.

Each batch of a stream is predicted and then learned, on one thread. The loss is RMSE, or the share
of wrong classes. Each peer's figure is that of its best setting on that very stream.
"""

import argparse
import json
import os
import time
import warnings
from collections.abc import Iterator
from typing import Any

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
import pandas as pd
from contest import ROOT, Array, bold_least, default_booster, markdown, publish
from river import forest, linear_model, multiclass, neighbors, preprocessing, tree
from stream_tables import STREAMS, Stream

import ferrelm

#: For every stream: 3% a day, at 48 rows a day.
FORGET = 0.9994
#: A loss, and the CPU seconds.
Result = tuple[float, float]


def batches(stream: Stream) -> Iterator[slice]:
    return (slice(at, at + stream.step) for at in range(stream.first, len(stream.y), stream.step))


def scored(stream: Stream, predictions: Any, started: float) -> Result:
    actual, predicted = stream.y.to_numpy()[stream.first :], np.asarray(predictions)
    errors = predicted != actual if stream.classify else predicted - actual
    return float(
        np.mean(errors**2) ** (1 if stream.classify else 0.5)
    ), time.process_time() - started


def ours(stream: Stream) -> tuple[Result, float]:
    """Also the share of the rows that the 90% intervals cover."""
    make = ferrelm.NCELMClassifier if stream.classify else ferrelm.NCELMRegressor
    x, y, started = stream.x, stream.y, time.process_time()
    model: Any = make(forget=FORGET).fit(x[: stream.first], y[: stream.first])
    predictions, covered = [], []
    for rows in batches(stream):
        predictions += list(model.predict(x[rows]))
        if not stream.classify:
            covered += list(y[rows].between(*model.predict_interval(x[rows])))
        model.partial_fit(x[rows], y[rows])
    return scored(stream, predictions, started), float(np.mean(covered or np.nan))


def lightgbm(stream: Stream, window: int) -> Result:
    x = stream.x.astype(dict.fromkeys(stream.x.select_dtypes(exclude="number"), "category"))
    x.columns = [f"c{i}" for i in range(x.shape[1])]
    predictions, started = [], time.process_time()
    for rows in batches(stream):
        past = slice(max(rows.start - window, 0), rows.start)
        model = default_booster("lightgbm", x, stream.classify).fit(x[past], stream.y[past])
        predictions += list(model.predict(x[rows]))
    return scored(stream, predictions, started)


def river_models(classify: bool) -> dict[str, Any]:
    scaled = preprocessing.StandardScaler
    if classify:
        return {
            "logistic": scaled()
            | multiclass.OneVsRestClassifier(linear_model.LogisticRegression()),
            "neighbours": scaled() | neighbors.KNNClassifier(),
            "adaptive tree": tree.HoeffdingAdaptiveTreeClassifier(seed=0),
            "adaptive forest": forest.ARFClassifier(seed=0),
            "Mondrian forest": forest.AMFClassifier(seed=0),
        }
    return {
        "linear": scaled() | linear_model.LinearRegression(),
        "Bayesian linear": scaled()
        | preprocessing.TargetStandardScaler(linear_model.BayesianLinearRegression()),
        "neighbours": scaled() | neighbors.KNNRegressor(),
        "adaptive tree": scaled() | tree.HoeffdingAdaptiveTreeRegressor(seed=0),
        "adaptive forest": scaled() | forest.ARFRegressor(seed=0),
        "Mondrian forest": forest.AMFRegressor(seed=0),
    }


def river(stream: Stream, model: Any) -> Result:
    inputs = pd.get_dummies(stream.x)
    # With an input for each of hundreds of rare levels, some of its models take hours.
    rare = [it for it in inputs if it not in stream.x and inputs[it].mean() < 0.02]
    x, y = inputs.drop(columns=rare).astype(float).to_dict("records"), stream.y.tolist()
    predictions: list[Any] = []
    started = time.process_time()
    for rows in [slice(0, stream.first), *batches(stream)]:
        predictions += [model.predict_one(row) for row in x[rows] if rows.start]
        for row, target in zip(x[rows], y[rows], strict=True):
            model.learn_one(row, target)
    return scored(stream, predictions, started)


def peers(name: str, stream: Stream) -> dict[str, dict[str, Result]]:
    """They take most of the time, so they are kept in target/bench."""
    path = ROOT / f"target/bench/streams-{name}.json"
    if not path.exists():
        windows = {"window": stream.first, "all rows": len(stream.y)}
        found = {
            "river": {
                it: river(stream, model) for it, model in river_models(stream.classify).items()
            },
            "lightgbm": {it: lightgbm(stream, rows) for it, rows in windows.items()},
        }
        path.write_text(json.dumps(found))
    kept: dict[str, dict[str, Result]] = json.loads(path.read_text())
    return kept


def one_row() -> str:
    """Microseconds to learn one row of elecdemand from Python, and to predict it first."""
    stream, rows = STREAMS["elecdemand"](), []
    x: Array = stream.x.to_numpy(float, copy=True).copy(order="C")
    y: Array = stream.y.to_numpy()
    for name, model in {
        "ELM of 200 neurons": ferrelm.ELMRegressor(n_neurons=200),
        "the same, forgetting": ferrelm.ELMRegressor(n_neurons=200, forget=FORGET),
        "the default that forgets": ferrelm.NCELMRegressor(forget=FORGET),
    }.items():
        model.partial_fit(x[: stream.first], y[: stream.first])
        spent = np.zeros(2)
        for i in range(stream.first, len(y)):
            row, target, before = x[i : i + 1], y[i : i + 1], time.perf_counter()
            model.predict(row)
            between = time.perf_counter()
            model.partial_fit(row, target)
            spent += time.perf_counter() - between, between - before
        rows.append([name, *(f"{1e6 * it / (len(y) - stream.first):.0f}" for it in spent)])
    return markdown(["model", "µs to learn a row", "µs to predict it"], rows)


def line(name: str) -> list[str]:
    stream = STREAMS[name]()
    (loss, seconds), coverage = ours(stream)
    rival, booster = (min(it.items(), key=lambda it: it[1]) for it in peers(name, stream).values())
    losses = bold_least([loss, rival[1][0], booster[1][0]])
    return [
        name,
        f"{len(stream.y):,}",
        losses[0],
        f"{losses[1]} ({rival[0]})",
        f"{losses[2]} ({booster[0]})",
        "" if stream.classify else f"{coverage:.1%}",
        " / ".join(f"{it:.1f}" for it in (seconds, rival[1][1], booster[1][1])),
    ]


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    warnings.simplefilter("ignore", ferrelm.DriftWarning)
    header = ["stream", "rows", "ferrelm", "river", "LightGBM", "covered", "CPU seconds of each"]
    publish("docs/streams.md", "streams", markdown(header, map(line, STREAMS)))
    publish("docs/streams.md", "one row", one_row())
