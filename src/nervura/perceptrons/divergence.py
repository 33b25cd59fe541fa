"""Detection of diverged training."""

import numpy as np

from nervura.errors import NervuraError
from nervura.kernels.arrays import Floats


def check_divergence(weights: Floats, remedy: str = "Lower learning_rate") -> None:
    """Raise NervuraError if any of `weights` is NaN or close to overflowing its dtype."""
    if not (magnitude := np.abs(weights).max()) < np.finfo(weights.dtype).max ** 0.75:
        raise NervuraError(f"Training diverged: a weight has magnitude {magnitude:.3g}. {remedy}.")
