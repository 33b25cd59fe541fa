"""The learning rate and the radius at each step of online map training."""

import bisect
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from nervura.kernels.arrays import Floats, Ints
from nervura.training.schedules import MIN_STREAMING_RATE, compute_decay

if TYPE_CHECKING:
    from nervura.maps.base import BaseMap

MIN_RADIUS_REACHED = "least radius"
"""The `stop_reason_` when the radius falls below `min_radius`."""


class SchedulePreset(NamedTuple):
    """An ordering stage, in which the radius decreases, then refinement at the final radius."""

    ordering_fraction: float
    """The fraction of the steps in the ordering stage."""
    initial_rate: float
    final_rate: float
    transition: float
    """The rate after ordering, from 0 (initial) to 1 (final) on a logarithmic scale."""
    n_radii: int | None
    """The number of equally long radius levels. None changes the radius at every step."""


SCHEDULES = {
    "two_stage": SchedulePreset(0.25, 0.5, 0.02, 0.4, 100),
    "lecture": SchedulePreset(1 / 7, 0.1, 0.001, 0.5, None),
    "one_stage": SchedulePreset(1.0, 0.5, 0.02, 1.0, None),
}


class OnlineSchedule:
    """A map's preset, scaled to its planned steps. Later steps use the final radius and rate."""

    def __init__(self, som: BaseMap) -> None:
        self._preset = preset = SCHEDULES[som.schedule]
        self._decay, self._radii, self._n_steps = som.decay, som.radii(som.lattice_), som.n_planned_
        initial, final = som.learning_rate, som.final_learning_rate
        initial = preset.initial_rate if initial is None else initial
        final = min(initial, preset.final_rate) if final is None else final
        transition = final
        if preset.transition != 1:
            transition = initial * (max(final, initial / 100) / initial) ** preset.transition
        self._rates = initial, transition, final

    def compute_ordering_progress(self, steps: Ints) -> Floats:
        """Return the completed fraction of the ordering stage, which exceeds 1 after it."""
        if not self._n_steps:
            return steps + 1.0
        return np.asarray(steps / (self._preset.ordering_fraction * self._n_steps))

    def compute_radii(self, steps: Ints) -> Floats:
        """Return the neighborhood radius at each of `steps`."""
        progress = self.compute_ordering_progress(steps)
        if n_radii := self._preset.n_radii:
            progress = np.floor(progress * n_radii) / n_radii
        return compute_decay(self._decay, *self._radii, progress)

    def compute_rates(self, steps: Ints) -> Floats:
        """Return the learning rate at each of the ascending `steps`."""
        initial, transition, final = self._rates
        progress, fraction = self.compute_ordering_progress(steps), self._preset.ordering_fraction
        n_ordering, n_planned = np.searchsorted(progress, 1), np.searchsorted(steps, self._n_steps)
        refinement_progress = (progress[n_ordering:n_planned] - 1) * fraction / (1 - fraction or 1)
        return np.concatenate(
            [
                compute_decay(self._decay, initial, transition, progress[:n_ordering]),
                compute_decay(self._decay, transition, final, refinement_progress),
                np.full(len(steps) - n_planned, final or MIN_STREAMING_RATE),
            ]
        )

    def count_steps_until(self, min_radius: float) -> int:
        """Return the number of steps before the radius falls below `min_radius`."""
        return bisect.bisect(
            range(self._n_steps),
            False,
            key=lambda step: float(self.compute_radii(np.array(step))) < min_radius,
        )
