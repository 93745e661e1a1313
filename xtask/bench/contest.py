"""What the benchmarks against the boosters share: the split, the two sides, and the pages."""

import os
import resource
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

ROOT = Path(__file__).parents[2]
BINARY = os.environ.get("FERRELM", str(ROOT / "target/release/ferrelm"))
Array = NDArray[Any]
OURS = {
    "ferrelm": [],
    "fast": ["--effort", "fast"],
    "thorough": ["--effort", "thorough"],
    "rules": ["--parts", "rules"],
    "smooth": ["--parts", "smooth"],
}


def every(nth: int, y: Array, by_class: bool) -> Array:
    """Marks every nth row, or every nth of each class."""
    place = pd.Series(y).groupby(y).cumcount().to_numpy() if by_class else np.arange(len(y))
    marked: Array = place % nth == nth - 1
    return marked


def split(frame: pd.DataFrame, by_class: bool, folder: Path, name: str) -> None:
    """Writes NAME-train.csv, and a shuffled quarter of the rows as NAME-test.csv."""
    frame = frame.sample(frac=1, random_state=0)
    test = every(4, frame.iloc[:, -1].to_numpy(), by_class)
    folder.mkdir(parents=True, exist_ok=True)
    frame[~test].to_csv(folder / f"{name}-train.csv", index=False)
    frame[test].to_csv(folder / f"{name}-test.csv", index=False)


def prepared(folder: Path, name: str) -> tuple[pd.DataFrame, Array, pd.DataFrame, Array]:
    """What a user does for a booster: split dates, declare categories, and drop free text."""
    train, test = (
        pd.read_csv(folder / f"{name}-{part}.csv", low_memory=False) for part in ("train", "test")
    )
    x, n = pd.concat([train, test], ignore_index=True), len(train)
    y = x.pop(x.columns[-1]).to_numpy()
    for column in x.select_dtypes(exclude=["number", "bool"]):
        cells = x.pop(column)
        if cells.dropna().astype(str).str.match(r"\d{4}-\d\d-\d\d|\d+/\d+/\d{4}").all():
            when = pd.to_datetime(cells, utc=True, format="mixed").dt
            x[column] = (when.tz_localize(None) - pd.Timestamp(0)).dt.total_seconds() / 86400
            parts = [f"{column}_{part}" for part in ("day", "weekday", "hour")]
            x[parts] = np.c_[when.day_of_year, when.day_of_week, when.hour]
        elif cells[:n].nunique() < 0.6 * cells[:n].count():
            cells = cells.astype(object).fillna("missing").astype(str)
            known = cells.where(cells.isin(cells[:n]), "missing")
            x[column] = pd.Categorical(known, sorted({*cells[:n], "missing"}))
    x.columns = [f"c{i}" for i in range(x.shape[1])]
    return x[:n], y[:n], x[n:], y[n:]


def default_booster(name: str, x: pd.DataFrame, classify: bool, threads: int = 1) -> Any:
    """An unfitted lightgbm, catboost or xgboost, with its defaults and native categories."""
    if name == "catboost":
        import catboost

        make = catboost.CatBoostClassifier if classify else catboost.CatBoostRegressor
        quiet = dict(thread_count=threads, verbose=0, allow_writing_files=False)
        return make(cat_features=list(x.select_dtypes("category")), **quiet)
    if name == "xgboost":
        import xgboost

        make = xgboost.XGBClassifier if classify else xgboost.XGBRegressor
        return make(n_jobs=threads, enable_categorical=True)
    import lightgbm

    make = lightgbm.LGBMClassifier if classify else lightgbm.LGBMRegressor
    return make(n_jobs=threads, verbose=-1)


def stopped_lightgbm(
    x: pd.DataFrame, y: Array, classify: bool, weights: Array | None = None, **objective: Any
) -> Any:
    """Finds the number of trees on a fifth of the rows, and then fits them all."""
    import lightgbm

    make = lightgbm.LGBMClassifier if classify else lightgbm.LGBMRegressor
    settings = dict(n_jobs=1, verbose=-1, learning_rate=0.04, reg_lambda=1, **objective)
    settings.update(colsample_bytree=0.7, subsample=0.8, subsample_freq=1)
    held = every(5, y, classify)
    trial = make(n_estimators=3000, **settings).fit(
        x[~held],
        y[~held],
        sample_weight=None if weights is None else weights[~held],
        eval_X=(x[held],),
        eval_y=(y[held],),
        eval_sample_weight=None if weights is None else [weights[held]],
        callbacks=[lightgbm.early_stopping(60, verbose=False)],
    )
    trees = int(trial.best_iteration_ * 1.1) + 1
    return make(n_estimators=trees, **settings).fit(x, y, sample_weight=weights)


def ferrelm(*arguments: object) -> float:
    """Runs the binary that FERRELM names on one thread, and returns its CPU seconds."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    line = [BINARY, *map(str, arguments), "--threads", "1"]
    done = subprocess.run(line, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in [header, *rows]]
    return "\n".join([lines[0], "|" + "---|" * len(header), *lines[1:]]) + "\n"


def bold_least(losses: Sequence[float]) -> list[str]:
    def shown(loss: float) -> str:
        text = f"{loss:,.0f}" if loss >= 1000 else f"{loss:#.4g}"
        return f"**{text}**" if loss == np.nanmin(losses) else text

    return ["" if np.isnan(loss) else shown(loss) for loss in losses]


def publish(page: str, benchmark: str, text: str) -> None:
    """Prints `text`, and puts it between the two comments that name `benchmark` in `page`."""
    print(text)
    path, mark = ROOT / page, f"<!-- bench {benchmark} -->\n"
    parts = path.read_text().split(mark)
    if len(parts) != 3:
        raise SystemExit(f"{page} must have the line {mark.strip()} twice")
    path.write_text(mark.join([parts[0], text, parts[2]]))
