"""The training kernel of growing neural gas."""

import math
from typing import NamedTuple

from nervura.kernels.arrays import Bools, Floats, Ints
from nervura.kernels.compiler import inline, kernel, subroutine
from nervura.kernels.simd import LANES
from nervura.search.online import (
    OnlineKernelState,
    apply_pending_updates,
    convert_to_distance,
    find_next_nearest,
    set_unit_rate,
    update_and_find_winner,
)

NO_EDGE = -1


class GraphState(NamedTuple):
    """The graph in fixed-capacity arrays. Active units occupy the first `n_units[0]` slots."""

    ages: Ints  # (capacity, capacity), symmetric; NO_EDGE where two units are not adjacent
    errors: Floats
    utilities: Floats
    n_units: Ints  # One element, so that kernels can change it.


class GrowthParameters(NamedTuple):
    """The hyperparameters of the kernel."""

    neighbor_rate_ratio: float  # The neighbors' learning rate divided by the winner's.
    max_age: int
    decay: float  # The factor applied to errors and utilities at each step.
    utility_threshold: float  # Infinity disables removal by utility.


@kernel
def run_growing_gas_steps(
    state: OnlineKernelState,
    graph: GraphState,
    parameters: GrowthParameters,
    X: Floats,
    rates: Floats,
    weights: Floats,
    is_insertion_step: Bools,
    distances: Floats,
) -> None:
    """Present each row once, updating `state` and `graph` in place and writing `distances`.

    Ties in distance, error or utility go to the lowest index.
    """
    for i in range(len(X)):
        winner, cost = update_and_find_winner(state, X, i)
        second, second_cost = find_next_nearest(state, X, i, winner)
        distances[i] = convert_to_distance(state, cost)
        graph.errors[winner] += weights[i] * cost
        graph.utilities[winner] += weights[i] * (second_cost - cost)
        set_unit_rate(state, winner, rates[i])
        has_removed_edge = False
        for unit in range(graph.n_units[0]):
            age = graph.ages[winner, unit]
            if age != NO_EDGE:
                set_unit_rate(state, unit, rates[i] * parameters.neighbor_rate_ratio)
                has_removed_edge |= age >= parameters.max_age
                _set_age(graph, winner, unit, age + 1 if age < parameters.max_age else NO_EDGE)
        _set_age(graph, winner, second, 0)
        if has_removed_edge or is_insertion_step[i]:
            apply_pending_updates(state, X, i)
            if is_insertion_step[i] and parameters.utility_threshold < math.inf:
                _remove_low_utility_unit(state, graph, parameters.utility_threshold)
            _remove_isolated_units(state, graph)
            if is_insertion_step[i]:
                _insert_unit(state, graph)
        for unit in range(graph.n_units[0]):
            graph.errors[unit] = _apply_decay(graph.errors[unit], parameters.decay)
            graph.utilities[unit] = _apply_decay(graph.utilities[unit], parameters.decay)
    apply_pending_updates(state, X, len(X) - 1)


@inline
def _apply_decay(value: float, decay: float) -> float:
    return value * decay if value > 1e-300 else 0.0  # Subnormal arithmetic is slow.


@inline
def _set_age(graph: GraphState, first: int, second: int, age: int) -> None:
    graph.ages[first, second] = graph.ages[second, first] = age


@inline
def _find_max_error_unit(graph: GraphState, adjacent_to: int) -> int:
    """Search the neighbors of `adjacent_to`, or all units if it is -1. Return -1 if none exist."""
    result = -1
    for unit in range(graph.n_units[0]):
        is_larger = result < 0 or graph.errors[unit] > graph.errors[result]
        if is_larger and (adjacent_to < 0 or graph.ages[adjacent_to, unit] != NO_EDGE):
            result = unit
    return result


@subroutine
def _remove_low_utility_unit(state: OnlineKernelState, graph: GraphState, threshold: float) -> None:
    """Remove the least useful unit if the largest error exceeds `threshold` times its utility."""
    candidate = 0
    for unit in range(graph.n_units[0]):
        candidate = unit if graph.utilities[unit] < graph.utilities[candidate] else candidate
    if graph.errors[_find_max_error_unit(graph, -1)] > threshold * graph.utilities[candidate]:
        _remove_unit(state, graph, candidate)


@subroutine
def _remove_isolated_units(state: OnlineKernelState, graph: GraphState) -> None:
    for unit in range(graph.n_units[0] - 1, -1, -1):
        max_age = NO_EDGE
        for other in range(graph.n_units[0]):
            max_age = max(max_age, graph.ages[unit, other])
        if max_age == NO_EDGE:
            _remove_unit(state, graph, unit)


@subroutine
def _insert_unit(state: OnlineKernelState, graph: GraphState) -> None:
    """Split the edge from the unit with the largest error to its neighbor with the largest."""
    new_unit, first = graph.n_units[0], _find_max_error_unit(graph, -1)
    second = _find_max_error_unit(graph, first)
    if new_unit < len(graph.errors) and second >= 0 and graph.errors[first] > 0:
        graph.errors[first] /= 2
        graph.errors[second] /= 2
        _write_midpoint(state, graph, new_unit, first, second)
        _set_age(graph, first, second, NO_EDGE)
        _set_age(graph, first, new_unit, 0)
        _set_age(graph, second, new_unit, 0)
        state.biases[new_unit // LANES, new_unit % LANES] = 0
        graph.n_units[0] += 1


@inline
def _write_midpoint(state: OnlineKernelState, graph: GraphState, unit: int, a: int, b: int) -> None:
    """Set the prototype, error and utility of `unit` to the mean of those of `a` and `b`."""
    weights = state.weights
    for feature in range(weights.shape[1]):
        total = weights[a // LANES, feature, a % LANES] + weights[b // LANES, feature, b % LANES]
        weights[unit // LANES, feature, unit % LANES] = total / 2
    graph.errors[unit] = (graph.errors[a] + graph.errors[b]) / 2
    graph.utilities[unit] = (graph.utilities[a] + graph.utilities[b]) / 2


@subroutine
def _remove_unit(state: OnlineKernelState, graph: GraphState, unit: int) -> None:
    """Overwrite `unit` with the last unit. Do nothing if only two units remain."""
    last = graph.n_units[0] - 1
    if last < 2:
        return
    _write_midpoint(state, graph, unit, last, last)
    for other in range(last):
        _set_age(graph, unit, other, graph.ages[last, other] if other != unit else NO_EDGE)
        _set_age(graph, last, other, NO_EDGE)
    state.biases[last // LANES, last % LANES] = math.inf
    graph.n_units[0] = last
