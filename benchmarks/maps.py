"""SOM training beside its peers at equal quality, and the cost of missing values and scoring."""

import functools

import numpy as np

from benchmarks.harness.output import print_header, print_row
from benchmarks.harness.peer_process import skip_if_unavailable, start_peer
from benchmarks.harness.processes import time_program
from benchmarks.harness.timing import interleave_rounds, time_round, time_runs
from benchmarks.harness.workloads import WORKLOADS
from nervura import SOM

SCHEDULES = {
    "batch": {},
    "batch, 10 epochs": {"n_epochs": 10},
    "online, 1 epoch": {"training": "online", "n_epochs": 1},
}
BATCH_SCHEDULES = "batch", "batch, 10 epochs"
SIDE_LENGTHS = {"letters": 20, "cells": 30, "fashion": 20}
HEADER = (
    *("Work", "Data", "Peer", "nervura", "Ratio", "Range"),
    *("Quantization error, ours / peer's", "Topographic error"),
)
MEMORY_PROGRAM = """
import numpy as np
from nervura import SOM
X = np.random.default_rng(0).normal(size=(300_000, 16))
som = SOM((40, 40), random_state=0).fit(X[:20_000])
som.topographic_error(X[:20_000])
open("/proc/self/clear_refs", "w").write("5")
baseline = get_peak_memory()
som.predict(X), som.quantization_error(X), som.topographic_error(X)
print(get_peak_memory() - baseline)
"""


@functools.cache
def load_workload(name):
    return WORKLOADS[name]()


def compute_map_errors(X, codebooks, side_length):
    """Return the mean quantization and topographic errors of square maps, using only NumPy."""
    X, errors = X[:: 1 + len(X) // 30_001].astype(float), []
    for prototypes in np.asarray(codebooks, float):
        for chunk in np.array_split(X, 30):
            squared = (chunk**2).sum(1)[:, None] - 2 * chunk @ prototypes.T + (prototypes**2).sum(1)
            first, second = np.argpartition(squared, 1, axis=1).T[:2]
            offsets = np.subtract(np.divmod(first, side_length), np.divmod(second, side_length))
            is_topographic_error = np.abs(offsets).max(axis=0) > 1
            errors.append(
                (np.sqrt(squared.min(axis=1).clip(0)).mean(), is_topographic_error.mean())
            )
    return np.mean(errors, axis=0)


def fit_map(X, side_length, parameters, final_radius, seed):
    shape = side_length, side_length
    som = SOM(
        shape, lattice="rectangular", final_radius=final_radius, random_state=seed, **parameters
    )
    return som.fit(X).prototypes_


def find_matching_radius(X, side_length, run, peer_error):
    """Return the largest final radius whose quantization error is within 0.5% of `peer_error`."""
    low, high = 0.2, side_length / 6
    for _ in range(9):
        radius = (low * high) ** 0.5
        error = compute_map_errors(X, [run(radius, seed=100)], side_length)[0]
        low, high = (radius, high) if error <= 1.005 * peer_error else (low, radius)
    return low


def print_comparison(schedule, workload_name, side_length, peer_name, peer, device_rows=None):
    """Time one schedule beside `peer`, training on `device_rows` if they are given."""
    X = load_workload(workload_name)
    peer_error, peer_topographic_error = compute_map_errors(X, peer.results, side_length)
    training_rows = X if device_rows is None else device_rows
    run = functools.partial(fit_map, training_rows, side_length, SCHEDULES[schedule])
    run = functools.partial(run, find_matching_radius(X, side_length, run, peer_error))
    error, topographic_error = compute_map_errors(X, time_runs(run, max_runs=5)[1], side_length)
    durations = interleave_rounds(peer.time_round, functools.partial(time_round, run))
    is_equal_quality = (
        error <= 1.01 * peer_error and topographic_error <= peer_topographic_error + 0.02
    )
    peer_median, median = durations.format_medians()
    ratio = f"{durations.ratio:.1f}x"
    print_row(
        schedule,
        f"{workload_name} {side_length}x{side_length}",
        f"{peer_name} {peer_median}",
        median,
        f"**{ratio}**" if is_equal_quality else f"({ratio}, quality not matched)",
        durations.format_ratio_range(),
        f"{error:.3f} / {peer_error:.3f}",
        f"{topographic_error:.3f} / {peer_topographic_error:.3f}",
    )


def compare_with_peer(schedule, peer_name, side_lengths):
    for workload_name, side_length in side_lengths.items():
        with skip_if_unavailable(workload_name):
            data = {"X": load_workload(workload_name), "side_length": side_length}
            with start_peer(f"prepare_{peer_name}", data) as peer:
                print_comparison(schedule, workload_name, side_length, peer_name, peer)


def run_batch_suite():
    print_header(*HEADER)
    for schedule in BATCH_SCHEDULES:
        compare_with_peer(schedule, "fastersom", SIDE_LENGTHS)


def run_online_suite():
    print_header(*HEADER)
    compare_with_peer("online, 1 epoch", "numbasom", SIDE_LENGTHS)
    compare_with_peer("online, 1 epoch", "minisom", {"letters": 20})


def run_large_suite():
    print_header(*HEADER)
    compare_with_peer("batch", "fastersom", {"cells": 100})


def run_missing_values_suite():
    print_header("Data", "10% missing", "Complete", "Slowdown", "Range")
    for name, side_length in SIDE_LENGTHS.items():
        with skip_if_unavailable(name):
            X = load_workload(name)
            X_incomplete = np.where(np.random.default_rng(0).random(X.shape) < 0.1, np.nan, X)
            runs = [
                functools.partial(fit_map, rows, side_length, {}, 1.0) for rows in (X_incomplete, X)
            ]
            for run in runs:
                run(0)
            durations = interleave_rounds(*(functools.partial(time_round, run) for run in runs))
            ratio = f"{durations.ratio:.2f}x"
            print_row(name, *durations.format_medians(), ratio, durations.format_ratio_range())


def run_memory_suite():
    megabytes = time_program(MEMORY_PROGRAM)[1] / 1e6
    print(f"\nScoring 300,000 x 16 on a 40x40 map takes {megabytes:.0f} MB beyond the input.")
