"""Plots of competitive models: prototypes, graphs, feature relevances and category boxes."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import Rectangle
from sklearn.utils.validation import check_is_fitted

from nervura.colors import get_group_colors
from nervura.kernels.arrays import Floats
from nervura.plots.projection import ProjectedAxes, get_feature_labels
from nervura.plots.style import FOREGROUND_COLOR, add_legend, get_or_create_axes, hide_outer_spines
from nervura.search.voronoi import compute_voronoi_edges


def prototypes(model: Any, X: Any, y: Any = None, ax: Axes | None = None) -> Axes:
    """Plot the prototypes over the rows, colored by class if the model is a classifier.

    With two features and Euclidean distance, the plot includes the Voronoi cells. More features
    are projected on two principal axes.

    Parameters
    ----------
    model : estimator
        A fitted model with `prototypes_`.
    X : array-like of shape (n_rows, n_features)
        The rows to plot.
    y : array-like of shape (n_rows,), default=None
        The labels by which to color the rows. None uses a classifier's predictions.
    ax : matplotlib.axes.Axes, default=None
        The axes to draw on. None creates a figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.
    """
    axes, classes = ProjectedAxes(model, X, ax, 2), getattr(model, "classes_", None)
    colors = np.array([FOREGROUND_COLOR] * len(model.prototypes_))
    if classes is None:
        axes.draw_rows()
    else:
        labels = model.predict(X) if y is None else np.asarray(y)
        axes.draw_rows(np.searchsorted(classes, labels).clip(0, len(classes) - 1), len(classes))
        palette = np.array(get_group_colors(len(classes)))
        colors = palette[np.searchsorted(classes, model.prototype_labels_)]
        add_legend(axes.ax, palette, classes)
    points = axes.project_points(model.prototypes_)
    axes.ax.scatter(
        points[:, 0], points[:, 1], s=45, c=colors.tolist(), edgecolors=FOREGROUND_COLOR, zorder=3
    )
    if model.n_features_in_ == 2 and model.metric == "euclidean":
        _draw_voronoi_edges(axes.ax, points, model._project_rows(np.eye(2)))
    axes.ax.set_title("Prototypes")
    return axes.ax


def _draw_voronoi_edges(ax: Axes, points: Floats, transform: Floats) -> None:
    """Draw the Voronoi edges for distances measured after `transform`, if that is invertible."""
    if np.linalg.matrix_rank(transform) < 2:
        return
    bounds = np.transpose([ax.get_xlim(), ax.get_ylim()])
    edges = compute_voronoi_edges(points @ transform, bounds @ transform) @ np.linalg.inv(transform)
    lines = LineCollection(list(edges), colors=FOREGROUND_COLOR, linewidths=0.5, alpha=0.6)
    ax.add_collection(lines, autolim=False)


def graph(model: Any, X: Any, ax: Axes | None = None, *, dimensions: int | None = None) -> Axes:
    """Plot a model's units and edges over the rows, which are colored by connected component.

    Parameters
    ----------
    model : NeuralGas, GrowingNeuralGas or GrowingGrid
        A fitted model.
    X : array-like of shape (n_rows, n_features)
        The rows to plot.
    ax : matplotlib.axes.Axes, default=None
        The axes to draw on. None creates a figure.
    dimensions : {2, 3}, default=None
        The number of axes of a new figure. None uses 3 for three features, and otherwise 2. With
        more features than axes, the plot shows the principal axes of `X`.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.
    """
    axes = ProjectedAxes(model, X, ax, dimensions)
    n_units, n_components = len(model.prototypes_), int(model.unit_components_.max()) + 1
    axes.draw_rows(model.predict_component(X), n_components)
    axes.draw_mesh(model.prototypes_, model.edges_)
    axes.ax.set_title(f"{n_units} units in {n_components} component{'s' * (n_components > 1)}")
    return axes.ax


def relevances(model: Any, ax: Axes | None = None, *, most: int = 20) -> Axes:
    """Plot the largest feature importances as a bar chart.

    Parameters
    ----------
    model : GLVQ
        A fitted model.
    ax : matplotlib.axes.Axes, default=None
        The axes to draw on. None creates a figure.
    most : int, default=20
        The maximum number of features.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.
    """
    check_is_fitted(model)
    ax, importances = get_or_create_axes(ax), model.feature_importances_
    order = np.argsort(-importances, kind="stable")[:most][::-1]
    ax.barh(range(len(order)), importances[order], color=get_group_colors(1))
    ax.set_yticks(range(len(order)), np.array(get_feature_labels(model))[order])
    ax.set(title="Relevances", xlabel="share of the distance")
    hide_outer_spines(ax)
    return ax


def boxes(
    model: Any, X: Any, ax: Axes | None = None, *, features: tuple[int, int] = (0, 1)
) -> Axes:
    """Plot each category's box over the rows, on two features.

    Parameters
    ----------
    model : FuzzyART or ARTMAP
        A fitted model.
    X : array-like of shape (n_rows, n_features)
        The rows to plot.
    ax : matplotlib.axes.Axes, default=None
        The axes to draw on. None creates a figure.
    features : tuple of int, default=(0, 1)
        The indices of the features on the x and y axes.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.
    """
    axes = ProjectedAxes(model, X, ax, 2, features)
    row_groups, box_groups = model.predict(X), np.arange(len(model.boxes_))
    if hasattr(model, "classes_"):
        row_groups = np.searchsorted(model.classes_, row_groups)
        box_groups = np.searchsorted(model.classes_, model.prototype_labels_)
    palette = get_group_colors(len(getattr(model, "classes_", box_groups)))
    if hasattr(model, "classes_"):
        add_legend(axes.ax, palette, model.classes_)
    axes.draw_rows(row_groups, len(palette))
    for (low, high), group in zip(axes.project_points(model.boxes_), box_groups, strict=True):
        color = palette[group]
        axes.ax.add_patch(Rectangle(low, *(high - low), facecolor=(color, 0.15), edgecolor=color))
    axes.ax.set_title(f"{len(box_groups)} categories at vigilance {model.vigilance:g}")
    return axes.ax
