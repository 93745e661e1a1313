"""The model file, between Python and the command line, and pickles."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ferrelm
from ferrelm import CrossSVD, ELMClassifier, ELMRegressor, NCELMClassifier, NCELMRegressor


def test_the_command_line_predicts_as_a_model_saved_here(customers, cli, tmp_path):
    X, y = customers
    model = NCELMClassifier(n_learners=3, n_neurons=20).fit(X, y)
    model.save(tmp_path / "model")
    pd.concat([y, X[X.columns[::-1]]], axis=1).to_csv(tmp_path / "rows.csv", index=False)
    assert_array_equal(cli("predict model rows.csv")["outcome"], model.predict(X))
    printed = cli("predict model rows.csv --proba")
    assert_array_equal(printed[model.classes_], model.predict_proba(X))
    assert json.loads(cli("eval model rows.csv --json"))["accuracy"] == model.score(X, y)


def test_a_model_of_the_command_line_predicts_the_same_here(customers, cli, tmp_path):
    pd.concat(customers, axis=1).assign(w=2).to_csv(tmp_path / "rows.csv")
    cli("fit rows.csv --target outcome --weight w --ignore 1 --learners 3 --neurons 20 -o model")
    model, frame = ferrelm.load(tmp_path / "model"), pd.read_csv(tmp_path / "rows.csv")
    expected = cli("predict model rows.csv --proba")[model.classes_]
    assert type(model) is NCELMClassifier
    for rows in (frame, frame[frame.columns[::-1]], customers[0]):
        assert_array_equal(model.predict_proba(rows), expected)
    with pytest.raises(ValueError, match="no column 'city'"):
        model.predict(frame.drop(columns="city"))


def test_both_fit_the_same_model_from_the_same_cells(customers, cli, tmp_path):
    X, y = customers[0].drop(columns="plan").assign(id=range(400)), customers[1]
    pd.concat([X, y], axis=1).to_csv(tmp_path / "rows.csv", index=False)
    cli("fit rows.csv --seed 3 -o model")
    here = NCELMClassifier(random_state=3).fit(X, y)
    assert_array_equal(here.predict_proba(X), ferrelm.load(tmp_path / "model").predict_proba(X))


def test_arrays_and_tables_without_a_header_match_by_position(curved, cli, tmp_path):
    X, y = curved
    np.save(tmp_path / "x.npy", X)
    np.save(tmp_path / "rows.npy", np.column_stack([X, y]))
    here = ELMRegressor(n_neurons=20).fit(X, y)
    here.save(tmp_path / "here")
    assert_array_equal(cli("predict here x.npy")["target"], here.predict(X))
    cli("fit rows.npy --model elm --neurons 20 -o there")
    there = ELMRegressor.load(tmp_path / "there")
    assert_array_equal(cli("predict there x.npy").iloc[:, 0], there.predict(X))


def test_learning_carries_on_in_either_place(curved, cli, tmp_path):
    X, y = pd.DataFrame(curved[0], columns=list("abcd")), pd.Series(curved[1], name="y")
    model = NCELMRegressor(n_learners=2, n_neurons=15, precision="f64")
    model.partial_fit(X[:100], y[:100]).save(tmp_path / "first")
    pd.concat([X, y], axis=1)[100:200].to_csv(tmp_path / "more.csv", index=False)
    cli("update first more.csv -o second")
    carried = ferrelm.load(tmp_path / "second").partial_fit(X[200:], y[200:])
    assert carried.n_samples_seen_ == 300
    assert_allclose(carried.predict(X), model.partial_fit(X[100:], y[100:]).predict(X), atol=1e-8)


def test_an_svd_goes_both_ways(curved, cli, tmp_path):
    X = pd.DataFrame(curved[0], columns=list("abcd"))
    Y = pd.DataFrame({"p": X["a"] + X["b"], "q": X["c"] * 2 + curved[1]})
    X.to_csv(tmp_path / "x.csv", index=False)
    Y.to_csv(tmp_path / "y.csv", index=False)
    here = CrossSVD(2, standardize=True).fit(X, Y)
    here.save(tmp_path / "here")
    assert_allclose(cli("transform here x.csv --side x"), here.transform(X), atol=1e-14)
    cli("svd x.csv y.csv -k 2 --standardize -o there")
    there = CrossSVD.load(tmp_path / "there")
    assert there.get_params() == here.get_params()
    assert_allclose(cli("transform there y.csv --side y"), there.transform_y(Y), atol=1e-14)
    assert_allclose(there.transform(X[list("dcba")]), here.transform(X), atol=1e-12)


@pytest.mark.parametrize(
    "classes", [[10, 2, -1], [1.0, 2.0], [False, True], ["é", "É", "NA", " x"]]
)
def test_labels_come_back_from_a_file_as_they_were(curved, classes, tmp_path):
    X, y = curved[0], np.resize(classes, 300)
    model = ELMClassifier(n_neurons=10).fit(X, y)
    model.save(tmp_path / "model")
    loaded = ferrelm.load(tmp_path / "model")
    assert repr(loaded.predict(X).tolist()) == repr(model.predict(X).tolist())


def test_a_wrong_file_is_refused_by_name(curved, tmp_path):
    path = tmp_path / "model"
    with pytest.raises(FileNotFoundError, match="model"):
        ferrelm.load(path)
    model = ELMRegressor(n_neurons=5).fit(*curved)
    with pytest.raises(FileNotFoundError, match="nowhere"):
        model.save(tmp_path / "nowhere" / "model")
    model.save(path)
    with pytest.raises(ValueError, match="ELMRegressor, not ELMClassifier"):
        ELMClassifier.load(path)
    for content in (path.read_bytes()[:-9], b"a,b\n1,2\n", b""):
        path.write_bytes(content)
        with pytest.raises(ValueError, match="model: "):
            ferrelm.load(path)


def test_a_pickle_predicts_and_carries_on_as_the_original(customers):
    X, y = customers
    model = NCELMClassifier(n_learners=2, n_neurons=15, resumable=True).fit(X[:300], y[:300])
    copy = pickle.loads(pickle.dumps(model))
    assert copy.report_ == model.report_
    for each in (model, copy):
        each.partial_fit(X[300:], y[300:])
    assert_array_equal(copy.predict_proba(X), model.predict_proba(X))


@pytest.mark.parametrize("labels", [["1", "2"], [1, 2], ["False", "True"], [0.0, 1.0]])
def test_a_loaded_estimator_is_the_saved_one(customers, labels, tmp_path):
    X, y = customers[0].assign(same=1.0), np.where(customers[1] == "left", *labels)
    saved = NCELMClassifier(n_learners=2, n_neurons=9, class_weight={labels[0]: 2}, numeric=["age"])
    saved.fit(X, y).save(tmp_path / "model")
    loaded = ferrelm.load(tmp_path / "model")
    assert loaded.get_params() == saved.get_params()
    del saved.ensemble_[0]["seconds"]
    for name in (name for name in vars(saved) if name.endswith("_")):
        assert repr(getattr(loaded, name)) == repr(getattr(saved, name)), name
    assert_array_equal(loaded.predict(X), saved.predict(X), strict=True)


def test_a_note_that_quotes_a_cell_is_neither_saved_nor_pickled(tmp_path):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 2)), columns=["pay", "x"])
    X, y = X.assign(same=1.0), X.x.copy()
    X.loc[0, "pay"], y[1] = 987654.0, 123456.0
    model = NCELMRegressor(effort="fast").fit(X, y)
    model.save(tmp_path / "model")
    pickled = pickle.dumps(model)
    for quote in ("9.877e5", "123500"):
        assert quote in " ".join(model.notes_)
        assert quote.encode() not in pickled + (tmp_path / "model").read_bytes()
    for copy in (ferrelm.load(tmp_path / "model"), pickle.loads(pickled)):
        assert "same" in " ".join(copy.notes_)


def test_a_loaded_regressor_keeps_the_shape_of_y(curved, tmp_path):
    ELMRegressor(n_neurons=5).fit(curved[0], curved[1][:, np.newaxis]).save(tmp_path / "model")
    assert ferrelm.load(tmp_path / "model").predict(curved[0]).shape == (300, 1)
