"""The prediction of each exportable estimator as ONNX operators."""

from collections.abc import Callable
from functools import singledispatch
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from nervura.competitive.competitive_learning import CompetitiveLearning
from nervura.competitive.glvq import GLVQ
from nervura.competitive.growing_grid import GrowingGrid
from nervura.competitive.growing_neural_gas import GrowingNeuralGas
from nervura.competitive.lbg import LBG
from nervura.competitive.lvq import LVQ
from nervura.competitive.neural_gas import NeuralGas
from nervura.errors import NervuraError
from nervura.maps.classifier import SOMClassifier
from nervura.maps.clusterer import SOMClusterer
from nervura.maps.regressor import SOMRegressor
from nervura.maps.som import SOM
from nervura.perceptrons.adaline import Adaline
from nervura.perceptrons.backprop import Backprop
from nervura.perceptrons.madaline import Madaline
from nervura.perceptrons.mlp import MLPClassifier, MLPRegressor
from nervura.perceptrons.perceptron import Perceptron
from nervura.perceptrons.weight_matrices import get_weight_matrices
from nervura.search.metrics import EUCLIDEAN
from nervura.serialization.onnx.clusters import add_clusters
from nervura.serialization.onnx.graph import GraphBuilder
from nervura.serialization.onnx.winners import TINY, add_winners

ACTIVATIONS: dict[str, Callable[[GraphBuilder, str], str]] = {
    "identity": lambda graph, x: x,
    "relu": lambda graph, x: graph("Max", x, 0.0),
    "leaky_relu": lambda graph, x: graph("Max", x, graph("Mul", x, 0.01)),
    "sigmoid": lambda graph, x: graph("Sigmoid", x),
    "tanh": lambda graph, x: graph("Tanh", x),
    "silu": lambda graph, x: graph("Div", x, graph("Add", graph("Exp", graph("Neg", x)), 1.0)),
    "ramp": lambda graph, x: graph("Min", graph("Max", graph("Add", x, 0.5), 0.0), 1.0),
    "step": lambda graph, x: graph.add_cast(graph("Greater", x, 0.0), np.float64),
}


@singledispatch
def add_predictions(model: Any, graph: GraphBuilder, rows: str, classes: Any) -> None:
    """Add the output "prediction", and "probabilities" if `model` has `predict_proba`.

    `rows` names the input tensor. `classes` has the label to output for each of `model.classes_`,
    and is None if `model` is not a classifier.
    """
    raise _make_unsupported_error(model)


def list_exportable_types() -> list[type]:
    """Return the estimator classes that `add_predictions` supports."""
    return [cls for cls in add_predictions.registry if cls is not object]


def check_exportable(model: Any) -> None:
    """Raise unless `model` is a fitted estimator of a supported type."""
    # Dispatch would accept a subclass, but that may override the prediction.
    if type(model) not in list_exportable_types():
        raise _make_unsupported_error(model)
    check_is_fitted(model)


def _make_unsupported_error(model: Any) -> NervuraError:
    names = ", ".join(cls.__name__ for cls in list_exportable_types())
    return NervuraError(
        f"{type(model).__name__} cannot be exported to ONNX. The supported estimators are {names}."
    )


@add_predictions.register
def _add_quantizer(
    model: SOM | LBG | CompetitiveLearning | NeuralGas | GrowingNeuralGas | GrowingGrid,
    graph: GraphBuilder,
    rows: str,
    classes: None,
) -> None:
    winners, _ = add_winners(graph, model, rows)
    graph.add_output("prediction", winners, np.int64)


@add_predictions.register
def _add_som_clusterer(model: SOMClusterer, graph: GraphBuilder, rows: str, classes: None) -> None:
    clusters, probabilities = add_clusters(graph, model, rows)
    graph.add_output("prediction", clusters, np.int64)
    graph.add_output("probabilities", probabilities, np.float64, model.n_clusters_)


@add_predictions.register
def _add_som_classifier(model: SOMClassifier, graph: GraphBuilder, rows: str, classes: Any) -> None:
    # Winner -1 selects the last row, which contains the class priors.
    priors = model.votes_.sum(axis=0) / model.votes_.sum()
    probabilities = np.vstack([model.unit_probabilities_, priors])
    winners, _ = add_winners(graph, model, rows)
    graph.add_label_output("prediction", classes[probabilities.argmax(axis=1)], winners)
    row_probabilities = graph("Gather", probabilities, winners)
    graph.add_output("probabilities", row_probabilities, np.float64, len(classes))


@add_predictions.register
def _add_som_regressor(model: SOMRegressor, graph: GraphBuilder, rows: str, classes: None) -> None:
    winners, _ = add_winners(graph, model, rows)
    offsets = graph("Sub", rows, graph("Gather", model.prototypes_, winners))
    offsets = graph("Unsqueeze", graph.replace_nan_with_zero(offsets)[0], [1])
    products = graph("Mul", offsets, graph("Gather", model.slopes_, winners))
    corrections = graph("ReduceSum", products, [2], keepdims=0)
    has_winner = graph("Unsqueeze", graph("GreaterOrEqual", winners, 0), [1])
    corrections = graph("Mul", corrections, graph.add_cast(has_winner, np.float64))
    # Winner -1 selects the last row, which is the prediction for a row with no values.
    default = np.reshape(model.predict(np.full((1, model.n_features_in_), np.nan)), (1, -1))
    intercepts = graph("Gather", np.vstack([model.intercepts_, default]), winners)
    _add_regression_output(graph, model, graph("Add", intercepts, corrections))


@add_predictions.register
def _add_lvq(model: LVQ, graph: GraphBuilder, rows: str, classes: Any) -> None:
    winners, _ = add_winners(graph, model, rows)
    _add_prototype_labels(graph, model, winners, classes)


@add_predictions.register
def _add_glvq(model: GLVQ, graph: GraphBuilder, rows: str, classes: Any) -> None:
    winners, costs = add_winners(graph, model, rows)
    _add_prototype_labels(graph, model, winners, classes)
    class_costs = []
    for class_index in range(len(classes)):
        units = np.flatnonzero(model._prototype_class_indices == class_index)
        if len(units):
            class_costs.append(graph("ReduceMin", graph("Gather", costs, units, axis=1), axes=[1]))
        else:  # A class with no prototype gets a cost that makes its probability zero.
            class_costs.append(graph("Add", graph("ReduceMin", costs, axes=[1]), 1e300))
    # A Euclidean cost is a squared distance.
    exponent = -model.sharpness_ / (2 if model._metric.code == EUCLIDEAN else 1)
    log_costs = graph("Log", graph("Max", graph("Concat", *class_costs, axis=1), TINY))
    _add_softmax_output(graph, graph("Mul", log_costs, exponent), len(classes))


@add_predictions.register
def _add_linear_classifier(
    model: Perceptron | Adaline, graph: GraphBuilder, rows: str, classes: Any
) -> None:
    scores = graph.add_affine(rows, model.coef_.T, model.intercept_)
    _add_argmax_output(graph, model, scores, len(model.coef_), classes)


@add_predictions.register
def _add_madaline(model: Madaline, graph: GraphBuilder, rows: str, classes: Any) -> None:
    hidden_weights, vote_weights = get_weight_matrices(model)
    net_inputs = graph.add_affine(rows, hidden_weights[:-1], hidden_weights[-1])
    signs = graph("Sub", graph("Mul", ACTIVATIONS["step"](graph, net_inputs), 2.0), 1.0)
    votes = graph("Add", signs, graph("Mul", graph("Tanh", net_inputs), 1e-3))  # Breaks ties.
    scores = graph.add_affine(votes, vote_weights[:-1], vote_weights[-1])
    _add_argmax_output(graph, model, scores, vote_weights.shape[1], classes)


@add_predictions.register
def _add_backprop(model: Backprop, graph: GraphBuilder, rows: str, classes: Any) -> None:
    net_inputs = _add_layers(graph, model, rows, model.steepness)
    scores = graph("Sub", ACTIVATIONS[model.activation](graph, net_inputs), 0.5)
    _add_argmax_output(graph, model, scores, len(model.intercepts_[-1]), classes)


@add_predictions.register
def _add_mlp_classifier(model: MLPClassifier, graph: GraphBuilder, rows: str, classes: Any) -> None:
    logits = _add_layers(graph, model, rows)
    logits = _add_argmax_output(graph, model, logits, len(classes), classes)
    _add_softmax_output(graph, graph("Mul", logits, model.sharpness_), len(classes))


@add_predictions.register
def _add_mlp_regressor(model: MLPRegressor, graph: GraphBuilder, rows: str, classes: None) -> None:
    mean, scale = model.target_scaling_
    values = graph("Add", graph("Mul", _add_layers(graph, model, rows), scale), mean)
    _add_regression_output(graph, model, values)


def _add_layers(graph: GraphBuilder, model: Any, rows: str, steepness: float = 1) -> str:
    """Add a multilayer network, and return the net input of its output layer."""
    values = graph("Mul", graph("Sub", rows, model.scaling_[0]), model.scaling_[1])
    for layer, (weights, biases) in enumerate(zip(model.coefs_, model.intercepts_, strict=True)):
        if layer:
            values = ACTIVATIONS[model.activation](graph, values)
        values = graph.add_affine(values, steepness * weights, steepness * biases)
    return values


def _add_prototype_labels(graph: GraphBuilder, model: Any, winners: str, classes: Any) -> None:
    # Winner -1 selects the last label, which is the most frequent class.
    default_index = np.searchsorted(model.classes_, model.majority_class_)
    labels = classes[[*model._prototype_class_indices, *default_index]]
    graph.add_label_output("prediction", labels, winners)


def _add_argmax_output(
    graph: GraphBuilder, model: Any, scores: str, score_count: int, classes: Any
) -> str:
    """Add the prediction, and return the scores with one column per class."""
    if score_count < len(classes):  # A binary classifier's one score is compared with zero.
        scores = graph("MatMul", scores, [[0.0, 1.0]])
    if model.excluded_class_indices_:
        is_excluded = np.isin(range(len(classes)), model.excluded_class_indices_)
        scores = graph("Add", scores, np.where(is_excluded, -np.inf, 0.0))
    graph.add_label_output("prediction", classes, graph("ArgMax", scores, axis=1, keepdims=0))
    return scores


def _add_softmax_output(graph: GraphBuilder, logits: str, class_count: int) -> None:
    graph.add_output("probabilities", graph("Softmax", logits, axis=1), np.float64, class_count)


def _add_regression_output(graph: GraphBuilder, model: Any, values: str) -> None:
    """Output the (rows, n_targets) `values` in the shape that `model.predict` returns."""
    target_shape = model.predict(np.zeros((1, model.n_features_in_))).shape[1:]
    if not target_shape:
        values = graph("Squeeze", values, [1])
    graph.add_output("prediction", values, np.float64, *target_shape)
