"""Detection of the subtotal rows between blocks of data, by their labels and their sums."""

import numpy as np
import polars as pl

from nervura.io.tables.cells import strip_number_symbols
from nervura.kernels.arrays import Bools, Floats, Ints

_TOTAL_WORDS = ["total", "totais", "sum", "soma", "gesamt"]
_TOTAL_LABEL_PATTERN = r"(?i)\b(?:(?:sub-?)?(?:total[es]?|totais)|sum|summe|soma|suma|gesamt)\b"
_SUBTOTAL_LABEL_PATTERN = r"(?i)^sub[- ]?total:?$"
_LABEL_COLUMN_COUNT = 3
_CHECKED_COLUMN_COUNT = 12
_CHECKED_ROW_COUNT = 20
"""If the first candidates are not sums, a column's other cells are not parsed."""
_TOLERANCE = 2e-3
"""Relative. A printed total is often the sum of values that were rounded afterwards."""


def find_subtotals(cells: pl.DataFrame, is_numeric: list[bool], is_data: Bools) -> Ints:
    """Return the indices of the rows that sum the rows before or after them.

    A candidate has a label such as "Total North", or none where other rows have one. Most
    candidates must be sums, so that a level such as "Total loss" remains data.
    """
    pairs = list(zip(cells.get_columns(), is_numeric, strict=True))
    numbers = [column for column, flag in pairs if flag][:_CHECKED_COLUMN_COUNT]
    labels = [c for c, flag in pairs if c.dtype == pl.String and (not flag or c.name == "0")]
    is_subtotal = np.zeros(len(cells), bool)
    for column in labels[:_LABEL_COLUMN_COUNT] if numbers else []:
        if column.str.contains_any(_TOTAL_WORDS, ascii_case_insensitive=True).any():
            is_named = column.str.contains(_TOTAL_LABEL_PATTERN).fill_null(False).to_numpy()
            is_subtotal[_confirm_sums(numbers, is_named & is_data, is_data, has_labels=True)] = True
            is_subtotal |= column.str.contains(_SUBTOTAL_LABEL_PATTERN).fill_null(False).to_numpy()
        if 0 < column.null_count() < len(column) / 2:
            is_remaining = is_data & ~is_subtotal
            is_blank = column.is_null().to_numpy() & is_remaining
            is_subtotal[_confirm_sums(numbers, is_blank, is_remaining, has_labels=False)] = True
    return np.flatnonzero(is_subtotal & is_data)


def _confirm_sums(
    numbers: list[pl.Series], is_candidate: Bools, is_data: Bools, *, has_labels: bool
) -> Ints:
    """Return the indices of the candidates that are sums, or none unless most of them are."""
    rows = np.flatnonzero(is_candidate)
    if len(rows) > _CHECKED_ROW_COUNT and (stop := rows[_CHECKED_ROW_COUNT - 1] + 1):
        head = [column.head(stop) for column in numbers]
        if not len(_confirm_sums(head, is_candidate[:stop], is_data[:stop], has_labels=has_labels)):
            return rows[:0]
    for decimal_mark in ".," if len(rows) else "":
        values = np.column_stack([_parse_numbers(column, decimal_mark) for column in numbers])
        is_sum, is_copy = _mask_sums(values, rows, is_data & ~is_candidate, has_labels)
        if has_labels and is_sum.mean() >= 0.5:
            # The block of a chunk's first or last subtotal may continue in another chunk.
            is_sum[[0, -1]] |= is_sum.sum() > 1
            return rows[is_sum]
        if is_sum.mean() > 0.75 and (is_sum & ~is_copy).sum() > 1:
            return rows[is_sum]
    return rows[:0]


def _mask_sums(values: Floats, rows: Ints, is_term: Bools, has_labels: bool) -> tuple[Bools, Bools]:
    """Return which of `rows` sum the terms since an earlier one of them, or up to the next.

    The second mask has those whose sum has a single term, which is weak evidence.
    """
    terms = np.where(is_term[:, None] & np.isfinite(values), values, 0)
    bounds = [0, *rows, len(values)]
    sums = np.vstack([np.zeros(values.shape[1]), terms.cumsum(axis=0)])[bounds]
    counts = np.concatenate([[0], is_term.cumsum()])[bounds]
    totals, here = values[rows], np.arange(1, len(rows) + 1)
    is_filled = np.isfinite(totals) & (totals != 0)
    # The total of an outer level follows an inner one, and starts after the previous such total.
    is_outer = counts[here] == counts[here - 1]
    outer_start = np.maximum.accumulate(np.concatenate([[0], (here * is_outer)[:-1]]))
    is_sum, is_copy = np.zeros((2, len(rows)), bool)
    for start, stop in (here - 1, here), (here, here + 1), (outer_start, here), (0, -1):
        is_equal = np.isclose(totals, sums[stop] - sums[start], _TOLERANCE, 0) & is_filled
        # Rates and averages in a subtotal row are not sums, so some columns suffice.
        required = np.maximum(1, is_filled.sum(axis=1) / (4 if has_labels else 2))
        is_single = counts[stop] - counts[start] == 1
        required = np.where(is_single, np.maximum(1, is_filled.sum(axis=1)), required)
        is_sum |= (is_match := is_equal.sum(axis=1) >= required)
        is_copy |= is_match & is_single
    return is_sum, is_copy


def _parse_numbers(column: pl.Series, decimal_mark: str) -> Floats:
    """Parse `column` with NaN for any other text, and for values whose sum could overflow."""
    if column.dtype == pl.String:
        column = strip_number_symbols(column).str.replace_all(f"[^-0-9A-Za-z{decimal_mark}]", "")
        column = column.str.replace(",", ".", literal=True)
    values = column.cast(pl.Float64, strict=False).to_numpy()
    return np.where(np.abs(values) < 1e200, values, np.nan)
