"""Rendering of the reports of `train_table`, and of `apply_table` for a predictor."""

from typing import Any

import numpy as np

from nervura.kernels.arrays import Ints
from nervura.report.prediction_charts import build_effect_charts, build_scatter_chart
from nervura.report.rendering import create_environment
from nervura.tabular.prediction.metrics import METRICS, Outcomes
from nervura.tabular.summary import Summary, describe_features, describe_source

_MAX_CLASSES = 30
_MAX_IMPORTANCES = 12
_MIN_RELATIVE_IMPORTANCE = 0.005


def render_training_report(summary: Summary, outcomes: Outcomes) -> str:
    """Return the page. `outcomes` holds the out-of-fold predictions."""
    scores = [score for model in summary["models"] for score in model["scores"]] or [0]
    limit = max(0, _MIN_RELATIVE_IMPORTANCE * max(summary["importances"].values()))
    importances = [(name, loss) for name, loss in summary["importances"].items() if loss > limit]
    template = create_environment().get_template("training.html")
    return template.render(
        source_description=describe_source(summary),
        feature_description=describe_features(summary),
        metric=METRICS[summary["metric"]],
        min_score=min(scores),
        max_score=max(scores),
        importances=importances[:_MAX_IMPORTANCES],
        effects=build_effect_charts(summary["effects"]),
        **_describe_performance(summary, outcomes),
    )


def render_prediction_report(summary: Summary, outcomes: Outcomes | None) -> str:
    """Return the page for new rows. `outcomes` holds those with a target, if it is to plot them."""
    template = create_environment().get_template("prediction.html")
    return template.render(_describe_performance(summary, outcomes))


def _describe_performance(summary: Summary, outcomes: Outcomes | None) -> dict[str, Any]:
    """Return the variables of performance.html."""
    has_numbers = outcomes is not None and summary["task"] == "number"
    return {
        "summary": summary,
        "metrics": METRICS,
        "class_indices": _select_classes(np.array(summary.get("confusion", [[0]]))),
        "scatter": build_scatter_chart(outcomes) if outcomes and has_numbers else None,
    }


def _select_classes(confusion: Ints) -> list[int]:
    """Return the indices of the classes with the most misclassified rows, in ascending order."""
    error_counts = confusion.sum(axis=1) - confusion.diagonal()
    return sorted(np.argsort(error_counts, kind="stable")[-_MAX_CLASSES:].tolist())
