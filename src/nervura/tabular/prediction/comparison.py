"""Standard errors of scores, and significance tests between models."""

from collections.abc import Callable

import numpy as np
from scipy import stats

from nervura.kernels.arrays import Ints
from nervura.tabular.prediction.metrics import Metric, Outcomes

_BLOCK_COUNT = 20
_SIGNIFICANCE_LEVEL = 0.01
"""Stricter than 5%, because the folds share training rows, which the jackknife does not see."""
_MAX_CELLS = 100_000


def estimate_margin(compute_score: Callable[[Ints], float], groups: Ints, level: float) -> float:
    """Return the half-width of a confidence interval, by a jackknife over blocks of whole groups.

    `compute_score` takes row indices. The result is infinite if the rows are too few to tell.
    """
    blocks = np.unique(groups, return_inverse=True)[1] % _BLOCK_COUNT
    if (count := blocks.max() + 1) < 2:
        return np.inf
    scores = [compute_score(np.flatnonzero(blocks != block)) for block in range(count)]
    margin = np.sqrt((count - 1) * np.var(scores)) * stats.t.ppf((1 + level) / 2, count - 1)
    return float(np.nan_to_num(margin, nan=np.inf))


def compare_models(metric: Metric, first: Outcomes, second: Outcomes, groups: Ints) -> int:
    """Return 1 if `first` is clearly better, -1 if `second` is, and 0 if the rows cannot tell.

    Both are scored on the leading rows that both have.
    """
    row_count = min(len(first.actual), len(second.actual), _MAX_CELLS // first.outputs.shape[1])

    def compute_advantage(rows: Ints) -> float:
        scores = [metric.compute_score(outcomes.select_rows(rows)) for outcomes in (first, second)]
        return metric.sign * (scores[0] - scores[1])

    advantage = compute_advantage(np.arange(row_count))
    margin = estimate_margin(compute_advantage, groups[:row_count], 1 - _SIGNIFICANCE_LEVEL)
    return int(np.sign(advantage)) if abs(advantage) > margin else 0
