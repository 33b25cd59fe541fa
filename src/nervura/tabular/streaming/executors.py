"""Table chunks and the executor that processes them: a thread pool or a Dask cluster."""

import contextlib
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from nervura.diagnostics import DiagnosticCode
from nervura.errors import NervuraError, import_extra
from nervura.io.tables import ReadOptions
from nervura.io.tables.chunks import TableChunk, split_into_chunks
from nervura.kernels.threads import count_threads

_MAX_THREADS = 3
"""Each thread holds one chunk in memory, and its prototype search already uses every core."""

UNSPLITTABLE_INPUT = DiagnosticCode(
    "unsplittable-input",
    "{@scheduler} needs a Parquet file or an uncompressed text file that the workers can read.",
)
UNREACHABLE_SCHEDULER = DiagnosticCode(
    "unreachable-scheduler", "No Dask scheduler responds at {address!q}. Check {@scheduler}."
)


@dataclass(frozen=True)
class ChunkedTable:
    """The chunks of a table and the executor that processes them."""

    chunks: list[TableChunk]
    executor: Executor
    worker_count: int

    def map_chunks[Result](
        self, function: Callable[..., Result], *arguments: Iterable[Any]
    ) -> Iterator[Result]:
        """Yield `function(chunk, *arguments)` in chunk order, with a bounded result buffer."""
        # Dask's executor overrides `map` with a version that has no `buffersize`.
        return Executor.map(
            self.executor, function, self.chunks, *arguments, buffersize=2 * self.worker_count
        )


@contextlib.contextmanager
def open_chunked_table(
    path_or_frame: Any, options: ReadOptions, scheduler: str | None, size_factor: float = 1
) -> Iterator[ChunkedTable | None]:
    """Split a table that is large or has a `scheduler`. Yield None for one to be read whole."""
    chunks = split_into_chunks(path_or_frame, options, scheduler is not None, size_factor)
    if scheduler is None:
        thread_count = min(_MAX_THREADS, count_threads(-1))
        with ThreadPoolExecutor(thread_count) as executor:
            yield ChunkedTable(chunks, executor, thread_count) if chunks else None
        return
    distributed = import_extra("distributed", "dask")
    if not chunks:
        raise NervuraError(UNSPLITTABLE_INPUT())
    try:
        client = distributed.Client(scheduler, timeout=10, set_as_default=False)
    except OSError, ValueError:
        raise NervuraError(UNREACHABLE_SCHEDULER(address=scheduler)) from None
    with client:
        if not (thread_count := sum(client.nthreads().values())):
            raise NervuraError(f'The scheduler at "{scheduler}" has no workers. Start one or more.')
        yield ChunkedTable(chunks, client.get_executor(pure=False), thread_count)
