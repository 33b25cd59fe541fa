"""Tables of independent unimodal columns, which have neither groups nor faulty rows."""

import string

import numpy as np
import polars as pl


def _draw_ratings(rng, row_count):
    return 1 + rng.binomial(rng.choice([4, 6, 9]), rng.uniform(0.25, 0.8), row_count)


def _draw_categories(rng, row_count):
    level_count = rng.integers(2, 9)
    weights = 1 / np.arange(1, level_count + 1) ** rng.uniform(0, 2)
    levels = ["red", "green", "blue", "amber", "violet", "grey", "white", "black"][:level_count]
    return rng.choice(levels, row_count, p=weights / weights.sum())


COLUMN_KINDS = {
    "normal": lambda rng, row_count: rng.normal(rng.uniform(-50, 200), 10, row_count),
    "lognormal": lambda rng, row_count: rng.lognormal(3, rng.uniform(0.3, 1.2), row_count),
    "gamma": lambda rng, row_count: rng.gamma(rng.uniform(1, 4), 10, row_count),
    "student": lambda rng, row_count: rng.standard_t(rng.uniform(3, 6), row_count),
    "uniform": lambda rng, row_count: rng.uniform(0, 100, row_count),
    "poisson": lambda rng, row_count: rng.poisson(np.exp(rng.uniform(-1.5, 3)), row_count),
    "rating": _draw_ratings,
    "flag": lambda rng, row_count: rng.binomial(1, rng.uniform(0.05, 0.5), row_count),
    "category": _draw_categories,
}


def make_null_table(seed):
    """Return 100 to 20,000 rows of 2 to 12 columns, each named after its kind.

    For every third seed, all columns are of one kind. For every fourth, up to 20% of the values of
    each column are missing at random.
    """
    rng = np.random.default_rng(seed)
    row_count, column_count = round(100 * 200 ** rng.uniform()), rng.integers(2, 13)
    kinds = rng.choice(list(COLUMN_KINDS), column_count)
    if seed % 3 == 0:
        kinds[:] = kinds[0]
    columns = []
    for kind, letter in zip(kinds, string.ascii_lowercase, strict=False):
        column = pl.Series(f"{kind}_{letter}", COLUMN_KINDS[kind](rng, row_count))
        if seed % 4 == 0:
            column.scatter(np.flatnonzero(rng.random(row_count) < rng.uniform(0, 0.2)), None)
        columns.append(column)
    return pl.DataFrame(columns)
