"""The nearest-prototype search as ONNX operators."""

from collections.abc import Callable
from typing import Any

import numpy as np

from nervura.kernels.arrays import Floats
from nervura.search.metrics import EUCLIDEAN, MANHATTAN, Metric
from nervura.serialization.onnx.graph import GraphBuilder

TINY = 1e-300
"""The lower bound on a divisor or on the argument of a logarithm."""


def add_winners(graph: GraphBuilder, model: Any, rows: str) -> tuple[str, str]:
    """Add each row's winner, or -1 for a row with no values, and its cost to every unit."""
    costs, has_values = add_costs(
        graph, model.prototypes_, model._metric, rows, model._project_rows
    )
    return graph("Where", has_values, graph("ArgMin", costs, axis=1, keepdims=0), -1), costs


def add_costs(
    graph: GraphBuilder,
    prototypes: Floats,
    metric: Metric,
    rows: str,
    project_rows: Callable[[Floats], Floats] = np.asarray,
) -> tuple[str, str]:
    """Add the (rows, n_units) costs over observed values, and whether each row has a winner."""
    identity = np.eye(prototypes.shape[1])
    # Feature weights and learned projections are linear, so the identity yields their matrix.
    prototypes, projection = (
        metric.scale_features(project_rows(values)) for values in (prototypes, identity)
    )
    if projection is not identity:
        if projection.shape == identity.shape and not (projection * (1 - identity)).any():
            rows = graph("Mul", rows, np.diag(projection))  # MatMul would spread NaN.
        else:
            rows = graph("MatMul", rows, projection)
    # Centering limits cancellation in the expanded form of the squared distance.
    center = prototypes.mean(axis=0) * (metric.code == EUCLIDEAN)
    rows, is_observed = graph.replace_nan_with_zero(graph("Sub", rows, center))
    weights, mask = (prototypes - center).T, graph.add_cast(is_observed, np.float64)
    squared_norms = graph("ReduceSum", graph("Mul", rows, rows), [1])
    row_totals = graph("ReduceSum", mask, [1])
    if metric.code == MANHATTAN:
        differences = graph("Abs", graph("Sub", graph("Unsqueeze", rows, [2]), weights))
        differences = graph("Mul", differences, graph("Unsqueeze", mask, [2]))
        costs = graph("ReduceSum", differences, [1], keepdims=0)
    else:
        unit_squared_norms = graph("MatMul", mask, weights * weights)
        if metric.code == EUCLIDEAN:
            row_terms = graph.add_affine(rows, -2 * weights, squared_norms)
            costs = graph("Add", row_terms, unit_squared_norms)
        else:
            products = graph("Max", graph("Mul", squared_norms, unit_squared_norms), TINY)
            cosines = graph("Div", graph("MatMul", rows, weights), graph("Sqrt", products))
            costs = graph("Sub", 1.0, cosines)
            row_totals = squared_norms  # A row of zeros has no direction, and so no winner.
    return costs, graph("Greater", graph("Squeeze", row_totals, [1]), 0.0)
