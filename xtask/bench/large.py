"""Large tables: what a second thread gives, and time and memory beside the boosters.

Each fit is a process of its own that starts from the CSV file, and is timed by the wall clock.
"""

import argparse
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from contest import BINARY, ROOT, default_booster, ferrelm, markdown, publish

FOLDER = ROOT / "target/arena"
#: The arena's tables of more than 20,000 training rows.
LARGE = ["chess", "flights", "diamonds", "lecturers", "protein", "wages"]
ROUNDS = 2
TEST_ROWS = 100_000
MODELS = {
    "fast": "ferrelm, fast",
    "normal": "ferrelm",
    "lightgbm": "LightGBM",
    "catboost": "CatBoost",
}


def measure(*line: object) -> tuple[float, float, str]:
    """The seconds that a command takes, the peak of its resident memory in MB, and its output."""
    start, peak = time.perf_counter(), 0.0
    with subprocess.Popen([*map(str, line)], stdout=subprocess.PIPE, text=True) as child:
        # The peak that wait() reports would include this process's own.
        while child.poll() is None:
            if found := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{child.pid}/status").read_text()):
                peak = int(found[1]) * 1024 / 1e6
            time.sleep(0.02)
        seconds, output = time.perf_counter() - start, child.communicate()[0]
    if child.returncode:
        raise SystemExit(f"{line} failed")
    return seconds, peak, output


def fit(table: Path, threads: int, *options: str, saved: str = "model") -> tuple[float, float, str]:
    line = [BINARY, "fit", table, "--quiet", "--threads", threads, *options]
    return measure(*line, "-o", FOLDER / saved)


def threads_row(name: str) -> list[str]:
    from arena import write_table

    table, task = FOLDER / f"{name}-train.csv", ["--task", write_table(FOLDER, name)]

    def seconds(threads: int, copy: int = 0) -> float:
        return fit(table, threads, *task, saved=f"model-{copy}")[0]

    with ThreadPoolExecutor(2) as pool:
        rounds = [
            [seconds(1), seconds(2), sum(pool.map(seconds, [1, 1], [0, 1])) / 2]
            for _ in range(ROUNDS)
        ]
    one, two, paired = np.min(rounds, axis=0)
    return [name, f"{one:.1f}", f"{two:.1f}", f"{one / two:.2f}", f"{2 * one / paired:.2f}"]


def waves(rows: int, seed: int) -> Path:
    path, random = FOLDER / f"waves-{rows}-{seed}.csv", np.random.default_rng(seed)
    if not path.exists():
        x = random.normal(size=(8, rows)).round(4)
        y = np.sin(3 * x[0] * x[1]) + np.cos(2 * x[2] + x[3] ** 2) * (x[4] > 0)
        cells = np.c_[x.T, y + random.normal(0, 0.1, rows)]
        header = ",".join([*(f"x{i}" for i in range(8)), "y"])
        np.savetxt(path.with_suffix(""), cells, "%.4f", ",", header=header, comments="")
        path.with_suffix("").rename(path)
    return path


def rmse(predicted: "pd.Series[float]") -> float:
    return float(np.sqrt(np.mean((predicted - pd.read_csv(waves(TEST_ROWS, 1)).y) ** 2)))


def fit_booster(model: str, table: str) -> None:
    """Prints the seconds that reading and fitting take, without the imports, and the RMSE."""
    booster = default_booster(model, pd.DataFrame(), False, threads=2)
    start, x = time.perf_counter(), pd.read_csv(table, dtype="float32")
    y = x.pop("y")
    booster.fit(x, y)
    seconds = time.perf_counter() - start
    print(seconds, rmse(booster.predict(pd.read_csv(waves(TEST_ROWS, 1)).drop(columns="y"))))


def rows_row(rows: int, model: str) -> list[str]:
    table, test, out = waves(rows, 0), waves(TEST_ROWS, 1), FOLDER / "predicted.csv"
    if MODELS[model].startswith("ferrelm"):
        seconds, peak, _ = fit(table, 2, "--effort", model)
        ferrelm("predict", FOLDER / "model", test, "-o", out)
        error = rmse(pd.read_csv(out).iloc[:, -1])
    else:
        _, peak, output = measure(sys.executable, __file__, "--booster", model, table)
        seconds, error = map(float, output.split())
    row = [f"{rows:,}", MODELS[model], f"{seconds:.1f}", f"{peak:.0f}", f"{error:.3f}"]
    print(*row, file=sys.stderr)
    return row


def main() -> None:
    parser = argparse.ArgumentParser("cargo xtask bench large", description=__doc__)
    parser.add_argument("--only", choices=["threads", "rows"])
    parser.add_argument("--rows", type=int, nargs="+", default=[10**5, 10**6, 10**7])
    parser.add_argument("--slow", action="store_true", help="also give CatBoost 10 million rows")
    parser.add_argument("--booster", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    FOLDER.mkdir(parents=True, exist_ok=True)
    if options.booster:
        return fit_booster(*options.booster)
    if options.only != "rows":
        header = ["table", "1 thread, s", "2 threads, s", "gain", "the machine's limit"]
        publish("docs/speed.md", "threads", markdown(header, map(threads_row, LARGE)))
    if options.only != "threads":
        fits = [(rows, model) for rows in options.rows for model in MODELS]
        rows = [rows_row(*it) for it in fits if options.slow or it != (10**7, "catboost")]
        header = ["rows", "model", "seconds", "peak MB", "RMSE"]
        publish("docs/speed.md", "rows", markdown(header, rows))


if __name__ == "__main__":
    main()
