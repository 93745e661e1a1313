import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.cross_decomposition import CCA, PLSSVD
from sklearn.exceptions import ConvergenceWarning

from ferrelm import CrossSVD
from ferrelm._warnings import PairingWarning


@pytest.fixture
def pair():
    random = np.random.default_rng(0)
    shared = random.normal(size=(3000, 3)) * [4, 2, 1]
    X, Y = (shared @ np.linalg.qr(random.normal(size=(n, 3)))[0].T for n in (12, 8))
    return X + random.normal(100, 0.3, X.shape), Y + random.normal(-5, 0.3, Y.shape)


@pytest.mark.parametrize(("method", "rtol"), [("auto", 1e-10), ("track", 1e-3), ("coupled", 5e-2)])
def test_the_triplets_are_those_of_numpy(pair, method, rtol):
    U, values, Vt = np.linalg.svd(np.cov(*pair, rowvar=False)[:12, 12:])
    svd = CrossSVD(2, method=method).fit(*pair)
    assert_allclose(svd.singular_values_, values[:2], rtol=rtol)
    found = svd.x_weights_ @ svd.y_weights_.T
    assert_allclose(found, U[:, :2] @ Vt[:2], atol=rtol)


def test_standardised_scores_are_those_of_plssvd(pair):
    X, Y = pair
    svd, reference = CrossSVD(3, standardize=True).fit(X, Y), PLSSVD(3).fit(X, Y)
    assert_allclose(svd.transform(X), reference.transform(X), atol=1e-8)
    assert_allclose(svd.transform_y(Y), reference.transform(X, Y)[1], atol=1e-8)


def test_batches_use_every_row(pair):
    svd = CrossSVD(3)
    for X, Y in zip(*(np.split(side, [1, 2, 1000, 2999]) for side in pair), strict=True):
        svd.partial_fit(X, Y)
    assert svd.n_samples_seen_ == 3000
    assert_allclose(svd.singular_values_, CrossSVD(3).fit(*pair).singular_values_, rtol=1e-10)


def test_a_missing_cell_is_named_and_changes_nothing(pair):
    X, Y = pair
    svd, spoiled = CrossSVD().fit(X, Y), X.copy()
    spoiled[2, 4] = np.nan
    with pytest.raises(ValueError, match=r"row.*column.*NaN"):
        svd.partial_fit(spoiled, Y)
    with pytest.raises(ValueError, match=r"3000.*2999"):
        svd.partial_fit(X, Y[1:])
    assert svd.n_samples_seen_ == 3000


def test_the_columns_of_y_are_matched_by_name(pair):
    X, Y = pair[0], pd.DataFrame(pair[1], columns=list("abcdefgh"))
    svd = CrossSVD().fit(X, Y)
    assert_allclose(svd.transform_y(Y[Y.columns[::-1]]), svd.transform_y(Y))


def test_a_tracker_that_is_too_narrow_warns():
    X = np.random.default_rng(0).normal(size=(2000, 60))
    with pytest.warns(ConvergenceWarning, match="working_rank"):
        CrossSVD(2, method="track", working_rank=3).fit(X, X)


@pytest.mark.parametrize(
    "rule", ["coupled", "kaiser", "renormalized", "nqc", "gradient", "hebbian"]
)
def test_every_rule_finds_several_modes_and_is_saved(pair, rule, tmp_path):
    svd = CrossSVD(3, method=rule, learning_rate=0.01).fit(*pair)
    assert_allclose(svd.singular_values_, CrossSVD(3).fit(*pair).singular_values_, rtol=5e-2)
    svd.save(tmp_path / "m")
    assert CrossSVD.load(tmp_path / "m").get_params() == svd.get_params()


def test_indexes_that_disagree_get_a_warning(pair):
    X, Y = map(pd.DataFrame, pair)
    svd = CrossSVD().fit(X, Y)
    for fit in CrossSVD().fit, svd.partial_fit:
        with pytest.warns(PairingWarning, match="another order"):
            fit(X, Y[::-1])
    days = pd.date_range("2000-01-01", periods=len(X))[::-1]
    with pytest.raises(ValueError, match="sort the rows"):
        CrossSVD(lag=1).fit(X.set_index(days), Y.set_index(days))


@pytest.mark.parametrize(
    "labels", [list("abcdefgh"), range(8), [(j // 2, j % 2) for j in range(8)]]
)
def test_columns_that_disagree_are_matched_or_refused(pair, labels):
    X, Y = pair[0], pd.DataFrame(pair[1], columns=labels)
    twice = CrossSVD().fit(X, Y).partial_fit(X, Y).singular_values_
    assert_allclose(CrossSVD().fit(X, Y).partial_fit(X, Y.iloc[:, ::-1]).singular_values_, twice)
    with pytest.raises(ValueError, match=r"y has no column|columns of y"):
        CrossSVD().fit(X, Y).partial_fit(X, Y.iloc[:, 1:])
    weights = pd.Series(np.arange(8.0), Y.columns)
    by_name, by_place = (CrossSVD(y_column_weights=w).fit(X, Y) for w in (weights[::-1], range(8)))
    assert_allclose(by_name.singular_values_, by_place.singular_values_)


def test_canonical_correlations_and_prediction_are_those_of_scikit_learn(pair):
    X, Y = pair
    scores = CCA(2, tol=1e-14, max_iter=5000).fit(X, Y).transform(X, Y)
    expected = np.corrcoef(*scores, rowvar=False).diagonal(2)
    assert_allclose(CrossSVD(2, whiten=1).fit(X, Y).singular_values_, expected, rtol=1e-6)
    svd = CrossSVD(2).partial_fit(X[:1000], Y[:1000]).partial_fit(X[1000:], Y[1000:])
    design = np.c_[svd.transform(X), np.ones(len(X))]
    assert_allclose(svd.predict(X), design @ np.linalg.lstsq(design, Y)[0])


def test_gaps_lags_and_fill_values(pair):
    X, Y = pair[0].copy(), np.roll(pair[1], 2, axis=0)
    X[:, 0], X[7, 3] = np.nan, np.nan
    svd = CrossSVD(2, missing="drop", lag=2, lags=range(-3, 4)).fit(X, Y)
    kept = np.delete(np.arange(2998), 7)
    expected = CrossSVD(2).fit(X[kept, 1:], Y[kept + 2]).singular_values_
    assert_allclose([svd.singular_values_, svd.lag_singular_values_[5]], [expected] * 2)
    assert svd.lags_[svd.lag_singular_values_[:, 0].argmax()] == 2
    assert not svd.x_weights_[0].any()
    assert np.flatnonzero(np.isnan(svd.transform(X)[:, 0])).tolist() == [7]
    X[7, 3] = -999
    with pytest.raises(ValueError, match=r"-999 .*column_4.*keep_fill_values"):
        CrossSVD().fit(X, Y)
    assert CrossSVD(keep_fill_values=True).fit(X, Y).n_samples_seen_ == 3000
    with pytest.raises(ValueError, match="permutations cannot work in one pass"):
        CrossSVD(permutations=9).partial_fit(*pair)


def test_the_year_of_both_frames_is_refused(pair):
    X, Y = (pd.DataFrame(side).add_prefix("c").assign(year=range(3000)) for side in pair)
    with pytest.raises(ValueError, match=r'"year".*index'):
        CrossSVD().fit(X, Y)
    assert CrossSVD().fit(X.set_index("year"), Y.set_index("year")).n_features_in_ == 12


def test_wide_arrays_are_read_again_until_they_are_exact():
    X, Y = np.random.default_rng(0).normal(size=(2, 1100, 2100))
    factors = [np.linalg.qr((side - side.mean(0)).T, mode="r") for side in (X, Y)]
    values = np.linalg.svd(factors[0] @ factors[1].T, compute_uv=False) / 1099
    svd = CrossSVD().fit(X, Y)
    assert (svd.route_, svd.notes_) == ("iterated", [])
    assert_allclose(svd.singular_values_, values[:3], rtol=1e-9)


def test_a_pickle_holds_only_sums_and_carries_on():
    X, Y = np.random.default_rng(0).normal(50, 10, (2, 60, 200))
    saved = pickle.dumps(CrossSVD().fit(X, Y))
    assert not any(cell.tobytes() in saved for cell in np.r_[X[:, 0], Y[:, 0]])
    whole = CrossSVD().fit(np.r_[X, Y[:5]], np.r_[Y, X[:5]]).singular_values_
    assert_allclose(pickle.loads(saved).partial_fit(Y[:5], X[:5]).singular_values_, whole)
    with pytest.raises(ValueError, match="fewer than 3 rows"):
        pickle.dumps(CrossSVD().fit(X[:2], Y[:2]))


def test_signs_can_be_kept_steady():
    a = np.random.default_rng(0).normal(size=(100, 1))
    for steady_signs, signs in (True, [1, 1]), (False, [1, -1]):
        svd = CrossSVD(forget=0.9, steady_signs=steady_signs)
        found = [svd.partial_fit(a * [tilt, -1], a).x_weights_[0, 0] for tilt in (1.1, 0.9)]
        assert np.sign(found).tolist() == signs
