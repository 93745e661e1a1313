"""Untuned ferrelm against the boosters, on one fixed split of each of the tables in real_tables.py.

The loss is log loss for classes, and RMSE for numbers. Times are CPU seconds on one thread, and
ferrelm's include its reading. Default LightGBM is run as the clock. The other rivals' losses are
stored in rivals.tsv.
"""

import argparse
import os
import pickle
import tempfile
import time
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
import pandas as pd
from contest import (
    OURS,
    ROOT,
    Array,
    bold_least,
    default_booster,
    ferrelm,
    markdown,
    prepared,
    publish,
    split,
    stopped_lightgbm,
)
from real_tables import SETS
from sklearn.metrics import roc_auc_score

COLUMNS = ["table", "model", "loss", "auc", "fit", "predict", "megabytes"]
STORED = Path(__file__).with_name("rivals.tsv")
FOLDER = ROOT / "target/arena"
CLOCK = "lightgbm"
RIVALS = ["catboost", "lightgbm-stopped", CLOCK, "xgboost"]
TITLES = {
    "fast": "ferrelm, fast",
    "ferrelm": "ferrelm",
    "thorough": "ferrelm, thorough",
    CLOCK: "LightGBM",
    "lightgbm-stopped": "LightGBM, stopped",
    "catboost": "CatBoost",
    "xgboost": "XGBoost",
}
# CatBoost needs over nine minutes for each.
TOO_SLOW = {("chess", "catboost"), ("flights", "catboost")}
TABLES = {
    name: (group, task, recipe)
    for group, tasks in SETS.items()
    for task, recipes in tasks.items()
    for name, recipe in recipes.items()
}


def fit_rival(model: str, x: pd.DataFrame, y: Array, classify: bool) -> Any:
    if model == "lightgbm-stopped":
        return stopped_lightgbm(x, y, classify)
    return default_booster(model, x, classify).fit(x, y)


def run_rival(
    model: str, x: pd.DataFrame, y: Array, test: pd.DataFrame, classify: bool
) -> tuple[Array, float, float, float]:
    # Its imports, and LightGBM's first call, are not timed.
    default_booster(model, x, classify)
    fit_rival(CLOCK, pd.DataFrame({"x": [0.0, 1.0]}), np.arange(2), False)
    start = time.process_time()
    fitted = fit_rival(model, x, y, classify)
    middle = time.process_time()
    out = fitted.predict_proba(test) if classify else fitted.predict(test)
    end = time.process_time()
    return out, middle - start, end - middle, len(pickle.dumps(fitted)) / 1e6


def run_ours(
    model: str, folder: Path, name: str, labels: Array | None
) -> tuple[Array, float, float, float]:
    with tempfile.TemporaryDirectory() as scratch:
        saved, out = Path(scratch, "model"), Path(scratch, "predicted.csv")
        task, asked = ("regress", []) if labels is None else ("classify", ["--proba"])
        fit = ferrelm(
            "fit", folder / f"{name}-train.csv", "--task", task, "-o", saved, *OURS[model]
        )
        predict = ferrelm("predict", saved, folder / f"{name}-test.csv", "-o", out, *asked)
        got, megabytes = pd.read_csv(out), saved.stat().st_size / 1e6
    chosen = got.iloc[:, -1] if labels is None else got[[str(label) for label in labels]]
    return chosen.to_numpy(), fit, predict, megabytes


def score(truth: Array, out: Array) -> tuple[float, float]:
    """The loss, and for two classes the AUC."""
    if out.ndim == 1:
        return float(np.sqrt(np.mean((out - truth) ** 2))), np.nan
    loss = -np.log(np.clip(out[np.arange(len(truth)), truth], 1e-7, 1)).mean()
    return loss, roc_auc_score(truth, out[:, 1]) if out.shape[1] == 2 else np.nan


def write_table(folder: Path, name: str) -> str:
    """Writes a table's two files, unless they are there, and returns its task."""
    _, task, recipe = TABLES[name]
    if not (folder / f"{name}-test.csv").exists():
        split(recipe(), task == "classify", folder, name)
    return task


def run(folder: Path, name: str, models: list[str]) -> Iterator[str]:
    """A line of results for each model."""
    task = write_table(folder, name)
    x, y, test, truth = prepared(folder, name)
    labels = np.unique(y) if task == "classify" else None
    if labels is not None:
        y, truth = np.searchsorted(labels, y), np.searchsorted(labels, truth)
    for model in models:
        if (name, model) in TOO_SLOW:
            continue
        if model in OURS:
            out, *costs = run_ours(model, folder, name, labels)
        else:
            out, *costs = run_rival(model, x, y, test, labels is not None)
        loss, auc = score(truth, out)
        yield "\t".join([name, model, *(f"{value:.6g}" for value in (loss, auc, *costs))])


def read(paths: list[Path]) -> pd.DataFrame:
    """Of several results for one table and model, the last counts."""
    results = pd.concat(pd.read_csv(path, sep="\t", names=COLUMNS) for path in paths)
    return results.drop_duplicates(["table", "model"], keep="last")


def wide(results: pd.DataFrame, value: str, group: str | None = None) -> pd.DataFrame:
    """A row for each table that the default was run on, and a column for each model."""
    frame = results.pivot(index="table", columns="model", values=value).dropna(subset="ferrelm")
    return frame.loc[[t for t in TABLES if t in frame.index and group in (None, TABLES[t][0])]]


def wins(loss: pd.DataFrame, ours: str, other: str) -> str:
    both = loss[[ours, other]].dropna()
    return f"{(both[ours] < both[other]).sum()} of {len(both)}"


def arena_text(results: pd.DataFrame) -> str:
    text = ""
    for group in SETS:
        loss = wide(results, "loss", group).reindex(columns=["ferrelm", *RIVALS])
        if loss.empty:
            continue
        above = 100 * (loss.div(loss.min(axis=1), axis=0) - 1)
        units = {"classify": "log loss", "regress": "RMSE"}
        rows = [
            [f"{name} ({units[TABLES[name][1]]})", *bold_least(list(row))]
            for name, row in loss.iterrows()
        ]
        rows += [
            ["mean rank", *loss.rank(axis=1).mean().map("{:.2f}".format)],
            ["at worst above the best", *above.max().map("{:.1f}%".format)],
            ["ferrelm is lower on", "", *(wins(loss, "ferrelm", rival) for rival in RIVALS)],
        ]
        text += markdown([f"{group} tables", *loss.columns], rows) + "\n"
    return text.rstrip() + "\n"


def cost_text(results: pd.DataFrame) -> str:
    """Each model that was timed, against the clock on the same tables."""
    rows = []
    for group, (model, title) in product(SETS, TITLES.items()):
        loss, fit, predict, size = (wide(results, it, group) for it in ["loss", *COLUMNS[4:]])
        if model != CLOCK and model in fit and (timed := fit[model].notna()).any():
            ratios = [f"{it[model].sum() / it[CLOCK][timed].sum():.1f}" for it in (fit, predict)]
            rows.append(
                [group, title, wins(loss, model, CLOCK), *ratios, f"{size[model].max():.1f}"]
            )
    header = [
        "tables",
        "model",
        "lower loss than LightGBM",
        "fit time",
        "prediction time",
        "largest model, MB",
    ]
    seconds = [wide(results, step)[CLOCK].sum() for step in ("fit", "predict")]
    return markdown(header, rows) + (
        "\nTimes are multiples of LightGBM's, which took {:.1f} s to fit and {:.1f} s to predict.\n"
    ).format(*seconds)


def ablation_text(results: pd.DataFrame) -> str:
    loss = wide(results, "loss")[["rules", "smooth", "ferrelm"]].dropna()
    rows = [[name, *bold_least(list(row))] for name, row in loss.iterrows()]
    above = 100 * (loss.div(loss.min(axis=1), axis=0) - 1)
    rows += [
        ["mean above the best", *above.mean().map("{:.1f}%".format)],
        ["both is lower on", wins(loss, "ferrelm", "rules"), wins(loss, "ferrelm", "smooth"), ""],
    ]
    return markdown(["table", "rules alone", "smooth alone", "both"], rows)


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("cargo xtask bench arena", description=__doc__)
    add = parser.add_argument
    add("tables", nargs="*", help="tables or sets; the docs are rewritten only if none is named")
    add("--models", nargs="+", choices=[*OURS, *RIVALS], default=["ferrelm", "fast", CLOCK])
    add("--ablation", action="store_true", help="also run the rules and the smooth neurons alone")
    add("--rivals", action="store_true", help="also run every rival, and store their results")
    add("--folder", type=Path, default=FOLDER, help="for the tables and results")
    add("--report", type=Path, nargs="+", help="run nothing, and rewrite the docs from these")
    options = parser.parse_args()
    if unknown := set(options.tables) - {*TABLES, *SETS}:
        parser.error(f"there is no {unknown.pop()}; choose from {', '.join([*SETS, *TABLES])}")
    return options


def main(options: argparse.Namespace) -> None:
    paths = options.report or [options.folder / "results.tsv"]
    if not options.report:
        asked = options.models + ["rules", "smooth"] * options.ablation + RIVALS * options.rivals
        options.folder.mkdir(parents=True, exist_ok=True)
        with paths[0].open("a" if options.tables else "w") as file:
            for name, (group, *_) in TABLES.items():
                if not options.tables or {name, group} & {*options.tables}:
                    for line in run(options.folder, name, list(dict.fromkeys(asked))):
                        print(line, flush=True)
                        print(line, file=file, flush=True)
    results = read([STORED, *paths])
    if options.rivals:
        # Times from another run say nothing.
        stored = results[results.model.isin(RIVALS)][COLUMNS[:4]]
        stored = stored.sort_values(["table", "model"])
        stored.to_csv(STORED, sep="\t", header=False, index=False, na_rep="nan")
    if not options.tables and "ferrelm" in set(results.model):
        publish("docs/accuracy.md", "arena", arena_text(results))
        publish("docs/speed.md", "arena", cost_text(results))
        if {"rules", "smooth"} <= set(results.model):
            publish("docs/accuracy.md", "ablation", ablation_text(results))


if __name__ == "__main__":
    main(arguments())
