"""Task partitioning and the thread pool that runs serial kernels in parallel.

Partitions depend on the amount of work and never on the thread count, so results are identical
for every `n_jobs`.
"""

import functools
import math
import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from numbers import Integral

import joblib
from threadpoolctl import ThreadpoolController

from nervura.errors import NervuraError
from nervura.kernels.arrays import Rows

MIN_TASK_WORK = 1e6
"""The multiply-add count below which dispatching to another thread costs more than it saves."""
MAX_TASK_WORK = 3e9
"""The multiply-add count after which a kernel returns, so that Python can handle Ctrl-C."""
CHUNK_SIZE = 2**19
"""The number of array elements in a chunk whose temporaries fit in the CPU cache."""


@functools.cache
def _count_cores() -> int:
    return int(joblib.cpu_count())  # Respects CPU affinity and cgroup quotas.


def count_threads(n_jobs: int | None) -> int:
    """Convert `n_jobs` to a thread count: None is 1, -1 is all cores, -2 is all but one."""
    if n_jobs is None:
        return 1
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise NervuraError(f"n_jobs must be a thread count, or -1 for all cores, not {n_jobs!r}.")
    return int(n_jobs) if n_jobs > 0 else max(1, _count_cores() + 1 + int(n_jobs))


@functools.cache
def _get_pool(process_id: int) -> ThreadPoolExecutor:
    """Return the pool of the process `process_id`. A forked child inherits no threads."""
    return ThreadPoolExecutor(_count_cores(), thread_name_prefix="nervura")


def map_parallel[Task, Result](
    function: Callable[[Task], Result], tasks: Sequence[Task], n_jobs: int | None
) -> list[Result]:
    """Return `[function(task) for task in tasks]`, computed on up to `n_jobs` threads.

    The calling thread is one of them, so nested calls cannot deadlock on a busy pool.
    """
    if len(tasks) == 1:
        return [function(tasks[0])]
    pending_indices = iter(range(len(tasks)))
    results: dict[int, Result] = {}

    def run_pending_tasks() -> None:
        try:
            for index in pending_indices:
                results[index] = function(tasks[index])
        finally:
            deque(pending_indices, maxlen=0)  # After an exception, cancel the remaining tasks.

    worker_count = min(count_threads(n_jobs), len(tasks)) - 1
    futures = [_get_pool(os.getpid()).submit(run_pending_tasks) for _ in range(worker_count)]
    run_pending_tasks()
    for future in futures:
        if not future.cancel():
            future.result()
    return [results[index] for index in range(len(tasks))]


def make_slices(length: int, max_size: int) -> list[slice]:
    """Split `range(length)` into consecutive slices of `max_size` items, or of at least 1."""
    size = max(1, max_size)
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def make_row_chunks(X: Rows) -> list[slice]:
    """Split the rows of `X` into slices of about `CHUNK_SIZE` elements."""
    return make_slices(X.shape[0], CHUNK_SIZE // X.shape[1])


def partition_rows(n_rows: int, work_per_row: float, min_rows: int = 1) -> list[slice]:
    """Split `range(n_rows)` into tasks of equal size for `map_parallel`.

    The task count grows with the cube root of the multiply-add count, and keeps each task near or
    below `MAX_TASK_WORK` unless that would leave it fewer than `min_rows` rows.
    """
    work = n_rows * work_per_row
    task_count = 2 ** int(math.log2(1 + work / MIN_TASK_WORK) / 3)
    task_count = max(task_count, math.ceil(work / MAX_TASK_WORK))
    task_count = max(1, min(task_count, n_rows // min_rows))
    return make_slices(n_rows, -(-n_rows // (task_count - task_count % 2 or 1)))


@functools.cache
def _get_blas_controller() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


_blas_limit_lock = threading.Lock()


@contextmanager
def limit_blas_threads() -> Iterator[None]:
    """Limit BLAS to one thread, because its idle threads spin on the cores that kernels need.

    The limit is process-wide, so only the first of several overlapping callers sets it. A second
    would record 1 as the original thread count, and restore that if it finished last.
    """
    if not _blas_limit_lock.acquire(blocking=False):
        yield
        return
    try:
        with _get_blas_controller().limit(limits=1):
            yield
    finally:
        _blas_limit_lock.release()
