"""The open runs, and the requests that create and advance them."""

import reprlib
import secrets
import threading
from collections import OrderedDict
from dataclasses import dataclass, field
from typing import Any

from nervura.errors import NervuraError
from nervura.lab.bench import Bench
from nervura.lab.benches import BENCHES

MAX_RUN_COUNT = 32


@dataclass(frozen=True)
class BenchRun:
    """A bench, and the lock that serializes concurrent requests for it."""

    bench: Bench
    lock: threading.Lock = field(default_factory=threading.Lock)


@dataclass(frozen=True)
class ReportRun:
    """The report of an uploaded table."""

    html: str


class RunStore:
    """A thread-safe LRU cache of at most `MAX_RUN_COUNT` runs, keyed by random IDs.

    IDs come from requests, so the methods accept any JSON value as one.
    """

    def __init__(self) -> None:
        self._runs: OrderedDict[str, BenchRun | ReportRun] = OrderedDict()
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._runs)

    def add_run(self, run: BenchRun | ReportRun, previous_run_id: Any) -> str:
        """Store `run`, remove the run with `previous_run_id` if there is one, and return an ID."""
        run_id = secrets.token_urlsafe(12)
        with self._lock:
            self._runs.pop(str(previous_run_id), None)
            self._runs[run_id] = run
            if len(self._runs) > MAX_RUN_COUNT:
                self._runs.popitem(last=False)
        return run_id

    def get_run[Run](self, run_id: Any, run_type: type[Run]) -> Run:
        """Return the run of `run_type` with `run_id`, and mark it as the most recently used."""
        with self._lock:
            run = self._runs.get(str(run_id))
            if not isinstance(run, run_type):
                raise NervuraError(
                    f"Run {reprlib.repr(run_id)} is not open: only the {MAX_RUN_COUNT} most "
                    "recently used runs are kept. Click Reset, or upload the table again."
                )
            self._runs.move_to_end(run_id)
            return run


def start_run(store: RunStore, request: dict[str, Any]) -> dict[str, Any]:
    """Create a run from the request's `bench` and `settings`, and return its first frame."""
    bench_name = request.get("bench")
    if str(bench_name) not in BENCHES:
        raise NervuraError(
            f"bench must be one of {', '.join(BENCHES)}, not {reprlib.repr(bench_name)}."
        )
    bench = BENCHES[request["bench"]](request.get("settings"))
    frame = bench.render_frame()
    return frame | {"run_id": store.add_run(BenchRun(bench), request.get("run_id"))}


def advance_run(store: RunStore, request: dict[str, Any]) -> dict[str, Any]:
    """Advance the request's `run_id` by its `step_count`, and return the new frame."""
    run = store.get_run(request.get("run_id"), BenchRun)
    step_count = request.get("step_count")
    if type(step_count) is not int or step_count not in run.bench.speeds:
        raise NervuraError(
            f"step_count must be one of the bench's speeds, {list(run.bench.speeds)}, "
            f"not {reprlib.repr(step_count)}."
        )
    with run.lock:
        if not run.bench.is_done:
            run.bench.run_steps(step_count)
        return run.bench.render_frame() | {"run_id": request["run_id"]}
