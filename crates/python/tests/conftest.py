import io
import os
import subprocess

import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def curved():
    """300 rows of 4 inputs, and a target that no linear model fits."""
    random = np.random.default_rng(0)
    X = random.uniform(-1, 1, (300, 4))
    return X, X[:, 0] * X[:, 1] + X[:, 2] ** 2 + random.normal(0, 0.02, 300)


@pytest.fixture
def labelled(curved):
    X, y = curved
    return X, np.array(["low", "middle", "high"])[np.digitize(y, [0.1, 0.5])]


@pytest.fixture
def customers():
    """A frame of mixed types with missing cells, whose label needs a text and a number."""
    random = np.random.default_rng(1)
    frame = pd.DataFrame(
        {
            "age": random.integers(18, 80, 400).astype(float),
            "city": random.choice(["Oslo", "Zürich", "São Paulo"], 400),
            "plan": pd.Categorical(random.choice([10, 20, 30], 400)),
            "visits": pd.array(random.integers(0, 9, 400), dtype="Int64"),
            "member": random.random(400) < 0.5,
            "since": pd.Timestamp("2020-01-01")
            + pd.to_timedelta(random.integers(0, 900, 400), "D"),
        }
    )
    left = (frame["city"] == "Oslo") ^ (frame["age"] > 50)
    for column in ("age", "city", "visits", "since"):
        frame.loc[random.choice(400, 8), column] = None
    return frame, pd.Series(np.where(left, "left", "stayed"), name="outcome")


def exactly(column):
    """Python reads a number back to the bit."""
    try:
        return column.map(float)
    except ValueError:
        return column


@pytest.fixture
def cli(tmp_path):
    """Runs the command line in the test's folder, and gives the table that it prints."""
    binary = os.environ.get("FERRELM_BINARY")
    if not binary:
        pytest.skip("FERRELM_BINARY does not name the command line; `cargo xtask test` sets it")

    def run(line):
        words = line.split()
        done = subprocess.run([binary, *words], cwd=tmp_path, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stderr
        if words[0] in ("predict", "transform"):
            return pd.read_csv(io.StringIO(done.stdout), dtype=str).apply(exactly)
        return done.stdout

    return run
