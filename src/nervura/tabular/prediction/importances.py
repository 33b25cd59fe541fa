"""Permutation importance of a table's columns."""

import numpy as np

from nervura.kernels.arrays import Floats, Ints
from nervura.kernels.threads import map_parallel
from nervura.tabular.prediction.budget import Budget
from nervura.tabular.prediction.ensemble import Ensemble
from nervura.tabular.prediction.metrics import METRICS
from nervura.tabular.prediction.preprocessing import FeaturePipeline
from nervura.tabular.prediction.relevance import measure_relevance
from nervura.tabular.prediction.validation import Validation

_MIN_COLUMNS, _MAX_COLUMNS = 20, 100
_MIN_ROWS, _MAX_PREDICTED_ROWS = 400, 40_000


def compute_importances(
    pipeline: FeaturePipeline,
    ensemble: Ensemble,
    encoded: Floats,
    test_indices: Ints,
    validation: Validation,
    budget: Budget,
) -> dict[str, float]:
    """Return the score that is lost when a column is shuffled in the test rows, highest first.

    A wide table's columns are tested by descending relevance, for as long as `budget` lasts.
    """
    rng, metric = np.random.default_rng(0), METRICS[validation.metric]
    names = _rank_columns(pipeline, encoded, test_indices, validation)[:_MAX_COLUMNS]
    rows, weights = _sample_rows(validation, max(_MIN_ROWS, _MAX_PREDICTED_ROWS // len(names)), rng)
    outcomes = validation.blend.outcomes.select_rows(rows)._replace(row_weights=weights)
    folds = validation.row_folds[rows]
    # The donors come from all test rows, because the sample overrepresents rare classes.
    donors = rng.choice(test_indices, len(rows))
    fold_rows = {fold: np.flatnonzero(folds == fold) for fold in np.unique(folds)}
    inputs = {fold: encoded[test_indices[rows[subset]]] for fold, subset in fold_rows.items()}

    def compute_score(features: Ints) -> float:
        def predict_fold(fold: int) -> Floats:
            X, original = inputs[fold], inputs[fold][:, features]
            X[:, features] = encoded[np.ix_(donors[fold_rows[fold]], features)]
            outputs = ensemble.select_fold(fold).compute_outputs(X)
            X[:, features] = original
            return outputs

        outputs = np.concatenate(map_parallel(predict_fold, list(fold_rows), -1))
        return metric.sign * metric.compute_score(outcomes._replace(outputs=outputs))

    base_score, importances = compute_score(np.arange(0)), dict[str, float]()
    for name in names:
        if len(importances) >= _MIN_COLUMNS and budget.elapsed_fraction > 1:
            break
        loss = base_score - compute_score(pipeline.column_features[name])
        importances[name] = float(np.nan_to_num(loss))
    return dict(sorted(importances.items(), key=lambda item: -item[1]))


def _rank_columns(
    pipeline: FeaturePipeline, encoded: Floats, test_indices: Ints, validation: Validation
) -> list[str]:
    rows = slice(None, None, 1 + len(test_indices) // 5000)
    targets = validation.target.to_matrix()[rows]
    relevance = measure_relevance(encoded[test_indices[rows]], targets - targets.mean(axis=0))
    relevance[list(pipeline.level_features)] = np.inf  # An index says nothing by its size.
    features = pipeline.column_features
    return sorted(features, key=lambda name: -relevance[features[name]].max())


def _sample_rows(
    validation: Validation, size: int, rng: np.random.Generator
) -> tuple[Ints, Floats]:
    """Return about `size` rows in ascending order, and their weights. Classes have equal quotas."""
    target = validation.target
    strata = np.zeros(len(target.values), int) if target.classes is None else target.values
    counts = np.bincount(strata)
    fractions = np.minimum(1, size / np.count_nonzero(counts) / counts[strata])
    rows = np.flatnonzero(rng.random(len(strata)) < fractions)
    return rows, 1 / fractions[rows]
