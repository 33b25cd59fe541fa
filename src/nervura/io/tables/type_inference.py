"""Conversion of text columns to numbers, decided from whole columns."""

from collections import Counter
from collections.abc import Iterable

import polars as pl

from nervura.features.column_names import normalize_name
from nervura.features.durations import convert_to_seconds
from nervura.io.tables.cell_formats import TYPED_FORMATS, CellFormat, FormatChoice
from nervura.io.tables.cell_syntax import ColumnSurvey, ColumnSyntax
from nervura.io.tables.cells import MISSING_MARKERS, parse_numbers
from nervura.io.tables.options import ReadOptions
from nervura.io.tables.table import Table
from nervura.kernels.arrays import Ints


def infer_column_types(table: Table, options: ReadOptions, lines: Ints | None = None) -> None:
    """Convert the numeric text columns of `table.frame` in place, and missing markers to null.

    `lines` holds each row's line number in the file. Without it, diagnostics give row numbers.
    A chunk is converted by `options.cell_formats` or, until those are known, by its own evidence.
    """
    text_columns = options.resolve_text_columns(table.frame.columns)
    surveys = {}
    for column in table.frame.iter_columns():
        survey = ColumnSurvey(column, options, lines)
        if column.dtype == pl.String:
            _survey_text(survey, table, is_text=normalize_name(column.name) in text_columns)
        elif options.is_provisional and column.dtype.is_numeric():
            _survey_parsed_numbers(survey, table)
        else:
            continue
        surveys[column.name] = survey
    table.syntax = {name: survey.syntax for name, survey in surveys.items()}
    if options.cell_formats is None:
        choice = FormatChoice(table.syntax, options, table.metadata)
        table.cell_formats = choice.choose_formats()
        table.diagnostics += [] if options.is_provisional else choice.diagnostics
    else:
        table.cell_formats = dict(options.cell_formats)
    columns = [_convert_column(c, surveys.get(c.name), table, options) for c in table.frame]
    sentinels = _parse_sentinels(options.missing)
    table.frame = pl.DataFrame([_nullify_sentinels(column, sentinels) for column in columns])


def _survey_text(survey: ColumnSurvey, table: Table, *, is_text: bool) -> None:
    options, name = survey.options, survey.column.name
    is_decided = options.cell_formats is not None
    if not is_text:
        is_required = is_decided or options.is_numeric_column(name)
        survey.survey_numbers(options.get_known_column(name), is_required=is_required)
    if is_decided:
        return
    counts = survey.syntax.counts
    counts["text"], counts["string"] = int(survey.cells is None), 1
    may_be_text = (
        options.is_provisional or counts["invalid"] or counts["long-digits"] or counts["text"]
    )
    if may_be_text:
        survey.survey_levels()
    if may_be_text and survey.cells is not None and table.metadata.get("format") in TYPED_FORMATS:
        survey.survey_examples()


def _survey_parsed_numbers(survey: ColumnSurvey, table: Table) -> None:
    """Record the evidence of a numeric column, which other chunks may hold as text."""
    column, mark = survey.column, table.metadata.get("decimal")
    counts = Counter(value=column.count())
    if column.dtype.is_float() and counts["value"]:
        counts["not-alphanumeric"] = 1
        if mark and table.metadata["format"] == "text":
            key = "invalid," if mark == "." else "invalid."
            counts[key] = counts["value"]
            survey.syntax.locations[key] = survey.locate_cell(column.is_not_null().arg_true()[0])
    survey.syntax = ColumnSyntax(counts, survey.syntax.locations)


def _convert_column(
    column: pl.Series, survey: ColumnSurvey | None, table: Table, options: ReadOptions
) -> pl.Series:
    """Convert `column` by its format, and record in `table.declarations` what that hides."""
    name = column.name
    cell_format = table.cell_formats.get(name)
    if column.dtype == pl.Duration or (cell_format and cell_format.kind == "duration"):
        table.declarations[name] = {"type": "duration"}
        if column.dtype == pl.String:
            column = column.str.strip_chars()
        return column if column.dtype.is_numeric() else convert_to_seconds(column)
    if cell_format is None:
        return column
    if cell_format.kind == "text":
        is_parsed = column.dtype != pl.String and options.cell_formats is None
        return column if is_parsed else _clean_text(column.cast(pl.String), cell_format, options)
    if survey is None or survey.cells is None:
        return column
    if survey.syntax.counts["percent"] and cell_format.divisor == 1:
        table.declarations[name] = {"is_percent": True}
    return _parse_cells(survey.cells, cell_format)


def _parse_cells(cells: pl.Series, cell_format: CellFormat) -> pl.Series:
    if not cells.count():
        return cells.cast(pl.Float64)
    if cells.dtype == pl.String:
        cells = parse_numbers(cells, cell_format.decimal_mark or ".")
    return cells if cell_format.divisor == 1 else cells / cell_format.divisor


def _clean_text(column: pl.Series, cell_format: CellFormat, options: ReadOptions) -> pl.Series:
    """Strip whitespace, and replace the missing-value markers that are not levels with null."""
    cells = column.str.strip_chars()
    markers = [*(set(MISSING_MARKERS) - cell_format.literal_markers), *options.missing]
    return cells.set(cells.is_in(markers).fill_null(False), None)


def _parse_sentinels(markers: Iterable[str]) -> list[float]:
    text = pl.Series(list(markers), dtype=pl.String).str.replace(",", ".", literal=True)
    return text.cast(pl.Float64, strict=False).drop_nulls().to_list()


def _nullify_sentinels(column: pl.Series, sentinels: list[float]) -> pl.Series:
    """Replace numbers that equal a numeric marker, such as -999 or -999.0, with null."""
    if not sentinels or not column.dtype.is_numeric():
        return column
    return column.set(column.cast(pl.Float64).is_in(sentinels).fill_null(False), None)
