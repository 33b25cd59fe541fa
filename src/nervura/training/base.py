"""The training lifecycle that all trainable estimators share.

The estimator stores all training state, and schedules and random draws are functions of the seed
and the step. A run that is paused, saved and resumed therefore equals an uninterrupted run.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, Final, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_random_state
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from nervura.data import validation
from nervura.data.memory import ArraySource
from nervura.data.remote import RemoteSource, get_remote_source_class
from nervura.data.source import DataSource, find_usable_rows
from nervura.errors import NervuraError
from nervura.kernels.arrays import Rows
from nervura.kernels.threads import limit_blas_threads
from nervura.search.metrics import Metric
from nervura.training.constraints import (
    N_JOBS,
    RANDOM_STATE,
    Boolean,
    Constraints,
    Integer,
    check_parameter,
    validate_parameters,
)
from nervura.training.context import FitArguments, FitContext
from nervura.training.progress import Progress, show_progress_bar
from nervura.training.trainers import Record, Trainer

INTERRUPTED: Final = "interrupted"
"""The `stop_reason_` while a run is unfinished."""
ROWS_ENDED: Final = "rows ended"
"""The `stop_reason_` after `partial_fit`."""


def supports_partial_fit(estimator: TrainableEstimator) -> bool:
    """Return whether `estimator`, with its current parameters, can learn incrementally."""
    return estimator._supports_partial_fit


@dataclass(eq=False, repr=False, kw_only=True)
class TrainableEstimator(BaseEstimator, ABC):
    """The base class of estimators that train in steps.

    A subclass is a dataclass whose fields are its parameters. It declares their `_constraints`,
    implements `_initialize` and `_make_trainer`, and extends `check_state`. Each training call runs
    these hooks in order:

    1. `_check_parameter_combinations`
    2. `_make_source`, which calls `_validate_input` and `_validate_targets`
    3. `_select_training_rows`
    4. `_initialize` for a new model, or `_extend` for `partial_fit` of a fitted one
    5. `_make_trainer`, whose trainer then runs the steps
    6. `_prepare_pause` at each pause of `fit_steps`, and `_finalize` after the last step

    Parameters
    ----------
    random_state : int, RandomState instance or None, default=None
        The seed. One seed gives one result for any `n_jobs`.
    n_jobs : int or None, default=-1
        The number of threads. -1 uses all cores, and None uses one.
    verbose : bool, default=False
        Whether `fit` shows a progress bar.

    Attributes
    ----------
    history_ : list of dict
        One record per epoch or per interval of steps.
    n_iter_ : int
        The number of completed steps.
    n_planned_ : int
        The number of steps over which the schedule runs.
    seed_ : int
        The seed that was drawn from `random_state`.
    stop_reason_ : str
        Why training ended, or "interrupted" if it has not.
    """

    random_state: Any = None
    n_jobs: int | None = -1
    verbose: bool = False

    _constraints: ClassVar[Constraints] = {
        "random_state": RANDOM_STATE,
        "n_jobs": N_JOBS,
        "verbose": Boolean() | Integer(0),
    }
    _supports_missing_values: ClassVar[bool] = False
    _supports_sparse_input: ClassVar[bool] = True

    @property
    def _supports_partial_fit(self) -> bool:
        return False

    @property
    def _supports_remote_fit(self) -> bool:
        """Whether training needs only sums and samples, so that rows can stay on a cluster."""
        return False

    @property
    def _metric(self) -> Metric:
        return Metric()

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Train a new model, discarding any earlier one.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The training rows.
        y : array-like of shape (n_rows,) or (n_rows, n_outputs), default=None
            The targets. Unsupervised estimators ignore them.
        sample_weight : array-like of shape (n_rows,), default=None
            Non-negative row weights. None weights all rows equally.

        Returns
        -------
        self
            The fitted estimator.
        """
        return self._fit(FitArguments(X, y, sample_weight))

    def fit_steps(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        *,
        every: int | None = None,
        resume: bool = False,
    ) -> Iterator[Progress]:
        """Train as `fit` does, pausing at regular intervals.

        The model can be used and saved at each pause. At the last pause, training is complete.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The training rows.
        y : array-like of shape (n_rows,) or (n_rows, n_outputs), default=None
            The targets. Unsupervised estimators ignore them.
        sample_weight : array-like of shape (n_rows,), default=None
            Non-negative row weights. None weights all rows equally.
        every : int, default=None
            The number of steps between pauses. A step is an epoch in batch training, and a row in
            online training. None chooses an interval from the cost of a step.
        resume : bool, default=False
            Whether to run the remaining steps of a schedule that `fit_steps` or `partial_fit`
            started, also after `save` and `load`. Given the same rows, a resumed `fit_steps` ends
            with the result of an uninterrupted one. A model that has finished is left unchanged.

        Yields
        ------
        Progress
            The completed steps (`done`), the final step (`total`) and the latest `record`.
        """
        check_parameter("every", every, Integer(1) | None)
        arguments = FitArguments(X, y, sample_weight)
        yield from self._train(arguments, resume=resume, every=every, is_stepwise=True)

    @available_if(supports_partial_fit)  # type: ignore[untyped-decorator]
    def partial_fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Make one pass over the rows, continuing the schedule.

        The first call initializes the model and plans the schedule. After the schedule ends, its
        final values apply. The method exists only on estimators that can learn incrementally.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The training rows.
        y : array-like of shape (n_rows,) or (n_rows, n_outputs), default=None
            The targets. Unsupervised estimators ignore them.
        sample_weight : array-like of shape (n_rows,), default=None
            Non-negative row weights. None weights all rows equally.

        Returns
        -------
        self
            The updated estimator.
        """
        return self._fit(FitArguments(X, y, sample_weight, incremental=True))

    def check_state(self) -> None:
        """Raise NervuraError unless the loaded state is safe to pass to the kernels."""
        self._validate_parameters()
        for name in ("n_iter_", "n_planned_", "n_features_in_", "seed_"):
            check_parameter(name, getattr(self, name), Integer(0))

    def _check_parameter_combinations(self) -> None:
        """Raise NervuraError for parameter values that are valid alone but not together."""

    def _validate_targets(self, X: Rows, arguments: FitArguments, *, reset: bool) -> Any:
        """Return one validated target per row of `X`, or None for an unsupervised estimator."""
        return None

    def _select_training_rows(self, source: DataSource) -> DataSource:
        """Return the subset of `source` to train on."""
        return source

    @abstractmethod
    def _initialize(self, context: FitContext) -> int:
        """Set the initial fitted attributes, and return the number of steps to plan."""

    def _extend(self, context: FitContext) -> None:
        """Resize the fitted state for new rows, for example to add classes."""

    @abstractmethod
    def _make_trainer(self, context: FitContext) -> Trainer:
        """Return the trainer that runs the steps of this call."""

    def _prepare_pause(self, context: FitContext) -> None:
        """Set provisional values for the attributes of `_finalize` that inference requires."""

    def _finalize(self, context: FitContext, stop_reason: str) -> None:
        """Compute the fitted attributes that derive from the trained state."""

    def _fit(self, arguments: FitArguments) -> Self:
        """Run one training call to completion."""
        reports = self._train(arguments, resume=arguments.incremental)
        if self.verbose and not arguments.incremental:
            reports = show_progress_bar(reports, type(self).__name__)
        with limit_blas_threads():  # Nested limits are cheaper than setting one for each step.
            for _ in reports:
                pass
        return self

    def _train(
        self,
        arguments: FitArguments,
        *,
        resume: bool,
        every: int | None = None,
        is_stepwise: bool = False,
    ) -> Iterator[Progress]:
        """Run the lifecycle. BLAS is limited to one thread, except during the pauses."""
        with limit_blas_threads():
            context = self._prepare_training(arguments, resume=resume)
            if context is None:
                return
            trainer = self._make_trainer(context)
        if not self.__sklearn_is_fitted__():
            self.n_iter_: int = 0
            self.history_: list[Record] = []
        self.stop_reason_: str = INTERRUPTED
        while self.stop_reason_ == INTERRUPTED:
            with limit_blas_threads():
                records = self._run_steps(trainer, every or trainer.report_interval)
                # Finalize before the last pause, because the caller may not iterate past it.
                if self.n_iter_ >= trainer.total_steps:
                    stop_reason = ROWS_ENDED if context.incremental else trainer.stop_reason
                    self._finalize(context, stop_reason)
                    self.stop_reason_ = stop_reason
                elif is_stepwise:
                    self._prepare_pause(context)
            if records:
                yield Progress(self.n_iter_, trainer.total_steps, records[-1])

    def _prepare_training(self, arguments: FitArguments, *, resume: bool) -> FitContext | None:
        """Validate the call and set up the state. Return None if there is nothing to train."""
        self._validate_parameters()
        reset = not (resume and self.__sklearn_is_fitted__())
        if reset:
            self._reset_state()
        source = self._make_source(arguments, reset=reset)
        if not (reset or self._can_continue(source, arguments.incremental)):
            return None
        context = FitContext(
            source=self._select_training_rows(source),
            unfiltered_source=source,
            first_step=0 if reset else self.n_iter_,
            incremental=arguments.incremental,
            validation=arguments.validation,
        )
        if reset:
            self.n_planned_: int = self._initialize(context)
        elif arguments.incremental or self.stop_reason_ == ROWS_ENDED:
            self._extend(context)
        return context

    def _can_continue(self, source: DataSource, incremental: bool) -> bool:
        is_unfinished = self.stop_reason_ in (INTERRUPTED, ROWS_ENDED)
        return len(source.row_indices) > 0 and (incremental or is_unfinished)

    def _run_steps(self, trainer: Trainer, max_steps: int) -> list[Record]:
        stop = min(trainer.total_steps, self.n_iter_ + max_steps)
        if stop <= self.n_iter_:
            return []
        records = trainer.run_steps(self.n_iter_, stop)
        self.n_iter_ = min(stop, trainer.total_steps)
        self.history_ += records
        return records

    def _reset_state(self) -> None:
        """Delete the fitted attributes, so that a failed fit cannot mix two models' state."""
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
        self.seed_: int = int(check_random_state(self.random_state).randint(2**31 - 1))

    def _validate_parameters(self) -> None:
        validate_parameters(self)
        n_epochs, n_steps = getattr(self, "n_epochs", None), getattr(self, "n_steps", None)
        if n_epochs is not None and n_steps is not None:
            raise NervuraError(
                f"n_epochs={n_epochs} and n_steps={n_steps} both set the length of training. "
                "Give one of them, not both."
            )
        self._check_parameter_combinations()

    def _make_source(self, arguments: FitArguments, *, reset: bool) -> DataSource:
        """Validate the training data. With `reset`, record its features and classes."""
        X = arguments.X
        if self._supports_remote_fit and (source_class := get_remote_source_class(X)):
            if arguments.incremental:
                raise NervuraError(
                    "partial_fit requires X in local memory, not on a cluster or a device. Use fit."
                )
            self._validate_remote_input(X, source_class, reset=reset)
            source, column_has_values = source_class.from_array(
                X, self._metric, arguments.sample_weight
            )
            validation.require_values(
                len(source.row_indices), column_has_values, self._feature_names
            )
            return source
        must_not_copy = isinstance(X, np.memmap) or sparse.issparse(X)
        X, has_missing_values = self._validate_input(X, reset=reset)
        weights = validation.check_weights(arguments.sample_weight, X.shape[0])
        is_usable = find_usable_rows(X, has_missing_values, weights, self._metric)
        if reset:
            column_has_values = (
                validation.find_nonempty_columns(X, is_usable)
                if has_missing_values
                else np.ones(1, bool)
            )
            validation.require_values(int(is_usable.any()), column_has_values, self._feature_names)
        return ArraySource(
            X if must_not_copy else np.ascontiguousarray(X),
            has_missing_values,
            np.flatnonzero(is_usable),
            None if weights is None else weights[is_usable],
            self._metric,
            self.n_jobs,
            self._validate_targets(X, arguments, reset=reset),
        )

    def _make_evaluation_source(self, X: Any) -> ArraySource:
        """Validate rows on which to evaluate the fitted model."""
        check_is_fitted(self)
        X, has_missing_values = self._validate_input(X, reset=False)
        row_indices = np.flatnonzero(find_usable_rows(X, has_missing_values, None, self._metric))
        if not len(row_indices):
            raise NervuraError("X has no row with any values to measure.")
        return ArraySource(X, has_missing_values, row_indices, None, self._metric, self.n_jobs)

    def _validate_input(self, X: Any, *, reset: bool) -> tuple[Rows, bool]:
        """Return `X` as a float array or a CSR matrix, and whether it has missing values."""
        X, has_missing_values = validation.check_rows(self, X, reset=reset)
        if has_missing_values and not self._supports_missing_values:
            column = next(i for i in range(X.shape[1]) if np.isnan(X[:, i]).any())
            raise NervuraError(
                f"{type(self).__name__} does not support missing values, but X has NaN in column "
                f"{self._feature_names[column]!r}. Impute them, for example with SOM.impute."
            )
        if not self._supports_sparse_input and sparse.issparse(X):
            raise NervuraError(
                f"{type(self).__name__} does not support sparse input. Pass X.toarray()."
            )
        return X, has_missing_values

    def _validate_fitted_input(self, X: Any) -> Rows:
        """Validate the rows for an inference method. Raise NotFittedError before training."""
        if not self.__sklearn_is_fitted__():  # check_is_fitted costs more than predicting one row.
            check_is_fitted(self)
        return self._validate_input(X, reset=False)[0]

    def _validate_remote_input(
        self, X: Any, source_class: type[RemoteSource], *, reset: bool
    ) -> None:
        """Record or compare the features of rows on a cluster or a device."""
        if not reset:
            check_is_fitted(self)
        validate_data(self, source_class.make_placeholder(X), reset=reset, skip_check_array=True)

    @property
    def _feature_names(self) -> Any:
        """The feature names, or the column indices if the training data had no names."""
        return getattr(self, "feature_names_in_", range(self.n_features_in_))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "n_iter_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self._supports_missing_values
        tags.input_tags.sparse = self._supports_sparse_input
        return tags
