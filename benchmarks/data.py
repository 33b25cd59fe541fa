"""Training on a Dask cluster beside local threads."""

import dask.array as da
import numpy as np
from distributed import Client, LocalCluster, wait

from benchmarks.harness.output import format_duration, print_header, print_row
from benchmarks.harness.timing import time_runs
from benchmarks.harness.workloads import generate_cell_chunks
from nervura import SOM

EPOCH_COUNTS = {"Default schedule": None, "10 full epochs": 10}


def time_fit(X, n_epochs):
    SOM((30, 30), n_epochs=1).fit(X)
    som = SOM((30, 30), n_epochs=n_epochs, random_state=0)
    return np.median(time_runs(lambda _: som.fit(X), max_runs=5)[0])


def run_cluster_suite():
    print_header(
        "10,000,000 x 32 on a 30x30 map", "Two threads", "Two one-core workers", "Slowdown"
    )
    X = np.vstack(list(generate_cell_chunks(10)))
    local_seconds = {name: time_fit(X, n_epochs) for name, n_epochs in EPOCH_COUNTS.items()}
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with LocalCluster(host="127.0.0.1", **options) as cluster, Client(cluster) as client:
        futures = client.scatter(np.split(X, 10), hash=False)
        blocks = [da.from_delayed(future, (1_000_000, 32), X.dtype) for future in futures]
        X_distributed = da.vstack(blocks).persist()
        wait(X_distributed)
        for name, n_epochs in EPOCH_COUNTS.items():
            seconds = time_fit(X_distributed, n_epochs)
            durations = map(format_duration, (local_seconds[name], seconds))
            print_row(name, *durations, f"{seconds / local_seconds[name]:.2f}x")
