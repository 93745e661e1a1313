"""Times one work as a peer does it, and prints its seconds, bytes and score.

Usage: peers.py WORK DTYPE FOLDER
"""

import re
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import hpelm
import numpy as np
import pandas as pd
import skelm
from arrays import Array, load
from scipy.linalg import cho_factor, cho_solve
from sklearn.cross_decomposition import PLSSVD

BATCH = 2000
# The works that scikit-elm does, with their neurons.
SCIKIT_ELM = {"elm-letter": 1000, "elm-fashion": 2000}


def resident(field: str) -> int:
    return 1024 * int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def measure(work: Callable[[], Any], score: Callable[[Any], float], per: int = 1) -> None:
    """The median of as many runs as start within a second and a half."""
    before, start = resident("VmRSS"), time.perf_counter()
    seconds: list[float] = []
    while time.perf_counter() - start < 1.5:
        result = None
        began = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - began)
    print(statistics.median(seconds) / per, resident("VmHWM") - before, score(result))


def sigmoid(z: Array) -> Array:
    """In place, which is faster than scipy's expit."""
    np.exp(np.negative(z, out=z), out=z)
    z += 1
    return np.reciprocal(z, out=z)


def ncelm(x: Array, y: Array, learners: int, neurons: int) -> Callable[[Array], Array]:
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


def hp_elm(x: Array, y: Array, neurons: int, function: str) -> Any:
    np.random.seed(0)
    model = hpelm.ELM(x.shape[1], y.shape[1], batch=BATCH, precision=x.dtype.type, norm=1.0)
    model.add_neurons(neurons, function)
    model.train(x, y)
    return model.predict


def learn(work: str, dtype: str, folder: Path) -> None:
    # The f64 arrays stay, so that converting them leaves no peak behind.
    stored = [load(folder, name) for name in ("x", "y", "x_test", "y_test")]
    x, y, x_test, y_test = (array.astype(dtype, copy=False) for array in stored)
    if work in SCIKIT_ELM:
        x, x_test = (for_scikit_elm(inputs, SCIKIT_ELM[work]) for inputs in (x, x_test))
        # Forgets the peak of that.
        Path("/proc/self/clear_refs").write_text("5")

    def accuracy(predict: Callable[[Array], Array]) -> float:
        return float(np.mean(predict(x_test).argmax(1) == y_test.argmax(1)))

    if work.startswith("predict"):
        predict = hp_elm(x, y, 1000, "sigm")
        if work == "predict-all":
            measure(lambda: predict(x), lambda _: accuracy(predict))
        else:
            rows = np.split(x[:1000], 1000)
            measure(lambda: [predict(row) for row in rows], lambda _: accuracy(predict), 1000)
        return
    fits: dict[str, Callable[[], Any]] = {
        "ncelm-qsar": lambda: ncelm(x, y, 25, 50),
        "ncelm-letter": lambda: ncelm(x, y, 25, 200),
        **dict.fromkeys(SCIKIT_ELM, lambda: scikit_elm(x, y, SCIKIT_ELM[work])),
    }
    measure(fits[work], accuracy)


def main(work: str, dtype: str, folder: Path) -> None:
    if work == "peak":
        a = np.random.default_rng(0).random((3072, 3072)).astype(dtype)
        out = np.empty_like(a)
        measure(lambda: np.matmul(a, a, out=out), lambda _: 0)
    elif work == "csv":
        measure(lambda: pd.read_csv(folder / "numbers.csv"), lambda frame: frame.iloc[-1, -1])
    elif work.startswith("svd"):
        x, y = load(folder, "x"), load(folder, "y")

        def fifth_value(model: Any) -> float:
            return float(np.cov(x @ model.x_weights_[:, 4], y @ model.y_weights_[:, 4])[0, 1])

        measure(lambda: PLSSVD(5, scale=False).fit(x, y), fifth_value)
    else:
        learn(work, dtype, folder)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
