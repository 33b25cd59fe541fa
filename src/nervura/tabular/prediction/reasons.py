"""Reasons for a row's prediction: what changes when one of its values is made typical."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from nervura.checks import require_array, require_instance
from nervura.features.column_names import find_columns
from nervura.features.columns import TextColumn
from nervura.kernels.arrays import Floats, Ints
from nervura.tabular.prediction.ensemble import Ensemble
from nervura.tabular.prediction.extra_columns import DateColumn
from nervura.tabular.prediction.preprocessing import FeaturePipeline

_MAX_COLUMNS = 8
_MAX_REASONS = 3
_MIN_RELATIVE_EFFECT = 0.1  # Of the row's largest effect.
_MIN_PROBABILITY_EFFECT = 0.005
_MAX_VALUE_LENGTH = 30


@dataclass(frozen=True)
class TypicalValues:
    """The features of one important column at its median, or at its most frequent level."""

    name: str
    features: Floats

    def check_state(self) -> None:
        """Raise NervuraError if a loaded field has the wrong type."""
        require_instance("name", self.name, str)
        require_array("features", self.features, (None,))


def find_typical_values(
    pipeline: FeaturePipeline, encoded: Floats, names: list[str]
) -> list[TypicalValues]:
    """Return the typical values of the first of the columns `names`."""
    encoders = [*pipeline.encoder.columns_, *pipeline.extra_columns]
    continuous = {c.name for c in encoders if isinstance(c, TextColumn | DateColumn)}
    levels, typical = {column.name for column in pipeline.level_features.values()}, []
    for name in names[:_MAX_COLUMNS]:
        X = encoded[:: 1 + len(encoded) // 10_000, pipeline.column_features[name]]
        if not len(X := X[~np.isnan(X).any(axis=1)]):
            continue
        if name in continuous or (X.shape[1] == 1 and name not in levels):
            typical.append(TypicalValues(name, np.median(X, axis=0)))
        else:
            distinct, counts = np.unique(X, axis=0, return_counts=True)
            typical.append(TypicalValues(name, distinct[counts.argmax()]))
    return typical


def measure_row_effects(
    pipeline: FeaturePipeline,
    ensemble: Ensemble,
    typical_values: list[TypicalValues],
    encoded: Floats,
    output_indices: Ints,
) -> Floats:
    """Return, by row and column, the row's output minus its output at the column's typical value.

    One fold's model stands in for the ensemble, at a fifth of the cost. `encoded` is restored.
    """
    model, rows = ensemble.select_fold(0), np.arange(len(encoded))
    outputs = model.compute_outputs(encoded)[rows, output_indices]
    effects = np.empty((len(encoded), len(typical_values)))
    for index, typical in enumerate(typical_values):
        features = pipeline.column_features[typical.name]
        original, encoded[:, features] = encoded[:, features], typical.features
        effects[:, index] = outputs - model.compute_outputs(encoded)[rows, output_indices]
        encoded[:, features] = original
    return effects


def format_reasons(
    frame: pl.DataFrame, names: list[str], effects: Floats, classes: pl.Series | None
) -> pl.Series:
    """Return each row's largest effects as text. `classes` has the class that each refers to."""
    if not names:
        return pl.Series("reasons", [None] * len(frame), pl.String)
    descriptions = pl.concat(
        [f"{name} is " + _format_cells(frame[name]) for name in find_columns(names, frame.columns)]
    )
    rows, order = np.arange(len(frame)), np.argsort(-np.abs(effects), axis=1, kind="stable")
    floor = 0 if classes is None else _MIN_PROBABILITY_EFFECT
    limits = np.maximum(floor, _MIN_RELATIVE_EFFECT * np.abs(effects).max(axis=1))
    reasons = {}
    for rank, columns in enumerate(order.T[:_MAX_REASONS]):
        sizes = pl.Series(np.abs(values := effects[rows, columns]))
        if classes is None:
            amounts = _format_cells(sizes.round_sig_figs(2))
        else:
            amounts = (100 * sizes).round().cast(pl.Int64).cast(pl.String) + "% for " + classes
        signs = pl.Series([" (+", " (-"]).gather((values < 0).astype(int))
        texts = descriptions.gather(columns * len(frame) + rows) + signs + amounts + ")"
        reasons[str(rank)] = texts.set(sizes <= pl.Series(limits), None)
    joined = pl.concat_str(pl.all(), separator="; ", ignore_nulls=True).replace("", None)
    return pl.DataFrame(reasons).select(reasons=joined).to_series()


def _format_cells(column: pl.Series) -> pl.Series:
    if column.dtype.is_float():
        numbers = column.cast(pl.Float64).fill_nan(None).round_sig_figs(8)
        column = numbers.cast(pl.String).str.strip_suffix(".0")
    text = column.dt.to_string() if column.dtype.is_temporal() else column.cast(pl.String)
    text = text.str.strip_chars().str.replace_all(r"\s+", " ").replace("", None)
    shortened = text.str.head(_MAX_VALUE_LENGTH - 1) + "…"
    return text.zip_with(text.str.len_chars() <= _MAX_VALUE_LENGTH, shortened).fill_null("missing")
