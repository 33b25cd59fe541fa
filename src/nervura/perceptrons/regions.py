"""Counting the regions of an arrangement of lines."""

from fractions import Fraction
from typing import Any

import numpy as np
from sklearn.utils import check_array

from nervura.errors import NervuraError


def count_cells(weights: Any, thresholds: Any) -> int:
    """Count the regions into which the lines `w . x = threshold` divide the plane.

    The count uses exact rational arithmetic on the decimal form of each number, so parallel,
    coincident and concurrent lines are recognized.

    Parameters
    ----------
    weights : array-like of shape (n_lines, 2)
        Each line's normal vector, which must be nonzero.
    thresholds : array-like of shape (n_lines,)
        Each line's threshold.

    Returns
    -------
    int
        The number of regions.

    Examples
    --------
    >>> count_cells([[1, 0], [0, 1], [1, 1]], [0, 0, 1])
    7
    """
    coefficients = check_array(np.column_stack([weights, thresholds]), dtype=np.float64)
    if coefficients.shape[1] != 3:
        raise NervuraError(f"weights has shape {np.shape(weights)}; expected (n_lines, 2).")
    if not (is_nonzero := coefficients[:, :2].any(axis=1)).all():
        raise NervuraError(f"weights[{is_nonzero.argmin()}] is zero, so it defines no line.")
    rationals = ([Fraction(str(value)) for value in line] for line in coefficients.tolist())
    lines = list({(a / (a or b), b / (a or b), c / (a or b)) for a, b, c in rationals})
    n_cells = 1
    for index, (a, b, c) in enumerate(lines):
        intersections = {
            ((c * q - b * r) / (a * q - b * p), (a * r - c * p) / (a * q - b * p))
            for p, q, r in lines[:index]
            if a * q != b * p
        }
        n_cells += 1 + len(intersections)  # Each segment of the new line splits one region.
    return n_cells
