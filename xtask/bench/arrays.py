"""The arrays of the benchmarks, in files that both sides read: two u64 sizes, then f64 rows.

Usage: arrays.py FOLDER writes those of Fashion-MNIST, from its files in FOLDER.
"""

import gzip
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Array = NDArray[Any]
FOLDER = Path(__file__).parents[2] / "target/bench"


def load(folder: Path, name: str) -> Array:
    path = folder / f"{name}.bin"
    return np.fromfile(path, "<f8", offset=16).reshape(np.fromfile(path, "<u8", count=2))


def labelled(x: Array, labels: Array, x_test: Array, test_labels: Array) -> dict[str, Array]:
    """Inputs standardised on the training rows, and a 0/1 column for each class."""
    mean, spread, classes = x.mean(axis=0), x.std(axis=0), np.unique(labels)
    spread[spread == 0] = 1
    return {
        "x": (x - mean) / spread,
        "y": labels[:, None] == classes,
        "x_test": (x_test - mean) / spread,
        "y_test": test_labels[:, None] == classes,
    }


def table(path: Path) -> dict[str, Array]:
    """All rows are trained on, and scored on."""
    frame = pd.read_csv(path)
    x, labels = frame.iloc[:, :-1].to_numpy(float), pd.factorize(frame.iloc[:, -1])[0]
    return labelled(x, labels, x, labels)


def fashion(folder: Path) -> dict[str, Array]:
    def part(name: str, header: int) -> Array:
        data = gzip.decompress((folder / f"{name}-ubyte.gz").read_bytes())
        return np.frombuffer(data, np.uint8, offset=header).astype(float)

    x, x_test = (part(f"{side}-images-idx3", 16).reshape(-1, 784) for side in ("train", "t10k"))
    return labelled(x, part("train-labels-idx1", 8), x_test, part("t10k-labels-idx1", 8))


def streams(rows: int, m: int, n: int) -> dict[str, Array]:
    """Five shared sources under noise."""
    random = np.random.default_rng(0)
    shared = random.standard_normal((rows, 5)) * [1.0, 0.8, 0.6, 0.45, 0.3]
    return {
        side: shared @ random.standard_normal((5, cols)) + random.standard_normal((rows, cols))
        for side, cols in (("x", m), ("y", n))
    }


def write(out: Path, name: str, data: Path, images: Path) -> None:
    if name == "numbers":
        numbers = np.random.default_rng(0).standard_normal((1_000_000, 20)).round(6)
        pd.DataFrame(numbers).add_prefix("x").to_csv(out / "numbers.csv", index=False)
        return
    if name in ("narrow", "wide"):
        arrays = streams(100_000, 256, 128) if name == "narrow" else streams(20_000, 2048, 1024)
    else:
        arrays = fashion(images) if name == "fashion" else table(data / f"tables/{name}.csv")
    for part, array in arrays.items():
        with (out / f"{part}.bin").open("wb") as file:
            np.array(array.shape, "<u8").tofile(file)
            array.astype("<f8").tofile(file)


def written(name: str, data: Path, images: Path) -> Path:
    """The folder of a data set's arrays, which are written when first needed."""
    if not (FOLDER / name).exists():
        partial = FOLDER / f"{name}.partial"
        partial.mkdir(parents=True, exist_ok=True)
        write(partial, name, data, images)
        partial.rename(FOLDER / name)
    return FOLDER / name


if __name__ == "__main__":
    written("fashion", Path(), Path(sys.argv[1]))
