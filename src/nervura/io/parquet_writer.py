"""Parquet output of a table that need not fit in memory."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

import polars as pl


def write_parquet(frames: Iterable[pl.DataFrame], path: Path) -> None:
    """Write `frames` as one file. Each column gets a dtype that holds the values of all frames."""
    with tempfile.TemporaryDirectory(dir=path.parent) as directory, path.open("wb") as file:
        parts = []
        for index, frame in enumerate(frames):
            frame.write_ipc(part_path := Path(directory, str(index)), compression="lz4")
            parts.append(pl.scan_ipc(part_path, glob=False, hive_partitioning=False))
        pl.concat(parts, how="diagonal_relaxed", parallel=False).sink_parquet(file)
