"""Axes that show rows and prototypes projected to two or three dimensions."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from nervura.colors import get_group_colors
from nervura.data.statistics import DataStatistics
from nervura.kernels.arrays import Floats, Ints, to_dense
from nervura.plots.style import (
    FOREGROUND_COLOR,
    escape_mathtext,
    get_or_create_axes,
    hide_outer_spines,
)

MAX_SCATTER_POINTS = 3000


def get_feature_labels(model: Any) -> list[str]:
    """Return a fitted model's feature names, escaped for matplotlib."""
    default_names = [f"feature {index}" for index in range(model.n_features_in_)]
    return [escape_mathtext(name) for name in getattr(model, "feature_names_in_", default_names)]


class ProjectedAxes:
    """A 2-D or 3-D axes with a linear projection from the model's feature space.

    The axes are the selected `features` if any are given, all features if there are at most as
    many as axes, and otherwise the principal axes of `X`.
    """

    def __init__(
        self,
        model: Any,
        X: Any,
        ax: Axes | None,
        dimensions: int | None,
        features: Sequence[int] = (),
    ) -> None:
        source, n_features = model._make_evaluation_source(X), model.n_features_in_
        is_3d = ax.name == "3d" if ax else (dimensions or n_features) == 3
        self.ax, n_axes = get_or_create_axes(ax, projection="3d" if is_3d else None), 2 + is_3d
        statistics, labels = DataStatistics(source), [*get_feature_labels(model), "", ""]
        self._origin: Floats = np.zeros(n_features)
        self._basis: Floats = np.eye(n_axes, n_features)
        if features and n_features > 1:
            self._basis = np.eye(n_features)[list(features)]
            labels = [labels[feature] for feature in features]
        elif n_features > n_axes:
            norms = np.linalg.norm(statistics.axes, axis=1, keepdims=True)
            self._origin = statistics.mean
            self._basis = (statistics.axes / np.where(norms > 0, norms, 1))[:n_axes]
            labels = [f"principal axis {index + 1}" for index in range(n_axes)]
        sample = source.sample(min(MAX_SCATTER_POINTS, 2**23 // n_features), (0,))
        rows, self._sample_indices = to_dense(sample.take()), sample.row_indices
        self._sample_points = self.project_points(np.where(np.isnan(rows), statistics.mean, rows))
        self.ax.set(**{f"{axis}label": labels[index] for index, axis in enumerate("xyz"[:n_axes])})
        if is_3d:
            self.ax.locator_params(nbins=4)
        else:
            hide_outer_spines(self.ax)

    def project_points(self, points: Floats) -> Floats:
        """Map `points` from feature space to the coordinates of the axes."""
        return (points - self._origin) @ self._basis.T

    def draw_rows(self, group_indices: Ints | None = None, n_groups: int = 1) -> None:
        """Scatter a sample of `X`, colored by `group_indices`, which has one index per row."""
        color_indices = 0 if group_indices is None else group_indices[self._sample_indices]
        style: dict[str, Any] = {
            "s": np.clip(150 / np.sqrt(len(self._sample_points)), 3, 8) ** 2 / 3,
            "c": np.array(get_group_colors(n_groups))[color_indices].tolist(),
            "alpha": 0.7,
            "linewidths": 0,
        }
        self.ax.scatter(*self._sample_points.T, **style)

    def compute_mesh_coordinates(self, prototypes: Floats, edges: Ints | None) -> Floats:
        """Return one polyline of all edges and then all units, with a NaN after each segment."""
        points = np.vstack([self.project_points(prototypes), np.full(len(self._basis), np.nan)])
        self_loops = np.arange(len(prototypes)).repeat(2).reshape(-1, 2)
        segments = self_loops if edges is None else np.vstack([edges, self_loops])
        point_indices = np.pad(segments, ((0, 0), (0, 1)), constant_values=-1).ravel()
        return np.asarray(points[point_indices].T)

    def draw_mesh(self, prototypes: Floats, edges: Ints | None) -> Line2D:
        """Draw the prototypes and the edges between them as one artist."""
        xyz = self.compute_mesh_coordinates(prototypes, edges)
        return self.ax.plot(*xyz, ".-", color=FOREGROUND_COLOR, linewidth=0.6, markersize=3)[0]
