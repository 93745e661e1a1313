"""Values, labels and rows mean the same however Python holds them, and in any thread."""

from concurrent.futures import ThreadPoolExecutor

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import ferrelm
import ferrelm.dask
from ferrelm import CrossSVD, ELMClassifier, ELMRegressor, NCELMRegressor

SMALL = {"n_neurons": 20, "effort": "fast"}


def test_durations_are_seconds_in_any_unit(curved):
    X, _ = curved
    spans = pd.Series(pd.to_timedelta(1 + np.arange(300) % 3, "D"))
    model = NCELMRegressor(**SMALL).fit(X, spans.dt.days, exposure=spans.astype("m8[s]"))
    assert_allclose(model.predict(X, exposure=spans.astype("m8[ns]")), spans.dt.days, rtol=0.01)
    assert_allclose(ELMRegressor(**SMALL).fit(X, spans).predict(X).mean(), 2 * 86400, rtol=0.01)
    with pytest.raises(ValueError, match="NaN"):
        ELMRegressor(**SMALL).fit(X, spans.where(spans.index != 7))


@pytest.mark.parametrize("kind", ["S", object])
def test_labels_of_bytes_and_a_range_of_columns_are_saved(kind, labelled, tmp_path):
    X, y = labelled
    X[:, 0], y = X[:, 0] > 0, y.astype("S").astype(kind)
    model = ELMClassifier(categorical=range(1), **SMALL).fit(X, y)
    model.save(tmp_path / "m")
    loaded = ferrelm.load(tmp_path / "m")
    assert loaded.predict(X).tolist() == model.predict(X).tolist()
    assert_array_equal(clone(loaded).fit(X, y).predict_proba(X), model.predict_proba(X))


def test_two_spellings_of_a_class_are_refused(curved):
    with pytest.raises(ValueError, match="one class in several spellings"):
        ELMClassifier(**SMALL).fit(curved[0], ["Yes", "yes", "No"] * 100)


def test_an_infinite_input_is_the_largest(curved):
    X, _ = curved
    y = np.minimum(X[:, 0], 0.8)
    X[X[:, 0] > 0.8, 0] = np.inf
    assert NCELMRegressor(effort="fast").fit(X, y).score(X, y) > 0.99


@pytest.mark.parametrize("model", [ELMRegressor(n_neurons=50), CrossSVD(1)])
def test_partial_fit_keeps_the_rows_of_every_thread(model, curved):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: model.partial_fit(*curved), range(40)))
    assert model.n_samples_seen_ == 40 * 300


def test_dask_pairs_rows_after_a_merge_or_refuses(curved):
    frame = pd.DataFrame(curved[0]).add_prefix("x").assign(k=np.arange(300) * 7 % 30)
    keys = dd.from_pandas(pd.DataFrame({"k": range(30)}), 6)
    joined = dd.from_pandas(frame.assign(y=frame.x0), 6).merge(keys, on="k")
    X, y = joined[["x0", "x1"]], joined.y
    model = ferrelm.dask.fit(ELMRegressor(**SMALL), X, y)
    assert model.score(frame[["x0", "x1"]], frame.x0) > 0.99
    with pytest.raises(ValueError, match="shuffled apart"):
        ferrelm.dask.fit(ELMRegressor(**SMALL), X.values, y.values)


def test_lazy_labels_can_be_written_to_parquet(labelled, tmp_path):
    X, y = pd.DataFrame(labelled[0]).add_prefix("x"), pd.Series(labelled[1])
    model, frame = ELMClassifier(**SMALL).fit(X, y), dd.from_pandas(X, 3)
    frame.assign(label=ferrelm.dask.predict(model, frame)).to_parquet(tmp_path / "out")
    assert pd.read_parquet(tmp_path / "out").label.tolist() == model.predict(X).tolist()
