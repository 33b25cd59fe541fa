"""Winner-take-all competitive learning."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

import numpy as np

from nervura.checks import require_array
from nervura.competitive.base import Quantizer
from nervura.competitive.initialization import INIT_CONSTRAINT, initialize_prototypes
from nervura.competitive.state import compute_feature_statistics, prepare_kernel_inputs
from nervura.kernels.arrays import Floats
from nervura.kernels.compiler import kernel
from nervura.search.online import (
    OnlineKernelState,
    apply_pending_updates,
    convert_to_distance,
    extract_prototypes,
    set_unit_rate,
    update_and_find_winner,
)
from nervura.training.batches import OnlineBatch
from nervura.training.conscience import Conscience, make_conscience, record_win, update_biases
from nervura.training.constraints import RATE, Constraints, Integer, Real
from nervura.training.context import FitContext
from nervura.training.prototypes import STEPS_PER_UNIT
from nervura.training.trainers import ONLINE_CONSTRAINTS, OnlineTrainer, Trainer, plan_steps


@dataclass(eq=False, repr=False)
class CompetitiveLearning(Quantizer):
    """Online k-means: each row updates only its winner, by `w += rate * (x - w)`.

    A unit that starts far from the data never wins. The conscience mechanism prevents such dead
    units by adding a bias to the distances of the units that win most often.

    Parameters
    ----------
    n_units : int, default=16
        The number of prototypes. It is reduced to the number of rows if that is smaller.
    random_state : int, RandomState instance or None, default=None
        The seed. One seed gives one result for any `n_jobs`.
    n_jobs : int or None, default=-1
        The number of threads. -1 uses all cores, and None uses one.
    verbose : bool, default=False
        Whether `fit` shows a progress bar.
    metric : {"euclidean", "manhattan", "cosine"}, default="euclidean"
        The distance between a row and a prototype.
    init : {"sample", "k-means++"} or array-like of shape (n_units, n_features), default="sample"
        The method that selects rows as initial prototypes, or the prototypes themselves.
    learning_rate : float, default=0.3
        The initial learning rate, in (0, 1]. It decays exponentially.
    final_learning_rate : float, default=0.01
        The learning rate at the end of the schedule.
    conscience : float, default=0.0
        The strength of the bias. 1 equalizes the win frequencies, and 10 also activates units that
        start far from the data.
    n_epochs : int, default=None
        The number of passes over the rows. By default, training makes one pass and at least 200
        steps per unit.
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
    win_frequencies_ : ndarray of shape (n_units,)
        The running mean of each unit's wins. It is updated only if `conscience` is positive.
    history_ : list of dict
        One record per epoch or per interval of steps.
    n_iter_ : int
        The number of completed steps.
    stop_reason_ : str
        Why training ended, or "interrupted" if it has not.

    References
    ----------
    D. DeSieno, "Adding a conscience to competitive learning", IEEE International Conference on
    Neural Networks, 1988.

    Examples
    --------
    >>> model = CompetitiveLearning(2, random_state=0).fit([[0], [1], [10], [11]])
    >>> model.prototypes_.round(1).ravel()
    array([ 0.5, 10.5])
    """

    n_units: int = 16
    _: KW_ONLY
    init: Any = "sample"
    learning_rate: float = 0.3
    final_learning_rate: float = 0.01
    conscience: float = 0.0
    n_epochs: int | None = None
    n_steps: int | None = None
    shuffle: bool = True

    _constraints: ClassVar[Constraints] = {
        "n_units": Integer(1),
        "init": INIT_CONSTRAINT,
        "learning_rate": RATE,
        "final_learning_rate": RATE,
        "conscience": Real(0, 1e6),
        **ONLINE_CONSTRAINTS,
    }
    _supports_partial_fit = True

    def check_state(self) -> None:
        """Raise NervuraError unless the loaded state is safe to pass to the kernels."""
        super().check_state()
        require_array("win_frequencies_", self.win_frequencies_, (len(self.prototypes_),))

    def _initialize(self, context: FitContext) -> int:
        source = context.source
        self.mean_, self.deviations_ = compute_feature_statistics(source)
        self.prototypes_ = initialize_prototypes(
            self.init, self.n_units, source, self.mean_, self.seed_
        )
        n_units = len(self.prototypes_)
        self.win_frequencies_: Floats = np.full(n_units, 1 / n_units)
        return plan_steps(self, len(source.row_indices), STEPS_PER_UNIT * n_units)

    def _make_trainer(self, context: FitContext) -> Trainer:
        return OnlineTrainer(self, context, self._train_batch, work_per_step=self.prototypes_.size)

    def _train_batch(self, batch: OnlineBatch) -> Floats:
        state, X = prepare_kernel_inputs(self, batch)
        n_units, distances = len(self.prototypes_), np.empty(len(X))
        conscience = make_conscience(
            self.conscience, self.win_frequencies_, self.deviations_, self._metric, X.dtype
        )
        rates = self._compute_schedule(self.learning_rate, self.final_learning_rate, batch.steps)
        _run_competitive_steps(state, conscience, X, batch.weight_rates(rates), distances)
        self.prototypes_ = extract_prototypes(state, n_units)
        self.win_frequencies_ = conscience.win_frequencies.ravel()[:n_units].astype(np.float64)
        return distances


@kernel
def _run_competitive_steps(
    state: OnlineKernelState, conscience: Conscience, X: Floats, rates: Floats, distances: Floats
) -> None:
    """Present each row once, updating `state` and `conscience` in place and writing `distances`.

    Ties go to the lowest index.
    """
    if conscience.strength:
        update_biases(conscience, state)
    for i in range(len(X)):
        winner, cost = update_and_find_winner(state, X, i)
        set_unit_rate(state, winner, rates[i])
        distances[i] = convert_to_distance(state, cost)
        if conscience.strength:
            record_win(conscience, winner, state)
    apply_pending_updates(state, X, len(X) - 1)
