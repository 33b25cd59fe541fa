"""Growing neural gas, with the GNG-U extension for non-stationary data."""

import math
from dataclasses import KW_ONLY, dataclass
from typing import ClassVar

import numpy as np

from nervura.checks import require_array, require_indices
from nervura.competitive.base import GraphQuantizer
from nervura.competitive.growing_neural_gas_kernels import (
    NO_EDGE,
    GraphState,
    GrowthParameters,
    run_growing_gas_steps,
)
from nervura.competitive.initialization import initialize_prototypes
from nervura.competitive.state import compute_feature_statistics, prepare_kernel_inputs
from nervura.kernels.arrays import Floats, Ints
from nervura.search.online import extract_prototypes
from nervura.training.batches import OnlineBatch
from nervura.training.constraints import RATE, Constraints, Integer, Real, check_parameter
from nervura.training.context import FitContext
from nervura.training.trainers import ONLINE_CONSTRAINTS, OnlineTrainer, Trainer, plan_steps

MAX_UNITS = 10_000
MAX_EDGE_AGE = 30_000  # The kernel stores ages as int16.


@dataclass(eq=False, repr=False)
class GrowingNeuralGas(GraphQuantizer):
    """Vector quantizer that inserts units where the error is largest, and removes unused edges.

    The learning rates are constant, so `partial_fit` can run indefinitely. The connected components
    of the graph are clusters of arbitrary shape.

    Parameters
    ----------
    max_units : int, default=100
        The number of units at which growth stops, from 2 to 10,000.
    random_state : int, RandomState instance or None, default=None
        The seed. One seed gives one result for any `n_jobs`.
    n_jobs : int or None, default=-1
        The number of threads. -1 uses all cores, and None uses one.
    verbose : bool, default=False
        Whether `fit` shows a progress bar.
    metric : {"euclidean", "manhattan", "cosine"}, default="euclidean"
        The distance between a row and a prototype.
    learning_rate : float, default=0.05
        The winner's learning rate, in (0, 1].
    neighbor_rate : float, default=0.002
        The learning rate of the winner's graph neighbors, in (0, 1].
    insert_every : int, default=100
        The number of steps between insertions.
    max_age : int, default=50
        An edge is removed when its endpoints have won more than this many rows without renewing
        it. A unit is removed with its last edge.
    forgetting : float, default=0.001
        The fraction by which each unit's error and utility decay at each step.
    utility : float, default=None
        GNG-U's threshold k. The unit with the lowest utility is removed if the largest error
        exceeds k times that utility, so that the graph tracks drifting data. 3 is a typical value.
        None disables this removal.
    n_epochs : int, default=None
        The number of passes over the rows. By default, training makes one pass and at least `2 *
        insert_every * max_units` steps.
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
    ages_ : ndarray of shape (n_edges,)
        The age of each edge.
    errors_ : ndarray of shape (n_units,)
        The decayed sum of each unit's cost on the rows that it won.
    utilities_ : ndarray of shape (n_units,)
        The decayed sum, on the same rows, of the second-nearest unit's cost minus the winner's.
    history_ : list of dict
        One record per epoch or per interval of steps.
    n_iter_ : int
        The number of completed steps.
    stop_reason_ : str
        Why training ended, or "interrupted" if it has not.

    References
    ----------
    B. Fritzke, "A growing neural gas network learns topologies", Advances in Neural Information
    Processing Systems 7, 1995.

    B. Fritzke, "A self-organizing network that can follow non-stationary distributions",
    International Conference on Artificial Neural Networks, 1997.

    Examples
    --------
    >>> X = np.r_[np.linspace(0, 1, 50), np.linspace(5, 6, 50)].reshape(-1, 1)
    >>> len(set(GrowingNeuralGas(20, random_state=0).fit(X).predict_component(X)))
    2
    """

    max_units: int = 100
    _: KW_ONLY
    learning_rate: float = 0.05
    neighbor_rate: float = 0.002
    insert_every: int = 100
    max_age: int = 50
    forgetting: float = 0.001
    utility: float | None = None
    n_epochs: int | None = None
    n_steps: int | None = None
    shuffle: bool = True

    _constraints: ClassVar[Constraints] = {
        "max_units": Integer(2, MAX_UNITS),
        "learning_rate": RATE,
        "neighbor_rate": RATE,
        "insert_every": Integer(1),
        "max_age": Integer(1, MAX_EDGE_AGE),
        "forgetting": RATE,
        "utility": Real(0) | None,
        **ONLINE_CONSTRAINTS,
    }
    _supports_partial_fit = True

    def check_state(self) -> None:
        """Raise NervuraError unless the loaded state is safe to pass to the kernels."""
        super().check_state()
        n_units = len(self.prototypes_)
        check_parameter("len(prototypes_)", n_units, Integer(2, MAX_UNITS))
        require_indices("ages_", self.ages_, len(self.edges_), 0, MAX_EDGE_AGE + 1)
        require_array("errors_", self.errors_, (n_units,))
        require_array("utilities_", self.utilities_, (n_units,))

    def _initialize(self, context: FitContext) -> int:
        source = context.source
        self.mean_, self.deviations_ = compute_feature_statistics(source)
        rows = initialize_prototypes("sample", 2, source, self.mean_, self.seed_)
        self.prototypes_, self.edges_ = rows[[0, -1]], np.array([[0, 1]])
        self.ages_: Ints = np.zeros(1, np.int64)
        self.errors_: Floats = np.zeros(2)
        self.utilities_: Floats = np.zeros(2)
        return plan_steps(self, len(source.row_indices), 2 * self.insert_every * self.max_units)

    def _make_trainer(self, context: FitContext) -> Trainer:
        work_per_step = int(self.max_units * (self.n_features_in_ + 16))
        return OnlineTrainer(self, context, self._train_batch, work_per_step=work_per_step)

    def _train_batch(self, batch: OnlineBatch) -> Floats:
        n_units, max_insertions = len(self.prototypes_), 1 + len(batch.steps) // self.insert_every
        capacity = max(n_units, min(self.max_units, n_units + max_insertions))
        state, X = prepare_kernel_inputs(self, batch, capacity - n_units)
        graph = self._pack_graph(capacity)
        parameters = GrowthParameters(
            neighbor_rate_ratio=self.neighbor_rate / self.learning_rate,
            max_age=int(self.max_age),
            decay=float(1 - self.forgetting),
            utility_threshold=float(self.utility or math.inf),
        )
        rates = batch.weight_rates(np.full(len(X), float(self.learning_rate)))
        is_insertion_step, distances = (batch.steps + 1) % self.insert_every == 0, np.empty(len(X))
        run_growing_gas_steps(
            state, graph, parameters, X, rates, batch.weights, is_insertion_step, distances
        )
        self.prototypes_ = extract_prototypes(state, int(graph.n_units[0]))
        self._unpack_graph(graph)
        return distances

    def _pack_graph(self, capacity: int) -> GraphState:
        """Copy the graph into arrays with space for `capacity` units."""
        n_units = len(self.prototypes_)
        ages = np.full((capacity, capacity), NO_EDGE, np.int16)
        graph = GraphState(ages, np.zeros(capacity), np.zeros(capacity), np.array([n_units]))
        first, second = self.edges_.T
        ages[first, second] = ages[second, first] = self.ages_
        graph.errors[:n_units], graph.utilities[:n_units] = self.errors_, self.utilities_
        return graph

    def _unpack_graph(self, graph: GraphState) -> None:
        n_units = graph.n_units[0]
        self.edges_ = np.argwhere(np.triu(graph.ages != NO_EDGE))
        self.ages_ = graph.ages[tuple(self.edges_.T)].astype(np.int64)
        self.errors_, self.utilities_ = graph.errors[:n_units], graph.utilities[:n_units]
