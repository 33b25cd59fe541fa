"""The interface through which training reads rows, wherever they are stored."""

from collections.abc import Iterator, Sequence
from dataclasses import Field
from typing import Any, ClassVar, Protocol

import numpy as np

from nervura.data.sums import UnitSums
from nervura.kernels.arrays import Bools, Floats, Ints, Rows
from nervura.search.metrics import COSINE, Metric

type Seed = tuple[int, ...]


class DataSource(Protocol):
    """Validated training rows in memory, in Dask or on a device.

    Only the rows in `row_indices` are used. A position is an index into `row_indices`. A source is
    a frozen dataclass, so `dataclasses.replace` derives one with other weights, targets or metric.
    """

    __dataclass_fields__: ClassVar[dict[str, Field[Any]]]

    @property
    def X(self) -> Rows:
        """The input matrix, including the rows that are not used."""

    @property
    def has_missing_values(self) -> bool:
        """Whether `X` contains NaN."""

    @property
    def row_indices(self) -> Ints:
        """The ascending indices in `X` of the used rows. A remote source may return a range."""

    @property
    def weights(self) -> Floats | None:
        """One positive weight per position, or None for equal weights."""

    @property
    def relative_weights(self) -> Floats:
        """One weight per position, scaled to a mean of 1."""

    @property
    def metric(self) -> Metric:
        """The distance under which winners are found."""

    @property
    def n_jobs(self) -> int | None:
        """The number of threads, in scikit-learn's convention."""

    @property
    def targets(self) -> Any:
        """One target per row of `X`, or None in unsupervised training."""

    def get_row_indices(self, positions: Ints) -> Ints:
        """Return `row_indices[positions]`."""

    def take(self, positions: Ints | slice = ...) -> Rows:
        """Copy the rows at `positions` to local memory. Under cosine, they have unit norm."""

    def select_rows(self, selection: Bools | Ints) -> DataSource:
        """Return a source of the rows that a mask, or ascending positions, select."""

    def sample(self, n_rows: int, seed: Seed) -> DataSource:
        """Return an unweighted sample of `n_rows`, or this source if it has no more than that.

        One row is drawn from each of `n_rows` consecutive strata of equal weight, so a seed
        selects the same rows in every kind of source.
        """

    def iterate_samples(self, requests: Sequence[tuple[int, Seed]]) -> Iterator[DataSource]:
        """Yield `sample(n_rows, seed)` for each pair in `requests`."""

    def compute_bounds(self) -> Floats:
        """Return the minimum and maximum of each feature, with shape (2, n_features)."""

    def compute_sums(
        self, prototypes: Floats, order: Ints | None = None, rank_weights: Sequence[float] = (1.0,)
    ) -> UnitSums:
        """Sum the rows by nearest prototype. `order` is the search hint of `find_nearest`.

        A row is added to its k-th nearest unit with the factor `rank_weights[k]`. The first
        factor must be 1.
        """

    def count_hits(self, labels: Any, n_units: int) -> Any:
        """Return each unit's total row weight, given the winner of each row of `X` or -1."""

    def find_distinct(self, keys: Any) -> Ints:
        """Return the sorted distinct keys of the used rows, given a key for each row of `X`.

        A key must be negative if and only if its row has no values.
        """


def find_usable_rows(
    X: Rows, has_missing_values: bool, weights: Floats | None, metric: Metric
) -> Bools:
    """Return a mask of the rows of `X` that have a positive weight and a defined distance."""
    is_usable = np.ones(X.shape[0], bool) if weights is None else weights > 0
    if has_missing_values or metric.code == COSINE:
        is_usable &= metric.find_valid_rows(X)
    return is_usable
