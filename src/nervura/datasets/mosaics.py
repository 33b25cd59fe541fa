"""Mosaics of three photographed textures, with ground-truth segments."""

from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage, optimize
from sklearn.metrics.cluster import contingency_matrix

from nervura.kernels.arrays import Floats, Ints

TEXTURES = ("brick", "grass", "gravel")
_TEXTURE_DIRECTORY = Path(__file__).with_name("textures")


def make_texture_mosaic(
    seed: int = 0, *, size: int = 384, distorted: bool = False
) -> tuple[Floats, Ints]:
    """Return a (size, size) grayscale image of three sectors, and each pixel's sector index.

    The sectors have equal mean and contrast. If `distorted`, each texture is rotated by a random
    angle and scaled by a factor from 0.7 to 1.4.
    """
    rng = np.random.default_rng(seed)
    rows, columns = np.indices((size, size))
    # Points are complex numbers, so a rotation with scaling is one multiplication.
    points = columns + 1j * rows - size * complex(*rng.uniform(0.4, 0.6, 2))
    labels = ((np.angle(points) / (2 * np.pi) + rng.random()) % 1 * 3).astype(int)
    image = np.empty((size, size))
    for label, name in enumerate(TEXTURES):
        texture = np.asarray(Image.open(_TEXTURE_DIRECTORY / f"{name}.png"), float)
        factor = np.exp(2j * np.pi * rng.random() + rng.uniform(-0.35, 0.35)) if distorted else 1
        offset = complex(*rng.uniform(200, 312, 2))
        coordinates = (points[labels == label] - points.mean()) * factor + offset
        if not distorted:
            coordinates = coordinates.round()
        values = ndimage.map_coordinates(
            texture, [coordinates.imag, coordinates.real], mode="mirror"
        )
        image[labels == label] = 0.5 + 0.15 * (values - values.mean()) / values.std()
    return image.clip(0, 1), labels


def compute_pixel_accuracy(labels: Ints, true_labels: Ints) -> float:
    """Return the fraction of correct pixels under the best one-to-one matching of the labels."""
    counts = contingency_matrix(labels.ravel(), true_labels.ravel())
    matching = optimize.linear_sum_assignment(counts, maximize=True)
    return float(counts[matching].sum() / true_labels.size)
