"""Plots that color each cell of a map by a function of its prototype."""

import math
import warnings
from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from sklearn.utils.validation import check_is_fitted

from nervura.colors import similarity_colors
from nervura.errors import NervuraError
from nervura.lattices import Lattice
from nervura.maps.base import BaseMap
from nervura.plots.lattice_cells import draw_cells, draw_heatmap
from nervura.plots.style import ACCENT_COLOR, SEQUENTIAL_COLORMAP

MAX_DEFAULT_PLANES = 48


def u_matrix(som: BaseMap, ax: Axes | None = None) -> Axes:
    """Plot each unit's mean distance to its neighbors. Dark cells are cluster boundaries.

    Parameters
    ----------
    som : SOM
        A fitted map, or an estimator derived from one.
    ax : matplotlib.axes.Axes, default=None
        The axes to draw on. None creates a figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.
    """
    check_is_fitted(som)
    return draw_heatmap(som.lattice_, ax, "U-matrix", som.u_matrix(), "mean distance to neighbours")


def component_planes(
    som: BaseMap,
    features: Sequence[int | str] | None = None,
    ax: Any = None,
    *,
    names: Sequence[str] | None = None,
    scaler: Any = None,
) -> list[Axes]:
    """Plot one heatmap of the prototypes' values for each feature.

    Parameters
    ----------
    som : SOM
        A fitted map, or an estimator derived from one.
    features : sequence of int or str, default=None
        The indices or names of the features to plot. None plots the first 48.
    ax : array-like of matplotlib.axes.Axes, default=None
        One axes per feature. None creates a figure with a grid of axes.
    names : sequence of str, default=None
        The names of all features. None uses `feature_names_in_` of the map or of `scaler`.
    scaler : transformer, default=None
        A fitted scaler whose `inverse_transform` restores the original units.

    Returns
    -------
    list of matplotlib.axes.Axes
        The axes of each feature.
    """
    check_is_fitted(som)
    values = som.prototypes_
    if scaler is not None:
        values = np.asarray(scaler.inverse_transform(values))
    if names is None:
        default_names = [f"feature {index}" for index in range(values.shape[1])]
        scaler_names = getattr(scaler, "feature_names_in_", default_names)
        names = getattr(som, "feature_names_in_", scaler_names)
    titles = list(names)
    indices = _find_feature_indices(features, titles)
    if ax is None:
        ax = _create_axes_grid(som.lattice_, len(indices))
    if np.size(ax) < len(indices):
        raise NervuraError(
            f"ax has {np.size(ax)} axes for {len(indices)} features. Pass one axes per feature, "
            "or select fewer features."
        )
    return [
        draw_heatmap(som.lattice_, feature_axes, titles[index], values[:, index])
        for index, feature_axes in zip(indices, np.ravel(ax), strict=False)
    ]


def _find_feature_indices(features: Sequence[int | str] | None, names: list[str]) -> list[int]:
    if features is None:
        return list(range(min(MAX_DEFAULT_PLANES, len(names))))
    for feature in features:
        if feature not in names and feature not in range(len(names)):
            raise NervuraError(
                f"features contains {feature!r}, which is neither a feature name nor an index "
                f"from 0 to {len(names) - 1}."
            )
    return [names.index(feature) if isinstance(feature, str) else feature for feature in features]


def _create_axes_grid(lattice: Lattice, n_axes: int) -> list[Axes]:
    n_columns = math.ceil(math.sqrt(n_axes))
    n_rows = math.ceil(n_axes / n_columns)
    width, height = lattice.centres.max(axis=0) + 1.2
    figure_size = 3.2 * n_columns, (0.45 + 2.5 * min(1.5, height / width)) * n_rows
    figure = plt.figure(figsize=figure_size, layout="constrained")
    return [figure.add_subplot(n_rows, n_columns, index + 1) for index in range(n_axes)]


def activation(som: BaseMap, row: Any, ax: Axes | None = None) -> Axes:
    """Plot each unit's distance to one row, darkest where nearest, and outline the winner.

    Parameters
    ----------
    som : SOM
        A fitted map, or an estimator derived from one.
    row : array-like of shape (n_features,) or (1, n_features)
        The row, with at least one non-missing value.
    ax : matplotlib.axes.Axes, default=None
        The axes to draw on. None creates a figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.
    """
    is_vector = not hasattr(row, "columns") and np.ndim(row) == 1
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "X does not have valid feature names")
        distances = som.distances(np.asarray(row)[None] if is_vector else row)
    if len(distances) != 1:
        raise NervuraError(f"row contains {len(distances)} rows; expected one.")
    if np.isnan(distances).any():
        raise NervuraError("row has no values to compare. Pass at least one non-missing value.")
    colormap = SEQUENTIAL_COLORMAP.reversed()
    ax = draw_heatmap(som.lattice_, ax, "Activation", distances[0], "distance to the row", colormap)
    winner_polygon = som.lattice_.centres[distances.argmin()] + som.lattice_.corners
    ax.fill(*winner_polygon.T, fill=False, edgecolor=ACCENT_COLOR, linewidth=2.5)
    return ax


def color_map(som: BaseMap, ax: Axes | None = None) -> Axes:
    """Give similar colors to cells with similar prototypes.

    `nervura.colors.similarity_colors` returns the same colors as a list.

    Parameters
    ----------
    som : SOM
        A fitted map, or an estimator derived from one.
    ax : matplotlib.axes.Axes, default=None
        The axes to draw on. None creates a figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.
    """
    check_is_fitted(som)
    colors = similarity_colors(som.prototypes_)
    return draw_cells(som.lattice_, ax, "Similar cells, similar colours", colors)[0]
