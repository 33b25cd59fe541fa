"""Summarizing and mapping 10,000,000 order lines with `--per`."""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness.output import format_duration, print_header, print_row
from benchmarks.harness.processes import time_command

CUSTOMER_COUNT = 500_000
MONTH_COUNT, LINES_PER_MONTH = 10, 1_000_000
CATEGORIES = ["Books", "Garden", "Toys", "Kitchen", "Sports", "Music"]


def make_month(month):
    """Return one month's lines, three to an order on average, of customers in four segments."""
    rng = np.random.default_rng(month)
    orders = np.sort(rng.integers(LINES_PER_MONTH // 3, size=LINES_PER_MONTH))
    customers = rng.integers(CUSTOMER_COUNT, size=LINES_PER_MONTH // 3)[orders]
    segments = customers % 4
    is_favorite = rng.random(LINES_PER_MONTH) < 0.6
    categories = np.where(is_favorite, segments, rng.integers(6, size=LINES_PER_MONTH))
    seconds = 30 * 86_400 * (month + orders / orders.max())
    times = np.datetime64("2025-01-01", "ms") + seconds.astype("timedelta64[s]")
    return pl.DataFrame(
        {
            "order_id": month * LINES_PER_MONTH + orders,
            "customer_id": "C" + pl.Series(customers).cast(pl.String),
            "date": pl.Series(times).dt.strftime("%Y-%m-%d %H:%M:%S"),
            "category": pl.Series(CATEGORIES).gather(categories),
            "quantity": rng.choice([-1, 1, 2, 3], LINES_PER_MONTH, p=[0.02, 0.6, 0.28, 0.1]),
            "unit_price": rng.lognormal(2 + segments, 0.4).round(2),
        }
    )


def run_suite():
    print_header("`nervura map --per`", "Time", "Peak memory")
    with tempfile.TemporaryDirectory() as directory:
        path, output_directory = Path(directory, "orders.csv"), Path(directory, "out")
        with path.open("wb") as file:
            for month in range(MONTH_COUNT):
                make_month(month).write_csv(file, include_header=month == 0)
        seconds, peak_bytes = time_command(
            "map", path, "--per", "customer_id", "--out", output_directory, repeat_count=1
        )
        name = f"{MONTH_COUNT * LINES_PER_MONTH:,} lines of {CUSTOMER_COUNT:,} customers, CSV"
        print_row(name, format_duration(seconds), f"{peak_bytes / 1e6:,.0f} MB")
