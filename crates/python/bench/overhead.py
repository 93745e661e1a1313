"""The time of a call from Python against the same call from a Rust program, taken in turns."""

import math
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ferrelm import CrossSVD, ELMClassifier, NCELMClassifier

#: Each call is repeated for about this many seconds, at least three times, and its best time kept.
SECONDS = 4
CLASSES = 10
#: The model's name for the Rust side, the same model here, the rows and the columns.
CASES = [
    ("ncelm", NCELMClassifier(), 1_000, 20),
    ("ncelm", NCELMClassifier(), 20_000, 50),
    ("paper", NCELMClassifier(preset="paper"), 20_000, 50),
    ("elm", ELMClassifier(n_neurons=200), 200_000, 50),
    ("svd", CrossSVD(), 100_000, 256),
]


def race(rust: "subprocess.Popen[str]", line: str, call: Callable[[], Any]) -> str:
    """The two best times and the overhead, as cells of a table."""
    assert rust.stdin and rust.stdout
    theirs, ours, end = math.inf, math.inf, time.perf_counter() + SECONDS
    repeats = 0
    while repeats < 3 or time.perf_counter() < end:
        print(line, file=rust.stdin, flush=True)
        seconds, first = map(float, rust.stdout.readline().split())
        start = time.perf_counter()
        result = call()
        theirs, ours = min(theirs, seconds), min(ours, time.perf_counter() - start)
        if line != "fit" and not math.isclose(result[0, 0], first, rel_tol=1e-9):
            raise SystemExit(f"the two sides differ: {result[0, 0]} and {first}")
        repeats += 1
    return f"{theirs * 1e3:.4g} | {ours * 1e3:.4g} | {ours / theirs - 1:+.1%}"


def measure(program: str, name: str, model: Any, n_rows: int, n_cols: int, folder: Path) -> None:
    random = np.random.default_rng(0)
    X = random.normal(size=(n_rows, n_cols))
    if isinstance(model, CrossSVD):
        y = Y = X[:, ::2] + random.normal(size=(n_rows, n_cols // 2))
        apply = model.transform
    else:
        y = np.sin(np.einsum("ij,jk", X[:, :4], random.normal(size=(4, CLASSES)))).argmax(axis=1)
        Y, apply = np.eye(CLASSES)[y], model.predict_proba
    X.tofile(folder / "x")
    Y.tofile(folder / "y")
    command = [program, name, str(folder / "x"), str(n_cols), str(folder / "y"), str(Y.shape[1])]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as rust:
        times = race(rust, "fit", partial(model.fit, X, y))
        print(f"| `{model}` | `fit` | {n_rows:,} x {n_cols} | {times} |", flush=True)
        for rows in (n_rows, 1) if n_rows <= 1_000 else (n_rows,):
            times = race(rust, f"predict {rows}", partial(apply, X[:rows]))
            print(f"| | `{apply.__name__}` | {rows:,} x {n_cols} | {times} |", flush=True)


if __name__ == "__main__":
    print("| estimator | call | X | Rust, ms | Python, ms | overhead |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for case in CASES:
            measure(sys.argv[1], *case, Path(folder))
