"""Neural gas, with edges from competitive Hebbian learning."""

import functools
import math
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

import numpy as np

from nervura.checks import require_array
from nervura.competitive.base import GraphQuantizer
from nervura.competitive.initialization import INIT_CONSTRAINT, initialize_prototypes
from nervura.competitive.state import compute_feature_statistics, prepare_kernel_inputs
from nervura.data.source import DataSource
from nervura.errors import NervuraError
from nervura.kernels.arrays import Floats, Ints
from nervura.kernels.compiler import kernel
from nervura.search.online import (
    OnlineKernelState,
    apply_pending_updates,
    convert_to_distance,
    extract_prototypes,
    find_next_nearest,
    set_unit_rate,
    update_and_find_winner,
)
from nervura.training.batches import OnlineBatch
from nervura.training.constraints import RATE, Constraints, Integer, Options, Real
from nervura.training.context import FitContext
from nervura.training.prototypes import STEPS_PER_UNIT
from nervura.training.trainers import (
    ONLINE_CONSTRAINTS,
    EpochTrainer,
    OnlineTrainer,
    Record,
    Trainer,
    plan_steps,
)

CUTOFF_RADII = 7
"""Units ranked beyond this many radii are not updated: their weight is below exp(-7) = 0.0009."""


@dataclass(eq=False, repr=False)
class NeuralGas(GraphQuantizer):
    """Vector quantizer that updates each unit according to its rank in distance from the row.

    The rule is `w += rate * exp(-rank / radius) * (x - w)`. It depends far less on initialization
    than k-means, and needs no lattice. An edge joins the two nearest units of each row, so the
    graph approximates the topology of the data.

    Parameters
    ----------
    n_units : int, default=32
        The number of prototypes. It is reduced to the number of rows if that is smaller.
    random_state : int, RandomState instance or None, default=None
        The seed. One seed gives one result for any `n_jobs`.
    n_jobs : int or None, default=-1
        The number of threads. -1 uses all cores, and None uses one.
    verbose : bool, default=False
        Whether `fit` shows a progress bar.
    metric : {"euclidean", "manhattan", "cosine"}, default="euclidean"
        The distance between a row and a prototype.
    training : {"online", "batch"}, default="online"
        In batch training, each epoch sets the prototypes to rank-weighted means of the rows. Only
        online training supports `partial_fit`, and only batch training Dask and GPU arrays.
    init : {"sample", "k-means++"} or array-like of shape (n_units, n_features), default="sample"
        The method that selects rows as initial prototypes, or the prototypes themselves.
    radius : float, default=None
        The initial neighborhood radius, in ranks. None uses a quarter of the units, at most 10.
    final_radius : float, default=0.05
        The radius at the end of the schedule. The decay is exponential.
    learning_rate : float, default=0.3
        The initial learning rate of online training, in (0, 1]. It decays exponentially.
    final_learning_rate : float, default=0.01
        The learning rate at the end of the schedule.
    max_age : int, default=50
        `partial_fit` removes an edge that no row has renewed for `max_age * n_units` steps.
    n_epochs : int, default=None
        The number of passes over the rows. By default, training makes one pass and at least 200
        steps per unit; batch training runs 25 epochs.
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
    edges_ : ndarray of shape (n_edges, 2)
        The pairs of adjacent units.
    edge_steps_ : ndarray of shape (n_edges,)
        The step at which each edge was last renewed.
    history_ : list of dict
        One record per epoch or per interval of steps.
    n_iter_ : int
        The number of completed steps.
    stop_reason_ : str
        Why training ended, or "interrupted" if it has not.

    References
    ----------
    T. Martinetz and K. Schulten, "A 'neural-gas' network learns topologies", Artificial Neural
    Networks, 1991.

    M. Cottrell, B. Hammer, A. Hasenfuss and T. Villmann, "Batch and median neural gas", Neural
    Networks 19, 2006.

    Examples
    --------
    >>> X = np.r_[np.linspace(0, 1, 50), np.linspace(5, 6, 50)].reshape(-1, 1)
    >>> NeuralGas(6, random_state=0).fit(X).predict_component([[0], [1], [5]]).tolist()
    [0, 0, 1]
    """

    n_units: int = 32
    _: KW_ONLY
    training: str = "online"
    init: Any = "sample"
    radius: float | None = None
    final_radius: float = 0.05
    learning_rate: float = 0.3
    final_learning_rate: float = 0.01
    max_age: int = 50
    n_epochs: int | None = None
    n_steps: int | None = None
    shuffle: bool = True

    _constraints: ClassVar[Constraints] = {
        "n_units": Integer(1),
        "training": Options("online", "batch"),
        "init": INIT_CONSTRAINT,
        "radius": Real(1e-3, 1e7) | None,
        "final_radius": Real(1e-3, 1e7),
        "learning_rate": RATE,
        "final_learning_rate": RATE,
        "max_age": Integer(1),
        **ONLINE_CONSTRAINTS,
    }

    def check_state(self) -> None:
        """Raise NervuraError unless the loaded state is safe to pass to the kernels."""
        super().check_state()
        require_array("edge_steps_", self.edge_steps_, (len(self.edges_),), "i")

    @property
    def _supports_partial_fit(self) -> bool:
        return self.training == "online"

    @property
    def _supports_remote_fit(self) -> bool:
        return self.training == "batch"

    def _check_parameter_combinations(self) -> None:
        if self.training == "batch" and self.n_steps is not None:
            raise NervuraError(
                f'n_steps={self.n_steps} requires training="online". Use n_epochs instead.'
            )

    def _initialize(self, context: FitContext) -> int:
        source = context.source
        self.mean_, self.deviations_ = compute_feature_statistics(source)
        self.prototypes_ = initialize_prototypes(
            self.init, self.n_units, source, self.mean_, self.seed_
        )
        self.edges_ = np.empty((0, 2), np.int64)
        self.edge_steps_: Ints = np.empty(0, np.int64)
        if self.training == "batch":
            return 25 if self.n_epochs is None else self.n_epochs
        return plan_steps(self, len(source.row_indices), STEPS_PER_UNIT * len(self.prototypes_))

    def _make_trainer(self, context: FitContext) -> Trainer:
        if self.training == "batch":
            return EpochTrainer(self, context, functools.partial(self._run_epoch, context.source))
        return OnlineTrainer(self, context, self._train_batch, work_per_step=self.prototypes_.size)

    def _compute_radii(self, steps: Ints) -> Floats:
        initial_radius = self.radius or min(10, len(self.prototypes_) / 4)
        return self._compute_schedule(initial_radius, self.final_radius, steps)

    def _run_epoch(self, source: DataSource, epoch: int) -> tuple[Record, None]:
        radius, n_units = float(self._compute_radii(np.array(epoch))), len(self.prototypes_)
        rank_weights = np.exp(-np.arange(min(n_units, int(CUTOFF_RADII * radius) + 1)) / radius)
        if self.n_epochs is None and epoch + 1 < self.n_planned_:
            # Each row contributes to len(rank_weights) means, so a large radius needs fewer rows.
            sample_size = max(2000, 50 * n_units // len(rank_weights))
            source = source.sample(sample_size, (self.seed_, epoch))
        sums = source.compute_sums(self.prototypes_, None, rank_weights.tolist())
        self.prototypes_ = sums.compute_means(self.prototypes_, source.metric)
        return {"radius": radius, "quantization_error": sums.error / sums.weight}, None

    def _train_batch(self, batch: OnlineBatch) -> Floats:
        state, X = prepare_kernel_inputs(self, batch)
        n_units, distances = len(self.prototypes_), np.empty(len(X))
        rates = self._compute_schedule(self.learning_rate, self.final_learning_rate, batch.steps)
        radii = self._compute_radii(batch.steps)
        _run_neural_gas_steps(state, n_units, X, batch.weight_rates(rates), radii, distances)
        self.prototypes_ = extract_prototypes(state, n_units)
        return distances

    def _finalize(self, context: FitContext, stop_reason: str) -> None:
        source, n_units = context.source, len(self.prototypes_)
        units = self._find_nearest(source.X, min(2, n_units)).units
        self.labels_ = units[:, 0] + 0  # Copies the column in NumPy, Dask, PyTorch and CuPy alike.
        if n_units > 1:
            pair_keys = source.find_distinct(units[:, 0] * n_units + units[:, 1])
            self._renew_edges(np.sort(np.divmod(pair_keys, n_units), axis=0).T)

    def _renew_edges(self, edges: Ints) -> None:
        """Add or renew `edges`, given with the lower unit first, and remove the expired ones."""
        n_units = len(self.prototypes_)
        old_keys, new_keys = self.edges_ @ [n_units, 1], np.unique(edges @ [n_units, 1])
        is_kept = self.n_iter_ - self.edge_steps_ < self.max_age * n_units
        is_kept &= ~np.isin(old_keys, new_keys)
        self.edges_ = np.column_stack(np.divmod(np.append(old_keys[is_kept], new_keys), n_units))
        self.edge_steps_ = np.append(
            self.edge_steps_[is_kept], np.full(len(new_keys), self.n_iter_)
        )


@kernel
def _run_neural_gas_steps(
    state: OnlineKernelState,
    n_units: int,
    X: Floats,
    rates: Floats,
    radii: Floats,
    distances: Floats,
) -> None:
    """Present each row once, updating `state` in place and writing `distances`.

    Of two units at the same distance, the one with the lower index ranks first.
    """
    for i in range(len(X)):
        unit, cost = update_and_find_winner(state, X, i)
        distances[i] = convert_to_distance(state, cost)
        rate, decay_per_rank = rates[i], math.exp(-1 / radii[i])
        set_unit_rate(state, unit, rate)
        for _ in range(min(n_units - 1, int(CUTOFF_RADII * radii[i]))):
            unit, rate = find_next_nearest(state, X, i, unit)[0], rate * decay_per_rank
            set_unit_rate(state, unit, rate)
    apply_pending_updates(state, X, len(X) - 1)
