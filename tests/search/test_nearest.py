"""Every search strategy returns the exact nearest prototypes."""

import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numba.core.codegen import get_host_cpu_features
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from support import naive
from support.samples import add_missing_values, make_blobs

from nervura.kernels.arrays import make_readonly
from nervura.search.codebook import build_codebook
from nervura.search.distances import compute_distance_matrix
from nervura.search.metrics import METRICS, Metric
from nervura.search.nearest import NearestPrototypes, allocate_nearest, find_nearest
from nervura.search.quantization import order_by_similarity
from nervura.search.subspace import SubspaceSearch
from nervura.search.tiled import TileSearch


@st.composite
def generate_problems(draw, missing_fractions=(0, 0.3), feature_range=(1, 40)):
    """Generate rows and prototypes with extreme scales and offsets, ties and distant clusters."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32 - 1)))
    n_rows, n_units = draw(st.integers(1, 70)), draw(st.integers(1, 150))
    points = rng.normal(size=(n_rows + n_units, draw(st.integers(*feature_range))))
    if draw(st.booleans()):
        points = points[:, :2] @ rng.normal(size=(min(2, points.shape[1]), points.shape[1]))
        points[n_rows:] = points[n_rows:][np.argsort(points[n_rows:, 0])]
    if draw(st.booleans()):
        points = points.round()
    points += draw(st.sampled_from([0, 6000])) * (rng.random((len(points), 1)) < 0.5)
    points[rng.integers(len(points))] *= draw(st.sampled_from([1, 1e6]))
    scale, offset = draw(st.sampled_from([(1, 0), (1, 1e7), (1e27, 0), (1e-25, 0)]))
    points = points * scale + offset
    X = points[:n_rows].astype(draw(st.sampled_from([np.float32, np.float64])))
    X[rng.random(X.shape) < draw(st.sampled_from(missing_fractions))] = np.nan
    return X, points[n_rows:]


def assert_nearest(actual, X, prototypes, metric):
    expected = naive.compute_distances(X, prototypes, metric)
    is_empty, n_nearest = np.isnan(expected[:, 0]), actual.units.shape[1]
    assert (actual.units[is_empty] == -1).all()
    assert np.isnan(actual.distances[is_empty]).all()
    units, expected = actual.units[~is_empty], expected[~is_empty]
    smallest = np.sort(expected, axis=1)[:, :n_nearest]
    # The order of cosines that differ by a direct ULPs depends on rounding.
    tolerance = 1e-14 if metric == "cosine" else 0
    assert_allclose(actual.distances[~is_empty], smallest, rtol=1e-9, atol=tolerance)
    selected = np.take_along_axis(expected, units, axis=1)
    assert_allclose(selected, smallest, rtol=1e-15, atol=tolerance)
    if metric == "manhattan":  # No square root merges unequal costs, so the order is unique.
        assert_array_equal(units, np.argsort(expected, axis=1, kind="stable")[:, :n_nearest])


@pytest.mark.parametrize("metric", METRICS)
@settings(max_examples=300)
@given(problem=generate_problems(), n_nearest=st.sampled_from([1, 1, 2, 6, 40]))
def test_search_agrees_with_cdist(metric, problem, n_nearest):
    X, prototypes = problem
    actual = find_nearest(X, prototypes, Metric(metric), n_nearest=min(n_nearest, len(prototypes)))
    assert_nearest(actual, X, prototypes, metric)


@pytest.mark.parametrize("metric", METRICS)
@given(problem=generate_problems(missing_fractions=[0.7]), n_nearest=st.sampled_from([1, 1, 2]))
def test_sparse_search_agrees_with_cdist(metric, problem, n_nearest):
    X, prototypes = np.nan_to_num(problem[0]), problem[1]
    actual = find_nearest(
        sparse.csr_array(X), prototypes, Metric(metric), n_nearest=min(n_nearest, len(prototypes))
    )
    assert_nearest(actual, X, prototypes, metric)


def run_strategy(make_strategy, X, prototypes, metric, n_nearest=1):
    actual = allocate_nearest(len(X), n_nearest)
    work = make_strategy(build_codebook(prototypes, Metric(metric).code))(make_readonly(X), *actual)
    return NearestPrototypes(actual.units, Metric(metric).from_costs(actual.distances)), work


def make_tile_factory(sample, use_ball_tree=True):
    return lambda codebook: TileSearch(
        codebook.prototypes,
        make_readonly(sample),
        order_by_similarity(codebook.prototypes) if use_ball_tree else None,
    )


@pytest.mark.parametrize("use_ball_tree", [False, True])
@settings(max_examples=300)
@given(
    problem=generate_problems(missing_fractions=(0, 0.02, 0.3)),
    sample_size=st.sampled_from([1, 5, 70]),
)
def test_tile_search_agrees_with_full_search(use_ball_tree, problem, sample_size):
    actual, _ = run_strategy(
        make_tile_factory(problem[0][:sample_size], use_ball_tree), *problem, "euclidean"
    )
    assert_nearest(actual, *problem, "euclidean")
    assert_array_equal(actual.units, find_nearest(*problem).units)


@pytest.mark.parametrize("missing_fraction", [0, 0.1])
@pytest.mark.parametrize("n_features", [1, 2, 7, 32])
@pytest.mark.parametrize("n_units", [3, 41, 530])
def test_rows_within_one_grid_cell_of_a_voronoi_edge_get_exact_winners(
    n_units, n_features, missing_fraction
):
    rng = np.random.default_rng(n_units)
    prototypes = rng.normal(size=(n_units, n_features))
    prototypes[0] *= 40  # Outside the grid.
    pairs = find_nearest(rng.normal(size=(5003, n_features)), prototypes, n_nearest=2).units
    X = prototypes[pairs].mean(axis=1) + rng.normal(scale=1e-4, size=(5003, n_features))
    X = add_missing_values(np.where(np.abs(X) < 5, X, 0), missing_fraction)
    actual = find_nearest(X, prototypes, order=order_by_similarity(prototypes))
    assert_array_equal(actual.units, find_nearest(X, prototypes, n_nearest=2).units[:, :1])


def test_a_coarse_grid_falls_back_to_full_search_early():
    points = np.random.default_rng(0).normal(size=(9000, 3)) + [[1e6], [-1e6]] * 4500
    X, prototypes = points[300:], points[:300]
    actual, work = run_strategy(make_tile_factory(X[:100], False), X, prototypes, "euclidean")
    assert_array_equal(actual.units[:, 0], naive.find_winners(X, prototypes))
    assert 1 < work < 1.2


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@given(generate_problems(feature_range=(33, 90)))
def test_subspace_search_agrees_with_cdist(metric, problem):
    actual, _ = run_strategy(SubspaceSearch, *problem, metric, n_nearest=min(2, len(problem[1])))
    assert_nearest(actual, *problem, metric)


@pytest.mark.parametrize("n_features", [10, 300])
@pytest.mark.parametrize("missing_fraction", [0, 0.1])
def test_pruning_skips_most_of_the_work_on_clustered_data(n_features, missing_fraction):
    points, _ = make_blobs(3300, n_features, n_groups=30)
    X, prototypes = add_missing_values(points[:1000], missing_fraction), points[1000:]
    make_strategy = make_tile_factory(X) if n_features == 10 else SubspaceSearch
    actual, work = run_strategy(make_strategy, X, prototypes, "euclidean")
    assert_array_equal(actual.units[:, 0], naive.find_winners(X, prototypes))
    assert work < (0.2 if n_features == 10 else 0.5)


def test_a_small_example_with_known_distances():
    prototypes = np.array([[0.0, 0], [3, 4], [3, 4], [6, 8]])
    actual = find_nearest(np.array([[3.0, 0], [4.5, 6], [np.nan, 7]]), prototypes, n_nearest=2)
    assert actual.units.tolist() == [[0, 1], [1, 2], [3, 1]]
    assert actual.distances.tolist() == [[3, 4], [2.5, 2.5], [1, 3]]


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("n_copies", [1, 1000])
def test_ties_go_to_the_lowest_index_in_any_order(metric, n_copies):
    prototypes = np.random.default_rng(0).normal(size=(300, 3)).repeat(2, axis=0)
    X = np.tile(prototypes[:6] * 1.001, (n_copies, 1))
    actual = find_nearest(X, prototypes, Metric(metric), order=np.arange(600)[::-1])
    assert actual.units.ravel().tolist() == [0, 0, 2, 2, 4, 4] * n_copies


def test_a_difference_below_float32_precision_determines_the_winner():
    prototypes = np.array([[1.0, 1], [1 - 1e-13, 1], [50, 50]])
    assert find_nearest(np.zeros((1, 2), np.float32), prototypes).units.item() == 1


def test_a_row_that_overflows_float32_gets_the_exact_winner():
    prototypes = np.array([[0.0, 1], [1e30, 1], [2, 1]]) * 1e-20
    assert find_nearest(np.array([[1e24, 0]]), prototypes).units.item() == 1


@pytest.mark.parametrize("metric", METRICS)
def test_feature_weights_scale_each_term(metric):
    (X, _), weights = make_blobs(60, 4), np.array([1, 4, 0, 0.25])
    factors = weights if metric == "manhattan" else np.sqrt(weights)
    actual = find_nearest(X[20:], X[:20], Metric(metric, weights))
    assert_nearest(actual, X[20:] * factors, X[:20] * factors, metric)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "features"),
    [("haswell", "+avx,+avx2,+fma"), ("x86-64", "+sse2"), ("haswell", "+avx,+avx2,+fma,wide")],
    ids=["avx2", "sse2", "lanes of avx512"],
)
def test_search_is_exact_when_compiled_for_another_processor(name, features, tmp_path):
    if "+avx2" not in get_host_cpu_features().split(","):
        pytest.skip("this processor cannot run the code")
    features, wide, _ = features.partition(",wide")
    # Vectors of 32 lanes are valid on any processor, so their logic is tested without AVX-512.
    setup = "import nervura.kernels.simd as v; v.LANES = 32; " * bool(wide)
    arguments = [__file__, "-q", "-x", "-m", "not slow", "-p", "no:cacheprovider"]
    program = f"{setup}import pytest; raise SystemExit(pytest.main({arguments!r}))"
    target = {
        "NUMBA_CPU_NAME": name,
        "NUMBA_CPU_FEATURES": features,
        "NUMBA_CACHE_DIR": str(tmp_path),
    }
    subprocess.run([sys.executable, "-c", program], env=os.environ | target, check=True)


@pytest.mark.parametrize("metric", METRICS)
@settings(max_examples=60, deadline=None, derandomize=True)
@given(problem=generate_problems())
def test_direct_search_agrees_with_full_search(problem, metric):
    X, prototypes = problem
    full = find_nearest(np.vstack([X] * 5), prototypes, Metric(metric), n_nearest=2)
    direct = find_nearest(X[:3], prototypes, Metric(metric), n_nearest=2)
    assert_array_equal(direct.units, full.units[: len(direct.units)])


@pytest.mark.parametrize("metric", METRICS)
@settings(max_examples=40, deadline=None, derandomize=True)
@given(problem=generate_problems())
def test_distance_matrix_agrees_with_cdist(problem, metric):
    actual = compute_distance_matrix(*problem, Metric(metric), None)
    assert_allclose(
        actual,
        naive.compute_distances(*problem, metric),
        rtol=1e-12,
        atol=1e-14 * (metric == "cosine"),
    )
