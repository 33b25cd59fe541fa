"""Scalers, PCA and the scaling of table columns as ONNX operators."""

from functools import singledispatch
from typing import Any

import numpy as np
from sklearn.decomposition import PCA
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler

from nervura.diagnostics import DiagnosticCode
from nervura.errors import NervuraError
from nervura.features.columns import NumberColumn
from nervura.features.table_encoder import TableEncoder
from nervura.serialization.onnx.graph import GraphBuilder

NON_NUMERIC_COLUMN = DiagnosticCode(
    "onnx-non-numeric-column",
    "This model cannot be exported to ONNX, because its column {column} is not numeric. "
    "Train it again with {@ignore=column}.",
)


def add_transformer(step: Any, graph: GraphBuilder, rows: str) -> str:
    """Add ``step.transform(rows)`` for a pipeline step, and return its result."""
    # Dispatch would accept a subclass, but that may override the transform.
    if type(step) not in _add_affine_transform.registry or getattr(step, "clip", False):
        raise _make_unsupported_error(step)
    return _add_affine_transform(step, graph, rows)


def _make_unsupported_error(step: Any) -> NervuraError:
    return NervuraError(
        f"{type(step).__name__} cannot be exported to ONNX. The supported steps are PCA, and "
        "StandardScaler, MinMaxScaler, MaxAbsScaler and RobustScaler without clip=True."
    )


@singledispatch
def _add_affine_transform(step: Any, graph: GraphBuilder, rows: str) -> str:
    """Add an affine `step`, whose coefficients are recovered by transforming probe rows."""
    raise _make_unsupported_error(step)


@_add_affine_transform.register(PCA)
def _add_pca(step: Any, graph: GraphBuilder, rows: str) -> str:
    projection = np.asarray(step.transform(step.mean_ + np.eye(step.n_features_in_)))
    return graph("MatMul", graph("Sub", rows, step.mean_), projection)


@_add_affine_transform.register(StandardScaler | MinMaxScaler | MaxAbsScaler | RobustScaler)
def _add_scaler(step: Any, graph: GraphBuilder, rows: str) -> str:
    probes = np.outer([0.0, 1.0], np.ones(step.n_features_in_))
    input_at_zero, input_at_one = np.asarray(step.inverse_transform(probes))
    return graph("Div", graph("Sub", rows, input_at_zero), input_at_one - input_at_zero)


def add_column_scaling(graph: GraphBuilder, encoder: TableEncoder, values: str) -> str:
    """Add the weighted z-scores of `values`, whose columns must all be numeric."""
    columns = []
    for column in encoder.columns_:
        if not isinstance(column, NumberColumn) or column.levels:
            raise NervuraError(NON_NUMERIC_COLUMN(column=column.name))
        columns.append(column)
    linear_widths, means, standard_deviations = np.array(
        [(column.linear_width, column.mean, column.standard_deviation) for column in columns]
    ).T
    # onnxruntime has no float64 Asinh, so use sign(x) * log(|x| + sqrt(x * x + 1)).
    magnitudes = graph("Div", graph("Abs", values), np.where(linear_widths, linear_widths, 1))
    roots = graph("Sqrt", graph("Add", graph("Mul", magnitudes, magnitudes), 1.0))
    logs = graph("Log", graph("Add", magnitudes, roots))
    logs = graph("Where", graph("Less", values, 0.0), graph("Neg", logs), logs)
    values = graph("Where", linear_widths > 0, logs, values)
    return graph("Div", graph("Sub", values, means), standard_deviations / encoder.feature_weights)
