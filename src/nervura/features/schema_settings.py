"""The user's decisions about a table's columns, resolved from the parameters of `TableEncoder`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from nervura.diagnostics import DiagnosticCode
from nervura.errors import NervuraError
from nervura.features.column_names import find_columns, normalize_name, to_list
from nervura.features.schema import (
    CATEGORICAL_TYPES,
    COLUMN_TYPES,
    NUMERIC_TYPES,
    ColumnSettings,
    TableSchema,
    check_schema_dict,
)
from nervura.training.constraints import Options, Real

if TYPE_CHECKING:
    from nervura.features.table_encoder import TableEncoder

INVALID_COLUMN_SETTING = DiagnosticCode(
    "invalid-column-setting", "{option} has {value!q} for column {column}; expected {expected}."
)
CONFLICTING_COLUMN_SETTINGS = DiagnosticCode(
    "conflicting-column-settings",
    "Column {column} is ignored or is the target, so it cannot be in {option}.",
)


@dataclass(frozen=True)
class SchemaSettings:
    """What the user has decided. All column names are those of the table."""

    columns: dict[str, ColumnSettings]  # For each column that is not ignored, in table order.
    is_selection_complete: bool  # Whether only the columns with a given role can be features.
    name_column: str | None
    date_columns: tuple[str, ...]
    date_format: str | None
    categories: str
    date_parts: str
    min_level_count: int


def resolve_settings(encoder: TableEncoder, column_names: list[str]) -> SchemaSettings:
    """Combine `encoder.schema` with the other parameters, which override it."""
    ignored = set(find_columns(to_list(encoder.ignore), column_names))
    schema = get_schema_dict(encoder.schema)
    columns: dict[str, ColumnSettings] = {name: {} for name in column_names}
    for name, settings in schema.get("columns", {}).items():
        if name in columns or settings.get("role") not in ("unused", "describe"):
            for match in find_columns([name], column_names):
                columns[match] = dict(settings)
    for option, pattern, changes in _list_changes(encoder):
        for name in find_columns([pattern], column_names):
            if name in ignored:
                raise NervuraError(CONFLICTING_COLUMN_SETTINGS(column=name, option=option))
            _apply_changes(columns[name], changes)
    if used := set(find_columns(to_list(encoder.use), column_names)):
        weighted = find_columns(encoder.weights or (), column_names)
        for name in columns.keys() - used - set(weighted):
            if columns[name].get("role") == "feature":
                del columns[name]["role"]
    columns = {name: settings for name, settings in columns.items() if name not in ignored}

    def find_identifying_columns(given: str | None, stored: Any) -> list[str]:
        if given is not None:
            return find_columns([given], list(columns))[:1]
        names = to_list(stored)
        is_valid = all(
            name in columns and columns[name].get("role", "unused") == "unused" for name in names
        )
        return names if is_valid else []

    name_columns = find_identifying_columns(encoder.name, schema.get("name_column"))
    return SchemaSettings(
        columns,
        is_selection_complete=bool(used),
        name_column=next(iter(name_columns), None),
        date_columns=tuple(find_identifying_columns(encoder.date, schema.get("date_columns"))),
        date_format=encoder.date_format or schema.get("date_format"),
        categories=encoder.categories,
        date_parts=encoder.date_parts,
        min_level_count=encoder.min_level_count,
    )


def get_schema_dict(schema: TableSchema | Mapping[str, Any] | None) -> Mapping[str, Any]:
    """Return the `schema` parameter as a validated dict."""
    values = schema.to_dict() if isinstance(schema, TableSchema) else schema or {}
    check_schema_dict(values)
    return values


def get_given_types(encoder: TableEncoder) -> dict[str, str]:
    """Return the types that `encoder` is given, by normalized column name or list of names."""
    columns = get_schema_dict(encoder.schema).get("columns", {})
    types = {
        name: settings["type"]
        for name, settings in columns.items()
        if "type" in settings and settings.get("role") != "unused"
    }
    types |= {name: _parse_type(name, kind)["type"] for name, kind in (encoder.types or {}).items()}
    return {normalize_name(name): kind for name, kind in types.items()}


def _list_changes(encoder: TableEncoder) -> Iterator[tuple[str, str, ColumnSettings]]:
    """Yield each parameter's name, column pattern and settings, in increasing precedence."""
    for name, kind in (encoder.types or {}).items():
        changes = _parse_type(name, kind)
        is_restored = changes["type"] in NUMERIC_TYPES or (
            changes["type"] in CATEGORICAL_TYPES and encoder.categories != "show"
        )
        yield "types", name, changes | {"role": "feature" if is_restored else None}
    for name, scale in (encoder.scales or {}).items():
        _check_setting("scales", name, scale, Options("log", "linear"))
        yield "scales", name, {"scale": scale, "role": "feature"}
    for name in to_list(encoder.use):
        yield "use", name, {"role": "feature"}
    for name, weight in (encoder.weights or {}).items():
        _check_setting("weights", name, weight, Real(0, 1e6))
        yield "weights", name, {"weight": weight, "role": "feature" if weight else "describe"}
    for name in to_list(encoder.describe):
        yield "describe", name, {"role": "describe"}


def _apply_changes(settings: ColumnSettings, changes: ColumnSettings) -> None:
    """Update `settings` in place, dropping what `changes` outdates. A None role is left open."""
    if changes.get("type", settings.get("type")) != settings.get("type"):
        settings.clear()
    elif "type" not in changes and settings.get("type") in ("date", "identifier", "name"):
        del settings["type"]
    settings.pop("reason", None)
    settings |= changes
    if settings["role"] is None:
        del settings["role"]


def _parse_type(name: str, kind: Any) -> ColumnSettings:
    """Parse a type's name, "ordinal:LOWEST,...,HIGHEST", or a list of ordered levels."""
    if isinstance(kind, str) and kind.startswith("ordinal:"):
        levels = [level.strip() for level in kind.removeprefix("ordinal:").split(",")]
    elif isinstance(kind, list | tuple):
        levels = list(map(str, kind))
    else:
        _check_setting("types", name, kind, Options(*COLUMN_TYPES))
        return {"type": kind}
    if len(levels) < 2 or len(set(map(normalize_name, levels)) - {""}) < len(levels):
        expected = "two or more distinct levels"
        raise NervuraError(
            INVALID_COLUMN_SETTING(option="types", column=name, value=kind, expected=expected)
        )
    return {"type": "ordinal", "levels": levels}


def _check_setting(option: str, name: str, value: Any, constraint: Options | Real) -> None:
    if not constraint.accepts(value):
        raise NervuraError(
            INVALID_COLUMN_SETTING(
                option=option, column=name, value=str(value), expected=str(constraint)
            )
        )
