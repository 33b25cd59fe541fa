"""Timers: repeated runs, warm medians, and interleaved rounds of two workloads."""

import statistics
import time
from typing import NamedTuple

from benchmarks.harness.output import format_duration


class ExternalResult(NamedTuple):
    """The result of another program, with the duration that it measured itself."""

    seconds: float
    result: object


class PairedDurations(NamedTuple):
    """The durations of two workloads in seconds, one pair for each round."""

    first: tuple
    second: tuple

    @property
    def ratio(self):
        return statistics.median(self.first) / statistics.median(self.second)

    def format_medians(self):
        return [format_duration(statistics.median(durations)) for durations in self]

    def format_ratio_range(self):
        ratios = [first / second for first, second in zip(*self, strict=True)]
        return f"{min(ratios):.1f}x to {max(ratios):.1f}x" if len(ratios) > 1 else "One round"


def time_runs(run, max_seconds=15, max_runs=25, min_runs=1):
    """Call `run(seed)` until `max_seconds` or `max_runs`. Return the durations and results."""
    durations, results = [], []
    while len(durations) < min_runs or (len(durations) < max_runs and sum(durations) < max_seconds):
        start_time = time.perf_counter()
        results.append(run(len(durations)))
        durations.append(time.perf_counter() - start_time)
    return durations, results


def time_round(run):
    """Repeat `run(seed)` for a second, and return the median duration of the second half."""

    def get_external_duration(seed):
        result = run(seed)
        return result.seconds if isinstance(result, ExternalResult) else None

    time.sleep(0.25)  # The other workload's threads spin for a while after it returns.
    durations, external_durations = time_runs(get_external_duration, max_seconds=1, max_runs=500)
    if external_durations[0]:
        durations = external_durations
    return statistics.median(durations[len(durations) // 2 :])


def interleave_rounds(time_first, time_second):
    """Alternate two timers, so that a change in the host's load affects both."""
    _, pairs = time_runs(lambda _: (time_first(), time_second()), max_seconds=45, max_runs=9)
    return PairedDurations(*zip(*pairs, strict=True))


def time_call(function, *arguments):
    """Return the median duration of `function(*arguments)`, after one warm-up call."""

    def run(_):  # Retaining the results would make each run allocate new memory.
        function(*arguments)

    time.sleep(0.12)  # The previous function's threads spin for a while after it returns.
    run(0)
    return statistics.median(time_runs(run, max_seconds=0.1, max_runs=50, min_runs=3)[0])
