"""Affine projection of rows in float64, without a float64 copy of the whole input."""

import numpy as np
from scipy import sparse

from nervura.kernels.arrays import Floats, Rows, make_readonly
from nervura.kernels.compiler import inline, inline_fastmath, kernel
from nervura.kernels.threads import limit_blas_threads, make_slices, map_parallel

_MAX_KERNEL_DIRECTIONS = 15
"""With more directions, BLAS is faster even though each chunk must be cast to float64."""


def project_rows(
    X: Rows,
    directions: Floats,
    n_jobs: int | None,
    *,
    center: Floats | None = None,
    offsets: Floats | None = None,
) -> Floats:
    """Return `(X - center) @ directions.T + offsets` as a Fortran-ordered float64 array."""
    directions, (n_rows, n_features) = make_readonly(directions, np.float64), X.shape
    center = make_readonly(np.zeros(n_features) if center is None else center)
    offsets = make_readonly(np.zeros(len(directions)) if offsets is None else offsets)
    if sparse.issparse(X):
        return np.asfortranarray(X @ directions.T + (offsets - directions @ center))
    out = np.empty((len(directions), n_rows))

    def project_with_blas(chunk: slice) -> None:
        np.add(directions @ (X[chunk] - center).T, offsets[:, None], out=out[:, chunk])

    def project_row_major(chunk: slice) -> None:
        _project_by_row(make_readonly(X[chunk]), center, directions, offsets, out, chunk.start)

    def project_column_major(chunk: slice) -> None:
        _project_by_column(make_readonly(X[chunk].T), center, directions, offsets, out, chunk.start)

    if len(directions) > _MAX_KERNEL_DIRECTIONS and n_rows > 1:
        chunks = make_slices(n_rows, max(16, 2**16 // n_features))
        with limit_blas_threads():
            map_parallel(project_with_blas, chunks, n_jobs)
    else:
        prefers_columns = n_rows > 64 and (n_features < 12 or X.flags.f_contiguous)
        chunks = make_slices(n_rows, max(64, 2**18 // n_features))
        map_parallel(project_column_major if prefers_columns else project_row_major, chunks, n_jobs)
    return out.T


@inline_fastmath
def _compute_dot_products(
    x: Floats, center: Floats, a: Floats, b: Floats, c: Floats
) -> tuple[float, ...]:
    """Return the dot products of `x - center` with `a`, `b` and `c`, loading `x` once."""
    dot_a = dot_b = dot_c = 0.0
    for f in range(len(x)):
        value = _subtract_strictly(x[f], center[f])
        dot_a += value * a[f]
        dot_b += value * b[f]
        dot_c += value * c[f]
    return dot_a, dot_b, dot_c


@inline
def _subtract_strictly(value: float, center: float) -> float:
    """Subtract without fastmath, since reassociation would lose the accuracy of centering."""
    return value - center


@kernel
def _project_by_row(
    X: Floats, center: Floats, directions: Floats, offsets: Floats, out: Floats, first_row: int
) -> None:
    """Write the projection of `X[i]` to `out[:, first_row + i]`, vectorized over features."""
    last = len(directions) - 1
    for i in range(len(X)):
        for a in range(0, len(directions), 3):
            b, c = min(a + 1, last), min(a + 2, last)
            dots = _compute_dot_products(X[i], center, directions[a], directions[b], directions[c])
            for k in range(c - a + 1):
                out[a + k, first_row + i] = dots[k] + offsets[a + k]


@kernel
def _project_by_column(
    columns: Floats,
    center: Floats,
    directions: Floats,
    offsets: Floats,
    out: Floats,
    first_row: int,
) -> None:
    """Write the projection of `columns[:, i]` to `out[:, first_row + i]`, vectorized over rows."""
    for start in range(0, columns.shape[1], 1024):
        stop = min(start + 1024, columns.shape[1])
        for k in range(len(directions)):
            totals = out[k][first_row + start : first_row + stop]
            for i in range(len(totals)):
                totals[i] = offsets[k]
            for f in range(len(columns)):
                column, column_center, weight = columns[f][start:stop], center[f], directions[k, f]
                for i in range(len(totals)):
                    totals[i] += (column[i] - column_center) * weight
