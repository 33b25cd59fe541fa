"""Plots of the decision boundaries of classifiers."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from sklearn.utils.validation import check_is_fitted

from nervura.colors import get_group_colors
from nervura.errors import NervuraError
from nervura.kernels.arrays import Floats
from nervura.perceptrons.separability import Separation
from nervura.perceptrons.weight_matrices import get_weight_matrices
from nervura.plots.projection import MAX_SCATTER_POINTS
from nervura.plots.style import (
    ACCENT_COLOR,
    FOREGROUND_COLOR,
    add_legend,
    escape_mathtext,
    get_or_create_axes,
)

GRID_RESOLUTION = 300


def decision_regions(model: Any, X: Any, y: Any, ax: Axes | None = None) -> Axes:
    """Color the plane by a classifier's predictions, and plot the rows over it.

    Parameters
    ----------
    model : classifier
        Any fitted model with `predict`, on two features.
    X : array-like of shape (n_rows, 2)
        The rows to plot.
    y : array-like of shape (n_rows,)
        Their labels.
    ax : matplotlib.axes.Axes, default=None
        The axes to draw on. None creates a figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.
    """
    classes = np.union1d(getattr(model, "classes_", [0, 1]), y)
    ax = _draw_labeled_rows(X, y, ax, 2, classes)
    extent = (*ax.get_xlim(), *ax.get_ylim())
    grid_x, grid_y = np.meshgrid(
        np.linspace(*extent[:2], GRID_RESOLUTION), np.linspace(*extent[2:], GRID_RESOLUTION)
    )
    grid = np.column_stack([grid_x.ravel(), grid_y.ravel()])
    if hasattr(X, "columns"):
        grid = type(X)(dict(zip(X.columns, grid.T, strict=True)))
    palette = (255 * to_rgba_array(get_group_colors(len(classes)), 0.35)).round().astype(np.uint8)
    image = palette[np.searchsorted(classes, model.predict(grid))].reshape(*grid_x.shape, 4)
    ax.imshow(image, extent=extent, origin="lower", aspect="auto", interpolation="nearest")
    ax.set_title("Decision regions")
    return ax


def hidden_lines(model: Any, X: Any, y: Any, ax: Axes | None = None) -> Axes:
    """Plot the decision regions, and the line on which each first-layer unit's sum is zero.

    Parameters
    ----------
    model : estimator or ThresholdNetwork
        A fitted network of the perceptron family, on two features.
    X : array-like of shape (n_rows, 2)
        The rows to plot.
    y : array-like of shape (n_rows,)
        Their labels.
    ax : matplotlib.axes.Axes, default=None
        The axes to draw on. None creates a figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.
    """
    ax = decision_regions(model, X, y, ax)
    for weights in get_weight_matrices(model)[0].T:
        _draw_line(ax, weights, color=FOREGROUND_COLOR, linewidth=0.8, linestyle="--")
    ax.set_title("Each hidden unit's line")
    return ax


def boundary_path(model: Any, X: Any, y: Any, ax: Axes | None = None, *, most: int = 30) -> Axes:
    """Plot a perceptron's boundary after successive updates, with increasing opacity.

    Parameters
    ----------
    model : Perceptron
        A model with `keep_path=True`, fitted on two features and two classes.
    X : array-like of shape (n_rows, 2)
        The rows to plot.
    y : array-like of shape (n_rows,)
        Their labels.
    ax : matplotlib.axes.Axes, default=None
        The axes to draw on. None creates a figure.
    most : int, default=30
        The maximum number of boundaries, which are evenly spaced over the updates.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.
    """
    check_is_fitted(model)
    if len(getattr(model, "path_", ())) == 0 or len(model.classes_) != 2:
        raise NervuraError(
            f"model must be a Perceptron(keep_path=True) fitted on two classes, not {model!r}."
        )
    ax, n_updates = _draw_labeled_rows(X, y, ax, 2), len(model.path_) - 1
    indices = np.unique(np.linspace(0, n_updates, most).round().astype(int))
    for rank, weights in enumerate(model.path_[indices[:-1], 0], start=1):
        opacity = 0.1 + 0.6 * rank / len(indices)
        _draw_line(ax, weights, color=FOREGROUND_COLOR, linewidth=0.8, alpha=opacity)
    _draw_line(ax, model.path_[-1, 0], color=ACCENT_COLOR, linewidth=2)
    ax.set_title(f"The boundary over {n_updates:,} mistakes")
    return ax


def separating_plane(model: Any, X: Any, y: Any, ax: Axes | None = None) -> Axes:
    """Plot the plane between two classes, with the rows, in three dimensions.

    Parameters
    ----------
    model : linear classifier or Separation
        A fitted two-class model with `coef_` and `intercept_`, or the result of `separate`.
    X : array-like of shape (n_rows, 3)
        The rows to plot.
    y : array-like of shape (n_rows,)
        Their labels.
    ax : mpl_toolkits.mplot3d.Axes3D, default=None
        The 3-D axes to draw on. None creates a figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.
    """
    weights, bias = _get_plane(model)
    ax = _draw_labeled_rows(X, y, ax, 3)
    ax_3d: Any = ax
    limits = np.array([ax_3d.get_xlim(), ax_3d.get_ylim(), ax_3d.get_zlim()])
    style = {"color": FOREGROUND_COLOR, "alpha": 0.2, "linewidth": 0, "shade": False}
    ax_3d.plot_surface(*_compute_plane_grid(weights, bias, limits), rstride=1, cstride=1, **style)
    ax_3d.get_legend().set_bbox_to_anchor((0.95, 0.95))
    ax.locator_params(nbins=4)
    ax.set_title("The separating plane")
    return ax


def _get_plane(model: Any) -> tuple[Floats, float]:
    """Return the weights and the bias of a linear classifier or a Separation."""
    if not isinstance(model, Separation):
        check_is_fitted(model)
        return model.coef_[0], model.intercept_[0]
    if model.weights is None or model.threshold is None:
        raise NervuraError("model has no plane, because the classes are not linearly separable.")
    return model.weights, -model.threshold


def _compute_plane_grid(weights: Floats, bias: float, limits: Floats) -> list[Floats]:
    """Return x, y and z grids on the plane. z is NaN outside `limits`, of shape `(3, 2)`."""
    # Solving for the axis of largest extent-weighted coefficient also handles a vertical plane.
    axis = int(np.abs(weights * np.ptp(limits, axis=1)).argmax())
    free_limits = np.delete(limits, axis, axis=0)
    grids = [*np.meshgrid(*(np.linspace(low, high, 60) for low, high in free_limits))]
    solved = -(np.tensordot(np.delete(weights, axis), grids, 1) + bias) / weights[axis]
    grids.insert(axis, solved)
    grids[2] = np.where((limits[axis, 0] <= solved) & (solved <= limits[axis, 1]), grids[2], np.nan)
    return grids


def _draw_labeled_rows(
    X: Any, y: Any, ax: Axes | None, n_features: int, classes: Any = None
) -> Axes:
    """Scatter a sample of `X` by class, and set the axis labels, limits and legend."""
    rows = np.asarray(X, float)
    if rows.ndim != 2 or rows.shape[1] != n_features:
        raise NervuraError(f"X has shape {rows.shape}; expected (n_rows, {n_features}).")
    ax = get_or_create_axes(ax, projection="3d" if n_features == 3 else None)
    classes = np.unique(y) if classes is None else classes
    palette = np.array(get_group_colors(len(classes)))
    sample = slice(None, None, 1 + len(rows) // MAX_SCATTER_POINTS)
    style: dict[str, Any] = {"s": 22, "edgecolors": FOREGROUND_COLOR, "linewidths": 0.4}
    style["c"] = palette[np.searchsorted(classes, np.asarray(y)[sample])]
    ax.scatter(*rows[sample].T, zorder=3, **style)
    names = getattr(X, "columns", [f"feature {index}" for index in range(n_features)])
    for axis, name, values in zip("xyz", names, rows.T, strict=False):
        margin = 0.1 * (np.ptp(values) or 1)
        limits = values.min() - margin, values.max() + margin
        ax.set(**{f"{axis}label": escape_mathtext(name), f"{axis}lim": limits})
    add_legend(ax, palette, classes)
    return ax


def _draw_line(ax: Axes, weights: Floats, **style: Any) -> None:
    """Draw the line `weights . (x, y, 1) = 0` without changing the axis limits."""
    if squared_norm := weights[:2] @ weights[:2]:
        x_limits, y_limits = ax.get_xlim(), ax.get_ylim()
        point = -weights[2] * weights[:2] / squared_norm
        direction = weights[1::-1] * [1, -1] / np.sqrt(squared_norm)
        ax.axline(tuple(point), tuple(point + direction), **style)
        ax.set(xlim=x_limits, ylim=y_limits)
