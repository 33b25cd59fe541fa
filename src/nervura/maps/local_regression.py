"""Ridge regression in each unit of a map, shrunk towards one global linear model."""

from typing import NamedTuple

import numpy as np

from nervura.data.source import DataSource
from nervura.kernels.arrays import Floats, Ints, to_dense
from nervura.kernels.threads import make_slices
from nervura.lattices.neighborhoods import convolve_neighborhood
from nervura.maps.base import BaseMap

_CANDIDATE_ALPHAS = np.geomspace(1e-7, 1e4, 23)
_INTERCEPT_SCALE = 3.0
"""The value of the constant column. Above 1, intercepts are penalized less than slopes."""
_MAX_VALIDATION_ROWS = 200
"""The rows per chunk on which the leave-one-out error is estimated."""


class LocalModels(NamedTuple):
    """The fitted models, with the shapes of `SOMRegressor`'s attributes."""

    intercepts: Floats
    slopes: Floats
    mean_target: Floats
    alpha: float


class _DesignMatrix:
    """Builds weighted, standardized rows `[constant, features, targets]`, one chunk at a time."""

    def __init__(self, som: BaseMap, source: DataSource, winners: Ints) -> None:
        self._som, self._source = som, source
        self._targets = source.targets[source.row_indices]
        self._weight_roots = np.sqrt(source.relative_weights)
        self.mean_target = np.average(self._targets, axis=0, weights=self._weight_roots**2)
        is_varying = som.deviations_ > 1e-12 * np.abs(som.mean_)
        self.scales = np.where(is_varying, som.deviations_, np.inf)
        self.n_inputs = som.n_features_in_ + 1
        self.chunks = _group_rows_by_unit(winners, 2**19 // som.n_features_in_)

    def build_rows(self, unit: int, positions: Ints) -> Floats:
        """Return the rows at `positions`, with missing values imputed from `unit`."""
        X = to_dense(self._source.X[self._source.row_indices[positions]])
        X = (np.where(np.isnan(X), self._som.prototypes_[unit], X) - self._som.mean_) / self.scales
        targets = self._targets[positions] - self.mean_target
        rows: Floats = np.column_stack([np.full(len(X), _INTERCEPT_SCALE), X, targets])
        rows *= self._weight_roots[positions, None]
        return rows

    def compute_moments(self) -> Floats:
        """Return each unit's `[A.T @ A, A.T @ y]`, for its inputs `A` and its targets `y`."""
        n_columns = self.n_inputs + self._targets.shape[1]
        moments = np.zeros((len(self._som.prototypes_), self.n_inputs, n_columns))
        for unit, positions in self.chunks:
            rows = self.build_rows(unit, positions)
            moments[unit] += rows[:, : self.n_inputs].T @ rows
        return moments


class _RidgeProblems(NamedTuple):
    """Each unit's regression of the global model's residuals, diagonalized to suit any alpha."""

    eigenvalues: Floats
    eigenvectors: Floats
    rotated_targets: Floats


def fit_local_models(
    som: BaseMap, source: DataSource, winners: Ints, alpha: float | None
) -> LocalModels:
    """Fit one linear model per unit. `winners` has one entry per row of `source`."""
    design = _DesignMatrix(som, source, winners)
    moments = design.compute_moments()
    global_model = _fit_global_model(moments.sum(axis=0))
    moments = convolve_neighborhood(som.lattice_, moments, som.radii(som.lattice_)[1])
    centers = (som.prototypes_ - som.mean_) / design.scales
    problems = _diagonalize_problems(moments, centers, global_model)
    if alpha is None:
        alpha = _select_alpha(design, global_model, problems)
    coefficients = global_model + problems.eigenvectors @ (
        problems.rotated_targets / (problems.eigenvalues + alpha)[..., None]
    )
    intercepts = (
        design.mean_target
        + _INTERCEPT_SCALE * coefficients[:, 0]
        + np.einsum("uf,ufo->uo", centers, coefficients[:, 1:])
    )
    slopes = np.ascontiguousarray(coefficients[:, 1:].mT / design.scales)
    return LocalModels(intercepts, slopes, design.mean_target, alpha)


def _fit_global_model(moments: Floats) -> Floats:
    """Solve a ridge regression whose penalty vanishes as the rows outnumber the inputs."""
    n_rows, n_inputs = moments[0, 0] / _INTERCEPT_SCALE**2, len(moments)
    penalty = float(n_inputs * min(1, (2 * n_inputs / n_rows) ** 2))
    gram = moments[:, :n_inputs] + penalty * np.eye(n_inputs)
    return np.linalg.solve(gram, moments[:, n_inputs:])


def _diagonalize_problems(moments: Floats, centers: Floats, global_model: Floats) -> _RidgeProblems:
    """Center each unit's features on its prototype, and diagonalize its Gram matrix."""
    n_units, n_inputs = moments.shape[:2]
    grams, cross_moments = moments[..., :n_inputs], moments[..., n_inputs:]
    centering = np.tile(np.eye(n_inputs), (n_units, 1, 1))
    centering[:, 1:, 0] = -centers / _INTERCEPT_SCALE
    eigenvalues, eigenvectors = np.linalg.eigh(centering @ grams @ centering.mT)
    eigenvectors = centering.mT @ eigenvectors
    rotated_targets = eigenvectors.mT @ (cross_moments - grams @ global_model)
    return _RidgeProblems(np.maximum(eigenvalues, 0), eigenvectors, rotated_targets)


def _select_alpha(design: _DesignMatrix, global_model: Floats, problems: _RidgeProblems) -> float:
    """Return the candidate penalty with the lowest closed-form leave-one-out error."""
    errors = np.zeros(len(_CANDIDATE_ALPHAS))
    for unit, positions in design.chunks:
        rows = design.build_rows(unit, positions[:_MAX_VALIDATION_ROWS])
        inputs, targets = rows[:, : design.n_inputs], rows[:, design.n_inputs :]
        rotated_inputs = inputs @ problems.eigenvectors[unit]
        inverses = 1 / (problems.eigenvalues[unit] + _CANDIDATE_ALPHAS[:, None])
        corrections = rotated_inputs @ (inverses[..., None] * problems.rotated_targets[unit])
        residuals = targets - inputs @ global_model - corrections
        leverages = inverses @ (rotated_inputs**2).T
        holdout_residuals = residuals / np.maximum(1 - leverages, 1e-9)[..., None]
        errors += (holdout_residuals**2).sum(axis=(1, 2)) * len(positions) / len(rows)
    return float(_CANDIDATE_ALPHAS[errors.argmin()])


def _group_rows_by_unit(winners: Ints, max_rows: int) -> list[tuple[int, Ints]]:
    """Return `(unit, row positions)` pairs, with at most `max_rows` rows in each."""
    order = np.argsort(winners, kind="stable")
    units, starts = np.unique(winners[order], return_index=True)
    return [
        (unit, positions[chunk])
        for unit, positions in zip(units, np.split(order, starts[1:]), strict=True)
        for chunk in make_slices(len(positions), max_rows)
    ]
