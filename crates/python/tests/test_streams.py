"""Models that go on learning."""

import copy
import json
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ferrelm
from ferrelm import ELMRegressor, NCELMClassifier, NCELMRegressor

pytestmark = pytest.mark.filterwarnings("ignore::ferrelm.DriftWarning")


def plane(n, seed=0, noise=0.1):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(size=(n, 2)), columns=["a", "b"])
    return X, X.a + X.b + random.normal(0, noise, n)


def rmse(model, X, y, **known):
    return np.sqrt(np.mean((model.predict(X, **known) - y) ** 2))


def covered(model, X, y, level=0.9):
    low, high = model.predict_interval(X, level)
    return np.mean((low <= y) & (y <= high))


@pytest.mark.parametrize("forget", [None, 0.999, 0.8])
@pytest.mark.parametrize("step", [1, 2, 150])
def test_any_batches_give_the_ridge_solution_with_faded_weights(curved, forget, step):
    X, y = curved
    given = np.random.default_rng(0).integers(0, 3, 300)
    model = ELMRegressor(n_neurons=30, C=5.0, activation="tanh", forget=forget)
    model.partial_fit(X[:100], y[:100], given[:100])
    for at in range(100, 300, step):
        model.partial_fit(*(side[at : at + step] for side in (X, y, given)))
        if at == 200:
            model = pickle.loads(pickle.dumps(model))
    H, weights = np.c_[model.hidden(X), np.ones(300)], given * (forget or 1) ** np.arange(300)[::-1]
    beta = np.linalg.solve(H.T * weights @ H + np.diag([0.2] * 30 + [0]), H.T * weights @ y)
    assert_allclose(model.predict(X), H @ beta, rtol=0, atol=1e-7)
    assert model.n_samples_seen_ == 300


def test_a_row_changes_no_copy_and_a_bad_one_changes_nothing(curved, tmp_path):
    X, y = curved
    model = NCELMRegressor(forget=0.99).fit(X[:200], y[:200])
    twin, before = copy.copy(model), model.predict(X)
    with pytest.raises(ValueError, match="inf"):
        model.partial_fit(X[:1], np.array([np.inf]))
    assert_array_equal(model.predict(X), before)
    model.partial_fit(X[200:201], y[200:201] + 5)
    assert_array_equal(twin.predict(X), before)
    assert model.predict(X[200:201]) > before[200] + 0.1
    model.save(tmp_path / "m")
    loaded = ferrelm.load(tmp_path / "m")
    assert type(loaded) is NCELMRegressor
    assert_array_equal(loaded.predict(X), model.predict(X))


def test_a_stream_follows_a_change_in_the_target_and_in_its_noise():
    X, y = plane(6000)
    y[2000:] = (X.a - X.b + np.random.default_rng(1).laplace(0, 0.5, 6000))[2000:]
    X, y = X.to_numpy(), y.to_numpy()
    model = NCELMRegressor(forget=0.998).fit(X[:2000], y[:2000])
    for at in range(2000, 4500):
        model.partial_fit(X[at : at + 1], y[at : at + 1])
    assert rmse(model, X[4500:], y[4500:]) < 1.1 * 0.5 * np.sqrt(2)
    for level in 0.5, 0.9:
        assert covered(model, X[4500:], y[4500:], level) == pytest.approx(level, abs=0.05)


def test_the_probabilities_of_a_stream_follow_its_noise():
    X, y = plane(5000, noise=0)
    labels = (y > 0) ^ ((np.random.default_rng(1).random(5000) < 0.25) & (X.index >= 1000))
    model = NCELMClassifier(forget=0.998).fit(X[:1000], labels[:1000])
    for at in range(1000, 4000, 20):
        model.partial_fit(X[at : at + 20], labels[at : at + 20])
    assert model.evaluate(X[4000:], labels[4000:])["log_loss"] < 0.63  # The truth has 0.562.


@pytest.mark.parametrize("as_array", [False, True])
def test_a_column_that_was_constant_at_first_is_learned(as_array):
    X, y = plane(3000)
    X["c"] = np.r_[np.zeros(500), np.random.default_rng(1).normal(size=2500)]
    X, y = X.to_numpy() if as_array else X, y + X.c
    model = NCELMRegressor().partial_fit(X[:500], y[:500]).partial_fit(X[500:2000], y[500:2000])
    assert rmse(model, X[2000:], y[2000:]) < 0.3


def test_an_update_learns_new_shops_and_keeps_the_old_ones():
    X, y = plane(4000)
    X["shop"] = np.r_[["a", "b"] * 500, ["c", "d"] * 500, list("abcd") * 500]
    y += X.shop.map({"a": 0, "b": 2, "c": 5, "d": 9})
    model = NCELMRegressor(effort="fast").fit(X[:1000], y[:1000])
    model.partial_fit(X[1000:2000], y[1000:2000])
    for shops, bound in ("ab", 0.2), ("cd", 0.4):
        rows = X.shop.isin(list(shops)) & (X.index >= 2000)
        assert rmse(model, X[rows], y[rows]) < bound
    assert model.notes_[-1].startswith("new levels")
    parts = model.explain(X[-5:])
    assert_allclose(parts.values.sum(1) + parts.base_values, model.predict(X[-5:]), atol=1e-4)


@pytest.mark.parametrize("resumable", [False, True])
def test_a_new_level_does_not_widen_the_intervals(resumable):
    X, y = plane(1500)
    X["shop"] = np.r_[["a", "b"] * 500, ["c"] * 500]
    y += 50 * (X.shop == "c")
    model = NCELMRegressor(effort="fast", resumable=resumable).fit(X[:1000], y[:1000])
    low, high = model.partial_fit(X[1000:], y[1000:]).predict_interval(X[:1000])
    assert np.median(high - low) < 0.6  # The noise alone needs 0.33.


@pytest.mark.parametrize(("weight", "step"), [(0.001, 500), (1, 500), (1000, 500), (1, 10)])
def test_an_update_moves_the_mean_as_a_fit_on_all_rows_would(weight, step):
    X, y = plane(1500)
    model = NCELMRegressor(effort="fast").fit(X[:1000], y[:1000])
    for at in range(1000, 1500, step):
        model.partial_fit(X[at : at + step], y[at : at + step] + 3, np.full(step, weight))
    assert np.mean(model.predict(X) - y) == pytest.approx(3 * weight / (weight + 2), abs=0.2)
    with pytest.raises(ValueError, match="at least 10 rows"):
        model.partial_fit(X[:9], y[:9])


def test_an_update_learns_hundreds_of_new_levels():
    X, y = plane(12_000)
    shop = np.random.default_rng(1).integers(0, 400, 12_000) + 400 * (X.index >= 3000)
    X["shop"], y = [f"s{it}" for it in shop], y + np.random.default_rng(2).normal(size=800)[shop]
    model = NCELMRegressor(effort="fast").fit(X[:3000], y[:3000])
    model.partial_fit(X[3000:9000], y[3000:9000])
    assert rmse(model, X[9000:], y[9000:]) < 0.5  # Without them it is 1.


def test_the_intervals_of_the_default_model_follow_an_update():
    X, y = plane(4000)
    y[1000:] += np.random.default_rng(1).normal(size=3000)
    model = NCELMRegressor(effort="fast").fit(X[:1000], y[:1000])
    model.partial_fit(X[1000:2500], y[1000:2500])
    assert 0.85 < covered(model, X[2500:], y[2500:]) < 0.95


def test_an_update_keeps_a_direction_and_an_exposure():
    X, _ = plane(3000)
    random = np.random.default_rng(1)
    years = random.uniform(0.5, 2, 3000)
    y = random.poisson(
        years * np.exp(np.where(X.index < 1000, 0.5, -0.5) * X.a + (X.index >= 1000))
    )
    model = NCELMRegressor(effort="fast", monotonic_cst={"a": 1})
    model.fit(X[:1000], y[:1000], exposure=years[:1000])
    model.partial_fit(X[1000:], y[1000:], exposure=years[1000:])
    along = model.predict(pd.DataFrame({"a": np.linspace(-3, 3, 99), "b": 0.1}), exposure=1)
    assert np.diff(along).min() >= -1e-12
    assert model.predict(X, exposure=years).mean() == pytest.approx(y.mean(), rel=0.1)


def test_a_model_that_forgets_is_split_by_groups_that_follow_each_other():
    X, y = plane(600)
    model = NCELMRegressor(forget=0.999).fit(X, y, groups=np.arange(600) // 200)
    assert model.held_out_["rmse"] < 0.3


def test_forgetting_in_the_updates_of_a_default_model_is_not_passed_on(cli, tmp_path):
    X, y = plane(400)
    X.assign(y=y).to_csv(tmp_path / "rows.csv", index=False)
    cli("fit rows.csv --effort fast --parts smooth -o first.model")
    cli("update first.model rows.csv --forget 0.9 -o later.model")
    like = json.loads(cli("fit rows.csv --like later.model --json"))
    assert not like["resumable"] and like["params"]["forget"] is None
