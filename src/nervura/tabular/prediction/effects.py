"""Partial dependence: the mean prediction when all rows are given one value of a column."""

from typing import Any

import numpy as np
import polars as pl

from nervura.features.columns import NumberColumn, TextColumn
from nervura.features.levels import normalize_text
from nervura.kernels.arrays import Floats, Ints
from nervura.tabular.prediction.extra_columns import DateColumn, read_dates
from nervura.tabular.prediction.model import TablePredictor

MAX_EFFECTS = 6
_QUANTILES = np.linspace(0.05, 0.95, 13)
_MAX_LEVELS = 8
_MIN_LEVEL_ROWS = 5
_BACKGROUND_ROWS = 100
_MONOTONIC_FRACTION = 0.8
"""A curve rises or falls if this part of its movement is in one direction."""


def compute_effects(
    model: TablePredictor, frame: pl.DataFrame, encoded: Floats, names: list[str]
) -> list[dict[str, Any]]:
    """Return, as JSON data, the effect of the first of the columns `names` that have one.

    `encoded` holds the features of `frame`. Of over two classes, the most affected is described.
    """
    rng = np.random.default_rng(0)
    background, effects = encoded[rng.permutation(len(encoded))[:_BACKGROUND_ROWS]], []
    for name in names:
        features = model.pipeline.column_features[name]
        kind, donors, values = _choose_values(model, frame[name], encoded[:, features[0]])
        if len(donors) < 2:
            continue
        X = np.tile(background, (len(donors), 1))
        X[:, features] = encoded[np.ix_(donors, features)].repeat(len(background), axis=0)
        outputs = model.estimator.compute_outputs(X)
        curves = outputs.reshape(len(donors), len(background), -1).mean(axis=1).T
        index = model.positive_class if len(curves) == 2 else int(np.ptp(curves, axis=1).argmax())
        effects.append(
            {
                "column": name,
                "kind": kind,
                "class": model.classes and model.classes[index],
                "values": values,
                "predictions": curves[index].tolist(),
                "shape": _describe_shape(curves[index]) if kind == "number" else "varies",
            }
        )
        if len(effects) == MAX_EFFECTS:
            break
    return effects


def _choose_values(
    model: TablePredictor, column: pl.Series, feature: Floats
) -> tuple[str, Ints, list[Any]]:
    """Return the column's kind, the rows that supply its values, and those values for display."""
    encoders = [*model.pipeline.encoder.columns_, *model.pipeline.extra_columns]
    match next(encoder for encoder in encoders if encoder.name == column.name):
        case TextColumn():
            return "text", np.arange(0), []
        case DateColumn(date_format=date_format):
            donors = _find_quantile_rows(feature)
            return (
                "date",
                donors,
                read_dates(column, date_format)[donors].dt.to_string("%F").to_list(),
            )
        case NumberColumn() if column.dtype.is_numeric():
            donors = _find_quantile_rows(feature)
            numbers = column[donors].cast(pl.Float64).round_sig_figs(4)
            return "number", donors, numbers.to_list()
    cells = pl.DataFrame({"key": normalize_text(column)}).with_row_index().drop_nulls()
    levels = cells.group_by("key").agg(pl.col("index").first(), pl.len())
    frequent = levels.filter(pl.col("len") >= _MIN_LEVEL_ROWS).sort(-pl.col("len").cast(int), "key")
    donors = frequent["index"].head(_MAX_LEVELS).to_numpy()
    return "category", donors, column[donors].cast(pl.String).str.strip_chars().to_list()


def _find_quantile_rows(values: Floats) -> Ints:
    """Return rows at distinct quantiles. If one value fills nearly all, add those of the rest."""
    order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
    if not len(order):
        return order
    rows = order[(_QUANTILES * len(order)).astype(int)]
    rest = order[values[order] != values[rows[0]]]
    if values[rows[0]] == values[rows[-1]] and len(rest) >= _MIN_LEVEL_ROWS:
        rows = np.append(rows, rest[(_QUANTILES[2:-2:2] * len(rest)).astype(int)])
    return np.asarray(rows[np.unique(values[rows], return_index=True)[1]])


def _describe_shape(curve: Floats) -> str:
    """Return "rises", "falls", "peaks", "dips" or "varies"."""
    min_movement = _MONOTONIC_FRACTION * np.abs(np.diff(curve)).sum()
    if abs(curve[-1] - curve[0]) > min_movement:
        return "rises" if curve[-1] > curve[0] else "falls"
    if 2 * curve.max() - curve[0] - curve[-1] > min_movement:
        return "peaks"
    return "dips" if curve[0] + curve[-1] - 2 * curve.min() > min_movement else "varies"
