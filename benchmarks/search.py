"""Batch maps on a GPU: `python -m benchmarks.search`, with CUDA PyTorch and fastersom installed.

Both libraries get a tensor that is already on the GPU, and both synchronize before returning.
"""

import functools

import fastersom
import torch

from benchmarks import maps
from benchmarks.harness.output import print_header
from benchmarks.harness.peer_process import Peer
from benchmarks.harness.timing import time_round, time_runs


def make_peer(X, side_length):
    def fit_peer(seed):
        return fastersom.SOM(side_length, side_length, random_state=seed).fit(X).weights_

    return Peer(time_runs(fit_peer, max_runs=5)[1], functools.partial(time_round, fit_peer))


if __name__ == "__main__":
    print(torch.cuda.get_device_name(), "with PyTorch", torch.__version__)
    X = torch.asarray(maps.load_workload("cells"), device="cuda")
    print_header(*maps.HEADER)
    for side_length in (30, 100):
        peer = make_peer(X, side_length)
        for schedule in maps.BATCH_SCHEDULES:
            maps.print_comparison(schedule, "cells", side_length, "fastersom", peer, X)
