"""Brute-force search, for inputs too small to amortize building a codebook."""

import math

import numpy as np

from nervura.kernels.arrays import Floats, Ints, make_readonly
from nervura.kernels.compiler import kernel
from nervura.kernels.row_operations import sum_squares
from nervura.search.metrics import COSINE
from nervura.search.refinement import insert_unit

MAX_DIRECT_ROWS = 4


class DirectSearch:
    """A `SearchStrategy` that evaluates every prototype in float64."""

    def __init__(self, prototypes: Floats, metric: int) -> None:
        self.prototypes, self.metric = make_readonly(prototypes, np.float64), metric

    def __call__(self, X: Floats, units: Ints, costs: Floats) -> float:
        """Fill `units` and `costs`, and return a relative work of 1."""
        _search_directly(make_readonly(X, np.float64), self.prototypes, self.metric, units, costs)
        return 1.0


@kernel
def _search_directly(
    X: Floats, prototypes: Floats, metric: int, units: Ints, costs: Floats
) -> None:
    for i in range(len(X)):
        present_count = 0
        for value in X[i]:
            present_count += value == value
        has_values = sum_squares(X[i]) > 0 if metric == COSINE else present_count > 0
        for rank in range(units.shape[1]):
            units[i, rank], costs[i, rank] = -1, math.inf if has_values else math.nan
        for unit in range(len(prototypes) * has_values):
            insert_unit(X[i], prototypes, metric, unit, units[i], costs[i])
