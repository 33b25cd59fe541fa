"""An ensemble of small codebooks of several sizes, fitted on the most ordinary rows."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from nervura.checks import require_array, require_indices, require_instance
from nervura.errors import NervuraError
from nervura.kernels.arrays import Floats, Ints, Rows, to_dense
from nervura.kernels.threads import CHUNK_SIZE, make_slices, map_parallel
from nervura.maps.anomaly.codebooks import (
    CodebookMatches,
    average_cells,
    quantize_rows,
    search_codebooks,
)
from nervura.maps.anomaly.scaling import FrequencyScaler

CODEBOOK_SIZES = (2, 8, 32)
"""A small codebook cannot spare a prototype for a cluster of faults; a large one follows curves."""
ROWS_PER_PROTOTYPE = 10
"""A codebook is fitted on this many sampled rows per prototype, so few faults reach it."""
MIN_CELL_ROWS = 5
"""A prototype of fewer rows is dropped, because it may be an outlier or reveal a row."""
CORE_FRACTION = 0.6
"""Each refit uses this fraction of the rows: those nearest to the previous codebooks."""
REFIT_COUNT = 3
_MAX_FIT_ROWS = 4000  # Enough that the largest codebooks' samples rarely overlap.
_COST_SAMPLE_ROWS = 256
_MAX_CHUNK_ROWS = 4096


@dataclass(frozen=True)
class CodebookEnsemble:
    """Codebooks over scaled features. A row's distance is the mean of those to its winners."""

    scaler: FrequencyScaler
    prototypes: Floats  # (n_prototypes, n_features), scaled.
    centroids: Floats  # The same prototypes in the units of the input.
    stops: Ints  # Where each codebook ends in `prototypes`.
    missing_costs: Floats  # An ordinary row's squared difference in each feature.

    @classmethod
    def from_rows(
        cls,
        X: Floats,
        scaler: FrequencyScaler,
        codebooks_per_size: int,
        is_clean: bool,
        rng: np.random.Generator,
    ) -> Self:
        """Fit the codebooks on `X` and, unless it `is_clean`, again on its core."""
        X = X[rng.permutation(len(X))[:_MAX_FIT_ROWS]]
        scaled, core = scaler.transform(X), np.arange(len(X))
        for _ in range(1 if is_clean else 1 + REFIT_COUNT):
            prototypes, centroids = _fit_codebooks(scaled[core], X[core], codebooks_per_size, rng)
            stops = np.cumsum([len(codebook) for codebook in prototypes])
            ensemble = cls(
                scaler, np.vstack(prototypes), np.vstack(centroids), stops, np.zeros(X.shape[1])
            )
            ensemble = ensemble._estimate_missing_costs(scaled[core])
            distances = ensemble._search(scaled).distances
            core = np.flatnonzero(distances <= np.quantile(distances, CORE_FRACTION))
        return ensemble

    def compute_distances(self, X: Rows, n_jobs: int | None) -> Floats:
        """Return each row's mean distance to its winners."""
        distances = np.empty(X.shape[0])

        def score_chunk(chunk: slice) -> None:
            distances[chunk] = self._search(self.scaler.transform(to_dense(X[chunk]))).distances

        chunk_rows = min(_MAX_CHUNK_ROWS, CHUNK_SIZE // X.shape[1])
        map_parallel(score_chunk, make_slices(X.shape[0], chunk_rows), n_jobs)
        return distances

    def explain_rows(self, X: Floats) -> tuple[Floats, Floats]:
        """Return the mean of each row's winners, and the squared scaled differences from it."""
        scaled = self.scaler.transform(X)
        winners = self._search(scaled).winners
        differences = np.nan_to_num(scaled - _average_winners(self.prototypes, winners))
        return _average_winners(self.centroids, winners), differences**2

    def check_state(self) -> None:
        """Raise NervuraError unless the loaded state is safe to pass to the kernel."""
        require_instance("scaler", self.scaler, FrequencyScaler)
        feature_count = len(self.scaler.centers)
        require_array("prototypes", self.prototypes, (None, feature_count))
        require_array("centroids", self.centroids, self.prototypes.shape)
        require_array("missing_costs", self.missing_costs, (feature_count,))
        require_indices("stops", self.stops, None, 1, len(self.prototypes) + 1)
        if not len(self.stops) or (self.stops[1:] <= self.stops[:-1]).any():
            raise NervuraError("stops must have at least one item, and increase strictly.")

    def _search(self, scaled: Floats) -> CodebookMatches:
        return search_codebooks(scaled, self.prototypes, self.stops, self.missing_costs)

    def _estimate_missing_costs(self, scaled: Floats) -> Self:
        """Return a copy in which a missing value costs what a value of `scaled` does on average."""
        scaled = scaled[:_COST_SAMPLE_ROWS]
        costs = np.zeros(scaled.shape)
        for units in self._search(scaled).winners:
            costs += (scaled - self.prototypes[units]) ** 2 / len(self.stops)
        all_rows = np.ones((1, len(scaled)), bool)
        return replace(self, missing_costs=average_cells(all_rows, costs, 0.0)[0])


def _fit_codebooks(
    scaled: Floats, X: Floats, codebooks_per_size: int, rng: np.random.Generator
) -> tuple[list[Floats], list[Floats]]:
    """Return each codebook's prototypes in the space of `scaled`, and in that of `X`."""
    prototypes, centroids = [], []
    mean = average_cells(np.ones((1, len(X)), bool), X, 0.0)
    for size in CODEBOOK_SIZES * codebooks_per_size:
        rows = rng.permutation(len(X))[: size * ROWS_PER_PROTOTYPE]
        cell_count = max(1, len(rows) // ROWS_PER_PROTOTYPE)
        memberships = quantize_rows(scaled[rows], cell_count, MIN_CELL_ROWS)
        prototypes.append(average_cells(memberships, scaled[rows], 0.0, MIN_CELL_ROWS))
        centroids.append(average_cells(memberships, X[rows], mean, MIN_CELL_ROWS))
    return prototypes, centroids


def _average_winners(prototypes: Floats, winners: Ints) -> Floats:
    total = np.zeros((winners.shape[1], prototypes.shape[1]))
    for units in winners:
        total += prototypes[units]
    return total / len(winners)
