"""The automatic shape of a map, and its initial prototypes."""

import math
from typing import Any

import numpy as np

from nervura.data.source import DataSource
from nervura.data.statistics import DataStatistics
from nervura.data.validation import check_initial_prototypes
from nervura.errors import NervuraError
from nervura.kernels.arrays import Floats, to_dense
from nervura.lattices import Lattice

INIT_METHODS = ("pca", "sample", "random", "equal")
MAX_AUTOMATIC_UNITS = 2500


def choose_shape(statistics: DataStatistics, n_rows: int, even_rows: bool) -> tuple[int, int]:
    """Return about `5 * sqrt(n_rows)` units, in the ratio of the two principal deviations."""
    n_units = min(MAX_AUTOMATIC_UNITS, 5 * math.sqrt(n_rows))
    aspect_ratio = min(4, statistics.aspect_ratio)
    height = max(2, round(math.sqrt(n_units / aspect_ratio)))
    if even_rows:
        height += height % 2
    return height, max(2, min(round(n_units / height), MAX_AUTOMATIC_UNITS // height))


def initialize_prototypes(
    init: Any, lattice: Lattice, statistics: DataStatistics, source: DataSource, seed: int
) -> Floats:
    """Return the prototypes of the method named `init`, or a validated copy of an array."""
    shape = lattice.n_units, len(statistics.mean)
    if not isinstance(init, str):
        prototypes = check_initial_prototypes(init, allow_nd=True)
        if prototypes.shape not in (shape, (*lattice.shape, shape[1])):
            raise NervuraError(f"init must have shape {shape}, not {prototypes.shape}.")
        return prototypes.reshape(shape)
    if init == "pca":
        return _span_principal_axes(lattice, statistics)
    rng = np.random.default_rng(seed)
    if init == "sample":
        rows = _sample_rows(source, lattice.n_units, rng)
        return np.where(np.isnan(rows), statistics.mean, rows)
    jitter = rng.uniform(-0.1, 0.1, shape) if init == "random" else np.zeros(shape)
    return np.asarray(statistics.mean + jitter * statistics.deviations)


def _span_principal_axes(lattice: Lattice, statistics: DataStatistics) -> Floats:
    """Map the standardized unit positions to the principal axes, longest side to first axis."""
    positions = lattice.positions - lattice.positions.mean(axis=0)
    deviations = positions.std(axis=0)
    longest_first = np.argsort(-deviations.round(9), kind="stable")
    positions = (positions / np.where(deviations > 0, deviations, 1))[:, longest_first]
    return np.asarray(statistics.mean + positions @ statistics.axes[: positions.shape[1]])


def _sample_rows(source: DataSource, size: int, rng: np.random.Generator) -> Floats:
    """Draw rows in proportion to their weights, with replacement only if there are too few."""
    n_rows, weights = len(source.row_indices), source.weights
    probabilities = None if weights is None else weights / weights.sum()
    return to_dense(source.take(rng.choice(n_rows, size, replace=n_rows < size, p=probabilities)))
