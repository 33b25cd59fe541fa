"""Detection of common defects in a trained map."""

import math
from typing import Any

import numpy as np

from nervura.data.statistics import DataStatistics
from nervura.kernels.arrays import Rows
from nervura.maps.base import BaseMap
from nervura.maps.som import SOM
from nervura.training.base import INTERRUPTED

_MAX_ROWS = 20_000


def check_health(som: BaseMap, X: Any) -> dict[str, str]:
    """Check a map for twists, dead units, a dominant feature and insufficient training.

    Topology and quantization error are compared with those of a reference map, which has the same
    lattice and is batch-trained from `init="pca"`.

    Parameters
    ----------
    som : SOM
        A fitted map, or an estimator that derives from one.
    X : {array-like, sparse matrix} of shape (n_rows, n_features)
        The rows to evaluate. At most 20,000 of them are sampled.

    Returns
    -------
    dict of str to str
        A message for each defect, under the key "twisted", "dead units", "one column dominates" or
        "too little training". It is empty if there is no defect.

    Examples
    --------
    >>> import numpy as np
    >>> from nervura import SOM
    >>> X = np.random.default_rng(0).normal(size=(500, 3)) * [1, 100, 1]
    >>> "one column dominates" in check_health(SOM().fit(X), X)
    True
    """
    source = som._make_evaluation_source(X)
    statistics, X = DataStatistics(source), source.X[source.sample(_MAX_ROWS, (0,)).row_indices]
    has_empty_column = source.has_missing_values and np.isnan(X).all(axis=0).any()
    reference = _make_reference_map(som).fit(som._impute_rows(X) if has_empty_column else X)
    error, discontinuity = _compute_errors(som, X)
    reference_error, reference_discontinuity = _compute_errors(reference, X)

    findings = {}
    if discontinuity > 2 * reference_discontinuity + 0.05 or (
        _compute_folded_area(som, statistics) > _compute_folded_area(reference, statistics) + 0.2
    ):
        findings["twisted"] = (
            "The map is twisted or folded, so similar rows can be far apart on it. "
            'Use init="pca", or a larger radius.'
        )
    if message := _describe_dead_units(som, X):
        findings["dead units"] = message
    if message := _describe_dominant_column(som, statistics):
        findings["one column dominates"] = message
    tolerance = 1e-9 * np.abs(statistics.mean).max()
    if error > 1.15 * reference_error + tolerance or som.stop_reason_ == INTERRUPTED:
        findings["too little training"] = (
            "Training has not converged: a map of this size can reach a lower quantization error. "
            "Train it for longer."
        )
    return findings


def _make_reference_map(som: BaseMap) -> SOM:
    return SOM(
        som.lattice_.shape,
        lattice=som.lattice_.kind,
        toroid=som.lattice_.toroid,
        neighborhood=som.neighborhood.replace("mexican_hat", "gaussian"),
        metric=som.metric,
        feature_weights=som.feature_weights,
        final_radius=som.final_radius,
        random_state=0,
        n_jobs=som.n_jobs,
    )


def _compute_errors(som: BaseMap, X: Rows) -> tuple[float, float]:
    """Return the quantization error, and how often the two nearest units are over 2 cells apart."""
    units, distances = som._find_two_nearest(X)
    squared_distances = som.lattice_.get_squared_distances(units[:, 0], units[:, -1])
    return float(distances[:, 0].mean()), float((squared_distances > 4).mean())


def _compute_folded_area(som: BaseMap, statistics: DataStatistics) -> float:
    """Return the fraction of a 2-D map's area that is reversed in the principal plane."""
    if som.lattice_.toroid or len(som.lattice_.shape) != 2:
        return 0.0
    axes = statistics.axes
    first, second, third = np.linalg.norm(axes, axis=1)
    if second <= max(1e-3 * first, 2 * third):  # The projection is meaningful only for planar data.
        return 0.0
    projection = som.prototypes_ @ axes[:2].T / (np.abs(axes).max() ** 2 or 1)
    points = (projection @ [1, 1j]).reshape(som.lattice_.shape)
    areas = (np.diff(points, axis=0)[:, :-1].conj() * np.diff(points, axis=1)[:-1]).imag
    return float(min(areas[areas > 0].sum(), -areas[areas < 0].sum()) / (np.abs(areas).sum() or 1))


def _describe_dead_units(som: BaseMap, X: Rows) -> str | None:
    """Return a message if far more units win no row than Poisson-distributed hits predict."""
    hits = np.bincount(som._find_nearest(X).units[:, 0], minlength=som.lattice_.n_units)
    dead_fraction, expected_fraction = (hits == 0).mean(), math.exp(-hits.mean())
    if dead_fraction <= expected_fraction + 0.4 * (1 - expected_fraction):
        return None
    return (
        f"{dead_fraction:.0%} of the units win no row. That is expected between distinct clusters; "
        "if the data has none, use a smaller map."
    )


def _describe_dominant_column(som: BaseMap, statistics: DataStatistics) -> str | None:
    """Return a message if one feature contributes most of the expected distance."""
    costs = som._metric.compute_expected_costs(statistics.deviations)
    if len(costs) == 1 or costs.max() <= (0.5 + 0.9 / len(costs)) * costs.sum():
        return None
    return (
        f"Column {som._feature_names[costs.argmax()]!r} contributes "
        f"{costs.max() / costs.sum():.0%} of the distances, so the other columns barely affect the "
        "map. Scale the columns first."
    )
