"""Plots of how rows are distributed over the cells of a map."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PatchCollection
from matplotlib.patches import Wedge
from sklearn.utils.validation import check_is_fitted

from nervura.colors import get_group_colors
from nervura.errors import NervuraError
from nervura.kernels.arrays import Ints
from nervura.maps.base import BaseMap
from nervura.maps.measures import count_labels
from nervura.maps.unit_clustering import cluster_units
from nervura.plots.lattice_cells import draw_cells, draw_heatmap, measure_cell_width
from nervura.plots.style import (
    ACCENT_COLOR,
    CENTERED,
    EMPTY_CELL_COLOR,
    FOREGROUND_COLOR,
    SEQUENTIAL_COLORMAP,
    add_legend,
    draw_arrows,
    escape_mathtext,
)

MAX_PIE_CLASSES = 32
MIN_FONT_SIZE = 4.5


def hits(som: BaseMap, X: Any = None, ax: Axes | None = None) -> Axes:
    """Plot the number of rows that each unit wins, as a heatmap.

    Parameters
    ----------
    som : SOM
        A fitted map, or an estimator derived from one.
    X : array-like of shape (n_rows, n_features), default=None
        The rows to count. None uses the counts of the training rows.
    ax : matplotlib.axes.Axes, default=None
        The axes to draw on. None creates a figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.
    """
    check_is_fitted(som)
    if X is None:
        counts = som.hits_
    else:
        winners = som.nearest(X).units[:, 0]
        counts = np.bincount(winners[winners >= 0], minlength=len(som.prototypes_))
    colormap = SEQUENTIAL_COLORMAP.with_extremes(bad=EMPTY_CELL_COLOR)
    ax = draw_heatmap(som.lattice_, ax, "Hits", np.ma.masked_equal(counts, 0), "rows", colormap)
    max_count = counts.max()
    font_size = min(9, measure_cell_width(ax) / (0.8 + 0.6 * len(f"{max_count:.0f}")))
    for (x, y), count in zip(som.lattice_.centres, counts, strict=True):
        if count and font_size >= MIN_FONT_SIZE:
            color = "white" if count > 0.6 * max_count else FOREGROUND_COLOR
            ax.text(x, y, f"{count:.0f}", size=font_size, color=color, **CENTERED)
    return ax


def labels(som: BaseMap, X: Any, y: Any, ax: Axes | None = None, *, most: int = 3) -> Axes:
    """Write the most frequent labels of each unit's rows in its cell.

    Parameters
    ----------
    som : SOM
        A fitted map, or an estimator derived from one.
    X : array-like of shape (n_rows, n_features)
        The rows to plot.
    y : array-like of shape (n_rows,)
        Each row's label or name. Text that is wider than a cell is truncated.
    ax : matplotlib.axes.Axes, default=None
        The axes to draw on. None creates a figure.
    most : int, default=3
        The maximum number of labels per cell. Small cells show fewer.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.
    """
    check_is_fitted(som)
    ax, _ = draw_cells(som.lattice_, ax, "Labels")
    unique_labels, count_table = count_labels(som, X, y)
    names, cell_width = [str(label) for label in unique_labels], measure_cell_width(ax)
    median_length = np.median([len(name) for name in names])
    font_size = np.clip(1.6 * cell_width / max(2, median_length + 1), 5, 10)
    max_length = max(1, int(1.75 * cell_width / font_size))
    n_lines = min(most, max(1, int(0.7 * cell_width / font_size)))
    style = {"size": font_size, "color": FOREGROUND_COLOR, "linespacing": 1, **CENTERED}
    for unit in np.unique(count_table[:, 0]):
        _, label_indices, counts = count_table[count_table[:, 0] == unit].T
        top_indices = label_indices[np.argsort(-counts, kind="stable")[:n_lines]]
        text = "\n".join(_truncate_text(names[index], max_length) for index in top_indices)
        center_x, center_y = som.lattice_.centres[unit]
        ax.text(center_x, center_y, escape_mathtext(text), **style)
    return ax


def _truncate_text(text: str, max_length: int) -> str:
    return text if len(text) <= max_length else text[: max_length - 1] + "…"


def class_pies(som: BaseMap, X: Any, y: Any, ax: Axes | None = None) -> Axes:
    """Plot a pie chart of the classes in each cell, with a size that grows with its row count.

    Parameters
    ----------
    som : SOM
        A fitted map, or an estimator derived from one.
    X : array-like of shape (n_rows, n_features)
        The rows to plot.
    y : array-like of shape (n_rows,)
        The labels, of at most 32 classes.
    ax : matplotlib.axes.Axes, default=None
        The axes to draw on. None creates a figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.
    """
    check_is_fitted(som)
    classes, count_table = count_labels(som, X, y)
    if len(classes) > MAX_PIE_CLASSES:
        raise NervuraError(
            f"y has {len(classes)} classes, but class_pies has colors for {MAX_PIE_CLASSES}. "
            "Use plots.labels."
        )
    ax, _ = draw_cells(som.lattice_, ax, "Classes")
    units, class_indices, counts = count_table.T
    totals, start_angles = np.bincount(units, counts), np.zeros(len(som.prototypes_))
    radii, wedges = 0.15 + 0.33 * np.sqrt(totals / totals.max()), []
    for unit, count in zip(units, counts, strict=True):
        start = start_angles[unit]
        start_angles[unit] = end = start + 360 * count / totals[unit]
        wedges.append(Wedge(tuple(som.lattice_.centres[unit]), radii[unit], start, end))
    palette = np.array(get_group_colors(len(classes)))
    ax.add_collection(PatchCollection(wedges, facecolors=palette[class_indices], edgecolors="none"))
    add_legend(ax, palette, classes)
    return ax


def groups(
    som: BaseMap, unit_groups: int | Sequence[Any] | Ints = 4, ax: Axes | None = None
) -> Axes:
    """Color the cells by cluster, and outline the clusters.

    Parameters
    ----------
    som : SOM
        A fitted map, or an estimator derived from one.
    unit_groups : int or array-like of shape (n_units,), default=4
        The number of clusters to find, or a cluster label for each unit.
    ax : matplotlib.axes.Axes, default=None
        The axes to draw on. None creates a figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.
    """
    check_is_fitted(som)
    if isinstance(unit_groups, int):
        unit_groups = cluster_units(som, [unit_groups])[unit_groups] + 1
    if len(unit_groups) != len(som.prototypes_):
        raise NervuraError(
            f"unit_groups has {len(unit_groups)} labels; expected one for each of the "
            f"{len(som.prototypes_)} units."
        )
    names, group_indices = np.unique(np.asarray(unit_groups), return_inverse=True)
    palette = np.array(get_group_colors(len(names)))
    ax, _ = draw_cells(som.lattice_, ax, "Groups", palette[group_indices])
    borders = list(som.lattice_.find_borders(group_indices))
    ax.add_collection(
        LineCollection(borders, colors=FOREGROUND_COLOR, linewidths=1.2, capstyle="round")
    )
    add_legend(ax, palette, names)
    return ax


def trajectory(som: BaseMap, X: Any, ax: Axes | None = None) -> Axes:
    """Plot the winners of consecutive rows as a path, from an open circle to a filled one.

    Parameters
    ----------
    som : SOM
        A fitted map, or an estimator derived from one.
    X : array-like of shape (n_rows, n_features)
        The rows, in order.
    ax : matplotlib.axes.Axes, default=None
        The axes to draw on, which may already show this map. None creates a figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.
    """
    winners = som.nearest(X).units[:, 0]
    if ax is None or not ax.has_data():
        ax, _ = draw_cells(som.lattice_, ax, "Trajectory")
    winners = winners[winners >= 0]
    points = som.lattice_.centres[winners[np.diff(winners, prepend=-1) != 0]]
    draw_arrows(ax, points, width=0.004, headwidth=5)
    ax.plot(*points[:1].T, "o", color=ACCENT_COLOR, markerfacecolor="white", markersize=9)
    ax.plot(*points[-1:].T, "o", color=ACCENT_COLOR, markersize=9)
    return ax
