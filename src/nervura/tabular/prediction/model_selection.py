"""Cross-validation of each family of networks at rising effort, within a budget.

A family stops early when a longer training no longer lowers its out-of-fold loss. No network sees
its own test rows, not even to stop.
"""

import time
from dataclasses import dataclass, field

import numpy as np

from nervura.kernels.arrays import Floats
from nervura.kernels.threads import map_parallel
from nervura.tabular.prediction.blending import fit_blend
from nervura.tabular.prediction.budget import Budget
from nervura.tabular.prediction.candidates import Family, create_families
from nervura.tabular.prediction.ensemble import Member, TargetScale
from nervura.tabular.prediction.fold_data import FoldData
from nervura.tabular.progress import ProgressCallback

_EFFORT_FACTOR = 4
_MIN_IMPROVEMENT = 0.01
"""Times the square root of a level's effort: the gain in loss for a family to go on from it."""
_DEADLINE_FRACTION = 0.8
"""The rest of the budget is for the yardstick and the explanations."""


@dataclass(frozen=True)
class Candidate:
    """One family at one effort, trained on every fold."""

    family: Family
    effort: float
    members: list[Member]  # One for each fold.
    scores: Floats  # For the test rows of all folds, in the order of the folds.
    loss: float  # Of the calibrated scores.


def stack_scores(candidates: list[Candidate]) -> Floats:
    """Return the scores in the shape (n_rows, n_outputs, n_candidates)."""
    return np.stack([candidate.scores for candidate in candidates], axis=-1)


@dataclass
class CandidateSearch:
    """Spends `work` nominal seconds on the families that the blend gains most from."""

    folds: list[FoldData]
    test_targets: Floats
    work: float
    budget: Budget
    rng: np.random.Generator
    on_progress: ProgressCallback
    _candidates: list[Candidate] = field(default_factory=list, init=False)
    _spent_work: float = field(default=0.0, init=False)
    _spent_seconds: float = field(default=0.0, init=False)

    def train_candidates(self, scales: list[TargetScale]) -> list[Candidate]:
        """Return at least one candidate. The first family chooses among the target's `scales`."""
        first, *others = create_families(self.folds[-1].get_training_rows(scales[0]))
        for scale in scales:
            self._add_candidate(first, 1, scale)
        scale = min(self._candidates, key=lambda candidate: candidate.loss).members[0].scale
        for family in others:
            if self._find_affordable_effort(family, 1, scale) >= 1:
                self._add_candidate(family, 1, scale)
        finished: list[Family] = []
        while last := self._choose_candidate(finished):
            effort = min(_EFFORT_FACTOR * last.effort, last.family.max_effort)
            effort = self._find_affordable_effort(last.family, effort, scale)
            if effort < 2 * last.effort or not self._add_candidate(last.family, effort, scale):
                finished.append(last.family)
        return self._candidates

    def _choose_candidate(self, finished: list[Family]) -> Candidate | None:
        """Return the latest candidate of the improving family that promises most for its work."""
        weights = fit_blend(stack_scores(self._candidates), self.test_targets).weights
        best_loss, choices = min(candidate.loss for candidate in self._candidates), []
        for family in dict.fromkeys(candidate.family for candidate in self._candidates):
            indices = [i for i, c in enumerate(self._candidates) if c.family == family]
            last = self._candidates[indices[-1]]
            earlier = [
                c.loss for c in self._candidates if c.family == family and c.effort < last.effort
            ]
            gain = min(earlier, default=np.inf) - last.loss
            weight = weights[indices].sum() / (weights.sum() or 1)
            # A family outside the blend goes on if a like gain would bring it to the front.
            is_promising = weight > 0 or last.loss - gain < best_loss
            min_gain = _MIN_IMPROVEMENT * last.effort**0.5 * last.loss
            if family not in finished and gain > min_gain and is_promising:
                choices.append(((weight + 0.1) / last.effort**0.5, last))
        return max(choices, key=lambda choice: choice[0])[1] if choices else None

    def _estimate_work(self, family: Family, effort: float, scale: TargetScale) -> float:
        return sum(family.estimate_work(f.get_training_rows(scale), effort) for f in self.folds)

    def _find_affordable_effort(self, family: Family, effort: float, scale: TargetScale) -> float:
        """Return `effort`, or the part of it that the remaining work and time allow."""
        fraction = (self.work - self._spent_work) / (
            work := self._estimate_work(family, effort, scale)
        )
        seconds_left = (_DEADLINE_FRACTION - self.budget.elapsed_fraction) * self.budget.seconds
        seconds = work * self._spent_seconds / self._spent_work
        return effort * min(1, fraction, seconds_left / seconds)

    def _add_candidate(self, family: Family, effort: float, scale: TargetScale) -> bool:
        """Train on every fold, and return whether that ended within the budget."""
        is_optional = any(c.members[0].scale == scale for c in self._candidates)

        def should_stop() -> bool:
            return is_optional and self.budget.elapsed_fraction > 1

        def train_member(task: tuple[FoldData, int]) -> tuple[Member, Floats]:
            fold, seed = task
            rows = fold.get_training_rows(scale)
            member = Member(family.train_network(rows, effort, seed, should_stop), scale)
            return member, member.compute_scores(fold.test_units)

        start_time = time.monotonic()
        tasks = [(fold, int(self.rng.integers(2**31))) for fold in self.folds]
        members, fold_scores = zip(*map_parallel(train_member, tasks, -1), strict=True)
        self._spent_seconds += time.monotonic() - start_time
        self._spent_work += self._estimate_work(family, effort, scale)
        self.on_progress("Training networks", min(1, self._spent_work / self.work))
        if should_stop():
            return False
        scores = np.concatenate(fold_scores)
        loss = fit_blend(scores[:, :, None], self.test_targets).loss
        self._candidates.append(Candidate(family, effort, list(members), scores, loss))
        return True
