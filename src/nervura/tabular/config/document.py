"""The text of config.toml, and its parsed content."""

import contextlib
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomli_w

from nervura.errors import NervuraError
from nervura.features.schema import TableSchema, check_schema_dict
from nervura.io.text import read_text

_DERIVED_KEYS = ("range", "is_integer")
"""The settings of a column that every run computes from its table."""
_HEADER = """\
# The decisions of a nervura run. Edit them, then pass this file as --config.
# A key that you delete is decided again. Comments are not kept.

"""
_SCHEMA_COMMENT = """
# type: number, flag, ordinal, category, date, duration, identifier, name or text
# role: feature, describe or unused. A feature can have a weight, and a scale: log or linear.
"""


@dataclass(frozen=True)
class Config:
    """The content of a configuration file."""

    path: Path
    text: str
    options: dict[str, Any]  # By the parameter names of `map_table` or `train_table`.
    schema: dict[str, Any]
    group_count: int | None
    group_names: dict[str, str]  # By automatic name.

    @property
    def with_rows(self) -> bool:
        """Whether a report may show individual rows."""
        return self.options.get("with_rows", True) is True

    def is_stored_at(self, path: Path) -> bool:
        """Return whether `path` has this content, so that replacing it loses no decision."""
        with contextlib.suppress(NervuraError):  # It is not text.
            return path.is_file() and read_text(path) == self.text
        return False


def read_config(path: str | Path) -> Config:
    """Parse a configuration file, and validate its structure."""
    path = Path(path).expanduser()
    text = read_text(path)
    try:
        document = tomllib.loads(text)
        _check_table("The file", document, ("options", "schema", "groups"))
        options, schema, groups = (document.get(key, {}) for key in ("options", "schema", "groups"))
        _check_table("[options]", options)
        _check_table("[groups]", groups, ("count", "names"))
        _check_table("[groups.names]", names := groups.get("names", {}))
        check_schema_dict(schema)
        for automatic_name, name in names.items():
            if not (isinstance(name, str) and name.strip()):
                raise NervuraError(f'The name of group "{automatic_name}" must be non-empty text.')
    except (tomllib.TOMLDecodeError, NervuraError) as error:
        raise NervuraError(f'"{path}" is not a valid configuration. {error}') from None
    return Config(path, text, options, schema, groups.get("count"), names)


def _check_table(subject: str, table: Any, keys: tuple[str, ...] | None = None) -> None:
    if not isinstance(table, dict):
        raise NervuraError(f"{subject} must be a table of keys and values.")
    if keys and (unknown := [key for key in table if key not in keys]):
        raise NervuraError(f'{subject} has the key "{unknown[0]}"; expected {", ".join(keys)}.')


def format_config(options: Mapping[str, Any], schema: TableSchema) -> str:
    """Return the tables `[options]` and `[schema]`, without what is derived from the rows."""
    settings = schema.to_dict()
    for column in settings["columns"].values():
        for key in (*_DERIVED_KEYS, *["levels"] * (column["type"] != "ordinal")):
            column.pop(key, None)
    option_text = tomli_w.dumps({"options": options})
    return _HEADER + option_text + _SCHEMA_COMMENT + tomli_w.dumps({"schema": settings})


def format_groups(count: int | None, names: Mapping[str, str]) -> str:
    """Return the table `[groups]`. A `count` of None is selected by each run."""
    count_line = "# count = 4" if count is None else f"count = {count}"
    return (
        f"\n[groups]\n{count_line}\n\n# To rename a group, change the text on the right.\n"
        f"[groups.names]\n{tomli_w.dumps(names)}"
    )
