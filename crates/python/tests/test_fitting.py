import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning, NotFittedError

from ferrelm import ELMClassifier, ELMRegressor, NCELMClassifier, NCELMRegressor


def test_an_elm_is_the_weighted_ridge_solution_on_its_hidden_outputs(curved):
    X, y = curved
    weights = np.random.default_rng(0).uniform(0.1, 3, len(y))
    model = ELMRegressor(preset="paper", n_neurons=30, C=10).fit(X, y, sample_weight=weights)
    H = model.hidden(X)
    beta = np.linalg.solve(H.T * weights @ H + np.eye(30) / 10, H.T * weights @ y)
    assert_allclose(model.predict(X), H @ beta, atol=1e-9)


def test_an_ncelm_is_a_fixed_point_of_the_papers_map(labelled):
    X, labels = labelled
    model = NCELMClassifier(preset="paper", n_learners=4, n_neurons=10, C=2, lam=1e-3, tol=1e-12)
    F = model.fit(X, labels).raw_scores(X)
    for f, label in zip(F.T, model.classes_, strict=True):
        outputs = []
        for H in np.hsplit(model.hidden(X), 4):
            A = np.eye(10) / 2 + H.T @ H + 1e-3 / 2 * np.outer(H.T @ f, H.T @ f)
            outputs.append(H @ np.linalg.solve(A, H.T @ (labels == label)))
        assert_allclose(np.mean(outputs, axis=0), f, atol=1e-8)
    assert model.report_.converged
    assert model.report_.lam == pytest.approx(1e-3)
    assert len(model.report_.steps) == model.n_iter_ > 1


@pytest.mark.parametrize("kind", [ELMRegressor, NCELMRegressor])
def test_the_defaults_learn_a_parabola(kind):
    x = np.linspace(-1, 1, 200)[:, np.newaxis]
    assert kind().fit(x[::2], x[::2, 0] ** 2).score(x[1::2], x[1::2, 0] ** 2) > 0.99


@pytest.mark.parametrize("kind", [ELMClassifier, NCELMClassifier])
def test_the_defaults_learn_xor(kind):
    X, y = [[-1, -1], [-1, 1], [1, -1], [1, 1]] * 10, [False, True, True, False] * 10
    assert kind().fit(X, y).predict(X).tolist() == y


def test_probabilities_agree_with_the_labels(labelled):
    X, y = labelled
    model = NCELMClassifier(n_learners=3, n_neurons=40).fit(X[:200], y[:200])
    probabilities = model.predict_proba(X[200:])
    assert model.classes_.tolist() == ["high", "low", "middle"]
    assert_allclose(probabilities.sum(axis=1), 1)
    assert_array_equal(model.classes_[probabilities.argmax(axis=1)], model.predict(X[200:]))
    assert_allclose(model.predict_proba(X[200:201]), probabilities[:1], atol=1e-12)


def test_intervals_cover_their_share_of_new_rows():
    random = np.random.default_rng(0)
    X = random.normal(size=(3000, 2))
    y = X + random.normal(size=(3000, 2)) * [1, 10]
    low, high = ELMRegressor(n_neurons=20).fit(X[:1000], y[:1000]).predict_interval(X[1000:], 0.8)
    assert_allclose(((low < y[1000:]) & (y[1000:] < high)).mean(axis=0), 0.8, atol=0.05)


def test_a_weight_counts_as_repeats(curved):
    X, y = curved
    counts = np.random.default_rng(0).integers(0, 4, len(y))
    first = NCELMRegressor(n_learners=3, n_neurons=20, coupling=2, tol=1e-12, precision="f64")
    first.fit(X, y)
    weighted = NCELMRegressor().fit_like(first, X, y, sample_weight=counts)
    repeated = NCELMRegressor().fit_like(first, X.repeat(counts, axis=0), y.repeat(counts))
    assert_allclose(weighted.predict(X), repeated.predict(X), atol=1e-8)
    assert not np.allclose(weighted.predict(X), first.predict(X), atol=1e-4)


@pytest.mark.filterwarnings("ignore::ferrelm.DriftWarning")
@pytest.mark.parametrize("class_weight", ["balanced", {True: 19}])
def test_class_weights_find_more_of_a_rare_class(class_weight):
    random = np.random.default_rng(0)
    y = random.random(2000) < 0.05
    X = random.normal(size=(2000, 2)) + y[:, np.newaxis]
    plain = ELMClassifier(n_neurons=10).fit(X, y)
    weighted = ELMClassifier(n_neurons=10, class_weight=class_weight).fit(X, y)
    assert plain.predict(X[y]).mean() < 0.3 < 0.6 < weighted.predict(X[y]).mean()


@pytest.mark.parametrize("batch", [1, 7, 200])
def test_batches_of_any_size_equal_one_fit(curved, batch):
    X, y = curved
    model = NCELMRegressor(n_learners=2, n_neurons=10, coupling=2, tol=1e-12, precision="f64")
    model.partial_fit(X[:100], y[:100])
    for start in range(100, 300, batch):
        model.partial_fit(X[start : start + batch], y[start : start + batch])
    assert model.n_samples_seen_ == 300
    assert_allclose(model.predict(X), NCELMRegressor().fit_like(model, X, y).predict(X), atol=1e-8)


def test_a_class_that_comes_in_a_late_batch_is_learned():
    y = np.repeat([3, 1, 2], 60)
    X = np.random.default_rng(0).normal(0, 0.2, (180, 3)) + np.eye(3)[y - 1]
    model = ELMClassifier(n_neurons=40, C=1)
    for rows in np.split(np.arange(180), 3):
        model.partial_fit(X[rows], y[rows], classes=[1, 2, 3])
    assert model.score(X, y) > 0.95


def test_partial_fit_never_starts_again_in_silence(curved):
    with pytest.raises(AttributeError) as raised:
        ELMRegressor(n_neurons=5).fit(*curved).partial_fit(*curved)
    assert "resumable=True" in str(raised.value)
    model = ELMRegressor(n_neurons=5, resumable=True).fit(*curved)
    assert model.partial_fit(*curved).n_samples_seen_ == 600


def test_running_out_of_iterations_warns_and_keeps_the_model(curved):
    model = NCELMRegressor(n_learners=3, n_neurons=10, coupling=0.9, solver="picard", max_iter=2)
    with pytest.warns(ConvergenceWarning, match="after 2 iterations") as caught:
        model.fit(*curved)
    assert caught[0].filename == __file__
    assert (model.report_.converged, model.report_.stop) == (False, "out_of_iterations")
    assert np.isfinite(model.predict(curved[0])).all()
    assert model.set_params(tol=0).fit(*curved).n_iter_ == 2


def test_a_cycling_iteration_names_the_solver_that_converges(labelled):
    model = NCELMClassifier(preset="paper", n_learners=3, n_neurons=10, coupling=50)
    with pytest.warns(ConvergenceWarning, match=r"cycling.*accelerated"):
        model.set_params(solver="picard").fit(*labelled)
    report = model.set_params(solver="accelerated", diagnose=True).fit(*labelled).report_
    assert report.converged
    assert report.diagnosis["spectral_radius"] > 1


def test_only_the_seed_changes_a_result(curved):
    def fitted(**params):
        return NCELMRegressor(n_learners=3, n_neurons=20, **params).fit(*curved).predict(curved[0])

    assert_array_equal(fitted(n_jobs=1), fitted(n_jobs=3))
    assert_array_equal(*(fitted(random_state=np.random.RandomState(5)) for _ in range(2)))
    assert not np.array_equal(fitted(), fitted(random_state=1))
    assert not np.array_equal(fitted(random_state=None), fitted(random_state=None))


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"n_neurons": -3}, "n_neurons must be a positive integer, found -3"),
        ({"n_neurons": 0}, "neurons must be"),
        ({"C": 0}, "(?i)c must be"),
        ({"C": "big"}, "C must be a number"),
        ({"activation": "swish"}, "swish.*sigmoid"),
        ({"lam": 1, "coupling": 1}, "give only one"),
        ({"n_jobs": 0}, "n_jobs must be"),
        ({"random_state": -1}, "random_state must be"),
        ({"class_weight": "even"}, "class_weight must be"),
        ({"class_weight": {"lo": 2}}, "'lo'"),
        ({"n_neurons": 30_000, "preset": "paper"}, "GB.*n_neurons"),
    ],
)
def test_a_bad_parameter_is_named(labelled, params, message):
    with pytest.raises(ValueError, match=message):
        NCELMClassifier(**params).fit(*labelled)


def test_bad_rows_are_named_and_change_nothing(labelled):
    X, y = labelled
    model = ELMClassifier(n_neurons=10, resumable=True).fit(X, y)
    before = model.predict_proba(X)
    for learn in (model.fit, model.partial_fit):
        with pytest.raises(ValueError, match="300 rows, and y has 299"):
            learn(X, y[1:])
        with pytest.raises(ValueError, match="weight"):
            learn(X, y, sample_weight=-np.ones(300))
        with pytest.raises(ValueError, match="missing labels"):
            learn(X, [None, *y[1:]])
    with pytest.raises(ValueError, match=r"row 7.*3.*inf"):
        model.partial_fit(np.where(X[6, 2] == X, np.inf, X), y)
    with pytest.raises(ValueError, match=r"not among the classes: .'new'"):
        model.partial_fit(X[:1], ["new"])
    with pytest.raises(ValueError, match="3 features"):
        model.predict(X[:, :3])
    assert_array_equal(model.predict_proba(X), before)
    with pytest.raises(NotFittedError):
        ELMClassifier().save("never.ferrelm")


def test_a_table_with_no_noise_converges_without_options():
    X = np.random.default_rng(0).random((60_000, 5))
    y = X[:, 0] * X[:, 1]
    model = NCELMRegressor(effort="fast").fit(X, y)
    assert model.report_.converged
    assert model.score(X, y) > 0.999


def test_the_interval_of_an_elm_is_that_of_its_rows_left_out_with_their_copies(curved):
    X, y = (np.repeat(side[:99], 3, axis=0) for side in curved)
    model = ELMRegressor(n_neurons=60, activation="tanh", C=1e4).fit(X, y)
    H, errors = np.c_[model.hidden(X), np.ones(len(X))], []
    for start in range(0, len(X), 3):
        rest = np.delete(np.arange(len(X)), range(start, start + 3))
        gram = H[rest].T @ H[rest] + np.diag([1e-4] * 60 + [0])
        errors.append(abs(H[start] @ np.linalg.solve(gram, H[rest].T @ y[rest]) - y[start]))
    low, high = model.predict_interval(X[:1], 0.8)
    assert np.quantile(errors, 0.77) < (high - low)[0] / 2 < np.quantile(errors, 0.83)
