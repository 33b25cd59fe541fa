"""The reader for Parquet files and Hive-partitioned directories of them."""

import contextlib
import io
import os
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from nervura.errors import NervuraError
from nervura.features.frames import to_polars_frame
from nervura.io.sources import ByteSource
from nervura.io.tables.formats import detect_binary_format
from nervura.io.tables.parquet_types import convert_columns, restore_pandas_index
from nervura.io.tables.table import check_column_count

_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
_TRANSACTION_LOGS = {
    "_delta_log": "Delta",
    ".hoodie": "Hudi",
    "metadata/*.metadata.json": "Iceberg",
}
"""The files of these tables include deleted and replaced rows, which only the log identifies."""


def list_parquet_files(directory: Path) -> list[Path]:
    """List the Parquet files below `directory`, except in a writer's hidden or temporary paths."""
    paths = []
    for parent, subdirectories, names in directory.walk():
        for pattern, kind in _TRANSACTION_LOGS.items():
            if pattern.partition("/")[0] in subdirectories and any(parent.glob(pattern)):
                raise NervuraError(
                    f'"{parent}" is a table in the {kind} format, whose files include old versions '
                    "of its rows. Export its current version as Parquet, and pass that."
                )
        subdirectories[:] = [name for name in subdirectories if "=" in name or name[0] not in "._"]
        paths += [parent / name for name in names if name[0] not in "._"]
    return sorted(filter(_is_parquet_file, paths))


def _is_parquet_file(path: Path) -> bool:
    """Return whether `path` has a Parquet suffix or, since Hive writes none, Parquet content."""
    has_suffix = path.suffix.lower() in (".parquet", ".parq", ".pq")
    return path.is_file() and (has_suffix or detect_binary_format(path) == "parquet")


def read_parquet(source: ByteSource, rows: slice = slice(None)) -> pl.DataFrame:
    """Read the slice `rows` of a Parquet file."""
    with _scan_parquet(source) as lazy_frame:
        return to_polars_frame(lazy_frame[rows].collect())


def read_partition(path: Path, root: Path, rows: slice = slice(None)) -> pl.DataFrame:
    """Read a Parquet file below `root`, with a column for each directory such as `year=2024`."""
    frame = read_parquet(path, rows)
    keys = [part.split("=", 1) for part in path.relative_to(root).parts[:-1] if "=" in part]
    return frame.with_columns(
        pl.lit(None if value == _NULL_PARTITION else unquote(value), pl.String).alias(name)
        for name, value in keys
        if name not in frame.columns
    )


def read_parquet_shape(path: Path) -> tuple[int, int]:
    """Return the row and column counts from a Parquet file's metadata."""
    with _scan_parquet(path) as lazy_frame:
        return lazy_frame.select(pl.len()).collect().item(), len(lazy_frame.collect_schema())


@contextlib.contextmanager
def _scan_parquet(source: ByteSource) -> Iterator[pl.LazyFrame]:
    """Yield a lazy scan of `source`, and convert polars errors in the block to NervuraError."""
    # Otherwise polars panics on a time zone such as +05:30, which `convert_columns` then removes.
    os.environ.setdefault("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "1")
    file = source.absolute() if isinstance(source, Path) else io.BytesIO(source)
    try:
        lazy_frame = pl.scan_parquet(file, glob=False)
        check_column_count(len(lazy_frame.collect_schema()))
        lazy_frame = convert_columns(lazy_frame)
        if pandas_metadata := pl.read_parquet_metadata(file).get("pandas"):
            lazy_frame = restore_pandas_index(lazy_frame, pandas_metadata)
        yield lazy_frame
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        cause = str(error).partition("\n")[0]
        name = f' "{source.name}"' if isinstance(source, Path) else ""
        raise NervuraError(
            f"The Parquet file{name} is corrupt ({cause}). Write it again."
        ) from None
