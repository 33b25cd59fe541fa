"""The model of one tail of a numeric feature: its quantiles, and where its clean values end."""

from typing import NamedTuple

import numpy as np

from nervura.kernels.arrays import Floats

MAX_STEP_GROWTH = 3.0
"""A step between knots that reaches this multiple of every earlier step ends the clean values.

Steps are constant in an exponential tail, and grow by 1.26 in that of Student's t with 3 degrees
of freedom."""
STEP_GROWTH_NOISE = 8.0
"""Extreme quantiles are noisy, so the growth from the last step must also reach
`MAX_STEP_GROWTH + STEP_GROWTH_NOISE / rank`."""


class Tail(NamedTuple):
    """Quantiles of the distance from the median, on one side of it.

    The first knot is the median. Each later one has about half as many values beyond it as the
    previous one, and the last is the most extreme clean value.
    """

    knots: Floats
    surprisals: Floats  # -log of the fraction of all values that are at or beyond each knot.
    fraction: float  # Of all values, those on this side of the median.
    scale: float  # That of the exponential distribution that continues the tail.

    def extrapolate_values(self, count: int) -> Floats:
        """Return `count` ascending values that a clean tail would have past its last knot."""
        return np.asarray(
            self.knots[-1] + self.scale * np.log(count / np.arange(count - 0.5, 0, -1))
        )


def fit_tail(excesses: Floats, value_count: int, max_fault_fraction: float) -> Tail:
    """Model the ascending positive `excesses`, which are some of `value_count` values.

    >>> fit_tail(np.array([1.0, 1, 1, 1, 2, 2, 3, 90]), 100, 0.05).knots
    array([0., 2., 3.])
    """
    if not len(excesses):
        return Tail(np.zeros(1), np.zeros(1), 0.0, 0.0)
    halving_count = max(1, (len(excesses) - 1).bit_length())
    ranks = np.ceil(len(excesses) / 2 ** np.arange(1, halving_count + 1)).astype(int)
    quantiles = excesses[-ranks]
    steps = np.diff(quantiles, prepend=0)
    # Between tied quantiles the step is 0, so the mean step is a lower bound.
    local_steps = np.maximum(steps, quantiles / np.arange(1, halving_count + 1))
    is_detached = steps[1:] >= np.maximum(
        MAX_STEP_GROWTH * np.maximum.accumulate(steps)[:-1],
        (MAX_STEP_GROWTH + STEP_GROWTH_NOISE / ranks[1:]) * local_steps[:-1],
    )
    is_detached &= ranks[1:] <= max_fault_fraction * value_count
    last = int(np.append(is_detached, True).argmax())
    knots = np.unique(quantiles[: last + 1])
    surprisals = np.log(value_count / (len(excesses) - np.searchsorted(excesses, knots)))
    fraction, scale = len(excesses) / value_count, local_steps[last] / np.log(2)
    return Tail(np.append(0, knots), np.append(0, surprisals), fraction, scale)
