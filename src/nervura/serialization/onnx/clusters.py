"""The cluster probabilities of `SOMClusterer` as ONNX operators."""

import numpy as np

from nervura.maps.clusterer import SOMClusterer
from nervura.maps.clustering.embedding import DONOR_COUNT, Embedding
from nervura.maps.clustering.partitions import (
    DISTANCE_EXPONENT,
    GaussianPartition,
    PrototypePartition,
)
from nervura.search.metrics import COSINE, EUCLIDEAN, Metric
from nervura.serialization.onnx.graph import GraphBuilder
from nervura.serialization.onnx.winners import TINY, add_costs


def add_clusters(graph: GraphBuilder, model: SOMClusterer, rows: str) -> tuple[str, str]:
    """Add each row's cluster, or -1 for a row with no values, and its probabilities."""
    partition, metric = model.partitions_[model.n_clusters_], model._metric
    is_observed = graph.replace_nan_with_zero(rows)[1]
    if isinstance(partition, GaussianPartition):
        costs, has_values = add_costs(graph, partition.donors, metric, rows)
        posteriors = _add_gaussian_posteriors(graph, partition, metric, rows, costs)
    else:
        costs, has_values = add_costs(graph, partition.prototypes, metric, rows)
        posteriors = _add_prototype_posteriors(graph, partition, metric, costs)
    missing = graph("ReduceMean", graph.add_cast(graph("Not", is_observed), np.float64), axes=[1])
    weights = graph(
        "Where", graph("Unsqueeze", has_values, [1]), graph("Mul", missing, missing), 1.0
    )
    shifts = graph("Mul", weights, graph("Sub", 1 / model.n_clusters_, posteriors))
    clusters = graph("Where", has_values, graph("ArgMax", posteriors, axis=1, keepdims=0), -1)
    return clusters, graph("Add", posteriors, shifts)


def _add_prototype_posteriors(
    graph: GraphBuilder, partition: PrototypePartition, metric: Metric, costs: str
) -> str:
    minima = [
        graph("ReduceMin", graph("Gather", costs, np.flatnonzero(mask), axis=1), axes=[1])
        if (mask := partition.labels == label).any()
        else graph("Add", graph("ReduceMin", costs, axes=[1]), 1e300)
        for label in range(partition.shape[0])
    ]
    distances = graph("Max", graph("Concat", *minima, axis=1), 0.0)
    distances = graph("Sqrt", distances) if metric.code == EUCLIDEAN else distances
    logarithms = graph("Log", graph("Add", distances, partition.bandwidth + TINY))
    return graph("Softmax", graph("Mul", logarithms, -float(DISTANCE_EXPONENT)), axis=1)


def _add_gaussian_posteriors(
    graph: GraphBuilder, partition: GaussianPartition, metric: Metric, rows: str, costs: str
) -> str:
    """Average the posteriors over one imputation from each of the nearest donors."""
    first, second = np.triu_indices(partition.embedding.axes.shape[1] + 1)
    is_observed, posteriors = graph.replace_nan_with_zero(rows)[1], []
    for _ in range(min(DONOR_COUNT, len(partition.donors))):
        nearest = graph("ArgMin", costs, axis=1, keepdims=0)
        is_used = graph("Equal", graph("Unsqueeze", nearest, [1]), np.arange(len(partition.donors)))
        costs = graph("Where", is_used, np.inf, costs)
        complete = graph("Where", is_observed, rows, graph("Gather", partition.donors, nearest))
        points = _add_embedding(graph, partition.embedding, metric, complete)
        terms = graph("Mul", *(graph("Gather", points, axes, axis=1) for axes in (first, second)))
        scores = graph("MatMul", terms, partition.coefficients.T)
        posteriors.append(graph("Softmax", scores, axis=1))
    return graph("Div", graph("Sum", *posteriors), float(len(posteriors)))


def _add_embedding(graph: GraphBuilder, embedding: Embedding, metric: Metric, rows: str) -> str:
    """Add each row's point, with a leading 1."""
    rows = graph("Mul", rows, metric.scale_features(np.ones(len(embedding.center))))
    if metric.code == COSINE:
        norms = graph("Sqrt", graph("ReduceSum", graph("Mul", rows, rows), [1]))
        rows = graph("Div", rows, graph("Max", norms, TINY))
    scores = graph("Div", graph("Sub", rows, embedding.center), embedding.scale)
    linear = graph("Max", graph("Min", scores, embedding.linear_range), -embedding.linear_range)
    excess = graph("Sub", scores, linear)
    tails = graph("Log", graph("Add", graph("Mul", graph("Abs", excess), 2.0), 1.0))
    scores = graph("Add", linear, graph("Mul", graph("Sign", excess), graph("Mul", tails, 0.5)))
    axes = np.pad(embedding.axes, [(0, 0), (1, 0)])
    return graph.add_affine(scores, axes, np.eye(axes.shape[1])[0])
