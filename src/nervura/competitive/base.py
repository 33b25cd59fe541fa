"""Base classes of the unsupervised competitive estimators."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.utils.validation import check_is_fitted

from nervura.checks import require_array, require_indices
from nervura.competitive.state import check_feature_statistics
from nervura.data.remote import gather_by_unit
from nervura.kernels.arrays import Floats, Ints
from nervura.search.metrics import METRICS, Metric
from nervura.training.constraints import Constraints, Options
from nervura.training.context import FitContext
from nervura.training.prototypes import PrototypeEstimator
from nervura.training.schedules import compute_decay


@dataclass(eq=False, repr=False, kw_only=True)
class Quantizer(PrototypeEstimator):
    """A vector quantizer, which represents each row by its nearest prototype.

    A subclass sets `prototypes_`, `mean_` and `deviations_` in `_initialize`.
    """

    metric: str = "euclidean"

    _constraints: ClassVar[Constraints] = {"metric": Options(*METRICS)}
    _supports_remote_predict = True

    def predict(self, X: Any) -> Ints:
        """Assign each row to its nearest prototype.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The rows.

        Returns
        -------
        ndarray of shape (n_rows,)
            The index of each row's winner, or -1 for a row whose values are all missing.
        """
        return self.nearest(X).units[:, 0]

    def fit_predict(self, X: Any, y: Any = None, sample_weight: Any = None) -> Ints:
        """Train a new model, and assign each training row to its nearest prototype.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The rows.
        y : None
            Ignored.
        sample_weight : array-like of shape (n_rows,), default=None
            Non-negative row weights. None weights all rows equally.

        Returns
        -------
        ndarray of shape (n_rows,)
            The value of `labels_`.
        """
        return self.fit(X, y, sample_weight).labels_

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Compute the negated quantization error, so that higher is better.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The rows.
        y : None
            Ignored.
        sample_weight : array-like of shape (n_rows,), default=None
            Non-negative row weights. None weights all rows equally.

        Returns
        -------
        float
            The negated mean distance from a row to its winner.
        """
        return -self.quantization_error(X, sample_weight)

    def check_state(self) -> None:
        """Raise NervuraError unless the loaded state is safe to pass to the kernels."""
        super().check_state()
        check_feature_statistics(self)

    @property
    def _metric(self) -> Metric:
        return Metric(self.metric)

    def _finalize(self, context: FitContext, stop_reason: str) -> None:
        self.labels_ = self._find_nearest(context.source.X).units[:, 0]

    def _compute_schedule(self, initial: float, final: float, steps: Ints) -> Floats:
        """Return a value that decays exponentially over the planned steps, then stays constant."""
        progress = (steps + 1) / (self.n_planned_ or 1)
        return compute_decay("exponential", initial, min(initial, final), progress)


class GraphQuantizer(Quantizer):
    """A quantizer whose units are the vertices of an undirected graph, stored in `edges_`."""

    edges_: Ints

    @property
    def graph_(self) -> Any:
        """The symmetric adjacency matrix, as a sparse array of shape (n_units, n_units)."""
        check_is_fitted(self)
        directed_edges = np.vstack([self.edges_, self.edges_[:, ::-1]])
        shape = (len(self.prototypes_),) * 2
        return sparse.csr_array((np.ones(len(directed_edges)), tuple(directed_edges.T)), shape)

    @property
    def unit_components_(self) -> Ints:
        """The index of each unit's connected component, as an array of shape (n_units,)."""
        return np.asarray(connected_components(self.graph_, directed=False)[1])

    def predict_component(self, X: Any) -> Any:
        """Assign each row to the connected component of its winner.

        Unlike the cells of single prototypes, these clusters need not be convex.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The rows.

        Returns
        -------
        ndarray of shape (n_rows,)
            The component indices, or -1 for a row whose values are all missing.
        """
        winners = self.predict(X)
        return gather_by_unit(np.append(self.unit_components_, -1), winners)

    def check_state(self) -> None:
        """Raise NervuraError unless the loaded state is safe to pass to the kernels."""
        super().check_state()
        require_array("edges_", self.edges_, (None, 2), "i")
        require_indices("edges_", self.edges_.ravel(), None, 0, len(self.prototypes_))
