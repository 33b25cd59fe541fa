"""The positions of a map's units, and the distances between them."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nervura.errors import NervuraError
from nervura.kernels.arrays import Bools, Floats, Ints
from nervura.training.constraints import Integer, Options, check_parameter

LATTICE_KINDS = Options("hexagonal", "rectangular")
MAX_UNITS = 1_000_000
ROW_PITCH = math.sqrt(0.75)
"""The distance between consecutive rows of a hexagonal lattice."""


@dataclass(frozen=True)
class Lattice:
    """A grid of one to three dimensions in which adjacent cells are at distance 1.

    Parameters
    ----------
    shape : tuple of int
        `(columns,)`, `(rows, columns)` or `(layers, rows, columns)`. Units are indexed in C order.
    kind : {"hexagonal", "rectangular"}, default="hexagonal"
        The cell shape. In a hexagonal lattice, odd rows are shifted right by half a cell.
    toroid : bool, default=False
        Whether opposite edges are adjacent.

    Examples
    --------
    >>> Lattice((2, 2)).positions.round(2).tolist()
    [[0.0, 0.0], [1.0, 0.0], [0.5, 0.87], [1.5, 0.87]]
    """

    shape: tuple[int, ...]
    kind: str = "hexagonal"
    toroid: bool = False

    def __post_init__(self) -> None:
        check_parameter("lattice", self.kind, LATTICE_KINDS)
        if not (1 <= len(self.shape) <= 3 and all(map(Integer(1).accepts, self.shape))):
            raise NervuraError(f"shape must be one to three positive integers, not {self.shape!r}.")
        object.__setattr__(self, "shape", tuple(map(int, self.shape)))
        if self.n_units > MAX_UNITS:
            raise NervuraError(
                f"shape={self.shape} has {self.n_units:,} units, which exceeds the limit of "
                f"{MAX_UNITS:,}. Choose a smaller shape."
            )
        n_rows = self.shape_3d[1]
        if self.toroid and self.hexagonal and n_rows % 2 and n_rows > 1:
            raise NervuraError(
                f"A hexagonal toroid requires an even number of rows, but shape={self.shape} has "
                f"{n_rows}. Use {n_rows + 1}."
            )

    @property
    def hexagonal(self) -> bool:
        """Whether the cells are hexagons."""
        return self.kind == "hexagonal"

    @property
    def n_units(self) -> int:
        """The number of cells."""
        return math.prod(self.shape)

    @property
    def shape_3d(self) -> tuple[int, int, int]:
        """The shape, padded to `(layers, rows, columns)`."""
        layers, rows, columns = (1, 1, *self.shape)[-3:]
        return layers, rows, columns

    @cached_property
    def indices(self) -> Ints:
        """Each unit's layer, row and column, of shape (3, n_units)."""
        return np.indices(self.shape_3d).reshape(3, -1)

    @cached_property
    def positions(self) -> Floats:
        """Each unit's coordinates in the order x, y, z, of shape (n_units, len(shape))."""
        z, y, x = self.indices.astype(float)
        if self.hexagonal:
            x, y = x + y % 2 / 2, y * ROW_PITCH
        return np.column_stack([x, y, z][: len(self.shape)])

    @cached_property
    def centres(self) -> Floats:
        """Each cell's x and y for plotting, of shape (n_units, 2). Layers are side by side."""
        positions = np.zeros((self.n_units, 3))
        positions[:, : len(self.shape)] = self.positions
        positions[:, 0] += positions[:, 2] * (self.shape_3d[2] + 1)
        return positions[:, :2]

    @cached_property
    def corners(self) -> Floats:
        """A cell's vertices relative to its center, of shape (n_corners, 2)."""
        n_corners = 6 if self.hexagonal else 4
        angles = (np.arange(n_corners) + 0.5) * 2 * np.pi / n_corners
        directions: Floats = np.column_stack([np.cos(angles), np.sin(angles)])
        return directions / float(2 * np.cos(np.pi / n_corners))

    @cached_property
    def edges(self) -> Ints:
        """The pairs of cells that share a side, of shape (n_edges, 2), lower index first."""
        offsets = np.indices((3, 3, 3)).reshape(3, -1, 1) - 1
        candidates = tuple(self.indices[:, None] + offsets)
        b = np.ravel_multi_index(candidates, self.shape_3d, "wrap" if self.toroid else "clip")
        a = np.broadcast_to(np.arange(self.n_units), b.shape)
        is_edge = (a < b) & (self.get_squared_distances(a, b) == 1)
        return np.column_stack(np.divmod(np.unique((a * self.n_units + b)[is_edge]), self.n_units))

    @cached_property
    def locality_order(self) -> Ints:
        """The units in serpentine order, so that 8 or 32 consecutive ones form a compact block."""
        layer, row, column = self.indices
        band = row // 4
        return np.lexsort((row, np.where(band % 2, -column, column), band, layer))

    @cached_property
    def squared_offsets(self) -> Floats:
        """Squared distances, indexed by `[row parity, layer offset, row offset, column offset]`.

        An axis of `n` cells has the offsets `1 - n` to `n - 1`.
        """
        layers, rows, columns = self.shape_3d
        parity, dz, dy, dx = np.ogrid[
            0:2, 1 - layers : layers, 1 - rows : rows, 1 - columns : columns
        ]
        shift = ((parity + dy) % 2 - parity) / 2 * self.hexagonal
        z, y, x = (np.abs(offset) for offset in (dz, dy, dx + shift))
        if self.toroid:
            z, y, x = np.minimum(z, layers - z), np.minimum(y, rows - y), np.minimum(x, columns - x)
        return np.asarray(z**2 + y**2 * (0.75 if self.hexagonal else 1) + x**2)

    @cached_property
    def _offset_keys(self) -> tuple[Ints, Ints]:
        """Per-unit keys such that `target[b] - origin[a]` is a flat index of `squared_offsets`."""
        (layers, rows, columns), (z, y, x) = self.shape_3d, self.indices
        target = (z * (2 * rows - 1) + y) * (2 * columns - 1) + x
        parity_stride = (2 * layers - 1) * (2 * rows - 1) * (2 * columns - 1)
        return target - y % 2 * parity_stride - parity_stride // 2, target

    def get_offset_indices(self, a: Ints, b: Ints) -> Ints:
        """Look up the flat indices into `squared_offsets` for pairs of units.

        Parameters
        ----------
        a, b : ndarray of int
            Unit indices, which are broadcast together.

        Returns
        -------
        ndarray of int
            The index of the offset from `a` to `b`.
        """
        origin, target = self._offset_keys
        return target.take(b) - origin.take(a)

    def get_squared_distances(self, a: Ints, b: Ints) -> Floats:
        """Look up the squared lattice distances between pairs of units.

        Parameters
        ----------
        a, b : ndarray of int
            Unit indices, which are broadcast together.

        Returns
        -------
        ndarray of float
            The squared distances, in cells.
        """
        return self.squared_offsets.take(self.get_offset_indices(a, b))

    def are_adjacent(self, a: Ints, b: Ints) -> Bools:
        """Test whether pairs of cells share a side or a corner.

        In two dimensions, a hexagon has 6 such neighbors and a rectangle has 8.

        Parameters
        ----------
        a, b : ndarray of int
            Unit indices, which are broadcast together.

        Returns
        -------
        ndarray of bool
            True for adjacent or identical cells.
        """
        return self.get_squared_distances(a, b) <= (2 if self.hexagonal else 3)

    def find_borders(self, regions: Ints) -> Floats:
        """Find the line segments that separate cells of different regions.

        Parameters
        ----------
        regions : ndarray of shape (n_units,)
            The region of each unit.

        Returns
        -------
        ndarray of shape (n_segments, 2, 2)
            The x and y of both endpoints of each segment, in the coordinates of `centres`.
        """
        a, b = self.edges[regions[self.edges[:, 0]] != regions[self.edges[:, 1]]].T
        offsets = self.centres[b] - self.centres[a]
        is_drawable = np.isclose(np.hypot(*offsets.T), 1)  # Excludes the edges that wrap around.
        side_length = np.hypot(*(self.corners[0] - self.corners[1]))
        half_sides = offsets[is_drawable, ::-1] * (-1, 1) * side_length / 2
        midpoints = self.centres[a][is_drawable] + offsets[is_drawable] / 2
        return np.stack([midpoints - half_sides, midpoints + half_sides], axis=1)
