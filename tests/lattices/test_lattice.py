import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import naive

from nervura.lattices import Lattice
from nervura.lattices.neighborhoods import NEIGHBORHOODS, convolve_neighborhood

SHAPES = [(11, 7), (12, 7), (8, 11), (8, 8), (1, 1), (2, 2), (9,), (4, 1), (3, 4, 5)]
LATTICES = [
    (shape, kind, toroid)
    for shape in SHAPES
    for kind in ("hexagonal", "rectangular")
    for toroid in (False, True)
    if not (toroid and kind == "hexagonal" and shape == (11, 7))
]


@pytest.mark.parametrize("arguments", LATTICES, ids=str)
def test_distances_and_edges_match_the_naive_implementation(arguments):
    lattice, expected = Lattice(*arguments), naive.compute_lattice_distances(*arguments)
    units = np.arange(lattice.n_units)
    assert_allclose(lattice.get_squared_distances(units[:, None], units), expected**2, atol=1e-9)
    assert_array_equal(lattice.edges, np.argwhere(np.triu(expected == 1)))
    assert sorted(lattice.locality_order) == list(units)


@pytest.mark.parametrize("shape", [(11, 7), (12, 7), (8, 11), (8, 8)])
@pytest.mark.parametrize(("kind", "count"), [("hexagonal", 6), ("rectangular", 8)])
def test_interior_cells_have_six_or_eight_neighbors(shape, kind, count):
    units = np.arange(np.prod(shape))
    for toroid in [False] + [True] * (shape[0] % 2 == 0):
        neighbor_counts = (
            Lattice(shape, kind, toroid).are_adjacent(units[:, None], units).sum(axis=1) - 1
        )
        interior = neighbor_counts if toroid else neighbor_counts.reshape(shape)[1:-1, 1:-1]
        assert (interior == count).all()


@pytest.mark.parametrize("arguments", LATTICES, ids=str)
@pytest.mark.parametrize("name", NEIGHBORHOODS)
@pytest.mark.parametrize("max_dense_units", [0, 160])
def test_convolution_equals_the_dense_matrix_product(arguments, name, max_dense_units, monkeypatch):
    monkeypatch.setattr("nervura.lattices.neighborhoods._MAX_DENSE_UNITS", max_dense_units)
    lattice = Lattice(*arguments)
    values = np.random.default_rng(0).normal(size=(lattice.n_units, 3))
    for radius in (0.01, 0.7, 2.0, 30.0):
        weights = naive.evaluate_neighborhood(
            name, naive.compute_lattice_distances(*arguments), radius
        )
        assert_allclose(
            convolve_neighborhood(lattice, values, radius, name), weights @ values, atol=1e-9
        )


def test_blocked_convolution_of_a_long_chain_equals_the_dense_product():
    values = np.random.default_rng(0).normal(size=(1500, 2))
    weights = naive.evaluate_neighborhood("gaussian", naive.compute_lattice_distances((1500,)), 40)
    assert_allclose(
        convolve_neighborhood(Lattice((1500,)), values, 40), weights @ values, atol=1e-9
    )


@pytest.mark.parametrize("kind", ["hexagonal", "rectangular"])
def test_borders_are_the_sides_shared_by_two_regions(kind):
    lattice = Lattice((3, 3), kind)
    endpoints = lattice.find_borders(np.arange(9) == 4).reshape(-1, 2)
    corners = lattice.centres[4] + lattice.corners
    assert len(endpoints) == 2 * len(corners)
    assert_allclose(np.linalg.norm(endpoints[:, None] - corners, axis=2).min(axis=1), 0, atol=1e-9)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (((11, 7), "hexagonal", True), "even number of rows"),
        (((0, 3),), "positive integers"),
        (((2.5, 3),), "positive integers"),
        (((2, 2, 2, 2),), "one to three"),
        (((2000, 2000),), "exceeds the limit"),
        (((3, 3), "hex"), "lattice must be one of"),
    ],
)
def test_invalid_lattice_is_rejected(arguments, message):
    with pytest.raises(ValueError, match=message):
        Lattice(*arguments)
