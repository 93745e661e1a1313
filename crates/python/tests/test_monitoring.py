"""Scores by group, deciles, intervals and drift, against scikit-learn, scipy and numpy."""

import json
import os
import subprocess
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from scipy.stats import ks_2samp
from sklearn.inspection import partial_dependence
from sklearn.metrics import log_loss, roc_auc_score

from ferrelm import DriftWarning, NCELMClassifier, NCELMRegressor


def rows(n, seed, shift=0):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "a": random.normal(shift, 1, n),
            "b": random.normal(size=n),
            "flag": 1.0 * (random.random(n) < 0.3),
        }
    )
    return X, random.random(n) < expit(2 * X.a - 1).to_numpy()


@pytest.fixture(scope="module")
def model():
    return NCELMClassifier(effort="fast").fit(*rows(2000, 0))


def test_ks_deciles_and_the_scores_of_each_value(model):
    X, y = rows(1000, 1)
    p, region = model.predict_proba(X)[:, 1], np.resize(["10", "9", None, "north"], 1000)
    found = model.evaluate(X.assign(region=region), y, by="region")
    assert found["ks"] == pytest.approx(ks_2samp(p[y], p[~y]).statistic)
    deciles, tenths = pd.DataFrame(found["deciles"]), np.argsort(-p).reshape(10, 100)
    assert_allclose(deciles.predicted, p[tenths].mean(axis=1))
    assert_allclose(deciles.captured, y[tenths].sum(axis=1).cumsum() / y.sum())
    assert [it["value"] for it in found["by"]] == ["9", "10", "north", None]
    weights = np.linspace(0.1, 3, 1000)
    for it in model.evaluate(X, y, weights, by=region)["by"]:
        own = region == it["value"]
        assert it["auc"] == pytest.approx(roc_auc_score(y[own], p[own], sample_weight=weights[own]))
        assert it["log_loss"] == pytest.approx(log_loss(y[own], p[own], sample_weight=weights[own]))


@pytest.mark.parametrize("n", [800, 60_000])
def test_an_interval_is_as_wide_as_the_standard_error_says(model, n):
    X, y = rows(n, 2)
    p, found = model.predict_proba(X)[:, 1], model.evaluate(X, y)["intervals"]
    # DeLong's variance, from the share of the other side that each row is ranked above.
    shares = [np.searchsorted(np.sort(p[~own]), p[own]) / (~own).sum() for own in (y, ~y)]
    errors = {
        "auc": np.sqrt(sum(it.var() / len(it) for it in shares)),
        "log_loss": np.log(np.where(y, p, 1 - p)).std() / np.sqrt(n),
        "accuracy": np.std((p > 0.5) == y) / np.sqrt(n),
    }
    for key, error in errors.items():
        assert np.ptp(found[key]) == pytest.approx(3.92 * error, rel=0.2), key


def test_the_psi_is_that_of_the_deciles_of_the_reference(model):
    (old, _), (new, _) = rows(5000, 3), rows(5000, 4, shift=0.6)

    def psi(before, now):
        edges = np.quantile(before, np.arange(1, 10) / 10)
        p, q = (np.bincount(np.searchsorted(edges, it)) / len(it) for it in (before, now))
        return np.sum((p - q) * np.log(p / q))

    found = model.drift(new, reference=old)
    assert [(it["name"], it["drifted"]) for it in found["columns"]] == [
        ("a", True),
        ("b", False),
        ("flag", False),
    ]
    assert found["columns"][0]["psi"] == pytest.approx(psi(old.a, new.a), rel=0.02)
    with pytest.warns(DriftWarning):
        scores = [model.predict_proba(it)[:, 1] for it in (old, new)]
    assert found["score_psi"] == pytest.approx(psi(*scores), rel=0.05)
    assert not any(it["drifted"] for it in model.drift(new, reference=new)["columns"])


def test_the_command_gives_the_same_and_fails_on_drift_if_asked(model, cli, tmp_path):
    model.save(tmp_path / "m")
    X, y = rows(600, 5, shift=1)
    X.to_csv(tmp_path / "new.csv", index=False)
    X.assign(target=y, half=np.arange(600) % 2).to_csv(tmp_path / "known.csv", index=False)
    assert json.loads(cli("drift m new.csv --json")) == model.drift(X)
    ours, theirs = (
        model.evaluate(X, y, by=np.arange(600) % 2),
        json.loads(cli("eval m known.csv --by half --json")),
    )
    assert (ours["by"], ours["intervals"]) == (theirs["by"], theirs["intervals"])
    folds = json.loads(cli("cv known.csv --target target --by half --folds 2 --effort fast --json"))
    assert np.mean([it["log_loss"] for it in folds["by"]]) == pytest.approx(folds["log_loss"])
    line = [os.environ["FERRELM_BINARY"], "drift", "m", "new.csv", "--fail"]
    statuses = [
        subprocess.run(line + more, cwd=tmp_path, capture_output=True).returncode
        for more in ([], ["--reference", "known.csv"])
    ]
    assert statuses == [4, 0]


def test_a_column_that_is_held_is_no_warning_but_is_drift(model):
    X = rows(500, 6)[0]
    with warnings.catch_warnings():
        warnings.simplefilter("error", DriftWarning)
        partial_dependence(model, X, ["a", "flag"], grid_resolution=3)
    assert model.drift(X.assign(flag=0.0))["columns"][2]["drifted"]


def test_an_exposure_is_watched():
    X, y = rows(500, 7)
    years = np.linspace(0.1, 1, 500)[np.random.default_rng(0).permutation(500)]
    model = NCELMRegressor(effort="fast").fit(X, y * 1.0, exposure=years)
    with pytest.warns(DriftWarning, match="exposure"):
        model.predict(X, exposure=365 * years)
    with warnings.catch_warnings():
        warnings.simplefilter("error", DriftWarning)
        model.predict(X, exposure=1)
