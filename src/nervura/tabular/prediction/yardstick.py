"""The reference model: scikit-learn's histogram gradient boosting, at its defaults."""

import math

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from threadpoolctl import ThreadpoolController

from nervura.kernels.arrays import Floats
from nervura.kernels.threads import map_parallel
from nervura.tabular.prediction.budget import Budget
from nervura.tabular.prediction.fold_data import FoldData

_WORK_FRACTION = 0.35
"""Of the networks' work. With less than all folds need, fewer folds run, each at full strength."""


def predict_with_boosting(
    folds: list[FoldData], network_work: float, budget: Budget, seed: int
) -> Floats | None:
    """Return the outputs for the test rows of the first folds, or None if none fits `budget`."""
    fold_work = _estimate_work(folds[-1])
    if fold_work > budget.seconds * min(_WORK_FRACTION, 1.1 - budget.elapsed_fraction):
        return None
    fold_count = math.ceil(_WORK_FRACTION * network_work / fold_work)
    openmp = ThreadpoolController().select(user_api="openmp")

    def predict_fold(fold: FoldData) -> Floats:
        with openmp.limit(limits=1):  # OpenMP's limit applies to the calling thread.
            return _predict_fold(fold, seed)

    return np.concatenate(map_parallel(predict_fold, folds[:fold_count], -1))


def _estimate_work(fold: FoldData) -> float:
    """Return the nominal seconds of 100 iterations, each with a tree per class or, for two, one."""
    row_count, output_count = fold.train_targets.shape
    feature_count = fold.encoder.embedding.plain_unit_count
    leaf_count = min(31, row_count / 25)
    tree_work = leaf_count * (4e-5 + 2e-6 * feature_count) + row_count * (feature_count + 15) * 3e-9
    return float(100 * (output_count if output_count > 2 else 1) * (2e-4 + tree_work))


def _predict_fold(fold: FoldData, seed: int) -> Floats:
    width, targets = fold.encoder.embedding.plain_unit_count, fold.train_targets
    X, X_test = fold.train_units[:, :width], fold.test_units[:, :width].astype(np.float32)
    if targets.shape[1] == 1:
        regressor = HistGradientBoostingRegressor(random_state=seed).fit(X, targets[:, 0])
        return np.asarray(regressor.predict(X_test))[:, None]
    y, outputs = targets.argmax(axis=1), np.zeros((len(X_test), targets.shape[1]))
    classes, counts = np.unique(y, return_counts=True)
    if len(classes) == 1:
        outputs[:, classes] = 1
        return outputs
    # Its early stopping on large tables makes a stratified split, which a class of one row fails.
    early_stopping = "auto" if counts.min() > 1 else False
    classifier = HistGradientBoostingClassifier(early_stopping=early_stopping, random_state=seed)
    outputs[:, classes] = classifier.fit(X, y).predict_proba(X_test)
    return outputs
