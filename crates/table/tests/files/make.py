"""Writes the binary fixtures with other libraries, against which the readers are tested."""

import datetime
import decimal
import shutil
import uuid
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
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

spans = [datetime.timedelta(minutes=90), datetime.timedelta(days=-1)]
instants = [noon.replace(tzinfo=datetime.timezone(datetime.timedelta(hours=2))), None]
typed = {
    "s": pa.array(spans, pa.duration("s")),
    "ns": pa.array(spans, pa.duration("ns")),
    "zoned": pa.array(instants, pa.timestamp("ms", "+02:00")),
    "clock": [noon.time(), None],
    "end": [datetime.date.max, datetime.date.min],
    "country": ["NA", None],
    "level": pa.array(["1.1", "1.10"]).dictionary_encode(),
    "wide": pa.array([decimal.Decimal(7), decimal.Decimal("-0.5")], pa.decimal256(76, 38)),
    "big": pa.array([decimal.Decimal(10**19 + 1), None], pa.decimal128(38, 0)),
    "key": pa.array([uuid.UUID(int=255 << 120).bytes, None], pa.uuid()),
}
pq.write_table(pa.table(typed), here / "typed.parquet", write_statistics=False)
far = pa.table({"at": pa.array([datetime.datetime.max, noon], pa.timestamp("us"))})
far = far.replace_schema_metadata({"org.apache.spark.version": "3.5.0"})
pq.write_table(far, here / "spark.parquet", use_deprecated_int96_timestamps=True)

line = pd.DataFrame({"x": [1.25, 2.5, 4.0], "y": [0.5, 1.5, 2.0]})
line.set_index(pd.date_range("2024-01-01", periods=3, name="day")).to_parquet(
    here / "indexed.parquet", compression=None, write_page_checksum=True, write_statistics=False
)
faulty = pa.table({"tags": [[1], [], None], "ratio": [1.0, np.inf, 2.0], **line})
pq.write_table(faulty, here / "faulty.parquet", store_schema=False)
shutil.rmtree(here / "parts", ignore_errors=True)
parts = pa.table({**line, "shop": ["a b", None, "a b"], "month": [10, 1, 9]})
pq.write_to_dataset(
    parts, here / "parts", ["shop", "month"], basename_template="{i}.parquet", store_schema=False
)

book = openpyxl.Workbook()
book.active.title = "Empty"
sales = book.create_sheet("Sales")
for row in [
    [],
    [None, "Sales by day"],
    [],
    [None, "day", "shop,\nname", "open", "wait", "at", "sold"],
    [None, noon.date(), 'the "One"', True, spans[0], noon.time(), 0.1],
    [],
    [None, noon, "007", False, datetime.timedelta(hours=26), None, 1e16],
]:
    sales.append(row)
other = book.create_sheet("Other")
for row in [["a", "b"], [1, 2], [3, 4], [5, "#DIV/0!"], [6, 7.5]]:
    other.append(row)
cover = book.create_sheet("Cover", 0)
cover.append(["Prepared by", "Accounts"])
commas = book.create_sheet("Commas")
for row in [["a", "b"], ["1,5", 2.25], ["1.234", 0.125]]:
    commas.append(row)
book.save(here / "book.xlsx")
