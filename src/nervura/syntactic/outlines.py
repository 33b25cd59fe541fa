"""Encoding of closed contours as strings of four stroke primitives.

The strokes are `a`, a convex cap; `b`, a straight segment; `c`, a shallow concavity; and `d`, a
sharp concavity (a notch).
"""

import re
from typing import Any

import contourpy
import numpy as np
from scipy import ndimage, signal

from nervura.errors import NervuraError
from nervura.kernels.arrays import Floats

STROKES = {"a": (np.pi / 2 * 1.2, 180), "b": (1.0, 0), "c": (0.6, -50), "d": (0.5, -130)}
"""The arc length of each stroke, and its counterclockwise turning angle in degrees."""

_POINTS_PER_OUTLINE = 720
_SEGMENTS_PER_OUTLINE = 90
_PADDING = 8


def draw_strokes(string: str, n_points: int = 12) -> Floats:
    """Convert a string of strokes to a closed curve.

    Any offset between the end and the start of the curve is distributed along its length.

    Parameters
    ----------
    string : str
        A nonempty string of the strokes a, b, c and d.
    n_points : int, default=12
        Number of line segments per stroke.

    Returns
    -------
    ndarray of shape (n_strokes, n_points + 1, 2)
        The x and y coordinates of each stroke's polyline.

    Examples
    --------
    >>> draw_strokes("abab").shape
    (4, 13, 2)
    """
    if not string or set(string) - set(STROKES):
        raise NervuraError(
            f"string must consist of the strokes a, b, c and d, but is {string[:60]!r}."
        )
    strokes = np.array([STROKES[stroke] for stroke in string])
    lengths, turning_angles = strokes.repeat(n_points, axis=0).T / n_points
    for notch in re.finditer("b*db*", string):  # At full length, the inner sides would intersect.
        lengths[notch.start() * n_points : notch.end() * n_points] *= 0.8
    headings = np.radians(90 + 25 + np.cumsum(turning_angles) - turning_angles / 2)
    path = np.cumsum([0, *(lengths * np.exp(1j * headings))])
    path -= path[-1] * np.cumsum([0, *lengths]) / lengths.sum()
    curves = path[np.arange(len(string))[:, None] * n_points + np.arange(n_points + 1)]
    return np.stack([curves.real, curves.imag], axis=-1)


def outline_of(image: Any) -> Floats:
    """Extract the contour of the largest shape in a binary image.

    Parameters
    ----------
    image : array-like of shape (height, width)
        An image with exactly two distinct values. The more frequent value on its border is the
        background.

    Returns
    -------
    ndarray of shape (720, 2)
        Column and row coordinates, counterclockwise and evenly spaced by arc length.
    """
    pixels = np.asarray(image)
    if pixels.ndim != 2 or len(np.unique(pixels)) != 2:
        raise NervuraError(
            f"image must be 2-D with two distinct values, but has shape {pixels.shape} and "
            f"{len(np.unique(pixels))} distinct values. Convert it to grayscale and threshold it."
        )
    mask = pixels == pixels.max()
    mask ^= np.concatenate([mask[0], mask[-1], mask[:, 0], mask[:, -1]]).mean() > 0.5
    sigma = min(2, np.sqrt(mask.sum()) / 30)
    blurred = ndimage.gaussian_filter(np.pad(mask, _PADDING).astype(float), sigma)
    contours: Any = contourpy.contour_generator(z=blurred).lines(blurred.max() / 2)
    contour = max(contours, key=lambda polygon: abs(_compute_signed_area(polygon))) - _PADDING
    contour = contour if _compute_signed_area(contour) > 0 else contour[::-1]
    arc_lengths = np.cumsum([0, *np.hypot(*np.diff(contour, axis=0).T)])
    positions = np.linspace(0, arc_lengths[-1], _POINTS_PER_OUTLINE, endpoint=False)
    return np.column_stack([np.interp(positions, arc_lengths, values) for values in contour.T])


def _compute_signed_area(polygon: Floats) -> float:
    x, y = polygon.T
    return float(x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2


def trace_outline(image: Any) -> str:
    """Encode the contour of the largest shape in a binary image as a string of strokes.

    Curvature is measured at the scale of the shape's thickness, and a straight segment is 1/90 of
    the perimeter, so the encoding does not depend on the shape's size or angle.

    Parameters
    ----------
    image : array-like of shape (height, width)
        An image with exactly two distinct values. The more frequent value on its border is the
        background.

    Returns
    -------
    str
        The strokes, counterclockwise from an arbitrary starting point.

    Examples
    --------
    >>> bar = np.pad(np.ones((10, 100)), 20)
    >>> trace_outline(bar).replace("b", "")
    'aa'
    """
    outline = outline_of(image)
    points = outline @ [1, 1j]
    spacing = np.abs(np.diff(points)).mean()
    perimeter = _POINTS_PER_OUTLINE * spacing
    thickness = 2 * _compute_signed_area(outline) / perimeter / spacing  # In contour points.
    window = int(np.clip(round(thickness), 2, _POINTS_PER_OUTLINE // 12))
    points = ndimage.gaussian_filter1d(points, window / 6, mode="wrap")
    angles = np.degrees(
        np.angle((np.roll(points, -window) - points) / (points - np.roll(points, window)))
    )
    corners = dict.fromkeys(_find_cyclic_peaks(angles, 45, window), "a")
    corners |= {i: "d" if angles[i] < -85 else "c" for i in _find_cyclic_peaks(-angles, 20, window)}
    if not corners:
        return "b" * _SEGMENTS_PER_OUTLINE
    indices = sorted(corners)
    side_lengths = np.diff(indices, append=indices[0] + _POINTS_PER_OUTLINE) - 0.3 * thickness
    segment_counts = np.round(side_lengths * _SEGMENTS_PER_OUTLINE / _POINTS_PER_OUTLINE)
    return "".join(
        corners[index] + "b" * max(0, int(count))
        for index, count in zip(indices, segment_counts, strict=True)
    )


def _find_cyclic_peaks(values: Floats, min_height: float, min_distance: int) -> list[int]:
    """Return the indices of the peaks of one period of a periodic signal."""
    period = len(values)
    indices, _ = signal.find_peaks(
        np.tile(values, 3), min_height, distance=min_distance, prominence=min_height / 2
    )
    return [int(index) - period for index in indices if period <= index < 2 * period]
