"""Kohonen's self-organizing map."""

from typing import Any, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from nervura.data.remote import gather_by_unit
from nervura.kernels.arrays import Ints
from nervura.maps.base import BaseMap


class SOM(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseMap):
    """Self-organizing map: a lattice of prototypes on which similar rows are close together.

    Each row moves its nearest prototype (the winner) and the winner's lattice neighbors towards
    itself. Scale the features first, because the distance sums over them. Rows can be sparse, or
    contain NaN for missing values.

    `partial_fit` always trains online. Its first call chooses the shape and the initial
    prototypes, so pass many rows to it, or set `shape`. The schedule continues across calls for
    `n_steps` rows. After that, or after `fit`, the final radius and learning rate apply.

    Parameters
    ----------
    shape : tuple of int, default=None
        `(rows, columns)` for a sheet, `(units,)` for a chain, or `(layers, rows, columns)`. None
        uses about `5 * sqrt(n_rows)` units, at most 2,500.
    random_state : int, RandomState instance or None, default=None
        The seed. One seed gives one map for any `n_jobs`.
    n_jobs : int or None, default=-1
        The number of threads. -1 uses all cores, and None uses one.
    verbose : bool, default=False
        Whether `fit` shows a progress bar.
    lattice : {"hexagonal", "rectangular"}, default="hexagonal"
        The cell shape.
    toroid : bool, default=False
        Whether opposite edges are adjacent. A toroidal chain is a ring.
    neighborhood : str, default="gaussian"
        The neighborhood function: "gaussian", "bubble", "cut_gaussian", "epanechnikov" or, in
        online training only, "mexican_hat".
    metric : {"euclidean", "manhattan", "cosine"}, default="euclidean"
        The distance between a row and a prototype. Under "cosine", prototypes have unit norm.
    feature_weights : array-like of shape (n_features,), default=None
        The weight of each feature's term in the distance. A feature of weight 0 is learned but
        does not affect the winner.
    training : {"batch", "online"}, default="batch"
        Whether to update the prototypes once per epoch or once per row.
    init : {"pca", "sample", "random", "equal"} or array-like, default="pca"
        The initial prototypes: a grid on the principal axes, randomly drawn rows, the mean plus
        small random values, the mean itself, or an array of shape (n_units, n_features) or
        (*shape, n_features).
    n_epochs : int, default=None
        The number of full passes over the rows. None uses the automatic schedule.
    n_steps : int, default=None
        Online only: the number of rows to train on, as an alternative to `n_epochs`. If both are
        None, it is `max(n_rows, 200 * n_units)`.
    radius : float, default=None
        The initial neighborhood radius, in cells. None derives it from the shape.
    final_radius : float, default=1.0
        The final radius. A smaller one lowers the quantization error and raises the topographic
        error.
    min_radius : float, default=None
        Training stops when the radius falls below this value.
    decay : {"exponential", "linear", "inverse_time"}, default="exponential"
        The curve along which the radius and the learning rate decrease.
    schedule : {"two_stage", "lecture", "one_stage"}, default="two_stage"
        Online only: ordering followed by refinement, the same stages at textbook rates, or
        ordering alone.
    learning_rate : float, default=None
        Online only: the initial learning rate. None uses the schedule's.
    final_learning_rate : float, default=None
        Online only: the final learning rate. None uses the schedule's.
    ease_in : {"blend", "noise"}, default=None
        Online only, for `init="equal"`: during ordering, blend the rows with their mean, or add
        noise to them.
    conscience : float, default=0.0
        Online only: the penalty on units that win frequently. 1 equalizes the win frequencies if
        `final_radius` is below 0.5. A larger radius leaves some units between clusters.
    shuffle : bool, default=True
        Online only: whether to shuffle the rows in each epoch.

    Attributes
    ----------
    prototypes_ : ndarray of shape (n_units, n_features)
        The prototypes. The unit index is `row * columns + column`.
    labels_ : ndarray of shape (n_rows,)
        The winner of each training row.
    hits_ : ndarray of shape (n_units,)
        The total weight of the training rows that each unit wins.
    lattice_ : Lattice
        The geometry of the units.
    history_ : list of dict
        The radius and the quantization error per epoch, or per interval of steps.
    n_iter_ : int
        The number of completed epochs in batch training, or of rows in online training.
    stop_reason_ : str
        Why training ended, or "interrupted" if it has not.
    n_features_in_ : int
        The number of features seen in training.
    feature_names_in_ : ndarray of shape (n_features,)
        The feature names, if the training data had string column names.

    References
    ----------
    T. Kohonen, "Self-organized formation of topologically correct feature maps", Biological
    Cybernetics 43, 1982.

    T. Kohonen, "Self-Organizing Maps", 3rd edition, Springer, 2001.

    D. DeSieno, "Adding a conscience to competitive learning", IEEE International Conference on
    Neural Networks, 1988.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.linspace(0, 1, 100)[:, None]
    >>> som = SOM((5,), random_state=0).fit(X)
    >>> som.predict([[0.0], [0.5], [1.0], [np.nan]])
    array([ 0,  2,  4, -1])
    """

    unit_labels_: list[list[str]]

    _supports_partial_fit = True
    _supports_remote_predict = True

    @classmethod
    def from_prototypes(cls, prototypes: Any, shape: Any = None, **settings: Any) -> Self:
        """Create a fitted map from existing prototypes.

        Parameters
        ----------
        prototypes : array-like of shape (*shape, n_features) or (n_units, n_features)
            The prototypes.
        shape : tuple of int, default=None
            The lattice shape. None uses all axes of `prototypes` except the last.
        **settings : dict
            Other parameters of `SOM`.

        Returns
        -------
        SOM
            A map without `labels_` and `hits_`.
        """
        init = np.array(prototypes, np.float64)
        settings["n_epochs"] = 0
        som = cls(shape, init=init, **settings).fit(init.reshape(-1, init.shape[-1]))
        del som.labels_, som.hits_
        return som

    def predict(self, X: Any) -> Ints:
        """Find each row's winner.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The query rows.

        Returns
        -------
        ndarray of shape (n_rows,)
            The index of the nearest unit, or -1 for a row with no values.
        """
        return self.nearest(X).units[:, 0]

    def fit_predict(self, X: Any, y: Any = None, sample_weight: Any = None) -> Ints:
        """Train the map, and return the winners of the training rows.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The training rows.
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

    def transform(self, X: Any) -> Any:
        """Map each row to the lattice position of its winner.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The query rows.

        Returns
        -------
        ndarray of shape (n_rows, len(shape))
            The coordinates x, y and z, as far as the lattice has them. A row with no values gets
            NaN.
        """
        winners, positions = self.predict(X), self.lattice_.positions
        return gather_by_unit(np.vstack([positions, np.nan * positions[:1]]), winners)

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
            The negative mean distance from a row to its winner.
        """
        return -self.quantization_error(X, sample_weight)

    @property
    def _supports_remote_fit(self) -> bool:
        return not self._uses_online_rule(incremental=False)

    @property
    def _n_features_out(self) -> int:
        return len(self.lattice_.shape)
