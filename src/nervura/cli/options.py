"""The options that several commands share, and the flag for each Python parameter."""

import contextlib
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from nervura.diagnostics import format_flag
from nervura.errors import NervuraError

READING_PANEL, SELECTION_PANEL = "Reading the file", "Columns and rows"

_FLAG_NAMES = {
    "random_state": "seed",
    "n_epochs": "epochs",
    "n_segments": "segments",
    "types": "type",
    "scales": "scale",
    "weights": "weight",
}
"""The Python parameters whose flags have another name."""
_DELIMITER_ALIASES = {"tab": "\t", "\\t": "\t", "space": " "}


def format_cli_option(name: str, value: object = None) -> str:
    """Format a Python parameter and its optional value as the corresponding flag.

    >>> format_cli_option("random_state"), format_cli_option("header_line", 0)
    ('--seed', '--header-line 0')
    """
    flag_name = _FLAG_NAMES.get(name, name)
    if isinstance(value, dict):
        return " ".join(format_flag(flag_name, f"{key}={item}") for key, item in value.items())
    return format_flag(flag_name, value)


def declare_option(panel: str, help: str, *flags: str, metavar: str | None = None) -> Any:
    """Declare an option that the help lists in `panel`."""
    return typer.Option(
        *flags, help=help, metavar=metavar, rich_help_panel=panel, show_default=False
    )


def apply_config[Options](options: Options, path: Path | None, context: typer.Context) -> Options:
    """Complete `options` from the file at `path`, if any. Given flags override it."""
    from nervura.tabular.config.document import read_config
    from nervura.tabular.config.settings import merge_config

    if path is None:
        return options
    keywords = {flag: name for name, flag in _FLAG_NAMES.items()} | {"output_format": "format"}
    given = [
        keywords.get(name, name)
        for name in context.params
        if (source := context.get_parameter_source(name)) and source.name == "COMMANDLINE"
    ]
    return merge_config(options, read_config(path), given)


def collect_read_options(context: typer.Context) -> dict[str, Any]:
    """Return the options of `read_table` that were passed to the current command."""
    names = "encoding", "delimiter", "decimal", "header_line", "sheet", "missing", "text"
    options = {
        name: value for name in names if (value := context.params.get(name)) not in (None, ())
    }
    if "delimiter" in options:
        options["delimiter"] = _DELIMITER_ALIASES.get(options["delimiter"], options["delimiter"])
    return options


def collect_column_options(context: typer.Context) -> dict[str, Any]:
    """Return the parameters of `TableEncoder` that --type, --scale, --weight and --describe set."""
    parameters: dict[str, Any] = {}
    for name in "types", "scales", "weights":
        if assignments := context.params.get(name):
            parameters[name] = dict(_parse_assignment(name, text) for text in assignments)
    if described := context.params.get("describe"):
        parameters["describe"] = list(described)
    return parameters


def _parse_assignment(option: str, text: str) -> tuple[str, Any]:
    """Split COL=VALUE at the last "=" that is not inside an ordinal's list of levels."""
    separator = text.find("=ordinal:") if "=ordinal:" in text else text.rfind("=")
    column, value = text[:separator].strip(), text[separator + 1 :].strip()
    if separator < 0 or not column:
        raise NervuraError(f'{format_cli_option(option)} must be COL=VALUE, not "{text}".')
    if option == "weights":
        with contextlib.suppress(ValueError):  # The encoder reports a weight that is no number.
            return column, float(value)
    return column, value


# Typer does not resolve `type` statements, so these aliases are plain assignments.
TablePath = Annotated[
    str,
    typer.Argument(
        metavar="TABLE",
        help="CSV or other delimited text, a workbook, Parquet, ARFF, SOM_PAK data, a Stata, "
        "SPSS or SAS file, or a directory "
        "of texts or images; - for standard input.",
    ),
]
Encoding = Annotated[
    str | None, declare_option(READING_PANEL, "The text encoding, such as cp1252.", metavar="NAME")
]
Delimiter = Annotated[
    str | None,
    declare_option(READING_PANEL, 'The field delimiter, or "tab" or "space".', metavar="CHAR"),
]
Decimal = Annotated[
    str | None,
    declare_option(
        READING_PANEL, 'The decimal mark in numbers like 1.234: "." or ",".', metavar="MARK"
    ),
]
HeaderLine = Annotated[
    int | None,
    declare_option(READING_PANEL, "The line of the column names; 0 for none.", metavar="N"),
]
Sheet = Annotated[
    str | None,
    declare_option(READING_PANEL, "A workbook's sheet, by name or number.", metavar="NAME"),
]
MissingMarkers = Annotated[
    list[str] | None,
    declare_option(READING_PANEL, "Another missing-value marker. Repeatable.", metavar="TEXT"),
]
TextColumns = Annotated[
    list[str] | None,
    declare_option(READING_PANEL, "Read these columns as text.", "--text", metavar="COLS"),
]
UsedColumns = Annotated[
    list[str] | None, declare_option(SELECTION_PANEL, "Use only these columns.", metavar="COLS")
]
IgnoredColumns = Annotated[
    list[str] | None,
    declare_option(SELECTION_PANEL, "Exclude these columns from all output.", metavar="COLS"),
]
NameColumn = Annotated[
    str | None, declare_option(SELECTION_PANEL, "The column of row names.", "--name", metavar="COL")
]
ColumnTypes = Annotated[
    list[str] | None,
    declare_option(
        SELECTION_PANEL,
        "number, flag, ordinal, ordinal:LOW,...,HIGH, category, date, duration, identifier, name "
        "or text. Repeatable.",
        "--type",
        metavar="COL=KIND",
    ),
]
ColumnScales = Annotated[
    list[str] | None,
    declare_option(SELECTION_PANEL, "log or linear. Repeatable.", "--scale", metavar="COL=SCALE"),
]
ColumnWeights = Annotated[
    list[str] | None,
    declare_option(
        SELECTION_PANEL, "Use the column, multiplied by W. Repeatable.", "--weight", metavar="COL=W"
    ),
]
DescribedColumns = Annotated[
    list[str] | None,
    declare_option(
        SELECTION_PANEL, "Report these columns, but don't use them as features.", metavar="COLS"
    ),
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="A Dask cluster, to read and score the rows.")
]
ConfigPath = Annotated[
    Path | None,
    typer.Option(
        "--config", metavar="FILE", help="Start from this config.toml. Flags override it."
    ),
]
KeptColumns = Annotated[
    list[str] | None,
    typer.Option("--keep", metavar="COLS", help='Input columns to add to the results, or "all".'),
]
Format = Annotated[
    Literal["csv", "xlsx", "parquet"],
    typer.Option("--format", help="Also write the results in this format.", show_default=False),
]
Neighbors = Annotated[
    int | None,
    typer.Option(metavar="K", min=1, max=1000, help="Also write each row's K nearest rows."),
]
Force = Annotated[
    bool,
    typer.Option(
        "--force", help="Replace files that were edited or that this command didn't write."
    ),
]
NoRows = Annotated[
    bool,
    typer.Option("--no-rows", help="Keep individual rows out of the report, summary and model."),
]
Seed = Annotated[int, typer.Option(metavar="N", min=0, max=2**32 - 1, help="The random seed.")]
