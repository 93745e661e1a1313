"""Untuned ferrelm on the first fold of TabArena's tables, placed among the published results.

The error is TabArena's: 1 - AUC for two classes, log loss for more, and RMSE for numbers. Times are
CPU seconds on one thread. A set of tables is a folder with about.json, published.tsv and a
NAME.csv.xz for each table, whose training rows come first.
"""

import argparse
import json
import os
import tempfile
import time
from pathlib import Path
from typing import Any

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
import pandas as pd
from chart import ranks_by_method
from contest import OURS, ROOT, default_booster, ferrelm, markdown, publish
from sklearn.metrics import log_loss, roc_auc_score, root_mean_squared_error

COLUMNS = ["set", "table", "model", "seed", "error", "fit"]
SETS = {"tables": "developed", "unseen": "untouched"}
CLOCK = "lightgbm"
MODELS = ["ferrelm", "rules", "fast", "thorough", CLOCK]
TITLES = {
    "ferrelm": "ferrelm",
    "rules": "ferrelm, rules alone",
    "fast": "ferrelm, fast",
    "thorough": "ferrelm, thorough",
    "AutoGluon 1.5 (extreme, 4h)": "AutoGluon 1.5, extreme, 4 hours",
    "TA-TABPFN-3 (default)": "TabPFN-3",
    "AutoGluon 1.4 (best, 4h)": "AutoGluon 1.4, best, 4 hours",
    "REALMLP_GPU (tuned + ensemble)": "RealMLP, tuned and ensembled",
    "CAT (tuned + ensemble)": "CatBoost, tuned and ensembled",
    "CAT (default)": "CatBoost",
    "GBM (default)": "LightGBM",
}


def clock(train: Path, facts: dict[str, Any]) -> float:
    x = pd.read_csv(train, low_memory=False)
    y = x.pop(x.columns[-1])
    words = [*facts["categorical"], *x.select_dtypes(exclude=["number", "bool"])]
    x = x.astype(dict.fromkeys(words, "category")).set_axis(range(x.shape[1]), axis=1)
    booster = default_booster(CLOCK, x, facts["task"] != "regression")
    start = time.process_time()
    booster.fit(x, y)
    return time.process_time() - start


def score(task: str, truth: pd.Series, out: pd.DataFrame) -> float:
    if task == "regression":
        return float(root_mean_squared_error(truth.astype(float), out.iloc[:, -1]))
    labels = sorted(set(truth))
    if task == "binary":
        return float(1 - roc_auc_score(truth == labels[1], out[labels[1]]))
    return float(log_loss(truth, out[labels], labels=labels))


def run(folder: Path, name: str, facts: dict[str, Any], model: str, seed: int) -> list[float]:
    """The error, and the seconds of the fit."""
    rows = pd.read_csv(folder / f"{name}.csv.xz", dtype=str, keep_default_na=False)
    n, classes = facts["training rows"], facts["task"] != "regression"
    with tempfile.TemporaryDirectory() as scratch:
        train, test, saved, out = (Path(scratch, it) for it in ("a.csv", "b.csv", "m", "c.csv"))
        rows[:n].to_csv(train, index=False)
        rows[n:].to_csv(test, index=False)
        if model == CLOCK:
            return [np.nan, clock(train, facts)]
        declared = ",".join(str(list(rows).index(column) + 1) for column in facts["categorical"])
        options = ["--task", "classify" if classes else "regress", "--seed", seed, *OURS[model]]
        options += ["--categorical", declared] * bool(declared)
        seconds = ferrelm("fit", train, "-o", saved, *options)
        ferrelm("predict", saved, test, "-o", out, "--verbatim", *["--proba"] * classes)
        return [score(facts["task"], rows.iloc[n:, -1], pd.read_csv(out)), seconds]


def summary(results: pd.DataFrame, folder: Path) -> pd.DataFrame:
    """Each of our fits is ranked among the published methods alone, and they beside the default."""
    published = pd.read_csv(folder / "published.tsv", sep="\t", index_col="method").T
    lines: dict[str, dict[str, Any]] = {}
    for model, own in results[results.model != CLOCK].groupby("model"):
        errors = own.pivot(index="table", columns="seed", values="error")
        boards = [published.assign(ours=errors[it]).rank(axis=1).mean() for it in errors]
        ranks = pd.DataFrame(boards)
        seconds = own.groupby("table").fit.mean().sum()
        lines[str(model)] = {
            "rank": ranks.ours.mean(),
            "seeds": ", ".join(ranks.ours.map("{:.1f}".format)),
            "time": f"{seconds / results[results.model == CLOCK].fit.sum():.1f}",
        }
        if model == "ferrelm":
            lines |= {it: {"rank": ranks[it].mean()} for it in TITLES if it in ranks}
    return pd.DataFrame(lines).T.rename(TITLES)


def report(results: pd.DataFrame, root: Path) -> None:
    sets = {SETS[it]: summary(results[results["set"] == it], root / it) for it in SETS}
    ranks = pd.DataFrame({title: it["rank"] for title, it in sets.items()}, dtype=float)
    ranks = ranks.loc[ranks.mean(axis=1).sort_values().index]
    rows = []
    for method, row in ranks.iterrows():
        ours = [it.reindex([method]).fillna("").iloc[0] for it in sets.values()]
        cells = [
            f"{rank:.1f}" + (f" ({it.seeds})" if "," in it.seeds else "")
            for rank, it in zip(row, ours, strict=True)
        ]
        rows.append([method, *cells, " and ".join(it.time for it in ours if it.time)])
    header = ["method", *(f"mean rank, {it} tables" for it in sets), "time over LightGBM's"]
    publish("docs/accuracy.md", "tabarena", markdown(header, rows))
    ranks_by_method(ranks, ROOT / "docs/img/tabarena.svg")


def main() -> None:
    parser = argparse.ArgumentParser("cargo xtask bench tabarena", description=__doc__)
    add = parser.add_argument
    add("folder", type=Path, help=f"it holds the sets {' and '.join(SETS)}")
    add("--models", nargs="*", choices=MODELS, default=MODELS)
    add("--seeds", nargs="+", type=int, default=[0, 1, 2], help="thorough takes only the first")
    add("--sets", nargs="+", choices=[*SETS], default=[*SETS])
    add("--results", type=Path, default=ROOT / "target/tabarena.tsv", help="later lines count")
    options = parser.parse_args()
    options.results.parent.mkdir(parents=True, exist_ok=True)
    with options.results.open("a") as file:
        for part in options.sets:
            folder = options.folder / part
            for name, facts in json.loads((folder / "about.json").read_text()).items():
                for model in options.models:
                    for seed in options.seeds[: 1 if model in ("thorough", CLOCK) else None]:
                        line = [part, name, model, seed, *run(folder, name, facts, model, seed)]
                        for out in (None, file):
                            print(*line, sep="\t", file=out, flush=True)
    results = pd.read_csv(options.results, sep="\t", names=COLUMNS)
    results = results.drop_duplicates(COLUMNS[:4], keep="last")
    if set(results["set"]) == set(SETS):
        report(results, options.folder)


if __name__ == "__main__":
    main()
