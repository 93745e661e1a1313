"""CrossSVD on the sea temperatures and the heights that eofs ships, against xeofs."""

import json
import os
import subprocess
import warnings
from functools import partial

import numpy as np
import pytest
import xarray as xr
import xeofs
from eofs.examples import example_data_path
from numpy.testing import assert_allclose
from sklearn.utils.extmath import randomized_svd

import ferrelm
from ferrelm import CrossSVD
from ferrelm._warnings import PairingWarning

pytestmark = pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")


@pytest.fixture(scope="module")
def fields():
    def winters(file, name):
        field = xr.load_dataset(example_data_path(file), decode_times=False)[name][-50:]
        # xeofs takes the cosines in the latitudes' own precision.
        latitude = field.latitude.astype(float)
        return field.squeeze(drop=True).assign_coords(time=range(1963, 2013), latitude=latitude)

    return winters("sst_ndjfm_anom.nc", "sst"), winters("hgt_djf.nc", "z")


def reference(fields, **options):
    options = {"use_pca": False, "solver": "full", "alpha": 1.0, "random_state": 0} | options
    with warnings.catch_warnings(action="ignore"):
        return xeofs.cross.CPCCA(n_modes=4, use_coslat=True, **options).fit(*fields, dim="time")


def assert_same(found, expected, signs, atol):
    for ours, theirs in zip(found, expected, strict=True):
        xr.testing.assert_allclose(ours * signs, theirs.transpose(*ours.dims), rtol=0, atol=atol)


def signs_of(svd, model, sst):
    return np.sign((svd.transform(sst) * model.scores()[0]).sum("time"))


@pytest.mark.parametrize("standardize", [False, True])
def test_the_analysis_equals_that_of_xeofs(fields, standardize):
    sst, z = fields
    svd = CrossSVD(4, use_coslat=True, standardize=standardize).fit(sst, z)
    model = reference(fields, standardize=standardize)
    # xeofs divides by N where it standardises or correlates, and by N - 1 elsewhere.
    ratio, signs = 50 / 49, signs_of(svd, model, sst)
    inflation = ratio if standardize else 1
    assert_allclose(svd.singular_values_ * inflation, model.data["singular_values"], rtol=1e-9)
    assert_allclose(svd.squared_covariance_fractions_, model.squared_covariance_fraction(), 1e-8)
    assert_allclose(svd.score_correlations_ * ratio, model.cross_correlation_coefficients(), 1e-9)
    assert_same([svd.x_weights_, svd.y_weights_], model.components(), signs, 1e-9)
    assert_same(
        [svd.transform(sst), svd.transform_y(z)], model.scores(), signs * inflation**0.5, 1e-7
    )
    assert_same(
        [svd.x_homogeneous_, svd.y_homogeneous_], model.homogeneous_patterns()[0], signs, 1e-7
    )
    assert_same(
        [svd.x_heterogeneous_, svd.y_heterogeneous_], model.heterogeneous_patterns()[0], signs, 1e-7
    )
    assert svd.route_ == "rows"
    assert "90 columns" in svd.notes_[0]


@pytest.mark.parametrize("whiten", [0.0, 0.5, 1.0])
def test_whitening_and_varimax_equal_those_of_xeofs(fields, whiten, monkeypatch):
    # xeofs's PCA is randomised, whatever its solver and seed. A sketch of every row makes it exact.
    exact = partial(randomized_svd, n_oversamples=50)
    monkeypatch.setattr("xeofs.linalg._numpy._svd.randomized_svd", exact)
    sst, z = fields
    options = {"use_coslat": True, "whiten": whiten, "pca": 8}
    model = reference(fields, alpha=1 - whiten, use_pca=True, n_pca_modes=8)
    svd = CrossSVD(4, **options).fit(sst, z)
    inflation = (50 / 49) ** whiten
    assert_allclose(svd.singular_values_ * inflation, model.data["singular_values"], rtol=1e-4)

    model = xeofs.cross.CPCCARotator(n_modes=4, rtol=1e-14).fit(model)
    svd = CrossSVD(4, rotate="varimax", **options).fit(sst, z)
    assert_allclose(
        svd.singular_values_ * inflation, model.data["squared_covariance"] ** 0.5, rtol=1e-3
    )
    unit = [p / np.sqrt((p**2).sum(["latitude", "longitude"])) for p in model.components()]
    assert_same([svd.x_weights_, svd.y_weights_], unit, signs_of(svd, model, sst), 1e-3)


def test_a_field_is_matched_by_its_coordinates(fields):
    sst, z = fields
    svd = CrossSVD(2, detrend=True).fit(sst, z)
    backwards = slice(None, None, -1)
    turned = CrossSVD(2, detrend=True).fit(sst.T, z.isel(time=backwards))
    assert_allclose(turned.singular_values_, svd.singular_values_)
    some = sst.isel(latitude=backwards, time=[30, 7]).T
    xr.testing.assert_allclose(svd.transform(some), svd.transform(sst).isel(time=[30, 7]))
    assert svd.predict(sst.isel(time=3)).shape == (1, *z.shape[1:])
    with pytest.raises(ValueError, match=r"longitude = 117\.5"):
        svd.transform(sst.isel(longitude=slice(1, None)))
    with pytest.raises(ValueError, match="start="):
        svd.transform(sst.assign_coords(time=sst.time + 50))
    with pytest.raises(ValueError, match="same samples"):
        svd.fit(sst, z[1:])
    with pytest.warns(PairingWarning):
        svd.fit(sst, z.assign_coords(time=z.time + 1))


def test_datasets_indices_and_weights_by_coordinate(fields):
    sst, z = fields
    index = sst.sel(latitude=2.5, longitude=222.5, drop=True)
    both = xr.Dataset({"low": z, "high": 2 * z})
    svd = CrossSVD(use_coslat=True).fit(both, index)
    weights = np.sqrt(np.cos(np.deg2rad(z.latitude)))[::-1]
    alone = CrossSVD(x_column_weights=weights).fit(z, index)
    assert_allclose(svd.singular_values_, 5**0.5 * alone.singular_values_)
    xr.testing.assert_allclose(svd.x_homogeneous_["high"], alone.x_homogeneous_)
    assert svd.predict(both).dims == ("time",)
    with pytest.raises(ValueError, match="latitude"):
        svd.fit(z.to_numpy()[:, 0], index)


def test_the_command_line_agrees_and_reads_the_model(fields, tmp_path):
    sst, z = fields
    svd = CrossSVD(detrend=True, permutations=99).fit(sst, z)
    for field in fields:
        table = field.stack(cell=["latitude", "longitude"]).to_pandas()
        table.columns = [f"{field.name}_{lat}_{lon}" for lat, lon in table.columns]
        table.to_csv(tmp_path / f"{field.name}.csv")
    line = "svd sst.csv z.csv --key time --detrend --permutations 99 --json -o m"
    out = subprocess.check_output([os.environ["FERRELM_BINARY"], *line.split()], cwd=tmp_path)
    assert json.loads(out)["p_values"] == svd.p_values_.tolist()
    xr.testing.assert_allclose(ferrelm.load(tmp_path / "m").transform(sst), svd.transform(sst))
