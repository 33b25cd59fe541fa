"""Start-up and each command as a whole process, beside the time of the imports."""

import contextlib
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from PIL import Image
from scipy.io import wavfile

from benchmarks.harness.output import format_duration, print_header, print_row
from benchmarks.harness.processes import time_command, time_program
from benchmarks.harness.workloads import make_cells
from nervura.datasets import POVERTY


def time_imports():
    return time_program("import numba, sklearn.base, polars", repeat_count=7)[0]


def run_startup_suite():
    print_header("Run", "Time", "Against importing numba, sklearn.base and polars")
    import_seconds = time_imports()
    with tempfile.TemporaryDirectory() as directory:
        command = ("map", POVERTY, "--out", f"{directory}/out")
        cache = {"NUMBA_CACHE_DIR": f"{directory}/cache"}
        durations = {
            "The imports alone": import_seconds,
            "`nervura --help`": time_command("--help")[0],
            "First `nervura map` of 210 rows, compiling": time_command(
                *command, repeat_count=1, **cache
            )[0],
            "Later runs": time_command(*command, repeat_count=5, **cache)[0],
        }
    for name, seconds in durations.items():
        print_row(name, format_duration(seconds), f"{seconds / import_seconds:.1f}x")


def write_command_inputs(row_count):
    """Write inputs that scale with `row_count`, and return each command's arguments."""
    rng, X = np.random.default_rng(row_count), make_cells(row_count, 13, row_count)
    pl.DataFrame(X).with_columns(label=X[:, 0] * X[:, 1] > 0).write_csv("table.csv")
    Path("nested.cfg").write_text("S -> S S | 'a' S 'b' | 'a' 'b'")
    width = int(12 * row_count**0.5)
    stripes = np.sin(np.arange(width) * np.where(np.arange(width) < width / 2, 1, 0.4))
    pixels = 128 + 60 * stripes + rng.normal(scale=10, size=(width, width))
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save("image.png")
    Path("words").mkdir()
    sample_times = np.arange(8000) / 16_000
    for index in range(row_count // 25):
        tone = np.sin(2000 * (1 + index % 4) * sample_times) + rng.normal(scale=0.1, size=8000)
        wavfile.write(f"words/{index % 4}_{index}.wav", 16_000, (9000 * tone).astype(np.int16))
    return {
        "map": ["table.csv"],
        "apply": ["table-map", "table.csv"],
        "train": ["table.csv", "--target", "label"],
        "export": ["table-map"],
        "parse": ["nested.cfg", "aabb" * int(row_count**0.5)],
        "segment": ["image.png"],
        "speech train": ["words"],
        "speech type": ["words.nervura", "words/0_0.wav"],
    }


def run_commands_suite():
    print_header("Command, against the imports alone", "Small input", "Large input")
    import_seconds, cells = time_imports(), {}
    for row_count in 301, 20_003:
        with tempfile.TemporaryDirectory() as directory, contextlib.chdir(directory):
            for command, arguments in write_command_inputs(row_count).items():
                seconds = time_command(*command.split(), *arguments)[0]
                cell = f"{format_duration(seconds)}, {seconds / import_seconds:.1f}x"
                cells.setdefault(command, []).append(cell)
    for command, row in cells.items():
        print_row(f"`{command}`", *row)
