"""Times `ferrelm explain` and LightGBM's pred_contrib on one table, and prints a line of cells."""

import io
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import lightgbm
import pandas as pd

#: The rows that each way explains.
ROWS = {"--thorough": 20, "": 200, "--fast": 10_000}
PEER_ROWS = 2_000


def ours(binary: str, train: Path, rows: pd.DataFrame, folder: Path) -> tuple[str, list[str]]:
    """The task, and the cells. The time is that of the whole command, from file to file."""

    def run(*words: object) -> str:
        line = [binary, "--quiet", *map(str, words)]
        return subprocess.run(
            line, cwd=folder, check=True, stdout=subprocess.PIPE, text=True
        ).stdout

    def explain(way: str) -> tuple[pd.DataFrame, float]:
        rows[: ROWS[way]].to_csv(folder / "rows.csv", index=False)
        start = time.perf_counter()
        text = run("explain", "m", "rows.csv", *way.split())
        seconds = (time.perf_counter() - start) / ROWS[way]
        return pd.read_csv(io.StringIO(text), nrows=min(ROWS.values())).iloc[:, 1:-1], seconds

    fit = json.loads(run("fit", train, "-o", "m", "--json"))
    thorough, cells = explain("--thorough")[0], [f"{fit['params']['rules']:,}"]
    for found, seconds in map(explain, ["", "--fast"]):
        apart = (found - thorough).abs().sum().sum() / thorough.abs().sum().sum()
        cells.append(f"{1e3 * seconds:.2f} ms, {apart:.1%}")
    return fit["task"], cells


def theirs(train: Path, rows: pd.DataFrame, task: str) -> list[str]:
    """Boosted until a tenth of the rows stops improving. The time is that of the call alone."""
    known = pd.read_csv(train).sample(frac=1, random_state=0)
    both = pd.concat([known, rows[:PEER_ROWS]], ignore_index=True)
    X, y = both.iloc[:, :-1].set_axis(range(both.shape[1] - 1), axis=1), both.iloc[:, -1]
    X = X.astype(dict.fromkeys(X.select_dtypes(exclude=["number", "bool"]), "category"))
    params: dict[str, object] = {"verbose": -1}
    if task == "classify":
        y, count = y.astype("category").cat.codes, y.nunique()
        many = {"objective": "multiclass", "num_class": count}
        params |= many if count > 2 else {"objective": "binary"}
    cut, end = len(known) // 10, len(known)
    booster = lightgbm.train(
        params,
        lightgbm.Dataset(X[cut:end], y[cut:end]),
        2000,
        valid_sets=[lightgbm.Dataset(X[:cut], y[:cut])],
        callbacks=[lightgbm.early_stopping(50, verbose=False)],
    )
    start = time.perf_counter()
    booster.predict(X[end:], pred_contrib=True)
    seconds = (time.perf_counter() - start) / PEER_ROWS
    leaves = sum(tree["num_leaves"] for tree in booster.dump_model()["tree_info"])
    return [f"{leaves:,}", f"{1e3 * seconds:.2f} ms"]


def main(binary: str, train: Path) -> None:
    name = train.name.removesuffix("-train.csv")
    test = pd.read_csv(train.with_name(f"{name}-test.csv"))
    rows = test.sample(ROWS["--fast"], replace=True, random_state=0)
    with tempfile.TemporaryDirectory() as folder:
        task, cells = ours(binary, train, rows, Path(folder))
    print(name, test.shape[1] - 1, *cells, *theirs(train, rows, task), sep="\t")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
