"""Smoothing of a map's prototypes, so that none is the mean of too few rows."""

import numpy as np

from nervura.data.sums import UnitSums
from nervura.kernels.arrays import Floats
from nervura.lattices.neighborhoods import convolve_neighborhood
from nervura.maps.base import BaseMap

_RADIUS_GROWTH = 1.25
_MIN_RADIUS = 0.1  # A Gaussian this narrow covers one unit.


def smooth_sparse_units(som: BaseMap, X: Floats, min_rows: int) -> None:
    """Smooth in place the prototypes of `som`, which was trained on `X`, and recount its hits."""
    unit_count, units = som.lattice_.n_units, som._find_nearest(X).units[:, 0]
    sums, counts = np.zeros((2, unit_count, X.shape[1]))
    for feature, values in enumerate(X.T):
        is_present = ~np.isnan(values) & (units >= 0)
        sums[:, feature] = np.bincount(units[is_present], values[is_present], unit_count)
        counts[:, feature] = np.bincount(units[is_present], minlength=unit_count)
    som.prototypes_ = compute_smoothed_prototypes(som, sums, counts, min_rows)
    som.bounds_ = None  # They are values of single rows, and only training needs them.
    som.labels_ = som._find_nearest(X).units[:, 0]
    hits = np.bincount(som.labels_[som.labels_ >= 0], minlength=unit_count)
    som.hits_ = hits.astype(som.hits_.dtype)


def compute_smoothed_prototypes(
    som: BaseMap, sums: Floats, counts: Floats, min_rows: int
) -> Floats:
    """Recompute each component that rests on too few rows, from each unit's `sums` and `counts`.

    Its neighborhood widens until the rows' weights, each at most 1, sum to `min_rows`.
    No row then contributes more than the inverse of that number.
    """
    lattice, prototypes = som.lattice_, som.prototypes_.copy()
    radius = max(_MIN_RADIUS, min(som.final_radius, som.radius or np.inf))
    is_sparse = convolve_neighborhood(lattice, counts, radius) < min_rows
    while is_sparse.any() and radius < lattice.n_units:
        radius *= _RADIUS_GROWTH
        totals = convolve_neighborhood(lattice, np.hstack([sums, counts]), radius)
        is_replaced = is_sparse & (totals[:, sums.shape[1] :] >= min_rows)
        means = UnitSums(totals).compute_means(prototypes, som._metric)
        np.copyto(prototypes, means, where=is_replaced)
        is_sparse &= ~is_replaced
    np.copyto(prototypes, som.mean_, where=is_sparse)  # The whole column has too few values.
    return prototypes
