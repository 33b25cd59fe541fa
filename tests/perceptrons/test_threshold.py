import numpy as np
import pytest
from matplotlib.path import Path
from numpy.testing import assert_array_equal

from nervura import NervuraError, ThresholdNetwork, load, save

GATE_OUTPUTS = {
    "and": "0001",
    "or": "0111",
    "nand": "1110",
    "nor": "1000",
    "not": "10",
    "majority": "0001",
}


@pytest.mark.parametrize(("name", "expected"), GATE_OUTPUTS.items())
def test_a_gate_has_its_truth_table(name, expected):
    assert "".join(map(str, ThresholdNetwork.gate(name).truth_table()[:, -1])) == expected


@pytest.mark.parametrize("skip_links", [False, True])
def test_a_saved_xor_network_computes_xor(skip_links, tmp_path):
    save(ThresholdNetwork.xor(skip_links), tmp_path / "model")
    assert load(tmp_path / "model").truth_table()[:, -1].tolist() == [0, 1, 1, 0]


def test_a_sum_equal_to_the_threshold_gives_zero():
    assert ThresholdNetwork([([1, 1], 2)]).predict([[1, 1], [1, 1.1]]).tolist() == [0, 1]


def test_mismatched_layer_widths_are_rejected():
    with pytest.raises(NervuraError, match="expected 1, or 3 with skip connections"):
        ThresholdNetwork([([1, 1], 2), ([1, 1], 0)])


def make_star_polygon(rng, n_vertices, direction):
    angles = (
        direction * (np.arange(n_vertices) + rng.random(n_vertices) / 3) * 2 * np.pi / n_vertices
    )
    radii = rng.uniform(0.4, 2, (n_vertices, 1))
    return np.column_stack([np.cos(angles), np.sin(angles)]) * radii + rng.uniform(1, 3, 2)


@pytest.mark.parametrize("seed", range(8))
def test_from_polygons_matches_a_point_in_polygon_test(seed):
    rng, points = np.random.default_rng(seed), np.random.default_rng(0).uniform(-1, 5, (3000, 2))
    polygons = [make_star_polygon(rng, 3, 1), make_star_polygon(rng, 12, -1)]
    expected = np.any([Path(polygon).contains_points(points) for polygon in polygons], axis=0)
    assert_array_equal(ThresholdNetwork.from_polygons(polygons).predict(points), expected)


def test_a_self_intersecting_polygon_is_rejected():
    with pytest.raises(NervuraError, match="must not cross"):
        ThresholdNetwork.from_polygons([[(0, 0), (3, 2), (3, 0), (0, 1)]])
