"""The blend of networks that a predictor saves."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from nervura.checks import require_array, require_indices, require_instance
from nervura.errors import NervuraError
from nervura.kernels.arrays import Floats
from nervura.kernels.threads import CHUNK_SIZE, limit_blas_threads, make_slices, map_parallel
from nervura.perceptrons.ensemble_network import EnsembleNetwork
from nervura.perceptrons.rule_network import RuleNetwork
from nervura.tabular.prediction.fold_features import FoldEncoder
from nervura.training.base import TrainableEstimator
from nervura.training.constraints import Integer, Real, check_parameter

MIN_PROBABILITY = 1e-300
ABSENT_CLASS_PROBABILITY = 1e-3
"""A class that a fold's training rows lack counts as rare, not as impossible."""
MAX_LOG_SCORE = 6.0
"""In standard deviations of the logarithm. It bounds an error before that is exponentiated."""


@dataclass(frozen=True)
class EstimatorNetwork:
    """A classifier of class indices, or a regressor, with the interface of the other networks."""

    estimator: Any
    n_outputs: int

    @property
    def n_features(self) -> int:
        """The number of inputs."""
        return int(self.estimator.n_features_in_)

    def compute_scores(self, X: Floats) -> Floats:
        """Return the log probabilities or the predictions, of shape (n_rows, n_outputs)."""
        if self.n_outputs == 1:
            return np.asarray(self.estimator.predict(X)).reshape(len(X), 1)
        probabilities = np.full((len(X), self.n_outputs), ABSENT_CLASS_PROBABILITY)
        probabilities[:, self.estimator.classes_] = self.estimator.predict_proba(X)
        return np.asarray(np.log(np.maximum(probabilities, MIN_PROBABILITY)))

    def check_state(self) -> None:
        """Raise NervuraError if the loaded fields are inconsistent."""
        require_instance("estimator", self.estimator, TrainableEstimator)
        check_parameter("n_outputs", self.n_outputs, Integer(1))
        if self.n_outputs > 1:
            require_indices("classes_", self.estimator.classes_, None, 0, self.n_outputs)


type Network = EnsembleNetwork | RuleNetwork | EstimatorNetwork


@dataclass(frozen=True)
class TargetScale:
    """The scale that a network predicts on. The defaults change nothing, as classes need."""

    mean: float = 0.0
    standard_deviation: float = 1.0
    linear_width: float = 0.0  # If positive, values are first mapped to `asinh(y / linear_width)`.

    def scale_values(self, values: Floats) -> Floats:
        """Convert from the target's units."""
        values = np.arcsinh(values / self.linear_width) if self.linear_width else values
        return (values - self.mean) / self.standard_deviation

    def unscale_values(self, scores: Floats) -> Floats:
        """Convert to the target's units."""
        if not self.linear_width:
            return scores * self.standard_deviation + self.mean
        logs = scores.clip(-MAX_LOG_SCORE, MAX_LOG_SCORE) * self.standard_deviation + self.mean
        return np.asarray(np.sinh(logs) * self.linear_width)

    def check_state(self) -> None:
        """Raise NervuraError if a loaded field is not a finite number."""
        for name, value in vars(self).items():
            check_parameter(name, value, Real(-1e300, 1e300))


@dataclass(frozen=True)
class Member:
    """A network that reads the leading units of an embedding."""

    network: Network
    scale: TargetScale

    def compute_scores(self, units: Floats) -> Floats:
        """Return logits, or predictions in the target's units."""
        if not len(units):
            return np.empty((0, self.network.n_outputs))
        X = np.ascontiguousarray(units[:, : self.network.n_features])
        return self.scale.unscale_values(self.network.compute_scores(X))


@dataclass(frozen=True)
class FoldModel:
    """The networks of one fold, whose weighted scores are summed."""

    encoder: FoldEncoder
    members: list[Member]
    weights: Floats
    biases: Floats  # One for each output.

    def compute_scores(self, encoded: Floats) -> Floats:
        """Return logits or predictions for the output of `FeaturePipeline`."""
        units, scores = self.encoder.transform(encoded), np.tile(self.biases, (len(encoded), 1))
        for member, weight in zip(self.members, self.weights, strict=True):
            scores += weight * member.compute_scores(units)
        return scores

    def check_arrays(self, feature_count: int, output_count: int) -> None:
        """Raise NervuraError unless the loaded fields suit these numbers of inputs and outputs."""
        require_instance("encoder", self.encoder, FoldEncoder)
        self.encoder.check_arrays(feature_count)
        require_array("weights", self.weights, (len(self.members),))
        require_array("biases", self.biases, (output_count,))
        unit_count = len(self.encoder.embedding.inputs)
        for member in self.members:
            network = member.network
            require_instance("scale", member.scale, TargetScale)
            require_instance("network", network, EnsembleNetwork, RuleNetwork, EstimatorNetwork)
            check_parameter("n_features", network.n_features, Integer(1, unit_count))
            check_parameter("n_outputs", network.n_outputs, Integer(output_count, output_count))


@dataclass(frozen=True)
class Ensemble:
    """The mean of the scores of several fold models."""

    folds: list[FoldModel]
    bounds: tuple[float, float]  # A predicted number is clipped to them. They may be infinite.

    def compute_outputs(self, encoded: Floats) -> Floats:
        """Return a column of probabilities for each class, or one column of predictions."""
        width = max(encoded.shape[1], len(self.folds[0].encoder.embedding.inputs))

        def compute_scores(rows: slice) -> Floats:
            return np.mean([fold.compute_scores(encoded[rows]) for fold in self.folds], axis=0)

        with limit_blas_threads():
            chunks = map_parallel(
                compute_scores, make_slices(len(encoded), CHUNK_SIZE // width), -1
            )
        scores = np.concatenate([np.empty((0, len(self.folds[0].biases))), *chunks])
        return convert_scores(scores, self.bounds)

    def select_fold(self, index: int) -> Ensemble:
        """Return the ensemble of one fold's model."""
        return Ensemble([self.folds[index]], self.bounds)

    def check_arrays(self, feature_count: int, output_count: int) -> None:
        """Raise NervuraError unless the loaded fields suit these numbers of inputs and outputs."""
        low, high = self.bounds
        if not self.folds or not float(low) <= float(high):
            raise NervuraError("An ensemble needs at least one fold, and bounds in rising order.")
        for fold in self.folds:
            require_instance("An item of folds", fold, FoldModel)
            fold.check_arrays(feature_count, output_count)


def convert_scores(scores: Floats, bounds: tuple[float, float]) -> Floats:
    """Convert logits to probabilities, or clip a single column of predictions to `bounds`."""
    return special.softmax(scores, axis=1) if scores.shape[1] > 1 else scores.clip(*bounds)
