"""Out-of-fold outcomes of the blend and of the baseline models, and the ensemble to save."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from nervura.kernels.arrays import Floats, Ints
from nervura.tabular.prediction.blending import Blend, cross_fit_blend
from nervura.tabular.prediction.comparison import compare_models
from nervura.tabular.prediction.decisions import choose_class_weights, choose_positive_class
from nervura.tabular.prediction.ensemble import FoldModel, convert_scores
from nervura.tabular.prediction.fold_data import FoldData
from nervura.tabular.prediction.metrics import METRICS, Outcomes
from nervura.tabular.prediction.model_selection import Candidate, stack_scores
from nervura.tabular.prediction.targets import Target


@dataclass(frozen=True)
class Evaluation:
    """One model's out-of-fold outcomes. The yardstick may have those of the first folds only."""

    name: str
    role: Literal["ours", "yardstick", "baseline"]  # As in summary.json.
    outcomes: Outcomes
    share: float | None = None  # A family's part of the blend's weight.


@dataclass(frozen=True)
class Validation:
    """The results of cross-validation. The rows are the test rows, in the order of the folds."""

    target: Target
    metric: str
    row_folds: Ints
    groups: Ints
    blend: Evaluation
    families: list[Evaluation]
    yardstick: Evaluation | None
    baseline: Evaluation
    is_informative: bool  # Whether the blend clearly beats the baseline, whatever the threshold.


def validate_blend(
    candidates: list[Candidate],
    weights: Floats,
    yardstick_outputs: Floats | None,
    target: Target,
    metric: str,
    row_folds: Ints,
    groups: Ints,
    bounds: tuple[float, float],
) -> Validation:
    """Score the blend and each family with weights that the scored rows had no part in."""
    targets, positive_class = target.to_matrix(), choose_positive_class(target)

    def make_outcomes(outputs: Floats, *, is_tuned: bool) -> Outcomes:
        factors: Floats = np.ones(target.output_count)
        if is_tuned:
            factors = choose_class_weights(outputs, metric, target)
        count = len(outputs)
        return Outcomes(target.values[:count], outputs, factors, positive_class, np.ones(count))

    def blend_outputs(selected: list[Candidate]) -> Floats:
        return convert_scores(cross_fit_blend(stack_scores(selected), targets, row_folds), bounds)

    constant = make_outcomes(np.tile(targets.mean(axis=0), (len(targets), 1)), is_tuned=False)
    outputs = blend_outputs(candidates)
    untuned = make_outcomes(outputs, is_tuned=False)
    names = ("rmse", "mae") if target.classes is None else ("log_loss", "roc_auc")
    is_informative = any(compare_models(METRICS[n], untuned, constant, groups) > 0 for n in names)
    # A threshold that is tuned on noise would flag every row.
    is_tuned = is_informative or metric in ("f1", "balanced_accuracy")
    families = []
    for family in dict.fromkeys(candidate.family for candidate in candidates):
        is_member = np.array([candidate.family == family for candidate in candidates])
        family_outputs = blend_outputs([c for c in candidates if c.family == family])
        share = float(weights[is_member].sum() / (weights.sum() or 1))
        outcomes = make_outcomes(family_outputs, is_tuned=is_tuned)
        families.append(Evaluation(family.name, "ours", outcomes, share))
    yardstick = None
    if yardstick_outputs is not None:
        outcomes = make_outcomes(yardstick_outputs, is_tuned=is_tuned)
        yardstick = Evaluation("Gradient boosting", "yardstick", outcomes)
    constant_name = "Always the mean" if target.classes is None else "Always the commonest class"
    blend = Evaluation("Blend of networks", "ours", make_outcomes(outputs, is_tuned=is_tuned))
    baseline = Evaluation(constant_name, "baseline", constant)
    return Validation(
        target, metric, row_folds, groups, blend, families, yardstick, baseline, is_informative
    )


def build_fold_models(
    folds: list[FoldData], candidates: list[Candidate], blend: Blend
) -> list[FoldModel]:
    """Return each fold's model, of the candidates that have weight in `blend`."""
    used = np.flatnonzero(blend.weights)
    return [
        FoldModel(
            fold.encoder,
            [candidates[index].members[fold_index] for index in used],
            blend.weights[used],
            blend.biases,
        )
        for fold_index, fold in enumerate(folds)
    ]
