"""Batch training: each prototype becomes the neighborhood-weighted mean of the rows."""

import math
from typing import TYPE_CHECKING

import numpy as np

from nervura.lattices.neighborhoods import convolve_neighborhood
from nervura.maps.schedules import MIN_RADIUS_REACHED
from nervura.training.context import FitContext
from nervura.training.schedules import compute_decay
from nervura.training.trainers import SCHEDULE_ENDED, Record

if TYPE_CHECKING:
    from nervura.maps.base import BaseMap

_ROWS_PER_NEIGHBORHOOD = 15
"""The rows that a sampled epoch draws per `radius ** 2` units."""
_MIN_SAMPLE_SIZE = 2000


class BatchMapTrainer:
    """Runs epochs with a decreasing radius.

    With `n_epochs`, each epoch uses all rows. In the automatic schedule only the last one does: a
    large radius averages over many units, so a sample of the rows is sufficient.
    """

    report_interval = 1

    def __init__(self, som: BaseMap, context: FitContext) -> None:
        self._som, self._source = som, context.source
        initial_radius, final_radius = som.radii(som.lattice_)
        n_epochs = som.n_epochs
        if n_epochs is None:
            n_epochs = _choose_epoch_count(
                initial_radius / final_radius, len(self._source.row_indices)
            )
        # Reversed, so that a single epoch uses the final radius.
        fractions = np.linspace(1, 0, n_epochs)[::-1]
        self._radii = compute_decay(som.decay, initial_radius, final_radius, fractions)
        self.total_steps = int(np.count_nonzero(self._radii >= (som.min_radius or 0)))
        self.stop_reason = SCHEDULE_ENDED if self.total_steps == n_epochs else MIN_RADIUS_REACHED
        epochs = range(context.first_step, self.total_steps)
        self._samples = self._source.iterate_samples(
            [(self._choose_sample_size(epoch), (som.seed_, epoch)) for epoch in epochs]
        )

    def run_steps(self, start: int, stop: int) -> list[Record]:
        """Run the epochs in `range(start, stop)`, which must follow those of the previous call."""
        return [self._run_epoch(epoch) for epoch in range(start, stop)]

    def _run_epoch(self, epoch: int) -> Record:
        som, radius, sample = self._som, float(self._radii[epoch]), next(self._samples)
        prototypes = som._get_trained_prototypes()
        sums = sample.compute_sums(prototypes, som.lattice_.locality_order)
        sums.table = convolve_neighborhood(som.lattice_, sums.table, radius, som.neighborhood)
        som._set_trained_prototypes(sums.compute_means(prototypes, sample.metric))
        return {
            "step": epoch + 1,
            "radius": radius,
            "n_rows": len(sample.row_indices),
            "quantization_error": sums.error / sums.weight,
        }

    def _choose_sample_size(self, epoch: int) -> int:
        if self._som.n_epochs is not None or epoch == self.total_steps - 1:
            return len(self._source.row_indices)
        radius = max(1, float(self._radii[epoch]))
        n_rows = round(_ROWS_PER_NEIGHBORHOOD * self._som.lattice_.n_units / radius**2)
        return max(_MIN_SAMPLE_SIZE, n_rows)


def _choose_epoch_count(radius_ratio: float, n_rows: int) -> int:
    """Return 3.5 epochs per halving of the radius, at least 10, and up to 3 times more if small."""
    n_epochs = max(10, round(3.5 * math.log2(max(1, radius_ratio))))
    return round(n_epochs * min(3, max(1, 10_000 / n_rows)))
