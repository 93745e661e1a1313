"""A row keeps its target, weight, group, time and exposure."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import GroupKFold, cross_val_score

import ferrelm.dask
from ferrelm import ELMClassifier, ELMRegressor, NCELMRegressor, PairingWarning


@pytest.fixture
def line():
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.normal(size=(600, 4)), columns=list("abcd"))
    return rows.assign(y=rows.a + rows.b, key=random.integers(0, 30, 600))


def test_an_index_that_pairs_the_rows_otherwise_is_named(line):
    X, y, model = line[["a", "b"]].sort_values("a"), line.y, ELMRegressor(n_neurons=20)
    with pytest.warns(PairingWarning, match=r"y.loc\[X.index\]") as caught:
        model.fit(X, y)
    assert caught[0].filename == __file__
    assert model.fit(X, y.loc[X.index]).score(X, y.loc[X.index].to_numpy()) > 0.99
    for name in ("sample_weight", "groups", "time"):
        with pytest.warns(PairingWarning, match=name):
            model.fit(X, y.loc[X.index], **{name: line.key})
    with pytest.warns(PairingWarning):
        model.score(X, y)
    with pytest.warns(PairingWarning):
        ELMClassifier(n_neurons=5).fit(X, y > 0)
    # A filtered frame beside a series that was made anew.
    model.fit(X[X.b > 0], pd.Series(y.loc[X.index][X.b > 0].to_numpy()))


def test_targets_are_matched_by_name(line, tmp_path):
    X, Y = line[["a", "b"]].to_numpy(), pd.DataFrame({"p": line.a, "q": 5 * line.b})
    ELMRegressor(n_neurons=20).partial_fit(X, Y).save(tmp_path / "model")
    straight, turned = (ferrelm.load(tmp_path / "model") for _ in range(2))
    straight.partial_fit(X, Y)
    assert_array_equal(turned.partial_fit(X, Y[["q", "p"]]).predict(X), straight.predict(X))
    assert turned.score(X, Y[["q", "p"]]) > 0.99
    with pytest.warns(PairingWarning, match="taken in order"):
        turned.partial_fit(X, Y.rename(columns={"p": "r"}))


# A shuffle changes the sample from run to run, and a small one can miss the range of a column.
@pytest.mark.filterwarnings("ignore::ferrelm.DriftWarning")
@pytest.mark.parametrize("sample_rows", [100, 1000])
@pytest.mark.parametrize("source", ["set_index", "sort_values", "merge", "read_parquet"])
def test_dask_keeps_x_with_y_and_the_weights(line, source, sample_rows, tmp_path):
    # Only the weights tell the spoiled rows from the others.
    rows = line.assign(w=1.0 * (line.d < 1), y=line.y.where(line.d < 1, 50))
    frame = dd.from_pandas(rows, npartitions=6)
    frame.to_parquet(tmp_path / "rows")
    frame = {
        "set_index": lambda: frame.set_index("key"),
        "sort_values": lambda: frame.sort_values("key"),
        "merge": lambda: frame.merge(frame[["c"]], on="c"),
        "read_parquet": lambda: dd.read_parquet(tmp_path / "rows"),
    }[source]()
    model, inputs = ELMRegressor(n_neurons=30), ["a", "b", "c"]
    ferrelm.dask.fit(model, frame[inputs], frame.y, frame.w, sample_rows=sample_rows)
    assert model.n_samples_seen_ == 600
    assert model.score(line[inputs], line.y) > 0.99
    assert len(ferrelm.dask.predict(model, frame[inputs]).compute()) == 600


def test_dask_names_sides_that_do_not_belong_together(line):
    frame, model = dd.from_pandas(line, npartitions=3), ELMRegressor(n_neurons=5)
    with pytest.raises(ValueError, match="another index than X"):
        ferrelm.dask.fit(model, frame[["a", "b"]], frame.y.map_partitions(pd.Series.sort_values))
    shuffled = frame.shuffle("key", shuffle_method="disk")
    with pytest.raises(ValueError, match="shuffled apart"):
        ferrelm.dask.fit(model, shuffled[["a", "b"]].to_dask_array(), shuffled.y.to_dask_array())


@pytest.fixture
def panel():
    """Ten rows for each person, whose trait tells who they are and whose level is their own."""
    random, person = np.random.default_rng(0), np.arange(600) % 60
    rows = pd.DataFrame({"person": person, "x": random.normal(size=600)})
    rows["trait"] = random.normal(size=60)[person]
    rows["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.permutation(600), "D")
    return rows, (rows.x + random.normal(size=60)[person]).rename("y")


@pytest.mark.parametrize(("role", "column"), [("groups", "person"), ("time", "day")])
def test_groups_and_time_mean_what_they_do_on_the_command_line(panel, role, column, cli, tmp_path):
    X, y = panel
    pd.concat(panel, axis=1).to_csv(tmp_path / "rows.csv", index=False)
    cli(f"fit rows.csv --{role.rstrip('s')} {column} --effort fast -o model")
    expected = cli("predict model rows.csv")["y"]
    for given in (column, X[column]):
        model = NCELMRegressor(effort="fast").fit(X, y, **{role: given})
        assert_array_equal(model.predict(X), expected)
    inputs = X.drop(columns="person") if role == "groups" else X
    assert_array_equal(model.predict(inputs), expected)
    model.fit(inputs, y, **{role: X[column].to_numpy()})
    assert_array_equal(model.predict(inputs), expected)


def test_held_out_scores_keep_to_the_groups(panel):
    X, y, people = panel[0][["x", "trait"]].to_numpy(), panel[1], panel[0].person
    model = NCELMRegressor(effort="fast")
    assert model.fit(X, y, groups=people).held_out_["r2"] < 0.65 < model.fit(X, y).held_out_["r2"]
    with pytest.raises(ValueError, match="groups, row 3: the group is missing"):
        model.fit(X, y, groups=people.mask(people.index == 2))
    with pytest.raises(ValueError, match="time has the shape"):
        model.fit(X, y, time=[1, 2])
    with pytest.raises(ValueError, match="'who' is not a column"):
        model.fit(X, y, groups="who")


def test_routed_groups_may_be_meant_for_the_splitter_alone(panel):
    X, y = panel[0][["x"]], panel[1]
    with sklearn.config_context(enable_metadata_routing=True):
        options = {"cv": GroupKFold(2), "params": {"groups": panel[0].person}}
        assert cross_val_score(ELMRegressor(n_neurons=5), X, y, **options).min() > 0.2


def test_an_exposure_is_an_array_or_a_column(cli, tmp_path):
    random = np.random.default_rng(0)
    X = pd.DataFrame({"x": random.random(800), "years": random.uniform(0.2, 2, 800)})
    y = pd.Series(random.poisson(X.years * np.exp(2 * X.x - 1)), name="claims")
    model = NCELMRegressor(loss="poisson", effort="fast")
    expected = model.fit(X, y, exposure="years").predict(X)
    assert expected.sum() == pytest.approx(y.sum(), rel=0.02)
    assert_allclose(model.predict(X[["x"]], exposure=1) * X.years, expected)

    model.fit(X[["x"]], y, exposure=X.years).save(tmp_path / "model")
    assert_array_equal(model.predict(X[["x"]], exposure=X.years), expected)
    assert_array_equal(ferrelm.load(tmp_path / "model").predict(X), expected)
    X.to_csv(tmp_path / "rows.csv", index=False)
    assert_array_equal(cli("predict model rows.csv")["claims"], expected)
    with pytest.raises(ValueError, match="pass exposure="):
        model.predict(X[["x"]])

    x, years = X[["x"]].to_numpy(), X.years.to_numpy()
    assert_allclose(model.fit(x, y, exposure=years).predict(x, exposure=years), expected)
    with pytest.raises(ValueError, match=r"row 1\b.*exposure"):
        model.predict(x, exposure=0)
    with pytest.raises(ValueError, match=r"row 5\b.*negative"):
        model.fit(x, y.mask(y.index == 4, -1))


def test_dask_fits_a_table_that_its_sample_holds_as_pandas_does(panel):
    rows = pd.concat(panel, axis=1).assign(row=range(600))
    frame, inputs = dd.from_pandas(rows, npartitions=3), ["person", "x", "row"]
    here = NCELMRegressor(effort="fast").fit(rows[inputs], rows.y, groups="person")
    there = ferrelm.dask.fit(clone(here), frame[inputs], frame.y, groups=frame.person)
    assert_array_equal(there.predict(rows[inputs]), here.predict(rows[inputs]))
    ferrelm.dask.fit(there, frame[inputs], frame.y, groups="person", sample_rows=100)
    assert there.feature_importances_.tolist() == [0, pytest.approx(1), 0]
    counts = NCELMRegressor(loss="poisson", effort="fast")
    ferrelm.dask.fit(counts, frame[["x"]], frame.row, sample_rows=100)
    assert counts.predict(rows[["x"]]).sum() == pytest.approx(rows.row.sum(), rel=1e-3)
