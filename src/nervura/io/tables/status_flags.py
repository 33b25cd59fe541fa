"""Removal of the status flags that statistical offices attach to numbers, as in `1229 p`."""

import re

import polars as pl

from nervura.diagnostics import Diagnostic, DiagnosticCode
from nervura.features.column_names import normalize_name
from nervura.io.tables.options import ReadOptions
from nervura.io.tables.records import Body

EUROSTAT_HEADER_PATTERN = r"(?i)[\w,]+\\(?:time|time_period|geo)\b"
"""The first header cell of a Eurostat file, such as `unit,geo\\time`."""

_VALUE = r"^(:|-?[0-9][0-9.,]*)"
# Other files use letters for units too, so only provisional, estimated, revised and forecast count.
FLAGGED_VALUE_PATTERN = (
    _VALUE + r"(?: [perf]{1,2}| ?\([a-z]\)| ?\[[a-z]\]| ?[*†‡]+)$|^(:)(?: \w+)?$"
)
_EUROSTAT_VALUE_PATTERN = _VALUE + r" ?[a-z]{0,4}(?:[@|][A-Z])?$"

REMOVED_FLAGS = DiagnosticCode(
    "removed-flags",
    "{count:number has|numbers have} a status flag, such as p for provisional, and the flag is not "
    "used (first: {location}). To keep a column as text, pass {@text}.",
)


def remove_status_flags(
    body: Body, names: list[str], is_numeric: list[bool], options: ReadOptions
) -> list[Diagnostic]:
    """Remove the flags from the numeric columns of `body` in place, and make `:` null."""
    is_eurostat = re.match(EUROSTAT_HEADER_PATTERN, names[0]) is not None
    pattern = _EUROSTAT_VALUE_PATTERN if is_eurostat else FLAGGED_VALUE_PATTERN
    text_columns = options.resolve_text_columns(names)
    columns, flagged_cells, flag_count = body.cells.get_columns(), [], 0
    candidates = {
        index: column
        for index, column in enumerate(columns)
        if (index > 0 if is_eurostat else is_numeric[index])
        and column.dtype == pl.String
        and normalize_name(names[index]) not in text_columns
    }
    if not (candidates and pl.concat(candidates.values()).str.contains("[ :(*†‡a-z\\[]").any()):
        return []
    for index, column in candidates.items():
        if not column.str.contains(pattern).any():
            continue
        values = column.str.replace(pattern, "${1}${2}").replace(":", None)
        if len(rows := (values != column).arg_true()):
            if not is_eurostat and len(rows) == values.count():
                continue  # A suffix that every cell has is a unit or part of a label.
            flagged_cells.append((rows[0], column[rows[0]]))
            flag_count += len(rows)
        columns[index] = values
    body.cells = pl.DataFrame(columns)
    if not flagged_cells:
        return []
    row, cell = min(flagged_cells)
    return [REMOVED_FLAGS(line=int(body.lines[row]), cell=cell, count=flag_count)]
