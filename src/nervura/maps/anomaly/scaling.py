"""Feature scaling under which a value is no more extreme than its frequency justifies."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from nervura.checks import require_array, require_indices
from nervura.kernels.arrays import Floats, Ints, make_readonly
from nervura.kernels.compiler import kernel
from nervura.maps.anomaly.columns import Column
from nervura.maps.anomaly.tails import Tail, fit_tail
from nervura.training.constraints import Integer, check_parameter

SURPRISAL_SLOPE = 0.5**0.5
"""A value of frequency p is scaled to at most `1 - SURPRISAL_SLOPE * log(p)`.

It is the scale of a Laplace distribution of unit variance, so only heavier tails are compressed."""
_MAX_SCALED = 1e15  # Sums of squares stay finite in float32.
_MAX_EXPONENT = 300.0  # Squares stay finite in float64.
_UNREACHABLE = 1e300  # The start of a segment that only pads an array.


@dataclass(frozen=True)
class FrequencyScaler:
    """A monotonic, piecewise linear function of each feature.

    A number is measured from its median, in standard deviations of its clean values. Rare values
    are moved inwards to the limit that their frequency sets, so flags, counts and heavy tails do
    not dominate distances. Values past the clean range are extrapolated, and stay far away.
    """

    log_scales: Floats  # (n_features,)
    centers: Floats  # (n_features,)
    segments: Floats  # (n_features, below or above the center, n_segments, start height slope)
    category_starts: Ints  # The first feature of each category.
    category_stops: Ints
    unseen_heights: Floats  # Each category's scaled distance for a level that it does not have.

    @classmethod
    def from_rows(
        cls, X: Floats, columns: Sequence[Column], weights: Floats, max_fault_fraction: float
    ) -> tuple[Self, Floats]:
        """Fit the scaler, which multiplies each feature by its item of `weights`.

        Also return `X` with each number past the clean range replaced by a plausible one.
        """
        log_scales, centers = np.zeros((2, X.shape[1]))
        for column in columns:
            log_scales[column.span] = column.log_scale
        clean = _undo_logarithms(X, log_scales).copy()
        sides: list[Floats] = []
        for column in columns:
            span = column.span
            if column.type == "category":
                sides += _fit_category(X[:, span])
            elif column.type == "vector":
                centers[span], deviation = _compute_vector_moments(clean[:, span])
                sides += [np.array([[0, 0, 1 / deviation]])] * (2 * len(centers[span]))
            else:
                centers[span], number_sides = _fit_number(
                    clean[:, span.start], column.log_scale, max_fault_fraction
                )
                sides += number_sides
        segments = _stack_segments(sides)
        segments[..., 1:] *= weights[:, None, None, None]
        spans = [column.span for column in columns if column.type == "category"]
        starts = np.array([span.start for span in spans], np.int64)
        stops = np.array([span.stop for span in spans], np.int64)
        unseen_heights = weights[starts] * _limit_height(np.log(2 * len(X)))
        return cls(
            log_scales, centers, segments, starts, stops, unseen_heights
        ), _convert_positive_values(clean, log_scales, np.log1p)

    def transform(self, X: Floats) -> Floats:
        """Return the scaled rows as float32, with NaN for missing values."""
        scaled = np.empty(X.shape, np.float32)
        _scale_rows(
            make_readonly(_undo_logarithms(X, self.log_scales), np.float64),
            make_readonly(self.centers, np.float64),
            make_readonly(self.segments, np.float64),
            scaled,
        )
        categories = self.category_starts, self.category_stops, self.unseen_heights
        for start, stop, height in zip(*categories, strict=True):
            # An unseen level activates no feature. No seen level has a negative one.
            scaled[scaled[:, start:stop].sum(axis=1) == 0, start] = -height
        return scaled

    def check_state(self) -> None:
        """Raise NervuraError unless the loaded state is safe to pass to the kernel."""
        require_array("centers", self.centers, (None,))
        feature_count = len(self.centers)
        require_array("log_scales", self.log_scales, (feature_count,))
        require_array("segments", self.segments, (feature_count, 2, None, 3))
        check_parameter("segments.shape[2]", self.segments.shape[2], Integer(1))
        require_array("unseen_heights", self.unseen_heights, (None,))
        category_count = len(self.unseen_heights)
        require_indices("category_starts", self.category_starts, category_count, 0, feature_count)
        require_indices("category_stops", self.category_stops, category_count, 1, feature_count + 1)


def _undo_logarithms(X: Floats, log_scales: Floats) -> Floats:
    """Make positive values linear again, because a logarithm hides the values that are too high."""
    return _convert_positive_values(
        X, log_scales, lambda exponents: np.expm1(np.minimum(exponents, _MAX_EXPONENT))
    )


def _convert_positive_values(
    X: Floats, log_scales: Floats, function: Callable[[Floats], Floats]
) -> Floats:
    """Return `function(X * log_scales) / log_scales` where both are positive, and else `X`."""
    indices = np.flatnonzero(log_scales)
    if not len(indices):
        return X
    X, scales = X.astype(np.float64), log_scales[indices]
    values = X[:, indices]
    X[:, indices] = np.minimum(values, 0) + function(np.maximum(values, 0) * scales) / scales
    return X


def _limit_height[T: (float, Floats)](surprisal: T, allowance: float = 1.0) -> T:
    return allowance + SURPRISAL_SLOPE * surprisal


def _fit_number(
    values: Floats, log_scale: float, max_fault_fraction: float
) -> tuple[float, list[Floats]]:
    """Return the median and the segments of both sides. Replace the detached `values` in place."""
    ordered = np.sort(values[~np.isnan(values)])
    if not len(ordered):
        return 0.0, [np.zeros((1, 3))] * 2
    median, tails = ordered[len(ordered) // 2], []
    for sign in (-1, 1):
        excesses = sign * (ordered[::sign] - median)
        tails.append(tail := fit_tail(excesses[excesses > 0], len(ordered), max_fault_fraction))
        detached = np.flatnonzero(sign * (values - median) > tail.knots[-1])
        detached = detached[np.argsort(sign * values[detached], kind="stable")]
        values[detached] = median + sign * tail.extrapolate_values(len(detached))
    deviation = (ordered - median).clip(-tails[0].knots[-1], tails[1].knots[-1]).std() or 1.0
    # The lower tail stays logarithmic, so the linear upper one must not overstate its spread.
    logarithms = _convert_positive_values(ordered[:, None], np.array([log_scale]), np.log1p)
    deviations = float(min(deviation, logarithms.std() or 1.0)), float(deviation)
    return median, list(map(_make_segments, tails, deviations, strict=True))


def _make_segments(tail: Tail, deviation: float) -> Floats:
    """Return the start, height and slope of each linear segment of one side of a number."""
    # Two digits, because the outer knots are values of single rows, which a model must not store.
    knots, indices = np.unique([float(f"{knot:.2g}") for knot in tail.knots], return_index=True)
    # The allowance for the spread of ordinary values shrinks if they are tied, as zeros can be.
    limits = _limit_height(tail.surprisals[indices], allowance=2 * tail.fraction)
    z_scores = knots / deviation
    heights = np.minimum(z_scores, limits)
    final_slope = 1 / max(deviation, tail.scale / SURPRISAL_SLOPE)
    slopes = np.append(np.diff(heights) / np.diff(knots), final_slope)
    segments = np.column_stack([knots, heights, slopes])
    # The segments that start before the first limit applies are collinear with the first.
    linear_count = int(np.append(z_scores > limits, True).argmax())
    return np.delete(segments, slice(1, max(1, linear_count - 1)), axis=0)


def _fit_category(one_hot: Floats) -> list[Floats]:
    """Return the segments that map each level's feature to 0, or to a height if it is positive."""
    counts = np.maximum((one_hot > 0).sum(axis=0), 1)
    heights = _limit_height(np.log(counts.max() / counts))
    return [np.array([[0, side * height, 0]]) for height in heights for side in (0, 1)]


def _compute_vector_moments(vectors: Floats) -> tuple[Floats, float]:
    """Return the mean of `vectors` and the square root of their total variance."""
    masked = np.ma.masked_invalid(vectors)
    return masked.mean(axis=0).filled(0), float(np.sqrt(masked.var(axis=0).filled(0).sum())) or 1.0


def _stack_segments(sides: Sequence[Floats]) -> Floats:
    segments = np.zeros((len(sides), max(map(len, sides)), 3))
    segments[..., 0] = _UNREACHABLE
    for padded, side in zip(segments, sides, strict=True):
        padded[: len(side)] = side
    return segments.reshape(len(sides) // 2, 2, -1, 3)


@kernel
def _scale_rows(X: Floats, centers: Floats, segments: Floats, scaled: Floats) -> None:
    """Write the piecewise linear function of `X` to `scaled`. A center counts as below itself."""
    for i in range(X.shape[0]):
        for f in range(X.shape[1]):
            offset = X[i, f] - centers[f]
            side, excess, k = int(offset > 0), abs(offset), 0
            while k + 1 < segments.shape[2] and excess > segments[f, side, k + 1, 0]:
                k += 1
            start, slope = segments[f, side, k, 0], segments[f, side, k, 2]
            height = segments[f, side, k, 1] + slope * (excess - start)
            scaled[i, f] = (2 * side - 1) * (_MAX_SCALED if height > _MAX_SCALED else height)
