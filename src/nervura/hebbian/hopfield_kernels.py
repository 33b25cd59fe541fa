"""Kernels that update each unit of a Hopfield network once. A state of 0 means unknown."""

import math

from nervura.kernels.arrays import Floats, Ints
from nervura.kernels.compiler import inline, kernel
from nervura.kernels.row_operations import add_row, dot_row

_FIELD_TOLERANCE = 1e-9
"""A local field within this distance of zero is a tie, up to rounding error."""
MIN_PROBABILITY = 1e-200
"""The lower bound on a pattern's softmax probability, which updates could not raise from zero."""


@inline
def _choose_state(state: float, field: float) -> float:
    """Return the sign of `field`. A tie keeps `state`, or gives 1 if `state` is unknown."""
    if abs(field) <= _FIELD_TOLERANCE:
        return state if state else 1.0
    return 1.0 if field > 0 else -1.0


@kernel
def run_quadratic_sweep(
    weights: Floats,
    states: Floats,
    fields: Floats,
    noise: Floats,
    order: Ints,
    is_synchronous: bool,
) -> None:
    """Set each unit, in `order`, to the sign of its local field plus noise.

    `states` is updated in place, and so is `fields` unless `is_synchronous`.
    """
    for cue in range(len(states)):
        for unit in order:
            old = states[cue, unit]
            states[cue, unit] = new = _choose_state(old, fields[cue, unit] + noise[cue, unit])
            if new != old and not is_synchronous:
                add_row(weights, unit, new - old, fields[cue])


@kernel
def run_dense_sweep(
    patterns: Floats,
    sharpness: float,
    states: Floats,
    probabilities: Floats,
    noise: Floats,
    order: Ints,
    is_synchronous: bool,
) -> None:
    """Update `states` in place as `run_quadratic_sweep` does, under the exponential energy.

    `patterns` has shape `(n_units, n_patterns)`. `probabilities` is the softmax of each cue's
    overlaps with the patterns times `sharpness`, and is kept current unless `is_synchronous`.
    """
    for cue in range(len(states)):
        for unit in order:
            old = states[cue, unit]
            # The total probability of the patterns in which this unit is 1, and in which it is -1.
            p_high = min(1.0, max(0.0, (1 + dot_row(patterns, unit, probabilities[cue])) / 2))
            p_low = 1 - p_high
            # For each new state, the factor on the first group and the resulting softmax sum.
            factor_if_high = math.exp(sharpness * (1 - old))
            factor_if_low = math.exp(sharpness * (-1 - old))
            sum_if_high = p_high * factor_if_high + p_low / factor_if_high
            sum_if_low = p_high * factor_if_low + p_low / factor_if_low
            field = math.log(sum_if_high / sum_if_low) / (2 * sharpness)
            states[cue, unit] = new = _choose_state(old, field + noise[cue, unit])
            if new != old and not is_synchronous:
                factor = factor_if_high if new > 0 else factor_if_low
                total = sum_if_high if new > 0 else sum_if_low
                for pattern in range(probabilities.shape[1]):
                    multiplier = factor if patterns[unit, pattern] > 0 else 1 / factor
                    probability = probabilities[cue, pattern] * multiplier / total
                    probabilities[cue, pattern] = max(probability, MIN_PROBABILITY)
