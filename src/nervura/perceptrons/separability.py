"""Linear separability of two classes."""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy import optimize
from sklearn.utils import check_X_y

from nervura.errors import NervuraError
from nervura.kernels.arrays import Floats


class Separation(NamedTuple):
    """A separating hyperplane, or a certificate that none exists.

    It is true if the classes are separable. The two fields of the other case are None.

    Parameters
    ----------
    weights : ndarray of shape (n_features,), default=None
        The normal vector of the hyperplane.
    threshold : float, default=None
        `X @ weights` is above this value for the second class, and below it for the first.
    mixture : ndarray of shape (n_rows,), default=None
        A coefficient for each row, such that the rows of either class sum to `point`. Each class's
        coefficients sum to 1. For a hyperplane through the origin, all of them together sum to 1.
    point : ndarray of shape (n_features,), default=None
        A point in the convex hulls of both classes or, for a hyperplane through the origin, in
        the cones of both.
    """

    weights: Floats | None = None
    threshold: float | None = None
    mixture: Floats | None = None
    point: Floats | None = None

    def __bool__(self) -> bool:
        return self.weights is not None


def separate(X: Any, y: Any, *, through_origin: bool = False) -> Separation:
    """Find a hyperplane that separates two classes, or prove that none exists.

    The method is linear programming.

    Parameters
    ----------
    X : array-like of shape (n_rows, n_features)
        The points.
    y : array-like of shape (n_rows,)
        Their labels, of at most two classes.
    through_origin : bool, default=False
        Whether the hyperplane must contain the origin.

    Returns
    -------
    Separation
        True, with `weights` and `threshold`, if the classes are separable. Otherwise false, with
        the certificate in `mixture` and `point`.

    Examples
    --------
    >>> result = separate([[0, 0], [1, 1], [0, 1], [1, 0]], [0, 0, 1, 1])
    >>> bool(result), result.point
    (False, array([0.5, 0.5]))
    """
    X, y = check_X_y(X, y, dtype=np.float64)
    classes, class_indices = np.unique(y, return_inverse=True)
    if len(classes) > 2:
        raise NervuraError(
            f"y has {len(classes)} classes, but a hyperplane separates two. Test them in pairs."
        )
    mean = np.zeros(X.shape[1]) if through_origin else X.mean(axis=0)
    scales = np.abs(X - mean).max(axis=0)
    scales[scales == 0] = 1
    inputs = np.column_stack([(X - mean) / scales, np.full(len(X), not through_origin)])
    signed_inputs = (2.0 * class_indices - 1)[:, None] * inputs
    solution = _maximize_margin(signed_inputs)
    if (signed_inputs @ solution.x[:-1]).min() > 1e-10:
        weights, bias = solution.x[:-2] / scales, solution.x[-2] * (not through_origin)
        return Separation(weights, float(weights @ mean - bias))
    # At a margin of zero, the dual solution is the certificate.
    mixture = np.abs(solution.ineqlin.marginals) * (1 if through_origin else 2)
    return Separation(mixture=mixture, point=(mixture * class_indices) @ X)


def _maximize_margin(signed_inputs: Floats) -> Any:
    """Maximize `min(signed_inputs @ w)` for `w` in [-1, 1]. The result's `x` is `[*w, margin]`."""
    n_rows, n_weights = signed_inputs.shape
    solution = optimize.linprog(
        np.append(np.zeros(n_weights), -1),
        np.column_stack([-signed_inputs, np.ones(n_rows)]),
        np.zeros(n_rows),
        bounds=[(-1, 1)] * n_weights + [(None, None)],
    )
    if not solution.success:
        raise NervuraError(
            f"The linear program failed ({solution.message}). Scale the columns of X."
        )
    return solution


def count_separable_labelings(n_points: int, n_dimensions: int) -> int:
    """Count the labelings of points in general position that are separable through the origin.

    This is Cover's function-counting theorem.

    >>> count_separable_labelings(7, 3)
    44
    """
    return 2 * sum(math.comb(n_points - 1, k) for k in range(n_dimensions))
