"""The search and the per-unit sums in array API operations, for any device and metric."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from nervura.kernels.arrays import Floats
from nervura.kernels.devices import (
    cast_to_float64,
    copy_to_device,
    get_namespace,
    replace_nan_with_zero,
)
from nervura.kernels.threads import make_slices
from nervura.search.codebook import estimate_center
from nervura.search.metrics import COSINE, EUCLIDEAN, MANHATTAN, Metric
from nervura.search.nearest import NearestPrototypes

MAX_TEMPORARY_SIZE = 2**25
"""The maximum number of elements in a temporary array on the device."""


class DeviceSearch:
    """A search among `prototypes` on the device of `X`.

    Its methods take float64 chunks of `X`. Unlike float32, float64 is not subject to library
    settings that substitute TF32 or half precision.
    """

    def __init__(
        self, X: Any, has_missing_values: bool, prototypes: Floats, metric: Metric
    ) -> None:
        self._has_missing_values, self._metric = has_missing_values, metric.code
        self._xp = get_namespace(X)
        points = metric.scale_features(prototypes)
        self._points = copy_to_device(X, points)
        self._feature_scales = copy_to_device(X, metric.scale_features(np.ones((1, X.shape[1]))))
        self._center = copy_to_device(X, estimate_center(points) * (metric.code == EUCLIDEAN))

    @property
    def max_chunk_rows(self) -> int:
        """The maximum number of rows to pass in one call."""
        n_units, n_features = self._points.shape
        return int(MAX_TEMPORARY_SIZE // (n_units + 4 * n_features))

    def find_nearest(self, rows: Any, n_nearest: int) -> NearestPrototypes:
        """Find the exact nearest prototypes of `rows`, with ties to the lowest index."""
        xp, X = self._xp, rows * self._feature_scales
        rank_units = self._rank_by_costs if self._metric == MANHATTAN else self._rank_by_scores
        units = rank_units(X, n_nearest)
        ranked_points = (xp.take(self._points, units[:, k], axis=0) for k in range(n_nearest))
        costs = xp.stack([self._compute_costs(X, points) for points in ranked_points], axis=1)
        distances = xp.sqrt(costs) if self._metric == EUCLIDEAN else costs
        is_value = replace_nan_with_zero(X) != 0 if self._metric == COSINE else ~xp.isnan(X)
        has_values = xp.any(is_value, axis=1)[:, None]
        return NearestPrototypes(
            xp.where(has_values, units, xp.full_like(units, -1)),
            xp.where(has_values, distances, xp.full_like(costs, xp.nan)),
        )

    def sum_rows(self, X: Any, units: Any, weights: Any, rank_weights: Sequence[float]) -> Any:
        """Return the `UnitSums.table` of `X`, as the product of a membership matrix and `X`."""
        xp, weights = self._xp, weights[:, None]
        if self._metric == COSINE:
            scaled = replace_nan_with_zero(X) * self._feature_scales
            X = X / xp.linalg.vector_norm(scaled, axis=1, keepdims=True)
        counts = weights * cast_to_float64(~xp.isnan(X)) if self._has_missing_values else weights
        all_units = xp.arange(self._points.shape[0], device=X.device)[:, None]
        memberships = cast_to_float64(all_units == units[:, 0])  # rank_weights[0] is 1.
        for rank in range(1, len(rank_weights)):
            memberships += rank_weights[rank] * cast_to_float64(all_units == units[:, rank])
        return memberships @ xp.concat([replace_nan_with_zero(X) * weights, counts], axis=1)

    def _compute_costs(self, X: Any, points: Any) -> Any:
        """Return the costs between the broadcast `X` and `points`, over the last axis."""
        xp = self._xp
        if self._metric != COSINE:
            deltas = replace_nan_with_zero(X - points) if self._has_missing_values else X - points
            return xp.sum(deltas * deltas if self._metric == EUCLIDEAN else xp.abs(deltas), axis=-1)
        X, points = replace_nan_with_zero(X), replace_nan_with_zero(points + 0 * X)
        norm_products = xp.sqrt(xp.sum(X * X, axis=-1)) * xp.sqrt(xp.sum(points * points, axis=-1))
        cosines = xp.sum(X * points, axis=-1) / xp.clip(norm_products, 1e-300, None)
        return xp.clip(1 - cosines, 0.0, None)

    def _find_smallest(self, costs: Any, count: int) -> Any:
        """Return the column indices of the `count` smallest `costs` in each row."""
        if count == 1:
            return self._xp.argmin(costs, axis=1, keepdims=True)
        return self._xp.argsort(costs, axis=1, stable=True)[:, :count]

    def _rank_by_costs(self, X: Any, n_nearest: int) -> Any:
        """Return the nearest units by evaluating every cost directly."""
        chunks = make_slices(X.shape[0], MAX_TEMPORARY_SIZE // (self._points.shape[0] * X.shape[1]))
        chunk_costs = (self._compute_costs(X[chunk, None, :], self._points) for chunk in chunks)
        return self._xp.concat([self._find_smallest(costs, n_nearest) for costs in chunk_costs])

    def _compute_scores(self, X: Any) -> tuple[Any, Any]:
        """Return matrix-product scores that sort like the costs, and each row's error bound."""
        xp, x = self._xp, replace_nan_with_zero(X - self._center)
        w = (self._points - self._center).T
        x_squares, w_squares = xp.sum(x * x, axis=1, keepdims=True), xp.sum(w * w, axis=0)
        masked_w_squares = w_squares
        if self._has_missing_values:
            masked_w_squares = cast_to_float64(~xp.isnan(X)) @ (w * w)
        relative_error = (x.shape[1] + 8) * 2.0**-49
        if self._metric == COSINE:
            scores = -x @ w / xp.clip(xp.sqrt(masked_w_squares), 1e-300, None)
            return scores, relative_error * xp.sqrt(x_squares)
        return x @ (-2 * w) + masked_w_squares, relative_error * (x_squares + xp.max(w_squares))

    def _rank_by_scores(self, X: Any, n_nearest: int) -> Any:
        """Return the nearest units by score, using direct costs for rows with a near tie."""
        xp, (scores, tolerance) = self._xp, self._compute_scores(X)
        units = self._find_smallest(scores, n_nearest)
        best = xp.take_along_axis(scores, units, axis=1)
        is_certain = xp.count_nonzero(scores <= best[:, -1:] + tolerance, axis=1) == n_nearest
        is_certain &= xp.all(best[:, 1:] - best[:, :-1] > tolerance, axis=1)
        (tied_rows,) = xp.nonzero(~is_certain)
        if not tied_rows.shape[0]:
            return units
        exact_units = self._rank_by_costs(xp.take(X, tied_rows, axis=0), n_nearest)
        indices = xp.clip(xp.cumulative_sum(xp.astype(~is_certain, xp.int64)) - 1, 0, None)
        return xp.where(is_certain[:, None], units, xp.take(exact_units, indices, axis=0))
