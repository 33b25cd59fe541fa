"""Trainers, which own the step count, the row order and the stopping criterion of one call."""

from collections.abc import Callable
from typing import Final, Protocol

import numpy as np

from nervura.kernels.arrays import Floats
from nervura.training.batches import OnlineBatch, RowSampler
from nervura.training.constraints import Boolean, Constraints, Integer
from nervura.training.context import FitContext

type Record = dict[str, float]
"""One entry of `history_`: the step, and metrics by name."""

SCHEDULE_ENDED: Final = "schedule ended"
"""The `stop_reason_` after all planned steps have run."""

ONLINE_CONSTRAINTS: Final[Constraints] = {
    "n_epochs": Integer(0, 10**7) | None,
    "n_steps": Integer(0) | None,
    "shuffle": Boolean(),
}


class Trainer(Protocol):
    """Runs the steps of one training call, and writes the results to its estimator."""

    total_steps: int
    """The step at which training ends. A trainer lowers it to stop early."""
    report_interval: int
    """The default number of steps between progress reports."""
    stop_reason: str

    def run_steps(self, start: int, stop: int) -> list[Record]:
        """Run the steps in `range(start, stop)`, and return at least one record."""


class ScheduledEstimator(Protocol):
    """An estimator that has planned its step count."""

    n_planned_: int


class OnlineParameters(Protocol):
    """The parameters that `ONLINE_CONSTRAINTS` describes."""

    n_epochs: int | None
    n_steps: int | None
    shuffle: bool


class OnlineEstimator(ScheduledEstimator, OnlineParameters, Protocol):
    """The attributes that `OnlineTrainer` reads."""

    seed_: int


def plan_steps(parameters: OnlineParameters, n_rows: int, min_steps: int) -> int:
    """Return the number of online steps. The default is one epoch, and at least `min_steps`."""
    if parameters.n_epochs is not None:
        return int(parameters.n_epochs * n_rows)
    return max(n_rows, min_steps) if parameters.n_steps is None else int(parameters.n_steps)


def choose_report_interval(work_per_step: int) -> int:
    """Return a step count that is short enough to keep progress bars and Ctrl-C responsive."""
    return max(100, 5 * 10**8 // (work_per_step + 2000))


def make_row_sampler(estimator: OnlineEstimator, context: FitContext) -> RowSampler:
    """Return the row order of one call. An incremental call starts a new epoch."""
    first_step = context.first_step if context.incremental else 0
    return RowSampler(
        len(context.source.row_indices), estimator.shuffle, estimator.seed_, first_step
    )


class OnlineTrainer:
    """Trains on one row per step.

    Parameters
    ----------
    estimator : OnlineEstimator
        Supplies the planned step count, the seed and `shuffle`. With `target_error`, its
        `epoch_error_` attribute stores the current epoch's error sum, so that a saved run resumes.
    context : FitContext
        The rows and the first step.
    update : callable
        Applies the learning rule to each row of an `OnlineBatch` in order, and returns one error
        per row.
    work_per_step : int
        The approximate number of multiply-adds per row.
    record_key : str, default="quantization_error"
        The name of the mean error in `history_`.
    target_error : float, default=None
        Training stops after an epoch whose mean error is at most this value. `partial_fit`
        ignores it.
    """

    def __init__(
        self,
        estimator: OnlineEstimator,
        context: FitContext,
        update: Callable[[OnlineBatch], Floats],
        *,
        work_per_step: int,
        record_key: str = "quantization_error",
        target_error: float | None = None,
    ) -> None:
        self._estimator, self._source = estimator, context.source
        self._update, self._record_key = update, record_key
        self._sampler = make_row_sampler(estimator, context)
        self._n_rows = len(context.source.row_indices)
        self.report_interval = choose_report_interval(work_per_step)
        self.stop_reason: str = SCHEDULE_ENDED
        if context.incremental:
            self.total_steps, self._target_error = context.first_step + self._n_rows, None
            vars(estimator).pop("epoch_error_", None)
        else:
            self.total_steps, self._target_error = estimator.n_planned_, target_error

    def run_steps(self, start: int, stop: int) -> list[Record]:
        """Run the steps in `range(start, stop)`, or until an epoch reaches the target error."""
        errors, step = np.empty(stop - start), start
        record_interval = self._choose_record_interval()
        max_batch_size = max(100, 2**21 // self._source.X.shape[1])
        while step < min(stop, self.total_steps):
            end = min(stop, step + max_batch_size)
            if self._target_error is not None:
                end = min(end, step - step % self._n_rows + self._n_rows)
            steps = np.arange(step, end)
            batch_errors = self._update(
                OnlineBatch(self._source, steps, self._sampler.get_positions(steps))
            )
            errors[step - start : end - start] = batch_errors
            if self._target_error is not None:
                self._check_target_error(self._target_error, batch_errors, step, end)
            step = end
        return self._make_records(errors[: step - start], start, record_interval)

    def _choose_record_interval(self) -> int:
        """Record whole epochs, at most 1,000 times. A run of under 10 epochs gets 50 records."""
        n_epochs = self.total_steps // self._n_rows
        if n_epochs >= 10:
            return self._n_rows * -(-n_epochs // 1000)
        return max(100, self.total_steps // 50)

    def _make_records(self, errors: Floats, start: int, interval: int) -> list[Record]:
        stop = start + len(errors)
        bounds = np.array(
            [start, *range(start - start % interval + interval, stop, interval), stop]
        )
        means = np.add.reduceat(errors, bounds[:-1] - start) / np.diff(bounds)
        return [
            {"step": step, self._record_key: mean}
            for step, mean in zip(bounds[1:].tolist(), means.tolist(), strict=True)
        ]

    def _check_target_error(self, target: float, errors: Floats, start: int, stop: int) -> None:
        """Add a batch's errors to the epoch's sum, and stop if a whole epoch meets `target`."""
        state = vars(self._estimator)
        # An epoch that partial_fit started has no error sum, so it cannot meet the target.
        previous_sum = state.get("epoch_error_", np.inf) if start % self._n_rows else 0.0
        error_sum = previous_sum + float(errors.sum())
        is_epoch_end = stop % self._n_rows == 0
        state["epoch_error_"] = 0.0 if is_epoch_end else error_sum
        if is_epoch_end and error_sum <= target * self._n_rows:
            self.total_steps, self.stop_reason = stop, "target error"


class EpochTrainer:
    """Trains for one epoch per step.

    Parameters
    ----------
    estimator : ScheduledEstimator
        Supplies the planned epoch count.
    context : FitContext
        The first step. An incremental call runs one epoch.
    run_epoch : callable
        Takes the epoch index. Returns the epoch's record, and a stop reason or None to continue.
    """

    def __init__(
        self,
        estimator: ScheduledEstimator,
        context: FitContext,
        run_epoch: Callable[[int], tuple[Record, str | None]],
    ) -> None:
        self._run_epoch = run_epoch
        self.total_steps = context.first_step + 1 if context.incremental else estimator.n_planned_
        self.report_interval = 1
        self.stop_reason: str = SCHEDULE_ENDED

    def run_steps(self, start: int, stop: int) -> list[Record]:
        """Run the epochs in `range(start, stop)`, or until one returns a stop reason."""
        records = []
        for epoch in range(start, stop):
            record, stop_reason = self._run_epoch(epoch)
            records.append({"step": epoch + 1, **record})
            if stop_reason:
                self.total_steps, self.stop_reason = epoch + 1, stop_reason
                break
        return records
