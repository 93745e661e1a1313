"""Counts and amounts: ferrelm against early-stopped LightGBM with the matching objective.

Both train on three quarters of a table, and are scored on the rest.
"""

import argparse
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
import pandas as pd
from contest import Array, bold_least, ferrelm, markdown, prepared, publish, split, stopped_lightgbm
from real_tables import bikes, r
from sklearn.metrics import mean_pinball_loss, mean_tweedie_deviance

LEVELS = [0.1, 0.5, 0.9]
# LightGBM's default for Tweedie. Both sides are scored with it.
POWERS = {"poisson": 1.0, "tweedie": 1.5}


class Case(NamedTuple):
    recipe: Callable[[], pd.DataFrame]
    loss: str
    # If so, it is the first column.
    has_exposure: bool = False


def medicaid() -> pd.DataFrame:
    """Visits to a doctor in the days for which each person was observed."""
    frame = r("AER/Medicaid1986", "visits")
    return frame[["exposure", *frame.columns.drop("exposure")]]


CASES = {
    "medicaid visits": Case(medicaid, "poisson", has_exposure=True),
    "doctor visits": Case(lambda: r("Ecdat/DoctorContacts", "mdu"), "poisson"),
    "bike rentals": Case(bikes, "poisson"),
    "medical spending": Case(lambda: r("Ecdat/MedExp", "med"), "tweedie"),
    "wages": Case(lambda: r("AER/CPS1988", "wage"), "tweedie"),
}


def ours(folder: Path, case: Case) -> tuple[Array, Array, Array]:
    """The means, the ends of the 90% intervals, and the quantiles."""
    model, out = folder / "model", folder / "predicted.csv"
    exposure = ["--exposure", "1"] * case.has_exposure
    ferrelm("fit", folder / "t-train.csv", "--loss", case.loss, *exposure, "-o", model)
    bounds = ["--interval", 0.9, "--quantiles", ",".join(map(str, LEVELS))]
    ferrelm("predict", model, folder / "t-test.csv", *bounds, "-o", out)
    got = pd.read_csv(out)
    name = got.columns[0]
    ends, levels = [f"{name}_lower", f"{name}_upper"], [f"{name}_q{level}" for level in LEVELS]
    return got[name].to_numpy(), got[ends].to_numpy(), got[levels].to_numpy()


def theirs(x: pd.DataFrame, y: Array, test: pd.DataFrame, case: Case) -> tuple[Array, Array]:
    """The means and the quantiles. A rate is fitted with the exposure as its weight."""
    if case.has_exposure:
        exposure = x.c0.to_numpy()
        rate = stopped_lightgbm(x.iloc[:, 1:], y / exposure, False, exposure, objective=case.loss)
        means = rate.predict(test.iloc[:, 1:]) * test.c0.to_numpy()
    else:
        means = stopped_lightgbm(x, y, False, objective=case.loss).predict(test)
    fits = (stopped_lightgbm(x, y, False, objective="quantile", alpha=level) for level in LEVELS)
    return means, np.sort([fit.predict(test) for fit in fits], axis=0).T


def pinball(truth: Array, quantiles: Array) -> float:
    pairs = zip(quantiles.T, LEVELS, strict=True)
    return float(np.mean([mean_pinball_loss(truth, q, alpha=level) for q, level in pairs]))


def row(name: str, case: Case) -> list[str]:
    with tempfile.TemporaryDirectory() as scratch:
        split(case.recipe(), False, Path(scratch), "t")
        x, y, test, truth = prepared(Path(scratch), "t")
        means, ends, quantiles = ours(Path(scratch), case)
    their_means, their_quantiles = theirs(x, y, test, case)
    power = POWERS[case.loss]
    deviances = [mean_tweedie_deviance(truth, m, power=power) for m in (means, their_means)]
    covered = (ends[:, 0] <= truth) & (truth <= ends[:, 1])
    fifths = [100 * covered[rows].mean() for rows in np.array_split(np.argsort(means), 5)]
    # The narrowest single width about our means that covers 90% of these very rows.
    one_width = 2 * np.quantile(np.abs(truth - means), 0.9)
    return [
        f"{name} ({case.loss})",
        " / ".join(bold_least(deviances)),
        " / ".join(bold_least([pinball(truth, q) for q in (quantiles, their_quantiles)])),
        f"{means.sum() / truth.sum():.3f}",
        f"{min(fifths):.0f} to {max(fifths):.0f}%",
        f"{np.mean(ends[:, 1] - ends[:, 0]) / one_width:.2f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser("cargo xtask bench counts", description=__doc__)
    parser.add_argument("--only", choices=CASES, help="one table, which leaves the docs alone")
    only = parser.parse_args().only
    header = [
        "table",
        "deviance, ours / LightGBM",
        "pinball loss, ours / LightGBM",
        "predicted total / actual",
        "90% intervals cover, by fifth",
        "mean width / one width for all",
    ]
    text = markdown(header, [row(*item) for item in CASES.items() if only in (None, item[0])])
    if only:
        print(text)
    else:
        publish("docs/counts.md", "counts", text)


if __name__ == "__main__":
    main()
