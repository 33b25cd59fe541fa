"""The part of a predictor's features that is learned from one fold's training rows."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge

from nervura.checks import require_array, require_indices, require_instance
from nervura.kernels.arrays import Bools, Floats, Ints
from nervura.perceptrons.embedding import SOFT_LIMIT, Embedding, fit_embedding
from nervura.tabular.prediction.preprocessing import FeaturePipeline
from nervura.tabular.prediction.relevance import measure_relevance
from nervura.training.constraints import InstanceOf, Integer, check_parameter

MAX_FEATURES = 1024
_MIN_FEATURE_LIMIT = 256
_MAX_ENCODED_CLASSES = 8
_INNER_FOLD_COUNT = 10
_MAX_SAMPLE_ROWS = 10_000


@dataclass(frozen=True)
class LevelEncoding:
    """Replaces the level index in one feature by that level's effects on the target."""

    feature_index: int
    effects: Floats  # Of shape (n_levels + 1, n_effects). The last row is for any other level.

    def transform(self, encoded: Floats) -> Floats:
        """Return each row's effects, which are NaN if its level is missing."""
        indices = encoded[:, self.feature_index]
        effects = self.effects.take(np.nan_to_num(indices).astype(int), axis=0, mode="clip")
        return np.where(np.isnan(indices)[:, None], np.nan, effects)


@dataclass(frozen=True)
class FoldEncoder:
    """Maps the output of `FeaturePipeline` to the input of a fold's networks."""

    feature_indices: Ints  # The features that are passed on, ahead of the level effects.
    level_encodings: list[LevelEncoding]
    pca: PCA | None
    embedding: Embedding

    def transform(self, encoded: Floats, dtype: DTypeLike = np.float64) -> Floats:
        """Select features, encode levels, project and embed."""
        effects = [encoding.transform(encoded) for encoding in self.level_encodings]
        X = np.hstack([encoded.take(self.feature_indices, axis=1), *effects])
        return self.embedding.transform(_project(X, self.pca), dtype)

    def check_arrays(self, feature_count: int) -> None:
        """Raise NervuraError unless the loaded fields suit `feature_count` input features."""
        require_indices("feature_indices", self.feature_indices, None, 0, feature_count)
        width = len(self.feature_indices)
        for encoding in self.level_encodings:
            check_parameter("feature_index", encoding.feature_index, Integer(0, feature_count - 1))
            require_array("effects", encoding.effects, (None, None))
            width += encoding.effects.shape[1]
        check_parameter("pca", self.pca, InstanceOf(PCA) | None)
        require_instance("embedding", self.embedding, Embedding)
        self.embedding.check_arrays(width if self.pca is None else len(self.pca.components_))


def _project(X: Floats, pca: PCA | None) -> Floats:
    return X if pca is None else np.asarray(pca.transform(np.nan_to_num(X)))


def fit_fold_encoder(
    pipeline: FeaturePipeline,
    encoded: Floats,
    targets: Floats,
    max_columns: int | None,
    max_components: int | None,
) -> tuple[FoldEncoder, Floats]:
    """Fit on rows in random order, and return the encoder with its float32 output for them.

    `targets` are one-hot classes or a standardized number. In the output, a level's effect comes
    from other rows than the one that it describes, as it will for new rows.
    """
    is_plain = np.ones(encoded.shape[1], bool)
    is_plain[[*pipeline.level_features, *pipeline.redundant_features]] = False
    encodings, cross_fitted = _fit_level_encodings(pipeline, encoded, targets, is_plain)
    relevance = measure_relevance(encoded, targets)
    for encoding, effects in zip(encodings, cross_fitted, strict=True):
        relevance[encoding.feature_index] = measure_relevance(effects, targets).max()
    is_selected = _select_features(pipeline, relevance, len(encoded), max_columns)
    kept = [i for i, encoding in enumerate(encodings) if is_selected[encoding.feature_index]]
    indices = np.flatnonzero(is_selected & is_plain)
    X, pca = np.hstack([encoded.take(indices, axis=1), *(cross_fitted[i] for i in kept)]), None
    if max_components is not None:
        pca = PCA(min(max_components, *X.shape), random_state=0).fit(np.nan_to_num(X))
    X = _project(X, pca)
    encoder = FoldEncoder(indices, [encodings[i] for i in kept], pca, fit_embedding(X))
    return encoder, encoder.embedding.transform(X, np.float32)


def _select_features(
    pipeline: FeaturePipeline, relevance: Floats, row_count: int, max_columns: int | None
) -> Bools:
    """Return a mask of the features of the best `max_columns` or, without it, the best features."""
    is_selected = np.zeros(len(relevance), bool)
    if max_columns is None:
        limit = np.clip(row_count, _MIN_FEATURE_LIMIT, MAX_FEATURES)
        is_selected[np.argsort(-relevance, kind="stable")[:limit]] = True
    else:
        columns = sorted(pipeline.column_features.values(), key=lambda i: -relevance[i].max())
        is_selected[np.concatenate(columns[:max_columns])] = True
    return is_selected


def _fit_level_encodings(
    pipeline: FeaturePipeline, encoded: Floats, targets: Floats, is_plain: Bools
) -> tuple[list[LevelEncoding], list[Floats]]:
    """Return each large category's encoding, and its cross-fitted effects for the training rows.

    The effects are shrunken means of what the other columns leave unexplained, as the random
    intercepts of a mixed model are. They are far less noisy than means of the target itself.
    """
    if not (level_features := pipeline.level_features):
        return [], []
    is_covariate = is_plain.copy()
    for column in level_features.values():
        is_covariate[pipeline.column_features[column.name]] = False
    residuals = compute_residuals(encoded[:, is_covariate], targets)
    encodings, outputs = [], list[Floats]()
    for index, column in level_features.items():
        levels = np.nan_to_num(encoded[:, index], nan=len(column.keys)).astype(int)
        encoding = LevelEncoding(index, _estimate_effects(levels, residuals, len(column.keys)))
        outputs.append(np.empty(residuals.shape))
        for fold in range(_INNER_FOLD_COUNT):
            is_test = np.arange(len(levels)) % _INNER_FOLD_COUNT == fold
            effects = _estimate_effects(levels[~is_test], residuals[~is_test], len(column.keys))
            inner_encoding = LevelEncoding(0, effects)
            outputs[-1][is_test] = inner_encoding.transform(encoded[is_test, index, None])
        encodings.append(encoding)
    return encodings, outputs


def compute_residuals(X: Floats, targets: Floats) -> Floats:
    """Return what ridge regression on `X` leaves of a number or of the frequent classes, scaled."""
    if targets.shape[1] > 1:  # The last class is redundant.
        frequent = np.argsort(-targets.sum(axis=0), kind="stable")[:-1]
        targets = targets[:, frequent[:_MAX_ENCODED_CLASSES]]
    residuals = targets - targets.mean(axis=0)
    if X.shape[1]:
        X = np.nan_to_num(X).clip(-SOFT_LIMIT, SOFT_LIMIT)
        ridge = Ridge(alpha=X.shape[1]).fit(X[:_MAX_SAMPLE_ROWS], residuals[:_MAX_SAMPLE_ROWS])
        residuals -= ridge.predict(X).reshape(residuals.shape)
    return np.asarray((residuals - residuals.mean(axis=0)) / (residuals.std(axis=0) + 1e-12))


def _estimate_effects(levels: Ints, residuals: Floats, level_count: int) -> Floats:
    """Return each level's mean of the standardized `residuals`, shrunk by empirical Bayes."""
    counts = np.bincount(levels, minlength=level_count + 1)[:, None]
    sums = np.column_stack([np.bincount(levels, values, len(counts)) for values in residuals.T])
    explained = (sums**2 / np.maximum(counts, 1)).sum(axis=0)
    degrees_of_freedom = max(1, len(levels) - np.count_nonzero(counts))
    within = (((residuals**2).sum(axis=0) - explained) / degrees_of_freedom).clip(1e-6, 0.99)
    effects = sums / (counts + within / (1 - within))
    effects[-1] = 0
    return np.asarray(effects)
