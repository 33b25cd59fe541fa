"""The test of whether a sample is a mixture of Gaussians, and of how many."""

import math

import numpy as np

from nervura.maps.clustering.candidates import Candidate, CandidateSearch
from nervura.maps.clustering.mixtures import count_terms

_MIN_POINTS_PER_PARAMETER = 6
_LOOKAHEAD = 4
"""The number of larger mixtures that must fail to fit better."""
_MAX_GAIN_PER_PARAMETER = 1.5
"""The log-likelihood that a larger mixture may gain. Chance alone gains about 0.5."""
_MIN_CONFIDENCE = 0.8
"""A component with a lower mean posterior only adds skew or tails to another one."""


def find_exact_mixture(search: CandidateSearch, max_count: int) -> Candidate | None:
    """Return the mixture that the BIC selects, unless larger ones fit better than by chance.

    On other shapes, the BIC selects as many Gaussians as the sample can support.
    """
    point_count, parameter_count = len(search.mixture_points), count_terms(search.points.shape[1])
    supported_count = point_count // (_MIN_POINTS_PER_PARAMETER * parameter_count)
    if supported_count < 2:
        return None
    candidates, gains, best = [], [], 0
    for count in range(1, min(max_count, len(search.compact_labels)) + 1):
        candidates.append(max(search.fit_mixtures(count), key=lambda fit: fit.log_likelihood))
        gains.append(candidates[-1].log_likelihood * point_count / parameter_count)
        best = int(np.argmax(np.array(gains) - math.log(point_count) / 2 * np.arange(count)))
        if best >= supported_count:
            return None
        if count - best > _LOOKAHEAD:
            break
    later_gains = (np.array(gains[best + 1 :]) - gains[best]) / np.arange(1, len(gains) - best)
    if best == 0 or len(later_gains) < _LOOKAHEAD or later_gains.max() > _MAX_GAIN_PER_PARAMETER:
        return None
    mixture = candidates[best].mixture
    if mixture is None or mixture.min_confidence < _MIN_CONFIDENCE:
        return None
    return candidates[best] if np.bincount(mixture.labels).min() >= 2 * parameter_count else None
