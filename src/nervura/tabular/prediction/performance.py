"""A model's errors on labeled rows as JSON data: scores, confusion, calibration and lift."""

from typing import Any

import numpy as np

from nervura.kernels.arrays import Floats
from nervura.tabular.prediction.metrics import Outcomes, compute_scores
from nervura.tabular.prediction.model import TablePredictor

_LIFT_FRACTIONS = (0.01, 0.05, 0.1, 0.2, 0.5)
_MIN_LIFT_ROWS = 10
_CALIBRATION_EDGES = (0.01, 0.03, 0.1, 0.2, 0.4, 0.6, 0.8, 0.9, 0.97)


def summarize_performance(model: TablePredictor, outcomes: Outcomes) -> dict[str, Any]:
    """Return `scores` by metric, followed by the entries for classes or for a number."""
    scores = compute_scores(outcomes, model.task)
    if model.classes is None:
        summary: dict[str, Any] = {"scores": scores, "mean_absolute_error": scores["mae"]}
        return summary | _summarize_intervals(model, outcomes)
    confusion = outcomes.count_confusions().astype(int)
    summary = {
        "scores": scores,
        "classes": model.classes,
        "confusion": confusion.tolist(),
        "recall": _divide_counts(confusion.diagonal(), confusion.sum(axis=1)),
        "precision": _divide_counts(confusion.diagonal(), confusion.sum(axis=0)),
    }
    is_binary = len(model.classes) == 2
    indices = (
        np.full(len(outcomes.actual), model.positive_class) if is_binary else outcomes.predicted
    )
    probabilities = outcomes.outputs[np.arange(len(indices)), indices]
    is_hit = 1.0 * (outcomes.actual == indices)
    if is_binary:
        weights = model.class_weights
        summary["positive_class"] = model.classes[model.positive_class]
        summary["threshold"] = float(weights[1 - model.positive_class] / weights.sum())
        summary["lift"] = _compute_lift(probabilities, is_hit) if is_hit.any() else []
    return summary | {"calibration": _compute_calibration(probabilities, is_hit)}


def _divide_counts(counts: Floats, totals: Floats) -> list[float | None]:
    return [float(c / total) if total else None for c, total in zip(counts, totals, strict=True)]


def _summarize_intervals(model: TablePredictor, outcomes: Outcomes) -> dict[str, Any]:
    if model.intervals is None:
        return {}
    lower, upper = model.intervals.compute_ends(outcomes.outputs[:, 0], model.estimator.bounds)
    coverage = np.mean((lower <= outcomes.actual) & (outcomes.actual <= upper))
    return {"intervals": {"coverage": float(coverage), "width": float(np.median(upper - lower))}}


def _compute_lift(probabilities: Floats, is_hit: Floats) -> list[dict[str, float]]:
    """Describe the rows of highest probability. Rows of equal probability share their hits."""
    ranks = np.unique(-probabilities, return_inverse=True)[1]
    counts, hits = (np.append(0, np.bincount(ranks, w).cumsum()) for w in (None, is_hit))
    entries = []
    for fraction in _LIFT_FRACTIONS:
        if (row_count := fraction * len(is_hit)) >= _MIN_LIFT_ROWS:
            hit_count = float(np.interp(row_count, counts, hits))
            recall = hit_count / float(hits[-1])
            entry = {
                "recall": recall,
                "precision": hit_count / row_count,
                "lift": recall / fraction,
            }
            entries.append({"fraction": fraction, **entry})
    return entries


def _compute_calibration(probabilities: Floats, is_hit: Floats) -> list[dict[str, float]]:
    """Return the mean probability and the observed frequency in each band that has rows."""
    bands = np.searchsorted(_CALIBRATION_EDGES, probabilities)
    return [
        {
            "rows": int(np.sum(bands == band)),
            "predicted": float(probabilities[bands == band].mean()),
            "observed": float(is_hit[bands == band].mean()),
        }
        for band in np.unique(bands)
    ]
