"""Distance metrics that skip missing values, and the rule that breaks near ties.

Kernels compare costs. A cost is a distance, squared if the metric is Euclidean.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from nervura.errors import NervuraError
from nervura.kernels.arrays import Bools, Floats, Rows, as_floats, make_readonly
from nervura.kernels.compiler import inline, inline_fastmath, kernel, subroutine
from nervura.kernels.missing_values import count_missing_values
from nervura.kernels.row_operations import sum_squares
from nervura.kernels.threads import make_row_chunks

METRICS = ("euclidean", "cosine", "manhattan")
EUCLIDEAN, COSINE, MANHATTAN = range(3)


@dataclass(frozen=True)
class Metric:
    """One of `METRICS`, with an optional weight for each feature's term."""

    name: str = "euclidean"
    feature_weights: Floats | None = None

    def __post_init__(self) -> None:
        if self.name not in METRICS:
            raise NervuraError(f"metric must be one of {', '.join(METRICS)}, not {self.name!r}.")

    @property
    def code(self) -> int:
        """The constant that identifies the metric in kernels, such as `EUCLIDEAN`."""
        return METRICS.index(self.name)

    def scale_features(self, X: Rows) -> Rows:
        """Scale the columns of `X` so that the unweighted distance equals the weighted one."""
        if self.feature_weights is None:
            return X
        factors = self.feature_weights ** (1 if self.code == MANHATTAN else 0.5)
        return X @ sparse.diags_array(factors) if sparse.issparse(X) else X * factors

    def find_valid_rows(self, X: Rows) -> Bools:
        """Return a mask of the rows that have a distance: not all NaN, nor zero under cosine.

        `X` may be sparse only under the cosine metric.
        """
        if self.code == COSINE:
            return compute_row_norms(X, self) > 0
        return np.asarray(count_missing_values(X) < X.shape[1])

    def compute_feature_costs(self, X: Floats, prototypes: Floats) -> Floats:
        """Return each feature's term of the cost from `X[i]` to `prototypes[i]`, or 0 if NaN."""
        prototypes = self.scale_features(np.where(np.isnan(X), np.nan, prototypes))
        X = self.scale_features(X)
        if self.code == COSINE:
            return np.nan_to_num((normalize_rows(X) - normalize_rows(prototypes)) ** 2 / 2)
        differences: Floats = np.nan_to_num(np.abs(X - prototypes))
        return differences if self.code == MANHATTAN else differences * differences

    def compute_expected_costs(self, standard_deviations: Floats) -> Floats:
        """Return each feature's term of the cost for a difference of one standard deviation."""
        scaled: Floats = self.scale_features(standard_deviations[None])[0]
        return scaled if self.code == MANHATTAN else scaled**2

    def to_costs(self, distances: Floats) -> Floats:
        """Convert `distances` to costs, which are additive over features."""
        return distances**2 if self.code == EUCLIDEAN else distances

    def from_costs(self, costs: Floats) -> Floats:
        """Convert `costs` to distances in place, and return them."""
        return np.sqrt(costs, out=costs) if self.code == EUCLIDEAN else costs


def _compute_cost(x: Floats, prototypes: Floats, unit: int, metric: int) -> float:
    """Return the float64 cost from `x` to `prototypes[unit]`, skipping the NaNs of `x`."""
    prototype = prototypes[unit]
    total = 0.0
    if metric == EUCLIDEAN:
        for f in range(len(x)):
            difference = np.float64(x[f]) - prototype[f]
            difference = difference if difference == difference else 0.0
            total += difference * difference
    elif metric == MANHATTAN:
        for f in range(len(x)):
            difference = abs(np.float64(x[f]) - prototype[f])
            total += difference if difference == difference else 0.0
    else:
        x_squares = w_squares = 0.0
        for f in range(len(x)):
            is_present = x[f] == x[f]
            v, w = np.float64(x[f]), np.float64(prototype[f])
            v, w = (v if is_present else 0.0), (w if is_present else 0.0)  # type: ignore[assignment]
            total += v * w
            x_squares += v * v
            w_squares += w * w
        norm_product = math.sqrt(x_squares) * math.sqrt(w_squares)
        total = 1.0 - total / norm_product if norm_product > 0 else 1.0
        total = total if total > 0 else 0.0
    return total


compute_fast_cost = inline_fastmath(_compute_cost)
"""The cost with a vectorized sum, accurate to a few ULPs."""
compute_exact_cost = subroutine(_compute_cost)
"""The cost summed in feature order. This value defines the winner."""


@inline
def is_nearer(
    x: Floats,
    prototypes: Floats,
    metric: int,
    unit: int,
    cost: float,
    other_unit: int,
    other_cost: float,
) -> bool:
    """Return whether `unit` is nearer to `x` than `other_unit`, given their fast costs.

    Costs within rounding error of each other are recomputed exactly. Ties go to the lower index.
    """
    tolerance = 1e-15 * len(x) * (1.0 if metric == COSINE else cost)
    if abs(cost - other_cost) > tolerance:
        return cost < other_cost
    cost = compute_exact_cost(x, prototypes, unit, metric)
    other_cost = compute_exact_cost(x, prototypes, other_unit, metric)
    return cost < other_cost or (cost == other_cost and unit < other_unit)


@kernel
def _write_squared_norms(X: Floats, squared_norms: Floats) -> None:
    for i in range(len(X)):
        squared_norms[i] = sum_squares(X[i])


def compute_row_norms(X: Rows, metric: Metric) -> Floats:
    """Return the L2 norm of each row of `metric.scale_features(X)`, ignoring NaN."""
    if sparse.issparse(X):
        return np.sqrt(np.ravel(metric.scale_features(X).astype(np.float64).power(2).sum(axis=1)))
    squared_norms = np.empty(len(X))
    for chunk in make_row_chunks(X):
        scaled = make_readonly(as_floats(metric.scale_features(X[chunk])))
        _write_squared_norms(scaled, squared_norms[chunk])
    return np.sqrt(squared_norms)


def normalize_rows(X: Floats) -> Floats:
    """Return `X` with each row scaled to unit L2 norm, ignoring NaN. A zero row stays zero."""
    norms = compute_row_norms(X, Metric())[:, None]
    return X / np.where(norms > 0, norms, 1)
