import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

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
