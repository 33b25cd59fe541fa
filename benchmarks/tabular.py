"""Reading and mapping long tables, in memory and streamed."""

import tempfile
from pathlib import Path

import polars as pl

from benchmarks.harness.output import format_duration, print_header, print_row
from benchmarks.harness.processes import time_command, time_program
from benchmarks.harness.workloads import generate_cell_chunks, make_cells
from nervura.datasets import POVERTY

READ_PROGRAM = """
import sys, time
from {} import {} as read
start_time = time.perf_counter()
read(sys.argv[1])
print(time.perf_counter() - start_time)
"""


def time_reader(module, function, path):
    return time_program(READ_PROGRAM.format(module, function), path, repeat_count=5)[1]


def print_against_polars(name, seconds, polars_path):
    polars_seconds = time_reader("polars", "read_csv", polars_path)
    durations = map(format_duration, (polars_seconds, seconds))
    print_row(name, *durations, f"{seconds / polars_seconds:.2f}x")


def run_tables_suite():
    print_header("1,000,000 x 30", "`polars.read_csv`", "nervura", "Ratio")
    frame = pl.DataFrame(make_cells(1_000_000, 30).astype(float))
    with tempfile.TemporaryDirectory() as directory:
        decimals, commas, integers, output_directory = (
            Path(directory, name) for name in ("decimals.csv", "commas.csv", "integers.csv", "out")
        )
        frame.write_csv(decimals, float_precision=5)
        frame.write_csv(commas, float_precision=5, separator=";", decimal_comma=True)
        (frame * 1000).cast(pl.Int64).write_csv(integers)
        for name, path, polars_path in (
            ("decimals", decimals, decimals),
            ("decimal commas", commas, decimals),
            ("integers", integers, integers),
        ):
            seconds = time_reader("nervura", "read_table", path)
            print_against_polars(f"`read_table`, {name}", seconds, polars_path)

        time_command("map", decimals, "--out", output_directory, repeat_count=1)
        startup_seconds = time_command("map", POVERTY, "--out", Path(directory, "small"))[0]
        seconds, peak_bytes = time_command("map", decimals, "--out", output_directory)
        name = f"`nervura map`, less {format_duration(startup_seconds)} of start-up"
        print_against_polars(name, seconds - startup_seconds, decimals)
        report_bytes = (output_directory / "report.html").stat().st_size
        print(
            f"\nPeak memory {peak_bytes / 1e6:,.0f} MB, {peak_bytes / 240e6:.1f}x the table as "
            f"float64. The report is {report_bytes / 1e6:.1f} MB."
        )


def run_streaming_suite():
    print_header("`nervura map`, 32 columns", "Time", "Peak memory")
    with tempfile.TemporaryDirectory() as directory:
        chunk_paths = [Path(directory, f"{index}.parquet") for index in range(20)]
        for path, chunk in zip(chunk_paths, generate_cell_chunks(20), strict=True):
            pl.DataFrame(chunk).write_parquet(path)
        for chunk_count, file_format in (2, "parquet"), (20, "parquet"), (10, "csv"):
            path = Path(directory, f"table.{file_format}")
            getattr(pl.scan_parquet(chunk_paths[:chunk_count]), f"sink_{file_format}")(path)
            seconds, peak_bytes = time_command(
                "map",
                path,
                "--out",
                Path(directory, "out"),
                repeat_count=3 if chunk_count < 10 else 1,
            )
            name = f"{chunk_count},000,000 rows, {file_format}"
            print_row(name, format_duration(seconds), f"{peak_bytes / 1e6:,.0f} MB")
            path.unlink()
