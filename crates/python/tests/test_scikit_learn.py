import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

from ferrelm import (
    AdditiveRegressor,
    CrossSVD,
    ELMClassifier,
    ELMRegressor,
    KernelELMClassifier,
    KernelELMRegressor,
    NCELMClassifier,
    NCELMRegressor,
)

ESTIMATORS = [ELMClassifier, ELMRegressor, NCELMClassifier, NCELMRegressor, CrossSVD]
ESTIMATORS += [KernelELMClassifier, KernelELMRegressor, AdditiveRegressor]


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_check_estimator_passes_with_the_defaults(kind):
    results = estimator_checks.check_estimator(kind(), on_fail=None, on_skip=None)
    others = {r["check_name"]: r["exception"] for r in results if r["status"] != "passed"}
    # scikit-learn skips this one for every estimator, unless SCIPY_ARRAY_API is set.
    others.pop("check_array_api_input", None)
    assert others == {}
    assert len(results) > 40


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_feature_names_are_checked_as_scikit_learn_checks_them(kind):
    estimator = kind() if kind in (CrossSVD, AdditiveRegressor) else kind(n_neurons=10)
    estimator_checks.check_dataframe_column_names_consistency(kind.__name__, estimator)


def test_cross_svd_names_its_outputs():
    estimator_checks.check_transformer_get_feature_names_out_pandas("CrossSVD", CrossSVD())
    estimator_checks.check_set_output_transform("CrossSVD", CrossSVD())


@pytest.mark.parametrize("kind", [ELMClassifier, NCELMClassifier])
def test_a_grid_search_over_a_pipeline_scores_by_auc(kind):
    X, y = load_breast_cancer(return_X_y=True)
    pipeline = make_pipeline(StandardScaler(), CrossSVD(1), kind(n_neurons=10))
    grid = {f"{kind.__name__.lower()}__C": [0.1, 1.0]}
    search = GridSearchCV(pipeline, grid, scoring="roc_auc", cv=3).fit(X, y)
    assert search.best_score_ > 0.97
    assert roc_auc_score(y, search.predict_proba(X)[:, 1]) > 0.97


@pytest.mark.parametrize("kind", [ELMRegressor, NCELMRegressor])
def test_a_grid_search_finds_that_more_neurons_fit_a_curve(kind, curved):
    pipeline = make_pipeline(StandardScaler(), kind(activation="tanh"))
    name = f"{kind.__name__.lower()}__n_neurons"
    search = GridSearchCV(pipeline, {name: [1, 60]}, cv=3).fit(*curved)
    assert search.best_params_ == {name: 60}
    assert search.best_score_ > 0.8


def test_worker_processes_give_the_same_scores_by_auc_of_many_classes(labelled):
    model = NCELMClassifier(n_learners=3, n_neurons=40)
    here = cross_val_score(model, *labelled, scoring="roc_auc_ovr", cv=2)
    there = cross_val_score(model, *labelled, scoring="roc_auc_ovr", cv=2, n_jobs=2)
    np.testing.assert_array_equal(here, there)
    assert here.min() > 0.75
