"""Declarative constraints on estimator parameters and function arguments."""

import functools
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Final

import numpy as np

from nervura.diagnostics import DiagnosticCode
from nervura.errors import NervuraError


class Constraint(ABC):
    """A set of valid values. `a | b` is the union, and `a | None` also accepts None."""

    @abstractmethod
    def accepts(self, value: Any) -> bool:
        """Return whether `value` is valid."""

    @abstractmethod
    def __str__(self) -> str:
        """Describe the valid values, to complete the sentence "<parameter> must be"."""

    def __or__(self, other: Constraint | None) -> Constraint:
        return _Union(self, _NONE if other is None else other)


type Constraints = Mapping[str, Constraint]
"""The type of an estimator's `_constraints`, which maps parameter names to constraints."""


@dataclass(frozen=True)
class _Union(Constraint):
    left: Constraint
    right: Constraint

    def accepts(self, value: Any) -> bool:
        return self.left.accepts(value) or self.right.accepts(value)

    def __str__(self) -> str:
        return f"{self.left} or {self.right}"


@dataclass(frozen=True)
class Satisfies(Constraint):
    """Values for which `predicate` is true. `description` names them in error messages."""

    predicate: Callable[[Any], bool]
    description: str

    def accepts(self, value: Any) -> bool:
        """Return whether `value` satisfies the predicate."""
        return self.predicate(value)

    def __str__(self) -> str:
        return self.description


@dataclass(frozen=True)
class Real(Constraint):
    """Finite numbers in the closed interval `[low, high]`, excluding booleans."""

    low: float
    high: float = math.inf

    def accepts(self, value: Any) -> bool:
        """Return whether `value` is a number in the interval."""
        if isinstance(value, np.number):
            value = value.item()  # A comparison would cast the bounds to the scalar's dtype.
        return (
            isinstance(value, (int, float))
            and not isinstance(value, bool)
            and self.low <= value <= self.high
            and abs(value) <= 1e300
        )

    def __str__(self) -> str:
        return f"a number {self._describe_interval()}"

    def _describe_interval(self) -> str:
        if self.high == math.inf:
            return f"of at least {self.low:.10g}"
        return f"from {self.low:.10g} to {self.high:.10g}"


class Integer(Real):
    """Integers in the closed interval `[low, high]`, excluding booleans."""

    def accepts(self, value: Any) -> bool:
        """Return whether `value` is an integer in the interval."""
        return isinstance(value, (int, np.integer)) and super().accepts(value)

    def __str__(self) -> str:
        return f"an integer {self._describe_interval()}"


class Options(Constraint):
    """One of the given strings."""

    def __init__(self, *options: str) -> None:
        self.options = options

    def accepts(self, value: Any) -> bool:
        """Return whether `value` is one of the options."""
        return isinstance(value, str) and value in self.options

    def __str__(self) -> str:
        names = ", ".join(map(repr, self.options))
        return f"one of {names}" if len(self.options) > 1 else names


class Boolean(Constraint):
    """True or False, also as a NumPy boolean or as the integer 1 or 0."""

    def accepts(self, value: Any) -> bool:
        """Return whether `value` is a boolean."""
        return isinstance(value, (int, np.bool_, np.integer)) and value in (0, 1)

    def __str__(self) -> str:
        return "a boolean"


class ArrayLike(Constraint):
    """A list, a tuple, a range or an array. The estimator checks its shape against the data."""

    def accepts(self, value: Any) -> bool:
        """Return whether `value` is an array-like other than a NumPy scalar."""
        return isinstance(value, (list, tuple, range)) or (
            hasattr(value, "__array__") and not isinstance(value, np.generic)
        )

    def __str__(self) -> str:
        return "an array-like"


class InstanceOf(Constraint):
    """Instances of any of the given types."""

    def __init__(self, *types: type) -> None:
        self.types = types

    def accepts(self, value: Any) -> bool:
        """Return whether `value` is an instance of one of the types."""
        return isinstance(value, self.types)

    def __str__(self) -> str:
        return f"an instance of {' or '.join(cls.__name__ for cls in self.types)}"


_NONE: Final = Satisfies(lambda value: value is None, "None")

RATE: Final = Real(1e-12, 1)
"""A learning rate in (0, 1]."""
CLASS_WEIGHT: Final = Options("balanced") | InstanceOf(dict) | None
RANDOM_STATE: Final = Integer(0, 2**32 - 1) | InstanceOf(np.random.RandomState) | None
N_JOBS: Final = (
    Satisfies(
        lambda value: isinstance(value, (int, np.integer)) and bool(value != 0),
        "a thread count, -1 for all cores",
    )
    | None
)

INVALID_PARAMETER: Final = DiagnosticCode(
    "invalid-parameter", "{option} must be {constraint}, not {value}."
)


def check_parameter(name: str, value: Any, constraint: Constraint) -> None:
    """Raise NervuraError unless `value` satisfies `constraint`.

    >>> check_parameter("n_units", None, Integer(1))
    Traceback (most recent call last):
    nervura.errors.NervuraError: n_units must be an integer of at least 1, not None.
    """
    if not constraint.accepts(value):
        raise NervuraError(
            INVALID_PARAMETER(option=name, constraint=str(constraint), value=repr(value))
        )


@functools.cache
def get_constraints(estimator_class: type) -> Constraints:
    """Merge `_constraints` along the method resolution order. A subclass's entry overrides."""
    return {
        name: constraint
        for cls in reversed(estimator_class.__mro__)
        for name, constraint in vars(cls).get("_constraints", {}).items()
    }


def validate_parameters(estimator: object) -> None:
    """Raise NervuraError for the first parameter of `estimator` that violates its constraint."""
    estimator_class: type = type(estimator)
    for name, constraint in get_constraints(estimator_class).items():
        check_parameter(name, getattr(estimator, name), constraint)
