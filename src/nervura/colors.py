"""The palettes of plots and web pages, chosen for readers with color vision deficiency."""

import numpy as np

from nervura.kernels.arrays import Floats
from nervura.kernels.subspace import estimate_principal_axes

CATEGORICAL_PALETTE = (
    *("#77aadd", "#ee8866", "#44bb99", "#eedd88"),
    *("#b48ed1", "#ffaabb", "#99ddff", "#aaaa00"),
)
"""Backgrounds for dark text, mostly from Paul Tol's light scheme."""
SEQUENTIAL_PALETTE = ("#fbf7dc", "#cde8bb", "#84cdb9", "#45aac0", "#2a78b0", "#274690")
"""Colors for low to high values, with evenly decreasing lightness."""

_OKLAB_TO_LMS = np.array([[1, 0.3963, 0.2158], [1, -0.1056, -0.0639], [1, -0.0895, -1.2915]])
_LMS_TO_RGB = np.array(
    [[4.0767, -3.3077, 0.2310], [-1.2684, 2.6098, -0.3413], [-0.0042, -0.7034, 1.7076]]
)


def get_group_colors(count: int) -> list[str]:
    """Return `count` hex colors. Each repetition of the palette is 20% darker than the last."""
    colors = []
    for group in range(count):
        repetition, index = divmod(group, len(CATEGORICAL_PALETTE))
        rgb = np.array(list(bytes.fromhex(CATEGORICAL_PALETTE[index][1:]))) / 255
        colors.append(_format_hex_color(rgb * 0.8**repetition))
    return colors


def similarity_colors(prototypes: Floats) -> list[str]:
    """Assign similar colors to similar prototypes.

    The three leading principal components map to the Oklab color space. The first two vary the
    blue-yellow axis and the lightness, which readers with red-green color vision deficiency can
    distinguish. Only the third varies the red-green axis.

    Parameters
    ----------
    prototypes : ndarray of shape (n_units, n_features)
        The vectors to color.

    Returns
    -------
    list of str
        One hex color per prototype, such as "#77aadd".
    """
    components = _compute_leading_components(prototypes)
    lightness = 0.73 + 0.09 * components[:, 0] + 0.2 * components[:, 1]
    oklab = np.column_stack([lightness, 0.12 * components[:, 2], 0.15 * components[:, 0]])
    linear_rgb = np.clip((oklab @ _OKLAB_TO_LMS.T) ** 3 @ _LMS_TO_RGB.T, 0, 1)
    return [_format_hex_color(rgb) for rgb in linear_rgb ** (1 / 2.2)]


def _compute_leading_components(X: Floats) -> Floats:
    """Return three principal component scores in [-1, 1], with signs fixed by the first row."""
    centered = X - X.mean(axis=0)
    centered /= np.abs(centered).max() or 1
    projected = centered @ estimate_principal_axes(centered, 8, n_iterations=2).T
    left_vectors, singular_values, _ = np.linalg.svd(projected, full_matrices=False)
    components = np.zeros((len(X), 3))
    components[:, : len(singular_values)] = (left_vectors * singular_values)[:, :3]
    components *= np.where(components[0] > 0, -1, 1) / (np.abs(components).max() or 1)
    return components


def _format_hex_color(rgb: Floats) -> str:
    return "#" + bytes(np.round(rgb * 255).astype(np.uint8)).hex()
