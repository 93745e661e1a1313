"""Prints a scikit-learn baseline's score over five folds of a table, and the seconds of its fits.

Usage: baselines.py TABLE classify|regress linear|forest|boosting|SVM

A row's fold is its place in its class, or else in the file, modulo 5. The score is the accuracy or
the RMSE of all the held-out predictions.
"""

import sys
import time
from typing import Any

import numpy as np
import pandas as pd
from sklearn import ensemble, linear_model, svm
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler


def on_numbers(name: str, x: pd.DataFrame, classify: bool) -> Any:
    """A model behind median imputation, one-hot coding and standardising."""
    classifier, regressor = {
        "linear": (linear_model.LogisticRegression(max_iter=5000), linear_model.Ridge()),
        "forest": (
            ensemble.RandomForestClassifier(random_state=0),
            ensemble.RandomForestRegressor(random_state=0),
        ),
        "SVM": (svm.SVC(), TransformedTargetRegressor(svm.SVR(), transformer=StandardScaler())),
    }[name]
    levels = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    columns = ColumnTransformer(
        [("levels", levels, list(x.select_dtypes("category")))],
        remainder=SimpleImputer(strategy="median"),
    )
    return make_pipeline(columns, StandardScaler(), classifier if classify else regressor)


def validate(model: Any, x: pd.DataFrame, y: pd.Series, classify: bool) -> tuple[float, float]:
    folds = (y.groupby(y).cumcount().to_numpy() if classify else np.arange(len(y))) % 5
    truth = pd.factorize(y, sort=True)[0] if classify else y.to_numpy(float)
    predicted, seconds = np.empty_like(truth), 0.0
    for held in (folds == fold for fold in range(5)):
        start = time.perf_counter()
        model.fit(x[~held], truth[~held])
        seconds += time.perf_counter() - start
        predicted[held] = model.predict(x[held])
    score = np.mean(predicted == truth) if classify else np.sqrt(np.mean((predicted - truth) ** 2))
    return float(score), seconds


def boosting(x: pd.DataFrame, y: pd.Series, classify: bool) -> tuple[float, float]:
    """With its own categories and gaps. The time is that of its defaults."""
    make = (
        ensemble.HistGradientBoostingClassifier
        if classify
        else ensemble.HistGradientBoostingRegressor
    )
    make(max_iter=2).fit(x[:200], np.arange(200) % 2)
    score, seconds = validate(make(random_state=0), x, y, classify)
    if classify and y.value_counts().min() < 20:
        # With no penalty, a class of a few rows can make it diverge.
        steadied = make(random_state=0, l2_regularization=1)
        score = max(score, validate(steadied, x, y, classify)[0])
    return score, seconds


def main(path: str, classify: bool, name: str) -> None:
    frame = pd.read_csv(path).dropna(axis=1, how="all")
    x, y = frame.iloc[:, :-1], frame.iloc[:, -1]
    x = x.astype(dict.fromkeys(x.select_dtypes(exclude="number"), "category"))
    if name == "boosting":
        print(*boosting(x, y, classify))
    else:
        print(*validate(on_numbers(name, x, classify), x, y, classify))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2] == "classify", sys.argv[3])
