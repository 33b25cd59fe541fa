"""Explanations of anomaly scores: the columns that deviate, and their expected values."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from nervura.features.columns import ColumnEncoder, NumberColumn, TextColumn
from nervura.features.text import find_top_terms
from nervura.kernels.arrays import Floats, Ints
from nervura.kernels.threads import make_row_chunks
from nervura.tabular.formatting import format_number
from nervura.tabular.mapping.model import TableModel

_MAX_REASONS = 3
_MIN_SHARE = 0.1
# A number is as expected if it is within both of these of the expected value.
_MIN_STANDARD_DEVIATIONS, _MIN_RELATIVE_DIFFERENCE = 0.5, 0.1


class _Comparison(NamedTuple):
    """The text of a cell, and that of its expected value if the two really differ."""

    actual: str
    expected: str | None


def explain_rows(
    model: TableModel, X: Floats, columns: Mapping[str, pl.Series], row_indices: Ints
) -> list[str]:
    """Describe, for each of `row_indices`, the columns that contribute most to its score.

    `X` holds the encoded rows, and `columns` their original values.
    """
    encoder, reasons = model.encoder, []
    for batch in make_row_chunks(X):
        indices = row_indices[batch]
        if not len(indices):
            break
        expected = model.detector.expected(X[indices]) / encoder.feature_weights
        top_columns = _rank_columns(model, X[indices])
        comparisons: list[dict[int, tuple[str, _Comparison]]] = [{} for _ in indices]
        for index, (column, span) in enumerate(zip(encoder.columns_, encoder.spans, strict=True)):
            rows, ranks = np.nonzero(top_columns == index)
            if len(rows):
                values = columns[column.name].gather(indices[rows])
                results = _compare_values(column, values, expected[rows, span])
                for row, rank, comparison in zip(rows, ranks, results, strict=True):
                    comparisons[row][rank] = column.name, comparison
        reasons += [_format_reason([row[rank] for rank in sorted(row)]) for row in comparisons]
    return reasons


def _format_reason(comparisons: Sequence[tuple[str, _Comparison]]) -> str:
    """Name the values that differ or, if none does, the combination that is rare."""
    if differences := [
        f"{name} is {actual}, expected {expected}"
        for name, (actual, expected) in comparisons
        if expected is not None
    ]:
        return "; ".join(differences)
    values = " and ".join(f"{name} is {actual}" for name, (actual, _) in comparisons)
    return f"rare combination: {values}" if len(comparisons) > 1 else "no single value stands out"


def _rank_columns(model: TableModel, X: Floats) -> Ints:
    """Return each row's columns by decreasing contribution, with -1 for negligible ones."""
    offsets = [span.start for span in model.encoder.spans]
    shares = np.add.reduceat(model.detector.feature_shares(X), offsets, axis=1)
    top_columns = np.argsort(-shares, axis=1, kind="stable")[:, :_MAX_REASONS]
    top_shares = np.take_along_axis(shares, top_columns, axis=1)
    is_negligible = top_shares < np.minimum(_MIN_SHARE, top_shares[:, :1] / 2)
    top_columns[is_negligible | (top_shares == 0)] = -1
    return top_columns


def _compare_values(
    column: ColumnEncoder, values: pl.Series, features: Floats
) -> list[_Comparison]:
    """Compare each of `values` with the value that its expected `features` decode to."""
    match column:
        case NumberColumn(levels=levels) if levels:
            ranks = column.unscale_values(features[:, 0]).round().clip(1, len(levels)).astype(int)
            return _compare_levels(values, column.to_numbers(values) - 1, ranks - 1, levels)
        case NumberColumn():
            return _compare_numbers(column, values, features[:, 0])
        case TextColumn():
            top_terms = find_top_terms(column.compute_tfidf(values), column.encoder.terms_, 3)
            return [_Comparison(f"about {', '.join(terms)}", "other words") for terms in top_terms]
        case _:
            texts = column.to_keys(values) if column.is_tick_box else values
            actual, expected = column.find_level_indices(values), column.decode_levels(features)
            return _compare_levels(texts, actual, expected, column.labels)


def _compare_levels(
    texts: pl.Series, actual: Ints | Floats, expected: Ints, labels: Sequence[str]
) -> list[_Comparison]:
    """Compare the indices `actual` and `expected` into `labels`."""
    return [
        _Comparison(str(text), None if actual_index == index else labels[index])
        for text, actual_index, index in zip(texts, actual, expected, strict=True)
    ]


def _compare_numbers(
    column: NumberColumn, values: pl.Series, z_scores: Floats
) -> list[_Comparison]:
    actual, expected = column.to_numbers(values), column.unscale_values(z_scores)
    # Subtracting and adding the mean leaves a rounding error where 0 is expected.
    expected[np.abs(expected) < 1e-9 * np.abs(column.unscale_values(np.zeros(1)))] = 0
    differences = np.abs(actual - expected)
    is_different = (np.abs(column.scale_values(actual) - z_scores) >= _MIN_STANDARD_DEVIATIONS) | (
        differences > _MIN_RELATIVE_DIFFERENCE * np.maximum(np.abs(actual), np.abs(expected))
    )
    if values.dtype.is_integer():
        is_different &= differences > 0.5
    return [
        _format_difference(*pair) if is_real else _Comparison(format_number(pair[0]), None)
        for is_real, *pair in zip(is_different, actual.tolist(), expected.tolist(), strict=True)
    ]


def _format_difference(actual: float, expected: float) -> _Comparison:
    """Format two unequal numbers, with enough digits to show their difference.

    >>> _format_difference(1016.94, 1016.21)
    _Comparison(actual='1,016.94', expected='about 1,016.21')
    """
    difference = abs(actual - expected)
    if difference >= 0.05 * abs(actual):
        return _Comparison(format_number(actual), f"about {format_number(expected)}")
    decimals = max(0, 1 - math.floor(math.log10(difference)))
    decimals *= not (actual.is_integer() and difference >= 1)
    return _Comparison(f"{actual:,.{decimals}f}", f"about {expected:,.{decimals}f}")
