import re

import numpy as np
import pandas as pd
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
    years = np.random.default_rng(1).uniform(0.5, 2, len(X))
    counts = np.random.default_rng(0).poisson(5 * years * np.exp(y))
    model = NCELMRegressor(effort="fast").fit(X[:200], counts[:200], exposure=years[:200])
    page = model.report(X[200:], counts[200:], exposure=years[200:])
    miss = np.abs(model.predict(X[200:], exposure=years[200:]) - counts[200:]).mean()
    assert f"misses column_5 by {miss:.4g}," in page and "Deviance" in page
    with pytest.raises(ValueError, match="rows"):
        model.report(X, counts[:5], exposure=years)
    rate = counts[:200].sum() / years[:200].sum()
    guesses = rate * years[200:], counts[200:].mean()
    by_rate, by_mean = (np.abs(counts[200:] - guess).mean() for guess in guesses)
    assert (
        f"exposure misses by {by_rate:.4g}, and always guessing the mean misses by {by_mean:.4g}."
        in page
    )


def table(page, first):
    """The cells of the table that has this first heading."""
    found = re.search(rf"<tr><th[^>]*>{first}</th>(.*?)</table>", page, re.DOTALL)[1]
    return [re.findall(r"<td[^>]*>(.*?)</td>", line) for line in found.split("<tr>")[1:]]


def test_the_baseline_the_threshold_and_a_class_that_is_new(curved):
    X, y = curved[0], np.where(curved[1] > 0.8, "rare", "common")
    weights = np.where(y == "rare", 50.0, 1)
    model = NCELMClassifier(effort="fast").fit(X[:200], y[:200], weights[:200])
    X, y, weights = X[200:], y[200:], weights[200:]
    for given in None, weights:
        share = np.average(y == "rare", weights=given)
        page = model.report(X, y, sample_weight=given, positive="rare", threshold=0.25)
        assert f"commonest class is right on {max(share, 1 - share):.1%}" in page
    flagged = model.predict_proba(X)[:, 1] >= 0.25
    recall = np.average(flagged[y == "rare"])
    assert "The threshold is 0.25" in page and "The threshold is 0.5" in model.report(X, y)
    [line] = [it for it in table(page, "Threshold") if it[0] == "0.25 (in use)"]
    assert (line[1], line[3]) == (str(flagged.sum()), f"{recall:.1%}")
    assert ">odd<" in model.report(X, [*y[:-1], "odd"])
    alone = model.report(X)
    assert (
        "no target" in alone
        and "Importances" in alone
        and "PSI" in alone
        and "Accuracy" not in alone
    )


@pytest.mark.parametrize("share", [0.85, 0.15, 0.006])
def test_a_bad_segment_is_found_however_common_and_none_is_made_up(share):
    random = np.random.default_rng(0)
    X = pd.DataFrame({"x": random.normal(size=4000), "flag": 1 * (random.random(4000) < share)})
    noise = random.normal(size=4000)
    model = NCELMRegressor(effort="fast").fit(X[:2000], (X.x + noise)[:2000])
    odd = int(share < 0.5)
    worse = X.x + noise * np.where(X.flag == odd, 10, 1)
    assert table(model.report(X[2000:], worse[2000:]), "Segment")[0][0] == f"flag is {odd}"
    assert "No value or range was found" in model.report(X[2000:], (X.x + noise)[2000:])


def test_a_daily_cycle_draws_no_long_one_and_each_month_has_its_error():
    random = np.random.default_rng(0)
    when = pd.Timestamp("2023-01-01") + pd.to_timedelta(random.integers(0, 8760, 4000), "h")
    X, noise = pd.DataFrame({"when": when}), random.normal(0, 0.1, 4000)
    y = np.sin(when.hour.to_numpy() * np.pi / 12) + noise
    model = NCELMRegressor(effort="fast").fit(X[:3000], y[:3000])
    X, y = X[3000:], (y + (when.month == 7))[3000:]
    page, misses = (
        model.report(X, y),
        pd.Series(np.abs(model.predict(X) - y)).groupby(when.month[3000:]),
    )
    months = table(page, "Month")
    assert [it[0] for it in months] == [f"2023-{month:02}" for month in range(1, 13)]
    assert [float(it[2]) for it in months] == pytest.approx(misses.mean().tolist(), rel=1e-3)
    curve = re.search(r"<h4>when</h4>(.*?)</svg>", page, re.DOTALL)[1].replace("−", "-")
    heights = [float(it) for it in re.findall(r">\s*(-?\d\.\d+)\s*<", curve)]
    assert np.ptp(heights) < 0.2


def test_numbers_that_differ_are_not_rounded_to_look_equal(curved):
    X, y = curved[0], curved[1] + 2_000_000
    model = NCELMRegressor(effort="fast").fit(X[:200], y[:200])
    page = model.report(X[200:], y[200:])
    lines = [it[1:3] for it in table(page, "Row")] + [it[2:4] for it in table(page, "Decile")]
    assert len(lines) == 20 and all(a != b and abs(float(a) - float(b)) < 1 for a, b in lines)
