"""Inference of a `TableSchema` from a table's statistics and the user's settings."""

import decimal
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from nervura.diagnostics import DiagnosticCode
from nervura.errors import NervuraError
from nervura.features.answer_scales import find_answer_scale
from nervura.features.column_names import split_words
from nervura.features.column_types import has_name_word, infer_column_type
from nervura.features.columns import to_float_array
from nervura.features.date_columns import choose_date_column, find_date_parts
from nervura.features.log_scale import choose_linear_width
from nervura.features.schema import (
    CATEGORICAL_TYPES,
    NUMERIC_TYPES,
    UNUSABLE_REASONS,
    ColumnSchema,
    ColumnSettings,
    TableSchema,
)
from nervura.features.schema_settings import SchemaSettings
from nervura.features.statistics import ColumnStatistics, TableStatistics

MIN_FILLED_FRACTION = 0.2
"""A column with a smaller fraction of non-missing cells is no feature, unless all are as sparse."""
_ENCODED_TYPES = (*NUMERIC_TYPES, *CATEGORICAL_TYPES)
# A range has two significant digits, so that a model does not hold an extreme row's value.
_ROUND_DOWN = decimal.Context(2, decimal.ROUND_FLOOR)
_ROUND_UP = decimal.Context(2, decimal.ROUND_CEILING)

UNKNOWN_LEVEL_ORDER = DiagnosticCode(
    "unknown-level-order",
    "The levels of column {column} are not a known scale. List them from lowest to highest, "
    "as in {@types=example}.",
)
NOT_A_FLAG = DiagnosticCode(
    "not-a-flag", "Column {column} has over two values, so it is no flag. Pass {@types=example}."
)
NOT_SCALABLE = DiagnosticCode(
    "not-scalable", "Column {column} has the type {type}, and {@scales} applies only to numbers."
)


def infer_schema(
    frame: pl.DataFrame, statistics: TableStatistics, settings: SchemaSettings, row_count: int
) -> TableSchema:
    """Decide all that `settings` leaves open about a table of `row_count` rows.

    Each decision follows from `statistics`. `frame` supplies only the cells that errors quote.
    """
    return _SchemaInference(frame, statistics, settings, row_count).build_schema()


@dataclass
class _SchemaInference:
    """Completes each column's settings in turn: types, identifying columns, roles, transforms."""

    frame: pl.DataFrame
    statistics: TableStatistics
    settings: SchemaSettings
    row_count: int

    def build_schema(self) -> TableSchema:
        self.columns = {name: self._decide_type(name) for name in self.settings.columns}
        date_columns, date_format = self._choose_date_columns()
        name_column = self._choose_name_column()
        self._assign_roles()
        columns = tuple(map(self._build_column, self.columns))
        return TableSchema(columns, name_column, date_columns, date_format)

    def _decide_type(self, name: str) -> ColumnSettings:
        statistics, given = self.statistics.columns[name], self.settings.columns[name]
        column = infer_column_type(statistics, self.statistics.row_count, self.row_count)
        if column.get("reason") in UNUSABLE_REASONS and not self._is_tick_box(name):
            return column | {"role": "unused"}
        column.pop("reason", None)
        declared = self.statistics.declarations.get(name, {})
        if not (declared.get("type") == "ordinal" and statistics.is_numeric):
            column |= declared
        is_calendar_part = column["type"] == "date" and statistics.is_numeric
        is_year = is_calendar_part and statistics.numbers.maximum < 10_000
        is_restored = given.get("role") in ("feature", "describe") and "type" not in given
        if (is_year and self.settings.date_parts == "use") or (
            is_restored and column["type"] in ("date", "identifier", "name")
        ):
            column["type"] = "number" if statistics.is_numeric else "category"
        if self._is_tick_box(name):
            column["is_tick_box"] = True
        return column | given

    def _is_tick_box(self, name: str) -> bool:
        """Return whether the column is declared a flag, and has one value and some blanks."""
        statistics = self.statistics.columns[name]
        return (
            self.settings.columns[name].get("type") == "flag"
            and statistics.value_count < self.statistics.row_count
            and len(statistics.levels) == 1
        )

    def _select_type(self, *types: str) -> list[str]:
        """Return the columns that have one of `types` and more than one value."""
        return [
            name
            for name, column in self.columns.items()
            if column["type"] in types and column.get("reason") not in UNUSABLE_REASONS
        ]

    def _choose_date_columns(self) -> tuple[tuple[str, ...], str | None]:
        settings, statistics = self.settings, self.statistics.columns
        names = settings.date_columns
        if not names and settings.date_parts == "combine":
            unset = {
                name: statistics[name]
                for name, given in settings.columns.items()
                if given.get("type", "date") == "date" and given.get("role", "unused") == "unused"
            }
            names = find_date_parts(unset)
        for name in names:
            self.columns[name] = {"type": "date"}
        if len(names) > 1:
            return names, None
        candidates = [statistics[name] for name in names or self._select_type("date")]
        is_required = bool(names or settings.date_format)
        choice = choose_date_column(
            self.frame, candidates, settings.date_format, is_required=is_required
        )
        return ((), None) if choice is None else ((choice[0],), choice[1])

    def _choose_name_column(self) -> str | None:
        """Choose the column that identifies the rows: a name, else an identifier, else a date."""
        if (given := self.settings.name_column) is not None:
            if self.columns[given]["type"] not in ("identifier", "date"):
                self.columns[given] = {"type": "name"}
            return given
        names = sorted(self._select_type("name"), key=lambda name: not has_name_word(name))
        codes = [
            name for name in self._select_type("identifier") if "rank" not in split_words(name)
        ]
        for name in names + codes + self._select_type("date"):
            min_count = (0.5 if name in names else 0.95) * self.statistics.row_count
            if self.statistics.columns[name].distinct_count >= min_count:
                return name
        return names[0] if names else None

    def _assign_roles(self) -> None:
        texts, numbers = self._select_type("text"), self._select_type(*NUMERIC_TYPES)
        candidates = [
            name for name in self._select_type(*_ENCODED_TYPES) if "role" not in self.columns[name]
        ]
        if self.settings.is_selection_complete:
            self._set_aside(candidates + texts, "not-selected")
        elif texts and all(self.columns[name].get("role") for name in numbers):
            self._assign_text_roles(texts, candidates)
        else:
            self._assign_default_roles(candidates)
        for column in self.columns.values():
            is_encodable = column["type"] in (*_ENCODED_TYPES, "text")
            if "role" not in column or not is_encodable:
                column |= {"role": "unused", "reason": column.get("reason") or column["type"]}
            elif column["role"] != "feature":
                column.setdefault("reason", "requested")

    def _assign_text_roles(self, texts: list[str], categories: list[str]) -> None:
        """Assign the roles of a table whose numbers, if any, all have given roles."""
        numbers = self._select_type(*NUMERIC_TYPES)
        if any(self.columns[name]["role"] == "feature" for name in numbers):
            self._assign_default_roles(categories)
            return
        if self.settings.categories != "use":
            self._set_aside(categories, "text-table")
        for name in texts + categories:
            self.columns[name].setdefault("role", "feature")

    def _assign_default_roles(self, candidates: list[str]) -> None:
        min_count = MIN_FILLED_FRACTION * self.statistics.row_count
        sparse = [
            name
            for name in candidates
            if self.statistics.columns[name].value_count < min_count
            and not self.columns[name].get("is_tick_box")
        ]
        if len(sparse) < len(candidates) or self._select_features(*_ENCODED_TYPES):
            self._set_aside(sparse, "sparse")
        # One flag is often an outcome, but several are a set of answers, like 0-or-1 numbers.
        has_flag_set = self.settings.categories == "auto" and len(self._select_type("flag")) > 1
        optional_types = ("category",) if has_flag_set else CATEGORICAL_TYPES
        optional = self._select_features(*optional_types, default_role="feature")
        total_count = len(self._select_features(*_ENCODED_TYPES, default_role="feature"))
        mode = self.settings.categories
        if mode == "show" or (mode == "auto" and 3 * len(optional) < total_count):
            self._set_aside(optional, "category")
        for name in candidates:
            self.columns[name].setdefault("role", "feature")

    def _select_features(self, *types: str, default_role: str | None = None) -> list[str]:
        names = self._select_type(*types)
        return [name for name in names if self.columns[name].get("role", default_role) == "feature"]

    def _set_aside(self, names: Sequence[str], reason: str) -> None:
        """Give `reason` to each of `names` that has no role yet. Levels are still described."""
        for column in (self.columns[name] for name in names if "role" not in self.columns[name]):
            has_levels = column["type"] in (*CATEGORICAL_TYPES, "ordinal")
            column |= {"role": "describe" if has_levels else "unused", "reason": reason}

    def _build_column(self, name: str) -> ColumnSchema:
        column, statistics = self.columns[name], self.statistics.columns[name]
        kind, role = column["type"], column["role"]
        if role == "unused":
            return ColumnSchema(name, kind, role, column.get("reason"))
        if column.get("scale") == "log" and kind not in ("number", "duration"):
            raise NervuraError(NOT_SCALABLE(column=name, type=kind))
        is_tick_box = kind == "flag" and column.get("is_tick_box", False)
        if role == "describe":
            return ColumnSchema(name, kind, role, column.get("reason"), is_tick_box=is_tick_box)
        fields: ColumnSettings = {}
        if kind in CATEGORICAL_TYPES and not is_tick_box:
            fields["levels"] = self._list_levels(kind, statistics)
        elif kind == "ordinal":
            fields["levels"] = _order_levels(statistics, column)
        elif kind in NUMERIC_TYPES:
            if not statistics.is_numeric:  # The user has declared text to be numbers.
                statistics = ColumnStatistics(pl.Series(name, to_float_array(self.frame[name])))
            fields = _describe_numbers(statistics, column)
        weight = float(column.get("weight", 1))
        return ColumnSchema(name, kind, is_tick_box=is_tick_box, weight=weight, **fields)

    def _list_levels(self, kind: str, statistics: ColumnStatistics) -> tuple[str, ...]:
        name, levels = statistics.name, statistics.levels
        if kind == "flag" and len(levels) != 2:
            raise NervuraError(NOT_A_FLAG(column=name, example={name: "category"}))
        return tuple(levels.filter(pl.col("count") >= self.settings.min_level_count)["label"])


def _order_levels(statistics: ColumnStatistics, column: ColumnSettings) -> tuple[str, ...]:
    if column.get("levels"):
        return tuple(column["levels"])
    labels = statistics.levels["label"]
    if len(labels) and not (numbers := labels.cast(pl.Float64, strict=False)).has_nulls():
        return tuple(labels.gather(numbers.arg_sort()))
    if scale := find_answer_scale(labels.to_list()):
        return scale
    example = {statistics.name: "ordinal:low,medium,high"}
    raise NervuraError(UNKNOWN_LEVEL_ORDER(column=statistics.name, example=example))


def _describe_numbers(statistics: ColumnStatistics, column: ColumnSettings) -> ColumnSettings:
    """Return the scale and the range of a number or a duration."""
    numbers, scale, linear_width = statistics.numbers, column.get("scale"), 0.0
    if scale != "linear":
        linear_width = float(column.get("linear_width", 0)) or choose_linear_width(
            statistics, is_required=scale == "log"
        )
    return {
        "scale": "log" if linear_width else "linear",
        "linear_width": linear_width,
        "range": (
            float(_ROUND_DOWN.create_decimal(repr(numbers.minimum))),
            float(_ROUND_UP.create_decimal(repr(numbers.maximum))),
        ),
        "is_integer": numbers.is_integer,
        "is_percent": column.get("is_percent", False),
    }
