"""The training kernel that the four LVQ rules share."""

from typing import NamedTuple

from nervura.kernels.arrays import Floats, Ints
from nervura.kernels.compiler import inline, kernel
from nervura.lattices.neighborhood_tables import DistanceTable, write_unit_rates
from nervura.search.online import (
    OnlineKernelState,
    apply_pending_updates,
    convert_to_distance,
    find_next_nearest,
    set_unit_rate,
    update_and_find_winner,
)

RULES = ("lvq1", "olvq1", "lvq2.1", "lvq3")
LVQ1, OLVQ1, LVQ2, LVQ3 = range(len(RULES))


class RuleState(NamedTuple):
    """The parameters of an LVQ rule, and OLVQ1's per-prototype learning rates."""

    code: int  # The index in RULES.
    prototype_classes: Ints
    unit_rates: Floats
    max_rate: float
    min_distance_ratio: float  # A row is inside the window if d1 / d2 exceeds this.
    epsilon: float


class MapNeighborhood(NamedTuple):
    """The lattice neighbors that get the same update as the winner."""

    table: DistanceTable
    values: Floats  # The neighborhood function at each distance in `table`.
    span: int  # The radius in cells. 0 disables the neighborhood.
    n_units: int  # Prototypes that were added for new classes are not on the lattice.
    pending_rates: Floats  # A flat view of `OnlineKernelState.rates`.


@kernel
def run_lvq_steps(
    state: OnlineKernelState,
    rule: RuleState,
    neighborhood: MapNeighborhood,
    X: Floats,
    y: Ints,
    rates: Floats,
    weights: Floats,
    errors: Floats,
) -> None:
    """Present each row once, updating `state` and `rule.unit_rates` in place.

    `errors[i]` is set to 1 if row i is misclassified, and otherwise 0. Ties go to the lowest index.
    """
    table, values, span, n_map_units, pending_rates = neighborhood
    for i in range(len(X)):
        winner, cost = update_and_find_winner(state, X, i)
        is_correct, rate = rule.prototype_classes[winner] == y[i], rates[i]
        errors[i] = not is_correct
        if rule.code == OLVQ1:
            rate = _advance_unit_rate(rule, winner, rate, is_correct)
        if weights[i] != 1:
            rate = 1 - (1 - rate) ** weights[i]
        signed_rate = rate if is_correct else -rate
        if rule.code <= OLVQ1:
            set_unit_rate(state, winner, signed_rate)
            if span and winner < n_map_units:
                write_unit_rates(table, winner, values, span, signed_rate, pending_rates)
            continue
        second, second_cost = find_next_nearest(state, X, i, winner)
        if is_correct != (rule.prototype_classes[second] == y[i]):
            min_distance = rule.min_distance_ratio * convert_to_distance(state, second_cost)
            if convert_to_distance(state, cost) > min_distance:
                set_unit_rate(state, winner, signed_rate)
                set_unit_rate(state, second, -signed_rate)
        elif is_correct and rule.code == LVQ3:
            set_unit_rate(state, winner, rule.epsilon * rate)
            set_unit_rate(state, second, rule.epsilon * rate)
    apply_pending_updates(state, X, len(X) - 1)


@inline
def _advance_unit_rate(rule: RuleState, unit: int, min_rate: float, is_correct: bool) -> float:
    """Return OLVQ1's rate for `unit`, and store the next, which weights all past rows equally."""
    rate: float = max(min_rate, rule.unit_rates[unit])
    next_rate = rate / (1 + rate) if is_correct else min(rate / (1 - rate), rule.max_rate)
    rule.unit_rates[unit] = next_rate
    return rate
