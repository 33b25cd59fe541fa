"""Each fold's rows as the networks read them, and the scales that a target is tried on."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from nervura.kernels.arrays import Floats
from nervura.tabular.prediction.candidates import TrainingRows
from nervura.tabular.prediction.ensemble import TargetScale
from nervura.tabular.prediction.fold_features import FoldEncoder, fit_fold_encoder
from nervura.tabular.prediction.folds import Split
from nervura.tabular.prediction.options import TrainOptions
from nervura.tabular.prediction.preprocessing import FeaturePipeline
from nervura.tabular.prediction.targets import Target

_MIN_ROWS_AT_BOUND = 5


@dataclass(frozen=True)
class FoldData:
    """The embedded training and test rows of one fold."""

    encoder: FoldEncoder
    split: Split
    train_units: Floats
    train_targets: Floats  # As `Target.to_matrix` returns them.
    test_units: Floats

    def get_training_rows(self, scale: TargetScale) -> TrainingRows:
        """Return the training rows with their targets on `scale`."""
        targets = scale.scale_values(self.train_targets)
        return TrainingRows(self.train_units, self.encoder.embedding.plain_unit_count, targets)


def prepare_fold(
    pipeline: FeaturePipeline,
    encoded: Floats,
    target: Target,
    scale: TargetScale,
    options: TrainOptions,
    split: Split,
) -> FoldData:
    """Learn the fold's features from its training rows, with the target on `scale`."""
    targets = target.select_rows(split.train).to_matrix()
    encoder, units = fit_fold_encoder(
        pipeline,
        encoded[split.train],
        scale.scale_values(targets),
        options.max_columns,
        options.max_components,
    )
    test_units = encoder.transform(encoded[split.test]) if len(split.test) else units[:0]
    return FoldData(encoder, split, units, targets, test_units)


def list_target_scales(target: Target) -> list[TargetScale]:
    """Return the linear scale and, for a non-negative number with a long tail, a log scale."""
    if target.classes is not None:
        return [TargetScale()]
    values = target.values
    scales = [TargetScale(float(values.mean()), float(values.std()) or 1.0)]
    if values.min() >= 0 and stats.skew(scales[0].scale_values(values)) > 0.5:
        width = float(np.quantile(values[values > 0], 0.1)) / 2
        logs = np.arcsinh(values / width)
        scales.append(TargetScale(float(logs.mean()), float(logs.std()), width))
    return scales


def find_target_bounds(target: Target) -> tuple[float, float]:
    """Return the limits of a number: an extreme value that many rows share, or 0 as a floor."""
    values, min_count = target.values, max(_MIN_ROWS_AT_BOUND, len(target.values) / 100)
    low = 0.0 if values.min() >= 0 else -np.inf
    if np.sum(values == values.min()) >= min_count:
        low = values.min()
    high = values.max() if np.sum(values == values.max()) >= min_count else np.inf
    return float(low), float(high)
