"""A table in another format, written by the usual libraries, reads as its CSV file does."""

import json
import os
import struct
import subprocess
import zipfile
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

LINE = pd.DataFrame({"a": np.arange(60) * 7 % 11 + 0.5, "y": np.arange(60) * 5 % 13 + 0.25})


@pytest.fixture
def cells(cli, tmp_path):
    """The cells of a column of a file, as they were read."""
    LINE.to_csv(tmp_path / "line.csv", index=False)
    cli("fit line.csv --learners 1 --neurons 5 --effort fast -o line.model")
    return lambda name, column: cli(f"predict line.model {name} --keep {column}")[column].tolist()


@pytest.fixture
def refusal(cli, tmp_path):
    def run(name):
        line = [os.environ["FERRELM_BINARY"], "fit", name]
        done = subprocess.run(line, cwd=tmp_path, capture_output=True, encoding="utf-8")
        assert done.returncode == 1, done.stdout
        return done.stderr

    return run


def sheet(path, first, number_format="General"):
    book = openpyxl.Workbook()
    book.active.append(["v", *LINE])
    for value, row in zip(first, LINE.values, strict=True):
        book.active.append([value, *row])
        book.active.cell(book.active.max_row, 1).number_format = number_format
    book.save(path)
    return book


def test_a_merged_cell_is_the_value_of_each_of_its_rows(cells, tmp_path):
    frame = LINE.assign(v=[f"area {i // 20}" for i in range(60)], k=[f"k{i}" for i in range(60)])
    frame.set_index(["v", "k"]).to_excel(tmp_path / "d.xlsx")
    assert cells("d.xlsx", "v") == frame.v.tolist()


def test_open_document_has_merged_cells_and_times_of_day(cells, tmp_path):
    def cell(kind, value, more=""):
        name = {"float": "value", "time": "time-value", "string": "string-value"}[kind]
        return f'<table:table-cell office:value-type="{kind}" office:{name}="{value}" {more}/>'

    rows = ["".join(cell("string", name) for name in ("v", "at", "a", "y"))]
    for i, (a, y) in enumerate(LINE.values):
        merged = cell("string", f"g{i}", 'table:number-rows-spanned="30"')
        first = "<table:covered-table-cell/>" if i % 30 else merged
        rows.append(first + cell("time", f"PT12H{i:02}M00S") + cell("float", a) + cell("float", y))
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    with zipfile.ZipFile(tmp_path / "d.ods", "w") as ods:
        ods.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        ods.writestr("META-INF/manifest.xml", "<manifest:manifest></manifest:manifest>")
        ods.writestr("content.xml", f'<table:table table:name="s">{body}</table:table>')
    assert cells("d.ods", "v") == ["g0"] * 30 + ["g30"] * 30
    assert cells("d.ods", "at") == [f"12:{i:02}:00" for i in range(60)]


def test_a_cell_is_what_its_format_shows(cells, tmp_path):
    sheet(tmp_path / "rates.xlsx", np.arange(60) / 100, "0%")
    assert cells("rates.xlsx", "v") == [f"{i}%" for i in range(60)]
    sheet(tmp_path / "times.xlsx", np.arange(60) / 24, "h:mm")
    assert cells("times.xlsx", "v") == [f"{i % 24:02}:00:00" for i in range(60)]


def test_a_sheet_that_cannot_be_read_right_is_refused(refusal, cli, tmp_path):
    sheet(tmp_path / "formula.xlsx", [1.5] * 30 + ["=B2*2"] * 30)
    assert 'row 32, column "v": the formula has no saved value' in refusal("formula.xlsx")
    cli("fit formula.xlsx --ignore v --learners 1 --neurons 5")
    sheet(tmp_path / "comma.xlsx", [f"{i + 1},051" for i in range(60)])
    assert "--decimal" in refusal("comma.xlsx")
    book = sheet(tmp_path / "stray.xlsx", LINE.a)
    book.active["XFD1048576"] = "x"
    book.save(tmp_path / "stray.xlsx")
    assert "stray cells" in refusal("stray.xlsx")


@pytest.mark.parametrize("frequency", ["Y", "Y-JUN", "Q", "Q-MAR", "M", "W", "W-WED", "D"])
def test_a_period_is_the_day_on_which_it_starts(frequency, cells, tmp_path):
    periods = pd.period_range("1960-03-07", periods=60, freq=frequency)
    LINE.assign(v=periods).to_parquet(tmp_path / "d.parquet")
    assert cells("d.parquet", "v") == periods.start_time.strftime("%F").tolist()


def test_long_codes_keep_their_digits_in_every_format(cli, tmp_path):
    codes = [1_234_567_890_123_456_001 + i % 4 for i in range(60)]
    frame = pl.DataFrame({"v": codes, "y": LINE.y})
    frame.write_csv(tmp_path / "d.csv")
    frame.write_parquet(tmp_path / "int64")
    frame.cast({"v": pl.Int128}).write_parquet(tmp_path / "int128")
    pq.write_table(pa.table({"v": map(Decimal, codes), "y": LINE.y}), tmp_path / "decimal")
    np.save(tmp_path / "d.npy", frame.to_pandas().to_records(index=False))
    cli("fit d.csv --learners 1 --neurons 5 -o m")
    expected = cli("predict m d.csv").y
    assert expected.nunique() == 4
    for name in ("int64", "int128", "decimal", "d.npy"):
        assert cli(f"predict m {name}").y.equals(expected), name


def test_a_record_array_may_be_aligned_and_have_accents(cells, tmp_path):
    kind = np.dtype([("größe", "i1"), ("a", "f8"), ("half", "f2"), ("y", "f8")], align=True)
    rows = np.array([(i, a, i / 4, y) for i, (a, y) in enumerate(LINE.values)], kind)
    np.save(tmp_path / "d.npy", rows)
    assert cells("d.npy", "größe") == list(range(60))
    assert cells("d.npy", "half") == [i / 4 for i in range(60)]


def test_an_arff_date_follows_its_pattern(cells, tmp_path):
    for pattern, cell, expected in [
        ("dd/MM/yy", "15/02/62", "1962-02-15"),
        ("EEE MMM dd HH:mm:ss zzz yyyy", "Wed Jan 01 07:00:00 CET 2020", "2020-01-01T07:00:00+01"),
        ("yyyy-MM-dd HH:mm:ss,SSS", "2020-01-01 07:00:00,250", "2020-01-01T07:00:00.25"),
    ]:
        names = f'@attribute v date "{pattern}"\n@attribute a numeric\n@attribute y numeric'
        (tmp_path / "d.arff").write_text(f'@relation r\n{names}\n@data\n"{cell}",1,2\n')
        assert cells("d.arff", "v")[0].startswith(expected)


@pytest.mark.parametrize(
    ("marker", "kind"),
    [
        ("lake/t/_delta_log/0.json", "Delta"),
        ("lake/t/metadata/00002-5b0e.metadata.json", "Iceberg"),
        ("lake/t/.hoodie/hoodie.properties", "Hudi"),
    ],
)
def test_a_table_with_a_log_is_refused_from_any_folder(marker, kind, refusal, tmp_path):
    (tmp_path / "lake/t/data").mkdir(parents=True)
    LINE.to_parquet(tmp_path / "lake/t/data/0.parquet")
    (tmp_path / marker).parent.mkdir()
    (tmp_path / marker).touch()
    for folder in ("lake", "lake/t", "lake/t/data"):
        assert kind in refusal(folder)


def test_a_folder_has_its_types_from_any_file_and_no_key_as_its_target(cli, tmp_path):
    frame = pl.from_pandas(LINE).with_columns(part=pl.Series(["u", "v"] * 30))
    frame.write_parquet(tmp_path / "keyed", partition_by="part")
    assert json.loads(cli("fit keyed --neurons 5 --json"))["targets"] == ["y"]
    (tmp_path / "d").mkdir()
    LINE.assign(wait=None)[["wait", "y"]].to_parquet(tmp_path / "d/0.parquet")
    LINE.assign(wait=pd.to_timedelta(LINE.a, "h"))[["wait", "y"]].to_parquet(
        tmp_path / "d/1.parquet"
    )
    assert "seconds" in json.loads(cli("inspect d --json"))["columns"][0]["reason"]


def test_a_replaced_model_keeps_its_access_list(cells, cli, tmp_path):
    name, nobody = "system.posix_acl_access", 0xFFFFFFFF
    entries = [(1, 6, nobody), (2, 6, 1234), (4, 0, nobody), (16, 6, nobody), (32, 0, nobody)]
    listed = struct.pack("<I", 2) + b"".join(struct.pack("<HHI", *entry) for entry in entries)
    try:
        os.setxattr(tmp_path / "line.model", name, listed)
    except (AttributeError, OSError):
        pytest.skip("this system has no access lists")
    cli("fit line.csv --neurons 5 -o line.model")
    assert os.getxattr(tmp_path / "line.model", name) == listed
