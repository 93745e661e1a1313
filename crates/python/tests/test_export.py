"""onnxruntime against ``predict``."""

import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import ferrelm
from ferrelm import ELMRegressor, KernelELMRegressor, NCELMClassifier, NCELMRegressor

pytestmark = pytest.mark.filterwarnings("ignore::ferrelm.DriftWarning", "ignore:a kernel ELM")
PINNED = Path(__file__).parents[2] / "cli/tests/pinned"


def run(content, frame):
    onnx.checker.check_model(onnx.load_from_string(content), full_check=True)
    session = onnxruntime.InferenceSession(content)

    def feed(column, kind):
        if kind == "tensor(string)":
            return np.array(["" if pd.isna(cell) else str(cell) for cell in column], dtype=object)
        if column.dtype.kind == "M":
            column = (column - pd.Timestamp(0)).dt.total_seconds()
        return column.to_numpy(np.float64, na_value=np.nan)

    inputs = {it.name: feed(frame[it.name], it.type)[:, None] for it in session.get_inputs()}
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(None, inputs), strict=True))


def shops(n, seed, new=0):
    """Gaps everywhere, levels of one column and of a pair that matter, and ``new`` unseen ones."""
    random = np.random.default_rng(seed)
    shop, item = random.integers(0, 60 + new, n), random.integers(0, 6 + new, n)
    hours, size = random.integers(-9000, 9000, n), random.normal(size=n)
    X = pd.DataFrame(
        {
            "size": size,
            "_1": random.integers(0, 5, n).astype(float),
            "shop": [f"é {k}" for k in shop],
            "item": [f"i{k}" for k in item],
            "at": pd.Timestamp("1970-03-01") + pd.to_timedelta(hours, "h"),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 40, n), "D"),
        }
    )
    y = np.sin(2 * size) + np.sin(shop * 7.0) + np.sin(shop % 9 * item * 3.0) + (hours % 24 > 17)
    y = y + np.sin(X["day"].dt.day ** 2.0) + (X["_1"] == 2) + random.normal(0, 0.1, n)
    for column in X if new else ["size", "shop", "at"]:
        X.loc[random.random(n) < 0.05, column] = None
    return X, y.to_numpy()


@pytest.mark.parametrize("learner", ["smooth neurons with rules", "kernel ncelm"])
def test_the_default_s_learners_are_exported_saved_and_explained(learner, tmp_path):
    """A ratio with zeros and gaps, a wave and grades, and an effect of three columns."""
    random, grades = np.random.default_rng(0), list("FEDCBA")
    X = pd.DataFrame(random.integers(0, 30, (1000, 2)), columns=["debt", "pay"], dtype=float)
    X = X.assign(wave=random.normal(size=1000), idle=random.normal(size=1000))
    codes = random.integers(0, 4, (3, 1000))
    X = X.assign(**{name: [f"k{k}" for k in col] for name, col in zip("abc", codes, strict=True)})
    X["grade"] = pd.Categorical(random.choice(grades, 1000), grades, ordered=True)
    y = 3.0 * (X.debt > 0.7 * X.pay) + np.sin(3 * X.wave) + 0.3 * X.grade.cat.codes
    y = y + random.normal(0, 0.2, 1000)
    if learner == "kernel ncelm":
        y += 2.0 * np.sin(X.wave + X.debt / 8) * np.cos(X.pay / 8 - X.wave)
    else:
        y += random.normal(size=(4, 4, 4))[tuple(codes)]
    X.loc[::40, "pay"] = None
    model = NCELMRegressor(random_state=0).fit(X[:700], y[:700])
    new = X[700:].astype({"grade": object})
    new.loc[::9, ["debt", "a", "grade"]] = None, "new", "G"

    assert learner in [member["name"] for member in model.ensemble_]

    predicted, reasons = model.predict(new), model.explain(new[:20])
    assert_allclose(reasons.base_values + reasons.values.sum(axis=1), predicted[:20], atol=1e-4)
    sizes = reasons.to_frame().abs().mean()
    assert sizes["idle"] < 0.1 * sizes["debt"]
    assert_allclose(run(model.to_onnx(), new)["prediction"].ravel(), predicted, atol=1e-4)
    assert_allclose(model.predict(new[5:6]), predicted[5:6], atol=1e-5)
    model.save(tmp_path / "m")
    assert_allclose(ferrelm.load(tmp_path / "m").predict(new), predicted, rtol=0)
    # The effect of three columns alone would leave an error of about 0.9.
    assert np.sqrt(np.mean((model.predict(X[700:]) - y[700:]) ** 2)) < 0.65


@pytest.mark.parametrize("resumable", [False, True])
def test_an_updated_model_is_exported(resumable):
    model = NCELMRegressor(effort="fast", resumable=resumable).fit(*shops(500, 0))
    new, _ = shops(200, 2, new=8)
    predicted = model.partial_fit(*shops(1500, 1, new=5)).predict(new)
    assert_allclose(run(model.to_onnx(), new)["prediction"].ravel(), predicted, atol=1e-4)


FAST = {"effort": "fast", "random_state": 0}
SMALL = {"n_learners": 2, "n_neurons": 60, "random_state": 0}


@pytest.mark.parametrize(
    "model",
    [
        NCELMRegressor(**FAST),
        NCELMRegressor(**SMALL),
        NCELMRegressor(**SMALL, max_levels=10),
        KernelELMRegressor(**FAST),
        *[
            ELMRegressor(n_neurons=40, activation=name, random_state=0)
            for name in ("sigmoid", "tanh", "relu", "sine", "gaussian", "identity")
        ],
    ],
)
def test_numbers_agree(model):
    (X, y), (new, _) = shops(2500, 0), shops(400, 1, new=2)
    y = np.column_stack([y, np.maximum(y, 0)])
    found = run(model.fit(X, y).to_onnx(), new)
    assert found["prediction"] == pytest.approx(model.predict(new), abs=1e-4)


@pytest.mark.parametrize("cuts", [[2.0], [-0.5, 0.5, 2.0]])
@pytest.mark.parametrize(
    "options", [FAST, FAST | {"class_weight": "balanced"}, FAST | {"loss": "squared"}, SMALL]
)
def test_classes_agree(options, cuts):
    (X, y), (new, _) = shops(1500, 0), shops(400, 1, new=2)
    model = NCELMClassifier(**options).fit(X, np.array(["d", "c", "b", "a"])[np.digitize(y, cuts)])
    found = run(model.to_onnx(), new)
    assert found["probabilities"] == pytest.approx(model.predict_proba(new), abs=1e-4)
    assert list(found["label"]) == list(model.predict(new))
    found = run(model.to_onnx(threshold=0.1, positive="c"), new)
    assert list(found["label"]) == list(model.predict(new, threshold=0.1, positive="c"))


def test_single_precision_prices_ceilings_and_far_values_agree():
    random = np.random.default_rng(0)
    item, a = random.integers(0, 200, 3000), random.normal(size=3000)
    X = pd.DataFrame({"price": random.integers(100, 9999, 200)[item] / 100, "a": a})
    model = NCELMRegressor(**FAST).fit(X, np.minimum(np.sin(item**2.0) + a, 1))
    new = X.assign(a=3 * a)
    for rows in (new, new.astype({"price": "float32"})):
        found = run(model.to_onnx(), rows)["prediction"][:, 0]
        assert found == pytest.approx(model.predict(new), abs=1e-4)
        assert found.max() == 1


def test_a_kernel_elm_warns_that_it_holds_rows(curved, tmp_path):
    model = KernelELMRegressor(**FAST).fit(*curved)
    for write in (model.save, model.to_onnx):
        with pytest.warns(UserWarning, match="holds those rows"):
            write(tmp_path / "m")


def test_exposures_arrays_and_sparse_rows_agree(curved, tmp_path):
    X, y = shops(1500, 0)
    X["years"] = np.linspace(0.1, 3, len(X))
    counts = np.random.default_rng(0).poisson(X["years"] * np.exp(y / 2))
    model = NCELMRegressor(**FAST).fit(X, counts, exposure="years")
    model.to_onnx(tmp_path / "m.onnx")
    found = run((tmp_path / "m.onnx").read_bytes(), X)["prediction"][:, 0]
    assert found == pytest.approx(model.predict(X), rel=1e-4)

    wide = sparse.random(600, 300, density=0.03, format="csr", random_state=0)
    for X, y in (curved, (wide, wide @ np.sin(np.arange(300)))):
        model = NCELMRegressor(**FAST).fit(X, y)
        frame = pd.DataFrame(sparse.csr_array(X).toarray()).rename(
            columns=lambda j: f"column_{j + 1}"
        )
        found = run(model.to_onnx(), frame)["prediction"][:, 0]
        assert found == pytest.approx(model.predict(X), abs=1e-4)


@pytest.mark.parametrize("name", ["elm", "ncelm", "reduced", "paper", "resumable"])
def test_the_models_of_release_1_agree(name, cli, tmp_path):
    shutil.copy(PINNED / f"v1/{name}.model", tmp_path / "m.model")
    cli("export m.model -o m.onnx")
    new, model = (
        pd.read_csv(PINNED / "new.csv", parse_dates=["listed"]),
        ferrelm.load(tmp_path / "m.model"),
    )
    found = run((tmp_path / "m.onnx").read_bytes(), new)
    if name == "elm":
        assert found["prediction"][:, 0] == pytest.approx(model.predict(new), abs=1e-4)
    else:
        assert found["probabilities"] == pytest.approx(model.predict_proba(new), abs=1e-4)
        assert list(found["label"]) == list(model.predict(new))


def test_what_onnx_cannot_express_is_refused_by_name(customers, cli, tmp_path):
    X, y = customers
    with pytest.raises(ValueError, match='"label" has the name of an output'):
        NCELMClassifier(**SMALL).fit(X.rename(columns={"age": "label"}), y).to_onnx()
    X["review"] = [f"it was {label} on day {i % 9}" for i, label in enumerate(y)]
    NCELMClassifier(**FAST, text=["review"]).fit(X, y).save(tmp_path / "m.model")
    command = [os.environ["FERRELM_BINARY"], "export", "m.model", "-o", "m.onnx"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1 and '"review"' in done.stderr
    assert not (tmp_path / "m.onnx").exists()


def test_cells_that_the_reader_trims_agree(cli, tmp_path):
    random = np.random.default_rng(0)
    kind, truth = random.integers(0, 3, 300), random.random(300) < 0.5
    rows = pd.DataFrame({"kind": np.array(["a    ", " bb", "ccccc"])[kind], "flag": truth})
    rows.assign(y=kind + 5 * truth).to_csv(tmp_path / "a.csv", index=False)
    (tmp_path / "b.csv").write_text(
        (tmp_path / "a.csv").read_text().replace("True", "TRUE").replace("False", "FALSE")
    )
    cli("fit b.csv --task regress --effort fast -o m.model")
    cli("export m.model -o m.onnx")
    found = run((tmp_path / "m.onnx").read_bytes(), rows)["prediction"]
    assert found == pytest.approx(cli("predict m.model a.csv").to_numpy(), abs=1e-4)


def test_the_command_python_and_the_graph_read_cells_alike(cli, tmp_path):
    random, n = np.random.default_rng(0), 600
    ticked = random.random((n, 6)) < 0.3
    days = pd.Timestamp("1999-01-01") + pd.to_timedelta(random.integers(0, 900, n), "D")
    X = pd.DataFrame(
        {
            "score": np.where(random.random(n) < 0.2, -9, random.normal(size=n)),
            "ratio": random.gamma(2, 1, n) / random.choice([0.0, 1, 2], n).clip(1e-320),
            "store_id": random.choice([7.0, 12, 30, -9], n),
            "plan": random.choice(["basic", "Basic", "plus", "none"], n),
            "booked": days.strftime("%Y%m%d").astype(int),
            "travel": [";".join(np.array([*"abcde", "É f"])[row]) for row in ticked],
        }
    )
    y = X.score.clip(-2) + X.ratio.clip(0, 3) + X.store_id / 9 + (X.plan == "plus")
    y += ticked @ np.arange(6) + 2 * (days.day_of_week > 4)
    X.assign(y=y).to_csv(tmp_path / "d.csv", index=False)
    for options in ("--effort fast", "--resumable --neurons 20"):
        cli(f"fit d.csv --na=-9,none {options} -o m")
        model, expected = ferrelm.load(tmp_path / "m"), cli("predict m d.csv").y
        assert model.predict(X) == pytest.approx(expected, abs=1e-9)
        assert run(model.to_onnx(), X)["prediction"][:, 0] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("unit", [1e-60, 1e60])
def test_one_column_and_its_target_may_have_any_unit(unit):
    X = pd.DataFrame({"x": unit * np.random.default_rng(0).normal(5, 1, 200)})
    for model in (NCELMRegressor(effort="fast"), ELMRegressor(n_neurons=20, resumable=True)):
        expected = model.fit(X, unit * (3 + np.sin(X.x / unit))).predict(X)
        found = run(model.to_onnx(), X)["prediction"][:, 0]
        assert found / unit == pytest.approx(expected / unit, abs=1e-4)


def test_targets_with_gaps_are_predicted_explained_and_exported(tmp_path):
    X = np.random.default_rng(0).normal(size=(400, 2))
    whole = np.c_[X[:, 0], 3 * X[:, 1], -X[:, 0]]
    y = np.where(np.arange(400)[:, None] % 2 == [0, 1, 0], np.nan, whole)
    model = NCELMRegressor(effort="fast", time_limit=1e4).fit(X, y)
    assert sum(learner["share"] for learner in model.ensemble_) == pytest.approx(1)
    predicted = model.predict(X)
    assert (np.std(predicted - whole, axis=0) < 0.1 * whole.std(axis=0)).all()
    assert model.score(X, y) > 0.99
    reasons = model.explain(X, output="target_2")
    assert_allclose(reasons.total, predicted[:, 1], atol=1e-4)
    assert np.std(reasons.values[:, 1] - whole[:, 1]) < 0.3
    model.to_onnx(tmp_path / "m.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "m.onnx")
    feed = {it.name: X[:, [j]] for j, it in enumerate(session.get_inputs())}
    assert_allclose(np.hstack(session.run(None, feed)), predicted, atol=1e-4)
    y[7] = np.nan
    with pytest.raises(ValueError, match="NaN"):
        model.fit(X, y)
