"""The fixed input layer of a tabular network: robust scaling, ramps and missing-value units.

The ramps are the piecewise-linear encoding of Y. Gorishniy, I. Rubachev and A. Babenko, "On
embeddings for numerical features in tabular deep learning", NeurIPS, 2022.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from nervura.checks import require_array, require_indices
from nervura.kernels.arrays import Floats, Ints, make_readonly
from nervura.kernels.compiler import kernel
from nervura.kernels.threads import CHUNK_SIZE, make_slices

LINEAR, SOFT_CLIP, RAMP, IS_MISSING = range(4)
SOFT_LIMIT = 4.0
"""A soft clip is `z / (1 + (z / SOFT_LIMIT) ** 4) ** 0.25`, within 2% of `z` up to 2."""
MAX_RAMPS = 384
"""The number of ramps that all features share."""
_MAX_RAMPS_PER_FEATURE = 16
_MIN_ROWS_PER_RAMP = 25
_MAX_SAMPLE_ROWS = 10_000

type _Unit = tuple[int, int, float, float, float]
"""One item of each array of `Embedding`."""


@dataclass(frozen=True)
class Embedding:
    """Unit u is `f((x[inputs[u]] - centers[u]) * scales[u]) - offsets[u]`, with f by `kinds[u]`.

    For a missing input, an IS_MISSING unit is 1 and any other is 0. The ramps come last.
    """

    inputs: Ints
    kinds: Ints
    centers: Floats
    scales: Floats
    offsets: Floats

    @property
    def plain_unit_count(self) -> int:
        """The number of units that precede the ramps."""
        return int(np.sum(self.kinds != RAMP))

    def transform(self, X: Floats, dtype: DTypeLike = np.float64) -> Floats:
        """Return the units' values, which are finite."""
        arrays = self.inputs, self.kinds, self.centers, self.scales, self.offsets
        inputs, kinds, centers, scales, offsets = map(make_readonly, arrays)
        units = np.empty((len(X), len(inputs)), dtype)
        for rows in make_slices(len(X), CHUNK_SIZE // len(inputs)):
            out, chunk = np.empty(units[rows].shape), make_readonly(X[rows], np.float64)
            _compute_units(chunk, inputs, kinds, centers, scales, offsets, out)
            units[rows] = out
        return units

    def check_arrays(self, n_features: int) -> None:
        """Raise NervuraError unless the arrays describe an embedding of `n_features` inputs."""
        require_indices("inputs", self.inputs, None, 0, n_features)
        require_indices("kinds", self.kinds, max(1, len(self.inputs)), LINEAR, IS_MISSING + 1)
        for name in ("centers", "scales", "offsets"):
            require_array(name, getattr(self, name), self.inputs.shape)


def fit_embedding(X: Floats) -> Embedding:
    """Choose the units for `X`, whose rows are in random order and may have NaN."""
    plain_units, numeric_features, masks = list[_Unit](), {}, set[bytes]()
    for index, feature in enumerate(X[:_MAX_SAMPLE_ROWS].T):
        is_missing = np.isnan(feature)
        values = np.sort(feature[~is_missing])
        if len(values) and values[0] == values[-1]:  # A rare value may be outside the sample.
            values = np.sort(X[~np.isnan(X[:, index]), index])
        if (change_count := np.count_nonzero(np.diff(values))) == 1:
            # Standardizing a flag would amplify a rare level.
            plain_units.append((index, SOFT_CLIP, values.mean(), 1 / np.ptp(values), 0))
        elif change_count:
            plain_units.append((index, SOFT_CLIP, *_compute_robust_scaling(values), 0))
            numeric_features[index] = values
        # The features of one column, and columns that are skipped together, share a unit.
        if is_missing.any() and len(values) and is_missing.tobytes() not in masks:
            masks.add(is_missing.tobytes())
            plain_units.append((index, IS_MISSING, 0, 0, 0))
    ramp_count = min(_MAX_RAMPS_PER_FEATURE, MAX_RAMPS // max(1, len(numeric_features)))
    ramps = [
        ramp
        for index, values in numeric_features.items()
        for ramp in _make_ramps(index, values, min(ramp_count, len(values) // _MIN_ROWS_PER_RAMP))
    ]
    table = np.array([*(plain_units or [(0, LINEAR, 0, 0, 0)]), *ramps], float).T.copy()
    return Embedding(table[0].astype(np.int64), table[1].astype(np.int64), *table[2:])


def _compute_robust_scaling(sorted_values: Floats) -> tuple[float, float]:
    """Return the mean and the inverse standard deviation, after winsorizing 1% at each end."""
    tail = math.ceil(len(sorted_values) / 100)
    values = sorted_values.clip(sorted_values[tail], sorted_values[-1 - tail])
    values = values if values[0] < values[-1] else sorted_values
    return float(values.mean()), 1 / max(float(values.std()), 1e-150)


def _make_ramps(index: int, sorted_values: Floats, count: int) -> list[_Unit]:
    """Return up to `count` centered ramps between quantiles, which exclude the extreme values."""
    if count < 2:
        return []
    distinct, counts = np.unique(sorted_values[5:-5], return_counts=True)
    # Ties are capped, so that a frequent value does not use up the ramps of the others.
    ranks = np.cumsum(np.minimum(counts, 1 + len(sorted_values) // count))
    knots = np.unique(distinct[np.searchsorted(ranks, np.linspace(0, ranks[-1], count + 1))])
    starts, slopes = knots[:-1], 1 / np.maximum(np.diff(knots), 1e-150)
    means = counts @ ((distinct[:, None] - starts) * slopes).clip(0, 1) / counts.sum()
    return [(index, RAMP, *unit) for unit in zip(starts, slopes, means, strict=True)]


@kernel
def _compute_units(
    X: Floats,
    inputs: Ints,
    kinds: Ints,
    centers: Floats,
    scales: Floats,
    offsets: Floats,
    out: Floats,
) -> None:
    """Write the units of `Embedding` for each row of `X` to `out`."""
    for row in range(len(X)):
        for unit in range(len(inputs)):
            z, kind = (X[row, inputs[unit]] - centers[unit]) * scales[unit], kinds[unit]
            if math.isnan(z) or kind == IS_MISSING:
                out[row, unit] = math.isnan(z) and kind == IS_MISSING
                continue
            if kind == RAMP:
                z = min(max(z, 0.0), 1.0)
            elif kind == SOFT_CLIP:
                z = min(max(z, -1e6), 1e6)  # Its fourth power must not overflow.
                z /= math.sqrt(math.sqrt(1 + (z / SOFT_LIMIT) ** 4))
            out[row, unit] = z - offsets[unit]
