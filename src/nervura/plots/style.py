"""The colors, axes and text handling that all plots share."""

from collections.abc import Iterable
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.patches import Patch

from nervura.colors import SEQUENTIAL_PALETTE
from nervura.kernels.arrays import Floats

SEQUENTIAL_COLORMAP = LinearSegmentedColormap.from_list("nervura", SEQUENTIAL_PALETTE)
EMPTY_CELL_COLOR = "#eef0f2"
FOREGROUND_COLOR = "#1d2730"
ACCENT_COLOR = "#d55e00"
CENTERED: dict[str, Any] = {"ha": "center", "va": "center"}


def escape_mathtext(text: object) -> str:
    """Escape dollar signs, so that matplotlib does not parse user text as mathtext."""
    return str(text).replace("$", r"\$")


def get_or_create_axes(ax: Axes | None, **subplot_options: Any) -> Axes:
    """Return `ax`, or the axes of a new figure if it is None."""
    return ax or plt.figure(layout="constrained").add_subplot(**subplot_options)


def hide_outer_spines(ax: Axes) -> None:
    """Hide the top and right spines."""
    ax.spines[["top", "right"]].set_visible(False)


def draw_arrows(ax: Axes, points: Floats, **style: Any) -> None:
    """Draw an arrow from each of `points` to the next."""
    if len(offsets := np.diff(points, axis=0)):
        data_coordinates: dict[str, Any] = {"angles": "xy", "scale_units": "xy", "scale": 1}
        ax.quiver(*points[:-1].T, *offsets.T, color=ACCENT_COLOR, **data_coordinates, **style)


def add_legend(ax: Axes, colors: Iterable[str], labels: Iterable[object]) -> None:
    """Add a legend of color patches to the right of `ax`."""
    texts = [escape_mathtext(label) for label in labels]
    ax.legend(
        [Patch(color=color) for color in colors],
        texts,
        loc="center left",
        bbox_to_anchor=(1, 0.5),
        frameon=False,
        ncols=1 + len(texts) // 16,
    )
