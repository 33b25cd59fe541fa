"""The coordinates of the SVG charts in a predictor's reports."""

from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from nervura.kernels.arrays import Floats
from nervura.tabular.formatting import format_number
from nervura.tabular.prediction.metrics import Outcomes

_MAX_POINTS = 1500


def _build_axis(
    values: Any, *, is_percentage: bool = False
) -> tuple[Floats, list[tuple[float, str]]]:
    """Return the ends of an axis that covers `values`, and its ticks as percentages with labels."""
    ticks = np.asarray(
        MaxNLocator(4, steps=[1, 2, 5, 10]).tick_values(np.min(values), np.max(values))
    )
    labels = [f"{100 * tick:g}%" if is_percentage else f"{tick + 0:,.10g}" for tick in ticks]
    return ticks[[0, -1]], list(zip(_scale_values(ticks, ticks[[0, -1]]), labels, strict=True))


def _scale_values(values: Any, ends: Floats) -> list[float]:
    return np.interp(values, ends, [0, 100]).round(1).tolist()  # type: ignore[no-any-return]


def build_scatter_chart(outcomes: Outcomes) -> dict[str, Any]:
    """Return actual against predicted numbers, on one scale."""
    rows = outcomes.select_rows(slice(None, None, 1 + len(outcomes.actual) // _MAX_POINTS))
    ends, ticks = _build_axis([rows.actual, rows.predicted])
    points = zip(_scale_values(rows.predicted, ends), _scale_values(rows.actual, ends), strict=True)
    return {"points": list(points), "x_ticks": ticks, "y_ticks": ticks}


def build_effect_charts(effects: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Return a chart for each effect. All share one axis of predictions, so sizes compare."""
    if not effects:
        return []
    predictions = np.concatenate([effect["predictions"] for effect in effects])
    is_percentage = effects[0]["class"] is not None
    ends, y_ticks = _build_axis(predictions, is_percentage=is_percentage)
    charts = []
    for effect in effects:
        values, heights = effect["values"], _scale_values(effect["predictions"], ends)
        labels = [f"{p:.1%}" if is_percentage else format_number(p) for p in effect["predictions"]]
        chart = effect | {"y_ticks": y_ticks, "labels": labels}
        if effect["kind"] == "category":
            levels = sorted(zip(heights, values, labels, strict=True), reverse=True)
            charts.append(chart | {"levels": levels})
            continue
        if effect["kind"] == "date":
            days = np.array(values, "datetime64[D]").astype(float)
            positions = _scale_values(days, days[[0, -1]])
            x_ticks = [(0.0, values[0]), (100.0, values[-1])]
        else:
            x_ends, x_ticks = _build_axis(values)
            positions = _scale_values(values, x_ends)
        points = list(zip(positions, heights, strict=True))
        charts.append(chart | {"points": points, "x_ticks": x_ticks})
    return charts
