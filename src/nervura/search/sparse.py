"""The search strategy for CSR rows, whose work is proportional to the number of stored values."""

import math

import numpy as np

from nervura.kernels.arrays import Floats, Ints, Rows
from nervura.kernels.compiler import inline, kernel
from nervura.kernels.row_operations import CsrMatrix, sum_squares, to_kernel_matrix
from nervura.kernels.simd import absolute, fma, load, splat, store
from nervura.search.bounds import MAX_ROW_MAGNITUDE, Panel, compute_row_offset, get_panel
from nervura.search.codebook import Codebook, build_codebook, pack_lanes
from nervura.search.metrics import COSINE, MANHATTAN
from nervura.search.refinement import (
    compute_cutoff,
    estimate_threshold,
    find_sole_candidate,
    rank_candidates,
)


class SparseSearch:
    """A `SearchStrategy` for any metric. A value that is not stored is zero, not missing."""

    def __init__(self, prototypes: Floats, metric: int, X: Rows) -> None:
        max_stored_values = int(np.diff(X.indptr).max(initial=0))
        self.codebook = build_codebook(prototypes, metric, n_terms=2 * max_stored_values)
        if metric == MANHATTAN:
            self.magnitudes = np.abs(prototypes).sum(axis=1)
            self.codebook.blocks.offsets[:] += pack_lanes(self.magnitudes * self.codebook.scale)
        else:
            self.magnitudes = np.einsum("ij,ij->i", prototypes, prototypes)

    def __call__(self, X: Rows, units: Ints, costs: Floats) -> float:
        """Fill `units` and `costs`, and return a relative work of 1."""
        panel, dense_row = get_panel(self.codebook, 1), np.zeros(X.shape[1])
        _search_sparse_rows(
            to_kernel_matrix(X), self.codebook, self.magnitudes, panel, dense_row, units, costs
        )
        return 1.0


@inline
def _score_sparse_row(features: Ints, values: Floats, codebook: Codebook, panel: Panel) -> None:
    """Write the scores of every prototype to row 0 of `panel`."""
    factor, magnitude = codebook.scale, sum_squares(values) * codebook.scale**2
    if codebook.metric == COSINE:
        factor, magnitude = (1 / math.sqrt(magnitude), 1.0) if magnitude > 0 else (0.0, -1.0)
    elif codebook.metric == MANHATTAN:
        magnitude = 0.0
        for value in values:
            magnitude += abs(value) * factor
    panel.magnitudes[0], panel.row_offsets[0] = magnitude, compute_row_offset(magnitude, codebook)
    if not magnitude < MAX_ROW_MAGNITUDE:
        factor, panel.magnitudes[0], panel.row_offsets[0] = 0.0, MAX_ROW_MAGNITUDE, -math.inf
    for block in range(len(codebook.blocks.offsets)):
        total = load(codebook.blocks.offsets, (block,))
        for i in range(len(values)):
            x = splat(values[i] * factor, total)
            w = load(codebook.blocks.weights, (block, features[i]))
            if codebook.metric == MANHATTAN:
                total = total + (absolute(x - w) - absolute(w))
            else:
                total = fma(x, w, total)
        store(panel.scores, (0, block), total)


@inline
def _compute_sparse_cost(
    features: Ints, values: Floats, prototype: Floats, magnitude: float, metric: int
) -> float:
    """Return the cost from the stored values and the `magnitude` of `prototype`.

    Return NaN if cancellation makes the result inaccurate.
    """
    stored_cost = stored_magnitude = dot_product = 0.0
    for i in range(len(values)):
        x, w = values[i], prototype[features[i]]
        stored_cost += abs(x - w) if metric == MANHATTAN else (x - w) * (x - w)
        stored_magnitude += abs(w) if metric == MANHATTAN else w * w
        dot_product += x * w
    if metric == COSINE:
        cost = 1 - dot_product / (math.sqrt(sum_squares(values)) * math.sqrt(magnitude))
        magnitude = 1.0
    else:
        cost = stored_cost + (magnitude - stored_magnitude)
    return cost if cost > 1e-4 * magnitude else math.nan


@kernel
def _search_sparse_rows(
    X: CsrMatrix,
    codebook: Codebook,
    magnitudes: Floats,
    panel: Panel,
    dense_row: Floats,
    units: Ints,
    costs: Floats,
) -> None:
    """Fill `units` and `costs`. `dense_row` is zeroed working memory for ambiguous rows."""
    for i in range(len(units)):
        stored = slice(X.indptr[i], X.indptr[i + 1])
        features, values = X.indices[stored], X.data[stored]
        _score_sparse_row(features, values, codebook, panel)
        estimate_threshold(codebook, panel, 0, units.shape[1])
        unit = find_sole_candidate(panel, 0)
        if unit >= 0 and units.shape[1] == 1:
            cost = _compute_sparse_cost(
                features, values, codebook.prototypes[unit], magnitudes[unit], codebook.metric
            )
            if compute_cutoff(cost * (1 + 1e-8), codebook, panel, 0) <= panel.thresholds[0]:
                units[i, 0], costs[i, 0] = unit, cost
                continue
        for j in range(len(values)):
            dense_row[features[j]] = values[j]
        rank_candidates(dense_row, codebook, panel, 0, False, units[i], costs[i])
        for j in range(len(values)):
            dense_row[features[j]] = 0
