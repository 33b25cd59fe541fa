"""Reference data without clusters, which shares the skew and discreteness of the real data."""

import numpy as np
from scipy import optimize, special

from nervura.kernels.arrays import Floats, Ints
from nervura.kernels.subspace import estimate_principal_axes

_FACTOR_COUNT = 16
_ORDER_ROW_COUNT = 100
_MODE_FRACTION = 0.2
"""The mode is the center of the shortest interval that holds this fraction of the values."""


class NullModel:
    """Draws matrices like `X`, whose features are unimodal and have the same missing values.

    Counts and ratings keep their levels. A one-hot block keeps its rows, in a new order.
    """

    def __init__(self, X: Floats, rng: np.random.Generator) -> None:
        self._X, self._rng = X, rng
        self._is_observed = ~np.isnan(X)
        sorted_values = np.sort(X, axis=0)
        self._values = [
            values[:count]
            for values, count in zip(sorted_values.T, self._is_observed.sum(axis=0), strict=True)
        ]
        self._blocks = _find_one_hot_blocks(X, (np.diff(sorted_values, axis=0) > 0).sum(axis=0))
        # Random numbers go to the columns in an order that only their values determine.
        self._column_order = np.lexsort(np.nan_to_num(X[:_ORDER_ROW_COUNT]))
        self._column_ranks = self._column_order.argsort()
        self._blocks.sort(key=lambda block: self._column_ranks[block].min())
        self._unimodal_values = [_make_unimodal(values) for values in self._values]

    def draw_independent(self) -> Floats:
        """Return a matrix whose columns are independent."""
        return self._arrange_values(self._rng.standard_normal(self._X.shape))

    def draw_correlated(self) -> Floats:
        """Return one correlated cloud: a Gaussian copula with the rank correlations of `X`."""
        scores = np.zeros(self._X.shape)
        for feature, values in enumerate(self._values):
            rows = self._is_observed[:, feature]
            column = self._X[rows, feature]
            ranks = np.searchsorted(values, column) + np.searchsorted(values, column, "right")
            scores[rows, feature] = special.ndtri(ranks / (2 * len(values)))
        scores = (scores - scores.mean(axis=0))[:, self._column_order]
        axes = estimate_principal_axes(scores, min(_FACTOR_COUNT, *scores.shape), n_iterations=2)
        factors = scores @ axes.T
        # Noise with exactly the factors' covariance adds no sampling error of its own.
        noise = np.linalg.qr(self._rng.standard_normal(factors.shape))[0]
        common = noise @ np.linalg.qr(factors)[1] @ axes
        residual_deviations = (scores - factors @ axes).std(axis=0) + 1e-9
        return self._arrange_values(
            common + residual_deviations * self._rng.standard_normal(scores.shape)
        )

    def _arrange_values(self, keys: Floats) -> Floats:
        """Give each column its unimodal values, sorted by `keys`, which are in `_column_order`."""
        keys = keys[:, self._column_ranks]
        result = np.full(self._X.shape, np.nan)
        for block in self._blocks:
            rows = np.flatnonzero(self._is_observed[:, block.start])
            if block.stop - block.start > 1:
                result[rows, block] = self._X[self._rng.permutation(rows), block]
            else:
                result[rows, block.start] = self._look_up_values(
                    block.start, keys[rows, block.start]
                )
        return result

    def _look_up_values(self, feature: int, keys: Floats) -> Floats:
        """Return the feature's unimodal quantiles at the Gaussian `keys`.

        A discrete feature keeps its counts. A continuous one needs the random spacings of a sample.
        """
        values = self._unimodal_values[feature]
        if 2 * np.count_nonzero(np.diff(values)) < len(values):
            return np.asarray(values[keys.argsort().argsort()])
        positions = special.ndtr((keys - keys.mean()) / (keys.std() or 1)) * len(values) - 0.5
        return np.asarray(np.interp(positions, np.arange(len(values)), values))


def _find_one_hot_blocks(X: Floats, step_counts: Ints) -> list[slice]:
    """Split the features into runs of mutually exclusive indicators, and single other features."""
    starts, is_taken = [], None
    for feature, values in enumerate(X.T):
        if step_counts[feature] > 1:
            starts.append(feature)
            is_taken = None
            continue
        is_set = values > np.fmin.reduce(values)
        if is_taken is None or (is_taken & is_set).any():
            starts.append(feature)
            is_taken = is_set
        else:
            is_taken |= is_set
    return [slice(*bounds) for bounds in zip(starts, [*starts[1:], X.shape[1]], strict=True)]


def _make_unimodal(values: Floats) -> Floats:
    """Return the sorted `values` with their density valleys filled (Grenander's estimator).

    Tied values are spread over their level's interval first, and rounded to the levels afterwards.
    """
    levels, counts = np.unique(values, return_counts=True)
    if len(levels) < 3:
        return values
    steps = np.diff(levels)
    widths = np.minimum(np.append(steps, steps[-1]), np.append(steps[0], steps))
    fractions = (
        np.arange(len(values)) + 0.5 - np.repeat(counts.cumsum() - counts, counts)
    ) / np.repeat(counts, counts)
    spread = values + (fractions - 0.5) * np.repeat(widths, counts)
    window = max(1, int(_MODE_FRACTION * len(values)))
    mode = int((spread[window:] - spread[:-window]).argmin()) + window // 2
    spacings = np.diff(spread)
    for side, is_increasing in (slice(mode), False), (slice(mode, None), True):
        if len(spacings[side]):
            spacings[side] = optimize.isotonic_regression(
                spacings[side], increasing=is_increasing
            ).x
    unimodal = spread[0] + np.append(0, spacings.cumsum())
    # A value inside a level's interval is that level. One in a filled valley stays where it is.
    nearest = np.searchsorted(levels[:-1] + steps / 2, unimodal)
    is_on_level = (counts[nearest] > 1) & (
        np.abs(unimodal - levels[nearest]) <= widths[nearest] / 2
    )
    return np.asarray(np.where(is_on_level, levels[nearest], unimodal))
