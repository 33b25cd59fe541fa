"""A search strategy for many features, which bounds costs in the prototypes' principal subspace.

With z the coordinates in the subspace and r the residual, `x.w <= z_x.z_w + |r_x| |r_w|`.
"""

import math
from typing import NamedTuple

import numpy as np

from nervura.kernels.arrays import Floats, Ints, allocate_aligned
from nervura.kernels.compiler import kernel
from nervura.kernels.row_operations import sum_squares
from nervura.kernels.simd import LANES
from nervura.kernels.subspace import estimate_principal_axes
from nervura.search.bounds import Panel, get_panel, load_panel, score_block, subtract_missing_terms
from nervura.search.codebook import (
    Codebook,
    ScoreBlocks,
    build_euclidean_blocks,
    pack_lanes,
    transform_prototypes,
)
from nervura.search.refinement import refine_panel

N_AXES = 32
_EVALUATION_WORK = 6
"""The time of one float64 cost evaluation, relative to one bound of `FullSearch`."""


class Subspace(NamedTuple):
    """The principal axes, and the prototypes projected onto them."""

    axes: ScoreBlocks
    projected_prototypes: ScoreBlocks  # `N_AXES` coordinates, then the norm of the residual.
    relative_error: float  # An upper bound for the coordinates of a row.


class SubspaceSearch:
    """A Euclidean or cosine `SearchStrategy` that is fast if the prototypes have low rank."""

    def __init__(self, codebook: Codebook) -> None:
        points = transform_prototypes(codebook)
        axes = estimate_principal_axes(points, N_AXES, n_iterations=1)
        coordinates = points @ axes.T
        squared_norms = np.einsum("ij,ij->i", points, points) * (1 + 1e-10)
        residual_norms = np.sqrt(squared_norms - np.einsum("ij,ij->i", coordinates, coordinates))
        relative_error = codebook.relative_error * (1 + math.sqrt(N_AXES))
        self.codebook = codebook
        self.subspace = Subspace(
            ScoreBlocks(pack_lanes(axes), pack_lanes(np.zeros(N_AXES))),
            build_euclidean_blocks(np.column_stack([coordinates, residual_norms]), relative_error),
            relative_error,
        )

    def __call__(self, X: Floats, units: Ints, costs: Floats) -> float:
        """Fill `units` and `costs`, and return the work relative to `FullSearch`."""
        panel = get_panel(self.codebook, 48)
        coordinate_blocks = allocate_aligned((len(panel.magnitudes), N_AXES // LANES + 1, LANES))
        coordinates = coordinate_blocks.reshape(len(coordinate_blocks), -1)
        n_evaluations = _search_subspace(
            X, self.codebook, self.subspace, panel, coordinate_blocks, coordinates, units, costs
        )
        n_units, n_features = self.codebook.prototypes.shape
        refinement_work = _EVALUATION_WORK * n_evaluations / len(X)
        return float((N_AXES + refinement_work) / n_units + N_AXES / n_features)


@kernel
def _search_subspace(
    X: Floats,
    codebook: Codebook,
    subspace: Subspace,
    panel: Panel,
    coordinate_blocks: Floats,
    coordinates: Floats,
    units: Ints,
    costs: Floats,
) -> int:
    """Fill `units` and `costs`, and return the number of float64 cost evaluations.

    `coordinates` is a 2-D view of the working memory `coordinate_blocks`.
    """
    n_evaluations = 0
    for start in range(0, len(X), len(panel.magnitudes)):
        chunk = slice(start, start + len(panel.magnitudes))
        has_missing_values = load_panel(X[chunk], codebook, panel)
        n_rows = len(X[chunk])
        for block in range(N_AXES // LANES):
            score_block(subspace.axes, block, panel.values, n_rows, False, coordinate_blocks)
        for row in range(n_rows):
            squared_norm = abs(panel.magnitudes[row])
            tolerance = 3 * subspace.relative_error * squared_norm
            squared_residual = squared_norm + tolerance - sum_squares(coordinates[row][:N_AXES])
            coordinates[row, N_AXES] = math.sqrt(abs(squared_residual))
            panel.row_offsets[row] -= tolerance
        for block in range(len(codebook.blocks.offsets)):
            score_block(
                subspace.projected_prototypes, block, coordinates, n_rows, False, panel.scores
            )
            if has_missing_values:
                subtract_missing_terms(codebook, block, panel, n_rows)
        n_evaluations += refine_panel(X[chunk], codebook, panel, units[chunk], costs[chunk])
    return n_evaluations
