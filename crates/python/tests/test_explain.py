import io
from itertools import combinations
from math import factorial

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from ferrelm import ELMRegressor, NCELMClassifier, NCELMRegressor


def shapley(predict, row, background):
    """Every coalition, with the other columns from the background."""
    n = len(row)

    def worth(present):
        return predict(np.where(np.isin(np.arange(n), present), row, background)).mean()

    def value(j):
        others = [k for k in range(n) if k != j]
        return sum(
            factorial(size) * factorial(n - size - 1) * (worth([*some, j]) - worth(some))
            for size in range(n)
            for some in combinations(others, size)
        )

    return np.array([value(j) for j in range(n)]) / factorial(n)


@pytest.mark.filterwarnings("ignore::ferrelm.DriftWarning")
def test_contributions_are_near_the_shapley_values(curved):
    X, y = curved
    model = NCELMRegressor(effort="fast", random_state=0).fit(X, y)
    why = model.explain(X[:8], background=X[100:140])
    assert why.total == pytest.approx(model.predict(X[:8]), abs=1e-12)
    assert why.base_values == pytest.approx(model.predict(X[100:140]).mean(), abs=1e-9)
    assert why.base_values + why.values.sum(axis=1) == pytest.approx(why.total, abs=1e-12)
    expected = np.array([shapley(model.predict, row, X[100:140]) for row in X[:8]])
    assert np.abs(why.values - expected).sum() < 0.15 * np.abs(expected).sum()


def test_a_frame_is_explained_by_its_own_columns_as_the_command_line_does(customers, cli, tmp_path):
    X, y = customers
    model = NCELMClassifier(effort="fast", random_state=0).fit(X, y)
    why = model.explain(X, output="left")
    assert why.feature_names == list(X) and set(why.outputs) == {"left"}
    assert why.total == pytest.approx(model.predict_proba(X)[:, 0], abs=1e-12)
    assert why.values == pytest.approx(-model.explain(X, output="stayed").values, abs=1e-6)
    sizes = why.to_frame().drop(columns=["base", "total"]).abs().mean()
    assert set(sizes.nlargest(2).index) == {"age", "city"}
    column, cell, contribution = why.top(1)[5][0]
    assert cell == X[column][5] and abs(contribution) == np.abs(why.values[5]).max()

    model.save(tmp_path / "m.model")
    X.to_csv(tmp_path / "x.csv", index=False)
    printed = pd.read_csv(io.StringIO(cli("explain m.model x.csv --positive left")))
    pd.testing.assert_frame_equal(printed, why.to_frame(), atol=1e-9, check_dtype=False)
    with pytest.raises(ValueError, match='no class "gone"'):
        model.explain(X, output="gone")


def test_shap_plots_the_result(customers):
    import matplotlib

    matplotlib.use("agg")
    import shap

    X, y = customers
    why = NCELMClassifier(effort="fast", random_state=0).fit(X, y).explain(X).to_shap()
    shap.plots.beeswarm(why, show=False)
    shap.plots.scatter(why[:, "age"], show=False)
    matplotlib.pyplot.figure()
    labels = shap.plots.waterfall(why[1], show=False).figure.axes[0].get_yticklabels()
    assert any(X["city"][1] in label.get_text() for label in labels)
    matplotlib.pyplot.close("all")


def test_targets_exposures_and_sparse_rows(curved):
    X, y = curved
    model = ELMRegressor(random_state=0).fit(X, np.column_stack([y, 5 * X[:, 3]]))
    why = model.explain(X, output=1)
    assert why.total == pytest.approx(model.predict(X)[:, 1])
    assert why.values[:, 3] == pytest.approx(why.total - why.base_values, abs=0.3)

    years = np.linspace(0.5, 2, len(X))
    counts = np.random.default_rng(0).poisson(years * np.exp(X[:, 0]))
    model = NCELMRegressor(effort="fast", random_state=0).fit(X, counts, exposure=years)
    why = model.explain(X, exposure=years)
    assert why.total == pytest.approx(model.predict(X, exposure=years))
    assert why.values == pytest.approx(model.explain(X, exposure=1).values * years[:, None])

    wide = sparse.random(600, 300, density=0.03, format="csr", random_state=0)
    wide.data[:] = 1
    model = NCELMRegressor(effort="fast", random_state=0).fit(wide, wide[:, 7].toarray().ravel())
    assert np.abs(model.explain(wide).values).mean(axis=0).argmax() == 7
