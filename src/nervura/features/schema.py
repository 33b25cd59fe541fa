"""`TableSchema`: the type, role and transform of each column of a table, as plain data."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

from nervura.checks import require_instance
from nervura.errors import NervuraError
from nervura.training.constraints import (
    Boolean,
    Constraints,
    InstanceOf,
    Options,
    Real,
    Satisfies,
)

NUMERIC_TYPES = ("number", "ordinal", "duration")
"""The types that are encoded as one z-score."""
CATEGORICAL_TYPES = ("flag", "category")
"""The types that are encoded as one feature per level."""
COLUMN_TYPES = (*NUMERIC_TYPES, *CATEGORICAL_TYPES, "date", "identifier", "name", "text")

REASONS = {
    "empty": "it has no values",
    "constant": "it has one value",
    "sparse": "under 20% of its cells are filled",
    "identifier": "its values identify rows or things",
    "name": "its values are names",
    "date": "its values are dates or times",
    "text": "it is free text",
    "nested": "its cells are lists, records or bytes",
    "category": "categories are only described in this table",
    "text-table": "the rows are compared by their text",
    "not-selected": "it is not among the selected columns",
    "summary": "it only describes each entity",
    "requested": "it was set aside on request",
}
"""The codes for why a column is not a feature, with their descriptions."""
UNUSABLE_REASONS = ("empty", "constant", "nested")
"""The reasons that no option overrides."""

type ColumnSettings = dict[str, Any]
"""Some fields of a `ColumnSchema`, by name."""


def _is_list_of(value: Any, *types: type) -> bool:
    return isinstance(value, list | tuple) and all(isinstance(item, types) for item in value)


_STRINGS = Satisfies(lambda value: _is_list_of(value, str), "a list of strings")
_COLUMN_CONSTRAINTS: Constraints = {
    "type": Options(*COLUMN_TYPES),
    "role": Options("feature", "describe", "unused"),
    "reason": Options(*REASONS) | None,
    "levels": _STRINGS,
    "is_tick_box": Boolean(),
    "scale": Options("linear", "log"),
    "linear_width": Real(0, 1e300),
    "weight": Real(0, 1e6),
    "range": Satisfies(lambda value: _is_list_of(value, int, float) and len(value) == 2, "a pair")
    | None,
    "is_integer": Boolean(),
    "is_percent": Boolean(),
}
_TABLE_CONSTRAINTS: Constraints = {
    "name_column": InstanceOf(str) | None,
    "date_columns": _STRINGS,
    "date_format": InstanceOf(str) | None,
}


@dataclass(frozen=True)
class ColumnSchema:
    """The meaning of one column's cells, and how a model uses them.

    Parameters
    ----------
    name : str
        The column's name.
    type : str
        "number", "flag", "ordinal", "category", "date", "duration", "identifier", "name" or "text".
    role : {"feature", "describe", "unused"}, default="feature"
        Whether the model computes with the column, only profiles its groups by it, or neither.
    reason : str or None, default=None
        The code for why the column is not a feature, such as "constant" or "sparse".
    levels : tuple of str, default=()
        An ordinal's levels from lowest to highest, or a category's by descending frequency. A
        column that is not a feature has none.
    is_tick_box : bool, default=False
        Whether the column is a flag whose blank cells mean "no".
    scale : {"linear", "log"}, default="linear"
        The transform of a number. "log" is `asinh(x / linear_width)`.
    linear_width : float, default=0.0
        The magnitude below which the log scale is nearly linear.
    weight : float, default=1.0
        The factor on the column's standardized features.
    range : tuple of (float, float) or None, default=None
        Bounds on a numeric feature's training values, rounded outwards to two significant digits.
    is_integer : bool, default=False
        Whether all training values of a numeric feature are integers.
    is_percent : bool, default=False
        Whether the training cells have percent signs, so that 12.5 means 12.5%.
    """

    name: str
    type: str
    role: str = "feature"
    reason: str | None = None
    levels: tuple[str, ...] = ()
    is_tick_box: bool = False
    scale: str = "linear"
    linear_width: float = 0.0
    weight: float = 1.0
    range: tuple[float, float] | None = None
    is_integer: bool = False
    is_percent: bool = False

    def check_state(self) -> None:
        """Raise `NervuraError` if a loaded field is invalid."""
        require_instance("name", self.name, str)
        check_column_settings(self.name, {key: getattr(self, key) for key in _COLUMN_CONSTRAINTS})


@dataclass(frozen=True)
class TableSchema:
    """The decisions about a table's columns. `TableEncoder` infers one, and a model stores it.

    Index it with a column's name to get the `ColumnSchema`.

    Parameters
    ----------
    columns : tuple of ColumnSchema
        The columns that are not ignored, in the table's order.
    name_column : str or None, default=None
        The column that identifies the rows.
    date_columns : tuple of str, default=()
        The column that dates the rows, or the year, month, day, hour, minute and second columns
        that do so together.
    date_format : str or None, default=None
        The format of the date column, if its values depend on one.

    Examples
    --------
    >>> TableSchema((ColumnSchema("rent", "number", weight=2.0),)).to_dict()
    {'columns': {'rent': {'type': 'number', 'role': 'feature', 'scale': 'linear', 'weight': 2.0}}}
    """

    columns: tuple[ColumnSchema, ...]
    name_column: str | None = None
    date_columns: tuple[str, ...] = ()
    date_format: str | None = None

    def __getitem__(self, name: str) -> ColumnSchema:
        return self._columns_by_name[name]

    def __contains__(self, name: object) -> bool:
        return name in self._columns_by_name

    @cached_property
    def _columns_by_name(self) -> dict[str, ColumnSchema]:
        return {column.name: column for column in self.columns}

    def to_dict(self) -> dict[str, Any]:
        """Convert to values that JSON and TOML can hold, omitting most default values.

        Returns
        -------
        dict
            The fields, with `columns` as a dict by name. `TableEncoder` accepts it as `schema`,
            and infers any key or column that is deleted from it.
        """
        columns = {}
        for column in self.columns:
            has_scale = column.role == "feature" and column.type in ("number", "duration")
            required = ("role", "scale") if has_scale else ("role",)
            columns[column.name] = _export_fields(column, required, omitted="name")
        return _export_fields(self, (), omitted="columns") | {"columns": columns}

    def check_state(self) -> None:
        """Raise `NervuraError` if a loaded field is invalid."""
        for column in self.columns:
            require_instance("An item of columns", column, ColumnSchema)
        check_schema_dict({key: getattr(self, key) for key in _TABLE_CONSTRAINTS})


def check_column_settings(name: str, settings: Any) -> None:
    """Raise `NervuraError` unless `settings` maps fields of `ColumnSchema` to valid values."""
    _check_keys(f'column "{name}"', settings, _COLUMN_CONSTRAINTS)


def check_schema_dict(schema: Any) -> None:
    """Raise `NervuraError` unless `schema` is `TableSchema.to_dict`'s result, or a part of one."""
    _check_keys("schema", schema, {**_TABLE_CONSTRAINTS, "columns": InstanceOf(dict)})
    for name, settings in schema.get("columns", {}).items():
        check_column_settings(name, settings)


def _check_keys(subject: str, values: Any, constraints: Constraints) -> None:
    require_instance(f"The entry for {subject}", values, dict)
    for key, value in values.items():
        if key not in constraints:
            raise NervuraError(
                f'"{key}" is not a setting of {subject}. The settings are {", ".join(constraints)}.'
            )
        if not constraints[key].accepts(value):
            raise NervuraError(f"The {key} of {subject} must be {constraints[key]}, not {value!r}.")


def _export_fields(instance: Any, required: tuple[str, ...], omitted: str) -> dict[str, Any]:
    """Return the fields of a dataclass that are `required` or differ from their defaults."""
    values = {}
    for field in fields(instance):
        value = getattr(instance, field.name)
        if field.name != omitted and (field.name in required or value != field.default):
            values[field.name] = list(value) if isinstance(value, tuple) else value
    return values
