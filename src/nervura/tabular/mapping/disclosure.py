"""Suppression of the statistics of few rows, for outputs that must not reveal individual rows."""

from dataclasses import replace

import numpy as np

from nervura.features.columns import NumberColumn
from nervura.features.table_encoder import TableEncoder
from nervura.kernels.arrays import Bools, Floats, Ints

MIN_DISCLOSED_ROWS = 5
"""The usual minimum cell size in published statistical tables."""
_RANGE_Z_SCORES = np.array([-4.0, 4.0])


def mask_suppressed(row_counts: Ints | Floats) -> Bools:
    """Return a mask of the units or groups whose statistics must be omitted.

    These are the ones with too few rows. If they have too few in total, the next smallest is
    masked too, because subtracting all others from the table's total would reveal them.

    >>> mask_suppressed(np.array([9, 1, 0, 6])).tolist()
    [False, True, True, True]
    """
    is_suppressed: Bools = row_counts < MIN_DISCLOSED_ROWS
    if 0 < row_counts[is_suppressed].sum() < MIN_DISCLOSED_ROWS:
        is_suppressed[np.where(is_suppressed, np.inf, row_counts).argmin()] = True
    return is_suppressed


def generalize_ranges(encoder: TableEncoder) -> None:
    """Replace in place each range, whose ends are single rows' values, by one around the mean."""
    ranges = {
        column.name: tuple(column.unscale_values(_RANGE_Z_SCORES).tolist())
        for column in encoder.columns_
        if isinstance(column, NumberColumn)
    }
    columns = tuple(
        replace(column, range=ranges[column.name]) if column.range else column
        for column in encoder.schema_.columns
    )
    encoder.schema_ = replace(encoder.schema_, columns=columns)
    if encoder.schema is not None:
        encoder.schema = encoder.schema_
