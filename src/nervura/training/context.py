"""The values that one training call passes to an estimator's hooks."""

from dataclasses import dataclass
from typing import Any

from nervura.data.source import DataSource


@dataclass(frozen=True, slots=True)
class FitArguments:
    """The unvalidated arguments of one call of `fit`, `fit_steps` or `partial_fit`."""

    X: Any
    y: Any = None
    sample_weight: Any = None
    classes: Any = None
    """Class labels that `partial_fit` declares in addition to those in `y`."""
    validation: Any = None
    """An `(X, y)` pair for early stopping."""
    incremental: bool = False
    """Whether the call is `partial_fit`."""


@dataclass(frozen=True, slots=True)
class FitContext:
    """The validated rows of one training call, and its position in the schedule."""

    source: DataSource
    """The rows to train on."""
    unfiltered_source: DataSource
    """All usable rows, including any that `_select_training_rows` excluded from `source`."""
    first_step: int
    """The number of steps that earlier calls completed."""
    incremental: bool
    """Whether the call is `partial_fit`, which makes exactly one pass over `source`."""
    validation: Any
    """The caller's unvalidated `(X, y)` pair for early stopping, or None."""
