"""The data source for PyTorch and CuPy arrays, which computes on the array's own device."""

import functools
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from nervura.data import validation
from nervura.data.memory import ArraySource
from nervura.data.remote import RemoteSource
from nervura.data.sums import UnitSums
from nervura.kernels.arrays import Bools, Floats, Ints, as_floats
from nervura.kernels.devices import (
    cast_to_float64,
    copy_to_device,
    copy_to_host,
    get_namespace,
    replace_nan_with_zero,
)
from nervura.kernels.threads import make_slices
from nervura.search.device import MAX_TEMPORARY_SIZE, DeviceSearch
from nervura.search.metrics import COSINE, Metric
from nervura.search.nearest import NearestPrototypes, find_nearest


@dataclass(frozen=True)
class DeviceSource(RemoteSource):
    """A `DataSource` with `X` on a device, and `row_indices` and `weights` on the host.

    `row_indices` is a range if all rows are known to be usable.
    """

    @classmethod
    def from_array(cls, X: Any, metric: Metric, weights: Any) -> tuple[Self, Bools]:
        """Validate `X` and `weights`. Return the source and a mask of its nonempty columns."""
        (X, has_missing_values), xp = _check_device_rows(X), get_namespace(X)
        if type(weights) is type(X):
            weights = copy_to_host(cast_to_float64(weights))
        weights = validation.check_weights(weights, X.shape[0])
        row_indices: Any = range(X.shape[0])
        is_nonempty = np.ones(X.shape[1], bool)
        if has_missing_values or metric.code == COSINE or weights is not None:
            is_value = is_present = ~xp.isnan(X)
            if metric.code == COSINE:
                has_weight = copy_to_device(X, metric.scale_features(np.ones((1, X.shape[1]))) > 0)
                is_value = is_present & (X != 0) & has_weight
            is_usable = xp.any(is_value, axis=1)
            if weights is not None:
                is_usable &= copy_to_device(X, weights > 0)
            row_indices = np.flatnonzero(copy_to_host(is_usable))
            weights = None if weights is None else weights[row_indices]
            is_nonempty = copy_to_host(xp.any(is_present & is_usable[:, None], axis=0))
        return cls(X, has_missing_values, row_indices, weights, metric, -1), is_nonempty

    @staticmethod
    def find_nearest(
        X: Any,
        prototypes: Floats,
        metric: Metric,
        *,
        n_nearest: int,
        order: Ints | None,
        n_jobs: int | None,
    ) -> NearestPrototypes:
        """Return the nearest prototypes as arrays on the device of `X`."""
        if (host_rows := _view_cpu_tensor(X)) is not None:
            validation.check_magnitudes(host_rows, n_jobs)
            nearest = find_nearest(
                host_rows, prototypes, metric, n_nearest=n_nearest, order=order, n_jobs=n_jobs
            )
            return NearestPrototypes(*(copy_to_device(X, array) for array in nearest))
        X, has_missing_values = _check_device_rows(X)
        search, xp = DeviceSearch(X, has_missing_values, prototypes, metric), get_namespace(X)
        chunks = make_slices(X.shape[0], search.max_chunk_rows)
        results = [search.find_nearest(cast_to_float64(X[chunk, :]), n_nearest) for chunk in chunks]
        return NearestPrototypes(*(xp.concat(arrays) for arrays in zip(*results, strict=True)))

    @staticmethod
    def gather_by_unit(table: Floats, units: Any) -> Any:
        """Return `table[units]` on the device of `units`."""
        return get_namespace(units).take(copy_to_device(units, table), units % len(table), axis=0)

    def compute_sums(
        self, prototypes: Floats, order: Ints | None = None, rank_weights: Sequence[float] = (1.0,)
    ) -> UnitSums:
        """Sum the rows by nearest prototype. The resulting table stays on the device."""
        X, has_missing_values, metric = self.X, self.has_missing_values, self.metric
        if (host_rows := _view_cpu_tensor(X)) is not None:
            host_source = ArraySource(
                host_rows, has_missing_values, self.row_indices, self.weights, metric, self.n_jobs
            )
            return host_source.compute_sums(prototypes, order, rank_weights)
        search = DeviceSearch(X, has_missing_values, prototypes, metric)
        xp, n_rows = get_namespace(X), len(self.row_indices)
        indices = None if self._uses_all_rows else copy_to_device(X, self.row_indices)
        if self.weights is None:
            weights = xp.ones(n_rows, dtype=xp.float64, device=X.device)
        else:
            weights = copy_to_device(X, self.weights)

        def sum_chunk(chunk: slice) -> UnitSums:
            rows = X[chunk, :] if indices is None else xp.take(X, indices[chunk], axis=0)
            rows = cast_to_float64(rows)
            nearest = search.find_nearest(rows, len(rank_weights))
            table = search.sum_rows(rows, nearest.units, weights[chunk], rank_weights)
            error = nearest.distances[:, 0] @ weights[chunk]
            return UnitSums(table, float(error), float(xp.sum(weights[chunk])))

        chunks = make_slices(n_rows, search.max_chunk_rows)
        return functools.reduce(operator.iadd, map(sum_chunk, chunks))

    def count_hits(self, labels: Any, n_units: int) -> Any:
        """Return each unit's total row weight."""
        if self.weights is not None:
            return super().count_hits(copy_to_host(labels), n_units)
        xp = get_namespace(labels)  # The array API has no bincount.
        bin_edges = xp.arange(n_units + 1, device=labels.device)
        return np.diff(copy_to_host(xp.searchsorted(xp.sort(labels), bin_edges)))

    def find_distinct(self, keys: Any) -> Ints:
        """Return the sorted distinct keys of the used rows."""
        return np.unique(copy_to_host(keys)[self.get_row_indices(np.arange(len(self.row_indices)))])

    def _fetch_rows(self, positions: Ints) -> Floats:
        xp = get_namespace(self.X)
        rows = xp.take(self.X, copy_to_device(self.X, self.get_row_indices(positions)), axis=0)
        return np.asarray(copy_to_host(rows if rows.dtype == xp.float32 else cast_to_float64(rows)))


def _check_device_rows(X: Any) -> tuple[Any, bool]:
    """Reject oversized values. Return `X` detached from autograd, and whether it has NaN."""
    X, xp = X.detach() if hasattr(X, "detach") else X, get_namespace(X)

    def check_extrema(values: Any) -> bool:
        extrema = cast_to_float64(xp.stack([xp.min(values), xp.max(values)]))
        return validation.check_magnitudes(copy_to_host(extrema)[None], None)

    if not check_extrema(X):
        return X, False
    for chunk in make_slices(X.shape[0], MAX_TEMPORARY_SIZE // X.shape[1]):
        check_extrema(replace_nan_with_zero(X[chunk, :]))  # NaN propagated through min and max.
    return X, True


def _view_cpu_tensor(X: Any) -> Floats | None:
    """Return a CPU tensor as a NumPy array, for the faster CPU kernels. Otherwise return None."""
    is_viewable = getattr(X, "is_cpu", False) and X.dtype.itemsize >= 4
    return as_floats(X.detach().numpy()) if is_viewable else None
