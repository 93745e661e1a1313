"""The median time to predict one row of an array, from Rust and Python, beside the boosters."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from arena import write_table
from contest import ROOT, Array, default_booster, markdown, prepared, publish

import ferrelm

#: A small and a large model, on tables of numbers.
TABLES = ["cells", "protein"]
ROWS = 1000


def from_python(predict: Callable[[Array], Any], x: Array) -> list[float]:
    seconds = []
    for i in range(ROWS):
        row, start = x[i : i + 1], time.perf_counter()
        predict(row)
        seconds.append(time.perf_counter() - start)
    return seconds


def from_rust(program: str, x: Array, y: Array) -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        line = [program, "ncelm"]
        for name, array in [("x", x), ("y", y)]:
            array.tofile(Path(folder, name))
            line += [str(Path(folder, name)), str(array.shape[1])]
        asked = "fit\n" + "".join(f"row {i}\n" for i in range(ROWS))
        answers = subprocess.check_output(line, input=asked, text=True).splitlines()
    return [float(answer.split()[0]) for answer in answers[1:]]


def measure(program: str, name: str) -> list[str]:
    folder = ROOT / "target/arena"
    classify = write_table(folder, name) == "classify"
    frame, y, _, _ = prepared(folder, name)
    frame = frame.select_dtypes("number")
    x = np.ascontiguousarray(frame, dtype=float)
    y = np.unique(y, return_inverse=True)[1] if classify else y
    ours = (ferrelm.NCELMClassifier if classify else ferrelm.NCELMRegressor)().fit(x, y)
    light, cat = (
        default_booster(b, frame, classify, 2).fit(x, y) for b in ("lightgbm", "catboost")
    )
    method = "predict_proba" if classify else "predict"
    seconds = [
        from_rust(program, x, np.eye(y.max() + 1)[y] if classify else y[:, None].astype(float)),
        from_python(getattr(ours, method), x),
        # Each booster's quickest call, which for LightGBM skips its scikit-learn wrapper.
        from_python(partial(light.booster_.predict, num_threads=1), x),
        from_python(lambda row: getattr(cat, method)(row[0], thread_count=1), x),
    ]
    return [
        f"{name}, {x.shape[0]:,} x {x.shape[1]}",
        *(f"{1e6 * np.median(s):.0f}" for s in seconds),
    ]


if __name__ == "__main__":
    header = ["µs for one row of", "Rust", "Python", "LightGBM", "CatBoost"]
    publish("docs/speed.md", "latency", markdown(header, [measure(sys.argv[1], t) for t in TABLES]))
