"""CatBoost at its defaults. This module runs in the peers' environment, without nervura.

    python -m benchmarks.peers.catboost_runner DIRECTORY FOLD_COUNT

It reads train.json and test.json, which map column names to values. After cross-validation on
FOLD_COUNT folds, which may be 0, it fits all rows, saves outputs.npy and prints the seconds taken.
"""

import json
import sys
import time
from pathlib import Path

import catboost
import numpy as np


def read_columns(path):
    """Return the features as an object array, the indices of the categories, and the target."""
    columns = json.loads(path.read_text())
    y, categories = np.array(columns.pop("target")), []
    X = np.empty((len(y), len(columns)), object)
    for index, values in enumerate(columns.values()):
        is_category = any(isinstance(value, str) for value in values)
        missing = "(missing)" if is_category else np.nan
        X[:, index] = [missing if value is None else value for value in values]
        categories += [index] * is_category
    return X, categories, y


def run_catboost(directory, fold_count):
    X, categories, y = read_columns(directory / "train.json")
    X, has_classes = X if categories else X.astype(float), y.dtype.kind == "U"
    model_class = catboost.CatBoostClassifier if has_classes else catboost.CatBoostRegressor

    def fit_and_predict(rows, new_rows):
        model = model_class(cat_features=categories, verbose=0, allow_writing_files=False)
        model.fit(X[rows], y[rows])
        return model.predict_proba(new_rows) if has_classes else model.predict(new_rows)[:, None]

    X_test, start_time = read_columns(directory / "test.json")[0], time.perf_counter()
    for fold in range(fold_count):
        is_test = np.arange(len(y)) % fold_count == fold
        fit_and_predict(~is_test, X[is_test])
    np.save(directory / "outputs.npy", fit_and_predict(slice(None), X_test))
    print(time.perf_counter() - start_time)


if __name__ == "__main__":
    run_catboost(Path(sys.argv[1]), int(sys.argv[2]))
