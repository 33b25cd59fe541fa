"""The row order of online training, and the batches that an update function receives."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from nervura.data.source import DataSource
from nervura.kernels.arrays import Floats, Ints, make_readonly, to_dense


class RowSampler:
    """Maps each step from `first_step` on to a row. The seed determines each epoch's order."""

    def __init__(self, n_rows: int, shuffle: bool, seed: int, first_step: int = 0) -> None:
        self._n_rows, self._shuffle = n_rows, shuffle
        self._seed, self._first_step = seed, first_step
        # Several short epochs are shuffled in one call, to amortize the generator's set-up.
        self._block_size = n_rows * max(1, 4096 // max(1, n_rows))
        self._cached_block = -1
        self._cached_order: Ints = np.empty(0, int)

    def get_positions(self, steps: Ints) -> Ints:
        """Return the index into the source's rows for each of the consecutive `steps`."""
        if not self._shuffle:
            return np.asarray((steps - self._first_step) % self._n_rows)
        blocks, positions = np.divmod(steps - self._first_step, self._block_size)
        for start, stop in pairwise(np.searchsorted(blocks, np.arange(blocks[0], blocks[-1] + 2))):
            positions[start:stop] = self._get_block_order(blocks[start])[positions[start:stop]]
        return np.asarray(positions)

    def _get_block_order(self, block: int) -> Ints:
        if block != self._cached_block:
            rng = np.random.default_rng((self._seed, self._first_step, block))
            epochs = np.arange(self._block_size).reshape(-1, self._n_rows) % self._n_rows
            self._cached_order = rng.permuted(epochs, axis=1, out=epochs).ravel()
            self._cached_block = block
        return self._cached_order


class OnlineBatch(NamedTuple):
    """Consecutive steps of online training, and each step's index into the source's rows."""

    source: DataSource
    steps: Ints
    positions: Ints

    def get_rows(self, dtype: DTypeLike | None) -> Floats:
        """Return a dense, read-only copy of the rows, in step order."""
        return make_readonly(to_dense(self.source.take(self.positions)), dtype)

    @property
    def indices(self) -> Ints:
        """Each step's row index in `source.X`."""
        return self.source.get_row_indices(self.positions)

    @property
    def targets(self) -> Any:
        """Each step's target."""
        return self.source.targets[self.indices]

    @property
    def weights(self) -> Floats:
        """Each step's sample weight, normalized to a mean of 1 over the source."""
        if self.source.weights is None:
            return np.ones(len(self.positions))
        return self.source.relative_weights[self.positions]

    def weight_rates(self, rates: Floats) -> Floats:
        """Adjust `rates` so that one update with sample weight `w` equals `w` repeated updates."""
        return rates if self.source.weights is None else 1 - (1 - rates) ** self.weights
