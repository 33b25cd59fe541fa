"""Progress reporting for the table pipelines."""

from collections.abc import Callable

type ProgressCallback = Callable[[str, float], None]
"""Receives the name of the current stage and the completed fraction of the whole job."""


def ignore_progress(stage: str, fraction: float) -> None:
    """Discard a progress update."""


def scale_progress(on_progress: ProgressCallback, start: float, stop: float) -> ProgressCallback:
    """Return a callback that maps fractions from 0 to 1 onto `start` to `stop`."""
    return lambda stage, fraction: on_progress(stage, start + fraction * (stop - start))
