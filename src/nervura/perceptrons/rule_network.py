"""A network of threshold units, conjunction units and linear outputs, grown one unit at a time.

As in cascade-correlation, each new hidden unit is the one that best matches the residual error,
and is then frozen. With conjunctions as units, this is gradient boosting of decision rules
(K. Dembczyński, W. Kotłowski and R. Słowiński, "Maximum likelihood rule ensembles", ICML, 2008).
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from nervura.checks import require_array, require_indices
from nervura.kernels.arrays import Floats, Ints, make_readonly
from nervura.kernels.threads import make_slices
from nervura.perceptrons.rule_kernels import GrowthState, add_unit_outputs, grow_units

_MAX_CONDITIONS = 5
_MAX_SAMPLE_ROWS = 4096
_MAX_SAMPLE_FEATURES = 64
_MAX_CUTS = 255  # A bin index is one byte.
_LEARNING_RATE = 0.1
_PENALTY = 2.0
_UNITS_PER_CALL = 32
_ROWS_PER_CALL = 256


@dataclass(frozen=True)
class RuleNetwork:
    """Unit u fires if `signs[u, i] * x[features[u, i]] > thresholds[u, i]` for every i."""

    n_features: int
    features: Ints  # Of shape (n_units, n_conditions).
    signs: Floats  # 1 or -1. An unused condition has sign 0 and threshold -1, so it always holds.
    thresholds: Floats
    weights: Floats  # Of shape (n_units, n_outputs).
    biases: Floats

    @property
    def n_outputs(self) -> int:
        """The number of outputs."""
        return len(self.biases)

    def compute_scores(self, X: Floats) -> Floats:
        """Return the logits or standardized predictions, of shape (n_rows, n_outputs)."""
        scores = np.empty((len(X), len(self.biases)))
        arrays = (self.features, self.signs, self.thresholds, self.weights)
        features, signs, thresholds, weights = map(make_readonly, arrays)
        for rows in make_slices(len(X), _ROWS_PER_CALL):
            columns = np.array(X[rows].T, np.float64, order="C")
            activations, sums = np.empty(len(X[rows])), np.zeros(scores[rows].T.shape)
            add_unit_outputs(columns, features, signs, thresholds, weights, activations, sums)
            scores[rows] = sums.T + self.biases
        return scores

    def check_state(self) -> None:
        """Raise NervuraError unless the loaded arrays are safe to pass to the kernel."""
        require_array("features", self.features, (None, None), "i")
        require_indices("features", self.features.ravel(), None, 0, self.n_features)
        require_array("signs", self.signs, self.features.shape)
        require_array("thresholds", self.thresholds, self.features.shape)
        require_array("biases", self.biases, (None,))
        require_array("weights", self.weights, (len(self.features), len(self.biases)))


def grow_rule_network(
    X: Floats,
    targets: Floats,
    n_units: int,
    rng: np.random.Generator,
    should_stop: Callable[[], bool],
) -> RuleNetwork:
    """Fit `targets`: one-hot classes, or one column of standardized numbers.

    Growth ends before `n_units` once `should_stop` returns True.
    """
    (n_rows, n_outputs), n_features = targets.shape, X.shape[1]
    cuts, bins, bin_counts = _bin_features(X)
    is_softmax = n_outputs > 1
    biases = np.log(targets.sum(axis=0) + 0.5) if is_softmax else targets.mean(axis=0)
    outputs = np.tile(special.softmax(biases) if is_softmax else biases, (n_rows, 1))
    buffers = np.empty(n_rows, np.int64), np.empty((n_rows, 2)), np.empty((256 + n_outputs, 2))
    state = GrowthState(bins, bin_counts, targets, outputs, is_softmax, _PENALTY, *buffers)
    conditions = np.zeros((n_units, _MAX_CONDITIONS, 3), np.int64)
    weights = np.zeros((n_units, n_outputs))
    sample_size, subset_size = count_sampled_cells(n_rows, n_features)
    for units in make_slices(n_units, _UNITS_PER_CALL):
        count = units.stop - units.start
        errors = np.abs(targets - outputs).sum(axis=0) + 1e-9
        grow_units(
            state,
            np.tile(rng.permutation(n_rows), 2),
            rng.integers(n_rows, size=count),
            sample_size,
            rng.choice(n_outputs, count, p=errors / errors.sum()),
            np.array([rng.permutation(n_features)[:subset_size] for _ in range(count)]),
            _LEARNING_RATE,
            conditions[units],
            weights[units],
        )
        if should_stop():
            conditions, weights = conditions[: units.stop], weights[: units.stop]
            break
    features, cut_indices, signs = conditions.transpose(2, 0, 1).copy()
    thresholds = np.where(signs, signs * cuts[features, cut_indices], -1.0)
    return RuleNetwork(n_features, features, signs.astype(float), thresholds, weights, biases)


def count_sampled_cells(n_rows: int, n_features: int) -> tuple[int, int]:
    """Return the numbers of rows and features that a unit's conditions are selected on.

    Half of each decorrelates the units. With few features, halving would hide most interactions.
    """
    subset_size = min(n_features, int(np.clip(n_features // 2, 8, _MAX_SAMPLE_FEATURES)))
    return min(_MAX_SAMPLE_ROWS, (n_rows + 1) // 2), subset_size


def _bin_features(X: Floats) -> tuple[Floats, Ints, Ints]:
    """Return each feature's cuts, which lie midway between values, its bins and their number."""
    cuts, bins = np.zeros((X.shape[1], _MAX_CUTS)), np.empty(X.shape[::-1], np.uint8)
    bin_counts = np.empty(X.shape[1], np.int64)
    for feature, values in enumerate(X.T):
        distinct, indices, counts = np.unique(values, return_inverse=True, return_counts=True)
        # Ties are capped, so that a frequent value does not use up the cuts of the others.
        ranks = np.cumsum(np.minimum(counts, 1 + len(values) // _MAX_CUTS))
        is_cut = np.diff(ranks * _MAX_CUTS // ranks[-1]) > 0
        cut_count = is_cut.sum()
        cuts[feature, :cut_count] = (distinct[:-1] / 2 + distinct[1:] / 2)[is_cut]
        bins[feature], bin_counts[feature] = np.append(0, is_cut.cumsum())[indices], cut_count + 1
    return cuts, bins, bin_counts
