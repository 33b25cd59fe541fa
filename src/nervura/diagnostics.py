"""Diagnostics: warnings and errors as data, which each front end formats in its own terms."""

import ast
import shlex
import string
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self, override

MAX_QUOTED_LENGTH = 40
_CELL_FIELDS = ("cell", "cells")

type OptionFormatter = Callable[[str, object], str]
"""Formats an option from its Python name and its value, which is None for the name alone."""


def format_parameter(name: str, value: object = None) -> str:
    """Format an option as a Python keyword argument.

    >>> format_parameter("header_line", 0)
    'header_line=0'
    """
    return name if value is None else f"{name}={value!r}"


def format_flag(name: str, value: object = None) -> str:
    """Format an option as a command-line flag, with its value quoted for a POSIX shell.

    >>> format_flag("header_line", 0), format_flag("countries_only", True)
    ('--header-line 0', '--countries-only')
    """
    flag = "--" + name.replace("_", "-")
    return flag if value is None or value is True else f"{flag} {shlex.quote(str(value))}"


def quote_value(value: object) -> str:
    """Return `value` in double quotes, on one line, truncated to `MAX_QUOTED_LENGTH`."""
    text = " ".join(str(value).split())
    return f'"{text[:MAX_QUOTED_LENGTH]}{"..." * (len(text) > MAX_QUOTED_LENGTH)}"'


@dataclass(frozen=True)
class DiagnosticCode:
    """The identifier and message template of one kind of diagnostic. Call it to create one.

    The template is a `str.format` string over the diagnostic's fields and `values`, with these
    additions:

    - `{@name}` is the option with that Python name. `{@name=0}` gives it a literal value, and
      `{@name=cell}` the value of a field. `{option}` is the diagnostic's own option.
    - `{column}`, `{cell}`, `{cells}` and `{field!q}` are quoted. A list is joined with commas.
    - `{location}` is the line or row number, followed by the cell if there is one.
    - `{count:row|rows}` is the number followed by the singular or plural form.

    >>> code = DiagnosticCode("bad-cell", "Not a number ({location}). Pass {@missing=cell}.")
    >>> print(code(row=4, cell="n/d"))
    Not a number (row 4, "n/d"). Pass missing='n/d'.
    >>> print(code(row=4, cell="n/d").omit_cells().format(format_flag))
    Not a number (row 4). Pass --missing.
    """

    name: str
    template: str = field(repr=False)

    def __call__(
        self,
        *,
        column: str | None = None,
        row: int | None = None,
        line: int | None = None,
        option: str | None = None,
        **values: Any,
    ) -> Diagnostic:
        """Create a diagnostic. `option` defaults to the first one that the template names."""
        fields = (name or "" for _, name, _, _ in string.Formatter().parse(self.template))
        options = (name[1:].partition("=")[0] for name in fields if name.startswith("@"))
        return Diagnostic(self, column, row, option or next(options, None), values, line)


@dataclass(frozen=True)
class Diagnostic:
    """One finding about the input, independent of the front end that shows it.

    Attributes
    ----------
    code : DiagnosticCode
        The kind of finding. `code.name` is its identifier.
    column : str or None
        The name of the affected column.
    row : int or None
        The number, from 1, of the first affected data row.
    option : str or None
        The Python name of the option that resolves the finding.
    values : mapping
        The template's other fields. `cell` and `cells` hold all values taken from the table's
        rows, and `count` is the number of occurrences.
    line : int or None
        The number, from 1, of the first affected line of the file.
    """

    code: DiagnosticCode
    column: str | None = None
    row: int | None = None
    option: str | None = None
    values: Mapping[str, Any] = field(default_factory=dict)
    line: int | None = None

    def format(self, format_option: OptionFormatter = format_parameter) -> str:
        """Return the message, with each option formatted by `format_option`."""
        return _MessageFormatter(self, format_option).format(self.code.template)

    def omit_cells(self) -> Self:
        """Return a copy that holds no value from the table's rows."""
        values = {name: value for name, value in self.values.items() if name not in _CELL_FIELDS}
        return replace(self, values=values)

    def __str__(self) -> str:
        return self.format()


def merge_diagnostics(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    """Merge diagnostics by code and column, keeping the first of each and summing `count`."""
    merged: dict[tuple[DiagnosticCode, str | None], Diagnostic] = {}
    for diagnostic in diagnostics:
        key = diagnostic.code, diagnostic.column
        if (first := merged.get(key)) is None:
            merged[key] = diagnostic
        elif "count" in first.values:
            count = first.values["count"] + diagnostic.values["count"]
            merged[key] = replace(first, values={**first.values, "count": count})
    return list(merged.values())


class _MessageFormatter(string.Formatter):
    """Implements the template syntax of `DiagnosticCode` for one diagnostic."""

    def __init__(self, diagnostic: Diagnostic, format_option: OptionFormatter) -> None:
        self._diagnostic = diagnostic
        self._format_option = format_option
        self._fields = {
            **dict.fromkeys(_CELL_FIELDS),
            **diagnostic.values,
            "column": diagnostic.column,
            "row": diagnostic.row,
            "line": diagnostic.line,
        }

    @override
    def get_field(
        self, field_name: str, args: Sequence[Any], kwargs: Mapping[str, Any]
    ) -> tuple[Any, str]:
        return self._resolve_field(field_name), field_name

    @override
    def convert_field(self, value: Any, conversion: str | None) -> Any:
        if conversion == "q":
            return ", ".join(map(quote_value, value if isinstance(value, list) else [value]))
        return super().convert_field(value, conversion)

    @override
    def format_field(self, value: Any, format_spec: str) -> str:
        if "|" in format_spec:
            singular, plural = format_spec.split("|")
            return f"{value:,} {singular if value == 1 else plural}"
        if isinstance(value, list):
            return ", ".join(format(item, format_spec) for item in value)
        return format(value, format_spec)

    def _resolve_field(self, name: str) -> Any:
        if name.startswith("@"):
            option, _, argument = name[1:].partition("=")
            return self._format_option(option, self._evaluate_argument(argument))
        match name:
            case "option":
                return self._format_option(self._diagnostic.option or "", None)
            case "column":
                return f'"{self._diagnostic.column}"'
            case "location":
                return self._format_location()
            case "cell" | "cells":
                cells = self._fields[name]
                return "[omitted]" if cells is None else self.convert_field(cells, "q")
            case _:
                return self._fields[name]

    def _evaluate_argument(self, argument: str) -> object:
        if argument in self._fields:
            return self._fields[argument]
        return ast.literal_eval(argument) if argument else None

    def _format_location(self) -> str:
        line, row, cell = self._diagnostic.line, self._diagnostic.row, self._fields["cell"]
        position = f"row {row}" if line is None else f"line {line}"
        return position if cell is None else f"{position}, {quote_value(cell)}"
