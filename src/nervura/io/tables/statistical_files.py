"""The reader for Stata, SPSS and SAS files, through pyreadstat."""

import io
from pathlib import Path
from typing import Any

import polars as pl

from nervura.diagnostics import DiagnosticCode
from nervura.errors import NervuraError, import_extra
from nervura.io.sources import ByteSource
from nervura.io.tables.options import ReadOptions
from nervura.io.tables.table import Table, check_column_count

UNUSED_VALUE_LABELS = DiagnosticCode(
    "unused-value-labels",
    "Column {column} has labels for only some of its values ({cells}), so it is read as numbers. "
    "If a code means that there is no answer, pass it to {@missing}.",
)


def read_statistical_file(source: ByteSource, format_name: str, options: ReadOptions) -> Table:
    """Read a file with its value labels. `format_name` is dta, sav, por, sas7bdat or xport."""
    frame, metadata = _call_reader(format_name, source, options)
    labels = metadata.variable_value_labels
    if format_name == "sas7bdat" and (catalog := _find_sas_catalog(source)):
        formats = _call_reader("sas7bcat", catalog, options)[1].value_labels
        labels = {name: formats.get(key) for name, key in metadata.variable_to_label.items()}
    check_column_count(frame.width)
    table = Table(metadata={"format": format_name})
    for name in frame.columns:
        if labels.get(name):
            is_ordinal = metadata.variable_measure.get(name) == "ordinal"
            column = _apply_labels(frame[name], labels[name], is_ordinal, options, table)
            frame = frame.with_columns(column)
    table.frame = frame
    return table


def _call_reader(
    format_name: str, source: ByteSource, options: ReadOptions
) -> tuple[pl.DataFrame, Any]:
    """Return a file's frame and metadata. A child process reads it, since damage can crash that."""
    from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

    read_file = getattr(import_extra("pyreadstat", "stats"), f"read_{format_name}")
    file = source.absolute() if isinstance(source, Path) else io.BytesIO(source)
    arguments = {"encoding": options.encoding} if options.encoding and format_name != "por" else {}
    try:
        with ProcessPoolExecutor(1, env={"PYTHONFAULTHANDLER": ""}) as executor:
            frame, metadata = executor.submit(
                read_file, file, output_format="polars", **arguments
            ).result()
    except Exception as error:  # On damaged files, pyreadstat raises many built-in types too.
        has_crashed = isinstance(error, BrokenProcessPool)
        cause = "damaged, or too large for memory" if has_crashed else str(error).partition("\n")[0]
        raise NervuraError(
            f"The {format_name} file cannot be read ({cause}). Save it again, or export it as CSV."
        ) from None
    return frame, metadata


def _find_sas_catalog(source: ByteSource) -> Path | None:
    """Return the catalog next to a SAS file, which is where SAS stores value labels."""
    if not isinstance(source, Path):
        return None
    paths = source.with_suffix(".sas7bcat"), source.with_name("formats.sas7bcat")
    return next(filter(Path.is_file, paths), None)


def _apply_labels(
    column: pl.Series, labels: dict[Any, str], is_ordinal: bool, options: ReadOptions, table: Table
) -> pl.Series:
    """Replace codes with labels if every value has one. Otherwise report any to `table`."""
    names = {code: str(code).removesuffix(".0") for code in column.drop_nulls().unique().sort()}
    codes = [code for code, name in names.items() if name not in options.missing and code != ""]
    labelled = {code: labels[code] for code in codes if code in labels}
    if labelled and len(labelled) == len(codes):
        # Unused labels are levels too, so that every file of a survey has the same scale.
        ordered = [
            labels[code] for code in sorted(filter(lambda c: not isinstance(c, str), labels))
        ]
        levels = dict.fromkeys([*ordered, *labelled.values()])
        text = column.replace_strict(labelled, default=None, return_dtype=pl.String)
        return text.cast(pl.Enum(list(levels)) if is_ordinal else pl.Categorical)
    if labelled:
        cells = [f"{names[code]} = {label}" for code, label in labelled.items()]
        table.diagnostics.append(UNUSED_VALUE_LABELS(column=column.name, cells=cells[-5:]))
    return column
