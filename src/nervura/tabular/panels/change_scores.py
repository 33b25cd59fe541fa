"""Scores of the steps of one variable in many time series, relative to each series' usual steps."""

import numpy as np
import polars as pl

from nervura.kernels.arrays import Floats, Ints

MIN_CHANGE = 0.1
"""In standard deviations of the variable. A smaller step is no alarm, even in a smooth series."""
MIN_THRESHOLD, MAX_THRESHOLD = 3.5, 10.0
"""Bounds on the threshold, in 90th percentiles of the scaled steps. The lower one is about six
standard deviations of a Gaussian step. The upper one keeps many faults from hiding each other."""
TAIL_FACTOR = 2.0
"""The threshold is this multiple of a high quantile, so that it rises for heavy-tailed steps."""
_MIN_SUPPORT = 5  # The fewest steps that a median or a tail quantile is taken from.
_PRIOR_STEPS = 3  # The weight of all series' typical step in one series' scale.

_DEVIATION = pl.col("deviation")


def score_steps(
    series: Ints, periods: Ints, times: Floats, z_scores: Floats, tail_fraction: float
) -> Floats:
    """Return each value's deviation from its series' history, divided by the alarm threshold.

    The arrays are sorted by series and time, and have no missing values. A series' first value
    scores 0. The threshold lies beyond the largest `tail_fraction` of the steps.
    """
    columns = {"series": series, "period": periods, "time": times, "value": z_scores}
    steps = _compute_deviations(pl.DataFrame(columns))
    deviations = steps["deviation"].fill_null(0).to_numpy()
    # In a column that seldom changes, the usual step is that of the periods in which it does.
    is_change = deviations > 1e-9
    limits = np.full(len(deviations), MIN_CHANGE)
    if is_change.sum() > 2:  # Otherwise there is no usual step.
        scales = _compute_scales(steps.filter(is_change))
        threshold = _choose_threshold(deviations[is_change] / scales, tail_fraction)
        limits[is_change] = np.maximum(MIN_CHANGE, threshold * scales)
    return np.asarray(deviations / limits)


def _compute_deviations(steps: pl.DataFrame) -> pl.DataFrame:
    """Add "deviation": the part of each step that no trend, common shock or rebound explains."""

    def get_difference(name: str, lag: int) -> pl.Expr:
        return pl.when(pl.col("series").diff(lag) == 0).then(pl.col(name).diff(lag))

    def get_median(values: pl.Expr, key: str) -> pl.Expr:
        return pl.when(values.count() >= _MIN_SUPPORT).then(values.median()).otherwise(0).over(key)

    steps = steps.with_columns(
        step=get_difference("value", 1), gap=get_difference("time", 1).clip(lower_bound=1)
    )
    steps = steps.with_columns(trend=get_median(pl.col("step") / pl.col("gap"), "series"))
    residual = pl.col("residual")
    steps = steps.with_columns(residual=pl.col("step") - pl.col("trend") * pl.col("gap"))
    # The return to the level before a spike is no second change.
    from_earlier = get_difference("value", 2) - pl.col("trend") * get_difference("time", 2)
    explanations = pl.col("step"), residual, residual - get_median(residual, "period"), from_earlier
    smallest = pl.min_horizontal(explanation.abs() for explanation in explanations)
    # A random walk's variance grows in proportion to the time between two values.
    return steps.with_columns(deviation=smallest / pl.col("gap").sqrt())


def _compute_scales(steps: pl.DataFrame) -> Floats:
    """Return each step's series' mean deviation, without its largest fifth, shrunk towards all."""
    count = pl.len().cast(pl.Int64)
    is_usual = _DEVIATION.rank("ordinal") <= count - (count // 5).clip(lower_bound=1)
    steps = steps.with_columns(usual=pl.when(is_usual.over("series")).then(_DEVIATION))
    usual = pl.col("usual")
    total = usual.sum().over("series") + _PRIOR_STEPS * _DEVIATION.median()
    scales = steps.select(total / (usual.count().over("series") + _PRIOR_STEPS))
    return scales.to_series().to_numpy()


def _choose_threshold(scaled_deviations: Floats, tail_fraction: float) -> float:
    count = len(scaled_deviations)
    fractions = np.maximum([0.1, tail_fraction], np.array([2, _MIN_SUPPORT]) / count).clip(max=0.5)
    bulk, tail = np.quantile(scaled_deviations, 1 - fractions)
    return float(np.clip(TAIL_FACTOR * tail, MIN_THRESHOLD * bulk, MAX_THRESHOLD * bulk))
