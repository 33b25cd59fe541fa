"""The quality, speed and memory of `train_table`, beside CatBoost."""

import json
import os
import statistics
import subprocess
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.metrics import log_loss, root_mean_squared_error
from sklearn.model_selection import train_test_split

from benchmarks.harness.output import format_duration, print_header, print_row
from benchmarks.harness.peer_process import PEER_PYTHON, skip_if_unavailable
from benchmarks.harness.processes import time_command
from nervura import NervuraWarning, apply_table, train_table

MIN_PROBABILITY = 1e-4  # apply_table rounds to this, so both sides are clipped to it.


def run_catboost(train, test, fold_count):
    """Return CatBoost's outputs for `test`, and its seconds."""
    with tempfile.TemporaryDirectory() as directory:
        for name, frame in {"train": train, "test": test}.items():
            Path(directory, f"{name}.json").write_text(json.dumps(frame.to_dict(as_series=False)))
        module = "benchmarks.peers.catboost_runner"
        command = [PEER_PYTHON, "-m", module, directory, str(fold_count)]
        process = subprocess.run(command, capture_output=True, text=True, check=False)
        if process.returncode:
            raise ChildProcessError(process.stderr.splitlines()[-1])
        return np.load(Path(directory, "outputs.npy")), float(process.stdout)


def run_nervura(train, test):
    """Return the outputs for `test`, the seconds of training, and the summaries of both tables."""
    with warnings.catch_warnings(action="ignore", category=NervuraWarning):
        start_time = time.perf_counter()
        result = train_table(train, "target")
        seconds = time.perf_counter() - start_time
        applied = apply_table(result.model, test)
    names = [f"probability_{name}" for name in sorted(result.model.classes or [])]
    outputs = applied.rows.select(names or "prediction").to_numpy()
    return outputs, seconds, result.summary, applied.summary


def compute_loss(test, outputs):
    """Return the RMSE of one column of outputs, or the log loss of several."""
    if outputs.shape[1] == 1:
        return root_mean_squared_error(test["target"], outputs)
    outputs = outputs.clip(MIN_PROBABILITY)
    return log_loss(test["target"].to_numpy(), outputs / outputs.sum(axis=1, keepdims=True))


def run_quality_suite():
    for suite in "classification", "regression":
        with skip_if_unavailable(suite):
            paths = sorted(Path(os.environ.get("NERVURA_DATA", "."), "suites", suite).iterdir())
            print_header(suite, "Loss over CatBoost's", "Reported", "Held out", "90% intervals")
            ratios = [score_table(path) for path in paths if path.suffix == ".parquet"]
            print(f"\nThe geometric mean of the ratios is {statistics.geometric_mean(ratios):.3f}.")


def score_table(path):
    """Print the row of one table, of which 30% is held out, and return its loss ratio."""
    frame = pl.read_parquet(path).cast({pl.Categorical: pl.String})
    strata = None if frame["target"].dtype.is_numeric() else frame["target"].to_numpy()
    split = train_test_split(np.arange(len(frame)), test_size=0.3, random_state=0, stratify=strata)
    train, test = (frame[rows] for rows in split)
    peer_loss = compute_loss(test, run_catboost(train, test, 0)[0])
    outputs, _, reported, held_out = run_nervura(train, test)
    ratio = compute_loss(test, outputs) / peer_loss
    scores = (f"{summary['scores'][reported['metric']]:.3f}" for summary in (reported, held_out))
    coverage = f"{held_out['intervals']['coverage']:.1%}" if strata is None else ""
    print_row(f"{path.stem} ({reported['measure']})", f"{ratio:.2f}", *scores, coverage)
    return ratio


def make_table(row_count, column_count, task, seed):
    """Return normal columns, and a noisy target with a product, a curve, a rule and a slope."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(row_count, column_count))
    y = X[:, 0] * X[:, 1] + np.sin(2 * X[:, 2]) + 2 * (X[:, 3:5] > 0).all(axis=1) + X[:, 5]
    y += rng.normal(0, 0.5, row_count)
    return pl.DataFrame(X).with_columns(target=np.where(y > 0, "a", "b") if task == "class" else y)


def run_speed_suite():
    print_header("Table", "CatBoost, 5 folds and a fit", "`train_table`", "Ratio", "Loss ratio")
    run_nervura(*[make_table(100, 6, "class", 0)] * 2)
    for shape, task in ((5000, 10), "number"), ((5000, 20), "class"), ((20_000, 10), "class"):
        train, test = make_table(*shape, task, 0), make_table(5000, shape[1], task, 1)
        with skip_if_unavailable(name := f"{shape[0]:,} x {shape[1]}, {task}"):
            peer_outputs, peer_seconds = run_catboost(train, test, 5)
            outputs, seconds, *_ = run_nervura(train, test)
            loss_ratio = compute_loss(test, outputs) / compute_loss(test, peer_outputs)
            durations = map(format_duration, (peer_seconds, seconds))
            print_row(name, *durations, f"{peer_seconds / seconds:.1f}x", f"{loss_ratio:.2f}")


def run_large_suite():
    print_header("`nervura train`", "Time", "Peak memory")
    with tempfile.TemporaryDirectory() as directory:
        for name, shape, budget in ("long", (1_000_000, 30), 60), ("wide", (500, 5000), 5):
            path, output_directory = Path(directory, f"{name}.csv"), Path(directory, name)
            make_table(*shape, "class", 0).write_csv(path, float_precision=4)
            options = "--target", "target", "--budget", budget, "--out", output_directory
            seconds, peak_bytes = time_command("train", path, *options, repeat_count=1)
            label = f"{shape[0]:,} x {shape[1]:,}, `--budget {budget}`"
            print_row(label, format_duration(seconds), f"{peak_bytes / 1e6:,.0f} MB")
