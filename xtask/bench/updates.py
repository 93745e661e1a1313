"""The default model after updates, against one fit on all the rows.

The loss is log loss, or RMSE for numbers, on the test rows of the arena's tables.
"""

import time
import warnings
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from arena import FOLDER, score, write_table
from contest import markdown, publish

import ferrelm

#: The first four guided the design, and the others no choice.
TABLES = ["bikes", "churn", "hotel-rates", "hpc-jobs"]
TABLES += ["telco", "robot-arm", "sylva", "bird-strikes", "wages", "protein"]
#: The shares of the rows at which the first fit and each update end.
PLANS = {"80%, then 20%": [0.8, 1], "50%, then five times 10%": [0.5, 0.6, 0.7, 0.8, 0.9, 1]}


class Table:
    def __init__(self, name: str) -> None:
        self.classify = write_table(FOLDER, name) == "classify"
        train, self.test = (pd.read_csv(FOLDER / f"{name}-{it}.csv") for it in ("train", "test"))
        self.x, self.y = train.iloc[:, :-1], train.iloc[:, -1]

    def model(self, **settings: Any) -> Any:
        return (ferrelm.NCELMClassifier if self.classify else ferrelm.NCELMRegressor)(**settings)

    def loss(self, model: Any) -> float:
        x, y = self.test.iloc[:, :-1], self.test.iloc[:, -1].to_numpy()
        if self.classify:
            return score(np.searchsorted(model.classes_, y), model.predict_proba(x))[0]
        return score(y, model.predict(x))[0]


def excesses(name: str) -> list[float]:
    """For each plan, the loss over a refit's before and after; then an update's share of time."""
    table, started = Table(name), time.process_time()
    whole = table.model().fit(table.x, table.y)
    seconds, least, found, spent = time.process_time() - started, table.loss(whole), [], []
    for shares in PLANS.values():
        ends = [int(share * len(table.y)) for share in shares]
        model = table.model().fit(table.x[: ends[0]], table.y[: ends[0]])
        found.append(table.loss(model) / least - 1)
        for start, end in pairwise(ends):
            started = time.process_time()
            model.partial_fit(table.x[start:end], table.y[start:end])
            spent.append(time.process_time() - started)
        found.append(table.loss(model) / least - 1)
    return [*found, spent[0] / seconds]


if __name__ == "__main__":
    warnings.simplefilter("ignore", ferrelm.DriftWarning)
    rows = {name: excesses(name) for name in TABLES}
    rows["**median**"] = list(np.median(list(rows.values()), axis=0))
    lines = [
        [name, *(f"{it[k]:+.1%} → {it[k + 1]:+.1%}" for k in (0, 2)), f"{it[4]:.0%}"]
        for name, it in rows.items()
    ]
    publish("docs/streams.md", "updates", markdown(["table", *PLANS, "time of the 20%"], lines))
