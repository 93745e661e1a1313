"""One whole maximum covariance analysis: prints its seconds, its peak bytes and its first value.

The work is 5 modes with latitude weights, their scores, correlations and patterns, and 200
permutations. xeofs has no permutation test for MCA, so it is written as its users would at their
best: the fields are reduced once, and each shuffle refits only their principal components.
"""

import re
import statistics
import sys
import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
import xeofs
from eofs.examples import example_data_path

import ferrelm

MODES, SHUFFLES = 5, 200


def real() -> list[Any]:
    def winters(file: str, name: str) -> Any:
        field = xr.load_dataset(example_data_path(file), decode_times=False)[name][-50:]
        return field.squeeze(drop=True).assign_coords(time=range(1963, 2013))

    return [winters("sst_ndjfm_anom.nc", "sst"), winters("hgt_djf.nc", "z")]


def large() -> list[Any]:
    """Forty years of months at 2.5 degrees: 100 factors of falling size, of which 3 are shared."""
    random = np.random.default_rng(0)
    shared = random.normal(size=(480, 3))
    coords = {"time": range(480), "lat": np.arange(-88.75, 90, 2.5), "lon": np.arange(0, 360, 2.5)}
    fields = []
    for _ in range(2):
        factors = np.c_[shared, random.normal(size=(480, 97))] / np.arange(1, 101)
        cells = factors @ random.normal(size=(100, 72 * 144))
        for row in cells:
            row += random.normal(scale=0.1, size=len(row))
        fields.append(xr.DataArray(cells.reshape(480, 72, 144), coords))
    fields[0].values[:, 20:50, :80] = np.nan
    return fields


def with_ferrelm(x: Any, y: Any) -> float:
    svd = ferrelm.CrossSVD(MODES, use_coslat=True, permutations=SHUFFLES).fit(x, y)
    svd.transform(x), svd.transform_y(y)
    return float(svd.singular_values_[0])


def with_xeofs(x: Any, y: Any, in_numpy: bool) -> float:
    model = xeofs.cross.MCA(MODES, use_coslat=True, random_state=0).fit(x, y, "time")
    model.components(), model.scores(), model.cross_correlation_coefficients()
    model.homogeneous_patterns(), model.heterogeneous_patterns()
    values, random = model.data["singular_values"].to_numpy(), np.random.default_rng(0)
    a, b = (model.data[name].to_numpy() for name in ("input_data1", "input_data2"))
    reached = np.zeros(MODES)
    for _ in range(SHUFFLES):
        shuffled = random.permutation(b)
        if in_numpy:
            found = np.linalg.svd(a.T @ shuffled / (len(a) - 1), compute_uv=False)[:MODES]
        else:
            sides = (xr.DataArray(side, labels(side)) for side in (a, shuffled))
            again = xeofs.cross.MCA(MODES, use_pca=False, check_nans=False, compute=False)
            found = again.fit(*sides, "time").data["singular_values"].to_numpy()
        reached += found >= values
    return float(values[0])


def labels(side: Any) -> dict[str, range]:
    return {"time": range(side.shape[0]), "component": range(side.shape[1])}


def resident(field: str) -> int:
    return 1024 * int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def main(fields: str, tool: str) -> None:
    warnings.simplefilter("ignore")
    x, y = {"real": real, "large": large}[fields]()
    # Forgets the peak of making the fields.
    Path("/proc/self/clear_refs").write_text("5")
    before, start = resident("VmRSS"), time.perf_counter()
    seconds: list[float] = []
    while time.perf_counter() - start < 1.5:
        began = time.perf_counter()
        value = with_ferrelm(x, y) if tool == "ferrelm" else with_xeofs(x, y, tool == "numpy")
        seconds.append(time.perf_counter() - began)
    print(statistics.median(seconds), resident("VmHWM") - before, value)


if __name__ == "__main__":
    main(*sys.argv[1:])
