"""Conversion between `MapOptions` or `TrainOptions` and the `[options]` of config.toml."""

import dataclasses
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from nervura.errors import NervuraError
from nervura.features.column_names import to_list
from nervura.maps.som import SOM
from nervura.tabular.config.document import Config
from nervura.training.constraints import Boolean, InstanceOf, check_parameter

_KEYWORDS = {
    "group_count": "groups",
    "seed": "random_state",
    "som_parameters": "som",
    "patterns": "leave_out",
    "budget_seconds": "budget",
    "max_columns": "select",
    "max_components": "extract",
}
"""The fields whose public parameters have another name."""
_SCHEMA_KEYWORDS = (
    *("use", "name", "date", "date_format", "categories"),
    *("types", "scales", "weights", "describe", "schema"),
)
"""These are not written, because `[schema]` holds their outcome and they would override it."""
_SOURCE_KEYWORDS = ("date", "date_format", "types")
"""With `per`, these concern the input's columns, whereas `[schema]` describes their summary."""
_PART_FIELDS = {
    "read_options": ("encoding", "delimiter", "decimal", "header_line", "sheet", "missing", "text"),
    "encoder": ("ignore", *_SCHEMA_KEYWORDS),
    "row_filter": ("patterns", "countries_only"),
}
"""The public fields of the objects that the options contain."""
_ADDITIVE_KEYWORDS = ("ignore", "leave_out", "missing", "text", "keep")
"""A caller's list extends the file's. Replacing it would silently expose what the file hides."""


class _Setting(NamedTuple):
    part: str | None  # The field of the options that holds it, if any.
    field: str
    value: Any
    default: Any


def export_options(options: Any) -> dict[str, Any]:
    """Return the options that differ from their defaults, as TOML values by parameter name."""
    settings = _list_settings(options)
    is_summarized = "per" in settings and settings["per"].value is not None
    omitted = {*_SCHEMA_KEYWORDS, "groups"} - set(_SOURCE_KEYWORDS if is_summarized else ())
    values = {
        keyword: _convert_to_toml(setting.value)
        for keyword, setting in settings.items()
        if keyword not in omitted and not _is_default(setting)
    }
    # Naming a column also reads it as text, which the schema does not record.
    if names := [*to_list(settings["name"].value), *to_list(settings["date"].value)]:
        values["text"] = list(dict.fromkeys([*values.get("text", []), *names]))
    exported: dict[str, Any] = {}
    for keyword, value in values.items():
        table, _, key = keyword.rpartition(".")
        if value is not None:
            (exported.setdefault(table, {}) if table else exported)[key] = value
    return exported


def merge_config[Options](options: Options, config: Config, given: Collection[str] = ()) -> Options:
    """Complete `options` from `config`. Those that are `given` or not default take precedence."""
    settings = _list_settings(options)
    changes: dict[str | None, dict[str, Any]] = {None: {"config": config}}
    try:
        for keyword, value in _list_stored_values(config).items():
            if (setting := settings.get(keyword)) is None:
                raise NervuraError(f'"{keyword}" is not an option of this command.')
            _check_type(keyword, value, setting.default)
            if keyword in _ADDITIVE_KEYWORDS:
                value = list(dict.fromkeys([*to_list(value), *to_list(setting.value)]))
            elif keyword.removeprefix("som.") in given or not _is_default(setting):
                continue
            changes.setdefault(setting.part, {})[setting.field] = value
        merged: Options = _replace_fields(options, changes)
    except NervuraError as error:
        raise NervuraError(f'"{config.path}" is not a valid configuration. {error}') from None
    return merged


def _list_settings(options: Any) -> dict[str, _Setting]:
    """Return each setting by its parameter name. Those of the map are called "som.NAME"."""
    settings = {}
    for field in dataclasses.fields(options):
        name, value = field.name, getattr(options, field.name)
        if name == "som_parameters":
            for key, default in SOM().get_params().items():
                if key != "random_state":
                    settings[f"som.{key}"] = _Setting(name, key, value.get(key, default), default)
        elif name in _PART_FIELDS:
            defaults = type(value)()
            for key in _PART_FIELDS[name]:
                setting = _Setting(name, key, getattr(value, key), getattr(defaults, key))
                settings[_KEYWORDS.get(key, key)] = setting
        elif name != "config":
            settings[_KEYWORDS.get(name, name)] = _Setting(None, name, value, field.default)
    return settings


def _list_stored_values(config: Config) -> dict[str, Any]:
    values = dict(config.options)
    check_parameter("som", som := values.pop("som", {}), InstanceOf(dict))
    for key, value in som.items():
        values[f"som.{key}"] = tuple(value) if key == "shape" and isinstance(value, list) else value
    if config.schema:
        values["schema"] = config.schema
    if config.group_count is not None:
        values["groups"] = config.group_count
    return values


def _check_type(keyword: str, value: Any, default: Any) -> None:
    """Check the values that the options themselves accept without validation."""
    if isinstance(default, bool):
        check_parameter(keyword, value, Boolean())
    elif keyword in (*_ADDITIVE_KEYWORDS, "use", "describe"):
        for item in value if isinstance(value, list) else [value]:
            check_parameter(keyword, item, InstanceOf(str))


def _replace_fields(options: Any, changes: dict[str | None, dict[str, Any]]) -> Any:
    fields = changes.pop(None)
    for name, part_changes in changes.items():
        part = getattr(options, str(name))
        is_dict = isinstance(part, dict)
        fields[str(name)] = (
            part | part_changes if is_dict else dataclasses.replace(part, **part_changes)
        )
    return dataclasses.replace(options, **fields)


def _is_default(setting: _Setting) -> bool:
    if setting.value is None:
        return setting.default in (None, ())
    value = _convert_to_toml(setting.value)
    return value in ([], {}) or (value is not None and value == _convert_to_toml(setting.default))


def _convert_to_toml(value: Any) -> Any:
    """Return `value` as a TOML value, or None if it has no such form, as a function has none."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, dict):
        return {key: _convert_to_toml(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set):
        items = list(map(_convert_to_toml, value))
        return None if None in items else items
    return value if isinstance(value, str | int | float) else None
