"""The measures that a predictor is scored by."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nervura.diagnostics import DiagnosticCode
from nervura.errors import NervuraError
from nervura.kernels.arrays import Floats, Ints
from nervura.tabular.formatting import format_number
from nervura.tabular.prediction.targets import Target

RARE_FRACTION = 0.2
"""If all classes but the largest have a smaller part of the rows, accuracy says little."""

UNSUITABLE_METRIC = DiagnosticCode(
    "unsuitable-metric", "{@metric=name} does not apply to {column}. Choose one of {names}."
)


class Outcomes(NamedTuple):
    """Rows with their targets and a model's outputs."""

    actual: NDArray[Any]  # Numbers, or class indices.
    outputs: Floats  # A column of probabilities for each class, or one column of predictions.
    class_weights: Floats  # The predicted class has the largest weighted probability.
    positive_class: int  # Of two classes, the one that precision and recall refer to.
    row_weights: Floats

    @property
    def predicted(self) -> NDArray[Any]:
        """The predicted numbers or class indices."""
        if self.outputs.shape[1] == 1:
            return self.outputs[:, 0]
        return np.asarray((self.outputs * self.class_weights).argmax(axis=1))

    def select_rows(self, rows: Ints | slice) -> Outcomes:
        """Return the outcomes of some of the rows."""
        actual, outputs, weights = self.actual[rows], self.outputs[rows], self.row_weights[rows]
        return self._replace(actual=actual, outputs=outputs, row_weights=weights)

    def average_rows(self, values: Floats) -> float:
        """Return the weighted mean of one value per row."""
        return float(np.average(values, weights=self.row_weights))

    def count_confusions(self) -> Floats:
        """Return the weight of the rows of each actual class (row) and predicted one (column)."""
        count = self.outputs.shape[1]
        cells = np.bincount(self.actual * count + self.predicted, self.row_weights, count**2)
        return cells.reshape(count, count)

    def list_scored_classes(self) -> list[int]:
        """Return the positive class of two or, of more, all classes that occur."""
        is_binary = self.outputs.shape[1] == 2
        return [self.positive_class] if is_binary else np.unique(self.actual).tolist()


def _compute_balanced_accuracy(outcomes: Outcomes) -> float:
    confusion = outcomes.count_confusions()
    totals = confusion.sum(axis=1)
    return float(np.mean(confusion.diagonal()[totals > 0] / totals[totals > 0]))


def _compute_f1(outcomes: Outcomes) -> float:
    confusion = outcomes.count_confusions()
    totals = np.maximum(confusion.sum(axis=0) + confusion.sum(axis=1), 1e-300)
    return float(np.mean((2 * confusion.diagonal() / totals)[outcomes.list_scored_classes()]))


def _count_by_rank(outcomes: Outcomes, class_index: int) -> tuple[Floats, Floats]:
    """Return the weights of the class and of the rest, for each probability from the highest."""
    ranks = np.unique(-outcomes.outputs[:, class_index], return_inverse=True)[1]
    positive = outcomes.row_weights * (outcomes.actual == class_index)
    return np.bincount(ranks, positive), np.bincount(ranks, outcomes.row_weights - positive)


def _average_classes(outcomes: Outcomes, measure: Callable[[Floats, Floats], float]) -> float:
    """Return the mean of a ranking measure of each class against the rest, or NaN if undefined."""
    counts = (_count_by_rank(outcomes, index) for index in outcomes.list_scored_classes())
    scores = [measure(*pair) for pair in counts if pair[0].any() and pair[1].any()]
    return float(np.mean(scores)) if scores else np.nan


def _compute_auc(positive: Floats, negative: Floats) -> float:
    return float((positive.cumsum() - positive / 2) @ negative / (positive.sum() * negative.sum()))


def _compute_average_precision(positive: Floats, negative: Floats) -> float:
    return float(positive.cumsum() / (positive + negative).cumsum() @ positive / positive.sum())


def _compute_log_loss(outcomes: Outcomes) -> float:
    probabilities = outcomes.outputs[np.arange(len(outcomes.actual)), outcomes.actual]
    return outcomes.average_rows(-np.log(np.maximum(probabilities, 1e-15)))


def _compute_mse(outcomes: Outcomes) -> float:
    return outcomes.average_rows((outcomes.predicted - outcomes.actual) ** 2)


def _compute_r2(outcomes: Outcomes) -> float:
    variance = outcomes.average_rows(
        (outcomes.actual - outcomes.average_rows(outcomes.actual)) ** 2
    )
    return 1 - _compute_mse(outcomes) / variance if np.ptp(outcomes.actual) else np.nan


@dataclass(frozen=True)
class Metric:
    """A measure. It is NaN where it is undefined, as ROC AUC is for rows of one class."""

    label: str
    task: str
    compute_score: Callable[[Outcomes], float]
    template: str | None = "{:.3f}"  # None for a value in the target's units.
    sign: int = 1  # -1 if lower is better.

    def format_score(self, value: float | None) -> str:
        """Format a value of this measure."""
        if self.template is None or value is None or np.isnan(value):
            return format_number(value)
        return self.template.format(value).replace("-0.000", "0.000")


METRICS = {
    "accuracy": Metric(
        "accuracy", "class", lambda o: o.average_rows(1.0 * (o.predicted == o.actual)), "{:.1%}"
    ),
    "balanced_accuracy": Metric("balanced accuracy", "class", _compute_balanced_accuracy, "{:.1%}"),
    "f1": Metric("F1 score", "class", _compute_f1),
    "roc_auc": Metric("ROC AUC", "class", lambda o: _average_classes(o, _compute_auc)),
    "average_precision": Metric(
        "average precision", "class", lambda o: _average_classes(o, _compute_average_precision)
    ),
    "log_loss": Metric("log loss", "class", _compute_log_loss, sign=-1),
    "r2": Metric("R²", "number", _compute_r2),
    "rmse": Metric("RMSE", "number", lambda o: _compute_mse(o) ** 0.5, None, -1),
    "mae": Metric(
        "mean absolute error",
        "number",
        lambda o: o.average_rows(np.abs(o.predicted - o.actual)),
        None,
        -1,
    ),
}


def has_rare_classes(target: Target) -> bool:
    """Return whether one class has nearly all rows."""
    if target.classes is None:
        return False
    return bool(np.bincount(target.values).max() > (1 - RARE_FRACTION) * len(target.values))


def choose_metric(name: str, target: Target) -> str:
    """Return the key in `METRICS` for the option `name`, which may be "auto"."""
    if name == "auto":
        if target.classes is None:
            return "r2"
        return "roc_auc" if has_rare_classes(target) else "accuracy"
    if METRICS[name].task != target.task:
        names = [key for key, metric in METRICS.items() if metric.task == target.task]
        raise NervuraError(UNSUITABLE_METRIC(column=target.name, name=name, names=names))
    return name


def compute_scores(outcomes: Outcomes, task: str) -> dict[str, float | None]:
    """Return every measure of `task` by its key, with None for an undefined one."""
    scores = {key: m.compute_score(outcomes) for key, m in METRICS.items() if m.task == task}
    return {key: None if np.isnan(score) else score for key, score in scores.items()}
