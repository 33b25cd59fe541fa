"""The division of a time budget among the stages of training."""

import contextlib
import time
from collections.abc import Iterator
from dataclasses import dataclass, field

DEFAULT_BUDGET = 60.0
_MIN_ROWS = 2000
_MAX_CELLS = 4e7
"""The size of the encoded table, and of each fold's embedded rows, that bounds the memory."""
_CELLS_PER_SECOND = 1e6
_MAX_TEST_ROWS = 100_000


@dataclass
class Budget:
    """The seconds that a run may take.

    The work is planned from the table's size and `seconds` alone, so a seed gives one model. The
    clock cuts the plan short only on a computer that is too slow or too busy for it.
    """

    seconds: float
    start_time: float = field(default_factory=time.monotonic)

    @property
    def elapsed_fraction(self) -> float:
        """The part of the budget that has passed."""
        return (time.monotonic() - self.start_time) / self.seconds

    @contextlib.contextmanager
    def exclude_time(self) -> Iterator[None]:
        """Stop the clock within the block."""
        start_time = time.monotonic()
        yield
        self.start_time += time.monotonic() - start_time

    def limit_rows(self, width: int) -> int:
        """Return the number of rows of `width` features that may be encoded or trained on."""
        return max(_MIN_ROWS, int(min(_MAX_CELLS, self.seconds * _CELLS_PER_SECOND) / width))

    def limit_test_rows(self, output_count: int) -> int:
        """Return the number of rows that all folds together are scored on."""
        return min(_MAX_TEST_ROWS, self.limit_rows(20 * output_count))

    def plan_work(self, row_count: int, feature_count: int) -> float:
        """Return the nominal core seconds for training networks.

        A small table gains little from the whole default budget, so its work follows its size.
        """
        table_work = max(feature_count, 7) * (0.35 + 1.5e-5 * row_count)
        return min(self.seconds, table_work * max(1, self.seconds / DEFAULT_BUDGET))
