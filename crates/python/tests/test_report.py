import re

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from ferrelm import NCELMClassifier, NCELMRegressor


def test_a_frame_gets_the_scores_that_scikit_learn_gives(customers, tmp_path):
    X, y = customers
    model = NCELMClassifier(effort="fast").fit(X[:300], y[:300])
    page = model.report(X[300:], y[300:], tmp_path / "r.html", positive="left")
    assert (tmp_path / "r.html").read_text(encoding="utf-8") == page
    assert f"right on {model.score(X[300:], y[300:]):.1%} of the rows" in page
    auc = roc_auc_score(y[300:] == "left", model.predict_proba(X[300:])[:, 0])
    assert float(re.search(r"AUC</td><td[^>]*>([^<]*)", page)[1]) == pytest.approx(auc, abs=1e-4)
    assert "look like the training rows" not in page
    assert "look like the training rows" in model.report(X[:300], y[:300])


def test_an_array_with_exposures(curved):
    X, y = curved
    years = np.linspace(0.5, 2, len(X))
    counts = np.random.default_rng(0).poisson(5 * years * np.exp(y))
    model = NCELMRegressor(effort="fast").fit(X[:200], counts[:200], exposure=years[:200])
    page = model.report(X[200:], counts[200:], exposure=years[200:])
    miss = np.abs(model.predict(X[200:], exposure=years[200:]) - counts[200:]).mean()
    assert f"misses column_5 by {miss:.4g}," in page and "Deviance" in page
    with pytest.raises(ValueError, match="rows"):
        model.report(X, counts[:5], exposure=years)
