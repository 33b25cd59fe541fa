"""Color quantization of an image by a neural gas or a self-organizing map."""

from typing import Any

import numpy as np

from nervura.competitive.neural_gas import NeuralGas
from nervura.kernels.arrays import Floats, Ints
from nervura.maps.som import SOM
from nervura.training.constraints import Integer, Options, check_parameter

_TRAINING_PIXEL_COUNT = 50_000


def quantize_colors(
    picture: Any, n_colors: int = 16, *, by: str = "gas", random_state: int = 0
) -> tuple[Floats, Ints]:
    """Learn a color palette for an image, and assign each pixel to its nearest color.

    The palette is trained on 50,000 pixels, sampled with replacement.

    Parameters
    ----------
    picture : array-like of shape (height, width) or (height, width, n_channels)
        The image.
    n_colors : int, default=16
        The size of the palette.
    by : {"gas", "map"}, default="gas"
        The model: a `NeuralGas`, or a one-dimensional `SOM`, whose palette is ordered so that
        adjacent colors are similar.
    random_state : int, default=0
        The seed of the pixel sample and of the model.

    Returns
    -------
    palette : ndarray of shape (n_colors, n_channels)
        The colors, on the scale of `picture`.
    indices : ndarray of shape (height, width)
        The palette index of each pixel, so that ``palette[indices]`` is the quantized image.

    References
    ----------
    .. [1] T. Martinetz, S. Berkovich and K. Schulten, "'Neural-gas' network for vector
       quantization and its application to time-series prediction", IEEE Transactions on Neural
       Networks 4(4), 1993.

    Examples
    --------
    >>> palette, indices = quantize_colors([[0.0, 0.0], [1.0, 1.0]], 2)
    >>> palette[indices][..., 0].round(1).tolist()
    [[0.0, 0.0], [1.0, 1.0]]
    """
    check_parameter("n_colors", n_colors, Integer(1))
    check_parameter("by", by, Options("gas", "map"))
    image = np.atleast_3d(np.asarray(picture, np.float32))
    pixels = image.reshape(-1, image.shape[2])
    model: NeuralGas | SOM
    if by == "gas":
        model = NeuralGas(
            n_colors, init="k-means++", radius=2, n_steps=2000 * n_colors, random_state=random_state
        )
    else:
        model = SOM((n_colors,), final_radius=0.1, n_epochs=60, random_state=random_state)
    rng = np.random.default_rng(random_state)
    model.fit(pixels[rng.integers(len(pixels), size=_TRAINING_PIXEL_COUNT)])
    return model.prototypes_, model.predict(pixels).reshape(image.shape[:2])
