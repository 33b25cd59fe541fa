"""The null model: what a clean table of the same kind as the training rows looks like."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from nervura.data.source import DataSource
from nervura.kernels.arrays import Floats, Ints, take_rows
from nervura.maps.anomaly.codebooks import average_cells, quantize_rows, search_codebooks
from nervura.maps.anomaly.columns import Column
from nervura.maps.anomaly.scaling import FrequencyScaler

_CELL_COUNT = 16
_PARTITION_COUNT = 4  # Averaging over partitions halves the threshold's variation between seeds.
_MAX_FIT_ROWS = 1000
_MIN_SAMPLE_ROWS, _MAX_SAMPLE_ROWS, _MAX_SAMPLE_VALUES = 8000, 20_000, 2**22


@dataclass(frozen=True)
class NullModel:
    """A sample of the training rows, with the distribution of each column's clean values."""

    X: Floats
    clean: Floats  # `X` with each value past its column's clean range replaced by a plausible one.
    scaler: FrequencyScaler
    columns: Sequence[Column]
    max_fault_fraction: float

    @classmethod
    def from_source(
        cls, source: DataSource, columns: Sequence[Column], max_fault_fraction: float, seed: int
    ) -> Self:
        """Sample the dense rows of `source` by their weights, and fit their scaler."""
        sample = source.sample(_count_sample_rows(source.X.shape[1]), (seed,))
        row_indices = sample.row_indices
        if sample.weights is not None:  # Systematic resampling, which equal weights leave as is.
            cumulative = np.cumsum(sample.relative_weights)
            row_indices = row_indices[np.searchsorted(cumulative, np.arange(len(cumulative)) + 0.5)]
        X = take_rows(source.X, row_indices).astype(np.float64, copy=False)
        weights = np.ones((1, X.shape[1]))
        for column in columns:
            weights[:, column.span] = column.weight
        weights = source.metric.scale_features(weights)[0]
        scaler, clean = FrequencyScaler.from_rows(X, columns, weights, max_fault_fraction)
        return cls(X, clean, scaler, columns, max_fault_fraction)

    def estimate_quantile(
        self, score_rows: Callable[[Floats], Floats], probability: float, rng: np.random.Generator
    ) -> float:
        """Return a quantile of the scores of clean rows that keep the table's large groups.

        The columns are shuffled within cells of similar rows. Faults that share a cell can then
        recombine into rows like themselves, so the rows that fit no cell are also spread over all
        cells. That is used if it lowers the estimate, but not below that for independent columns.
        """
        scaled, single_cell = self.scaler.transform(self.clean), np.zeros(len(self.X), np.int64)
        row_count = self._simulated_row_count // _PARTITION_COUNT
        quantiles = [
            [
                np.quantile(score_rows(self.simulate_rows(cells, rng, row_count)), probability)
                for cells in (*_partition_rows(scaled, self.max_fault_fraction, rng), single_cell)
            ]
            for _ in range(_PARTITION_COUNT)
        ]
        within_cells, spread, independent = np.mean(quantiles, axis=0)
        return float(min(within_cells, max(spread, independent)))

    def simulate_rows(
        self, cells: Ints, rng: np.random.Generator, row_count: int | None = None
    ) -> Floats:
        """Draw clean rows, each of which takes its columns from different rows of one cell.

        The result keeps each column's distribution, the differences between `cells` and the
        patterns of missing values, but not the extreme values that coincide in one faulty row.
        """
        order, sizes = np.argsort(cells, kind="stable"), np.bincount(cells)
        row_indices = rng.integers(len(cells), size=row_count or self._simulated_row_count)
        starts, sizes = (np.cumsum(sizes) - sizes)[cells[row_indices]], sizes[cells[row_indices]]
        simulated = self.clean[row_indices]
        for column in self.columns:
            donors = order[starts + (rng.random(len(starts)) * sizes).astype(np.int64)]
            values, target = self.clean[donors, column.span], simulated[:, column.span]
            np.copyto(target, values, where=~np.isnan(values + target))
        return simulated

    @property
    def _simulated_row_count(self) -> int:
        return _count_sample_rows(self.X.shape[1]) // 2


def _count_sample_rows(feature_count: int) -> int:
    return int(np.clip(_MAX_SAMPLE_VALUES // feature_count, _MIN_SAMPLE_ROWS, _MAX_SAMPLE_ROWS))


def _partition_rows(
    scaled: Floats, max_fault_fraction: float, rng: np.random.Generator
) -> tuple[Ints, Ints]:
    """Divide the rows into cells that are each too large to be a cluster of faults.

    Return each row's cell, and a copy in which the rows farthest from their cells have random ones.
    """
    sample = scaled[rng.permutation(len(scaled))[:_MAX_FIT_ROWS]]
    memberships = quantize_rows(sample, _CELL_COUNT, 1)
    while True:
        prototypes = average_cells(memberships, sample, 0.0)
        winners = search_codebooks(sample, prototypes, [len(prototypes)]).winners[0]
        sizes = np.bincount(winners, minlength=len(prototypes))
        if sizes.min() > max_fault_fraction * len(sample) or len(sizes) == 1:
            break
        prototypes = np.delete(prototypes, sizes.argmin(), axis=0)
        winners = search_codebooks(sample, prototypes, [len(prototypes)]).winners[0]
        memberships = winners == np.unique(winners)[:, None]
    matches = search_codebooks(scaled, prototypes, [len(prototypes)])
    cells = matches.winners[0]
    is_distant = matches.distances > np.quantile(matches.distances, 1 - max_fault_fraction)
    return cells, np.where(is_distant, rng.choice(cells, len(cells)), cells)
