"""The indexing and sampling that all implementations of `DataSource` share."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from nervura.data.source import DataSource, Seed
from nervura.data.sums import UnitSums
from nervura.kernels.arrays import Bools, Floats, Ints, Rows, to_dense
from nervura.kernels.threads import CHUNK_SIZE, make_slices
from nervura.search.metrics import Metric


@dataclass(frozen=True)
class BaseSource(ABC):
    """A partial implementation of `DataSource`, which documents the fields and methods."""

    X: Rows
    has_missing_values: bool
    row_indices: Ints
    weights: Floats | None
    metric: Metric
    n_jobs: int | None
    targets: Any = None

    @abstractmethod
    def take(self, positions: Ints | slice = slice(None)) -> Rows:
        """Copy the rows at `positions` to local memory."""

    @abstractmethod
    def compute_sums(
        self, prototypes: Floats, order: Ints | None = None, rank_weights: Sequence[float] = (1.0,)
    ) -> UnitSums:
        """Sum the rows by nearest prototype."""

    def count_hits(self, labels: Any, n_units: int) -> Any:
        """Return each unit's total row weight."""
        return np.bincount(labels[self.row_indices], self.weights, n_units)

    def find_distinct(self, keys: Any) -> Ints:
        """Return the sorted distinct keys of the used rows."""
        return np.unique(keys[self.row_indices])

    @cached_property
    def relative_weights(self) -> Floats:
        """One weight per position, scaled to a mean of 1."""
        if self.weights is None:
            return np.ones(len(self.row_indices))
        return self.weights / self.weights.mean()

    def get_row_indices(self, positions: Ints) -> Ints:
        """Return `row_indices[positions]`."""
        return positions if self._uses_all_rows else self.row_indices.take(positions)

    def select_rows(self, selection: Bools | Ints) -> DataSource:
        """Return a source of the rows that a mask, or ascending positions, select."""
        weights = None if self.weights is None else self.weights[selection]
        return replace(self, row_indices=np.asarray(self.row_indices)[selection], weights=weights)

    def sample(self, n_rows: int, seed: Seed) -> DataSource:
        """Return a stratified sample of `n_rows`, or this source if it has no more than that."""
        if n_rows >= len(self.row_indices):
            return self
        return self._make_sample(self._draw_positions(n_rows, seed))

    def iterate_samples(self, requests: Sequence[tuple[int, Seed]]) -> Iterator[DataSource]:
        """Yield `sample(n_rows, seed)` for each pair in `requests`."""
        return (self.sample(n_rows, seed) for n_rows, seed in requests)

    def compute_bounds(self) -> Floats:
        """Return the minimum and maximum of each feature, ignoring NaN."""
        extrema = []
        for chunk in self._make_chunks():
            rows = to_dense(self.take(chunk))
            extrema += [np.fmin.reduce(rows), np.fmax.reduce(rows)]
        return np.array([np.fmin.reduce(extrema), np.fmax.reduce(extrema)], np.float64)

    @property
    def _uses_all_rows(self) -> bool:
        return bool(len(self.row_indices) == self.X.shape[0])

    @cached_property
    def _cumulative_weights(self) -> Floats:
        return np.cumsum(np.asarray(self.weights))

    def _make_chunks(self) -> list[slice]:
        """Split the positions into slices of about `CHUNK_SIZE` elements."""
        return make_slices(len(self.row_indices), CHUNK_SIZE // self.X.shape[1])

    def _draw_positions(self, n_rows: int, seed: Seed) -> Ints:
        quantiles = (np.arange(n_rows) + np.random.default_rng(seed).random(n_rows)) / n_rows
        if self.weights is None:
            positions = (quantiles * len(self.row_indices)).astype(np.int64)
        else:
            cumulative = self._cumulative_weights
            positions = np.searchsorted(cumulative, quantiles * cumulative[-1])
        return np.asarray(np.minimum(positions, len(self.row_indices) - 1))

    def _make_sample(self, positions: Ints) -> DataSource:
        return replace(self, row_indices=self.get_row_indices(positions), weights=None)
