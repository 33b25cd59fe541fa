"""The Linde-Buzo-Gray quantizer, and its LBG-U extension."""

import functools
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

import numpy as np

from nervura.checks import require_array
from nervura.competitive.base import Quantizer
from nervura.competitive.initialization import INIT_CONSTRAINT, impute_rows, initialize_prototypes
from nervura.competitive.state import compute_feature_statistics
from nervura.data.source import DataSource
from nervura.kernels.arrays import Floats, Ints
from nervura.kernels.devices import copy_to_host
from nervura.search.nearest import find_nearest
from nervura.training.constraints import Boolean, Constraints, Integer, Real
from nervura.training.context import FitContext
from nervura.training.trainers import EpochTrainer, Record, Trainer

_SAMPLE_ROWS_PER_UNIT = 256
_MIN_SAMPLE_SIZE = 100_000


@dataclass(eq=False, repr=False)
class LBG(Quantizer):
    """Batch k-means: each epoch sets each prototype to the mean of the rows that it wins.

    A unit that wins no row is moved to one of the rows with the largest error. On large data, all
    epochs but the last use one fixed sample, of 100,000 rows or 256 per unit if that is more.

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
    n_epochs : int, default=None
        The maximum number of epochs. None allows 100, or 1,000 with `utility`.
    tolerance : float, default=1e-4
        Training has converged when an epoch changes the error by at most this fraction.
    utility : bool, default=False
        Whether to run LBG-U. After each convergence, the unit whose removal would increase the
        error least is moved next to the unit with the largest error. When a move no longer reduces
        the error, training stops and restores the best prototypes.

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
    history_ : list of dict
        One record per epoch or per interval of steps.
    n_iter_ : int
        The number of completed steps.
    stop_reason_ : str
        Why training ended, or "interrupted" if it has not.

    References
    ----------
    Y. Linde, A. Buzo and R. M. Gray, "An algorithm for vector quantizer design", IEEE Transactions
    on Communications 28(1), 1980.

    B. Fritzke, "The LBG-U method for vector quantization: an improvement over LBG inspired from
    neural networks", Neural Processing Letters 5, 1997.

    Examples
    --------
    >>> LBG(2, random_state=0).fit([[0], [1], [10], [11]]).prototypes_.ravel()
    array([ 0.5, 10.5])
    """

    n_units: int = 16
    _: KW_ONLY
    init: Any = "sample"
    n_epochs: int | None = None
    tolerance: float = 1e-4
    utility: bool = False

    _constraints: ClassVar[Constraints] = {
        "n_units": Integer(1),
        "init": INIT_CONSTRAINT,
        "n_epochs": Integer(0) | None,
        "tolerance": Real(0, 1),
        "utility": Boolean(),
    }
    _supports_remote_fit = True

    def check_state(self) -> None:
        """Raise NervuraError unless the loaded state is safe to pass to the kernels."""
        super().check_state()
        if self.best_ is not None:
            require_array("best_", self.best_[1], self.prototypes_.shape)

    def _initialize(self, context: FitContext) -> int:
        source = context.source
        self.mean_, self.deviations_ = compute_feature_statistics(source)
        self.prototypes_ = initialize_prototypes(
            self.init, self.n_units, source, self.mean_, self.seed_
        )
        self.last_error_ = np.inf
        self.best_: tuple[float, Floats] | None = None  # LBG-U's lowest error, and its prototypes.
        if self.n_epochs is not None:
            return self.n_epochs
        return 1000 if self.utility else 100

    def _make_trainer(self, context: FitContext) -> Trainer:
        sample_size = max(_MIN_SAMPLE_SIZE, _SAMPLE_ROWS_PER_UNIT * len(self.prototypes_))
        sample = context.source.sample(sample_size, (self.seed_,))
        return EpochTrainer(
            self, context, functools.partial(self._run_epoch, context.source, sample)
        )

    def _run_epoch(
        self, source: DataSource, sample: DataSource, epoch: int
    ) -> tuple[Record, str | None]:
        is_last_epoch = epoch + 1 == self.n_planned_
        sums = (source if is_last_epoch else sample).compute_sums(self.prototypes_)
        self.prototypes_ = sums.compute_means(self.prototypes_, source.metric)
        error = sums.error / sums.weight
        has_converged = abs(self.last_error_ - error) <= self.tolerance * error
        self.last_error_ = error
        dead_units = np.flatnonzero(~copy_to_host(sums.table[:, self.n_features_in_ :]).any(axis=1))
        if self.utility and (has_converged or is_last_epoch) and len(self.prototypes_) > 1:
            has_converged = not self._run_utility_step(sample, can_relocate=not is_last_epoch)
        elif len(dead_units) and not (has_converged or is_last_epoch):
            self._relocate_dead_units(dead_units, sample, epoch)
        if has_converged and not is_last_epoch and sample is not source:
            sums = source.compute_sums(self.prototypes_)
            self.prototypes_ = sums.compute_means(self.prototypes_, source.metric)
        return {"quantization_error": error}, "converged" if has_converged else None

    def _relocate_dead_units(self, units: Ints, source: DataSource, epoch: int) -> None:
        """Move `units` to the rows with the largest error in a sample of `source`."""
        rows = source.sample(max(2000, 2 * len(self.prototypes_)), (self.seed_, epoch)).take()
        distances = self._find_nearest(rows).distances[:, 0]
        farthest = np.argsort(-distances, kind="stable")[: len(units)]
        self.prototypes_[units[: len(farthest)]] = impute_rows(rows[farthest], self.mean_)

    def _run_utility_step(self, source: DataSource, can_relocate: bool) -> bool:
        """Relocate the least useful unit, or restore `best_`. Return whether a unit was moved."""
        rows, n_units = source.take(), len(self.prototypes_)
        units, distances = find_nearest(
            rows, self.prototypes_, self._metric, n_nearest=2, n_jobs=self.n_jobs
        )
        winners = units[:, 0]
        costs = self._metric.to_costs(distances) * source.relative_weights[:, None]
        errors = np.bincount(winners, costs[:, 0], n_units)
        if self.best_ is not None and errors.sum() >= self.best_[0] * (1 - self.tolerance):
            self.prototypes_ = self.best_[1]
            return False
        self.best_ = float(errors.sum()), self.prototypes_.copy()
        if not (can_relocate and errors.any()):
            return False
        max_error_unit = errors.argmax()
        utilities = np.bincount(winners, costs[:, 1] - costs[:, 0], n_units).astype(float)
        utilities[max_error_unit] = np.inf
        members = np.flatnonzero(winners == max_error_unit)
        upper_quartile_row = members[np.argsort(costs[members, 0])[[3 * len(members) // 4]]]
        self.prototypes_[[utilities.argmin()]] = impute_rows(rows[upper_quartile_row], self.mean_)
        self.last_error_ = np.inf
        return True
