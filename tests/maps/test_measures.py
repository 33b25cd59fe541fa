import tracemalloc

import numpy as np
import pytest
from scipy.sparse.csgraph import floyd_warshall
from sklearn.exceptions import NotFittedError
from sklearn.manifold import trustworthiness
from support import naive
from support.samples import add_missing_values, make_blobs

from nervura import SOM, check_health
from nervura.maps import measures

X, y = make_blobs()
SQUARE = np.random.default_rng(0).random((3000, 2))


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
def test_measures_match_their_definitions(metric):
    rows, power = add_missing_values(X), 1 + (metric == "euclidean")
    som = SOM((4, 5), metric=metric, random_state=0).fit(rows)
    distances = naive.compute_distances(rows, som.prototypes_, metric)
    lattice_distances = naive.compute_lattice_distances((4, 5))
    first, second = np.argsort(distances, axis=1, kind="stable").T[:2]
    neighborhood_weights = naive.evaluate_neighborhood("gaussian", lattice_distances[first], 1)
    assert measures.distortion(som, rows) == pytest.approx(
        (neighborhood_weights * distances**power).sum(axis=1).mean()
    )
    path_lengths = floyd_warshall(
        np.where(
            lattice_distances == 1,
            naive.compute_distances(som.prototypes_, som.prototypes_, metric),
            np.inf,
        )
    )
    assert measures.kaski_lagus_error(som, rows) == pytest.approx(
        (distances.min(axis=1) + path_lengths[first, second]).mean()
    )
    centroid = np.nanmean(naive.normalize_rows(rows) if metric == "cosine" else rows, axis=0)
    total_cost = (naive.compute_distances(rows, centroid[None], metric) ** power).sum()
    assert measures.explained_variance(som, rows) == pytest.approx(
        1 - (distances.min(axis=1) ** power).sum() / total_cost
    )


def test_purity_matches_a_manual_calculation():
    som = SOM.from_prototypes([[0], [10]])
    assert measures.purity(som, [[0], [1], [2], [9], [np.nan]], list("aabbb")) == 0.75


def test_topographic_product_sign_indicates_the_dimension_mismatch():
    product_1d, product_2d, product_3d = (
        measures.topographic_product(SOM(shape, lattice="rectangular", random_state=0).fit(SQUARE))
        for shape in ((64,), (8, 8), (4, 4, 4))
    )
    assert product_1d < -0.01 < product_2d < 0.01 < product_3d


def test_topographic_product_matches_a_manual_calculation():
    # Prototypes 0, 3, 1 on a chain. The two orders differ only in each end's nearest unit.
    expected = (np.log(3 / 1 * 1 / 2) + np.log(2 / 1 * 1 / 2)) / 2 / 6
    assert measures.topographic_product(SOM.from_prototypes([[0], [3], [1]])) == pytest.approx(
        expected
    )


def test_trustworthiness_matches_scikit_learn_without_ties():
    units = np.array([0, 1, 4, 9, 15, 22, 32, 34])  # All pairwise differences are distinct.
    prototypes = np.full((35, 5), 1e6)
    prototypes[units] = X[:8]
    actual = measures.trustworthiness(SOM.from_prototypes(prototypes), X[:8], n_neighbors=2)
    assert actual == pytest.approx(trustworthiness(X[:8], units[:, None], n_neighbors=2))


def test_trustworthiness_of_one_unit_is_at_chance_level():
    assert measures.trustworthiness(SOM((1, 1)).fit(X), X) == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize(
    "name", ["distortion", "kaski_lagus_error", "trustworthiness", "explained_variance"]
)
def test_memory_does_not_scale_with_rows_times_units(name):
    rows = np.random.default_rng(0).normal(size=(50_000, 4))
    som = SOM((40, 40), random_state=0).fit(rows)
    tracemalloc.start()
    getattr(measures, name)(som, rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6  # The full distance matrix would take 640 MB.


@pytest.mark.parametrize("training", ["batch", "online"])
@pytest.mark.parametrize(
    "rows", [SQUARE, np.random.default_rng(0).normal(size=(500, 8))], ids=["square", "cloud"]
)
def test_check_health_accepts_a_well_trained_map(training, rows):
    assert check_health(SOM(training=training, random_state=0).fit(rows), rows) == {}


def test_check_health_detects_a_twist():
    x, y = np.meshgrid(np.linspace(0, 1, 12), np.linspace(-0.5, 0.5, 12))
    twisted_grid = np.dstack([x, 0.5 + y * (1 - 2 * x)])
    som = SOM(lattice="rectangular", init=twisted_grid, radius=1, n_epochs=10).fit(SQUARE)
    assert "twisted" in check_health(som, SQUARE)


def test_check_health_detects_dead_units():
    som = SOM((8, 8), init="equal", radius=0.01, n_epochs=3).fit(SQUARE)
    assert "win no row" in check_health(som, SQUARE)["dead units"]


def test_check_health_names_a_dominant_column():
    rows = np.random.default_rng(0).normal(size=(500, 4)) * [1, 1, 30, 1]
    assert (
        "Column 2 contributes 100%" in check_health(SOM().fit(rows), rows)["one column dominates"]
    )


def test_check_health_detects_insufficient_training():
    som = SOM((10, 10), training="online", init="random", n_steps=60, random_state=0).fit(SQUARE)
    assert "too little training" in check_health(som, SQUARE)


@pytest.mark.parametrize(
    ("function", "arguments"),
    [
        (measures.distortion, [X]),
        (measures.kaski_lagus_error, [X]),
        (measures.topographic_product, []),
        (measures.trustworthiness, [X]),
        (measures.explained_variance, [X]),
        (measures.purity, [X, y]),
        (check_health, [X]),
    ],
)
def test_unfitted_map_raises_not_fitted_error(function, arguments):
    with pytest.raises(NotFittedError):
        function(SOM(), *arguments)
