"""Widrow's Madaline, a layer of Adalines trained by the minimal disturbance principle."""

import math
from dataclasses import KW_ONLY, dataclass
from typing import ClassVar

import numpy as np

from nervura.checks import require_array
from nervura.data.statistics import DataStatistics
from nervura.kernels.arrays import Floats, Ints, Rows
from nervura.kernels.compiler import inline, kernel
from nervura.kernels.projection import project_rows
from nervura.kernels.row_operations import dot_row
from nervura.kernels.threads import CHUNK_SIZE, make_slices
from nervura.perceptrons.classifier import ScoreClassifier
from nervura.perceptrons.lms import apply_lms_update, standardize_row
from nervura.training.batches import OnlineBatch
from nervura.training.constraints import RATE, Constraints, Integer, Options
from nervura.training.context import FitContext
from nervura.training.schedules import compute_decay
from nervura.training.trainers import ONLINE_CONSTRAINTS, OnlineTrainer, Trainer, plan_steps

MIN_MARGIN = 1e-9
"""A margin of at most this value is an error, so that rounding does not decide a tied vote."""


@dataclass(eq=False, repr=False)
class Madaline(ScoreClassifier):
    """A layer of Adalines whose signs, -1 or 1, feed one output unit.

    It can learn XOR. After a misclassified row, only the hidden units whose sums are nearest to
    zero are updated. With more than two classes, each class has its own network. The input is
    standardized.

    Parameters
    ----------
    n_hidden : int, default=5
        The number of Adalines in each network.
    random_state : int, RandomState instance or None, default=None
        The seed. One seed gives one result for any `n_jobs`.
    n_jobs : int or None, default=-1
        The number of threads. -1 uses all cores.
    verbose : bool, default=False
        Whether `fit` shows a progress bar.
    rule : {"I", "II"}, default="I"
        Rule I keeps the output weights fixed, and updates as many hidden units as must change sign
        to correct the vote. Rule II tries each sign change, keeps those that reduce the error, and
        also trains the output weights.
    vote : {"majority", "or", "and"}, default="majority"
        The function of the output unit. Under Rule II it sets only the initial output weights.
    learning_rate : float, default=0.3
        The fraction of a unit's error that one update removes. It decays linearly to 1/50 of
        this value.
    n_epochs : int, default=None
        The maximum number of passes over the rows. None plans about 100,000 steps,
        but from 10 to 300 epochs.
    n_steps : int, default=None
        The number of single-row steps, as an alternative to `n_epochs`.
    shuffle : bool, default=True
        Whether to present the rows in a new random order in each epoch.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The class labels.
    weights_ : ndarray of shape (n_outputs, n_hidden, n_features + 1)
        The hidden weights on the standardized input, with the biases last.
    votes_ : ndarray of shape (n_outputs, n_hidden + 1)
        The output weights, with the biases last.

    References
    ----------
    B. Widrow and M. A. Lehr, "30 years of adaptive neural networks: perceptron, Madaline, and
    backpropagation", Proceedings of the IEEE 78(9), 1990.

    Examples
    --------
    >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    >>> Madaline(random_state=0).fit(X, y).predict(X)
    array([0, 1, 1, 0])
    """

    n_hidden: int = 5
    _: KW_ONLY
    rule: str = "I"
    vote: str = "majority"
    learning_rate: float = 0.3
    n_epochs: int | None = None
    n_steps: int | None = None
    shuffle: bool = True

    _constraints: ClassVar[Constraints] = {
        "n_hidden": Integer(1, 10_000),
        "rule": Options("I", "II"),
        "vote": Options("majority", "or", "and"),
        "learning_rate": RATE,
        **ONLINE_CONSTRAINTS,
    }

    def _initialize(self, context: FitContext) -> int:
        self._initialize_classes(context.source)
        self.scaling_ = DataStatistics(context.source).scaling
        self.weights_, self.votes_ = self._make_initial_weights()
        n_rows = len(context.source.row_indices)
        return plan_steps(self, n_rows, n_rows * int(np.clip(100_000 // n_rows, 10, 300)))

    def _make_initial_weights(self) -> tuple[Floats, Floats]:
        """Return random hidden weights, and the output weights that implement `vote`."""
        n_hidden, n_inputs = self.n_hidden, self.n_features_in_ + 1
        rng = np.random.default_rng(self.seed_)
        weights = rng.normal(size=(self._n_outputs, n_hidden, n_inputs))
        bias = {"majority": 0, "or": n_hidden - 1, "and": 1 - n_hidden}[self.vote]
        votes = np.append(np.ones(n_hidden), bias) / n_hidden
        return weights / math.sqrt(n_inputs), np.tile(votes, (self._n_outputs, 1))

    def _add_outputs(self, class_indices: Ints) -> None:
        weights, votes = self._make_initial_weights()
        if len(class_indices) > 1:
            # Two classes shared one network. The first of them gets a copy with a negated output.
            signs = np.array([[-1], [1]]) if len(class_indices) == 2 else 1
            weights[class_indices], votes[class_indices] = self.weights_, signs * self.votes_
        self.weights_, self.votes_ = weights, votes

    def _make_trainer(self, context: FitContext) -> Trainer:
        return OnlineTrainer(
            self,
            context,
            self._update_weights,
            work_per_step=self.weights_.size,
            record_key="error",
            target_error=0.0,
        )

    def _update_weights(self, batch: OnlineBatch) -> Floats:
        """Apply the rule to each row of `batch`. Return 1 for each row with an error, else 0."""
        progress = batch.steps / (self.n_planned_ or 1)
        rates = batch.weight_rates(
            compute_decay("linear", self.learning_rate, self.learning_rate / 50, progress)
        )
        weights, votes, errors = self.weights_.copy(), self.votes_.copy(), np.zeros(len(rates))
        target_outputs = batch.targets - (len(self.classes_) == 2)
        inputs, hidden_values = np.ones((1, weights.shape[2])), np.ones((2, votes.shape[1]))
        _run_madaline_steps(
            weights,
            votes,
            self.rule == "II",
            batch.get_rows(None),
            self.scaling_,
            target_outputs,
            rates,
            inputs,
            hidden_values,
            errors,
        )
        self.weights_, self.votes_ = weights, votes
        return errors

    def _compute_raw_scores(self, X: Rows) -> Floats:
        (mean, factors), unit_weights = self.scaling_, self.weights_.reshape(-1, X.shape[1] + 1)
        coef, biases = unit_weights[:, :-1] * factors, unit_weights[:, -1]
        scores = np.empty((X.shape[0], len(self.votes_)))
        for row_slice in make_slices(len(scores), CHUNK_SIZE // len(unit_weights)):
            sums = project_rows(X[row_slice], coef, self.n_jobs, center=mean, offsets=biases).T
            _sum_votes(sums, np.tanh(sums), self.votes_, scores[row_slice])
        return scores

    def check_state(self) -> None:
        """Raise NervuraError unless the loaded state is safe to pass to the kernels."""
        super().check_state()
        n_outputs, n_features = self._n_outputs, self.n_features_in_
        require_array("weights_", self.weights_, (n_outputs, self.n_hidden, n_features + 1))
        require_array("votes_", self.votes_, (n_outputs, self.n_hidden + 1))
        require_array("scaling_", self.scaling_, (2, n_features))


@inline
def _pop_smallest_sum(sums: Floats, n_units: int) -> int:
    """Return the first unit of smallest absolute sum, and set its sum to infinity."""
    best_unit = 0
    for unit in range(n_units):
        best_unit = unit if abs(sums[unit]) < abs(sums[best_unit]) else best_unit
    sums[best_unit] = math.inf
    return best_unit


@inline
def _update_network(
    weights: Floats,
    votes: Floats,
    train_votes: bool,
    inputs: Floats,
    target: float,
    rate: float,
    hidden_values: Floats,
) -> bool:
    """Update one network in place for `inputs[0]`, and return whether its output was wrong."""
    signs, sums = hidden_values[0], hidden_values[1]
    for unit in range(len(weights)):
        sums[unit] = dot_row(inputs, 0, weights[unit])
        signs[unit] = 1 if sums[unit] > 0 else -1
    margin = target * dot_row(hidden_values, 0, votes)
    if margin > MIN_MARGIN:
        return False
    if train_votes:
        apply_lms_update(votes, hidden_values, target, rate / len(votes))
    for _ in range(len(weights)):
        unit = _pop_smallest_sum(sums, len(weights))
        margin_gain = -2 * signs[unit] * votes[unit] * target
        if margin_gain > 0 and margin <= MIN_MARGIN:
            apply_lms_update(weights[unit], inputs, -signs[unit], rate)
            margin += margin_gain
    return True


@kernel
def _run_madaline_steps(
    weights: Floats,
    votes: Floats,
    train_votes: bool,
    X: Floats,
    scaling: Floats,
    target_outputs: Ints,
    rates: Floats,
    inputs: Floats,
    hidden_values: Floats,
    errors: Floats,
) -> None:
    """Present each row to every network, updating `weights`, `votes` and `errors` in place.

    For row i, only output `target_outputs[i]` has a positive target. `inputs` and `hidden_values`
    are work buffers whose last column is the constant 1 of the bias.
    """
    for i in range(len(X)):
        rate = rates[i] / standardize_row(X[i], scaling, inputs)
        for output in range(len(weights)):
            target = 1.0 if output == target_outputs[i] else -1.0
            if _update_network(
                weights[output], votes[output], train_votes, inputs, target, rate, hidden_values
            ):
                errors[i] = 1


@kernel
def _sum_votes(sums: Floats, tie_breakers: Floats, votes: Floats, scores: Floats) -> None:
    """Fill `scores` with the weighted signs of `sums`, which has shape `(n_units, n_rows)`.

    A small multiple of `tie_breakers` is added to each sign.
    """
    n_hidden = votes.shape[1] - 1
    for row in range(len(scores)):
        for output in range(len(votes)):
            score = votes[output, n_hidden]
            for index in range(n_hidden):
                unit = output * n_hidden + index
                sign = 2 * (sums[unit, row] > 0) - 1
                score += votes[output, index] * (sign + 1e-3 * tie_breakers[unit, row])
            scores[row, output] = score
