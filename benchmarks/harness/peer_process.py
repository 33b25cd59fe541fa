"""A subprocess in the peers' virtual environment that times one peer on request."""

import contextlib
import os
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

PEER_PYTHON = Path(os.environ.get("NERVURA_PEERS", ".venv-peers/bin/python"))


class Peer(NamedTuple):
    results: np.ndarray  # One for each of up to five seeds.
    time_round: Callable  # Runs the peer, and returns its duration in seconds.


@contextlib.contextmanager
def start_peer(runner_name, data):
    """Start the function `runner_name` of `peers/runners.py` on the arrays in `data`."""
    with tempfile.TemporaryDirectory() as directory, Path(directory, "log").open("w+") as log:
        np.savez(f"{directory}/data.npz", **data)
        command = [PEER_PYTHON, "-m", "benchmarks.peers.runners", runner_name, directory]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": log}
        with subprocess.Popen(command, text=True, **pipes) as process:

            def read_reply():
                if line := process.stdout.readline():
                    return line
                log.seek(0)
                raise ChildProcessError(f"{runner_name}: {log.readlines()[-1].strip()}")

            def time_round():
                print(file=process.stdin, flush=True)
                return float(read_reply())

            read_reply()
            yield Peer(np.load(f"{directory}/results.npy"), time_round)


@contextlib.contextmanager
def skip_if_unavailable(benchmark_name):
    """Report a missing data file or a failed peer, and continue with the next benchmark."""
    try:
        yield
    except (FileNotFoundError, ChildProcessError) as error:
        print(f"Skipped {benchmark_name}: {error}")
