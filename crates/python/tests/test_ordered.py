"""An ordered category is its ranks, however it is held."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose

from ferrelm import NCELMRegressor

RANDOM = np.random.default_rng(0)
LEVELS = [f"g{k}" for k in RANDOM.permutation(60)]
RANKS = RANDOM.integers(0, 60, 450)
GRADES = pd.Categorical.from_codes(RANKS, LEVELS, ordered=True)
Y = 0.1 * RANKS + RANDOM.normal(size=450)
FRAMES = {
    "pandas": pd.DataFrame({"grade": GRADES}),
    "arrow": pa.table({"grade": pa.array(GRADES)}).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.DataFrame({"grade": pl.Series(list(GRADES), dtype=pl.Enum(LEVELS))}),
}


def predictions(X, new):
    return NCELMRegressor(effort="fast", random_state=0).fit(X[:150], Y[:150]).predict(new[150:])


@pytest.mark.parametrize("kind", FRAMES)
def test_a_frame_gives_the_model_of_its_ranks(kind):
    ranks = pd.DataFrame({"grade": RANKS + 0.0})
    # New rows are matched by name, in whatever order they list their levels.
    found = predictions(FRAMES[kind], pd.DataFrame({"grade": pd.Categorical(list(GRADES))}))
    assert_allclose(found, predictions(ranks, ranks), atol=1e-6)
    assert np.sqrt(np.mean((found - 0.1 * RANKS[150:]) ** 2)) < 0.4


@pytest.mark.parametrize("writer", ["pyarrow", "fastparquet", "polars"])
def test_a_parquet_file_keeps_the_order(writer, cli, tmp_path):
    table = pd.DataFrame({"grade": GRADES, "y": Y})
    if writer == "polars":
        FRAMES["polars"].with_columns(y=Y)[:150].write_parquet(tmp_path / "t.parquet")
    elif writer == "fastparquet":
        table[:150].to_parquet(tmp_path / "t.parquet", engine=writer, row_group_offsets=40)
    else:
        table[:150].to_parquet(tmp_path / "t.parquet", row_group_size=40)
    table[150:][table.grade[150:].isin(table.grade[:150])].to_csv(tmp_path / "new.csv", index=False)
    assert "levels in order" in cli("inspect t.parquet")
    cli("fit t.parquet -o m --effort fast")
    ranks = pd.Series(RANKS)[150:][table.grade[150:].isin(table.grade[:150])]
    errors = cli("predict m new.csv").iloc[:, -1].to_numpy() - 0.1 * ranks
    assert np.sqrt(np.mean(errors**2)) < 0.4


@pytest.mark.parametrize("engine", ["pyarrow", "fastparquet"])
def test_ordered_numbers_in_parquet_are_numbers_and_none_is_stored(engine, cli, tmp_path):
    plain = pd.DataFrame({"grade": np.r_[7654321, RANKS[1:]], "y": Y})
    plain.to_parquet(tmp_path / "plain.parquet")
    ordered = plain.assign(grade=pd.Categorical(plain.grade, ordered=True))
    ordered.to_parquet(tmp_path / "ordered.parquet", engine=engine)
    for name in ("plain", "ordered"):
        cli(f"fit {name}.parquet -o {name} --effort fast")
    assert cli("predict ordered plain.parquet").equals(cli("predict plain plain.parquet"))
    assert b"7654321" not in (tmp_path / "ordered").read_bytes()
