"""From outputs to answers: the class to predict, and the interval around a number."""

from dataclasses import dataclass

import numpy as np

from nervura.checks import require_array
from nervura.kernels.arrays import Floats
from nervura.tabular.prediction.metrics import has_rare_classes
from nervura.tabular.prediction.targets import Target

INTERVAL_COVERAGE = 0.9
_MAX_INTERVAL_BINS = 10
_MIN_ROWS_PER_BIN = 100
_POSITIVE_LABELS = {"yes", "true", "1", "y", "sim", "positive"}


def choose_positive_class(target: Target) -> int:
    """Return the class of two that is detected: a rare one, else a "yes", else the smaller."""
    if target.classes is None or len(target.classes) > 2:
        return 0
    is_yes = [label.lower() in _POSITIVE_LABELS for label in target.classes]
    if any(is_yes) and not has_rare_classes(target):
        return is_yes.index(True)
    return int(np.mean(target.values) <= 0.5)


def choose_class_weights(probabilities: Floats, metric: str, target: Target) -> Floats:
    """Return the factors on the probabilities whose argmax suits `metric`.

    They come from calibrated probabilities and class frequencies, not from which rows were right.
    """
    class_count = probabilities.shape[1]
    if metric == "balanced_accuracy":
        return 1 / np.maximum(np.bincount(target.values, minlength=class_count), 1)
    needs_threshold = metric == "f1" or (metric != "accuracy" and has_rare_classes(target))
    if class_count != 2 or not needs_threshold:
        return np.ones(class_count)
    positive_class = choose_positive_class(target)
    ranked = np.sort(probabilities[:, positive_class])[::-1]
    expected_f1 = 2 * ranked.cumsum() / (np.arange(1, len(ranked) + 1) + ranked.sum())
    threshold = expected_f1.max() / 2  # Z. Lipton, C. Elkan and B. Narayanaswamy, ECML, 2014.
    return np.where(np.arange(2) == positive_class, 1 - threshold, threshold)


@dataclass(frozen=True)
class PredictionIntervals:
    """The offsets of an interval's ends from the prediction, interpolated between `knots`."""

    knots: Floats
    offsets: Floats  # Of shape (2, n_knots).

    def compute_ends(self, predictions: Floats, bounds: tuple[float, float]) -> list[Floats]:
        """Return the lower and the upper ends, clipped to `bounds`."""
        return [
            (predictions + np.interp(predictions, self.knots, o)).clip(*bounds)
            for o in self.offsets
        ]

    def check_state(self) -> None:
        """Raise NervuraError if the loaded arrays are inconsistent."""
        require_array("knots", self.knots, (None,))
        require_array("offsets", self.offsets, (2, max(1, len(self.knots))))


def fit_intervals(actual: Floats, predicted: Floats) -> PredictionIntervals:
    """Calibrate intervals on out-of-fold predictions, by normalized conformal prediction.

    Their width follows the mean absolute error among similar predictions.
    """
    errors = actual - predicted
    bin_count = np.clip(len(errors) // _MIN_ROWS_PER_BIN, 1, _MAX_INTERVAL_BINS)
    bins = np.array_split(np.argsort(predicted, kind="stable"), bin_count)
    knots = np.maximum.accumulate([predicted[rows].mean() for rows in bins])
    scales = np.array([np.abs(errors[rows]).mean() for rows in bins])
    scales = np.maximum(scales, 1e-3 * scales.mean() + 1e-300)
    normalized = errors / np.interp(predicted, knots, scales)
    tail = (1 - INTERVAL_COVERAGE) / 2
    # At position p (n + 1), a new error falls below the quantile with probability p.
    low, high = np.quantile(normalized, [tail, 1 - tail], method="weibull")
    return PredictionIntervals(knots, np.outer([min(low, 0), max(high, 0)], scales))
