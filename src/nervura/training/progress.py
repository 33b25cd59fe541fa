"""The progress reports of `fit_steps`, and their display in a terminal."""

from collections.abc import Iterator
from typing import NamedTuple

from nervura.training.trainers import Record


class Progress(NamedTuple):
    """The state of training at one pause of `fit_steps`.

    A step is an epoch in batch training, and a row in online training.

    Parameters
    ----------
    done : int
        The number of completed steps.
    total : int
        The step at which training ends. It decreases if training stops early.
    record : dict of str to float
        The latest entry of `history_`.
    """

    done: int
    total: int
    record: Record


def show_progress_bar(reports: Iterator[Progress], label: str) -> Iterator[Progress]:
    """Yield `reports` unchanged while drawing a progress bar on standard error."""
    import rich.console
    import rich.progress

    with rich.progress.Progress(console=rich.console.Console(stderr=True)) as display:
        task = display.add_task(label, total=None)
        for report in reports:
            display.update(task, completed=report.done, total=report.total)
            yield report
