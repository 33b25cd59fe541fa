"""Drawing the cells of a map's lattice."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import Colormap

from nervura.kernels.arrays import Floats
from nervura.lattices import Lattice
from nervura.plots.style import (
    EMPTY_CELL_COLOR,
    SEQUENTIAL_COLORMAP,
    escape_mathtext,
    get_or_create_axes,
)

MAX_OUTLINED_CELLS = 900


def draw_cells(
    lattice: Lattice, ax: Axes | None, title: str, colors: Any = EMPTY_CELL_COLOR
) -> tuple[Axes, PolyCollection]:
    """Draw one polygon per unit, with unit 0 at the top left and 3-D layers side by side."""
    ax = get_or_create_axes(ax)
    edge_color = "white" if lattice.n_units <= MAX_OUTLINED_CELLS else "face"
    polygons: Any = lattice.centres[:, None] + lattice.corners
    cells = PolyCollection(polygons, facecolors=colors, edgecolors=edge_color, linewidths=0.4)
    ax.add_collection(cells)
    right, bottom = lattice.centres.max(axis=0) + 0.6
    ax.set(xlim=(-0.6, right), ylim=(bottom, -0.6), aspect="equal", title=escape_mathtext(title))
    ax.set_axis_off()
    return ax, cells


def draw_heatmap(
    lattice: Lattice,
    ax: Axes | None,
    title: str,
    values: Floats,
    colorbar_label: str = "",
    colormap: Colormap = SEQUENTIAL_COLORMAP,
) -> Axes:
    """Color each cell by its element of `values`, and add a colorbar."""
    ax, cells = draw_cells(lattice, ax, title, None)
    cells.set(array=np.ravel(values), cmap=colormap)
    cells.autoscale()
    colorbar_axes = ax.inset_axes((1.03, 0.05, 0.035, 0.9))
    ax.figure.colorbar(cells, cax=colorbar_axes, label=colorbar_label).outline.set_visible(False)
    return ax


def measure_cell_width(ax: Axes) -> float:
    """Return the width of one cell in points, for choosing a font size."""
    ax.apply_aspect()
    return float(ax.bbox.width / np.ptp(ax.get_xlim()) * 72 / ax.figure.dpi)
