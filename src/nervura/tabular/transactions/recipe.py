"""`EntityRecipe`: how the rows of each entity are summarized, as plain data."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

from nervura.training.constraints import (
    Boolean,
    Constraints,
    InstanceOf,
    Real,
    Satisfies,
    validate_parameters,
)

STATISTICS = ("total", "typical", "mean", "spread")
"""Over an entity's orders: the sum, the median, the mean and the standard deviation."""


def _are_strings(values: Any) -> bool:
    return isinstance(values, tuple) and all(isinstance(value, str) for value in values)


def _is_string_mapping(mapping: Any) -> bool:
    return isinstance(mapping, dict) and all(map(_are_strings, (tuple(mapping), *mapping.values())))


def _has_known_statistics(numbers: Any) -> bool:
    return _is_string_mapping(numbers) and set().union(*numbers.values()) <= set(STATISTICS)


_STRINGS = Satisfies(_are_strings, "a tuple of strings")


@dataclass(frozen=True)
class EntityRecipe:
    """The roles of a transaction table's columns. A model stores it, and `apply` repeats it."""

    entity_column: str
    order_column: str | None = None  # Without one, each row is an order.
    date_columns: tuple[str, ...] = ()
    date_format: str | None = None
    amount_columns: tuple[str, ...] = ()  # The amount, or the quantity and the unit price.
    is_amount_per_order: bool = False  # Whether each line repeats its order's amount.
    has_refunds: bool = False  # Whether a negative amount is a refund, rather than a debit.
    quantity_column: str | None = None  # Summed within an order. Other numbers are averaged.
    numbers: dict[str, tuple[str, ...]] = field(default_factory=dict)  # Each one's `STATISTICS`.
    mixes: dict[str, tuple[str, ...]] = field(default_factory=dict)  # Each category's levels.
    attributes: tuple[str, ...] = ()  # The columns with one value for each entity.
    period_days: float = 0.0  # The time that the training table covers.

    _constraints: ClassVar[Constraints] = {
        "entity_column": InstanceOf(str),
        "order_column": InstanceOf(str) | None,
        "date_columns": _STRINGS,
        "date_format": InstanceOf(str) | None,
        "amount_columns": _STRINGS,
        "is_amount_per_order": Boolean(),
        "has_refunds": Boolean(),
        "quantity_column": InstanceOf(str) | None,
        "numbers": Satisfies(_has_known_statistics, f"a dict of tuples out of {STATISTICS}"),
        "mixes": Satisfies(_is_string_mapping, "a dict of tuples of strings"),
        "attributes": _STRINGS,
        "period_days": Real(0),
    }

    def check_state(self) -> None:
        """Raise `NervuraError` if a loaded field is invalid."""
        validate_parameters(self)
