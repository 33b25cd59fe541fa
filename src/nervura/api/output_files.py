"""The names and the writers of a run's output files."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import polars as pl

from nervura.io.csv_writer import write_csv
from nervura.io.manifest import FileWriter, Manifest
from nervura.io.parquet_writer import write_parquet
from nervura.serialization.model_file import serialize_model
from nervura.tabular.config.document import Config
from nervura.tabular.summary import Summary

REPORT_FILE = "report.html"
SUMMARY_FILE = "summary.json"
MODEL_FILE = "model.nervura"
CONFIG_FILE = "config.toml"
DIRECTORY_FILES = REPORT_FILE, SUMMARY_FILE, MODEL_FILE, CONFIG_FILE
MANIFEST_FILE = "checksums.json"

type ChunkSource = Callable[[], Iterable[pl.DataFrame]]


def list_formats(format: str) -> list[str]:
    """Return the formats that the `format` option selects. CSV is always one."""
    return list(dict.fromkeys(["csv", format]))


def make_table_writer(iter_chunks: ChunkSource, format: str, row_count: int) -> FileWriter:
    """Return a function that writes a table of `row_count` rows in `format`."""
    if format == "xlsx":
        from nervura.io.xlsx_writer import require_sheet_size, write_xlsx  # Slow to import.

        require_sheet_size(row_count)
        return lambda path: write_xlsx(iter_chunks(), path)
    write_table = write_parquet if format == "parquet" else write_csv
    return lambda path: write_table(iter_chunks(), path)


def make_directory_manifest(
    directory: str | Path, command: str, force: bool, config: Config | None = None
) -> Manifest:
    """Return the manifest of an output directory of `command`, for a run that has read `config`."""
    is_config_read = config is not None and config.is_stored_at(Path(directory, CONFIG_FILE))
    return Manifest(Path(directory, MANIFEST_FILE), command, force, [CONFIG_FILE] * is_config_read)


def make_file_manifest(path: Path, force: bool) -> Manifest:
    """Return the hidden manifest of `apply`'s output file."""
    return Manifest(path.parent / f".{path.name}.{MANIFEST_FILE}", "apply", force)


def make_text_writer(text: str) -> FileWriter:
    """Return a function that writes `text` as UTF-8."""
    return lambda path: path.write_bytes(text.encode())


def make_directory_writers(html: str, summary: Summary, model: Any) -> dict[str, FileWriter]:
    """Return the writers of the files that every output directory has, by file name."""
    return {
        REPORT_FILE: make_text_writer(html),
        SUMMARY_FILE: make_text_writer(json.dumps(summary, indent=2) + "\n"),
        MODEL_FILE: lambda path: path.write_bytes(serialize_model(model)),
    }
