"""Elongated and unequal clusters: Gaussian mixtures, fitted by expectation-maximization."""

import math
from typing import NamedTuple

import numpy as np

from nervura.kernels.arrays import Floats, Ints

MAX_EPOCHS = 40
_TOLERANCE = 5e-4
"""The gain in mean log-likelihood per epoch below which a mixture has converged."""
_VARIANCE_FLOOR = 0.01
"""The fraction of the median principal variance within clusters that is added to each one."""


class Mixture(NamedTuple):
    """A fitted mixture. The log-density of component j is `expand_terms(x) @ coefficients[j]`."""

    coefficients: Floats  # (n_components, n_terms)
    labels: Ints  # The most probable component of each training point.
    log_likelihood: float  # The mean over the training points, up to a constant.
    epoch_count: int
    min_confidence: float  # The least mean posterior of a component over the points that it wins.


def count_terms(dimension: int) -> int:
    """Return the width of `expand_terms`, which is also a component's number of parameters."""
    return (dimension + 1) * (dimension + 2) // 2


def expand_terms(points: Floats) -> Floats:
    """Return the upper triangle of the outer product of `(1, *point)`, for each point."""
    extended = np.vstack([np.ones(len(points)), points.T])
    first, second = np.triu_indices(len(extended))
    return np.asarray(extended[first] * extended[second]).T


def fit_mixture(terms: Floats, labels: Ints, max_epochs: int, noise: Floats | None) -> Mixture:
    """Fit a Gaussian per label to points, given as `expand_terms`. Stop before one wins none.

    No component is narrower than the covariance `noise` in any direction. Otherwise, the mixture
    would split along any flag, because a constant has an unbounded likelihood.
    """
    count, triangle = labels.max() + 1, np.triu_indices(math.isqrt(2 * terms.shape[1]))
    responsibilities = np.eye(count).take(labels, axis=1)
    mixture = None
    for epoch in range(1, max_epochs + 1):
        coefficients = _estimate_coefficients(responsibilities @ terms, triangle, noise)
        scores = coefficients @ terms.T
        labels, max_scores = scores.argmax(axis=0), scores.max(axis=0)
        sizes = np.bincount(labels, minlength=count)
        if mixture and not sizes.all():
            break
        responsibilities = np.exp(np.maximum(scores - max_scores, -50))  # Avoids subnormals.
        totals = responsibilities.sum(axis=0)
        responsibilities /= totals
        previous = mixture.log_likelihood if mixture else -np.inf
        log_likelihood = float((max_scores + np.log(totals)).mean())
        confidences = np.bincount(labels, 1 / totals, count) / np.maximum(1, sizes)
        mixture = Mixture(coefficients, labels, log_likelihood, epoch, float(confidences.min()))
        if abs(mixture.log_likelihood - previous) < _TOLERANCE:
            break
    assert mixture is not None
    return mixture


def _estimate_coefficients(
    term_sums: Floats, triangle: tuple[Ints, ...], noise: Floats | None
) -> Floats:
    """Return each component's coefficients, given its responsibility-weighted sums of the terms.

    A covariance is shrunk towards the pooled one, as if by one extra point per dimension.
    """
    first, second = triangle
    dimension = int(first[-1])
    moments = np.empty((len(term_sums), dimension + 1, dimension + 1))
    moments[:, first, second] = moments[:, second, first] = term_sums
    sizes = moments[:, 0, 0]
    means = moments[:, 0, 1:] / sizes[:, None]
    scatters = moments[:, 1:, 1:] - moments[:, 1:, :1] * means[:, None, :]
    pooled = scatters.sum(axis=0) / sizes.sum()
    covariances: Floats = (scatters + dimension * pooled) / (sizes + dimension)[:, None, None]
    floor = _VARIANCE_FLOOR * np.linalg.eigvalsh(pooled)[(dimension - 1) // 2]
    covariances += np.eye(dimension) * (floor + 1e-8)
    if noise is not None and noise.trace() > floor:
        covariances = _widen_covariances(covariances, noise)

    precisions = np.linalg.inv(covariances)
    linear = np.einsum("kij,kj->ki", precisions, means)
    forms = np.empty_like(moments)
    forms[:, 0, 1:], forms[:, 1:, 1:] = linear, -precisions * (1 - np.eye(dimension) / 2)
    forms[:, 0, 0] = np.log(sizes / sizes.sum())
    forms[:, 0, 0] -= (np.linalg.slogdet(covariances)[1] + (linear * means).sum(axis=1)) / 2
    return forms[:, first, second]


def _widen_covariances(covariances: Floats, minimum: Floats) -> Floats:
    """Raise each covariance to `minimum` in the directions in which it is smaller."""
    factors = np.linalg.cholesky(covariances)
    inverses = np.linalg.inv(factors)
    ratios, directions = np.linalg.eigh(inverses @ minimum @ inverses.mT)
    factors = factors @ directions
    return np.asarray(factors * np.maximum(ratios, 1)[:, None, :] @ factors.mT)
