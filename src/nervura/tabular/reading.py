"""Read options for a training table, and for the tables that its model is applied to."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from nervura.errors import NervuraError
from nervura.features.column_names import find_columns, to_list
from nervura.features.columns import NumberColumn
from nervura.features.schema import TableSchema
from nervura.features.schema_settings import get_given_types
from nervura.features.statistics import TableStatistics
from nervura.features.table_encoder import TableEncoder
from nervura.io.sources import resolve_source
from nervura.io.tables import ReadOptions, Table, open_table
from nervura.io.tables.chunks import read_provisionally, split_into_chunks
from nervura.io.tables.formats import detect_format

_FILE_OPTIONS = ("encoding", "delimiter", "header_line", "sheet")


def add_text_columns(options: ReadOptions, encoder: TableEncoder) -> ReadOptions:
    """Return `options` with the types that the encoder's parameters give to columns."""
    non_features = (*to_list(encoder.ignore), *to_list(encoder.name), *to_list(encoder.date))
    types = get_given_types(encoder)
    numeric_columns = [name for name, kind in types.items() if kind in ("number", "duration")]
    text_columns = [name for name in types if name not in numeric_columns]
    return replace(
        options, text=(*options.text, *non_features, *text_columns), numeric_columns=numeric_columns
    )


def read_training_table(path_or_frame: Any, options: ReadOptions, encoder: TableEncoder) -> Table:
    """Read the whole table that `encoder` will be fitted on."""
    table = open_table(path_or_frame, add_text_columns(options, encoder))
    find_columns(options.text, table.frame.columns)  # Raises for an unknown column.
    return table


def fit_encoder(
    encoder: TableEncoder, table: Table, statistics: TableStatistics | None = None
) -> TableEncoder:
    """Fit `encoder` in place. If `table` is a sample, `statistics` covers all rows."""
    encoder.fit(table.frame, statistics=statistics or table.compute_statistics())
    if encoder.schema is not None:  # The given one may list levels that the model must not store.
        encoder.schema = encoder.schema_
    return encoder


def derive_model_options(options: ReadOptions, table: Table, encoder: TableEncoder) -> ReadOptions:
    """Return the read options to store in a model that was fitted on `table`.

    They record the decimal mark and each column's type, which a file of a few rows cannot show.
    """
    numeric_columns = [
        column.name
        for column in encoder.columns_
        if isinstance(column, NumberColumn) and not column.levels
    ]
    text_columns = [
        column.name
        for column in table.frame
        if column.dtype == pl.String or column.name not in encoder.schema_
    ]
    return replace(
        options,
        decimal=None,
        default_decimal=table.metadata.get("decimal"),
        text=tuple(text_columns),
        numeric_columns=tuple(numeric_columns),
    )


def override_options(
    stored: ReadOptions, schema: TableSchema, overrides: dict[str, Any], path_or_frame: Any
) -> ReadOptions:
    """Return the options to read a new table with, for a model that has `stored` and `schema`.

    `overrides` replace the model's options, except that missing-value markers are appended. The
    training file's encoding, delimiter, header line and sheet apply only if the file needs them.
    """
    missing = (*stored.missing, *to_list(overrides.get("missing")))
    trained = replace(replace(stored, **overrides), missing=missing, schema=schema)
    inherited = [n for n in _FILE_OPTIONS if n not in overrides and getattr(stored, n) is not None]
    cleared: dict[str, Any] = dict.fromkeys(inherited)
    detected = replace(trained, **cleared)
    is_file = isinstance(path_or_frame, str | Path) and Path(path_or_frame).expanduser().is_file()
    if not (inherited and is_file):  # A pipe cannot be read twice.
        return detected
    encoding = detected.encoding
    if "encoding" in inherited and not _is_unicode(path_or_frame, detected):
        encoding = trained.encoding  # The detection of any other encoding is a guess.
    with_sheet = replace(detected, encoding=encoding, sheet=trained.sheet)
    candidates = [with_sheet, replace(trained, encoding=encoding), detected]
    names = stored.numeric_columns or [c.name for c in schema.columns if c.role == "feature"]
    matches = (options for options in candidates if _has_columns(path_or_frame, options, names))
    return next(matches, detected)


def _is_unicode(path: Any, options: ReadOptions) -> bool:
    try:
        return detect_format(resolve_source(path), path, options).encoding.startswith("utf")
    except NervuraError:
        return False


def _has_columns(path: Any, options: ReadOptions, names: Sequence[str]) -> bool:
    """Return whether reading the start of the file with `options` gives the columns `names`."""
    try:
        chunks = split_into_chunks(path, options, force=True)
        provisional = replace(options, is_provisional=True)
        table = read_provisionally(chunks[0]) if chunks else open_table(path, provisional)
        find_columns(names, table.frame.columns)
    except NervuraError:
        return False
    return True


def get_source_name(path_or_frame: Any) -> str:
    """Return the file name, or "table" for a frame or standard input."""
    is_file = isinstance(path_or_frame, str | Path) and str(path_or_frame) != "-"
    return Path(path_or_frame).name.encode(errors="replace").decode() if is_file else "table"
