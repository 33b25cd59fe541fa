"""Float32 lower bounds on the cost from a panel of rows to every prototype.

`refinement` relies on this invariant: `scores[row, unit] + row_offsets[row]` never exceeds the
true cost in the codebook's scale. The maximum rounding error is subtracted in advance, from the
block offsets for the prototype's magnitude and from `row_offsets` for the row's.
"""

import math
import threading
from typing import NamedTuple

import numpy as np

from nervura.kernels.arrays import Floats, Ints, allocate_aligned
from nervura.kernels.compiler import inline, inline_fastmath, subroutine
from nervura.kernels.row_operations import sum_squares
from nervura.kernels.simd import LANES, absolute, broadcast, fma, load, maximum, splat, sqrt, store
from nervura.search.codebook import Codebook, ScoreBlocks
from nervura.search.metrics import COSINE, MANHATTAN

MAX_ROW_MAGNITUDE = 1e30
"""From this magnitude float32 could overflow, so the row is compared with every prototype."""


class Panel(NamedTuple):
    """One thread's working memory for a few dozen rows."""

    values: Floats  # (n_rows, n_features): centered and scaled, with 0 for NaN
    magnitudes: Floats  # Squared L2 norms, or L1 norms under Manhattan. -1 if a row has no values.
    row_offsets: Floats
    missing_features: Ints  # (n_rows, n_features): the first `missing_counts[row]` are valid
    missing_counts: Ints
    scores: Floats  # (n_rows, n_blocks, LANES)
    lane_minima: Floats  # (n_rows, LANES): the minimum of `scores` over the blocks
    thresholds: Floats  # A prototype that scores below its row's threshold is a candidate.
    sole_candidates: Ints  # Each row's candidate if it has exactly one, and otherwise -1.


class _PanelCache(threading.local):
    """Each thread's most recent small panel. Allocating one takes as long as searching 200 rows."""

    panel: Panel | None = None


_panel_cache = _PanelCache()


def get_panel(codebook: Codebook, max_rows: int) -> Panel:
    """Return a panel for `max_rows` rows, or for fewer if `codebook` is very large."""
    n_blocks, n_features, _ = codebook.blocks.weights.shape
    n_rows = max(1, min(max_rows, 2**22 // (n_blocks * LANES + n_features)))
    panel, dimensions = _panel_cache.panel, (n_rows, n_features, n_blocks)
    if panel is None or (*panel.values.shape, panel.scores.shape[1]) != dimensions:
        panel = _allocate_panel(*dimensions)
        _panel_cache.panel = panel if panel.values.size + panel.scores.size < 2**18 else None
    return panel


def _allocate_panel(n_rows: int, n_features: int, n_blocks: int) -> Panel:
    return Panel(
        values=allocate_aligned((n_rows, n_features)),
        magnitudes=np.empty(n_rows),
        row_offsets=np.empty(n_rows),
        missing_features=np.empty((n_rows, n_features), np.uint32),
        missing_counts=np.empty(n_rows, np.int64),
        scores=allocate_aligned((n_rows, n_blocks, LANES)),
        lane_minima=allocate_aligned((n_rows, LANES)),
        thresholds=np.empty(n_rows, np.float32),
        sole_candidates=np.empty(n_rows, np.int64),
    )


@inline_fastmath
def _transform_row(x: Floats, factor: float, codebook: Codebook, out: Floats) -> tuple[float, int]:
    """Write `factor * x`, centered and scaled, to `out`. Return its magnitude and NaN count."""
    magnitude, missing_count = 0.0, 0
    for f in range(len(x)):
        value = (x[f] * factor - codebook.center[f]) * codebook.scale
        missing_count += value != value
        value = value if value == value else 0.0
        out[f] = value
        magnitude += abs(value) if codebook.metric == MANHATTAN else value * value
    return magnitude, missing_count


@inline
def compute_row_offset(magnitude: float, codebook: Codebook) -> float:
    """Return the term of the bound that depends only on the row."""
    # A float64 cosine is itself rounded near 1. The other costs can only underflow.
    absolute_error = 1e-14 * len(codebook.center) if codebook.metric == COSINE else 1e-30
    offset = 0.0 if codebook.metric == MANHATTAN else magnitude
    return offset - 2 * codebook.relative_error * magnitude - absolute_error


@subroutine
def load_panel(X: Floats, codebook: Codebook, panel: Panel) -> bool:
    """Copy the transformed rows of `X` into `panel`. Return whether any value is missing."""
    has_missing_values = False
    for row in range(len(X)):
        x, values, missing_features = X[row], panel.values[row], panel.missing_features[row]
        norm = math.sqrt(sum_squares(x)) if codebook.metric == COSINE else 1.0
        factor = 1 / norm if norm > 0 else 0.0
        magnitude, missing_count = _transform_row(x, factor, codebook, values)
        if missing_count:
            has_missing_values, missing_count = True, 0
            for f in range(len(x)):
                missing_features[missing_count] = f
                missing_count += x[f] != x[f]
            if codebook.metric == COSINE:  # A missing value must be 0 before centering.
                for i in range(missing_count):
                    values[missing_features[i]] = -codebook.center[missing_features[i]]
                magnitude = sum_squares(values)
        row_offset = compute_row_offset(magnitude, codebook)
        if not magnitude < MAX_ROW_MAGNITUDE:
            for f in range(len(x)):
                values[f] = 0
            magnitude, row_offset = MAX_ROW_MAGNITUDE, -math.inf
        panel.magnitudes[row] = magnitude if missing_count < len(x) and norm > 0 else -1.0
        panel.row_offsets[row], panel.missing_counts[row] = row_offset, missing_count
    return has_missing_values


@inline
def score_block(
    blocks: ScoreBlocks, block: int, values: Floats, n_rows: int, is_manhattan: bool, scores: Floats
) -> None:
    """Write `scores[:n_rows, block]`. Six rows share each load of the weights."""
    last = n_rows - 1
    for r0 in range(0, n_rows, 6):
        r1, r2, r3 = min(r0 + 1, last), min(r0 + 2, last), min(r0 + 3, last)
        r4, r5 = min(r0 + 4, last), min(r0 + 5, last)
        s0 = s1 = s2 = s3 = s4 = s5 = load(blocks.offsets, (block,))
        if is_manhattan:
            for f in range(blocks.weights.shape[1]):
                w = load(blocks.weights, (block, f))
                s0 = s0 + absolute(broadcast(values, (r0, f)) - w)
                s1 = s1 + absolute(broadcast(values, (r1, f)) - w)
                s2 = s2 + absolute(broadcast(values, (r2, f)) - w)
                s3 = s3 + absolute(broadcast(values, (r3, f)) - w)
                s4 = s4 + absolute(broadcast(values, (r4, f)) - w)
                s5 = s5 + absolute(broadcast(values, (r5, f)) - w)
        else:
            for f in range(blocks.weights.shape[1]):
                w = load(blocks.weights, (block, f))
                s0 = fma(broadcast(values, (r0, f)), w, s0)
                s1 = fma(broadcast(values, (r1, f)), w, s1)
                s2 = fma(broadcast(values, (r2, f)), w, s2)
                s3 = fma(broadcast(values, (r3, f)), w, s3)
                s4 = fma(broadcast(values, (r4, f)), w, s4)
                s5 = fma(broadcast(values, (r5, f)), w, s5)
        store(scores, (r0, block), s0)
        store(scores, (r1, block), s1)
        store(scores, (r2, block), s2)
        store(scores, (r3, block), s3)
        store(scores, (r4, block), s4)
        store(scores, (r5, block), s5)


@subroutine
def subtract_missing_terms(codebook: Codebook, block: int, panel: Panel, n_rows: int) -> None:
    """Remove the contribution of missing features from `panel.scores[:n_rows, block]`."""
    blocks, scores = codebook.blocks, panel.scores
    zero, one = splat(0, scores), splat(1, scores)
    for row in range(n_rows):
        features, total, score = panel.missing_features[row], zero, load(scores, (row, block))
        if codebook.metric == MANHATTAN:
            for i in range(panel.missing_counts[row]):
                total = total + absolute(load(blocks.weights, (block, features[i])))
            score = score - total
        elif codebook.metric != COSINE:
            for i in range(panel.missing_counts[row]):
                w = load(blocks.weights, (block, features[i]))
                total = fma(w, w, total)
            score = fma(total, splat(-0.25, zero), score)  # The stored weights are -2 w.
        elif panel.missing_counts[row]:
            minus_half, tolerance = splat(-0.5, zero), splat(8 * codebook.relative_error, zero)
            for i in range(panel.missing_counts[row]):
                w = load(blocks.weights, (block, features[i]))
                w = fma(w, minus_half, splat(codebook.center[features[i]], zero))
                total = fma(w, w, total)
            row_offset = splat(panel.row_offsets[row], zero)
            dot_product = maximum(fma(score + row_offset, minus_half, one) + tolerance, zero)
            cosine = dot_product / sqrt(maximum(one - total - tolerance, splat(1e-12, zero)))
            padding = load(blocks.offsets, (block,)) * zero  # NaN in padding lanes, else 0.
            score = (one - cosine) * splat(2, zero) - row_offset + padding
        store(scores, (row, block), score)
