"""Time a model beside a peer, and score both results with the same function."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from benchmarks.harness.output import print_header, print_row
from benchmarks.harness.peer_process import skip_if_unavailable, start_peer
from benchmarks.harness.timing import interleave_rounds, time_round, time_runs
from benchmarks.harness.workloads import load_labelled_letters


class QualityMetric(NamedTuple):
    name: str
    compute: Callable  # (data, output) -> float


class Comparison(NamedTuple):
    name: str
    load_data: Callable  # () -> dict of arrays. Its "model" entry is not sent to the peer.
    run: Callable  # (data, seed) -> result. Only this is timed.
    peer_name: str
    runner_name: str  # A function of peers/runners.py.
    metric: QualityMetric
    get_output: Callable = lambda data, result: result


ACCURACY = QualityMetric("accuracy", lambda data, labels: np.mean(labels == data["y_test"]))


def predict_test_rows(data, model):
    return model.predict(data["X_test"])


def load_letters_with_model(model):
    data = load_labelled_letters()
    return data | {"model": model.fit(data["X"], data["y"])}


def run_comparison(comparison):
    data = comparison.load_data()
    run = partial(comparison.run, data)
    outputs = [comparison.get_output(data, result) for result in time_runs(run, max_runs=5)[1]]
    arrays = {name: array for name, array in data.items() if name != "model"}
    with start_peer(comparison.runner_name, arrays) as peer:
        durations = interleave_rounds(peer.time_round, partial(time_round, run))
    quality, peer_quality = (
        np.mean([comparison.metric.compute(data, output) for output in results])
        for results in (outputs, peer.results)
    )
    peer_median, median = durations.format_medians()
    print_row(
        comparison.name,
        f"{comparison.peer_name} {peer_median}",
        median,
        f"**{durations.ratio:.1f}x**",
        durations.format_ratio_range(),
        f"{comparison.metric.name} {quality:.4g} / {peer_quality:.4g}",
    )


def run_comparisons(comparisons):
    print_header("Work", "Peer", "nervura", "Ratio", "Range", "Quality, ours / peer's")
    for comparison in comparisons:
        with skip_if_unavailable(comparison.name):
            run_comparison(comparison)
