"""The space in which clusters are found: complete rows, with short tails and few dimensions."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from nervura.checks import require_array
from nervura.kernels.arrays import Floats
from nervura.kernels.subspace import estimate_principal_axes
from nervura.search.metrics import COSINE, Metric, normalize_rows
from nervura.search.nearest import find_nearest
from nervura.training.constraints import Real, check_parameter

MAX_DIMENSION = 16
_LINEAR_RANGE, _LOW_DIMENSION_LINEAR_RANGE = 2.0, 4.0
"""Beyond this many standard deviations the scale is logarithmic, so that tails form no cluster.

With at most three features, the clusters' shapes matter more, and few rows have a value in a tail.
"""
DONOR_COUNT = 5
"""The number of nearest prototypes that each provide one imputation of an incomplete row."""


@dataclass(frozen=True)
class Embedding:
    """Maps complete rows to points on the leading principal axes."""

    center: Floats
    scale: float  # The largest standard deviation. One scale for all features preserves distances.
    linear_range: float  # In units of `scale`.
    axes: Floats  # (n_features, dimension)

    @classmethod
    def from_rows(cls, X: Floats, metric: Metric) -> Self:
        """Fit the embedding on `X`, which has no missing values."""
        X = _apply_metric(X, metric)
        center, scale = X.mean(axis=0), float((X - X[0]).std(axis=0).max()) or 1.0
        linear_range = _LINEAR_RANGE if X.shape[1] > 3 else _LOW_DIMENSION_LINEAR_RANGE
        scores = _compress_tails((X - center) / scale, linear_range)
        scores -= scores.mean(axis=0)
        basis = estimate_principal_axes(scores, min(2 * MAX_DIMENSION, *X.shape), n_iterations=3)
        projected = scores @ basis.T
        variances, rotation = np.linalg.eigh(projected.T @ projected)
        dimension = np.clip((variances > 1e-9 * variances[-1]).sum(), 1, MAX_DIMENSION)
        return cls(center, scale, linear_range, basis.T @ rotation[:, ::-1][:, :dimension])

    def transform(self, X: Floats, metric: Metric) -> Floats:
        """Return the point of each row of `X`, which has no missing values."""
        return self._standardize(X, metric) @ self.axes

    def estimate_rounding_noise(self, X: Floats, metric: Metric) -> Floats:
        """Return the covariance that spreading each discrete value over its step would add.

        A flag's or a rating's variance within a cluster means nothing below this.
        """
        scores = np.sort(self._standardize(X, metric), axis=0)
        steps = [row[row > 0] for row in np.diff(scores, axis=0).T]
        variances = np.array([np.median(row) if len(row) else 0 for row in steps]) ** 2 / 12
        # One third is the ratio for a balanced flag. A rare flag's long step would exceed it.
        variances = np.minimum(variances, np.nanvar(scores, axis=0) / 3)
        return np.asarray(self.axes.T * variances @ self.axes)

    def check_state(self) -> None:
        """Raise if the loaded fields are inconsistent."""
        require_array("center", self.center, (None,))
        require_array("axes", self.axes, (len(self.center), None))
        check_parameter("scale", self.scale, Real(5e-324, 1e300))
        check_parameter("linear_range", self.linear_range, Real(0, 1e300))

    def _standardize(self, X: Floats, metric: Metric) -> Floats:
        scores = _apply_metric(X, metric) - self.center
        scores /= self.scale
        return _compress_tails(scores, self.linear_range)


def impute_rows(X: Floats, donors: Floats, metric: Metric) -> Floats:
    """Complete each row from each of its nearest `donors`. The shape is (n_donors, *X.shape)."""
    count = min(DONOR_COUNT, len(donors))
    nearest = find_nearest(X, donors, metric, n_nearest=count, n_jobs=1).units
    return np.where(np.isnan(X), donors[nearest.T], X)


def _apply_metric(X: Floats, metric: Metric) -> Floats:
    X = metric.scale_features(X)
    return np.asarray(normalize_rows(X) if metric.code == COSINE else X, np.float64)


def _compress_tails(scores: Floats, linear_range: float) -> Floats:
    """Make `scores` logarithmic beyond `linear_range`, in place and with a continuous slope."""
    indices = np.flatnonzero(np.abs(scores) > linear_range)
    tails = scores.flat[indices]
    excess = np.log1p(2 * (np.abs(tails) - linear_range)) / 2
    scores.flat[indices] = np.copysign(linear_range + excess, tails)
    return scores
