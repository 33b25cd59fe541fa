"""Search among prototypes that change after every row.

Each step's update is fused with the next step's search, so the prototypes are traversed once per
row. A learning rule calls `update_and_find_winner`, then sets the rates of the pending update.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from nervura.errors import NervuraError
from nervura.kernels.arrays import Floats
from nervura.kernels.compiler import as_signed, as_unsigned, inline, subroutine
from nervura.kernels.simd import (
    LANES,
    Vector,
    absolute,
    broadcast,
    compare_less,
    find_first_lane,
    fma,
    load,
    maximum,
    minimum,
    reduce_min,
    splat,
    sqrt,
    store,
)
from nervura.search.codebook import pack_lanes
from nervura.search.metrics import COSINE, EUCLIDEAN, MANHATTAN, Metric, compute_exact_cost


class OnlineKernelState(NamedTuple):
    """The prototypes in SIMD layout, and the working memory of one training step."""

    weights: Floats  # (n_blocks, n_features, LANES)
    rates: Floats  # (n_blocks, LANES): the pending update is `w += rate * (x - w)`
    biases: Floats  # (n_blocks, LANES): added to the costs, and infinite in padding lanes
    costs: Floats  # (n_blocks, LANES): of the most recent row, including the biases
    metric: int
    feature_weights: Floats
    bounds: Floats  # (2, n_features): the minimum and maximum of an updated prototype
    use_fast_path: bool  # Euclidean, without missing values, feature weights or bounds.
    relative_error: float  # An upper bound for a cost.
    feature_scales: Floats  # In float64, for breaking near ties.
    tie_buffer: Floats  # (2, n_features): a scaled row and a scaled prototype, in float64


def choose_dtype(
    dtype: DTypeLike, mean: Floats, standard_deviations: Floats, prototypes: Floats
) -> np.dtype:
    """Return the dtype for training on rows of `dtype`.

    It is float32 only for float32 rows whose offset and scale cannot make updates round to zero
    or costs overflow, and float64 otherwise.
    """
    scale, offset = np.abs(standard_deviations).max(), np.abs(mean).max()
    is_well_scaled = 1e-9 < scale < 1e9 and offset < 100 * scale and np.abs(prototypes).max() < 1e12
    return np.dtype(np.float32 if dtype == np.float32 and is_well_scaled else np.float64)


def make_online_state(
    prototypes: Floats,
    metric: Metric,
    dtype: DTypeLike,
    has_missing_values: bool,
    bounds: Floats | None,
) -> OnlineKernelState:
    """Copy `prototypes` into a new state of the given `dtype`, with no pending update."""
    n_units, n_features = prototypes.shape
    ones, feature_weights = np.ones(n_features), metric.feature_weights
    is_unweighted_euclidean = metric.code == EUCLIDEAN and feature_weights is None
    return OnlineKernelState(
        weights=pack_lanes(prototypes, 0, dtype),
        rates=pack_lanes(np.zeros(n_units), 0, dtype),
        biases=pack_lanes(np.zeros(n_units), np.inf, dtype),
        costs=pack_lanes(np.zeros(n_units), 0, dtype),
        metric=metric.code,
        feature_weights=(ones if feature_weights is None else feature_weights).astype(dtype),
        bounds=(np.outer([-np.inf, np.inf], ones) if bounds is None else bounds).astype(dtype),
        use_fast_path=is_unweighted_euclidean and not has_missing_values and bounds is None,
        relative_error=float(2 * (n_features + 8) * np.finfo(dtype).eps),
        feature_scales=metric.scale_features(ones[None])[0],
        tie_buffer=np.empty((2, n_features)),
    )


def extract_prototypes(state: OnlineKernelState, n_units: int) -> Floats:
    """Return a float64 copy of the first `n_units` prototypes. Raise if any is not finite."""
    by_unit = np.array(state.weights.swapaxes(1, 2), np.float64, order="C")
    prototypes = by_unit.reshape(-1, by_unit.shape[2])[:n_units]
    if not np.isfinite(prototypes).all():
        raise NervuraError(
            "Training diverged: a prototype is no longer finite. Decrease learning_rate or, if X "
            "is float32 and has very large values, pass it as float64."
        )
    return prototypes


@inline
def set_unit_rate(state: OnlineKernelState, unit: int, rate: float) -> None:
    """Schedule `w += rate * (x - w)` for `unit` and the latest row. `rate` may be negative."""
    state.rates[unit // LANES, unit % LANES] = rate


@inline
def convert_to_distance(state: OnlineKernelState, cost: float) -> float:
    """Return the distance that corresponds to `cost` under the state's metric."""
    return math.sqrt(abs(cost)) if state.metric == EUCLIDEAN else cost


@inline
def _update_feature(
    state: OnlineKernelState, block: int, f: int, rates: Vector, X: Floats, i: int, j: int
) -> Vector:
    """Move feature `f` of a block toward `X[i]`, and return its new difference from `X[j]`."""
    w = load(state.weights, (block, f))
    w = fma(broadcast(X, (i, f)) - w, rates, w)
    store(state.weights, (block, f), w)
    return broadcast(X, (j, f)) - w


@inline
def _update_and_score_block(
    state: OnlineKernelState, block: int, X: Floats, i: int, j: int
) -> Vector:
    """Move a block toward `X[i]`, and return its squared Euclidean distances to `X[j]`."""
    rates, n_features = load(state.rates, (block,)), X.shape[1]
    even = odd = splat(0, rates)  # Two accumulators hide the latency of fma.
    if compare_less(even, absolute(rates)):
        for f in range(0, n_features - 1, 2):
            a = _update_feature(state, block, f, rates, X, i, j)
            b = _update_feature(state, block, f + 1, rates, X, i, j)
            even, odd = fma(a, a, even), fma(b, b, odd)
    else:
        for f in range(0, n_features - 1, 2):
            a = broadcast(X, (j, f)) - load(state.weights, (block, f))
            b = broadcast(X, (j, f + 1)) - load(state.weights, (block, f + 1))
            even, odd = fma(a, a, even), fma(b, b, odd)
    if n_features % 2:
        a = _update_feature(state, block, n_features - 1, rates, X, i, j)
        even = fma(a, a, even)
    return even + odd


@inline
def _update_block(state: OnlineKernelState, block: int, X: Floats, i: int) -> None:
    """Move a block toward `X[i]`, skipping NaN. Clip it to the bounds, and normalize for cosine."""
    rates = load(state.rates, (block,))
    squared_norms = zero = splat(0, rates)
    if not compare_less(zero, absolute(rates)):
        return
    for f in range(X.shape[1]):
        w = load(state.weights, (block, f))
        if X[i, f] == X[i, f]:
            w = fma(broadcast(X, (i, f)) - w, rates, w)
            w = maximum(w, broadcast(state.bounds, (0, f)))
            w = minimum(w, broadcast(state.bounds, (1, f)))
            store(state.weights, (block, f), w)
        squared_norms = fma(w, w, squared_norms)
    if state.metric == COSINE:
        factor = splat(1, rates) / sqrt(maximum(squared_norms, splat(1e-30, rates)))
        for f in range(X.shape[1]):
            store(state.weights, (block, f), load(state.weights, (block, f)) * factor)


@inline
def _score_block(state: OnlineKernelState, block: int, X: Floats, j: int) -> Vector:
    """Return the costs from `X[j]` to a block under any metric, skipping NaN."""
    total = w_squares = splat(0, state.costs)
    x_squares = 0.0
    for f in range(X.shape[1]):
        if X[j, f] == X[j, f]:
            x, w = broadcast(X, (j, f)), load(state.weights, (block, f))
            weight = broadcast(state.feature_weights, (f,))
            if state.metric == EUCLIDEAN:
                total = fma((x - w) * weight, x - w, total)
            elif state.metric == MANHATTAN:
                total = fma(absolute(x - w), weight, total)
            else:
                total, w_squares = fma(w * weight, x, total), fma(w * weight, w, w_squares)
                x_squares += state.feature_weights[f] * X[j, f] * X[j, f]
    if state.metric != COSINE:
        return total
    norm_products = sqrt(maximum(w_squares * splat(x_squares, total), splat(1e-36, total)))
    return splat(1, total) - total / norm_products


@subroutine
def apply_pending_updates(state: OnlineKernelState, X: Floats, i: int) -> None:
    """Move the prototypes toward `X[i]` by `state.rates`, then reset the rates to zero."""
    for block in range(len(state.costs)):
        _update_block(state, block, X, i)
        store(state.rates, (block,), splat(0, state.costs))


@inline
def update_and_find_winner(state: OnlineKernelState, X: Floats, j: int) -> tuple[int, float]:
    """Apply the pending update toward `X[j - 1]`, then return the winner of `X[j]` and its cost.

    The winner exactly minimizes cost plus bias, with ties to the lowest index.
    """
    i = max(j - 1, 0)
    minima = splat(math.inf, state.costs)
    for k in range(len(state.costs)):
        # Alternating the direction starts each row on the blocks that are still in the CPU cache.
        block = len(state.costs) - 1 - k if j % 2 else k
        if state.use_fast_path:
            costs = _update_and_score_block(state, block, X, i, j)
        else:
            _update_block(state, block, X, i)
            costs = _score_block(state, block, X, j)
        store(state.rates, (block,), splat(0, costs))
        costs = costs + load(state.biases, (block,))
        store(state.costs, (block,), costs)
        minima = minimum(costs, minima)
    return _select_winner(state, minima, X, j)


@inline
def find_next_nearest(
    state: OnlineKernelState, X: Floats, j: int, previous_unit: int
) -> tuple[int, float]:
    """Exclude `previous_unit`, and return the nearest remaining unit to `X[j]` and its cost.

    At least one unit must remain.
    """
    state.costs[previous_unit // LANES, previous_unit % LANES] = math.inf
    minima = splat(math.inf, state.costs)
    for block in range(len(state.costs)):
        minima = minimum(load(state.costs, (block,)), minima)
    return _select_winner(state, minima, X, j)


@inline
def _select_winner(
    state: OnlineKernelState, minima: Vector, X: Floats, j: int
) -> tuple[int, float]:
    """Return the winner and its cost without bias, given the lane-wise `minima` of the costs."""
    min_cost = reduce_min(minima)
    tolerance = state.relative_error * (abs(min_cost) + (state.metric == COSINE))
    threshold = min_cost + tolerance + 1e-36
    lanes = compare_less(minima, splat(threshold, minima))
    packed = 0  # Branch-free: the match count in the high 32 bits, the block in the low 32.
    lane = as_unsigned(find_first_lane(lanes | 1 << LANES - 1))
    for block in range(len(state.costs)):
        packed += (state.costs[block, lane] <= threshold) * (block + (1 << 32))
    winner = (packed & 0xFFFFFFFF) * LANES + as_signed(lane)
    if packed >> 32 != 1 or lanes & (lanes - 1):
        winner = _break_tie(state, X, j, threshold)
    return winner, min_cost - state.biases[winner // LANES, winner % LANES]


@subroutine
def _break_tie(state: OnlineKernelState, X: Floats, j: int, threshold: float) -> int:
    """Return the exact winner among the units whose approximate cost is at most `threshold`."""
    winner, min_cost, buffer = 0, math.inf, state.tie_buffer
    for f in range(X.shape[1]):
        buffer[0, f] = X[j, f] * state.feature_scales[f]
    for block in range(len(state.costs)):
        for lane in range(LANES):
            if state.costs[block, lane] <= threshold:
                for f in range(X.shape[1]):
                    buffer[1, f] = state.weights[block, f, lane] * state.feature_scales[f]
                cost = compute_exact_cost(buffer[0], buffer, as_signed(1), state.metric)
                if cost + state.biases[block, lane] < min_cost:
                    winner, min_cost = block * LANES + lane, cost + state.biases[block, lane]
    return winner
