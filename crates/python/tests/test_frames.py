import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from ferrelm import ELMClassifier, ELMRegressor, NCELMClassifier


def test_a_frame_with_text_and_missing_cells_is_learned_as_it_is(customers):
    X, y = customers
    untouched = X.copy()
    model = NCELMClassifier().fit(X[:300], y[:300])
    assert model.score(X[300:], y[300:]) > 0.8
    assert model.feature_names_in_.tolist() == X.columns.tolist()
    assert set(X.columns[model.feature_importances_.argsort()[-2:]]) == {"age", "city"}
    pd.testing.assert_frame_equal(X, untouched)


@pytest.mark.parametrize(
    "convert",
    [
        lambda X: X.astype(object),
        lambda X: X.astype({"city": "category", "plan": int, "visits": float}),
        lambda X: X.convert_dtypes(),
        lambda X: X.convert_dtypes(dtype_backend="pyarrow"),
        lambda X: X.set_axis(range(len(X), 0, -1)),
    ],
)
def test_the_same_cells_in_other_types_get_the_same_predictions(customers, convert):
    X, y = customers
    model = ELMClassifier(n_neurons=30).fit(X, y)
    assert_array_equal(model.predict_proba(convert(X)), model.predict_proba(X))
    for row in (3, X["city"].isna().argmax(), X["age"].isna().argmax()):
        one = convert(X)[row : row + 1]
        assert_allclose(model.predict_proba(one)[0], model.predict_proba(X)[row], atol=1e-12)


def test_a_frame_of_numbers_is_its_array(curved):
    X, y = curved
    frame = pd.DataFrame(X, columns=list("abcd"))
    from_frame = ELMRegressor(n_neurons=20).fit(frame, pd.Series(y)).predict(frame)
    assert_allclose(from_frame, ELMRegressor(n_neurons=20).fit(X, y).predict(X), atol=1e-9)


def test_a_new_category_gets_a_prediction_and_one_warning(customers):
    X, y = customers
    model = ELMClassifier(n_neurons=20).fit(X, y)
    with pytest.warns(UserWarning, match="unseen categories.*Lima") as caught:
        assert len(model.predict(X[:5].assign(city="Lima"))) == 5
    assert [warning.filename for warning in caught] == [__file__]


def test_a_missing_number_is_filled_with_a_warning_if_training_had_none(curved):
    X, y = curved
    model = ELMRegressor(n_neurons=20).fit(X, y)
    with pytest.warns(UserWarning, match="missing where training had none"):
        filled = model.predict([[np.nan, 0.1, 0.2, 0.3]])
    assert_allclose(filled, model.predict([[X[:, 0].mean(), 0.1, 0.2, 0.3]]))


def test_that_a_number_is_missing_can_be_learned(curved):
    X, y = curved[0].copy(), np.arange(300) % 3 == 0
    X[y, 1] = np.nan
    assert ELMClassifier(n_neurons=30).fit(X[:200], y[:200]).score(X[200:], y[200:]) == 1


def test_columns_that_teach_nothing_are_left_out_with_a_note(customers):
    X, y = customers
    X = X.assign(code=[f"C{i}x" for i in range(400)], empty=np.nan)
    model = ELMClassifier(n_neurons=20).fit(X, y)
    assert "code" in " ".join(model.notes_)
    assert_array_equal(model.feature_importances_[-2:], 0)
    assert_array_equal(model.predict(X.assign(code="?", empty=1.0)), model.predict(X))


def test_a_word_among_numbers_is_an_error_that_names_its_cell(curved):
    X, y = curved
    frame = pd.DataFrame(X, columns=list("abcd")).astype(object)
    frame.loc[9, "c"] = "12..5"
    with pytest.raises(ValueError, match=r'row 10, column "c".*12\.\.5') as raised:
        ELMRegressor().fit(frame, y)
    assert "--" not in str(raised.value)


def test_frames_without_names_or_with_awkward_ones_work(customers):
    X, y = customers
    expected = ELMClassifier(n_neurons=20).fit(X, y).predict_proba(X)
    for names in (range(6), ["outcome", "a,b", " 2", "1-3", "", "OUTCOME"], list("654321")):
        renamed = X.set_axis(names, axis=1)
        model = ELMClassifier(n_neurons=20).fit(renamed, y)
        assert_array_equal(model.predict_proba(renamed), expected)


@pytest.fixture
def typed(customers):
    """With a duration, a time zone, and levels that are equal as numbers or look missing."""
    X, random = customers[0], np.random.default_rng(2)
    minutes = pd.to_timedelta(random.integers(0, 500_000, 400), "min")
    X = X.assign(
        plan=pd.Categorical(random.choice(["007", "7", "1.10", "1.1"], 400)),
        country=random.choice(["NA", "DE"], 400),
        wait=pd.to_timedelta(random.integers(0, 600, 400), "min").as_unit("s"),
        when=(pd.Timestamp("2023-01-01", tz="UTC") + minutes).tz_convert("America/Los_Angeles"),
    )
    return X, 2.0 * (X.plan == "7") + (X.country == "NA") + X.wait.dt.total_seconds() / 1e4


def test_polars_pandas_and_parquet_give_one_model(typed, cli, tmp_path):
    X, y = typed
    model = ELMRegressor(n_neurons=40).fit(X, y)
    expected = model.predict(X)
    assert model.score(X, y) > 0.95
    other = pl.from_pandas(X)
    assert_array_equal(model.predict(other), expected)
    assert_array_equal(model.predict(X.assign(wait=X.wait.dt.as_unit("ns"))), expected)
    assert_array_equal(ELMRegressor(n_neurons=40).fit(other, pl.Series(y)).predict(X), expected)
    X.assign(y=y).to_parquet(tmp_path / "rows.parquet")
    cli("fit rows.parquet --model elm --neurons 40 -o model")
    assert_array_equal(cli("predict model rows.parquet")["y"], expected)


def test_a_unit_that_goes_is_named(typed):
    X, y = typed
    model = ELMRegressor(n_neurons=10).fit(X, y)
    for name, column in (
        ("wait", X.wait.astype("int64") / 60),
        ("when", X.when.dt.tz_localize(None)),
    ):
        with pytest.raises((ValueError, UserWarning), match=f'"{name}"'):
            model.predict(X.assign(**{name: column}))


def test_a_masked_cell_is_missing(curved):
    X, y = np.ma.masked_greater(curved[0], 0.9), curved[1]
    masked, filled = (ELMRegressor(n_neurons=10).fit(x, y) for x in (X, X.filled(np.nan)))
    assert_array_equal(masked.predict(X), filled.predict(X.filled(np.nan)))
    with pytest.raises(ValueError, match="NaN"):
        masked.fit(X, np.ma.masked_greater(y, 1))
    with pytest.raises(ValueError, match="missing labels"):
        ELMClassifier().fit(X, np.ma.masked_equal(np.arange(300) % 3, 2))


def test_an_index_is_left_out_as_from_a_file_unless_it_is_asked_for(curved):
    X = pd.DataFrame(curved[0], columns=list("abcd")).assign(customer_id=np.arange(300) * 7 % 300)
    model = ELMRegressor(n_neurons=20).fit(X, curved[1])
    assert model.feature_importances_[-1] == 0
    assert 'customer_id"; numeric= or categorical= keeps it' in model.notes_[0]
    assert model.set_params(numeric=["customer_id"]).fit(X, curved[1]).feature_importances_[-1] > 0
    with pytest.raises(ValueError, match="categorical has 'nope'"):
        model.set_params(categorical=["nope"]).fit(X, curved[1])


def test_a_frame_of_flags_predicts_as_its_array(curved):
    X = pd.DataFrame(curved[0] > 0, columns=list("abcd"))
    model = ELMRegressor(n_neurons=10).fit(X, curved[1])
    assert_array_equal(model.predict(X.astype(float)), model.predict(X))


def test_free_text_is_read():
    random = np.random.default_rng(0)
    words = random.choice([f"word{i}" for i in range(200)], (600, 8))
    y = random.random(600) < 0.5
    X = pd.DataFrame({"review": [" ".join(row) for row in words] + np.where(y, " fine", " poor")})
    model = NCELMClassifier(effort="fast", text=["review"]).fit(X[:400], y[:400])
    assert model.score(X[400:], y[400:]) > 0.95


def test_a_sparse_matrix_is_never_expanded():
    random = np.random.default_rng(0)
    # As an array, it would take 4 GB.
    X = sparse.random_array((5000, 100_000), density=1e-4, format="lil", rng=random)
    y = random.random(5000) < 0.5
    X[y.nonzero()[0], 77] = 1
    model = NCELMClassifier(effort="fast").fit(X[:4000], y[:4000])
    assert model.score(X[4000:].tocsc(), y[4000:]) > 0.95
    assert model.feature_importances_.argmax() == 77
    few = X[4000:4003].tocsr()
    assert_allclose(model.predict_proba(few.toarray()), model.predict_proba(few))


def test_a_sparse_matrix_predicts_as_the_frame_of_its_numbers(curved):
    X = pd.DataFrame(curved[0].clip(0), columns=list("abcd"))
    model = ELMRegressor(n_neurons=10).fit(X, curved[1])
    with pytest.warns(UserWarning, match="feature names"):
        assert_array_equal(model.predict(sparse.coo_array(X.to_numpy())), model.predict(X))


def test_what_cannot_be_learned_from_is_named(curved):
    X, y = pd.DataFrame({"a": curved[0][:, 0], "tags": [[1]] * 300}), curved[1]
    for table in (X, pl.from_pandas(X)):
        with pytest.raises((TypeError, ValueError), match="'tags'"):
            ELMRegressor().fit(table, y)
    with pytest.raises(TypeError, match="collect"):
        ELMRegressor().fit(pl.from_pandas(X).lazy(), y)
