"""The growing grid, a rectangular map that adapts its aspect ratio to the data."""

from dataclasses import KW_ONLY, dataclass
from typing import ClassVar

import numpy as np

from nervura.checks import require_array
from nervura.competitive.base import GraphQuantizer
from nervura.competitive.initialization import validate_initial_prototypes
from nervura.competitive.state import prepare_kernel_inputs
from nervura.data.statistics import DataStatistics
from nervura.kernels.arrays import Floats, Ints
from nervura.kernels.compiler import kernel
from nervura.lattices import Lattice
from nervura.lattices.neighborhood_tables import (
    DistanceTable,
    build_distance_table,
    tabulate_neighborhood,
    write_unit_rates,
)
from nervura.search.distances import compute_paired_distances
from nervura.search.online import (
    OnlineKernelState,
    apply_pending_updates,
    convert_to_distance,
    extract_prototypes,
    update_and_find_winner,
)
from nervura.training.batches import OnlineBatch
from nervura.training.constraints import RATE, Constraints, Integer, Real
from nervura.training.context import FitContext
from nervura.training.prototypes import STEPS_PER_UNIT
from nervura.training.schedules import compute_decay
from nervura.training.trainers import ONLINE_CONSTRAINTS, OnlineTrainer, Trainer, plan_steps

_GROWTH_FRACTION = 0.6
"""The fraction of the planned steps in which the grid grows. The rest are fine-tuning."""


@dataclass(eq=False, repr=False)
class GrowingGrid(GraphQuantizer):
    """Self-organizing map that starts as a 2 x 2 grid, and inserts whole rows and columns.

    Each insertion is between the unit with the most wins and its most distant neighbor, so the grid
    takes the aspect ratio of the data. The neighborhood radius is constant.

    Parameters
    ----------
    max_units : int, default=100
        The maximum number of units, from 4 to 100,000.
    random_state : int, RandomState instance or None, default=None
        The seed. One seed gives one result for any `n_jobs`.
    n_jobs : int or None, default=-1
        The number of threads. -1 uses all cores, and None uses one.
    verbose : bool, default=False
        Whether `fit` shows a progress bar.
    metric : {"euclidean", "manhattan", "cosine"}, default="euclidean"
        The distance between a row and a prototype.
    radius : float, default=0.7
        The radius of the Gaussian neighborhood, in grid cells.
    learning_rate : float, default=0.1
        The learning rate during growth, which takes the first 60% of the steps.
    final_learning_rate : float, default=0.005
        The value to which the learning rate then decays exponentially.
    n_epochs : int, default=None
        The number of passes over the rows. By default, training makes one pass and at least `200 *
        max_units` steps.
    n_steps : int, default=None
        The number of rows to present, as an alternative to `n_epochs`.
    shuffle : bool, default=True
        Whether each epoch presents the rows in a new random order.

    Attributes
    ----------
    prototypes_ : ndarray of shape (n_units, n_features)
        The prototype vectors.
    labels_ : ndarray of shape (n_rows,)
        The winner of each training row.
    mean_ : ndarray of shape (n_features,)
        The feature means of the first training rows.
    deviations_ : ndarray of shape (n_features,)
        The feature standard deviations of the first training rows.
    lattice_ : Lattice
        The current grid.
    edges_ : ndarray of shape (n_edges, 2)
        The pairs of adjacent units.
    history_ : list of dict
        One record per epoch or per interval of steps.
    n_iter_ : int
        The number of completed steps.
    stop_reason_ : str
        Why training ended, or "interrupted" if it has not.

    References
    ----------
    B. Fritzke, "Growing grid: a self-organizing network with constant neighborhood range and
    adaptation strength", Neural Processing Letters 2(5), 1995.

    Examples
    --------
    >>> X = np.random.default_rng(0).random((2000, 2)) * [6, 1]
    >>> shape = GrowingGrid(60, random_state=0).fit(X).lattice_.shape
    >>> max(shape) > 3 * min(shape)
    True
    """

    max_units: int = 100
    _: KW_ONLY
    radius: float = 0.7
    learning_rate: float = 0.1
    final_learning_rate: float = 0.005
    n_epochs: int | None = None
    n_steps: int | None = None
    shuffle: bool = True

    _constraints: ClassVar[Constraints] = {
        "max_units": Integer(4, 100_000),
        "radius": Real(1e-3, 1e7),
        "learning_rate": RATE,
        "final_learning_rate": RATE,
        **ONLINE_CONSTRAINTS,
    }
    _supports_partial_fit = True

    def check_state(self) -> None:
        """Raise NervuraError unless the loaded state is safe to pass to the kernels."""
        super().check_state()
        require_array("prototypes_", self.prototypes_, (self.lattice_.n_units, None))
        require_array("wins_", self.wins_, (self.lattice_.n_units,))

    def _initialize(self, context: FitContext) -> int:
        source, statistics = context.source, DataStatistics(context.source)
        self.mean_, self.deviations_ = statistics.mean, statistics.deviations
        corners = np.array([[-1, -1], [1, -1], [-1, 1], [1, 1]]) / 2
        prototypes = validate_initial_prototypes(self.mean_ + corners @ statistics.axes[:2], source)
        self._set_grid(prototypes.reshape(2, 2, -1))
        self.is_grown_ = False
        return plan_steps(self, len(source.row_indices), STEPS_PER_UNIT * self.max_units)

    def _make_trainer(self, context: FitContext) -> Trainer:
        return OnlineTrainer(self, context, self._train_batch, work_per_step=self.prototypes_.size)

    def _set_grid(self, grid: Floats) -> None:
        """Store prototypes of shape `(height, width, n_features)`, and reset the win counts."""
        self.lattice_ = Lattice(grid.shape[:2], "rectangular")
        self.prototypes_, self.edges_ = grid.reshape(-1, grid.shape[2]), self.lattice_.edges
        self.wins_: Floats = np.zeros(len(self.prototypes_))

    def _train_batch(self, batch: OnlineBatch) -> Floats:
        """Split `batch` at the insertion steps, and alternate adaptation with insertion."""
        distances, start = np.empty(len(batch.steps)), 0
        while start < len(distances):
            # With this exponent, a square grid gets the same steps per unit at every size.
            growth_progress = (len(self.prototypes_) / self.max_units) ** 1.5
            insertion_step = int(_GROWTH_FRACTION * self.n_planned_ * growth_progress)
            length = len(distances) if self.is_grown_ else insertion_step - batch.steps[start]
            segment = slice(start, start + max(1, length))
            steps = batch.steps[segment]
            self._adapt_prototypes(
                OnlineBatch(batch.source, steps, batch.positions[segment]), distances[segment]
            )
            if not self.is_grown_ and steps[-1] + 1 >= insertion_step:
                self._insert_row_or_column()
            start += len(steps)
        return distances

    def _adapt_prototypes(self, batch: OnlineBatch, distances: Floats) -> None:
        state, X = prepare_kernel_inputs(self, batch)
        table = build_distance_table(self.lattice_)
        (neighborhood,), (span,) = tabulate_neighborhood(
            table, "gaussian", np.array([self.radius]), X.dtype
        )
        progress = batch.steps / (self.n_planned_ or 1)
        tuning_progress = (progress - _GROWTH_FRACTION) / (1 - _GROWTH_FRACTION)
        rates = batch.weight_rates(
            compute_decay(
                "exponential", self.learning_rate, self.final_learning_rate, tuning_progress
            )
        )
        winners, unit_rates = np.empty(len(X), np.int64), state.rates.reshape(-1)
        _run_grid_steps(state, unit_rates, table, neighborhood, span, X, rates, winners, distances)
        self.prototypes_ = extract_prototypes(state, len(self.prototypes_))
        self.wins_ = self.wins_ + np.bincount(winners, batch.weights, len(self.wins_))

    def _insert_row_or_column(self) -> None:
        """Split the longest edge of the unit with the most wins, unless `max_units` forbids it."""
        edges = self.edges_[(self.edges_ == self.wins_.argmax()).any(axis=1)]
        lengths = compute_paired_distances(
            self.prototypes_, self.prototypes_, edges[:, 0], edges[:, 1], self._metric
        )
        first, second = np.transpose(np.unravel_index(edges[lengths.argmax()], self.lattice_.shape))
        axis = int(first[0] == second[0])
        grid = self.prototypes_.reshape(*self.lattice_.shape, -1)
        self.is_grown_ = len(self.prototypes_) + grid.shape[1 - axis] > self.max_units
        if not self.is_grown_:
            index = max(first[axis], second[axis])
            midpoints = grid.take([index - 1, index], axis).mean(axis)
            self._set_grid(np.insert(grid, index, midpoints, axis))


@kernel
def _run_grid_steps(
    state: OnlineKernelState,
    unit_rates: Floats,
    table: DistanceTable,
    neighborhood: Floats,
    span: int,
    X: Floats,
    rates: Floats,
    winners: Ints,
    distances: Floats,
) -> None:
    """Present each row once, updating `state` in place and writing `winners` and `distances`.

    `unit_rates` is a flat view of `state.rates`. Ties go to the lowest index.
    """
    for i in range(len(X)):
        winners[i], cost = update_and_find_winner(state, X, i)
        write_unit_rates(table, winners[i], neighborhood, span, rates[i], unit_rates)
        distances[i] = convert_to_distance(state, cost)
    apply_pending_updates(state, X, len(X) - 1)
