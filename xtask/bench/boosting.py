"""Prints the seconds that HistGradientBoosting takes to fit the five folds of a table.

Usage: boosting.py TABLE classify|regress
"""

import sys
import time

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor


def main(path: str, classify: bool) -> None:
    frame = pd.read_csv(path).dropna(axis=1, how="all")
    inputs, y = frame.iloc[:, :-1], frame.iloc[:, -1]
    x = pd.get_dummies(inputs.fillna(inputs.median(numeric_only=True))).to_numpy(float)
    folds = (y.groupby(y).cumcount().to_numpy() if classify else np.arange(len(y))) % 5
    y = pd.factorize(y)[0] if classify else y.to_numpy()
    model = HistGradientBoostingClassifier if classify else HistGradientBoostingRegressor
    model(max_iter=2).fit(x[:200], np.arange(200) % 2)
    start = time.perf_counter()
    for fold in range(5):
        model(random_state=0).fit(x[folds != fold], y[folds != fold])
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2] == "classify")
