"""The peak memory of Dask's workers as rows grow, on a new cluster each time (Linux only)."""

import time
from pathlib import Path

import dask.array as da
from distributed import Client, LocalCluster

import ferrelm.dask
from ferrelm import NCELMRegressor

ROWS = [500_000, 2_000_000, 8_000_000]
COLUMNS = 50
PARTITION_ROWS = 50_000


def peak_megabytes() -> float:
    status = Path("/proc/self/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


def measure(n_rows: int) -> None:
    X = da.random.default_rng(0).random((n_rows, COLUMNS), chunks=(PARTITION_ROWS, COLUMNS))
    model = NCELMRegressor(n_learners=4, n_neurons=50)
    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        Client(cluster) as client,
    ):
        start = time.perf_counter()
        ferrelm.dask.fit(model, X, X[:, 0] * X[:, 1])
        seconds, peak = time.perf_counter() - start, max(client.run(peak_megabytes).values())
    print(f"| {n_rows:,} | {X.nbytes / 1e6:,.0f} | {peak:.0f} | {seconds:.1f} |", flush=True)


if __name__ == "__main__":
    print("| rows | X, MB | worker's peak, MB | seconds |\n|---|---|---|---|")
    for n_rows in ROWS:
        measure(n_rows)
