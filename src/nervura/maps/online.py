"""Online training: `w += rate * h(lattice distance to the winner) * (x - w)` for each row."""

from typing import TYPE_CHECKING

import numpy as np

from nervura.kernels.arrays import Floats, Ints, make_readonly, to_dense
from nervura.kernels.compiler import kernel
from nervura.kernels.threads import make_slices
from nervura.lattices.neighborhood_tables import (
    DistanceTable,
    build_distance_table,
    tabulate_neighborhood,
    write_unit_rates,
)
from nervura.maps.schedules import MIN_RADIUS_REACHED, OnlineSchedule
from nervura.search.online import (
    OnlineKernelState,
    apply_pending_updates,
    choose_dtype,
    convert_to_distance,
    extract_prototypes,
    make_online_state,
    update_and_find_winner,
)
from nervura.training.batches import OnlineBatch
from nervura.training.conscience import Conscience, make_conscience, record_win, update_biases
from nervura.training.context import FitContext
from nervura.training.trainers import (
    SCHEDULE_ENDED,
    Record,
    choose_report_interval,
    make_row_sampler,
)

if TYPE_CHECKING:
    from nervura.maps.base import BaseMap


class OnlineMapTrainer:
    """Trains a map on one row per step, with the radius and the rate of an `OnlineSchedule`."""

    def __init__(self, som: BaseMap, context: FitContext) -> None:
        self._som, self._source = som, context.source
        self._schedule = OnlineSchedule(som)
        self._distance_table = build_distance_table(som.lattice_)
        self._sampler = make_row_sampler(som, context)
        if context.incremental:
            self.total_steps = context.first_step + len(self._source.row_indices)
        elif som.min_radius:
            self.total_steps = self._schedule.count_steps_until(som.min_radius)
        else:
            self.total_steps = som.n_planned_
        is_complete = self.total_steps == som.n_planned_
        self.stop_reason = SCHEDULE_ENDED if is_complete else MIN_RADIUS_REACHED
        prototypes = som._get_trained_prototypes()
        self.report_interval = choose_report_interval(prototypes.size)
        self._mean = self._pad_label_columns(som.mean_)
        self._deviations = self._pad_label_columns(som.deviations_)
        self._dtype = choose_dtype(self._source.X.dtype, self._mean, self._deviations, prototypes)
        self._bounds = self._extend_bounds() if som.neighborhood == "mexican_hat" else None

    def run_steps(self, start: int, stop: int) -> list[Record]:
        """Run the steps in `range(start, stop)`."""
        som, source = self._som, self._source
        prototypes = som._get_trained_prototypes()
        n_units, n_features = prototypes.shape
        state = make_online_state(
            prototypes, source.metric, self._dtype, source.has_missing_values, self._bounds
        )
        conscience = make_conscience(
            som.conscience, som.win_frequencies_, self._deviations, source.metric, self._dtype
        )
        distances, rates, radii = np.empty((3, stop - start))
        batch_size = 2**20 // n_features
        if som.schedule != "two_stage":  # Each step has its own radius, and so its own table row.
            batch_size = min(batch_size, 2**18 // len(self._distance_table.squared_distances))
        for part in make_slices(stop - start, batch_size):
            steps = np.arange(start + part.start, start + part.stop)
            radii[part] = self._schedule.compute_radii(steps)
            rates[part] = self._schedule.compute_rates(steps)
            self._run_batch(state, conscience, steps, radii[part], rates[part], distances[part])
        som._set_trained_prototypes(extract_prototypes(state, n_units))
        som.win_frequencies_ = conscience.win_frequencies.ravel()[:n_units].astype(np.float64)
        return [
            {
                "step": start + part.stop,
                "radius": float(radii[part.stop - 1]),
                "learning_rate": float(rates[part.stop - 1]),
                "quantization_error": float(distances[part].sum()) / (part.stop - part.start),
            }
            for part in make_slices(stop - start, max(100, self.total_steps // 50))
        ]

    def _run_batch(
        self,
        state: OnlineKernelState,
        conscience: Conscience,
        steps: Ints,
        radii: Floats,
        rates: Floats,
        distances: Floats,
    ) -> None:
        batch = OnlineBatch(self._source, steps, self._sampler.get_positions(steps))
        is_new_radius = np.diff(radii, prepend=np.inf) != 0
        neighborhoods, extents = tabulate_neighborhood(
            self._distance_table, self._som.neighborhood, radii[is_new_radius], self._dtype
        )
        X = self._apply_ease_in(to_dense(self._source.take(batch.positions)), steps)
        _run_som_steps(
            state,
            state.rates.reshape(-1),
            conscience,
            self._distance_table,
            make_readonly(X, self._dtype),
            batch.weight_rates(rates).astype(self._dtype),
            is_new_radius.cumsum() - 1,
            neighborhoods,
            extents,
            distances,
        )

    def _apply_ease_in(self, X: Floats, steps: Ints) -> Floats:
        """Blend the rows with the mean, or add noise, by a factor that ordering reduces to 0."""
        if self._som.ease_in is None:
            return X
        factors = np.clip(1 - self._schedule.compute_ordering_progress(steps), 0, 1)[:, None]
        if not factors.any():
            return X
        if self._som.ease_in == "blend":
            return np.asarray(X + factors * (self._mean - X))
        # PCG64 can jump to a step's first uniform draw, so pauses do not change the noise.
        bit_generator = np.random.PCG64(self._som.seed_).advance(int(steps[0]) * X.shape[1])
        noise = np.random.Generator(bit_generator).uniform(-1, 1, X.shape)
        return np.asarray(X + factors * noise * self._deviations)

    def _extend_bounds(self) -> Floats:
        """Add these rows to `bounds_`, which clips prototypes that negative weights repel."""
        som, extremes = self._som, [*self._source.compute_bounds()]
        if som.bounds_ is not None:
            extremes.extend(self._pad_label_columns(som.bounds_))
        bounds = np.array([np.fmin.reduce(extremes), np.fmax.reduce(extremes)])
        som.bounds_ = bounds[:, : som.n_features_in_]
        return bounds

    def _pad_label_columns(self, values: Floats) -> Floats:
        """Append a zero for each label column that `SOMClassifier` adds to the rows."""
        n_columns = self._source.X.shape[1] - values.shape[-1]
        return np.concatenate([values, np.zeros((*values.shape[:-1], n_columns))], axis=-1)


@kernel
def _run_som_steps(
    state: OnlineKernelState,
    unit_rates: Floats,
    conscience: Conscience,
    table: DistanceTable,
    X: Floats,
    rates: Floats,
    radius_indices: Ints,
    neighborhoods: Floats,
    extents: Ints,
    distances: Floats,
) -> None:
    """Update `state` and `conscience` in place for each row. Ties go to the lowest index.

    `unit_rates` is a flat view of the state's pending rates. Each row's distance to its winner is
    written to `distances`.
    """
    if conscience.strength:
        update_biases(conscience, state)
    for i in range(len(X)):
        winner, cost = update_and_find_winner(state, X, i)
        radius_index = radius_indices[i]
        write_unit_rates(
            table, winner, neighborhoods[radius_index], extents[radius_index], rates[i], unit_rates
        )
        distances[i] = convert_to_distance(state, cost)
        if conscience.strength:
            record_win(conscience, winner, state)
    apply_pending_updates(state, X, len(X) - 1)
