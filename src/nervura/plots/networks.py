"""Plots of a layered network's architecture and error surface."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import FancyArrowPatch

from nervura.colors import CATEGORICAL_PALETTE
from nervura.errors import NervuraError
from nervura.kernels.arrays import Floats
from nervura.perceptrons.backprop import Backprop
from nervura.perceptrons.error_surface import WeightIndex, make_error_function, run_gradient_descent
from nervura.perceptrons.weight_matrices import get_weight_matrices
from nervura.plots.style import (
    ACCENT_COLOR,
    CENTERED,
    FOREGROUND_COLOR,
    SEQUENTIAL_COLORMAP,
    get_or_create_axes,
)

MAX_ANNOTATED_WEIGHTS = 16

type Point = tuple[float, float]


def network(model: Any, ax: Axes | None = None, *, most: int = 12) -> Axes:
    """Draw a network's units and connections, with positive weights in blue and negative in orange.

    With at most 16 weights and biases, the weights and thresholds are shown as numbers.

    Parameters
    ----------
    model : estimator or ThresholdNetwork
        A fitted network of the perceptron family.
    ax : matplotlib.axes.Axes, default=None
        The axes to draw on. None creates a figure.
    most : int, default=12
        The maximum number of units to draw in each layer.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.
    """
    layers, ax = get_weight_matrices(model), get_or_create_axes(ax)
    widths = [len(layers[0]) - 1, *(layer.shape[1] for layer in layers)]
    unit_ys = [(count - 1) / 2 - np.arange(count) for count in np.minimum(widths, most)]
    annotate = sum(layer.size for layer in layers) <= MAX_ANNOTATED_WEIGHTS
    for depth, layer in enumerate(layers, start=1):
        has_skip_connections = len(layer) - 1 != widths[depth - 1]
        input_depths = range(depth) if has_skip_connections else [depth - 1]
        inputs = [(x, unit) for x in input_depths for unit in range(widths[x])]
        max_weight = np.abs(layer[:-1]).max() or 1
        for (x, unit), weights in zip(inputs, layer[:-1], strict=True):
            for y, weight in zip(unit_ys[depth], weights, strict=False):
                if weight and unit < most:
                    start, end = (x, unit_ys[x][unit]), (depth, y)
                    _draw_connection(ax, start, end, weight, max_weight, annotate)
        if annotate:
            for y, bias in zip(unit_ys[depth], layer[-1], strict=False):
                ax.text(depth, y, f"{0 - bias:.2g}", zorder=4, **CENTERED)
    _draw_units(ax, widths, unit_ys, marker_size=900 if annotate else 150)
    ax.set(title="The network", xlim=(-0.4, len(layers) + 0.4))
    ax.set_axis_off()
    return ax


def _draw_connection(
    ax: Axes, start: Point, end: Point, weight: float, max_weight: float, annotate: bool
) -> None:
    color, width = CATEGORICAL_PALETTE[int(weight < 0)], 0.3 + 2.7 * abs(weight) / max_weight
    ax.add_patch(FancyArrowPatch(start, end, arrowstyle="-", color=color, linewidth=width))
    if annotate:
        x, y = 0.7 * np.array(start) + 0.3 * np.array(end)
        ax.text(x, y, f"{weight:.3g}", backgroundcolor="white", **CENTERED)


def _draw_units(ax: Axes, widths: list[int], unit_ys: list[Floats], marker_size: float) -> None:
    """Draw each layer's units at `unit_ys`, with a caption that gives its full width."""
    bottom = -max(map(len, unit_ys)) / 2 - 0.2
    for depth, (width, ys) in enumerate(zip(widths, unit_ys, strict=True)):
        xs = [depth] * len(ys)
        ax.scatter(xs, ys, marker_size, "white", edgecolors=FOREGROUND_COLOR, zorder=3)
        prefix = f"{len(ys)} of " if len(ys) < width else ""
        noun = ("unit" if depth else "input") + "s" * (width > 1)
        ax.text(depth, bottom, f"{prefix}{width} {noun}", ha="center", va="top")
    ax.set_ylim(bottom - 0.5, -bottom)


def error_surface(
    model: Backprop,
    X: Any,
    y: Any,
    weights: Sequence[WeightIndex],
    ax: Axes | None = None,
    *,
    span: float = 8.0,
    starts: Any = (),
    rate: float = 5.0,
) -> Axes:
    """Plot the error as a function of one or two weights, with paths of gradient descent.

    Parameters
    ----------
    model : Backprop
        A fitted network, which supplies the values of all other weights.
    X : array-like of shape (n_rows, n_features)
        The rows on which to evaluate the error.
    y : array-like of shape (n_rows,)
        Their labels.
    weights : sequence of (layer, input, unit)
        The indices of one or two weights. Input -1 is the bias.
    ax : matplotlib.axes.Axes, default=None
        The axes to draw on. None creates a figure.
    span : float, default=8.0
        Each weight varies from `-span` to `span`.
    starts : array-like of shape (n_paths, n_weights), default=()
        The initial weights of each descent path.
    rate : float, default=5.0
        The learning rate of the descent paths.

    Returns
    -------
    matplotlib.axes.Axes
        The axes of the plot.
    """
    if len(weights) not in (1, 2):
        raise NervuraError(f"weights has {len(weights)} indices; expected one or two.")
    compute_error, ax = make_error_function(model, X, y, weights), get_or_create_axes(ax)
    is_2d = len(weights) == 2
    values = np.linspace(-span, span, 60 if is_2d else 300)
    if is_2d:
        errors = [[compute_error([first, second]) for first in values] for second in values]
        contours = ax.contourf(values, values, errors, 20, cmap=SEQUENTIAL_COLORMAP)
        ax.figure.colorbar(contours, ax=ax, label="error")
        ax.set(ylabel=_format_weight_label(weights[1]), ylim=(-span, span))
    else:
        ax.plot(values, [compute_error([value]) for value in values], color=FOREGROUND_COLOR)
        ax.set_ylabel("error")
    for start in starts:
        path = run_gradient_descent(compute_error, start, rate)
        points = path if is_2d else np.column_stack([path, list(map(compute_error, path))])
        ax.plot(*points.T, ".-", color=ACCENT_COLOR, markersize=3, linewidth=1)
        ax.plot(*points[-1], "o", color=ACCENT_COLOR, markeredgecolor="white")
    ax.set(title="The error", xlabel=_format_weight_label(weights[0]), xlim=(-span, span))
    return ax


def _format_weight_label(weight_index: WeightIndex) -> str:
    layer, input_index, unit = weight_index
    return f"layer {layer}, {'bias' if input_index < 0 else f'input {input_index}'} to unit {unit}"
