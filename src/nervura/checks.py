"""Checks on a computation's memory requirement and on a loaded model's state."""

import contextlib
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from nervura.errors import NervuraError

_CGROUP_FILE, _CGROUP_ROOT = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def require_memory(n_bytes: float, job: str, remedy: str) -> None:
    """Raise NervuraError if `n_bytes` exceeds the memory limit. `job` names the computation."""
    if n_bytes > 2**28 and n_bytes > (limit := get_memory_limit()):
        raise NervuraError(
            f"{job} needs about {n_bytes / 1e9:,.1f} GB of memory, and this process is limited to "
            f"{limit / 1e9:,.1f} GB. {remedy}"
        )


def get_memory_limit() -> int:
    """Return the physical memory or, if it is lower, the limit of the process's control group."""
    import psutil

    return min([psutil.virtual_memory().total, *_read_cgroup_limits()])


def _read_cgroup_limits() -> list[int]:
    """Return the memory limits of the process's cgroup and its ancestors, in version 1 or 2."""
    limits = []
    for line in _CGROUP_FILE.read_text().splitlines() if _CGROUP_FILE.exists() else []:
        _, controllers, name = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        file_name = "memory.limit_in_bytes" if controllers else "memory.max"
        # A container may see its own group at the root, under a name that only the host has.
        group = PurePosixPath(name.lstrip("/"))
        for directory in (group, *group.parents):
            with contextlib.suppress(OSError, ValueError):  # The file is absent, or says "max".
                limits.append(
                    int(Path(_CGROUP_ROOT, controllers, directory, file_name).read_text())
                )
    return limits


def require_array(name: str, value: Any, shape: tuple[int | None, ...], kinds: str = "f") -> None:
    """Raise NervuraError unless `value` is a finite array of `shape` and a dtype kind in `kinds`.

    None in `shape` matches any length.
    """
    require_instance(name, value, np.ndarray)
    if value.dtype.kind not in kinds:
        raise NervuraError(f"{name} has dtype {value.dtype}; expected a dtype kind in {kinds!r}.")
    if value.ndim != len(shape) or any(
        expected not in (None, actual) for expected, actual in zip(shape, value.shape, strict=True)
    ):
        raise NervuraError(f"{name} has shape {value.shape}; expected {shape}.")
    if value.dtype.kind == "f" and not np.isfinite(value).all():
        raise NervuraError(f"{name} contains NaN or infinity; expected finite values.")


def require_instance(name: str, value: Any, *types: type) -> None:
    """Raise NervuraError unless `value` is an instance of one of `types`."""
    if not isinstance(value, types):
        expected = " or ".join(cls.__name__ for cls in types)
        raise NervuraError(f"{name} has type {type(value).__name__}; expected {expected}.")


def require_indices(name: str, value: Any, length: int | None, low: int, stop: int) -> None:
    """Raise NervuraError unless `value` is a 1-D array of integers in `range(low, stop)`."""
    require_array(name, value, (length,), "iu")
    if len(value) and not (low <= value.min() and value.max() < stop):
        raise NervuraError(f"{name} has an index outside {low} to {stop - 1}.")
