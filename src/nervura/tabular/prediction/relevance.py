"""Univariate measures of how features relate to a target."""

import numpy as np
import polars as pl

from nervura.kernels.arrays import Floats

_MAX_SAMPLE_ROWS = 10_000
_MIN_TREND_FRACTION = 0.7


def measure_relevance(X: Floats, targets: Floats) -> Floats:
    """Return the fraction of each feature's variance that the target explains.

    It ranks the features as the F-test does.
    """
    X, targets = np.nan_to_num(X[:_MAX_SAMPLE_ROWS]), targets[:_MAX_SAMPLE_ROWS]
    X -= X.mean(axis=0)
    explained = ((targets.T @ X) ** 2 / ((targets**2).sum(axis=0)[:, None] + 1e-12)).sum(axis=0)
    return np.asarray(explained / (np.einsum("ij,ij->j", X, X) + 1e-12))


def has_ordered_values(frame: pl.DataFrame, name: str) -> bool:
    """Return whether the other numeric columns follow the order of the integers in column `name`.

    They do if most of the difference between the values' groups of rows is a linear trend. For k
    arbitrary codes, a trend accounts for about 1 / (k - 1) of it.
    """
    sample = frame.gather_every(1 + len(frame) // _MAX_SAMPLE_ROWS)
    numbers = sample.drop(name).select(pl.selectors.numeric().cast(pl.Float64).rank())
    if not numbers.width:
        return False
    X = numbers.fill_null(strategy="mean").to_numpy()
    values, indices = np.unique(sample[name].cast(pl.Float64).to_numpy(), return_inverse=True)
    noise = 1 / len(X)  # What one degree of freedom explains by chance.
    between = measure_relevance(X, np.eye(len(values))[indices]) - (len(values) - 1) * noise
    trend = measure_relevance(X, (values[indices] - values[indices].mean())[:, None]) - noise
    is_related = between > 4 * np.sqrt(2 * len(values)) * noise  # Four standard errors.
    return bool(trend[is_related].sum() > _MIN_TREND_FRACTION * between[is_related].sum())
