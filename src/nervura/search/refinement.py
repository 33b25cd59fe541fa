"""Refinement of lower bounds to the exact nearest prototypes."""

import math

import numpy as np

from nervura.kernels.arrays import Floats, Ints
from nervura.kernels.compiler import as_signed, as_unsigned, inline, subroutine
from nervura.kernels.simd import (
    LANES,
    compare_less,
    find_first_lane,
    keep_greater,
    load,
    minimum,
    reduce_min,
    splat,
    store,
)
from nervura.search.bounds import Panel
from nervura.search.codebook import Codebook
from nervura.search.metrics import COSINE, EUCLIDEAN, compute_fast_cost, is_nearer


@subroutine
def refine_panel(X: Floats, codebook: Codebook, panel: Panel, units: Ints, costs: Floats) -> int:
    """Write the nearest prototypes of the scored rows `X` to `units`, and their costs to `costs`.

    They are sorted by cost, with ties to the lowest index. A row without values gets -1 and NaN.
    Return the number of float64 cost evaluations.
    """
    # One loop per stage lets the CPU overlap the long dependency chains of different rows.
    for row in range(len(X)):
        estimate_threshold(codebook, panel, row, units.shape[1])
    for row in range(len(X)):
        panel.sole_candidates[row] = find_sole_candidate(panel, row)
    n_evaluations = 0
    for row in range(len(X)):
        is_ranked = panel.sole_candidates[row] >= 0 and units.shape[1] == 1
        if is_ranked:
            unit = as_unsigned(panel.sole_candidates[row])
            cost = compute_fast_cost(X[row], codebook.prototypes, unit, codebook.metric)
            units[row, 0], costs[row, 0] = unit, cost
            n_evaluations += 1
            if np.float32(compute_cutoff(cost, codebook, panel, row)) <= panel.thresholds[row]:
                continue
        n_evaluations += rank_candidates(
            X[row], codebook, panel, row, is_ranked, units[row], costs[row]
        )
    return n_evaluations


@inline
def compute_cutoff(cost: float, codebook: Codebook, panel: Panel, row: int) -> float:
    """Return the score above which a prototype certainly costs more than `cost`."""
    factor = codebook.scale * codebook.scale if codebook.metric == EUCLIDEAN else codebook.scale
    return float(cost * (2.0 if codebook.metric == COSINE else factor) - panel.row_offsets[row])


@inline
def estimate_threshold(codebook: Codebook, panel: Panel, row: int, n_nearest: int) -> None:
    """Set a threshold that admits the `n_nearest` nearest prototypes if the bounds are tight."""
    minima = splat(math.inf, panel.scores)
    for block in range(panel.scores.shape[1]):
        minima = minimum(load(panel.scores, (row, block)), minima)
    store(panel.lane_minima, (row,), minima)
    for _ in range(n_nearest - 1):
        minima = keep_greater(minima, splat(reduce_min(minima), minima))
    score = reduce_min(minima)
    tolerance = 8 * codebook.relative_error * (panel.magnitudes[row] + abs(score))
    panel.thresholds[row] = score + tolerance + 1e-29


@inline
def _find_candidate_lanes(panel: Panel, row: int) -> int:
    """Return a bit mask of the lanes that contain a score below the row's threshold."""
    minima = load(panel.lane_minima, (row,))
    return int(compare_less(minima, splat(panel.thresholds[row], panel.lane_minima)))


@inline
def find_sole_candidate(panel: Panel, row: int) -> int:
    """Return the unit that scores below the row's threshold if it is unique, and otherwise -1."""
    lanes = _find_candidate_lanes(panel, row)
    if lanes == 0 or lanes & (lanes - 1) or panel.magnitudes[row] < 0:
        return -1
    lane, threshold = as_unsigned(find_first_lane(lanes)), panel.thresholds[row]
    packed = 0  # Branch-free: the match count in the high 32 bits, the block in the low 32.
    for block in range(panel.scores.shape[1]):
        packed += (panel.scores[row, block, lane] < threshold) * (block + (1 << 32))
    return (packed & 0xFFFFFFFF) * LANES + as_signed(lane) if packed >> 32 == 1 else -1


@subroutine
def rank_candidates(
    x: Floats,
    codebook: Codebook,
    panel: Panel,
    row: int,
    is_ranked: bool,
    units: Ints,
    costs: Floats,
) -> int:
    """Rank the row's candidates into `units` and `costs`, raising its threshold if it is too low.

    `is_ranked` means that the candidates below the current threshold are already in `units`.
    Return the number of float64 cost evaluations.
    """
    n_evaluations, ranked_below, cutoff = 0, -math.inf, math.inf
    if is_ranked:
        ranked_below, cutoff = panel.thresholds[row], compute_cutoff(costs[0], codebook, panel, row)
        panel.thresholds[row] = cutoff
    else:
        for rank in range(len(units)):
            units[rank], costs[rank] = -1, math.inf if panel.magnitudes[row] >= 0 else math.nan
    while panel.magnitudes[row] >= 0:
        lanes, threshold = _find_candidate_lanes(panel, row), panel.thresholds[row]
        while lanes:
            lane = find_first_lane(lanes)
            lanes &= lanes - 1
            for block in range(panel.scores.shape[1]):
                score = panel.scores[row, block, lane]
                if score < threshold and ranked_below <= score <= cutoff:
                    unit = block * LANES + lane
                    if insert_unit(x, codebook.prototypes, codebook.metric, unit, units, costs):
                        cutoff = compute_cutoff(costs[len(costs) - 1], codebook, panel, row)
                    n_evaluations += 1
        if np.float32(cutoff) <= threshold:
            break
        ranked_below, panel.thresholds[row] = threshold, cutoff
    return n_evaluations


@inline
def insert_unit(
    x: Floats, prototypes: Floats, metric: int, unit: int, units: Ints, costs: Floats
) -> bool:
    """Insert `unit` into the sorted `units` and `costs` if it is nearer to `x` than the last.

    Ties go to the lowest index. Return whether it was inserted.
    """
    cost, last = compute_fast_cost(x, prototypes, unit, metric), len(units) - 1
    for rank in range(last, -1, -1):
        other, other_cost = units[rank], costs[rank]
        if other >= 0 and not is_nearer(x, prototypes, metric, unit, cost, other, other_cost):
            return rank < last
        if rank < last:
            units[rank + 1], costs[rank + 1] = other, other_cost
        units[rank], costs[rank] = unit, cost
    return True
