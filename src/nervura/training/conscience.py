"""DeSieno's conscience, which adds a bias to the cost of units that win frequently."""

from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from nervura.kernels.arrays import Floats
from nervura.kernels.compiler import inline
from nervura.kernels.simd import LANES, load, splat, store
from nervura.search.codebook import pack_lanes
from nervura.search.metrics import Metric
from nervura.search.online import OnlineKernelState


class Conscience(NamedTuple):
    """Kernel state under which the winner minimizes `cost + strength * win_frequency`.

    DeSieno's bias also has the term `-strength / n_units`, which is equal for all units.
    """

    win_frequencies: Floats
    """Moving averages of shape `(n_blocks, LANES)`, with infinity in the padding lanes."""
    rate: float
    strength: float


def make_conscience(
    strength: float, win_frequencies: Floats, deviations: Floats, metric: Metric, dtype: DTypeLike
) -> Conscience:
    """Scale `strength` so that, at 1, an excess frequency of `1 / n_units` adds a typical cost."""
    typical_cost, n_units = metric.compute_expected_costs(deviations).sum(), len(win_frequencies)
    return Conscience(
        pack_lanes(win_frequencies, np.inf, dtype),
        0.01 / n_units,
        float(strength * typical_cost * n_units),
    )


@inline
def record_win(conscience: Conscience, winner: int, state: OnlineKernelState) -> None:
    """Update the win frequencies and `state.biases` in place."""
    frequencies = conscience.win_frequencies
    retention = splat(1 - conscience.rate, frequencies)
    for block in range(len(frequencies)):
        store(frequencies, (block,), load(frequencies, (block,)) * retention)
    frequencies[winner // LANES, winner % LANES] += conscience.rate
    update_biases(conscience, state)


@inline
def update_biases(conscience: Conscience, state: OnlineKernelState) -> None:
    """Overwrite `state.biases` with the scaled win frequencies."""
    strength = splat(conscience.strength, conscience.win_frequencies)
    for block in range(len(conscience.win_frequencies)):
        store(state.biases, (block,), load(conscience.win_frequencies, (block,)) * strength)
