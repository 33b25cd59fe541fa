"""Matplotlib plots of models. Each function takes an optional `ax`, and returns what it drew on."""

from nervura.plots.competitive import boxes, graph, prototypes, relevances
from nervura.plots.decision_boundaries import (
    boundary_path,
    decision_regions,
    hidden_lines,
    separating_plane,
)
from nervura.plots.hopfield import capacity, recall
from nervura.plots.map_heatmaps import activation, color_map, component_planes, u_matrix
from nervura.plots.map_overlays import class_pies, groups, hits, labels, trajectory
from nervura.plots.networks import error_surface, network
from nervura.plots.speech import utterance
from nervura.plots.syntax import outline, tree
from nervura.plots.training_progress import animate_training, lattice_in_space, training_curves

__all__ = [
    "activation",
    "animate_training",
    "boundary_path",
    "boxes",
    "capacity",
    "class_pies",
    "color_map",
    "component_planes",
    "decision_regions",
    "error_surface",
    "graph",
    "groups",
    "hidden_lines",
    "hits",
    "labels",
    "lattice_in_space",
    "network",
    "outline",
    "prototypes",
    "recall",
    "relevances",
    "separating_plane",
    "training_curves",
    "trajectory",
    "tree",
    "u_matrix",
    "utterance",
]
