"""The constrained model beside constrained LightGBM, and the additive one beside InterpretML's EBM.

All fit TabArena's first fold on one thread. The loss is log loss, or RMSE for numbers.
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
from contest import Array, bold_least, every, ferrelm, markdown, publish, stopped_lightgbm
from sklearn.metrics import log_loss, root_mean_squared_error

TABLES = {
    "tables": [
        "heloc",
        "credit-g",
        "polish_companies_bankruptcy",
        "Bank_Customer_Churn",
        "churn",
        "diabetes",
        "bank-marketing",
        "healthcare_insurance_expenses",
        "concrete_compressive_strength",
        "wine_quality",
    ],
    "unseen": [
        "credit_card_clients_default",
        "Is-this-a-good-customer",
        "houses",
        "QSAR_fish_toxicity",
    ],
}
#: The codes that the publishers of a table name.
SPECIAL = {"heloc": [-9, -8, -7]}
#: A number whose rank correlation with the target is stronger than this gets its direction.
LEAST_CORRELATION = 0.1
PAIRS = 5
OURS = {
    "constrained": [],
    "additive": ["--model", "additive"],
    "pairs": ["--model", "additive", "--pairs", str(PAIRS)],
}
PEERS = {"constrained": "LightGBM", "additive": "EBM", "pairs": "EBM with pairs"}


class Table:
    def __init__(self, folder: Path, name: str) -> None:
        facts = json.loads((folder / "about.json").read_text())[name]
        self.rows = pd.read_csv(folder / f"{name}.csv.xz", low_memory=False)
        self.n, self.classify = facts["training rows"], facts["task"] != "regression"
        self.special = SPECIAL.get(name, [])
        x, y = self.rows.iloc[:, :-1], self.rows.iloc[:, -1]
        self.y = (y == max(y) if self.classify else y).to_numpy(float)
        self.words = sorted({*facts["categorical"], *x.select_dtypes(exclude=["number", "bool"])})
        numbers = x.drop(columns=self.words).astype(float)
        codes = {
            f"{it} code": numbers[it].where(numbers[it].isin(self.special), 0) for it in numbers
        }
        numbers = numbers.mask(numbers.isin(self.special))
        ranks = numbers[: self.n].corrwith(pd.Series(self.y[: self.n]), method="spearman")
        self.directions = np.sign(ranks[ranks.abs() > LEAST_CORRELATION])
        # For the peers, special codes are gaps, and levels of a further column.
        levels = x[self.words].assign(**(codes if self.special else {}))
        self.x = numbers.join(levels.astype(str).fillna("missing").astype("category"))

    def loss(self, truth: Array, predictions: Array) -> float:
        return float((log_loss if self.classify else root_mean_squared_error)(truth, predictions))

    def predictions(self, model: Any, x: pd.DataFrame) -> Array:
        found: Array = model.predict_proba(x)[:, 1] if self.classify else model.predict(x)
        return found


def ours(table: Table, kind: str) -> tuple[Array, float]:
    """The predictions, and the seconds of the fit."""
    rows = table.rows.iloc[:, :-1].assign(target=table.y)
    options = [*OURS[kind], "--task", "classify" if table.classify else "regress"]
    lists = {
        "categorical": table.words,
        "special": table.special,
        "positive": ["1.0"] * table.classify,
    }
    for way, sign in {"increasing": 1, "decreasing": -1}.items():
        lists[way] = [
            it for it, own in table.directions.items() if own == sign and kind == "constrained"
        ]
    options += [f"--{option}={','.join(map(str, it))}" for option, it in lists.items() if it]
    with tempfile.TemporaryDirectory() as scratch:
        train, test, saved, out = (Path(scratch, it) for it in ("a.csv", "b.csv", "m", "c.csv"))
        rows[: table.n].to_csv(train, index=False)
        rows[table.n :].to_csv(test, index=False)
        seconds = ferrelm("fit", train, *options, "-o", saved)
        ferrelm("predict", saved, test, *["--proba"] * table.classify, "-o", out)
        return pd.read_csv(out).iloc[:, -1].to_numpy(), seconds


def lightgbm(table: Table, x: pd.DataFrame, y: Array) -> Any:
    """Stopped early, with the size of tree that is best on a quarter of the rows."""
    signs = [int(table.directions.get(it, 0)) for it in table.x]
    order: dict[str, Any] = {
        "monotone_constraints": signs,
        "monotone_constraints_method": "advanced",
    }
    held = every(4, y, table.classify)

    def loss(leaves: int) -> float:
        trial = stopped_lightgbm(x[~held], y[~held], table.classify, num_leaves=leaves, **order)
        return table.loss(y[held], table.predictions(trial, x[held]))

    return stopped_lightgbm(x, y, table.classify, num_leaves=min([4, 12, 40], key=loss), **order)


def theirs(table: Table, kind: str) -> tuple[Array, float]:
    from interpret import glassbox

    x, y = table.x.set_axis(range(table.x.shape[1]), axis=1), table.y[: table.n]
    start = time.process_time()
    if kind == "constrained":
        model = lightgbm(table, x[: table.n], y)
    else:
        make = (
            glassbox.ExplainableBoostingClassifier
            if table.classify
            else glassbox.ExplainableBoostingRegressor
        )
        model = make(interactions=PAIRS * (kind == "pairs"), n_jobs=1).fit(x[: table.n], y)
    seconds = time.process_time() - start
    return table.predictions(model, x[table.n :]), seconds


def report(results: pd.DataFrame) -> str:
    models = [it for kind, peer in PEERS.items() for it in (kind, peer)]
    names = [name for names in TABLES.values() for name in names]
    losses = results.pivot(index="table", columns="model", values="loss").reindex(names).dropna()
    seconds = results.groupby("model").seconds.sum()
    lines = [
        [name, *(it for pair in PEERS.items() for it in bold_least(list(row[list(pair)])))]
        for name, row in losses.iterrows()
    ]
    ratios = [losses[kind] / losses[peer] for kind, peer in PEERS.items()]
    wins = [f"{(it < 1).sum()} of {len(it)}" for it in ratios]
    lines.append(["lower on", *(it for count in wins for it in (count, ""))])
    lines.append(["median change", *(it for r in ratios for it in (f"{r.median() - 1:+.1%}", ""))])
    lines.append(["CPU seconds", *(f"{seconds[it]:.0f}" for it in models)])
    return markdown(["table", *models], lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="as for the tabarena benchmark")
    parser.add_argument("--results", type=Path, help="a JSON file that keeps the peers' results")
    args = parser.parse_args()
    known = json.loads(args.results.read_text()) if args.results and args.results.exists() else {}
    for part, names in TABLES.items():
        for name in names:
            table = Table(args.folder / part, name)
            for kind, peer in PEERS.items():
                for model, side in [(kind, ours), (peer, theirs)]:
                    if side is ours or f"{name}/{model}" not in known:
                        predictions, seconds = side(table, kind)
                        known[f"{name}/{model}"] = (
                            table.loss(table.y[table.n :], predictions),
                            seconds,
                        )
    if args.results:
        args.results.write_text(json.dumps(known))
    rows = [[*key.split("/"), *found] for key, found in known.items()]
    results = pd.DataFrame(rows, columns=["table", "model", "loss", "seconds"])
    publish("docs/signoff.md", "signoff", report(results))


if __name__ == "__main__":
    main()
