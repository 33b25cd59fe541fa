"""The reader for a directory of text files or images, as a table with one row per file."""

from pathlib import Path

import numpy as np
import polars as pl

from nervura.diagnostics import DiagnosticCode
from nervura.errors import NervuraError
from nervura.io.directories import list_files
from nervura.io.images import IMAGE_SUFFIXES, read_image, resize_channel
from nervura.io.tables.table import Table
from nervura.io.text import read_text

THUMBNAIL_SIZE = 32

SKIPPED_FILES = DiagnosticCode(
    "skipped-files", "Skipped {count:file|files} of another type (first: {cell})."
)


def read_collection(directory: Path) -> Table:
    """Read the text files or the images below `directory`, whichever are more numerous.

    The columns are `name`, `folder` (the top-level subdirectory), and `text` or the pixels.
    """
    text_paths = list_files(directory, {".txt", ".md"})
    image_paths = list_files(directory, IMAGE_SUFFIXES)
    is_text = len(text_paths) >= len(image_paths)
    paths, skipped_paths = (text_paths, image_paths) if is_text else (image_paths, text_paths)
    if not paths:
        raise NervuraError(
            f'"{directory}" contains no text files (.txt, .md), images or Parquet files. '
            "Pass the path of a table in it."
        )
    content = (
        pl.DataFrame({"text": list(map(read_text, paths))}) if is_text else _read_pixels(paths)
    )
    table = Table(
        _tabulate_paths([path.relative_to(directory) for path in paths]).hstack(content),
        {"format": "texts" if is_text else "pictures"},
    )
    if skipped_paths:
        table.diagnostics.append(
            SKIPPED_FILES(count=len(skipped_paths), cell=skipped_paths[0].name)
        )
    return table


def _tabulate_paths(relative_paths: list[Path]) -> pl.DataFrame:
    # An undecodable file name contains surrogates, which polars rejects.
    names = [path.as_posix().encode(errors="replace").decode() for path in relative_paths]
    subdirectories = [name.partition("/")[0] if "/" in name else None for name in names]
    return pl.DataFrame(
        {"name": names, "folder": subdirectories}, {"name": pl.String, "folder": pl.String}
    )


def _read_pixels(paths: list[Path]) -> pl.DataFrame:
    """Return each image as a row of greyscale thumbnail pixels, with 0 for white."""
    size = THUMBNAIL_SIZE
    thumbnails = [1 - resize_channel(read_image(path).mean(axis=2), size, size) for path in paths]
    names = [f"pixel_{row}_{column}" for row, column in np.ndindex(size, size)]
    return pl.DataFrame(np.reshape(thumbnails, (len(paths), -1)).round(3), names, orient="row")
