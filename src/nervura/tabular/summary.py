"""The part of summary.json that all pipelines share, and its description in sentences."""

from typing import Any

from nervura import __version__
from nervura.diagnostics import OptionFormatter
from nervura.features.schema import REASONS
from nervura.features.table_encoder import TableEncoder
from nervura.io.tables import Table
from nervura.tabular.column_summary import summarize_columns
from nervura.tabular.formatting import format_count

type Summary = dict[str, Any]

_DELIMITER_NAMES = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
_MAX_UNUSED_LISTED = 4


def summarize_input(
    source_name: str,
    row_count: int,
    table: Table,
    encoder: TableEncoder,
    format_option: OptionFormatter,
) -> Summary:
    """Return the summary entries on how `table` was read and how its columns are used."""
    return {
        "generator": f"nervura {__version__}",
        "source": source_name,
        "rows": row_count,
        "reading": table.metadata,
        "warnings": [diagnostic.format(format_option) for diagnostic in table.diagnostics],
        "columns": summarize_columns(encoder, table.frame, format_option),
    }


def describe_source(summary: Summary) -> str:
    """Return one line with the row count, the file name and the detected file format."""
    metadata = summary["reading"]
    row_count = metadata.get("rows_summarized", summary["rows"])
    text = f"Read {format_count(row_count, 'row')} from {summary['source']}"
    if details := _list_format_details(metadata):
        text += f" ({', '.join(details)})"
    if excluded_count := metadata.get("rows_left_out"):
        text += f", after leaving out {excluded_count:,}"
    if per := metadata.get("per"):
        text += f", and summarized them as {summary['rows']:,}, one for each {per}"
    if sample_size := metadata.get("rows_sampled"):
        subject = "Medians" if "drift" in summary else "The map and the medians"
        text += f". {subject} come from a random {sample_size:,}; all rows were scored and counted"
    return text + "."


def _list_format_details(metadata: dict[str, Any]) -> list[str]:
    details = []
    if "sheet" in metadata:
        details.append(f'sheet "{metadata["sheet"]}"')
    if delimiter := metadata.get("delimiter"):
        details.append(_DELIMITER_NAMES.get(delimiter, f'"{delimiter}"'))
    if metadata.get("encoding", "utf_8") != "utf_8":
        details.append(metadata["encoding"])
    if metadata.get("decimal") == ",":
        details.append("decimal commas")
    if (header_line := metadata.get("header_line", 1)) != 1:
        details.append(f"header on line {header_line}" if header_line else "no header")
    return details


def describe_features(summary: Summary) -> str:
    """Return one line with the number of feature columns and the names of the unused ones."""
    used = [column for column in summary["columns"] if column["used"]]
    unused = [
        f"{column['name']} ({_describe_exclusion(column)})"
        for column in summary["columns"]
        if not column["used"]
    ]
    verb = "Learned from" if "target" in summary else "Compared them on"
    text = f"{verb} {format_count(len(used), 'column')}"
    if log_count := sum("log scale" in column["use"] for column in used):
        text += f", {log_count} of them on a log scale"
    if unused:
        text += f". Set aside: {', '.join(unused[:_MAX_UNUSED_LISTED])}"
    if len(unused) > _MAX_UNUSED_LISTED:
        text += f" and {len(unused) - _MAX_UNUSED_LISTED} more"
    return text + "."


def _describe_exclusion(column: dict[str, Any]) -> str:
    """Return why `column` is no feature. A role such as "date" or "constant" is reason enough."""
    if column["role"] not in ("number", "category"):
        return str(column["role"])
    is_described_category = column["reason"] == REASONS["category"]
    return "category" if is_described_category else column["reason"] or column["use"]


def describe_unused_columns(summary: Summary) -> list[str]:
    """Return a line with the reason and the option for each column that could be a feature."""
    if "drift" in summary:  # A fitted model's features cannot change.
        return []
    lines = [
        f"{column['name']}: {column['reason']}. To use it, pass {column['restore']}"
        for column in summary["columns"]
        if column["restore"] and not column["use"].endswith("the rows")
    ]
    if len(lines) > _MAX_UNUSED_LISTED + 1:
        lines[_MAX_UNUSED_LISTED:] = [f"The report lists {len(lines) - _MAX_UNUSED_LISTED} more."]
    return lines
