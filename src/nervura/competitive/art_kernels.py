"""The category search and the template update that ART1, Fuzzy ART and ARTMAP share.

Inputs and templates lie in [0, 1], `x ^ w` is their elementwise minimum, and `|x|` is the sum of x.
The category with the highest choice value, `|x ^ w| / (alpha + |w|)`, resonates if its match,
`|x ^ w| / |x|`, is at least the vigilance. Sums run in feature order, in float64.
"""

import math
from typing import NamedTuple

import numpy as np

from nervura.kernels.arrays import Floats, Ints, allocate_aligned, make_readonly
from nervura.kernels.compiler import inline, kernel
from nervura.kernels.simd import (
    LANES,
    broadcast,
    compare_less,
    find_first_lane,
    load,
    minimum,
    reduce_min,
    select_less,
    splat,
    store,
)

RESONATED, CREATED, DISCARDED = range(3)
"""The outcomes of a training step. A row is discarded if it needs a category and none is free."""


class CategoryTable(NamedTuple):
    """Categories in SIMD layout, with spare capacity for new ones."""

    templates: Floats  # (n_blocks, n_inputs, LANES)
    denominators: Floats  # (n_blocks, LANES): alpha + |w|, and NaN in unused lanes
    classes: Ints  # (capacity,): the class index of each category
    alpha: float


@kernel
def write_complement_code(X: Floats, bounds: Floats, encoded: Floats) -> None:
    """Write `[a, 1 - a]` to `encoded`, where `a` is X min-max scaled by `bounds` and clipped."""
    low, high = bounds[0], bounds[1]
    for i in range(len(X)):
        values, complements = encoded[i], encoded[i][len(low) :]
        for feature in range(len(low)):
            value = (X[i, feature] - low[feature]) / (high[feature] - low[feature])
            value = min(1.0, max(0.0, value)) if high[feature] > low[feature] else 0.0
            values[feature], complements[feature] = value, 1 - value


def pack_categories(
    templates: Floats, classes: Ints, alpha: float, n_spare: int = 0
) -> CategoryTable:
    """Copy the categories to a table with capacity for `n_spare` more."""
    n_blocks, n_inputs = -(-(len(templates) + n_spare) // LANES), templates.shape[1]
    table = CategoryTable(
        allocate_aligned((n_blocks, n_inputs, LANES), np.float64),
        allocate_aligned((n_blocks, LANES), np.float64),
        np.append(classes, np.zeros(n_spare, np.int64)),
        float(alpha),
    )
    table.denominators[:] = np.nan
    _write_templates(table, make_readonly(templates))
    return table


def unpack_templates(table: CategoryTable, n_categories: int) -> Floats:
    """Copy the first `n_categories` templates to an array with one row per category."""
    blocks = table.templates[: -(-n_categories // LANES)].swapaxes(1, 2)
    return np.ascontiguousarray(blocks).reshape(-1, blocks.shape[2])[:n_categories]


@inline
def _write_template(table: CategoryTable, category: int, x: Floats) -> None:
    """Store `x` as a template. A block is zeroed on first use, so spare blocks take no memory."""
    block, lane, norm = category // LANES, category % LANES, 0.0
    for feature in range(len(x)):
        if lane == 0:
            store(table.templates, (block, feature), splat(0, table.templates))
        table.templates[block, feature, lane] = x[feature]
        norm += x[feature]
    table.denominators[block, lane] = table.alpha + norm


@kernel
def _write_templates(table: CategoryTable, templates: Floats) -> None:
    for category in range(len(templates)):
        _write_template(table, category, templates[category])


@inline
def _update_template(table: CategoryTable, category: int, x: Floats, rate: float) -> None:
    """Apply `w = rate * (x ^ w) + (1 - rate) * w`."""
    block, lane, norm = category // LANES, category % LANES, 0.0
    for feature in range(len(x)):
        w = table.templates[block, feature, lane]
        w = rate * min(x[feature], w) + (1 - rate) * w
        table.templates[block, feature, lane] = w
        norm += w
    table.denominators[block, lane] = table.alpha + norm


@inline
def _compute_overlaps(table: CategoryTable, n_categories: int, x: Floats, overlaps: Floats) -> None:
    """Write `|x ^ w|` for each category to `overlaps`."""
    for block in range(-(-n_categories // LANES)):
        total = splat(0, overlaps)
        for feature in range(len(x)):
            template = load(table.templates, (block, feature))
            total = total + minimum(broadcast(x, (feature,)), template)
        store(overlaps, (block,), total)


@inline
def _choose_category(
    denominators: Floats, n_categories: int, overlaps: Floats, norm: float, vigilance: float
) -> int:
    """Return the matching category with the highest choice value, or -1 if none matches."""
    zero, best_cost, category = splat(0, overlaps), math.inf, -1
    for block in range(-(-n_categories // LANES)):
        overlap = load(overlaps, (block,))
        costs = (zero - overlap) / load(denominators, (block,))
        if compare_less(costs, splat(best_cost, zero)):
            infinity = splat(math.inf, zero)
            costs = select_less(
                overlap / splat(norm, zero), splat(vigilance, zero), infinity, costs
            )
            costs = minimum(costs, infinity)  # Replaces the NaN of unused lanes.
            min_cost = reduce_min(costs)
            if min_cost < best_cost:
                lane = find_first_lane(~compare_less(splat(min_cost, zero), costs))
                best_cost, category = min_cost, block * LANES + lane
    return category


@kernel
def run_art_steps(
    table: CategoryTable,
    n_categories: int,
    X: Floats,
    norms: Floats,
    y: Ints,
    vigilance: float,
    rate: float,
    overlaps: Floats,
    outcomes: Ints,
) -> int:
    """Present each row once, updating `table` in place, and return the new number of categories.

    `outcomes` receives each row's outcome, and `overlaps` is a work buffer. Ties go to the lowest
    index.
    """
    for i in range(len(X)):
        _compute_overlaps(table, n_categories, X[i], overlaps)
        category = _choose_category(table.denominators, n_categories, overlaps, norms[i], vigilance)
        while category >= 0 and table.classes[category] != y[i]:
            # Match tracking: raise the vigilance just above the wrong category's match.
            threshold = overlaps[category // LANES, category % LANES] / norms[i] + 1e-10
            category = _choose_category(
                table.denominators, n_categories, overlaps, norms[i], threshold
            )
        if category >= 0:
            _update_template(table, category, X[i], rate)
            outcomes[i] = RESONATED
        elif n_categories < len(table.classes):
            _write_template(table, n_categories, X[i])
            table.classes[n_categories] = y[i]
            n_categories += 1
            outcomes[i] = CREATED
        else:
            outcomes[i] = DISCARDED
    return n_categories


@kernel
def assign_categories(table: CategoryTable, X: Floats, overlaps: Floats, categories: Ints) -> None:
    """Write each row's category with the highest choice value. Ties go to the lowest index."""
    n_categories = len(table.classes)
    for i in range(len(X)):
        _compute_overlaps(table, n_categories, X[i], overlaps)
        categories[i] = _choose_category(table.denominators, n_categories, overlaps, 1.0, 0.0)


@kernel
def assign_categories_unpacked(
    templates: Floats, alpha: float, X: Floats, buffers: Floats, categories: Ints
) -> None:
    """Write what `assign_categories` does, from templates stored one per row.

    `buffers` has shape `(2, n_blocks, LANES)`, and must be filled with NaN.
    """
    overlaps, denominators = buffers[0], buffers[1]
    for i in range(len(X)):
        for category in range(len(templates)):
            overlap = norm = 0.0
            for feature in range(X.shape[1]):
                overlap += min(X[i, feature], templates[category, feature])
                norm += templates[category, feature]
            index = category // LANES, category % LANES
            overlaps[index], denominators[index] = overlap, alpha + norm
        categories[i] = _choose_category(denominators, len(templates), overlaps, 1.0, 0.0)
