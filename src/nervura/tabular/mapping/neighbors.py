"""The nearest rows of each row, in the map's feature space and metric."""

from collections.abc import Iterator
from numbers import Integral

import numpy as np
import polars as pl

from nervura.diagnostics import DiagnosticCode
from nervura.errors import NervuraError, warn
from nervura.features.levels import normalize_text
from nervura.kernels.arrays import Ints
from nervura.kernels.threads import make_slices
from nervura.search.nearest import NearestPrototypes, find_nearest
from nervura.tabular.mapping.scoring import ScoredRows
from nervura.tabular.row_identity import join_columns

MAX_NEIGHBORS = 1000
MAX_ALL_PAIRS_ROWS = 500_000
"""An exact search for every row takes quadratic time."""
_PAIRS_PER_BATCH = 250_000

TOO_MANY_ROWS_FOR_NEIGHBORS = DiagnosticCode(
    "too-many-rows-for-neighbors",
    f"{{@neighbors}} is limited to {MAX_ALL_PAIRS_ROWS:,} rows, in a table that is not streamed. "
    "Remove it, or map a part of the table.",
)
AMBIGUOUS_ROW_NUMBER = DiagnosticCode(
    "ambiguous-row-number",
    '{number} is read as a row number. For the row whose {column} is {number}, pass "{number}".',
)


class NeighborSearch:
    """An exact search among `scored`'s rows at `row_indices`, which its indices refer to.

    A row is compared on its known values, against candidates that are imputed from the map.
    Uncertain rows are no candidates, unless all rows are uncertain.
    """

    def __init__(self, scored: ScoredRows, row_indices: Ints | slice = slice(None)) -> None:
        self._X, self._metric = scored.X[row_indices], scored.model.som._metric
        is_certain = ~scored.is_uncertain[row_indices]
        is_candidate = is_certain if is_certain.any() else scored.units[row_indices] >= 0
        self.candidates: Ints = np.flatnonzero(is_candidate)
        self._points = scored.model.som.impute(self._X)[self.candidates]

    def find_neighbors(self, indices: Ints, count: int) -> NearestPrototypes:
        """Return the `count` nearest other rows of each of `indices`, padded with -1."""
        if not len(self.candidates):
            shape = len(indices), count
            return NearestPrototypes(np.full(shape, -1), np.full(shape, np.nan))
        nearest = find_nearest(self._X[indices], self._points, self._metric, n_nearest=count + 1)
        neighbors = np.where(nearest.units >= 0, self.candidates[nearest.units], -1)
        # Drop the row itself or, if it is absent, the farthest neighbor.
        order = np.argsort(neighbors == indices[:, None], axis=1, kind="stable")[:, :count]
        return NearestPrototypes(
            np.take_along_axis(neighbors, order, axis=1),
            np.take_along_axis(nearest.distances, order, axis=1),
        )


def find_row_index(scored: ScoredRows, row: str | int) -> int:
    """Return the index in `scored` of the row with the name `row` or, for an integer, number."""
    identifiers, numbers = scored.results.to_series(), scored.row_indices + 1
    names = identifiers.cast(pl.String)
    matches = (names == str(row)).arg_true().to_numpy()
    if isinstance(row, Integral):
        if not len(numbered := np.flatnonzero(numbers == row)):
            hint = f' For the row of that name, pass "{row}".' if len(matches) else ""
            raise NervuraError(f"The results have no row number {row}; they count from 1.{hint}")
        if len(matches) and numbered[0] not in matches:
            warn(AMBIGUOUS_ROW_NUMBER(column=identifiers.name, number=row))
        return int(numbered[0])
    if not len(matches) and (key := normalize_text(pl.Series([str(row)]))[0]):
        matches = (normalize_text(names) == key).arg_true().to_numpy()
    if not len(matches):
        raise NervuraError(f'No row has "{row}" in column "{identifiers.name}".')
    if len(matches) > 1:
        raise NervuraError(
            f'{len(matches):,} rows are named "{row}". '
            f"Pass the number of one, such as {numbers[matches[0]]} or {numbers[matches[1]]}."
        )
    return int(matches[0])


def describe_neighbors(
    scored: ScoredRows, search: NeighborSearch, index: int, count: int
) -> pl.DataFrame:
    """Return the results of the nearest rows of the row at `index`, with their distances."""
    (neighbors,), (distances,) = search.find_neighbors(np.array([index]), count)
    identifiers, *others = scored.results[neighbors[neighbors >= 0]]
    distance = pl.Series("distance", distances[neighbors >= 0].round(4))
    frame = join_columns([distance], [identifiers, *others])
    return frame.select(pl.nth(1), pl.nth(0), pl.nth(range(2, frame.width)))


def iter_neighbor_pairs(
    scored: ScoredRows, search: NeighborSearch, count: int
) -> Iterator[pl.DataFrame]:
    """Yield a row for each row and each of its `count` neighbors, in batches."""
    numbers, names = scored.row_indices + 1, scored.results.to_series()
    has_names = scored.model.encoder.name_column_ in scored.columns
    for batch in make_slices(len(numbers), _PAIRS_PER_BATCH // count):
        indices = np.arange(len(numbers))[batch]
        neighbors, distances = search.find_neighbors(indices, count)
        positions, ranks = np.nonzero(neighbors >= 0)
        rows, matches = indices[positions], neighbors[positions, ranks]
        columns = {
            "row": numbers[rows],
            "name": names.gather(rows),
            "rank": ranks + 1,
            "neighbor_row": numbers[matches],
            "neighbor_name": names.gather(matches),
            "distance": distances[positions, ranks].round(4),
        }
        yield pl.DataFrame(columns).drop([] if has_names else ["name", "neighbor_name"])
