"""The Hopfield associative memory."""

import functools
from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, ClassVar, NamedTuple

import numpy as np
from scipy import special

from nervura.checks import require_array, require_memory
from nervura.data.source import DataSource
from nervura.diagnostics import DiagnosticCode
from nervura.errors import NervuraError, warn
from nervura.hebbian.hopfield_kernels import MIN_PROBABILITY, run_dense_sweep, run_quadratic_sweep
from nervura.hebbian.storage_rules import (
    apply_hebb_rule,
    apply_storkey_rule,
    compute_projection_weights,
)
from nervura.kernels.arrays import Bools, Floats, Ints, make_readonly
from nervura.kernels.threads import limit_blas_threads, make_slices, map_parallel
from nervura.training.base import TrainableEstimator
from nervura.training.constraints import Constraints, Integer, Options, Real, check_parameter
from nervura.training.context import FitArguments, FitContext
from nervura.training.trainers import EpochTrainer, Record, Trainer

CAPACITIES = {"hebb": 0.138, "storkey": 0.3, "projection": 0.5, "dense": np.inf}
"""For each rule, the random patterns per unit above which recall from a noisy cue mostly fails."""

CAPACITY_EXCEEDED = DiagnosticCode(
    "capacity-exceeded",
    "{n_patterns:,} patterns exceed the capacity of the {rule!q} rule, which is about {capacity:,} "
    'for {n_units:,} units, so recall may fail. Use {@rule="dense"}, or store fewer patterns.',
)


class Recall(NamedTuple):
    """The result of `Hopfield.trace`.

    Parameters
    ----------
    states : ndarray of shape (n_changes + 1, n_units)
        The cue and the state after each change, in the encoding of the patterns. A unit that is
        still unknown is NaN.
    energies : ndarray of shape (n_changes + 1,)
        The energy of each state.
    """

    states: Floats
    energies: Floats


@dataclass(eq=False, repr=False)
class Hopfield(TrainableEstimator):
    """Associative memory that stores binary patterns as energy minima, and recalls them from cues.

    Patterns are encoded as 0 and 1, or as -1 and 1, and results use the same encoding. In a cue,
    NaN marks an unknown unit; so does 0 in the encoding with -1. `partial_fit` stores more
    patterns. Sample weights are not supported.

    Parameters
    ----------
    rule : {"hebb", "storkey", "projection", "dense"}, default="hebb"
        The storage rule. The first three hold about 0.14, 0.3 and 0.5 patterns per unit, and
        "projection" suits correlated patterns. "dense" has an exponential energy, and holds far
        more patterns than there are units.
    random_state : int, RandomState instance or None, default=None
        The seed. One seed gives one result for any `n_jobs`.
    n_jobs : int or None, default=-1
        The number of threads. -1 uses all cores, and None uses one.
    verbose : bool, default=False
        Whether `fit` shows a progress bar.
    update : {"asynchronous", "synchronous"}, default="asynchronous"
        Asynchronous recall updates one unit at a time in random order, and never increases the
        energy. Synchronous recall updates all units at once, and may end in a cycle of two states.
    temperature : float, default=0.0
        The noise level of the updates. If positive, recall always runs `max_sweeps` sweeps.
    max_sweeps : int, default=100
        The maximum number of times that recall updates each unit.
    sharpness : float, default=1.0
        The inverse temperature in the dense rule's energy,
        `-log(sum(exp(sharpness * overlap))) / sharpness`. At most 5.

    Attributes
    ----------
    weights_ : ndarray of shape (n_units, n_units) or None
        The symmetric weight matrix. None for the dense rule.
    patterns_ : ndarray of shape (n_patterns, n_units)
        The patterns as -1 and 1, for the projection and dense rules. Empty for the others.
    n_patterns_ : int
        The number of stored patterns.
    history_ : list of dict
        One record per epoch or per interval of steps.
    n_iter_ : int
        The number of completed steps.
    stop_reason_ : str
        Why training ended, or "interrupted" if it has not.

    References
    ----------
    J. J. Hopfield, "Neural networks and physical systems with emergent collective computational
    abilities", Proceedings of the National Academy of Sciences 79(8), 1982.

    A. Storkey, "Increasing the capacity of a Hopfield network without sacrificing functionality",
    International Conference on Artificial Neural Networks, 1997.

    M. Demircigil, J. Heusel, M. Löwe, S. Upgang and F. Vermet, "On a model of associative memory
    with huge storage capacity", Journal of Statistical Physics 168, 2017.

    Examples
    --------
    >>> memory = Hopfield("projection").fit([[1, 1, 1, 0, 0, 0], [1, 0, 1, 0, 1, 0]])
    >>> memory.recall([1, 1, 1, np.nan, 0, 0])
    array([1, 1, 1, 0, 0, 0])
    """

    rule: str = "hebb"
    _: KW_ONLY
    update: str = "asynchronous"
    temperature: float = 0.0
    max_sweeps: int = 100
    sharpness: float = 1.0

    _constraints: ClassVar[Constraints] = {
        "rule": Options(*CAPACITIES),
        "update": Options("asynchronous", "synchronous"),
        "temperature": Real(0),
        "max_sweeps": Integer(0),
        "sharpness": Real(1e-6, 5),
    }
    _supports_missing_values = True
    _supports_sparse_input = False
    _supports_partial_fit = True

    def recall(self, cues: Any) -> Ints:
        """Run the network from each cue until it converges.

        Parameters
        ----------
        cues : array-like of shape (n_cues, n_units) or (n_units,)
            The initial states, with NaN for unknown units.

        Returns
        -------
        ndarray of shape (n_cues, n_units) or (n_units,)
            The final states, in the encoding of the patterns.
        """
        states, matrix = self._convert_to_bipolar(cues), self._get_kernel_matrix()
        chunk_size = max(16, min(128, 2**26 // matrix.size), 2**20 // matrix.size)
        chunks = make_slices(len(states), min(chunk_size, 2**16))
        with limit_blas_threads():
            map_parallel(
                lambda index: list(self._iterate_sweeps(states[chunks[index]], matrix, index)),
                range(len(chunks)),
                self.n_jobs,
            )
        recalled = np.where(states > 0, 1, self.low_value_)
        return recalled[0] if np.ndim(cues) == 1 else recalled

    def energy(self, states: Any) -> Any:
        """Compute the energy of each state.

        For a state `s` of -1 and 1, it is `-s @ weights_ @ s / 2`, except under the dense rule.

        Parameters
        ----------
        states : array-like of shape (n_states, n_units) or (n_units,)
            The states, in the encoding of the patterns. Unknown units contribute nothing.

        Returns
        -------
        ndarray of shape (n_states,) or float
            The energies, or one float for 1-D input.
        """
        energies = self._compute_energies(self._convert_to_bipolar(states))
        return float(energies[0]) if np.ndim(states) == 1 else energies

    def trace(self, cue: Any) -> Recall:
        """Record the recall of one cue, one unit at a time or, if synchronous, one sweep at a time.

        Parameters
        ----------
        cue : array-like of shape (n_units,)
            The initial state, with NaN for unknown units.

        Returns
        -------
        Recall
            The sequence of states, and their energies.
        """
        state = self._convert_to_bipolar(np.reshape(cue, (1, -1)))
        trajectory = [state[0].copy()]
        for order in self._iterate_sweeps(state, self._get_kernel_matrix(), 0):
            changed_units = order[state[0, order] != trajectory[-1][order]]
            is_one_change = self.update == "synchronous" and len(changed_units)
            for units in [changed_units] if is_one_change else changed_units:
                trajectory.append(trajectory[-1].copy())
                trajectory[-1][units] = state[0, units]
        states = np.array(trajectory)
        encoded_states = np.select([states > 0, states < 0], [1, self.low_value_], np.nan)
        return Recall(encoded_states, self._compute_energies(states))

    def check_state(self) -> None:
        """Raise NervuraError unless the loaded state is safe to pass to the kernels."""
        super().check_state()
        require_array("patterns_", self.patterns_, (None, self.n_features_in_), "i")
        check_parameter("low_value_", self.low_value_, Integer(-1, 0))
        if self.rule != "dense" or self.weights_ is not None:
            require_array("weights_", self.weights_, (self.n_features_in_,) * 2)

    def _make_source(self, arguments: FitArguments, *, reset: bool) -> DataSource:
        if arguments.sample_weight is not None:
            raise NervuraError(
                "Hopfield does not support sample_weight. Repeat a pattern in X to weight it."
            )
        source = super()._make_source(replace(arguments, X=_ensure_2d(arguments.X)), reset=reset)
        X = source.X
        if reset or not self.is_encoding_known_:  # Patterns of all ones fit both encodings.
            self.low_value_ = 0 if (X == 0).any() else -1
            self.is_encoding_known_: bool = bool((X != 1).any())
        self._check_encoding(X, (X == 1) | (self.low_value_ == X), "pattern")
        return source

    def _check_encoding(self, X: Floats, is_valid: Bools, row_name: str) -> None:
        if not is_valid.all():
            raise NervuraError(
                f"A {row_name} must contain only {self.low_value_} and 1, not {X[~is_valid][0]:g}. "
                "Use one encoding for all patterns and cues."
            )

    def _initialize(self, context: FitContext) -> int:
        n_units = self.n_features_in_
        self.weights_: Floats | None = None
        if self.rule != "dense":
            job = f"The weight matrix of {n_units:,} units"
            require_memory(32.0 * n_units**2, job, 'Use rule="dense".')
            self.weights_ = np.zeros((n_units, n_units))
        self.patterns_: Ints = np.empty((0, n_units), np.int8)
        self.n_patterns_ = 0
        return 1

    def _make_trainer(self, context: FitContext) -> Trainer:
        patterns = np.where(context.source.X == 1, 1.0, -1.0)
        return EpochTrainer(self, context, functools.partial(self._store_patterns, patterns))

    def _store_patterns(self, patterns: Floats, epoch: int) -> tuple[Record, None]:
        if self.rule in ("projection", "dense"):
            self.patterns_ = np.vstack([self.patterns_, patterns.astype(np.int8)])
        if self.rule == "projection":
            self.weights_ = compute_projection_weights(self.patterns_.astype(np.float64))
        elif self.weights_ is not None:
            apply_rule = apply_hebb_rule if self.rule == "hebb" else apply_storkey_rule
            self.weights_ = apply_rule(self.weights_, patterns)
        self.n_patterns_ += len(patterns)
        n_units = self.n_features_in_
        if self.n_patterns_ > (capacity := max(1, CAPACITIES[self.rule] * n_units)):
            warn(
                CAPACITY_EXCEEDED(
                    n_patterns=self.n_patterns_,
                    rule=self.rule,
                    capacity=int(capacity),
                    n_units=n_units,
                )
            )
        return {"load": self.n_patterns_ / n_units}, None

    def _convert_to_bipolar(self, cues: Any) -> Floats:
        """Validate `cues`, and return them as rows of -1 and 1, with 0 for unknown units."""
        X = self._validate_fitted_input(_ensure_2d(cues))
        self._validate_parameters()  # The recall parameters may have changed since fit.
        is_unknown = np.isnan(X)
        # Zeros without any -1 more likely mean the wrong encoding than unknown units.
        if self.low_value_ == -1 and (X == -1).any():
            is_unknown |= X == 0
        self._check_encoding(X, is_unknown | (X == 1) | (self.low_value_ == X), "cue")
        return np.ascontiguousarray(np.where(is_unknown, 0.0, np.where(X == 1, 1.0, -1.0)))

    def _get_kernel_matrix(self) -> Floats:
        """Return the weights or, for the dense rule, the patterns as `(n_units, n_patterns)`."""
        return make_readonly(
            self.patterns_.T if self.weights_ is None else self.weights_, np.float64
        )

    def _iterate_sweeps(self, states: Floats, matrix: Floats, chunk_index: int) -> Iterator[Ints]:
        """Update `states` in place until they converge, and yield each sweep's unit order."""
        active, previous_states = np.arange(len(states)), states.copy()
        is_synchronous = self.update == "synchronous"
        order_rng = np.random.default_rng((self.seed_, 0))
        noise_rng = (
            np.random.default_rng((self.seed_, chunk_index + 1)) if self.temperature else None
        )
        for _ in range(self.max_sweeps):
            order, new_states = order_rng.permutation(states.shape[1]), states[active]
            if noise_rng:
                noise = noise_rng.logistic(scale=self.temperature / 2, size=new_states.shape)
            else:
                noise = np.zeros(new_states.shape)
            if self.weights_ is None:
                sharpness = float(self.sharpness)
                probabilities = special.softmax(sharpness * new_states @ matrix, axis=1)
                probabilities = np.maximum(probabilities, MIN_PROBABILITY)
                run_dense_sweep(
                    matrix, sharpness, new_states, probabilities, noise, order, is_synchronous
                )
            else:
                fields = new_states @ matrix
                run_quadratic_sweep(matrix, new_states, fields, noise, order, is_synchronous)
            is_fixed_point = (new_states == states[active]).all(axis=1)
            is_two_cycle = (new_states == previous_states[active]).all(axis=1)
            previous_states[active], states[active] = states[active], new_states
            if not self.temperature:
                active = active[~(is_fixed_point | is_two_cycle)]
            yield order
            if not len(active):
                return

    def _compute_energies(self, states: Floats) -> Floats:
        if self.weights_ is None:
            overlaps = self.sharpness * states @ self._get_kernel_matrix()
            return np.asarray(-special.logsumexp(overlaps, axis=1) / self.sharpness)
        return np.asarray(-((states @ self.weights_) * states).sum(axis=1) / 2)


def _ensure_2d(X: Any) -> Any:
    """Reshape 1-D input to one row. Unlike `np.atleast_2d`, this leaves a data frame unchanged."""
    return np.reshape(X, (1, -1)) if np.ndim(X) == 1 else X
