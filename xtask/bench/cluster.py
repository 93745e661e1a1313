"""The default model on two worker processes: accuracy, memory and traffic (Linux only)."""

import pickle
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import dask.array as da
import dask.dataframe as dd
import psutil
from contest import markdown, publish
from distributed import Client, LocalCluster
from updates import Table

import ferrelm.dask

#: For each table, the columns that it is sorted by in turn: its target, and a time.
SORTED = {"flights": ["late", "time_hour"], "lecturers": ["y"]}
#: The default, and so little that the first fit holds only a part of the flights.
MEMORIES = None, 100_000_000
ROWS, COLUMNS, PARTITION_ROWS = [500_000, 2_000_000, 8_000_000], 20, 100_000


@contextmanager
def workers() -> Iterator[Client]:
    local: Any = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1"}
    with LocalCluster(dashboard_address=None, **local) as cluster, Client(cluster) as client:
        yield client


def accuracy(name: str) -> Iterator[list[str]]:
    table = Table(name)
    here = {it: table.loss(table.model(memory=it).fit(table.x, table.y)) for it in MEMORIES}
    rows = table.x.assign(**{str(table.y.name): table.y})
    for column in SORTED[name]:
        parts = dd.from_pandas(rows.sort_values(column, ignore_index=True), npartitions=8)
        x, y = parts[list(table.x)], parts[table.y.name]
        with workers():
            models = [ferrelm.dask.fit(table.model(memory=it), x, y) for it in MEMORIES]
        pairs = zip(here.values(), map(table.loss, models), strict=True)
        losses = [f"{least:.4f} → {loss:.4f} ({loss / least - 1:+.1%})" for least, loss in pairs]
        yield [name, f"{len(rows):,}", column, *losses]


def peak_bytes() -> int:
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024


def costs(n_rows: int) -> list[str]:
    x = da.random.default_rng(0).random((n_rows, COLUMNS), chunks=(PARTITION_ROWS, COLUMNS))
    y = da.sin(6 * x[:, 0] * x[:, 1]) + (x[:, 2] > x[:, 3]) + x[:, 4] * 1000 % 1
    with workers() as client:
        started, before = time.perf_counter(), psutil.net_io_counters(pernic=True)["lo"]
        model = ferrelm.dask.fit(ferrelm.NCELMRegressor(effort="fast"), x, y)
        sent = psutil.net_io_counters(pernic=True)["lo"].bytes_sent - before.bytes_sent
        seconds, peak = time.perf_counter() - started, max(client.run(peak_bytes).values())
    sizes = [f"{it / 1e6:,.0f}" for it in (x.nbytes, peak, sent)]
    return [f"{n_rows:,}", *sizes, f"{len(pickle.dumps(model)) / 1e6:.1f}", f"{seconds:.0f}"]


if __name__ == "__main__":
    warnings.simplefilter("ignore", ferrelm.DriftWarning)
    header = ["table", "rows", "sorted by", "one machine → Dask", "both with 100 MB"]
    lines = [line for name in SORTED for line in accuracy(name)]
    publish("docs/dask.md", "accuracy", markdown(header, lines))
    header = ["rows", "X, MB", "worker's peak, MB", "traffic, MB", "model, MB", "seconds"]
    publish("docs/dask.md", "costs", markdown(header, map(costs, ROWS)))
