"""Export of an estimator, a pipeline or a table model, together with its preprocessing."""

import json
import warnings
from collections.abc import Iterable
from functools import singledispatch
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from nervura.serialization.onnx.clusters import add_clusters
from nervura.serialization.onnx.estimators import add_predictions, check_exportable
from nervura.serialization.onnx.graph import GraphBuilder
from nervura.serialization.onnx.predictor import build_predictor_graph
from nervura.serialization.onnx.preprocessing import add_column_scaling, add_transformer
from nervura.serialization.onnx.winners import add_winners
from nervura.tabular.mapping.model import TableModel
from nervura.tabular.prediction.model import TablePredictor


def to_onnx(model: Any, dtype: Any = np.float32) -> Any:
    """Convert a fitted model to an ONNX graph.

    The graph takes rows as the input "X" and computes in float64. Its outputs are "prediction"
    and, if the model has them, "probabilities". For the model of `map_table`, "prediction" is
    the group name, and the output "unit" is added. If the model knows its column names, the
    metadata key "columns" lists them in input order, as JSON. Requires the ``onnx`` extra.

    Parameters
    ----------
    model : object
        A fitted estimator; a `Pipeline` of scikit-learn's scalers and PCA that ends in one; or
        the model of `map_table` or `train_table`, if all of its feature columns are numeric.
        The model of `train_table` also takes dates, as days since 1970-01-01.
    dtype : data-type, default=numpy.float32
        The element type of the input.

    Returns
    -------
    onnx.ModelProto
        The validated graph, which uses opset 17.

    Raises
    ------
    NervuraError
        If the model, a pipeline step or a column has no ONNX equivalent.
    NotFittedError
        If the model is not fitted.
    """
    # The exporters probe the model with rows that have no feature names.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return _export_model(model, dtype)


@singledispatch
def _export_model(model: Any, dtype: Any) -> Any:
    return _export_steps(model, [model], dtype)


@_export_model.register(Pipeline)
def _export_pipeline(model: Any, dtype: Any) -> Any:
    steps = [step for _, step in model.steps if step not in (None, "passthrough")]
    return _export_steps(model, steps, dtype)


@_export_model.register
def _export_table_map(model: TableModel, dtype: Any) -> Any:
    columns = model.encoder.columns_
    graph = GraphBuilder(len(columns), dtype)
    rows = add_column_scaling(graph, model.encoder, graph.input)
    groups, probabilities = add_clusters(graph, model.clusterer, rows)
    graph.add_label_output("prediction", [*model.group_names, ""], groups)  # -1 selects the last.
    graph.add_output("unit", add_winners(graph, model.som, rows)[0], np.int64)
    graph.add_output("probabilities", probabilities, np.float64, model.clusterer.n_clusters_)
    return graph.build_model(_make_metadata(column.name for column in columns))


@_export_model.register
def _export_table_predictor(model: TablePredictor, dtype: Any) -> Any:
    graph = build_predictor_graph(model, dtype)
    return graph.build_model(_make_metadata(model.pipeline.column_features))


def _export_steps(model: Any, steps: list[Any], dtype: Any) -> Any:
    *transformers, estimator = steps
    check_exportable(estimator)
    graph = GraphBuilder(model.n_features_in_, dtype)
    rows = graph.input
    for transformer in transformers:
        rows = add_transformer(transformer, graph, rows)
    add_predictions(estimator, graph, rows, getattr(estimator, "classes_", None))
    has_names = hasattr(model, "feature_names_in_")
    return graph.build_model(_make_metadata(model.feature_names_in_) if has_names else {})


def _make_metadata(column_names: Iterable[str]) -> dict[str, str]:
    return {"columns": json.dumps(list(column_names))}
