"""Detection of target leakage: single columns that predict the target almost perfectly."""

import numpy as np
from sklearn.metrics import balanced_accuracy_score, r2_score
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from nervura.diagnostics import DiagnosticCode
from nervura.features.columns import TextColumn
from nervura.kernels.arrays import Floats, Ints
from nervura.tabular.prediction.preprocessing import FeaturePipeline
from nervura.tabular.prediction.targets import Target

_SAMPLE_SIZE = 2000
_MAX_TESTED_COLUMNS = 10
_MIN_SCORE = 0.98

TARGET_LEAKAGE = DiagnosticCode(
    "target-leakage",
    "Column {column} alone predicts the target almost perfectly. If its value is known only "
    "after the target's, pass {@ignore=column}.",
)


def find_leaking_columns(pipeline: FeaturePipeline, encoded: Floats, target: Target) -> list[str]:
    """Return the columns on which a cross-validated decision tree reaches `_MIN_SCORE`."""
    row_indices = np.random.default_rng(0).permutation(len(encoded))[:_SAMPLE_SIZE]
    X, y = encoded[row_indices], target.values[row_indices]
    texts = {column.name for column in pipeline.encoder.columns_ if isinstance(column, TextColumn)}
    columns = {
        name: indices for name, indices in pipeline.column_features.items() if name not in texts
    }
    if target.classes is None:
        tree, compute_score = DecisionTreeRegressor(random_state=0), r2_score
    else:
        tree, compute_score = DecisionTreeClassifier(random_state=0), balanced_accuracy_score
    variations = {name: _compute_target_variation(X[:, columns[name]], y) for name in columns}
    names = []
    for name in sorted(columns, key=variations.__getitem__)[:_MAX_TESTED_COLUMNS]:
        features = np.nan_to_num(X[:, columns[name]], nan=1e6)  # Missingness itself can leak.
        if compute_score(y, cross_val_predict(tree, features, y, cv=KFold(5))) >= _MIN_SCORE:
            names.append(name)
    return names


def _compute_target_variation(features: Floats, y: Floats | Ints) -> float:
    """Return the mean absolute difference of consecutive `y`, with rows sorted by `features`."""
    return float(np.abs(np.diff(y[np.lexsort(features.T)])).mean())
