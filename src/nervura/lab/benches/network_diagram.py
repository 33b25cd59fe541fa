"""The diagram of a layered network with two inputs."""

from typing import Any

import numpy as np

from nervura.kernels.arrays import Floats
from nervura.lab.localization import LocalizedText
from nervura.lab.scenes import (
    CLASS_COLORS,
    Layer,
    Panel,
    make_heatmap,
    make_pixel_grid,
    make_segments,
)
from nervura.perceptrons.weight_matrices import get_weight_matrices


def render_network_diagram(model: Any, resolution: int = 14) -> Panel:
    """Draw each unit as a heatmap of its output over the input plane, and each weight as a line."""
    grid = make_pixel_grid(resolution)
    layer_outputs = [(grid + 1) / 2, *model.layer_outputs(grid)]
    layer_sizes = [outputs.shape[1] for outputs in layer_outputs]
    half_width = min(0.16, 0.85 / max(layer_sizes))
    layer_centers = _compute_unit_centers(layer_sizes)
    connections = [
        _make_connections(sources + np.array([half_width, 0]), targets - [half_width, 0], weights)
        for sources, targets, weights in zip(
            layer_centers, layer_centers[1:], get_weight_matrices(model), strict=False
        )
    ]
    heatmaps = [
        make_heatmap(unit_outputs, [*(center - half_width), *(center + half_width)], opacity=1)
        for centers, outputs in zip(layer_centers, layer_outputs, strict=True)
        for center, unit_outputs in zip(centers, outputs.T, strict=True)
    ]
    title = LocalizedText("Unit outputs and weights", "Saídas das unidades e pesos")
    return Panel(title, connections + heatmaps)


def _compute_unit_centers(layer_sizes: list[int]) -> list[Floats]:
    """Return an array of shape (layer_size, 2) for each layer: a vertically centered column."""
    half_spacing = min(0.25, 1 / max(layer_sizes))
    return [
        np.column_stack([np.full(size, x), (size - 1 - 2 * np.arange(size)) * half_spacing])
        for x, size in zip(np.linspace(-0.8, 0.8, len(layer_sizes)), layer_sizes, strict=True)
    ]


def _make_connections(sources: Floats, targets: Floats, weight_matrix: Floats) -> Layer:
    """Encode each weight's sign as color and its magnitude as width. The bias row is omitted."""
    endpoints = np.stack(np.broadcast_arrays(sources[:, None], targets), axis=2)
    weights = weight_matrix[:-1].ravel()
    widths = np.minimum(5, 1.2 * np.abs(weights) ** 0.7 + 0.01)
    return make_segments(endpoints, CLASS_COLORS[(weights > 0).astype(int)], widths)
