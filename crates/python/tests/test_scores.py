"""The command line's scores against scikit-learn's, and what the estimators give besides a mean."""

import json

import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import metrics

from ferrelm import DriftWarning, ELMClassifier, ELMRegressor, NCELMRegressor
from ferrelm._common import threads


@pytest.mark.parametrize("n_classes", [2, 4])
def test_auc_and_average_precision_are_scikit_learns(n_classes, cli, tmp_path):
    random = np.random.default_rng(0)
    # Few different rows, so that many probabilities tie.
    rows = pd.DataFrame(random.integers(0, 4, (500, 2)), columns=["a", "b"])
    rows["y"] = np.clip(rows.a + random.integers(-3, 2, 500), 0, n_classes - 1)
    rows.to_csv(tmp_path / "rows.csv", index=False)
    line = "cv rows.csv --folds 3 --learners 2 --neurons 8 -o folds.csv --json"
    scores = json.loads(cli(line))
    found = pd.read_csv(tmp_path / "folds.csv", dtype=str).map(float)
    probabilities, actual = found.filter(like="y_").to_numpy(), np.eye(n_classes)[rows.y]
    if n_classes == 2:
        rarer = actual.sum(axis=0).argmin()
        probabilities, actual = probabilities[:, rarer], actual[:, rarer]
    assert scores["auc"] == pytest.approx(metrics.roc_auc_score(actual, probabilities))
    expected = metrics.average_precision_score(actual, probabilities)
    assert scores["average_precision"] == pytest.approx(expected)


def test_the_tweedie_deviance_is_scikit_learns(cli, tmp_path):
    random = np.random.default_rng(0)
    x = random.random(600)
    y = random.gamma(2, np.exp(3 * x)) * (random.random(600) < 0.6)
    pd.DataFrame({"x": x, "y": y}).to_csv(tmp_path / "rows.csv", index=False)
    cli("fit rows.csv --loss tweedie --effort fast -o model")
    scores, means = json.loads(cli("eval model rows.csv --json")), cli("predict model rows.csv")
    assert 1 < scores["deviance_power"] < 2
    expected = metrics.mean_tweedie_deviance(y, means["y"], power=scores["deviance_power"])
    assert scores["deviance"] == pytest.approx(expected)


def test_a_threshold_and_log_probabilities(labelled):
    X, y = labelled
    model = ELMClassifier(n_neurons=10).fit(X, y)
    probabilities = model.predict_proba(X)
    assert_allclose(np.exp(model.predict_log_proba(X)), probabilities)
    decided = model.predict(X, positive="high", threshold=0.2)
    assert_array_equal(decided == "high", probabilities[:, 0] >= 0.2)
    with pytest.raises(ValueError, match="name it with positive="):
        model.predict(X, threshold=0.2)


def test_quantiles_are_in_order_along_the_last_axis(curved):
    X, y = curved
    model = NCELMRegressor(effort="fast")
    found = model.fit(X, y).predict_quantiles(X, [0.1, 0.5, 0.9])
    assert found.shape == (300, 3)
    assert (np.diff(found) >= 0).all()
    found = model.fit(X, np.column_stack([y, y + 100])).predict_quantiles(X, [0.1, 0.5, 0.9])
    assert_allclose(found[:, 1] - found[:, 0], 100, atol=1)
    with pytest.raises(ValueError, match="between 0 and 1"):
        model.predict_quantiles(X, [0.5, 1])


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_the_score_does_not_depend_on_the_unit(curved, unit):
    X, y = curved
    found, expected = (ELMRegressor(n_neurons=9).fit(X, v).score(X, v) for v in (y * unit, y))
    assert found == pytest.approx(expected, abs=1e-3)


def test_rows_unlike_those_of_training_get_a_warning_that_names_them(curved):
    X, y = curved
    model, wild = ELMRegressor(n_neurons=10).fit(X[:200], y[:200]), X[200:].copy()
    model.predict(wild)
    wild[17, 2] = 40
    with pytest.warns(DriftWarning, match=r"40 at X\[17, 2\]"):
        model.predict(wild)
    frame = pd.DataFrame(X, columns=list("abcd"))
    with pytest.warns(DriftWarning, match='"b" has drifted') as caught:
        model.fit(frame, y).predict(frame.assign(b=frame.b / 100))
    assert len(caught) == 1


def test_n_jobs_follows_joblibs_configuration(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "5")
    with joblib.parallel_config(n_jobs=3):
        assert (threads(None), threads(2)) == (3, 2)
    assert threads(None) == 5
