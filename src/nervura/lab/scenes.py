"""Scenes, their panels and the panels' layers. `report/js/lab/types.d.ts` declares their JSON.

A color is a CSS color or the name of a theme color: "text", "muted", "border" or "alert". The
`color` and `size` of a layer are one value for all items, or one value per item.
"""

import base64
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass

import numpy as np
from numpy.typing import ArrayLike

from nervura.colors import CATEGORICAL_PALETTE
from nervura.kernels.arrays import Floats
from nervura.lab.localization import LocalizedText

type Bounds = Sequence[float]
"""Minimum x, minimum y, maximum x and maximum y."""

DEFAULT_BOUNDS = (-1.0, -1.0, 1.0, 1.0)
CLASS_COLORS = np.array(CATEGORICAL_PALETTE)
MAX_CHART_POINTS = 400
_CLASS_RGB = np.array([list(bytes.fromhex(color[1:])) for color in CATEGORICAL_PALETTE])


@dataclass(frozen=True)
class Layer:
    """Graphical items of one kind. Only labels have `texts`, and only images have `pixels`."""

    kind: str
    points: list[list[float]]
    colors: Sequence[str] = ()
    sizes: Sequence[float] = ()
    texts: Sequence[str] = ()
    pixels: str = ""
    is_smooth: bool = False


@dataclass(frozen=True)
class Panel:
    """One canvas, whose layers are drawn in order.

    A click on it adds a point to the setting `drawing_name`, and so does dragging if
    `accepts_strokes` is true. A chart has `tick_labels` for minimum y, maximum y and maximum x.
    """

    title: LocalizedText
    layers: Sequence[Layer]
    _: KW_ONLY
    bounds: Bounds = DEFAULT_BOUNDS
    tick_labels: Sequence[str] = ()
    series_names: Sequence[LocalizedText] = ()
    is_wide: bool = False
    drawing_name: str | None = None
    accepts_strokes: bool = False


@dataclass(frozen=True)
class Scene:
    """The panels of a bench, with the lines of text and the table that are displayed below them."""

    panels: Sequence[Panel]
    notes: Sequence[LocalizedText] = ()
    table: Sequence[Sequence[str]] = ()


def _serialize_points(points: ArrayLike) -> list[list[float]]:
    """Flatten all axes but the last. Clipping keeps infinities out of the JSON."""
    array = np.asarray(points, float)
    return (
        array.reshape(-1, array.shape[-1]).clip(-1e6, 1e6).round(3).tolist() if array.size else []
    )


def _make_layer(
    kind: str, points: ArrayLike, color: ArrayLike, size: ArrayLike, texts: Sequence[str] = ()
) -> Layer:
    return Layer(
        kind, _serialize_points(points), np.ravel(color).tolist(), np.ravel(size).tolist(), texts
    )


def make_markers(points: ArrayLike, color: ArrayLike = "text", size: ArrayLike = 3) -> Layer:
    """Return discs of radius `size`. Those with a radius of at least 4 are outlined."""
    return _make_layer("markers", points, color, size)


def make_segments(endpoints: ArrayLike, color: ArrayLike = "text", size: ArrayLike = 1) -> Layer:
    """Return a line segment between each consecutive pair of `endpoints`."""
    return _make_layer("segments", endpoints, color, size)


def make_polyline(points: ArrayLike, color: str = "text", size: float = 1.5) -> Layer:
    """Return one line through all `points`, in order."""
    return _make_layer("polyline", points, color, size)


def make_labels(points: ArrayLike, texts: Sequence[str], color: ArrayLike = "text") -> Layer:
    """Return `texts`, each centered on its point."""
    return _make_layer("labels", points, color, 13, texts)


def make_decision_boundaries(weights: Floats, color: str = "text", size: float = 1) -> Layer:
    """Return the line `w . (x, y, 1) = 0` for each column `w` of `weights`, of shape (3, n)."""
    coefficients = weights.T[np.hypot(*weights[:2]) > 1e-9]
    coefficients = coefficients / np.hypot(*coefficients.T[:2])[:, None]
    midpoints = -coefficients[:, 2:] * coefficients[:, :2]
    offsets = 3 * coefficients[:, 1::-1] * [1, -1]
    return make_segments(np.stack([midpoints - offsets, midpoints + offsets], axis=1), color, size)


def make_pixel_grid(resolution: int) -> Floats:
    """Return the pixel centers of a square image of `DEFAULT_BOUNDS`, row by row from the top."""
    coordinates = (np.arange(resolution) + 0.5) * 2 / resolution - 1
    return np.column_stack([np.tile(coordinates, resolution), coordinates[::-1].repeat(resolution)])


def make_heatmap(
    values: ArrayLike,
    bounds: Bounds = DEFAULT_BOUNDS,
    *,
    opacity: float = 0.45,
    is_smooth: bool = True,
) -> Layer:
    """Return a square image of `values`: blue at 0, transparent at 0.5 and orange at 1."""
    fractions = np.ravel(values).astype(float).clip(0, 1)
    alphas = 2 * 255 * opacity * np.abs(fractions - 0.5)
    rgba = np.column_stack([_CLASS_RGB[(fractions > 0.5).astype(int)], alphas]).astype(np.uint8)
    pixels = base64.b64encode(rgba.tobytes()).decode()
    corners = _serialize_points(np.reshape(bounds, (2, 2)))
    return Layer("image", corners, pixels=pixels, is_smooth=is_smooth)


def make_line_chart(
    title: LocalizedText,
    steps: ArrayLike,
    *series: ArrayLike,
    series_names: Sequence[LocalizedText] = (),
) -> Panel:
    """Plot one or two `series` against `steps`, subsampled to `MAX_CHART_POINTS` points."""
    x, values = np.asarray(steps, float), np.array(series, float)
    indices = np.unique(np.linspace(0, len(x) - 1, min(MAX_CHART_POINTS, len(x))).astype(int))
    max_x, min_y, max_y = x.max(initial=1), values.min(initial=0), values.max(initial=0)
    if max_y == min_y:
        max_y += 1
    # Points are rounded to three decimals, so they are first normalized to the unit square.
    layers = [
        make_polyline(np.column_stack([x / max_x, (y - min_y) / (max_y - min_y)])[indices], color)
        for y, color in zip(values, ("text", "alert"), strict=False)
    ]
    tick_labels = [f"{min_y:.3g}", f"{max_y:.3g}", f"{max_x:,.0f}"]
    return Panel(
        title, layers, bounds=(0, 0, 1, 1), tick_labels=tick_labels, series_names=series_names
    )
