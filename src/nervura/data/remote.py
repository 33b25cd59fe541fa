"""The base class of, and dispatch to, sources whose rows stay in Dask or on a device."""

from abc import abstractmethod
from typing import Any, Self

import numpy as np

from nervura.data.base import BaseSource
from nervura.data.memory import ArraySource
from nervura.errors import NervuraError
from nervura.kernels.arrays import Bools, Floats, Ints, get_library_name
from nervura.search.metrics import Metric
from nervura.search.nearest import NearestPrototypes


class RemoteSource(BaseSource):
    """A `DataSource` that computes where its rows are stored, and copies only samples and sums."""

    @staticmethod
    def make_placeholder(X: Any) -> Any:
        """Return a local input with the columns of `X` and no rows, for feature validation."""
        if X.ndim != 2 or X.shape[0] == 0 or not X.shape[1] > 0:
            raise NervuraError(
                f"X has shape {tuple(X.shape)}. Pass a 2-D array with at least one row and column."
            )
        return np.empty((0, X.shape[1]))

    @classmethod
    @abstractmethod
    def from_array(cls, X: Any, metric: Metric, weights: Any) -> tuple[Self, Bools]:
        """Validate `X` and `weights`. Return the source and a mask of its nonempty columns."""

    @staticmethod
    @abstractmethod
    def find_nearest(
        X: Any,
        prototypes: Floats,
        metric: Metric,
        *,
        n_nearest: int,
        order: Ints | None,
        n_jobs: int | None,
    ) -> NearestPrototypes:
        """Run `search.nearest.find_nearest` where `X` is stored, and leave the results there."""

    @staticmethod
    @abstractmethod
    def gather_by_unit(table: Any, units: Any) -> Any:
        """Return `table[units]`, stored where `units` is."""

    def take(self, positions: Ints | slice = slice(None)) -> Floats:
        """Copy the rows at `positions` to local memory. Under cosine, they have unit norm."""
        if isinstance(positions, slice):
            positions = np.arange(*positions.indices(len(self.row_indices)))
        return np.asarray(self._fetch_source(positions).take())

    @abstractmethod
    def _fetch_rows(self, positions: Ints) -> Floats:
        """Copy the rows at `positions` to local memory, unnormalized."""

    def _fetch_source(self, positions: Ints) -> ArraySource:
        X, row_indices = self._fetch_rows(positions), np.arange(len(positions))
        return ArraySource(X, self.has_missing_values, row_indices, None, self.metric, self.n_jobs)


def get_remote_source_class(X: Any) -> type[RemoteSource] | None:
    """Return the source class for a Dask collection or a device array, and otherwise None."""
    match get_library_name(X):  # The imports are local because Dask is an optional dependency.
        case "dask":
            from nervura.data.dask import DaskSource

            return DaskSource
        case "torch" | "cupy" | "array_api_strict":
            from nervura.data.device import DeviceSource

            return DeviceSource
    return None


def gather_by_unit(table: Any, units: Any) -> Any:
    """Return `table[units]` for local or remote `units`. Unit -1 selects the last row."""
    if source_class := get_remote_source_class(units):
        return source_class.gather_by_unit(table, units)
    return table[units]
