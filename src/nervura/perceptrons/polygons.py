"""Decomposition of polygons into convex parts, and of convex parts into half-planes."""

from typing import Any

import numpy as np
from sklearn.utils import check_array

from nervura.errors import NervuraError
from nervura.kernels.arrays import Floats

MAX_VERTICES = 500


def decompose_polygon(polygon: Any) -> list[Floats]:
    """Split a simple polygon into convex parts, whose vertices are in counterclockwise order.

    Ear clipping removes triangles until the remainder is convex.
    """
    vertices, parts = _validate_polygon(polygon), list[Floats]()
    while True:
        previous, following = np.roll(vertices, 1, axis=0), np.roll(vertices, -1, axis=0)
        orientations = _compute_orientation(previous, vertices, following)
        if (orientations >= 0).all():
            return [*parts, vertices] if orientations.any() else parts
        for index in np.flatnonzero(orientations >= 0):
            triangle = np.array([previous[index], vertices[index], following[index]])
            is_collinear = orientations[index] == 0
            if is_collinear or _count_enclosed_points(triangle, vertices) == 3:
                if not is_collinear:
                    parts.append(triangle)
                vertices = np.delete(vertices, index, axis=0)
                break
        else:
            raise NervuraError("A polygon's edges must not touch, except at their shared vertices.")


def compute_half_planes(vertices: Floats) -> tuple[Floats, Floats]:
    """Return weights and thresholds of units that all fire in a convex polygon and on its edges."""
    edges = np.roll(vertices, -1, axis=0) - vertices
    normals = edges[:, ::-1] * [-1, 1] / np.linalg.norm(edges, axis=1, keepdims=True)
    return normals, (normals * vertices).sum(axis=1) - 1e-12 * np.abs(vertices).max()


def _validate_polygon(polygon: Any) -> Floats:
    """Return the vertices in counterclockwise order, without consecutive duplicates."""
    vertices: Floats = check_array(polygon, dtype=np.float64)
    vertices = vertices[(vertices != np.roll(vertices, 1, axis=0)).any(axis=1)]
    if vertices.shape[1] != 2 or not 3 <= len(vertices) <= MAX_VERTICES:
        raise NervuraError(
            f"A polygon's distinct vertices have shape {vertices.shape}; expected (n, 2) with n "
            f"from 3 to {MAX_VERTICES}."
        )
    starts, ends = vertices, np.roll(vertices, -1, axis=0)
    edges = starts[:, None], ends[:, None]
    straddles = _compute_orientation(*edges, starts) * _compute_orientation(*edges, ends) < 0
    signed_area = _compute_orientation(vertices[0], *edges).sum()
    if signed_area == 0 or (straddles & straddles.T).any():
        raise NervuraError("A polygon must have a nonzero area, and its edges must not cross.")
    return np.asarray(vertices if signed_area > 0 else vertices[::-1])


def _compute_orientation(a: Floats, b: Floats, c: Floats) -> Any:
    """Return the cross product of `b - a` and `c - b`, which is positive for a left turn."""
    return (b - a)[..., 0] * (c - b)[..., 1] - (b - a)[..., 1] * (c - b)[..., 0]


def _count_enclosed_points(triangle: Floats, points: Floats) -> int:
    """Count the points inside a counterclockwise triangle or on its edges."""
    starts, ends = triangle[:, None], np.roll(triangle, -1, axis=0)[:, None]
    return int((_compute_orientation(starts, ends, points) >= 0).all(axis=0).sum())
