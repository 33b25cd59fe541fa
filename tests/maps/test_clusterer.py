"""SOMClusterer finds planted clusters of each kind, and none in unimodal data."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_circles, make_moons
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture
from support.null_tables import make_null_table

import nervura
from nervura import SOMClusterer, TableEncoder
from nervura.maps.clustering.centroids import estimate_silhouette, refine_codebook
from nervura.maps.clustering.mixtures import expand_terms, fit_mixture
from nervura.maps.clustering.null_model import NullModel


def make_grid(rng):
    labels = np.arange(800) % 16
    return 7 * np.column_stack([labels // 4, labels % 4]) + rng.normal(size=(800, 2)), labels


def make_parallel_bars(rng):
    labels = np.arange(600) % 3
    return np.column_stack([rng.normal(0, 3, 600), rng.normal(labels, 0.08)]), labels


def make_unequal_blobs(rng):
    labels = np.repeat(range(3), [600, 120, 30])
    return 9 * np.eye(8)[labels] + rng.normal(size=(750, 8)), labels


def make_flags(rng):
    """Two groups that differ in six noisy flags, beside two uninformative numbers."""
    labels = np.arange(600) % 2
    flags = (labels[:, None] + np.arange(6) + (rng.random((600, 6)) < 0.1)) % 2
    return np.column_stack([2 * flags, rng.normal(size=(600, 2))]), labels


def make_rings(rng):
    return make_circles(600, noise=0.03, factor=0.4, random_state=rng.integers(99))


def make_incomplete_blobs(rng):
    labels = np.arange(500) % 5
    X = 4 * rng.normal(size=(5, 12))[labels] + rng.normal(size=(500, 12))
    return np.where(rng.random(X.shape) < 0.3, np.nan, X), labels


@pytest.mark.parametrize(
    "make_data",
    [
        make_grid,
        make_parallel_bars,
        make_unequal_blobs,
        make_flags,
        make_rings,
        make_incomplete_blobs,
    ],
)
def test_count_and_clusters_are_recovered(make_data):
    X, labels = make_data(np.random.default_rng(0))
    model = SOMClusterer(random_state=0).fit(X)
    assert model.n_clusters_ == labels.max() + 1
    assert adjusted_rand_score(labels, model.labels_) > 0.9
    assert model.separation_ == ("overlapping" if make_data is make_flags else "distinct")
    # The sparse ends of the bars mislead the graph in some subsamples.
    min_stability = 0.55 if make_data is make_parallel_bars else 0.75
    assert model.stability_[model.n_clusters_].min() > min_stability
    probabilities = model.predict_proba(X)
    assert_allclose(probabilities.sum(axis=1), 1)
    assert_array_equal(probabilities.argmax(axis=1), model.labels_)
    assert_array_equal(probabilities.max(axis=1), model.confidences_)


@pytest.mark.parametrize("seed", range(8))
def test_independent_unimodal_columns_form_one_cluster(seed):
    X = TableEncoder().fit_transform(make_null_table(seed)[:600])
    model = SOMClusterer(random_state=0).fit(X)
    assert (model.n_clusters_, model.separation_) == (1, "none")


@pytest.mark.parametrize("noise", [0.02, 0.5])
def test_correlated_skewed_cloud_is_sliced_only_on_request(noise):
    rng = np.random.default_rng(0)
    X = np.exp(0.5 * (rng.normal(size=(500, 1)) + noise * rng.normal(size=(500, 4))))
    whole, sliced = (SOMClusterer(split_continuum=s, random_state=0).fit(X) for s in (False, True))
    assert whole.n_clusters_ == 1 < sliced.n_clusters_
    assert whole.separation_ == sliced.separation_ == "none"


def test_confidence_falls_at_a_border_and_without_the_distinguishing_value():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1000, 2)) + np.outer(np.arange(1000) % 2, [6, 0])
    model = SOMClusterer(2, random_state=0).fit(X)
    labels, confidences = model.assign_rows([[0, 0], [3, 0], [np.nan, 0], [np.nan, np.nan]])
    assert confidences[0] > 0.99
    assert max(confidences[1:3]) < 0.9
    assert (labels[3], confidences[3]) == (-1, 0)


def test_connected_model_stores_no_training_row():
    X = np.vstack([make_moons(200, noise=0.03, random_state=0)[0], [[2.6, 1.4]]])
    model = SOMClusterer(2, random_state=0).fit(X)
    assert model.kind_ == "connected"
    assert np.abs(model.partitions_[2].prototypes[:, None] - X).sum(axis=2).min() > 1e-6


def test_extra_counts_are_the_only_other_counts_accepted():
    X, _ = make_unequal_blobs(np.random.default_rng(0))
    model = SOMClusterer(extra_counts=[2], random_state=0).fit(X)
    assert set(model.predict(X, 2)) == {0, 1}
    with pytest.raises(nervura.NervuraError, match=r"fitted counts \[2, 3\], not 4"):
        model.predict(X, 4)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
@pytest.mark.parametrize("make_data", [make_rings, make_incomplete_blobs])
def test_onnx_graph_gives_the_same_probabilities(make_data, metric):
    onnxruntime = pytest.importorskip("onnxruntime", reason="It has no build for Python 3.15.")
    rng = np.random.default_rng(0)
    X, labels = make_data(rng)
    X = np.column_stack([X, np.ones(len(X))])
    weights = rng.uniform(0.8, 1.2, X.shape[1])
    model = SOMClusterer(labels.max() + 1, metric=metric, feature_weights=weights, random_state=0)
    model.fit(X)
    rows = X * rng.normal(1, 0.5, X.shape)
    rows[:50, 0], rows[50] = np.nan, np.nan
    session = onnxruntime.InferenceSession(nervura.to_onnx(model, np.float64).SerializeToString())
    predictions, probabilities = session.run(None, {"X": rows})
    assert_array_equal(predictions, model.predict(rows))
    assert_allclose(probabilities, model.predict_proba(rows), atol=1e-5)


def test_codebook_epoch_equals_a_naive_one():
    points = np.random.default_rng(0).normal(size=(101, 3))
    winners = np.linalg.norm(points[:, None] - points[:5], axis=2).argmin(axis=1)
    codebook = refine_codebook(points, points[:5], max_epochs=1)
    assert_array_equal(codebook.labels, winners)
    assert_allclose(codebook.centroids, [points[winners == j].mean(0) for j in range(5)], 1e-5)
    assert codebook.error == pytest.approx(((points - codebook.centroids[winners]) ** 2).sum())


def test_tied_centroid_loses_to_the_lower_index_and_is_removed():
    codebook = refine_codebook(np.array([[-3.0], [-1], [1], [3]]), np.array([[-1.0], [-1], [1]]))
    assert (codebook.centroids.ravel().tolist(), codebook.error) == ([-2, 2], 4)


def test_silhouette_of_two_pairs():
    # The outer points have a = sqrt(2 * 2) and b = sqrt(25 + 1); the inner ones b = sqrt(9 + 1).
    expected = 1 - (2 / 26**0.5 + 2 / 10**0.5) / 2
    points = np.array([[-3.0], [-1], [1], [3]])
    assert estimate_silhouette(points, np.array([0, 0, 1, 1])) == pytest.approx(expected)


def test_mixture_has_the_likelihood_of_scikit_learns():
    rng, labels = np.random.default_rng(0), np.arange(2000) % 2
    X = rng.normal(size=(2000, 2)) * (1 + labels[:, None]) + 4 * labels[:, None]
    mixture = fit_mixture(expand_terms(X), labels, 40, None)
    expected = GaussianMixture(2, random_state=0).fit(X).score(X) + np.log(2 * np.pi)
    assert mixture.log_likelihood == pytest.approx(expected, abs=0.005)


def test_null_model_fills_a_valley_and_keeps_levels_and_missing_values():
    rng = np.random.default_rng(0)
    bimodal = rng.normal(10 * (np.arange(1000) % 2))
    X = np.column_stack([bimodal, rng.poisson(1, 1000), np.eye(3)[rng.integers(3, size=1000)]])
    X[::7, 1] = np.nan
    null = NullModel(X, rng).draw_correlated()
    assert (np.abs(null[:, 0] - 5) < 2).mean() > 0.1 > (np.abs(bimodal - 5) < 2).mean()
    assert_array_equal(np.sort(null[:, 1]), np.sort(X[:, 1]))
    assert_array_equal(np.isnan(null), np.isnan(X))
    assert_array_equal(null[:, 2:].sum(axis=1), 1)
