"""The columns that `apply` writes for each predicted row."""

import numpy as np
import polars as pl

from nervura.kernels.arrays import Floats, Ints
from nervura.tabular.prediction.model import TablePredictor
from nervura.tabular.prediction.reasons import format_reasons, measure_row_effects


def build_result_columns(
    model: TablePredictor, frame: pl.DataFrame, encoded: Floats, outputs: Floats
) -> list[pl.Series]:
    """Return the prediction, its probabilities or interval, and its reasons."""
    indices = (outputs * model.class_weights).argmax(axis=1)
    if model.classes is None:
        columns = [pl.Series("prediction", outputs[:, 0])]
        if model.intervals is not None:
            lower, upper = model.intervals.compute_ends(outputs[:, 0], model.estimator.bounds)
            columns += [pl.Series("lower", lower), pl.Series("upper", upper)]
    else:
        columns = [pl.Series("prediction", model.classes).gather(indices)]
        columns += [
            pl.Series(f"probability_{name}", values.round(4))
            for name, values in zip(model.classes, outputs.T, strict=True)
        ]
    if model.typical_values is not None:
        columns.append(_explain_rows(model, frame, encoded, indices))
    return columns


def _explain_rows(
    model: TablePredictor, frame: pl.DataFrame, encoded: Floats, predicted: Ints
) -> pl.Series:
    """Explain the number, the positive class of two, or the predicted class of more."""
    is_binary = model.classes is not None and len(model.classes) == 2
    indices = np.full(len(predicted), model.positive_class) if is_binary else predicted
    typical_values = model.typical_values or []
    effects = measure_row_effects(model.pipeline, model.estimator, typical_values, encoded, indices)
    classes = None if model.classes is None else pl.Series(model.classes).gather(indices)
    return format_reasons(frame, [typical.name for typical in typical_values], effects, classes)
