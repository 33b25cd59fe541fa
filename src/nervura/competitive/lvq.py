"""Learning vector quantization: LVQ1, OLVQ1, LVQ2.1 and LVQ3."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import clone

from nervura.checks import require_array
from nervura.competitive.lvq_kernels import (
    LVQ1,
    OLVQ1,
    RULES,
    MapNeighborhood,
    RuleState,
    run_lvq_steps,
)
from nervura.competitive.prototype_classifier import LABELED_INIT_CONSTRAINT, PrototypeClassifier
from nervura.competitive.state import compute_feature_statistics, prepare_kernel_inputs
from nervura.data.source import DataSource
from nervura.errors import NervuraError
from nervura.kernels.arrays import Floats, Ints
from nervura.lattices import Lattice
from nervura.lattices.neighborhood_tables import build_distance_table, tabulate_neighborhood
from nervura.search.online import OnlineKernelState, extract_prototypes
from nervura.training.batches import OnlineBatch
from nervura.training.constraints import (
    Constraints,
    Integer,
    Options,
    Real,
    Satisfies,
    check_parameter,
)
from nervura.training.context import FitContext
from nervura.training.prototypes import STEPS_PER_UNIT
from nervura.training.schedules import MIN_STREAMING_RATE
from nervura.training.trainers import ONLINE_CONSTRAINTS, OnlineTrainer, Trainer, plan_steps


def _is_estimator(value: object) -> bool:
    return hasattr(value, "fit")


@dataclass(eq=False, repr=False)
class LVQ(PrototypeClassifier):
    """Nearest-prototype classifier trained by Kohonen's learning vector quantization rules.

    A prototype moves towards rows of its own class, and away from rows of other classes. LVQ is
    fast and supports missing values. `GLVQ` is usually more accurate.

    Parameters
    ----------
    rule : {"lvq1", "olvq1", "lvq2.1", "lvq3"}, default="olvq1"
        "lvq1" updates the winner. "olvq1" also adapts a learning rate per prototype. "lvq2.1"
        updates the two nearest prototypes, if exactly one has the row's class and the row is inside
        `window`. "lvq3" additionally moves both towards the row if both have its class.
    random_state : int, RandomState instance or None, default=None
        The seed. One seed gives one result for any `n_jobs`.
    n_jobs : int or None, default=-1
        The number of threads. -1 uses all cores, and None uses one.
    verbose : bool, default=False
        Whether `fit` shows a progress bar.
    metric : {"euclidean", "manhattan", "cosine"}, default="euclidean"
        The distance between a row and a prototype.
    prototypes_per_class : int, default=None
        The number of prototypes of each class. None uses 0.8 times the square root of the class's
        row count, at most 50.
    init : {"k-means", "sample"}, tuple or SOMClassifier, default="k-means"
        The initial prototypes: k-means centroids or random rows of each class, a
        `(prototypes, labels)` pair, or the units of a map. An unfitted map is cloned and fitted.
    learning_rate : float, default=None
        The initial learning rate, in (0, 0.999]. It decays linearly to zero, except in OLVQ1. None
        uses 0.3 for OLVQ1, and otherwise 0.03.
    window : float, default=0.15
        A row is inside the window if its two nearest distances satisfy
        `d1 / d2 > (1 - window) / (1 + window)`. LVQ_PAK compares squared distances, so its 0.3
        equals 0.1535 here.
    epsilon : float, default=0.1
        LVQ3's factor on the learning rate when both prototypes have the row's class.
    radius : float, default=0.0
        Units within this lattice distance of the winner get the winner's update. It requires a map
        as `init`, and the rule "lvq1" or "olvq1".
    target_error : float, default=None
        Training stops after an epoch whose misclassification rate is at most this value.
    n_epochs : int, default=None
        The number of passes over the rows. By default, training makes one pass and at least 200
        steps per prototype.
    n_steps : int, default=None
        The number of rows to present, as an alternative to `n_epochs`.
    shuffle : bool, default=True
        Whether each epoch presents the rows in a new random order.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted class labels.
    prototypes_ : ndarray of shape (n_units, n_features)
        The prototype vectors.
    prototype_labels_ : ndarray of shape (n_units,)
        The class label of each prototype.
    majority_class_ : ndarray of shape (1,)
        The most frequent class in the first training rows.
    mean_ : ndarray of shape (n_features,)
        The feature means of the first training rows.
    deviations_ : ndarray of shape (n_features,)
        The feature standard deviations of the first training rows.
    lattice_ : Lattice or None
        The lattice of the map in `init`, if there is one.
    rates_ : ndarray of shape (n_units,)
        OLVQ1's learning rate for each prototype.
    history_ : list of dict
        One record per epoch or per interval of steps.
    n_iter_ : int
        The number of completed steps.
    stop_reason_ : str
        Why training ended, or "interrupted" if it has not.

    References
    ----------
    T. Kohonen, "Self-Organizing Maps", third edition, Springer, 2001, chapter 6.

    Examples
    --------
    >>> model = LVQ(prototypes_per_class=1, random_state=0).fit([[0], [1], [8], [9]], list("aabb"))
    >>> model.predict([[2], [7]]).tolist()
    ['a', 'b']
    """

    rule: str = "olvq1"
    _: KW_ONLY
    learning_rate: float | None = None
    window: float = 0.15
    epsilon: float = 0.1
    radius: float = 0.0
    target_error: float | None = None
    n_epochs: int | None = None
    n_steps: int | None = None
    shuffle: bool = True

    _constraints: ClassVar[Constraints] = {
        "rule": Options(*RULES),
        "init": LABELED_INIT_CONSTRAINT | Satisfies(_is_estimator, "a SOMClassifier"),
        "learning_rate": Real(1e-12, 0.999) | None,
        "window": Real(0, 1),
        "epsilon": Real(0, 1),
        "radius": Real(0),
        "target_error": Real(0, 1) | None,
        **ONLINE_CONSTRAINTS,
    }

    @classmethod
    def from_prototypes(cls, prototypes: Any, labels: Any, **settings: Any) -> Self:
        """Create a fitted classifier from given prototypes, without training.

        Parameters
        ----------
        prototypes : array-like of shape (n_units, n_features)
            The prototype vectors.
        labels : array-like of shape (n_units,)
            The class label of each prototype.
        **settings : dict
            Other constructor parameters, such as `metric`.

        Returns
        -------
        LVQ
            The fitted classifier.
        """
        settings["n_epochs"] = 0
        return cls(init=(prototypes, labels), **settings).fit(prototypes, labels)

    def check_state(self) -> None:
        """Raise NervuraError unless the loaded state is safe to pass to the kernels."""
        super().check_state()
        require_array("rates_", self.rates_, (len(self.prototypes_),))
        if self.lattice_ is not None:
            check_parameter(
                "lattice_.n_units", self.lattice_.n_units, Integer(1, len(self.prototypes_))
            )

    def _check_parameter_combinations(self) -> None:
        if self.radius and not (_is_estimator(self.init) and self.rule in ("lvq1", "olvq1")):
            raise NervuraError(
                f'radius={self.radius} requires a SOMClassifier as init, and rule="lvq1" or '
                '"olvq1". Change those parameters, or set radius=0.'
            )

    @property
    def _initial_rate(self) -> float:
        return self.learning_rate or (0.3 if self.rule == "olvq1" else 0.03)

    def _initialize(self, context: FitContext) -> int:
        source, init = context.source, self.init
        self.lattice_: Lattice | None = None
        if _is_estimator(init):
            som = self._get_fitted_map(source)
            self.lattice_, init = som.lattice_, (som.prototypes_, som.unit_classes_)
        self.mean_, self.deviations_ = compute_feature_statistics(source)
        self._initialize_prototypes(source, init)
        self.rates_: Floats = np.full(len(self.prototypes_), self._initial_rate)
        return plan_steps(self, len(source.row_indices), STEPS_PER_UNIT * len(self.prototypes_))

    def _get_fitted_map(self, source: DataSource) -> Any:
        """Return the map in `init`, or a clone fitted on `source` if it is unfitted."""
        som = self.init
        if not hasattr(som, "prototypes_"):
            labels = self.classes_[source.targets[source.row_indices]]
            som = clone(som).fit(source.take(), labels, source.weights)
        if not hasattr(som, "unit_classes_"):
            raise NervuraError(
                f"init is a {type(som).__name__}, whose units have no labels. Use a SOMClassifier."
            )
        return som

    def _extend(self, context: FitContext) -> None:
        self._add_missing_prototypes(context.source)
        n_added = len(self.prototypes_) - len(self.rates_)
        self.rates_ = np.append(self.rates_, np.full(n_added, self._initial_rate))

    def _make_trainer(self, context: FitContext) -> Trainer:
        return OnlineTrainer(
            self,
            context,
            self._train_batch,
            work_per_step=self.prototypes_.size,
            record_key="error",
            target_error=self.target_error,
        )

    def _train_batch(self, batch: OnlineBatch) -> Floats:
        state, X = prepare_kernel_inputs(self, batch)
        rule = RuleState(
            code=RULES.index(self.rule) if len(self.prototypes_) > 1 else LVQ1,
            prototype_classes=self._prototype_class_indices,
            unit_rates=self.rates_.copy(),
            max_rate=float(self._initial_rate),
            min_distance_ratio=(1 - self.window) / (1 + self.window),
            epsilon=float(self.epsilon),
        )
        rates, errors = self._compute_rates(rule.code, batch.steps), np.empty(len(X))
        neighborhood = self._make_neighborhood(state)
        run_lvq_steps(state, rule, neighborhood, X, batch.targets, rates, batch.weights, errors)
        self.prototypes_, self.rates_ = extract_prototypes(state, len(self.rates_)), rule.unit_rates
        return errors

    def _compute_rates(self, rule_code: int, steps: Ints) -> Floats:
        """Return each step's learning rate; for OLVQ1, the lower bound on a prototype's rate."""
        remaining_steps = self.n_planned_ - steps
        decayed_rates = self._initial_rate * remaining_steps / (self.n_planned_ or 1)
        scheduled_rates = 0.0 if rule_code == OLVQ1 else decayed_rates
        return np.where(remaining_steps > 0, scheduled_rates, MIN_STREAMING_RATE)

    def _make_neighborhood(self, state: OnlineKernelState) -> MapNeighborhood:
        """Return the bubble neighborhood. Without `radius`, it is that of a one-unit lattice."""
        lattice = self.lattice_ if self.lattice_ and self.radius else Lattice((1,))
        table, radii = build_distance_table(lattice), np.array([self.radius or 1])
        (values,), (span,) = tabulate_neighborhood(table, "bubble", radii, state.rates.dtype)
        return MapNeighborhood(table, values, int(span), lattice.n_units, state.rates.reshape(-1))
