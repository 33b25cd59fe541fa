"""The base class of linear classifiers."""

from typing import Any

import numpy as np

from nervura.checks import require_array
from nervura.kernels.arrays import Floats, Ints, Rows
from nervura.kernels.projection import project_rows
from nervura.perceptrons.classifier import ScoreClassifier


class LinearClassifier(ScoreClassifier):
    """A classifier whose scores are `X @ coef_.T + intercept_`."""

    coef_: Floats
    intercept_: Floats

    def _compute_raw_scores(self, X: Rows) -> Floats:
        return project_rows(X, self.coef_, self.n_jobs, offsets=self.intercept_)

    @property
    def _weights_shape(self) -> tuple[int, int]:
        """The shape of a weight matrix that has the biases in its last column."""
        return self._n_outputs, self.n_features_in_ + 1

    def _set_coefficients(self, weights: Floats) -> None:
        self.coef_, self.intercept_ = weights[:, :-1].copy(), weights[:, -1].copy()

    def _make_initial_weights(self, init: Any, max_magnitude: float) -> Floats:
        """Return `init` as a weight matrix, or uniform random weights if it is None."""
        if init is None:
            rng = np.random.default_rng(self.seed_)
            return rng.uniform(-max_magnitude, max_magnitude, self._weights_shape)
        weights = np.array(init, np.float64, ndmin=2)
        require_array("init", weights, self._weights_shape)
        return weights

    def _pad_outputs(self, values: Floats, class_indices: Ints) -> Floats:
        """Move each output's row of `values` to `class_indices`, with zeros for new classes."""
        if len(class_indices) == 2 and len(values) == 1:
            values = np.concatenate([-values, values])
        padded = np.zeros((len(self.classes_), *values.shape[1:]), values.dtype)
        padded[class_indices] = values
        return padded if len(padded) != 2 else padded[1:] - padded[:1]

    def check_state(self) -> None:
        """Raise NervuraError unless the loaded state is safe to pass to the kernels."""
        super().check_state()
        require_array("coef_", self.coef_, (self._n_outputs, self.n_features_in_))
        require_array("intercept_", self.intercept_, (self._n_outputs,))
