"""The mean, standard deviations and principal axes of a data source, estimated from a sample."""

import math
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import aslinearoperator

from nervura.data.source import DataSource
from nervura.kernels.arrays import Floats, make_readonly
from nervura.kernels.compiler import kernel
from nervura.kernels.devices import copy_to_host
from nervura.kernels.subspace import estimate_principal_axes

_SAMPLE_SIZE = 2000


class DataStatistics:
    """Weighted statistics of a fixed, stratified sample of `source`, ignoring NaN.

    `mean` and `deviations`, the standard deviations, have shape (n_features,).
    """

    def __init__(self, source: DataSource) -> None:
        self._source = source
        sample = source.sample(_SAMPLE_SIZE, seed=(0,))
        self._rows = rows = sample.take()
        weights = np.ones(rows.shape[0]) if sample.weights is None else sample.weights
        self._weights = weights = weights / weights.sum()
        if sparse.issparse(rows):
            self.mean: Floats = rows.T @ weights
            mean_squares = rows.astype(np.float64).power(2).T @ weights
            self.deviations = np.sqrt(np.maximum(0, mean_squares - self.mean**2))
            return
        sums, total_weights, _ = self._compute_moments(np.zeros(rows.shape[1]))
        if not total_weights.all():  # A column is all NaN in the sample, so use all of its rows.
            table = source.compute_sums(np.ones((1, len(sums)))).table
            full_moments = np.hsplit(copy_to_host(table)[0], 2)
            sums, total_weights = np.where(total_weights > 0, [sums, total_weights], full_moments)
        self.mean = sums / np.where(total_weights > 0, total_weights, 1)
        self.deviations = np.sqrt(self._compute_moments(self.mean)[2])

    @property
    def scales(self) -> Floats:
        """The divisors for standardization: `deviations`, or at least 1 for a constant feature."""
        is_variable = self.deviations > 1e-9 * np.abs(self.mean)
        return np.where(is_variable, self.deviations, np.maximum(1, np.abs(self.mean)))

    @property
    def scaling(self) -> Floats:
        """The coefficients that standardize a row as `(x - scaling[0]) * scaling[1]`."""
        return np.array([self.mean, 1 / self.scales])

    @cached_property
    def axes(self) -> Floats:
        """The first 3 principal axes as rows, each times its standard deviation, padded with zeros.

        They are computed under the feature weights of the source's metric. The components for a
        feature of weight 0 come from regression on the principal scores.
        """
        n_features, centered = len(self.mean), self._center_rows()
        factors = self._source.metric.scale_features(np.ones((1, n_features)))[0]
        if n_features <= 64:
            basis = np.diag(factors)
        else:
            scaled = aslinearoperator(centered) @ aslinearoperator(sparse.diags_array(factors))
            basis = estimate_principal_axes(scaled, 8, n_iterations=2) * factors
        coordinates = centered @ basis.T
        variances, directions = np.linalg.eigh(coordinates.T @ coordinates)
        leading = np.flatnonzero(variances > 1e-14 * variances[-1])[:-4:-1]
        scores = coordinates @ directions[:, leading] / np.sqrt(variances[leading])
        axes = (centered.T @ scores).T if len(leading) else np.zeros((0, n_features))
        # The sign of an eigenvector is arbitrary. Fix it against a vector with unequal components,
        # so that it does not depend on rounding even for symmetric data.
        reference = factors * np.sqrt(np.arange(2, n_features + 2))
        axes *= np.where(axes @ reference < 0, -1, 1)[:, None]
        return np.vstack([axes, np.zeros((3 - len(axes), n_features))])

    @property
    def aspect_ratio(self) -> float:
        """The ratio of the first two principal standard deviations, or infinity for rank 1."""
        first, second = np.linalg.norm(self._source.metric.scale_features(self.axes[:2]), axis=1)
        return float(first / second) if second else math.inf

    def _compute_moments(self, center: Floats) -> Floats:
        moments = np.zeros((3, len(center)))
        _accumulate_moments(make_readonly(self._rows), self._weights, center, *moments)
        return moments

    def _center_rows(self) -> Any:
        """Return `sqrt(weights) * (rows - mean)`, as a linear operator if the rows are sparse."""
        root_weights = np.sqrt(self._weights)[:, None]
        if sparse.issparse(self._rows):
            means = aslinearoperator(root_weights) @ aslinearoperator(self.mean[None])
            return aslinearoperator(self._rows.multiply(root_weights)) - means
        rows = self._rows - self.mean
        if self._source.has_missing_values:
            rows[np.isnan(rows)] = 0
        rows *= root_weights
        return rows


@kernel
def _accumulate_moments(
    X: Floats, weights: Floats, center: Floats, sums: Floats, total_weights: Floats, squares: Floats
) -> None:
    """Add the weighted moments of `X - center` to the last three arguments, skipping NaN."""
    for i in range(len(X)):
        weight = weights[i]
        for f in range(len(center)):
            difference = X[i, f] - center[f]
            total_weights[f] += weight if difference == difference else 0.0
            difference = difference if difference == difference else 0.0
            sums[f] += weight * difference
            squares[f] += weight * difference * difference
