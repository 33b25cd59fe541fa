"""The families of networks that `train_table` blends, and the work that each takes to train.

A family is trained at rising levels, each four times as long as the last. Work is in seconds of a
nominal core, so that the plan, and with it the model, does not depend on the computer.
"""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple, Protocol

import numpy as np

from nervura.kernels.arrays import Floats
from nervura.perceptrons.embedding import fit_embedding
from nervura.perceptrons.ensemble_network import NetworkRecipe, train_ensemble_network
from nervura.perceptrons.mlp import MLPClassifier, MLPRegressor
from nervura.perceptrons.rule_network import count_sampled_cells, grow_rule_network
from nervura.perceptrons.weight_layout import pad_width
from nervura.tabular.prediction.ensemble import EstimatorNetwork, Network

_MAX_LINEAR_ROWS = 8192  # A single layer matters only where rows are few.


class TrainingRows(NamedTuple):
    """One fold's training rows."""

    units: Floats  # The embedded rows.
    plain_unit_count: int
    targets: Floats  # One-hot classes, or one column of standardized numbers.

    @property
    def plain_units(self) -> Floats:
        """A copy of the units without the ramps."""
        return np.ascontiguousarray(self.units[:, : self.plain_unit_count])


class Family(Protocol):
    """One kind of network. `effort` multiplies the length of its shortest training."""

    @property
    def name(self) -> str:
        """The name in the report."""

    @property
    def max_effort(self) -> float:
        """The largest effort that is worth trying."""

    def estimate_work(self, rows: TrainingRows, effort: float) -> float:
        """Return the nominal seconds that `train_network` takes."""

    def train_network(
        self, rows: TrainingRows, effort: float, seed: int, should_stop: Callable[[], bool]
    ) -> Network:
        """Train one network, which is unfinished if `should_stop` returned True."""


def _estimate_dense_work(sizes: list[int], batch_size: int, step_count: float) -> float:
    weight_count = sum((fan_in + 1) * pad_width(fan_out) for fan_in, fan_out in pairwise(sizes))
    return step_count * (
        batch_size * (1e-10 * weight_count + 3e-9 * sum(sizes)) + 1e-9 * weight_count
    )


def _choose_batches(row_count: int) -> tuple[int, int]:
    """Return the size and number of minibatches of the first level: 8 epochs, on most tables."""
    return int(np.clip(row_count // 32, 32, 256)), int(np.clip(row_count // 4, 64, 256))


@dataclass(frozen=True)
class DenseFamily:
    """Multilayer perceptrons."""

    name: str
    hidden_layer_sizes: tuple[int, ...]
    uses_ramps: bool
    learning_rate: float
    dropout: float
    max_effort: float = 256

    def estimate_work(self, rows: TrainingRows, effort: float) -> float:
        """Return the nominal seconds that `train_network` takes."""
        width = rows.units.shape[1] if self.uses_ramps else rows.plain_unit_count
        batch_size, step_count = _choose_batches(len(rows.units))
        sizes = [width, *self.hidden_layer_sizes, rows.targets.shape[1]]
        return _estimate_dense_work(sizes, batch_size, step_count * effort)

    def train_network(
        self, rows: TrainingRows, effort: float, seed: int, should_stop: Callable[[], bool]
    ) -> Network:
        """Train one network."""
        batch_size, step_count = _choose_batches(len(rows.units))
        recipe = NetworkRecipe(
            self.hidden_layer_sizes, self.learning_rate, self.dropout, batch_size
        )
        X, rng = rows.units if self.uses_ramps else rows.plain_units, np.random.default_rng(seed)
        step_count = round(step_count * effort)
        return train_ensemble_network(X, rows.targets, recipe, step_count, rng, should_stop)


@dataclass(frozen=True)
class RuleFamily:
    """Networks of conjunctions, which suit targets that sharp rules decide."""

    name: str = "Rule network"
    max_effort: float = 64
    first_unit_count: int = 160

    def estimate_work(self, rows: TrainingRows, effort: float) -> float:
        """Return the nominal seconds that `train_network` takes."""
        row_count, feature_count = count_sampled_cells(len(rows.units), rows.plain_unit_count)
        unit_work = 4e-9 * feature_count * (row_count + 500) + 3e-9 * rows.targets.size
        binning_work = 6e-8 * len(rows.units) * rows.plain_unit_count
        return binning_work + effort * self.first_unit_count * (unit_work + 5e-9 * len(rows.units))

    def train_network(
        self, rows: TrainingRows, effort: float, seed: int, should_stop: Callable[[], bool]
    ) -> Network:
        """Grow one network."""
        unit_count, rng = round(self.first_unit_count * effort), np.random.default_rng(seed)
        return grow_rule_network(rows.plain_units, rows.targets, unit_count, rng, should_stop)


@dataclass(frozen=True)
class LinearFamily:
    """Single layers, which suit small and noisy tables."""

    name: str
    max_effort: float = 1

    def estimate_work(self, rows: TrainingRows, effort: float) -> float:
        """Return the nominal seconds that `train_network` takes."""
        sizes = [rows.plain_unit_count, rows.targets.shape[1]]
        return 0.01 + _estimate_dense_work(sizes, min(len(rows.units), _MAX_LINEAR_ROWS), 60)

    def train_network(
        self, rows: TrainingRows, effort: float, seed: int, should_stop: Callable[[], bool]
    ) -> Network:
        """Train one network by L-BFGS."""
        options = dict[str, Any](solver="lbfgs", n_epochs=1, scale=False, random_state=seed)
        X = rows.units[:_MAX_LINEAR_ROWS, : rows.plain_unit_count].astype(np.float64)
        targets = rows.targets[:_MAX_LINEAR_ROWS]
        if targets.shape[1] == 1:
            return EstimatorNetwork(MLPRegressor((), **options).fit(X, targets[:, 0]), 1)
        classifier = MLPClassifier((), label_smoothing=0.0, **options)
        return EstimatorNetwork(classifier.fit(X, targets.argmax(axis=1)), targets.shape[1])


def create_families(rows: TrainingRows) -> list[Family]:
    """Return the families that suit `rows`. The first is trained at any budget."""
    families: list[Family] = [
        DenseFamily("Multilayer perceptron", (128, 128), False, 0.01, 0.1),
        LinearFamily("Linear unit" if rows.targets.shape[1] == 1 else "Single layer"),
        RuleFamily(),
    ]
    if rows.units.shape[1] > rows.plain_unit_count:
        families.append(DenseFamily("Perceptron on ramps", (64, 64, 64), True, 0.015, 0.05))
    return families


@functools.cache
def compile_kernels() -> None:
    """Run each family on a few rows, so that a first run can keep compilation off its budget."""
    X = np.arange(4.0)[:, None]
    embedding = fit_embedding(X)
    rows = TrainingRows(embedding.transform(X, np.float32), 1, X)
    for family in create_families(rows):
        family.train_network(rows, 0.1, 0, bool).compute_scores(X)
