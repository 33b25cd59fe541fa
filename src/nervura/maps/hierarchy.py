"""A tree of maps, with child maps under overloaded or poorly fitted units."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

import numpy as np
from sklearn.base import clone

from nervura.data.source import DataSource
from nervura.errors import NervuraError
from nervura.kernels.arrays import Floats, Ints, Rows, take_rows
from nervura.maps.base import BaseMap
from nervura.search.nearest import NearestPrototypes, find_nearest
from nervura.training.constraints import Constraints, Integer, Real, check_parameter
from nervura.training.context import FitArguments, FitContext
from nervura.training.prototypes import average_assigned_rows


@dataclass(eq=False, repr=False)
class HierarchicalSOM(BaseMap):
    """Tree of maps that adds resolution only where the data requires it.

    A unit with at least `min_rows` rows gets a child map of the same shape if it exceeds
    `crowding` or `tolerance`. A row descends through its winner at each level to a leaf, which is
    a unit without a child.

    Parameters
    ----------
    shape : tuple of int, default=(4, 4)
        The lattice shape of every map in the tree.
    random_state, n_jobs, verbose : optional
        As in `SOM`.
    lattice, toroid, neighborhood, metric, feature_weights, training, init : optional
        As in `SOM`.
    n_epochs, n_steps, radius : optional
        As in `SOM`.
    final_radius : float, default=0.5
        The final neighborhood radius, in cells.
    min_radius, decay, schedule, learning_rate, final_learning_rate : optional
        As in `SOM`.
    ease_in, conscience, shuffle : optional
        As in `SOM`.
    max_depth : int, default=3
        The maximum number of levels, including the root map.
    min_rows : int, default=50
        The minimum number of rows for a unit to get a child.
    crowding : float, default=3.0
        A unit gets a child if its hits exceed this multiple of the mean hits per unit.
    tolerance : float, default=0.25
        A unit gets a child if its rows' mean distance to it exceeds this fraction of all rows'
        mean distance to their centroid.

    Attributes
    ----------
    prototypes_ : ndarray of shape (n_units, n_features)
        The prototypes of the root map.
    children_ : dict of int to HierarchicalSOM
        The child maps, by unit.
    labels_ : ndarray of shape (n_rows,)
        The leaf of each training row.

    References
    ----------
    A. Rauber, D. Merkl and M. Dittenbach, "The growing hierarchical self-organizing map:
    exploratory analysis of high-dimensional data", IEEE Transactions on Neural Networks 13, 2002.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).normal(size=(2000, 2))
    >>> tree = HierarchicalSOM(max_depth=2, random_state=0).fit(X)
    >>> tree.paths(X).shape, len(tree.leaf_prototypes_) > 16
    ((2000, 2), True)
    """

    shape: Any = (4, 4)
    _: KW_ONLY
    final_radius: float = 0.5
    max_depth: int = 3
    min_rows: int = 50
    crowding: float = 3.0
    tolerance: float = 0.25

    _constraints: ClassVar[Constraints] = {
        "max_depth": Integer(1, 20),
        "min_rows": Integer(2),
        "crowding": Real(1),
        "tolerance": Real(0),
    }

    @property
    def leaf_paths_(self) -> list[tuple[int, ...]]:
        """The units from the root map to each leaf, in leaf order."""
        return [
            (unit, *subpath)
            for unit in range(len(self.prototypes_))
            for subpath in (self.children_[unit].leaf_paths_ if unit in self.children_ else [()])
        ]

    @property
    def leaf_prototypes_(self) -> Floats:
        """The prototype of each leaf, of shape (n_leaves, n_features)."""
        return np.vstack(
            [
                self.children_[unit].leaf_prototypes_ if unit in self.children_ else prototype
                for unit, prototype in enumerate(self.prototypes_)
            ]
        )

    def predict(self, X: Any) -> Ints:
        """Find each row's leaf.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The query rows.

        Returns
        -------
        ndarray of shape (n_rows,)
            The index into `leaf_prototypes_`, or -1 for a row with no values.
        """
        return self._find_leaves(self._validate_fitted_input(X)).units[:, 0]

    def paths(self, X: Any) -> Ints:
        """Find each row's winner at each level of the tree.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The query rows.

        Returns
        -------
        ndarray of shape (n_rows, max_depth)
            The unit indices, padded with -1 below the row's leaf.
        """
        leaves = self.predict(X)
        padded = [path + (-1,) * (self.max_depth - len(path)) for path in [*self.leaf_paths_, ()]]
        return np.asarray(np.array(padded)[leaves])

    def quantization_error(self, X: Any, sample_weight: Any = None) -> float:
        """Compute the mean distance from a row to its leaf.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The rows to evaluate. Rows with no values are excluded.
        sample_weight : array-like of shape (n_rows,), default=None
            Non-negative row weights. None weights all rows equally.

        Returns
        -------
        float
            The weighted mean distance.
        """
        result = self._find_leaves(self._validate_fitted_input(X))
        return average_assigned_rows(result.distances[:, 0], result, sample_weight)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Compute the negative quantization error, so that higher is better.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The rows to evaluate.
        y : None
            Ignored.
        sample_weight : array-like of shape (n_rows,), default=None
            Non-negative row weights. None weights all rows equally.

        Returns
        -------
        float
            The negative mean distance from a row to its leaf.
        """
        return -self.quantization_error(X, sample_weight)

    def check_state(self) -> None:
        """Raise NervuraError unless the loaded state is safe to pass to the kernels."""
        super().check_state()
        for unit, child in self.children_.items():
            check_parameter("A key of children_", unit, Integer(0, len(self.prototypes_) - 1))
            name = f"children_[{unit}]"
            if not isinstance(child, HierarchicalSOM):
                raise NervuraError(f"{name} is a {type(child).__name__}; expected HierarchicalSOM.")
            if child.prototypes_.shape != self.prototypes_.shape:
                raise NervuraError(
                    f"{name}.prototypes_ has shape {child.prototypes_.shape}; "
                    f"expected {self.prototypes_.shape}."
                )
            check_parameter(f"{name}.max_depth", child.max_depth, Integer(1, self.max_depth - 1))

    def _initialize(self, context: FitContext) -> int:
        self.children_: dict[int, HierarchicalSOM] = {}
        return super()._initialize(context)

    def _finalize(self, context: FitContext, stop_reason: str) -> None:
        super()._finalize(context, stop_reason)
        source = context.source
        if self.max_depth > 1:
            to_centroid = find_nearest(
                source.X, self.mean_[None], source.metric, n_jobs=self.n_jobs
            )
            spread = np.average(
                to_centroid.distances[source.row_indices, 0], weights=source.weights
            )
            self._grow_children(source, float(spread))
        self.labels_ = self._find_leaves(source.X).units[:, 0]

    def _grow_children(self, source: DataSource, root_spread: float) -> None:
        """Train the subtrees. `tolerance` is relative to `root_spread` at every level."""
        winners = self.labels_[source.row_indices]
        self.children_ = {
            unit: self._fit_child(unit, source.select_rows(winners == unit), root_spread)
            for unit in self._select_units_to_split(source, winners, root_spread).tolist()
        }

    def _select_units_to_split(self, source: DataSource, winners: Ints, root_spread: float) -> Ints:
        n_units, hits = len(self.prototypes_), self.hits_
        distances = self._find_nearest(source.X).distances[source.row_indices, 0]
        weights = 1 if source.weights is None else source.weights
        errors = np.bincount(winners, weights * distances, n_units)
        is_poorly_fitted = errors > self.tolerance * root_spread * hits
        is_crowded = (hits > self.crowding * hits.mean()) & (errors > 1e-9 * root_spread * hits)
        row_counts = np.bincount(winners, minlength=n_units)
        can_split = (row_counts >= self.min_rows) & (row_counts < len(winners))
        return np.flatnonzero(can_split & (is_poorly_fitted | is_crowded))

    def _fit_child(self, unit: int, source: DataSource, root_spread: float) -> HierarchicalSOM:
        X = source.X[source.row_indices]
        if source.has_missing_values:  # A column can be entirely missing in one unit's rows.
            is_empty_column = np.isnan(X).all(axis=0)
            X[:, is_empty_column] = self.prototypes_[unit, is_empty_column]
        init = self.init if isinstance(self.init, str) else "pca"
        parameters = self._get_map_parameters() | {"init": init, "shape": self.lattice_.shape}
        # Depth 1 keeps `fit` from growing children relative to the child's own spread.
        child: HierarchicalSOM = clone(self).set_params(**parameters, max_depth=1)
        child.fit(X, sample_weight=source.weights)
        child.max_depth = self.max_depth - 1
        if child.max_depth > 1:
            weights = np.ones(X.shape[0]) if source.weights is None else source.weights
            arguments = FitArguments(X, sample_weight=weights)
            child._grow_children(child._make_source(arguments, reset=False), root_spread)
        del child.labels_
        return child

    def _count_leaves(self) -> int:
        n_added = sum(child._count_leaves() - 1 for child in self.children_.values())
        return len(self.prototypes_) + n_added

    def _find_leaves(self, X: Rows) -> NearestPrototypes:
        """Return each row's leaf index, and its distance to that leaf."""
        if not self.children_:
            return self._find_nearest(X)
        X = np.ascontiguousarray(X) if isinstance(X, np.ndarray) else X
        units, distances = self._find_nearest(X)
        leaf_counts = np.ones(len(self.prototypes_), int)
        for unit, child in self.children_.items():
            leaf_counts[unit] = child._count_leaves()
        winners, leaves = units[:, 0], np.append(leaf_counts.cumsum() - leaf_counts, -1)[units]
        winning_units = np.flatnonzero(np.bincount(winners + 1)[1:]).tolist()
        for unit in self.children_.keys() & winning_units:
            rows = np.flatnonzero(winners == unit)
            child_leaves, distances[rows] = self.children_[unit]._find_leaves(take_rows(X, rows))
            leaves[rows] += child_leaves
        return NearestPrototypes(leaves, distances)
