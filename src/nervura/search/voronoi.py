"""The Voronoi diagram of two-dimensional prototypes."""

import numpy as np
from scipy.spatial import Voronoi

from nervura.kernels.arrays import Floats


def compute_voronoi_edges(points: Floats, corners: Floats) -> Floats:
    """Return the edges between the cells of `points` as segments of shape (n_edges, 2, 2).

    The edges are exact inside the rectangle whose opposite corners are `corners`.
    """
    all_points = np.vstack([points, corners])
    center, extent = all_points.mean(axis=0), np.ptp(all_points, axis=0).max() or 1.0
    sentinels = 10 * np.array([[-1, -1], [-1, 1], [1, -1], [1, 1]])  # Make every cell bounded.
    diagram = Voronoi(np.vstack([(points - center) / extent, sentinels]))
    is_interior = (diagram.ridge_points < len(points)).all(axis=1)
    segments = diagram.vertices[np.array(diagram.ridge_vertices)[is_interior]]
    return np.asarray(segments * extent + center)
