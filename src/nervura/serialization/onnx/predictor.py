"""The ensemble of `train_table` as ONNX operators."""

import functools
from typing import Any

import numpy as np

from nervura.errors import NervuraError
from nervura.perceptrons.embedding import IS_MISSING, RAMP, SOFT_CLIP, SOFT_LIMIT, Embedding
from nervura.perceptrons.ensemble_network import EnsembleNetwork
from nervura.perceptrons.rule_network import RuleNetwork
from nervura.serialization.onnx.estimators import ACTIVATIONS, add_predictions, check_exportable
from nervura.serialization.onnx.graph import GraphBuilder
from nervura.serialization.onnx.preprocessing import (
    NON_NUMERIC_COLUMN,
    add_column_scaling,
    add_transformer,
)
from nervura.tabular.prediction.ensemble import (
    ABSENT_CLASS_PROBABILITY,
    MAX_LOG_SCORE,
    MIN_PROBABILITY,
    EstimatorNetwork,
    FoldModel,
    Network,
    TargetScale,
)
from nervura.tabular.prediction.extra_columns import MONDAY_OFFSET, DateColumn
from nervura.tabular.prediction.model import TablePredictor
from nervura.tabular.prediction.preprocessing import FeaturePipeline


def build_predictor_graph(model: TablePredictor, dtype: Any) -> GraphBuilder:
    """Return the graph, whose input has the columns of `model.pipeline.column_features`."""
    graph = GraphBuilder(len(model.pipeline.column_features), dtype)
    encoded, folds = _add_features(graph, model.pipeline), model.estimator.folds
    total = _add_sum(graph, [_add_fold(graph, fold, encoded) for fold in folds])
    scores = graph("Div", total, float(len(folds)))
    if model.classes is None:
        values = _add_clip(graph, graph("Squeeze", scores, [1]), *model.estimator.bounds)
        graph.add_output("prediction", values, np.float64)
    else:
        probabilities = graph("Softmax", scores, axis=1)
        indices = graph(
            "ArgMax", graph("Mul", probabilities, model.class_weights), axis=1, keepdims=0
        )
        graph.add_label_output("prediction", model.classes, indices)
        graph.add_output("probabilities", probabilities, np.float64, len(model.classes))
    return graph


def _add_sum(graph: GraphBuilder, terms: list[str]) -> str:
    return functools.reduce(functools.partial(graph, "Add"), terms)


def _add_clip(graph: GraphBuilder, values: str, low: float, high: float) -> str:
    return graph("Min", graph("Max", values, float(low)), float(high))


def _add_features(graph: GraphBuilder, pipeline: FeaturePipeline) -> str:
    """Add `pipeline.transform`. A date is given as days since 1970."""
    number_count = len(pipeline.encoder.columns_)
    numbers = graph("Gather", graph.input, np.arange(number_count), axis=1)
    parts = [add_column_scaling(graph, pipeline.encoder, numbers)]
    for index, column in enumerate(pipeline.extra_columns, start=number_count):
        if not isinstance(column, DateColumn):
            raise NervuraError(NON_NUMERIC_COLUMN(column=column.name))
        days = graph("Gather", graph.input, [index], axis=1)
        parts.append(graph("Div", graph("Sub", days, column.mean), column.standard_deviation))
        for period in column.periods:
            cycles = graph("Div", graph("Add", days, MONDAY_OFFSET), period)
            parts.append(graph("Sub", cycles, graph("Floor", cycles)))
    return graph("Concat", *parts, axis=1)


def _add_fold(graph: GraphBuilder, fold: FoldModel, encoded: str) -> str:
    rows = graph("Gather", encoded, fold.encoder.feature_indices, axis=1)
    if fold.encoder.pca is not None:
        rows = add_transformer(fold.encoder.pca, graph, graph.replace_nan_with_zero(rows)[0])
    units = _add_embedding(graph, fold.encoder.embedding, rows)
    # The zero term gives a blend of no members its number of rows.
    zeros = graph("Mul", graph("Gather", units, [0], axis=1), 0.0)
    terms = [graph("Add", zeros, fold.biases)]
    for member, weight in zip(fold.members, fold.weights, strict=True):
        inputs = graph("Gather", units, np.arange(member.network.n_features), axis=1)
        scores = _add_unscaling(graph, member.scale, _add_network(graph, member.network, inputs))
        terms.append(graph("Mul", scores, weight))
    return _add_sum(graph, terms)


def _add_embedding(graph: GraphBuilder, embedding: Embedding, rows: str) -> str:
    values, is_observed = graph.replace_nan_with_zero(
        graph("Gather", rows, embedding.inputs, axis=1)
    )
    z = graph("Mul", graph("Sub", values, embedding.centers), embedding.scales)
    bounded = _add_clip(graph, z, -1e6, 1e6)
    squares = graph("Div", graph("Mul", bounded, bounded), SOFT_LIMIT**2)
    divisors = graph("Sqrt", graph("Sqrt", graph("Add", graph("Mul", squares, squares), 1.0)))
    units = graph("Where", embedding.kinds == RAMP, _add_clip(graph, z, 0, 1), z)
    units = graph("Where", embedding.kinds == SOFT_CLIP, graph("Div", bounded, divisors), units)
    is_indicator = 1.0 * (embedding.kinds == IS_MISSING)
    units = graph("Mul", graph("Sub", units, embedding.offsets), 1 - is_indicator)
    return graph("Where", is_observed, units, is_indicator)


def _add_network(graph: GraphBuilder, network: Network, inputs: str) -> str:
    match network:
        case EnsembleNetwork(layers=layers):
            pairs = zip(layers.get_coefficients(), layers.get_intercepts(), strict=True)
            for index, (weights, biases) in enumerate(pairs):
                inputs = ACTIVATIONS["silu"](graph, inputs) if index else inputs
                inputs = graph.add_affine(inputs, weights, biases)
            return inputs
        case RuleNetwork():
            conditions = [
                graph(
                    "Greater",
                    graph("Mul", graph("Gather", inputs, features, axis=1), signs),
                    limits,
                )
                for features, signs, limits in zip(
                    network.features.T, network.signs.T, network.thresholds.T, strict=True
                )
            ]
            fires = functools.reduce(functools.partial(graph, "And"), conditions)
            return graph.add_affine(graph.add_cast(fires, float), network.weights, network.biases)
        case EstimatorNetwork():
            return _add_estimator(graph, network, inputs)


def _add_estimator(graph: GraphBuilder, network: EstimatorNetwork, inputs: str) -> str:
    check_exportable(estimator := network.estimator)
    with graph.capture_outputs() as outputs:
        add_predictions(estimator, graph, inputs, getattr(estimator, "classes_", None))
    if network.n_outputs == 1:
        return graph("Unsqueeze", outputs["prediction"], [1])
    columns = np.eye(network.n_outputs)[estimator.classes_]
    absent = ABSENT_CLASS_PROBABILITY * (1 - columns.sum(axis=0))
    probabilities = graph.add_affine(outputs["probabilities"], columns, absent)
    return graph("Log", graph("Max", probabilities, MIN_PROBABILITY))


def _add_unscaling(graph: GraphBuilder, scale: TargetScale, scores: str) -> str:
    if scale.linear_width:
        scores = _add_clip(graph, scores, -MAX_LOG_SCORE, MAX_LOG_SCORE)
    values = graph("Add", graph("Mul", scores, scale.standard_deviation), scale.mean)
    if not scale.linear_width:
        return values
    differences = graph("Sub", graph("Exp", values), graph("Exp", graph("Neg", values)))
    return graph("Mul", differences, scale.linear_width / 2)
