"""Per-unit sums of rows: the sufficient statistics of a batch update."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from nervura.kernels.arrays import Floats
from nervura.kernels.devices import copy_to_host
from nervura.search.metrics import COSINE, Metric, normalize_rows


@dataclass
class UnitSums:
    """The weighted sum of the rows assigned to each unit. Sums of disjoint chunks can be added."""

    table: Any
    """One row per unit: each feature's sum, then each feature's total weight excluding NaN.

    Without missing values, one weight column serves all features. The array stays on the device
    that holds the rows.
    """
    error: float = 0.0
    """The weighted sum of the distances from rows to their winners."""
    weight: float = 0.0
    """The total weight of the rows."""

    def __add__(self, other: UnitSums) -> UnitSums:
        table = self.table + other.table
        return UnitSums(table, self.error + other.error, self.weight + other.weight)

    def __iadd__(self, other: UnitSums) -> Self:
        self.table += other.table
        self.error += other.error
        self.weight += other.weight
        return self

    def compute_means(self, prototypes: Floats, metric: Metric) -> Floats:
        """Return each unit's weighted mean. A component of zero weight is from `prototypes`."""
        n_features = prototypes.shape[1]
        with np.errstate(invalid="ignore", divide="ignore"):
            means: Floats = copy_to_host(self.table[:, :n_features] / self.table[:, n_features:])
        if not (is_defined := np.isfinite(means)).all():
            np.copyto(means, prototypes, where=~is_defined)
        return normalize_rows(means) if metric.code == COSINE else means
