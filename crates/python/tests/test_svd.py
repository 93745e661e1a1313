import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.cross_decomposition import PLSSVD
from sklearn.exceptions import ConvergenceWarning

from ferrelm import CrossSVD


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
