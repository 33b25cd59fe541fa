"""Decay curves for learning rates and radii."""

from collections.abc import Callable

import numpy as np

from nervura.kernels.arrays import Floats

MIN_STREAMING_RATE = 0.001
"""The learning rate of `partial_fit` after a schedule that decays to zero has ended."""

DECAYS: dict[str, Callable[[float, float, Floats], Floats]] = {
    "exponential": lambda initial, final, t: initial * np.exp(np.log(final / initial) * t),
    "linear": lambda initial, final, t: final + (initial - final) * (1 - t),
    "inverse_time": lambda initial, final, t: initial / (1 + (initial / final - 1) * t),
}
"""Each curve interpolates from `initial` at `t = 0` to `final` at `t = 1`."""


def compute_decay(decay: str, initial: float, final: float, progress: Floats) -> Floats:
    """Evaluate the curve named `decay`. Where `progress >= 1`, the result is exactly `final`.

    >>> compute_decay("linear", 4.0, 2.0, np.array([0, 0.5, 1, 7]))
    array([4., 3., 2., 2.])
    """
    return np.where(progress >= 1, final, DECAYS[decay](initial, final, np.clip(progress, 0, 1)))
