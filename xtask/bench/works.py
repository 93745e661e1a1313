"""Times one work as one side does it, and prints its seconds, bytes and score.

Usage: works.py SIDE WORK VARIANT DTYPE FOLDER
"""

import json
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import hpelm
import large
import numpy as np
import pandas as pd
import skelm
from arrays import Array, load
from contest import BINARY
from scipy.linalg import cho_factor, cho_solve
from sklearn.cross_decomposition import PLSSVD

import ferrelm

BATCH = 2000
#: The side of the square matrices whose product shows OpenBLAS at its best.
PEAK_SIDE = 3072
Predict = Callable[[Array], Array]


def resident(field: str) -> int:
    return 1024 * int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def measure(
    work: Callable[[], Any], score: Callable[[Any], float], per: int = 1, child_bytes: float = 0
) -> None:
    """The median of as many runs as start within a second and a half."""
    # Forgets the peak of loading.
    Path("/proc/self/clear_refs").write_text("5")
    before, start = resident("VmRSS"), time.perf_counter()
    seconds: list[float] = []
    while time.perf_counter() - start < 1.5:
        result = None
        began = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - began)
    peak = resident("VmHWM") - before + child_bytes
    print(statistics.median(seconds) / per, peak, score(result))


def sigmoid(z: Array) -> Array:
    """In place, which is faster than scipy's expit."""
    np.exp(np.negative(z, out=z), out=z)
    z += 1
    return np.reciprocal(z, out=z)


def ncelm(x: Array, y: Array, learners: int, neurons: int) -> Predict:
    """Ten Picard steps by Sherman-Morrison, with every learner in one matrix product."""
    random, mu = np.random.default_rng(0), 1e-4
    w = random.uniform(-1, 1, (x.shape[1], learners * neurons))
    bias = random.uniform(0, 1, learners * neurons)

    def hidden(x: Array) -> Array:
        z = x @ w
        z += bias
        return sigmoid(z)

    h, shape = hidden(x), (learners, neurons, y.shape[1])
    identity = np.eye(neurons)
    grams = (part.T @ part + identity for part in np.split(h, learners, axis=1))
    inverses = np.stack([cho_solve(cho_factor(gram), identity) for gram in list(grams)])
    b = plain = inverses @ (h.T @ y).reshape(shape)
    for _ in range(10):
        g = (h.T @ (h @ b.reshape(-1, y.shape[1]) / learners)).reshape(shape)
        z = inverses @ g
        b = plain - z * (mu * (g * plain).sum(1) / (1 + mu * (g * z).sum(1)))[:, None]
    return lambda x: hidden(x) @ b.reshape(-1, y.shape[1])


def for_scikit_elm(x: Array, neurons: int) -> Array:
    """It draws weights of variance 1 / neurons and no bias. These inputs make that 1 / inputs, and
    give it a bias of the variance of ours."""
    bias = np.full((len(x), 1), 3**-0.5)
    return np.asarray(np.hstack([x / x.shape[1] ** 0.5, bias]) * neurons**0.5, x.dtype)


def scikit_elm(x: Array, y: Array, neurons: int) -> Any:
    model = skelm.ELMRegressor(1.0, BATCH, n_neurons=neurons, ufunc="sigm", random_state=0)
    return model.fit(x, y).predict


def hp_elm(x: Array, y: Array, neurons: int) -> Any:
    np.random.seed(0)
    model = hpelm.ELM(x.shape[1], y.shape[1], batch=BATCH, precision=x.dtype.type, norm=1.0)
    model.add_neurons(neurons, "sigm")
    model.train(x, y)
    return model.predict


def learn(side: str, work: str, size: int, dtype: str, folder: Path) -> None:
    x, y, x_test, y_test = (load(folder, name) for name in ("x", "y", "x_test", "y_test"))
    labels, neurons = y.argmax(1), 1000 if work == "predict" else size
    if side != "ferrelm":
        x, y, x_test = (array.astype(dtype, copy=False) for array in (x, y, x_test))
    if side == "scikit-elm":
        x, x_test = (for_scikit_elm(inputs, neurons) for inputs in (x, x_test))

    def ours() -> Predict:
        if work == "ncelm":
            steps: dict[str, Any] = {"solver": "picard", "max_iter": 10, "tol": 0}
            ensemble = ferrelm.NCELMClassifier(preset="paper", n_neurons=neurons, **steps)
            return ensemble.fit(x, labels).predict_proba
        precision = "f64" if dtype == "float64" else "mixed"
        one = ferrelm.ELMClassifier(
            n_neurons=neurons, activation="sigmoid", C=1, precision=precision
        )
        return one.fit(x, labels).predict_proba

    def accuracy(predict: Predict) -> float:
        return float(np.mean(predict(x_test).argmax(1) == y_test.argmax(1)))

    fits: dict[str, Callable[[], Predict]] = {
        "ferrelm": ours,
        "numpy": lambda: ncelm(x, y, 25, neurons),
        "hpelm": lambda: hp_elm(x, y, neurons),
        "scikit-elm": lambda: scikit_elm(x, y, neurons),
    }
    if work != "predict":
        return measure(fits[side], accuracy)
    predict, batches = fits[side](), np.split(x, len(x) // size)[:1000]
    measure(lambda: [predict(rows) for rows in batches], lambda _: accuracy(predict), len(batches))


def svd(side: str, method: str, folder: Path) -> None:
    x, y = load(folder, "x"), load(folder, "y")

    def fifth_value(model: Any) -> float:
        return float(np.cov(x @ model.x_weights_[:, 4], y @ model.y_weights_[:, 4])[0, 1])

    model = ferrelm.CrossSVD(5, method=method) if side == "ferrelm" else PLSSVD(5, scale=False)
    measure(lambda: model.fit(x, y), fifth_value)


def read(side: str, path: Path) -> None:
    if side == "pandas":
        return measure(lambda: pd.read_csv(path), len)
    line = [BINARY, "inspect", str(path), "--json", "--quiet"]
    measure(
        lambda: json.loads(subprocess.check_output(line)),
        lambda found: found["rows"],
        child_bytes=1e6 * large.measure(*line)[1],
    )


def main(side: str, work: str, variant: str, dtype: str, folder: str) -> None:
    if work == "peak":
        a = np.random.default_rng(0).random((PEAK_SIDE, PEAK_SIDE)).astype(dtype)
        out = np.empty_like(a)
        measure(lambda: np.matmul(a, a, out=out), lambda _: 0)
    elif work == "csv":
        read(side, Path(folder, "numbers.csv"))
    elif work == "svd":
        svd(side, variant, Path(folder))
    else:
        learn(side, work, int(variant), dtype, Path(folder))


if __name__ == "__main__":
    main(*sys.argv[1:])
