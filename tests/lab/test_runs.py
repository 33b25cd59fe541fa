"""The store of open runs."""

import gc
import tracemalloc

import pytest

from nervura import NervuraError
from nervura.lab.runs import MAX_RUN_COUNT, BenchRun, ReportRun, RunStore, start_run


def test_restarting_a_run_does_not_leak_memory():
    store, request, allocated_sizes = RunStore(), {"bench": "prototypes", "settings": {}}, []
    request["run_id"] = start_run(store, request)["run_id"]
    tracemalloc.start()
    for restart_index in range(201):
        request["run_id"] = start_run(store, request)["run_id"]
        if restart_index in (20, 200):
            gc.collect()
            allocated_sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert len(store) == 1
    assert allocated_sizes[1] - allocated_sizes[0] < 200_000


def test_store_evicts_the_least_recently_used_run():
    store = RunStore()
    run_ids = [store.add_run(ReportRun(str(index)), None) for index in range(MAX_RUN_COUNT)]
    store.get_run(run_ids[0], ReportRun)
    start_run(store, {"bench": "neuron", "settings": {}})
    assert len(store) == MAX_RUN_COUNT
    assert store.get_run(run_ids[0], ReportRun).html == "0"
    with pytest.raises(NervuraError, match="is not open"):
        store.get_run(run_ids[1], ReportRun)


def test_report_is_not_returned_as_a_bench_run():
    store = RunStore()
    with pytest.raises(NervuraError, match="is not open"):
        store.get_run(store.add_run(ReportRun(""), None), BenchRun)
