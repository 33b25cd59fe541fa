"""Prototypes quantized to an int16 grid, with an optional two-level ball tree."""

import math
from typing import NamedTuple

import numpy as np

from nervura.kernels.arrays import Floats, Ints, make_readonly
from nervura.kernels.compiler import as_signed, inline_fastmath, kernel

GROUP_SIZE = 4
"""The number of points that are scored together, and of small balls in a large ball."""
SMALL_BALL_SIZE = 2 * GROUP_SIZE
LARGE_BALL_SIZE = GROUP_SIZE * SMALL_BALL_SIZE
MAX_GRID_FEATURES = 10_000
"""With more features, rounding could move a point far enough past `max_norm` to overflow int32."""

_PADDING_OFFSET = 1_600_000_000
"""Exceeds every real score, and does not overflow int32 when a row's own term is added."""


class Grid(NamedTuple):
    """The quantized points: prototypes, then small-ball centers, then large-ball centers.

    Each section is padded to a multiple of `GROUP_SIZE`. Lengths are in grid cells.
    """

    center: Floats  # (2 * n_pairs,), with the dtype of the rows
    scale: float  # Cells per unit of length.
    max_norm: float  # The largest distance from `center` at which no int32 sum overflows.
    cell_diagonal: float  # Includes a margin for float32 rounding.
    has_missing_values: bool
    pairs: Ints  # (n_points, n_pairs): packed int16, negated unless `has_missing_values`
    offsets: Ints  # Each point's initial score: half its squared norm, or 0 with missing values.
    radii: Floats  # The radius of each ball, and NaN for other points.
    units: Ints  # The prototype index of each point.
    first_small_ball: int
    first_large_ball: int


def build_grid(prototypes: Floats, sample: Floats, order: Ints | None) -> Grid:
    """Quantize `prototypes` on a grid fitted to the rows in `sample`.

    If `order` is given, prototypes that are consecutive in it are grouped into balls.
    """
    n_units, n_features = prototypes.shape
    center = np.zeros(n_features + n_features % 2, sample.dtype)
    n_large_balls = 0 if order is None else -(-n_units // LARGE_BALL_SIZE)
    first_small_ball = n_large_balls * LARGE_BALL_SIZE or -(-n_units // GROUP_SIZE) * GROUP_SIZE
    first_large_ball = first_small_ball + n_large_balls * GROUP_SIZE
    n_points = first_large_ball + -(-n_large_balls // GROUP_SIZE) * GROUP_SIZE
    points = np.zeros((n_points, len(center)), np.int16)
    offsets, radii = np.empty(n_points, np.int32), np.empty(n_points, np.float32)
    units = make_readonly(np.arange(n_units) if order is None else order)
    scale, max_norm, has_missing_values = _quantize_prototypes(
        prototypes, units, sample, center, points, offsets, radii
    )
    if order is not None:
        for size, first in (SMALL_BALL_SIZE, first_small_ball), (LARGE_BALL_SIZE, first_large_ball):
            _write_balls(n_units, size, first, has_missing_values, points, offsets, radii)
    cell_diagonal = 1.02 * math.sqrt(n_features) + 0.02
    return Grid(
        center,
        scale,
        max_norm,
        cell_diagonal,
        has_missing_values,
        points.view(np.int32),
        offsets,
        radii,
        units,
        first_small_ball,
        first_large_ball,
    )


def order_by_similarity(points: Floats) -> Ints:
    """Return a permutation of `points` that makes the balls compact.

    Each segment is recursively bisected along an estimate of its first principal axis.
    """
    centered = points - points.mean(axis=0)
    centered = (centered / (np.abs(centered).max() or 1)).astype(np.float32)
    order, size = np.arange(len(points)), 2 ** math.ceil(math.log2(len(points)))
    while size > SMALL_BALL_SIZE:
        last_segment = order[(len(order) - 1) // size * size :]
        padded = np.append(order[: -len(last_segment)], np.resize(last_segment, size))
        segments = centered.take(padded, axis=0).reshape(-1, size, points.shape[1])
        segments -= np.full((1, size), 1 / size, np.float32) @ segments
        farthest = np.einsum("sif,sif->si", segments, segments).argmax(axis=1)
        projections = segments @ segments[np.arange(len(segments)), farthest, :, None]
        projections = (segments @ (segments.mT @ projections))[..., 0]  # One power iteration.
        projections.flat[len(order) :] = np.inf
        indices = projections.argsort() + size * np.arange(len(segments))[:, None]
        order, size = padded[indices.ravel()[: len(order)]], size // 2
    return order


@inline_fastmath
def _compute_squared_distance(a: Floats, b: Floats) -> tuple[float, int]:
    """Return the squared distance, skipping the NaNs of `a`, and the number of those NaNs."""
    total, missing_count = 0.0, 0
    for f in range(len(a)):
        difference = np.float64(a[f]) - b[f]
        total += difference * difference if difference == difference else 0.0
        missing_count += difference != difference
    return total, missing_count


@inline_fastmath
def _compute_score_offset(point: Ints, has_missing_values: bool) -> int:
    squared_norm = 0
    for f in range(len(point)):
        squared_norm += as_signed(point[f]) ** 2
    return 0 if has_missing_values else squared_norm // 2


@kernel
def _quantize_prototypes(
    prototypes: Floats,
    units: Ints,
    sample: Floats,
    center: Floats,
    points: Ints,
    offsets: Ints,
    radii: Floats,
) -> tuple[float, float, bool]:
    """Fill `center`, `points`, `offsets` and `radii`. Return the grid's other three scalars.

    They are `scale`, `max_norm` and `has_missing_values`, which is set if more than 5% of the rows
    of `sample` have a NaN.

    A prototype beyond `max_norm` is projected onto that sphere. This moves it nearer to every row
    inside, so the bounds remain valid. That does not hold on a subset of the features, so with
    missing values the grid is scaled to contain all prototypes.
    """
    for f in range(sample.shape[1]):
        total, present_count = 0.0, 0
        for value in sample[:, f]:
            total += value if value == value else 0.0
            present_count += value == value
        center[f] = total / max(1, present_count)
    squared_radius, incomplete_count = 1e-60, 0
    for i in range(len(sample)):
        squared_distance, missing_count = _compute_squared_distance(sample[i], center)
        squared_radius = max(squared_radius, 2 * squared_distance)
        incomplete_count += missing_count > 0
    has_missing_values = 20 * incomplete_count > len(sample)
    for unit in range(len(prototypes) * has_missing_values):
        squared_radius = max(squared_radius, _compute_squared_distance(prototypes[unit], center)[0])
    max_norm = 16_000.0 if has_missing_values else 32_000.0
    for i in range(len(points)):
        offsets[i], radii[i] = _PADDING_OFFSET, math.nan
    for i in range(len(units)):
        prototype = prototypes[units[i]]
        radius = math.sqrt(max(squared_radius, _compute_squared_distance(prototype, center)[0]))
        factor = (max_norm if has_missing_values else -max_norm) / radius
        for f in range(len(prototype)):
            points[i, f] = np.rint((prototype[f] - center[f]) * factor)
        offsets[i] = _compute_score_offset(points[i], has_missing_values)
    return max_norm / math.sqrt(squared_radius), max_norm, has_missing_values


@kernel
def _write_balls(
    n_units: int,
    ball_size: int,
    first_ball: int,
    has_missing_values: bool,
    points: Ints,
    offsets: Ints,
    radii: Floats,
) -> None:
    """Write a bounding ball for every `ball_size` prototypes, starting at point `first_ball`."""
    for start in range(0, n_units, ball_size):
        members = points[start : min(start + ball_size, n_units)]
        ball = first_ball + start // ball_size
        for f in range(points.shape[1]):
            total = 0
            for i in range(len(members)):
                total += members[i, f]
            points[ball, f] = total / len(members)
        squared_radius = 0.0
        for i in range(len(members)):
            squared_distance = _compute_squared_distance(members[i], points[ball])[0]
            squared_radius = max(squared_radius, squared_distance)
        offsets[ball] = _compute_score_offset(points[ball], has_missing_values)
        radii[ball] = math.sqrt(squared_radius)
