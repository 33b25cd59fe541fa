"""The kernels that grow and evaluate a layer of conjunction units."""

import math
from typing import NamedTuple

from nervura.kernels.arrays import Floats, Ints
from nervura.kernels.compiler import as_unsigned, inline, kernel, subroutine


class GrowthState(NamedTuple):
    """The training rows, the network's current outputs for them, and work buffers."""

    bins: Ints  # Of shape (n_features, n_rows): the number of cuts below each value.
    bin_counts: Ints
    targets: Floats  # Of shape (n_rows, n_outputs): one-hot classes, or standardized numbers.
    outputs: Floats  # Probabilities, or predictions of `targets`.
    is_softmax: bool
    penalty: float  # The L2 penalty on each unit's output weights.
    rows: Ints  # Buffer: the rows on which the current unit fires.
    derivatives: Floats  # Buffer of shape (n_rows, 2): the residual and curvature of `rows`.
    sums: Floats  # Buffer of shape (max(256, n_outputs), 2).


@inline
def _get_derivatives(state: GrowthState, row: int, output: int) -> tuple[float, float]:
    """Return the negated first derivative of the loss, and its second derivative."""
    value = state.outputs[row, output]
    return state.targets[row, output] - value, value * (1 - value) if state.is_softmax else 1.0


@subroutine
def _find_condition(
    state: GrowthState, n_rows: int, features: Ints, min_gain: float
) -> tuple[float, int, int, int]:
    """Return the gain, feature, cut and sign of the best condition. Ties go to the first.

    The sign is 1 for `bin > cut`, -1 for `bin <= cut`, and 0 if no gain exceeds `min_gain`.
    """
    sums, derivatives = state.sums, state.derivatives
    total, total_curvature = 0.0, state.penalty
    for i in range(n_rows):
        total, total_curvature = total + derivatives[i, 0], total_curvature + derivatives[i, 1]
    gain, best_feature, best_cut, best_sign = min_gain, 0, 0, 0
    for feature in features:
        bins = state.bins[feature]
        for cut in range(state.bin_counts[feature]):
            sums[cut, 0] = sums[cut, 1] = 0
        for i in range(n_rows):
            index = as_unsigned(bins[as_unsigned(state.rows[i])])
            sums[index, 0] += derivatives[i, 0]
            sums[index, 1] += derivatives[i, 1]
        below, curvature = 0.0, 0.0
        for cut in range(state.bin_counts[feature] - 1):
            below, curvature = below + sums[cut, 0], curvature + sums[cut, 1]
            square, divisor = below * below, curvature + state.penalty
            if square > gain * divisor:
                gain, best_feature, best_cut, best_sign = square / divisor, feature, cut, -1
            square, divisor = (total - below) * (total - below), total_curvature - curvature
            if square > gain * divisor:
                gain, best_feature, best_cut, best_sign = square / divisor, feature, cut, 1
    return gain, best_feature, best_cut, best_sign


@subroutine
def _filter_rows(state: GrowthState, n_rows: int, condition: Ints) -> int:
    """Move the items of `state.rows` that satisfy `condition` to its front, and count them."""
    bins, cut, is_above, count = state.bins[condition[0]], condition[1], condition[2] > 0, 0
    for i in range(n_rows):
        row = state.rows[i]
        state.rows[as_unsigned(count)] = row
        count += (bins[as_unsigned(row)] > cut) == is_above
    return count


@subroutine
def _select_conditions(
    state: GrowthState, sample: Ints, output: int, features: Ints, conditions: Ints
) -> None:
    """Fill `conditions` greedily, while each one lowers the loss of `output` on `sample`."""
    n_rows, gain = len(sample), 0.0
    for i in range(n_rows):
        state.rows[i] = sample[i]
    for condition in conditions:
        for i in range(n_rows):
            residual, curvature = _get_derivatives(state, as_unsigned(state.rows[i]), output)
            state.derivatives[i, 0], state.derivatives[i, 1] = residual, curvature
        # The margin keeps rounding errors from adding a condition that excludes no row.
        gain, feature, cut, sign = _find_condition(state, n_rows, features, gain * 1.001)
        if not sign:
            break
        condition[0], condition[1], condition[2] = feature, cut, sign
        n_rows = _filter_rows(state, n_rows, condition)


@subroutine
def _fit_output_weights(state: GrowthState, conditions: Ints, rate: float, out: Floats) -> None:
    """Write a damped Newton step on all rows to `out`, and apply it to `state.outputs`."""
    n_rows, sums = len(state.targets), state.sums
    for i in range(n_rows):
        state.rows[i] = i
    for condition in conditions:
        if condition[2]:
            n_rows = _filter_rows(state, n_rows, condition)
    for output in range(len(out)):
        total, total_curvature = 0.0, state.penalty
        for i in range(n_rows):
            residual, curvature = _get_derivatives(state, as_unsigned(state.rows[i]), output)
            total, total_curvature = total + residual, total_curvature + curvature
        step = total / total_curvature
        # Where a probability is near 0, the curvature vanishes and a Newton step overshoots.
        out[output] = rate * (min(max(step, -4.0), 4.0) if state.is_softmax else step)
        sums[output, 0] = math.exp(out[output])
    for i in range(n_rows):
        values = state.outputs[as_unsigned(state.rows[i])]
        if not state.is_softmax:
            values[0] += out[0]
            continue
        normalizer = 0.0
        for output in range(len(out)):
            normalizer += values[output] * sums[output, 0]
        for output in range(len(out)):
            values[output] *= sums[output, 0] / normalizer


@kernel
def grow_units(
    state: GrowthState,
    samples: Ints,
    sample_starts: Ints,
    sample_size: int,
    outputs: Ints,
    features: Ints,
    rate: float,
    conditions: Ints,
    weights: Floats,
) -> None:
    """Fill the zeroed `conditions` and `weights` of new units, and update `state.outputs`.

    Unit i is selected for `outputs[i]` among `features[i]`, on `sample_size` items of `samples`
    from `sample_starts[i]`. A condition is a feature, a cut and a sign, which is 0 if it is unused.
    """
    for unit in range(len(weights)):
        sample = samples[sample_starts[unit] : sample_starts[unit] + sample_size]
        _select_conditions(state, sample, outputs[unit], features[unit], conditions[unit])
        _fit_output_weights(state, conditions[unit], rate, weights[unit])


@kernel
def add_unit_outputs(
    columns: Floats,
    features: Ints,
    signs: Floats,
    thresholds: Floats,
    weights: Floats,
    activations: Floats,
    out: Floats,
) -> None:
    """Add each unit's weights to `out`, of shape (n_outputs, n_rows), in the rows where it fires.

    `columns` has the shape (n_features, n_rows). The buffer `activations` has an item per row.
    """
    for unit in range(len(weights)):
        for row in range(len(activations)):
            activations[row] = 1
        for index in range(features.shape[1]):
            values, sign = columns[features[unit, index]], signs[unit, index]
            threshold = thresholds[unit, index]
            for row in range(len(activations) if sign else 0):
                activations[row] = activations[row] if sign * values[row] > threshold else 0.0
        for output in range(len(out)):
            sums, weight = out[output], weights[unit, output]
            for row in range(len(activations)):
                sums[row] += weight * activations[row]
