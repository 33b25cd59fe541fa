"""Adaptive resonance theory networks: Fuzzy ART, ART1 and Fuzzy ARTMAP."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from sklearn.utils.validation import check_is_fitted

from nervura.checks import require_array
from nervura.competitive.art_base import ARTClusterer, ARTEstimator
from nervura.data.source import DataSource
from nervura.errors import NervuraError
from nervura.kernels.arrays import Floats, Ints, Rows, to_dense
from nervura.training.classifier import TrainableClassifierMixin
from nervura.training.constraints import RATE, Boolean, Constraints
from nervura.training.context import FitContext


@dataclass(eq=False, repr=False, kw_only=True)
class FuzzyART(ARTClusterer):
    """One-pass clustering in which each category is a box that expands to contain its rows.

    The number of clusters follows from `vigilance`. A box never shrinks, and the result depends on
    the order of the rows. Min-max scaling and complement coding are applied internally.

    Parameters
    ----------
    vigilance : float, default=0.75
        The match threshold, in [0, 1]. The mean side of a box, relative to the feature ranges, is
        at most `1 - vigilance`.
    random_state : int, RandomState instance or None, default=None
        The seed. One seed gives one result for any `n_jobs`.
    n_jobs : int or None, default=-1
        The number of threads. -1 uses all cores, and None uses one.
    verbose : bool, default=False
        Whether `fit` shows a progress bar.
    alpha : float, default=0.001
        The choice parameter. Larger values favor smaller boxes.
    max_categories : int, default=10000
        The maximum number of categories. Once it is reached, rows that match no category are not
        learned, and a warning is issued.
    n_epochs : int, default=None
        The number of passes over the rows. None makes one pass, unless `n_steps` is given.
    n_steps : int, default=None
        The number of rows to present, as an alternative to `n_epochs`.
    shuffle : bool, default=False
        Whether each epoch presents the rows in a new random order.
    learning_rate : float, default=1.0
        The learning rate, in (0, 1]. At 1, one update expands a box to contain the row.

    Attributes
    ----------
    templates_ : ndarray of shape (n_categories, 2 * n_features)
        The weight vector of each category, scaled and complement coded.
    bounds_ : ndarray of shape (2, n_features)
        The minimum and the maximum of each feature, which are scaled to 0 and 1.
    labels_ : ndarray of shape (n_rows,)
        The final model's prediction for each training row.
    history_ : list of dict
        One record per epoch or per interval of steps.
    n_iter_ : int
        The number of completed steps.
    stop_reason_ : str
        Why training ended, or "interrupted" if it has not.

    References
    ----------
    G. A. Carpenter, S. Grossberg and D. B. Rosen, "Fuzzy ART: fast stable learning and
    categorization of analog patterns by an adaptive resonance system", Neural Networks 4(6), 1991.

    Examples
    --------
    >>> FuzzyART(0.8).fit_predict([[0], [1], [9], [10], [2]])
    array([0, 0, 1, 1, 0])
    """

    learning_rate: float = 1.0

    _constraints: ClassVar[Constraints] = {"learning_rate": RATE}


@dataclass(eq=False, repr=False, kw_only=True)
class ART1(ARTClusterer):
    """One-pass clustering of binary rows. A template is the bitwise AND of its category's rows.

    Parameters
    ----------
    vigilance : float, default=0.75
        The minimum fraction of an encoded row's ones that a template must contain to resonate.
    random_state : int, RandomState instance or None, default=None
        The seed. One seed gives one result for any `n_jobs`.
    n_jobs : int or None, default=-1
        The number of threads. -1 uses all cores, and None uses one.
    verbose : bool, default=False
        Whether `fit` shows a progress bar.
    alpha : float, default=1.0
        The choice parameter, which is `L - 1` in the notation of the reference.
    max_categories : int, default=10000
        The maximum number of categories. Once it is reached, rows that match no category are not
        learned, and a warning is issued.
    n_epochs : int, default=None
        The number of passes over the rows. None makes one pass, unless `n_steps` is given.
    n_steps : int, default=None
        The number of rows to present, as an alternative to `n_epochs`.
    shuffle : bool, default=False
        Whether each epoch presents the rows in a new random order.
    complement : bool, default=True
        Whether to apply complement coding, so that shared zeros count as shared ones do. False
        gives the original network.

    Attributes
    ----------
    templates_ : ndarray of shape (n_categories, 2 * n_features) or (n_categories, n_features)
        The binary templates. The second shape applies if `complement` is False.
    labels_ : ndarray of shape (n_rows,)
        The final model's prediction for each training row.
    history_ : list of dict
        One record per epoch or per interval of steps.
    n_iter_ : int
        The number of completed steps.
    stop_reason_ : str
        Why training ended, or "interrupted" if it has not.

    References
    ----------
    G. A. Carpenter and S. Grossberg, "A massively parallel architecture for a self-organizing
    neural pattern recognition machine", Computer Vision, Graphics, and Image Processing 37, 1987.

    Examples
    --------
    >>> ART1(0.6, complement=False).fit_predict([[1, 1, 0, 0], [0, 0, 1, 1], [1, 1, 1, 0]])
    array([0, 1, 0])
    """

    alpha: float = 1.0
    complement: bool = True

    _constraints: ClassVar[Constraints] = {"complement": Boolean()}

    @property
    def boxes_(self) -> Floats:
        """Each category's lower and upper corner. Without `complement`, the upper is all ones."""
        if self.complement:
            return super().boxes_
        return np.stack([self.prototypes_, np.ones_like(self.prototypes_)], axis=1)

    @property
    def prototypes_(self) -> Floats:
        """The templates without their complements: shape (n_categories, n_features)."""
        check_is_fitted(self)
        return self.templates_[:, : self.n_features_in_]

    def _validate_input(self, X: Any, *, reset: bool) -> tuple[Rows, bool]:
        X, has_missing_values = super()._validate_input(X, reset=reset)
        values = X if isinstance(X, np.ndarray) else X.data
        if len(invalid_values := values[(values != 0) & (values != 1)]):
            raise NervuraError(
                f"ART1 accepts only 0 and 1, but X contains {invalid_values[0]:g}. Binarize X, or "
                "use FuzzyART."
            )
        return X, has_missing_values

    def _compute_bounds(self, source: DataSource) -> Floats:
        return np.outer([0.0, 1.0], np.ones(source.X.shape[1]))

    def _encode_rows(self, X: Rows) -> Floats:
        return super()._encode_rows(X) if self.complement else to_dense(X).astype(np.float64)

    def _compute_norms(self, encoded_rows: Floats) -> Floats:
        return np.asarray(encoded_rows.sum(axis=1))


@dataclass(eq=False, repr=False, kw_only=True)
class ARTMAP(TrainableClassifierMixin, ARTEstimator):
    """One-pass classifier: Fuzzy ART with a class label on each category.

    If the resonating category has the wrong class, match tracking raises the vigilance until a
    category of the right class resonates or a new one is created. Noisy labels therefore produce
    many categories. `partial_fit` can add classes.

    Parameters
    ----------
    vigilance : float, default=0.75
        The baseline match threshold, in [0, 1]. Higher values give more and smaller boxes.
    random_state : int, RandomState instance or None, default=None
        The seed. One seed gives one result for any `n_jobs`.
    n_jobs : int or None, default=-1
        The number of threads. -1 uses all cores, and None uses one.
    verbose : bool, default=False
        Whether `fit` shows a progress bar.
    alpha : float, default=0.001
        The choice parameter. Larger values favor smaller boxes.
    max_categories : int, default=10000
        The maximum number of categories. Once it is reached, rows that match no category are not
        learned, and a warning is issued.
    n_epochs : int, default=None
        The number of passes over the rows. None makes one pass, unless `n_steps` is given.
    n_steps : int, default=None
        The number of rows to present, as an alternative to `n_epochs`.
    shuffle : bool, default=False
        Whether each epoch presents the rows in a new random order.
    learning_rate : float, default=1.0
        The learning rate, in (0, 1]. At 1, one update expands a box to contain the row.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted class labels.
    prototype_labels_ : ndarray of shape (n_categories,)
        The class label of each category.
    templates_ : ndarray of shape (n_categories, 2 * n_features)
        The weight vector of each category, scaled and complement coded.
    bounds_ : ndarray of shape (2, n_features)
        The minimum and the maximum of each feature, which are scaled to 0 and 1.
    history_ : list of dict
        One record per epoch or per interval of steps.
    n_iter_ : int
        The number of completed steps.
    stop_reason_ : str
        Why training ended, or "interrupted" if it has not.

    References
    ----------
    G. A. Carpenter, S. Grossberg, N. Markuzon, J. H. Reynolds and D. B. Rosen, "Fuzzy ARTMAP: a
    neural network architecture for incremental supervised learning of analog multidimensional
    maps", IEEE Transactions on Neural Networks 3(5), 1992.

    Examples
    --------
    >>> ARTMAP().fit([[0], [1], [8], [9]], list("aabb")).predict([[2], [7]]).tolist()
    ['a', 'b']
    """

    learning_rate: float = 1.0

    _constraints: ClassVar[Constraints] = {"learning_rate": RATE}

    def predict(self, X: Any) -> Any:
        """Predict the class of each row from the category with the highest choice value.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The rows. Values outside `bounds_` are clipped.

        Returns
        -------
        ndarray of shape (n_rows,)
            The class labels.
        """
        categories = self._find_categories(self._validate_fitted_input(X))
        return self.prototype_labels_[categories]

    def check_state(self) -> None:
        """Raise NervuraError unless the loaded state is safe to pass to the kernels."""
        super().check_state()
        require_array(
            "prototype_labels_", self._get_category_classes(), (len(self.templates_),), "i"
        )

    def _initialize(self, context: FitContext) -> int:
        self.prototype_labels_: Any = self.classes_[:0]
        return super()._initialize(context)

    def _get_category_classes(self) -> Ints:
        return np.asarray(np.searchsorted(self.classes_, self.prototype_labels_))

    def _set_category_classes(self, class_indices: Ints) -> None:
        self.prototype_labels_ = self.classes_[class_indices]
