"""Fields follow the CF conventions, and dated rows keep their place in time."""

import json
import os
import subprocess

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose

import ferrelm
from ferrelm import CrossSVD

MONTHS = pd.date_range("1990-01-01", periods=240, freq="MS")


def frames(index):
    random = np.random.default_rng(0)
    return [pd.DataFrame(random.normal(size=(len(index), 3)), index).add_prefix(s) for s in "xy"]


def fields():
    random, degrees = np.random.default_rng(0), [0.1, 30.1, 60.1]
    coords = {"time": MONTHS, "lat": degrees, "lon": degrees}
    return [xr.DataArray(random.normal(size=(240, 3, 3)), coords, list(coords), s) for s in "xy"]


def values(x, y, **options):
    return CrossSVD(2, **options).fit(x, y).singular_values_


def by_numpy(x, y):
    return np.linalg.svd(np.cov(x.T, y.T)[:3, 3:])[1][:2]


@pytest.mark.parametrize("lag", [1, 2, -1, 12])
@pytest.mark.parametrize("kept", [MONTHS.month.isin([12, 1, 2]), np.arange(240) % 50 != 20])
def test_a_lag_counts_months_and_not_rows(lag, kept, cli, tmp_path):
    x, y = frames(MONTHS[kept])
    both = x.join(y.shift(-lag, "MS"), how="inner")
    expected = by_numpy(both[x.columns], both[y.columns])
    assert_allclose(values(x, y, lag=lag), expected)
    assert_allclose(values(x.to_period("M"), y.to_period("M"), lag=lag), expected)
    assert_allclose(
        values(*(it.set_axis(it.index.strftime("%b-%y")) for it in (x, y)), lag=lag), expected
    )
    x.to_csv(tmp_path / "x.csv", index_label="date", date_format="%d/%m/%Y")
    y.to_csv(tmp_path / "y.csv", index_label="date", date_format="%d/%m/%Y")
    for pairing in ("--key date --date-order dmy", "--ignore date"):
        found = json.loads(cli(f"svd x.csv y.csv {pairing} --lag={lag} -k 2 --json"))
        assert_allclose(found["singular_values"], expected)


def test_a_pipe_pairs_no_rows_across_a_summer(cli):
    x, y = frames(MONTHS[MONTHS.month.isin([12, 1, 2])])
    both = x.join(y.shift(-1, "MS"), how="inner")
    options = "svd - --x 2-4 --y 5-7 --lag 1 -k 2 --json"
    line = [os.environ["FERRELM_BINARY"], *options.split()]
    printed = subprocess.check_output(line, input=x.join(y).to_csv(index_label="date"), text=True)
    expected = by_numpy(both[x.columns], both[y.columns])
    assert_allclose(json.loads(printed)["singular_values"], expected)


def test_a_lag_on_rows_that_are_newest_first_is_refused():
    with pytest.raises(ValueError, match="sort the rows"):
        values(*frames(MONTHS[::-1]), lag=1)


def test_a_weekend_is_no_gap():
    x, y = frames(pd.bdate_range("2024-01-01", periods=100))
    assert_allclose(values(x, y, lag=1), by_numpy(x[:-1], y[1:]))


@pytest.mark.parametrize(
    ("kept", "period"),
    [
        (np.arange(240) != 20, 12),
        (MONTHS.month.isin([11, 12, 1, 2, 3]), 12),
        (MONTHS.month.isin([11, 12, 1, 2, 3]), 5),
    ],
)
def test_a_cycle_keeps_its_months_across_gaps(kept, period, tmp_path):
    x, y = frames(MONTHS[kept])
    anomalies = [side - side.groupby(side.index.month).transform("mean") for side in (x, y)]
    model = CrossSVD(2, period=period).fit(x, y)
    assert_allclose(model.singular_values_, by_numpy(*anomalies))
    model.save(tmp_path / "m")
    for scores in (
        model.transform(x),
        ferrelm.load(tmp_path / "m").transform(x.reset_index(drop=True)),
    ):
        assert_allclose(scores, anomalies[0] @ model.x_weights_, atol=1e-12)


def test_a_time_axis_and_a_latitude_are_known_by_their_attributes():
    x, y = fields()
    expected = values(x, y, use_coslat=True)
    modelled = xr.date_range("1990-01-01", periods=240, freq="MS", calendar="360_day")
    for axis in (modelled, ("time", np.arange(240) * 30.0, {"units": "days since 1990-01-01"})):
        coords = {"time": axis, "lat": x.lat.assign_attrs(units="degreeN")}
        moved = [it.assign_coords(coords).rename(time="t", lat="j") for it in (x, y)]
        assert_allclose(
            values(*(it.transpose("j", ...) for it in moved), use_coslat=True), expected
        )


def test_cells_are_matched_by_their_coordinates_after_loading(tmp_path):
    x, y = fields()
    model = CrossSVD(2).fit(x, y)
    model.save(tmp_path / "m")
    turned = x.assign_coords(lat=x.lat.astype("float32").astype(float)).transpose("lon", "lat", ...)
    for fitted in (model, ferrelm.load(tmp_path / "m")):
        assert_allclose(fitted.transform(turned), model.transform(x))


def test_land_needs_no_weight_and_a_complex_field_is_refused():
    x, y = fields()
    sea, areas = x.where(x.lon > 1), xr.ones_like(x[0]).where(x.lon > 1).drop_vars("time")
    assert_allclose(values(sea, y, x_column_weights=areas), values(sea, y))
    for field in (x * 1j, (x * 1j).to_dataset().assign(real=x)):
        with pytest.raises(ValueError, match="Complex"):
            values(field, y)
