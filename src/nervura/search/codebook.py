"""The layout of prototypes for computing bounds: centered, scaled, float32, `LANES` per block."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from nervura.kernels.arrays import Floats, allocate_aligned, make_readonly
from nervura.kernels.compiler import as_unsigned, kernel
from nervura.kernels.simd import LANES
from nervura.search.metrics import COSINE, EUCLIDEAN, MANHATTAN, normalize_rows


class ScoreBlocks(NamedTuple):
    """Coefficients of the scores `offsets + x @ weights`. Padding lanes score infinity."""

    weights: Floats  # (n_blocks, n_features, LANES)
    offsets: Floats  # (n_blocks, LANES)


class Codebook(NamedTuple):
    """The prototypes, with the precomputed data that search kernels need."""

    prototypes: Floats  # (n_units, n_features), float64, untransformed
    metric: int
    center: Floats  # Bounds are computed on `(x - center) * scale`.
    scale: float
    relative_error: float  # An upper bound for a float32 sum over the features.
    blocks: ScoreBlocks


def pack_lanes(values: Floats, padding: float = 0.0, dtype: DTypeLike = np.float32) -> Floats:
    """Copy `values` of shape (n, ...) to shape (n_blocks, ..., LANES), padding the last block."""
    n_full_blocks, remainder = divmod(len(values), LANES)
    item_shape, n_unpadded = values.shape[1:], n_full_blocks * LANES
    blocks = allocate_aligned((n_full_blocks + (remainder > 0), *item_shape, LANES), dtype)
    by_unit = blocks if values.ndim == 1 else blocks.swapaxes(1, 2)
    by_unit[:n_full_blocks] = values[:n_unpadded].reshape(n_full_blocks, LANES, *item_shape)
    if remainder:
        by_unit[n_full_blocks, :remainder] = values[n_unpadded:]
        by_unit[n_full_blocks, remainder:] = padding
    return blocks


def estimate_center(points: Floats) -> Floats:
    """Return the per-feature median of up to 16 `points`, which is robust to an outlier."""
    sample = np.sort(points[:: 1 + len(points) // 16], axis=0)
    return np.array(sample[len(sample) // 2], np.float64)


def build_codebook(prototypes: Floats, metric: int, n_terms: int | None = None) -> Codebook:
    """Precompute the score blocks of `prototypes`.

    For sparse rows, `n_terms` is the maximum number of terms in a score. Passing it disables
    centering, which would make the rows dense.
    """
    prototypes = make_readonly(prototypes, np.float64)
    points = _normalize_for_cosine(prototypes, metric)
    center = estimate_center(points) if n_terms is None else np.zeros(points.shape[1])
    scale = 1.0
    if metric != COSINE:
        max_deviation = _find_max_deviation(points, center, np.zeros_like(center))
        scale = 2.0 ** -max(-500, math.frexp(max_deviation)[1])
    relative_error = _bound_float32_error(points.shape[1] if n_terms is None else n_terms)
    blocks = _build_blocks(points, center, scale, metric, relative_error)
    return Codebook(prototypes, metric, center, scale, relative_error, blocks)


def build_euclidean_blocks(points: Floats, relative_error: float) -> ScoreBlocks:
    """Return blocks that score `|w|^2 - 2 x.w`, minus the rounding error at the size of w."""
    origin = np.zeros(points.shape[1])
    return _build_blocks(make_readonly(points), origin, 1.0, EUCLIDEAN, relative_error)


def transform_prototypes(codebook: Codebook) -> Floats:
    """Return the prototypes in the centered and scaled space of the bounds, in float64."""
    points = _normalize_for_cosine(codebook.prototypes, codebook.metric)
    return (points - codebook.center) * codebook.scale


def _bound_float32_error(n_terms: int) -> float:
    """Bound the relative error of a float32 dot product followed by up to 8 more operations."""
    return math.expm1((n_terms + 8) * 2.0**-24)


def _normalize_for_cosine(prototypes: Floats, metric: int) -> Floats:
    # Between unit vectors, the squared Euclidean distance is twice the cosine distance.
    return make_readonly(normalize_rows(prototypes)) if metric == COSINE else prototypes


def _build_blocks(
    points: Floats, center: Floats, scale: float, metric: int, relative_error: float
) -> ScoreBlocks:
    n_blocks = -(-len(points) // LANES)
    weights = allocate_aligned((n_blocks, len(center), LANES))
    offsets = allocate_aligned((n_blocks, LANES))
    _write_blocks(points, center, scale, metric == MANHATTAN, relative_error, weights, offsets)
    return ScoreBlocks(weights, offsets)


@kernel
def _find_max_deviation(points: Floats, center: Floats, column_maxima: Floats) -> float:
    """Return `abs(points - center).max()`. `column_maxima` is zeroed working memory."""
    for unit in range(len(points)):
        for f in range(len(center)):
            deviation = abs(points[unit, f] - center[f])
            column_maxima[f] = deviation if deviation > column_maxima[f] else column_maxima[f]
    max_deviation = 0.0
    for column_maximum in column_maxima:
        max_deviation = max(max_deviation, column_maximum)
    return max_deviation


@kernel
def _write_blocks(
    points: Floats,
    center: Floats,
    scale: float,
    is_manhattan: bool,
    relative_error: float,
    weights: Floats,
    offsets: Floats,
) -> None:
    """Fill `weights` and `offsets`, lowering each offset by its maximum rounding error."""
    factor = 1.0 if is_manhattan else -2.0
    for unit in range(offsets.size):
        block, lane, magnitude = as_unsigned(unit // LANES), as_unsigned(unit % LANES), 0.0
        point, unit_scale = points[min(unit, len(points) - 1)], scale * (unit < len(points))
        for f in range(len(center)):
            value = (point[f] - center[f]) * unit_scale
            weights[block, f, lane] = factor * value
            magnitude += abs(value) if is_manhattan else value * value
        offset = magnitude * ((not is_manhattan) - 4 * relative_error)
        offsets[block, lane] = offset if unit < len(points) else math.inf
