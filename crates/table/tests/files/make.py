"""Writes the binary fixtures with NumPy and pyarrow, against which the readers are tested."""

import datetime
import decimal
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

here = Path(__file__).parent
matrix = np.array([[1.5, -2.0, np.nan], [4.0, 0.25, 6.0]])
np.save(here / "f8.npy", matrix)
np.save(here / "fortran-big-f4.npy", np.asfortranarray(matrix.astype(">f4")))
np.save(here / "f2.npy", matrix.astype("f2"))
np.save(here / "images-i2.npy", np.arange(-4, 4, dtype="i2").reshape(2, 2, 2))
np.save(
    here / "records.npy",
    np.array([(200, "né", True)], dtype=[("n", "u1"), ("s", "U3"), ("b", "?")]),
)
np.save(here / "objects.npy", np.array([None]))

noon = datetime.datetime.fromisoformat("2024-01-31T12:30")
table = pa.table(
    {
        "x": [1.5, None, 3.0],
        "n": pa.array([4_000_000_000, 2, None], pa.uint32()),
        "s": pa.array(["a", None, "né"]).dictionary_encode(),
        "b": [True, False, None],
        "price": pa.array([decimal.Decimal("-1.10"), None, decimal.Decimal("2.25")]),
        "day": [noon.date(), None, None],
        "at": pa.array([noon, None, None], pa.timestamp("ns")),
    }
)
for codec in ["snappy", "gzip", "zstd", "lz4"]:
    # Spark writes timestamps as 96-bit integers.
    spark = codec == "gzip"
    pq.write_table(
        table,
        here / f"{codec}.parquet",
        compression=codec,
        row_group_size=2,
        use_deprecated_int96_timestamps=spark,
        store_schema=False,
        write_statistics=False,
    )
pq.write_table(pa.table({"v": [[1, 2]]}), here / "lists.parquet", store_schema=False)
