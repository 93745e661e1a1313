"""Constraints, offsets and the additive model, against onnxruntime, statsmodels and sums."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy.special import expit, softmax
from test_export import run, shops

import ferrelm
from ferrelm import AdditiveClassifier, AdditiveRegressor, NCELMClassifier, NCELMRegressor

pytestmark = pytest.mark.filterwarnings("ignore::ferrelm.DriftWarning")


def loans(n, seed):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(size=(n, 4)), columns=["debt", "age", "other", "known"])
    z = X.debt + np.sin(3 * X.debt) - X.age * (1 + X.other) + X.known
    X.loc[::9, "debt"], X.loc[::13, "age"] = -9, np.nan
    return X, z.to_numpy() + random.logistic(size=n)


@pytest.mark.parametrize("kind", [NCELMClassifier, NCELMRegressor, AdditiveClassifier])
def test_directions_codes_and_offsets_hold_in_the_onnx_graph(kind, tmp_path):
    X, z = loans(900, 0)
    # The second class is the common one, and the constraints are about it all the same.
    y = z if kind is NCELMRegressor else z > -1
    model = kind(monotonic_cst={"debt": 1, "age": -1}, special=[-9], effort="fast")
    model.fit(X, y, offset="known").save(tmp_path / "m")
    model, content = ferrelm.load(tmp_path / "m"), model.to_onnx()
    for column, sign in model.monotonic_cst.items():
        rows = loans(40, 1)[0].loc[np.repeat(range(40), 101)]
        rows[column] = np.tile(np.linspace(-5, 5, 101), 40)
        ours = model.predict(rows) if kind is NCELMRegressor else model.predict_proba(rows)[:, 1]
        graph = list(run(content, rows).values())[-1][:, -1]
        assert_allclose(graph, ours, atol=1e-4)
        for found in ours, graph:
            rises = sign * np.diff(found.reshape(40, 101))
            assert rises.min() >= 0 and rises.sum(axis=1).mean() > 0.2


def test_an_offset_gives_the_slope_that_a_logistic_regression_does():
    random = np.random.default_rng(0)
    x = random.normal(size=(4000, 1))
    known = 2 * x[:, 0] + random.normal(size=4000)
    y = random.random(4000) < expit(known - x[:, 0] + 0.5)
    theirs = sm.GLM(y, sm.add_constant(x), sm.families.Binomial(), offset=known).fit()
    model = AdditiveClassifier(monotonic_cst=[-1]).fit(x, y, offset=known)
    assert np.abs(model.predict_proba(x, offset=known)[:, 1] - theirs.fittedvalues).mean() < 0.015
    assert_allclose(
        model.explain(x[:5], output=True, offset=known[:5]).total,
        model.predict_proba(x[:5], offset=known[:5])[:, 1],
    )
    with pytest.raises(ValueError, match="offset="):
        model.predict(x)


def meets(X, line, term, end):
    """The rows that one side of a line is for. ``term`` has all the lines of its table."""
    cells, when = X[line["column" + end]], line["when" + end]
    name, read = line.term.split(" × ")[len(end) // 2], float
    if cells.dtype.kind == "M":
        hours = (cells - cells.dt.normalize()) / pd.Timedelta(hours=1)
        days = (cells - pd.Timestamp(0)) / pd.Timedelta(days=1)
        cycles = {
            "day)": hours,
            "week)": cells.dt.day_of_week + hours / 24,
            "year)": days % 365.2425,
        }
        cells, read = (cycles[name.split()[-1]], float) if "(" in name else (cells, pd.Timestamp)
    levels = term["level" + end][term["when" + end] == "is"]
    if cells.dtype.kind == "f":
        levels = levels.astype(float)
    if when in ("missing", "is"):
        return cells.isna() if when == "missing" else cells == levels[line.name]
    found = cells.notna() & ~cells.isin(levels)
    if line["above" + end]:
        found &= cells > read(line["above" + end])
    return found & (cells <= read(line["up_to" + end])) if line["up_to" + end] else found


def by_hand(tables, X):
    """The sum of the scores, for each output."""
    sums = {}
    for (output, name), term in tables.groupby(["output", "term"], sort=False):
        met = np.ones((len(term), len(X)), bool)
        for end in ["", "_2"][: (name != "(base)") + (" × " in name)]:
            met &= [meets(X, line, term, end) for _, line in term.iterrows()]
        assert (met.sum(axis=0) == 1).all(), name
        sums[output] = sums.get(output, 0) + term.score.to_numpy() @ met
    return pd.DataFrame(sums)


@pytest.mark.parametrize("link", ["mean", "log mean", "log odds", "logit"])
def test_the_tables_give_the_predictions(link):
    (X, y), new = shops(1200, 0), shops(150, 1, new=2)[0]
    for rows in X, new:
        rows.loc[::11, "size"] = -7
    options = {"special": [-7], "effort": "fast", "pairs": 2 * (link == "mean")}
    if "mean" in link:
        model = AdditiveRegressor(loss="squared" if link == "mean" else "poisson", **options)
        model.fit(X, np.exp(y / 2) + 3 * (X["_1"] > 2) * X["item"].isin(["i1", "i2"]))
    else:
        model = AdditiveClassifier(**options).fit(
            X, y < 2 if link == "log odds" else y.clip(0, 2).round()
        )
    tables = model.to_tables()
    sums = by_hand(tables, new)
    assert tables.when[0] == link and ("_1 × item" in set(tables.term)) == (link == "mean")
    if link == "logit":
        assert_allclose(softmax(sums, axis=1), model.predict_proba(new), rtol=1e-9)
    elif link == "log odds":
        assert_allclose(expit(sums["False"]), model.predict_proba(new)[:, 0], rtol=1e-9)
    else:
        total = sums.iloc[:, 0]
        assert_allclose(total if link == "mean" else np.exp(total), model.predict(new), rtol=1e-9)
        assert_allclose(
            run(model.to_onnx(), new)["prediction"][:, 0], model.predict(new), atol=1e-4
        )


def test_an_additive_model_finds_the_parts_of_a_sum_in_few_lines(cli, tmp_path):
    random = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "a": random.normal(size=3000),
            "b": random.normal(size=3000),
            "=c": random.choice(["x", "y"], 3000),
        }
    )
    parts = np.c_[np.tanh(X.a), X.b > 0.5, X["=c"] == "x"]
    X.assign(y=parts.sum(axis=1) + random.normal(0, 0.5, 3000)).to_csv(
        tmp_path / "t.csv", index=False
    )
    cli("fit t.csv --model additive -o m")
    cli("export m --tables -o tables.csv")
    tables, model = pd.read_csv(tmp_path / "tables.csv"), ferrelm.load(tmp_path / "m")
    assert list(tables.term.unique()) == ["(base)", "a", "b", "'=c"] and len(tables) < 80
    assert_allclose(tables.score, model.to_tables().score)
    assert (model.explain(X[:300]).values - parts[:300]).std(axis=0).max() < 0.12


def test_the_adverse_reasons_are_those_that_raise_the_total(cli, tmp_path):
    X, z = loans(500, 0)
    X.assign(y=np.where(z > 0, "bad", "good")).to_csv(tmp_path / "t.csv", index=False)
    X[:60].to_csv(tmp_path / "new.csv", index=False)
    cli("fit t.csv --effort fast --positive bad -o m")
    cli("explain m new.csv -o all.csv")
    cli("explain m new.csv --top 3 --adverse -o top.csv")
    whole, top = (pd.read_csv(tmp_path / name) for name in ("all.csv", "top.csv"))
    ours = ferrelm.load(tmp_path / "m").explain(X[:60]).top(3, adverse=True)
    for i, parts in whole[X.columns].iterrows():
        expected = list(parts[parts > 0].nlargest(3).index)
        assert (
            list(top.filter(like="reason").loc[i].dropna()) == expected == [it[0] for it in ours[i]]
        )
    assert top.reason_3.isna().any()
    assert_allclose(top.base + top.filter(like="contribution").sum(axis=1) + top.others, top.total)


@pytest.mark.parametrize("link", ["mean", "log", "logit"])
def test_the_baseline_is_the_offset_and_a_constant(link):
    random = np.random.default_rng(0)
    X, known = random.normal(size=(1000, 2)), random.normal(1, 1, 1000)
    y, family, model = {
        "mean": (known + X[:, 0], sm.families.Gaussian(), NCELMRegressor()),
        "log": (
            random.poisson(np.exp(known)),
            sm.families.Poisson(),
            NCELMRegressor(loss="poisson"),
        ),
        "logit": (
            1 * (random.logistic(size=1000) < known),
            sm.families.Binomial(),
            NCELMClassifier(),
        ),
    }[link]
    model.set_params(effort="fast").fit(X, y, offset=known)
    found = model.evaluate(X, y, offset=known)["baseline"]
    mean = sm.GLM(y, np.ones(1000), family, offset=known).fit().mu
    if link == "logit":
        assert_allclose(found["log_loss"], -np.log(np.where(y, mean, 1 - mean)).mean(), rtol=1e-6)
    else:
        assert_allclose(found["rmse"], np.sqrt(np.mean((y - mean) ** 2)), rtol=1e-6)


def test_naming_a_side_changes_neither_the_reasons_nor_the_decisions(cli, tmp_path):
    x = np.random.default_rng(0).normal(size=600)
    X, y = pd.DataFrame({"x": x}), np.where(x + np.sin(99 * x) > 1, "bad", "good")
    model = NCELMClassifier(effort="fast", monotonic_cst=[-1]).fit(X, y)
    assert_allclose(model.explain(X[:5]).total, model.predict_proba(X[:5])[:, 0])
    assert "about the probability of good" in model.report(X)
    X.assign(y=y).to_csv(tmp_path / "t.csv", index=False)
    cli("fit t.csv --effort fast --threshold 0.2 -o m")
    assert cli("predict m t.csv").equals(cli("predict m t.csv --positive good"))
