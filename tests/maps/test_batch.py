import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.model_selection import GridSearchCV
from support import naive
from support.samples import add_missing_values, make_blobs

import nervura
from nervura import SOM

METRICS = ["euclidean", "cosine", "manhattan"]
X, _ = make_blobs()


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("name", ["gaussian", "bubble", "cut_gaussian", "epanechnikov"])
@pytest.mark.parametrize(
    ("kind", "toroid"), [("hexagonal", False), ("hexagonal", True), ("rectangular", False)]
)
def test_one_epoch_matches_the_naive_implementation(metric, name, kind, toroid):
    rows, initial_prototypes, weights = add_missing_values(X[20:]), X[:20], np.linspace(0, 3, 280)
    som = SOM(
        (4, 5),
        lattice=kind,
        toroid=toroid,
        neighborhood=name,
        metric=metric,
        init=initial_prototypes,
        n_epochs=1,
        final_radius=1.5,
    )
    neighborhood_weights = naive.evaluate_neighborhood(
        name, naive.compute_lattice_distances((4, 5), kind, toroid), 1.5
    )
    expected = naive.run_batch_epoch(
        rows, initial_prototypes, neighborhood_weights, metric, weights
    )
    assert_allclose(som.fit(rows, sample_weight=weights).prototypes_, expected, rtol=1e-10)


def test_one_epoch_matches_a_manual_calculation():
    som = SOM((3,), neighborhood="bubble", init=[[0], [5], [10]], n_epochs=1).fit([[1], [3], [11]])
    assert som.prototypes_.ravel().tolist() == [2, 5, 7]


def test_unit_with_zero_neighborhood_weight_is_unchanged():
    som = SOM((4,), neighborhood="bubble", init=[[0], [5], [10], [15]], n_epochs=1).fit([[1]])
    assert som.prototypes_.ravel().tolist() == [1, 1, 10, 15]


@pytest.mark.parametrize("metric", METRICS)
def test_inference_methods_use_the_metric_and_the_lattice(metric):
    rows = add_missing_values(X)
    som = SOM((5, 6), metric=metric, final_radius=0.5, random_state=0).fit(rows)
    distances = naive.compute_distances(rows, som.prototypes_, metric)
    lattice_distances = naive.compute_lattice_distances((5, 6))
    first, second = np.argsort(distances, axis=1, kind="stable").T[:2]
    assert_allclose(som.distances(rows), distances, atol=1e-12)
    assert_array_equal(som.predict(rows), first)
    assert_array_equal(som.labels_, first)
    assert_array_equal(som.hits_, np.bincount(first, minlength=30))
    assert_array_equal(som.transform(rows), som.lattice_.positions[first])
    assert som.score(rows) == pytest.approx(-distances.min(axis=1).mean())
    assert som.topographic_error(rows) == pytest.approx(
        (lattice_distances[first, second] > 1).mean()
    )
    prototype_distances = naive.compute_distances(som.prototypes_, som.prototypes_, metric)
    assert_allclose(
        som.u_matrix().ravel(),
        prototype_distances.mean(axis=1, where=lattice_distances == 1),
        atol=1e-12,
    )


@pytest.mark.parametrize(
    ("metric", "fill_value"), [("euclidean", np.nan), ("cosine", np.nan), ("cosine", 0)]
)
def test_row_without_values_is_excluded(metric, fill_value):
    rows = np.insert(X, 5, fill_value, axis=0)
    som = SOM(metric=metric, random_state=0).fit(rows)
    assert_allclose(
        som.prototypes_, SOM(metric=metric, random_state=0).fit(X).prototypes_, atol=1e-9
    )
    assert som.labels_[5] == som.predict(rows)[5] == -1
    assert np.isnan(som.transform(rows)[5]).all()
    assert np.isnan(som.distances(rows)[5]).all()
    assert som.quantization_error(rows) == pytest.approx(som.quantization_error(X))


def test_integer_weights_equal_repeated_rows():
    weights = np.arange(len(X)) % 4
    weighted = SOM((4, 5), n_epochs=8).fit(X, sample_weight=weights)
    assert_allclose(
        weighted.prototypes_, SOM((4, 5), n_epochs=8).fit(X.repeat(weights, 0)).prototypes_
    )


@pytest.mark.parametrize(("scale", "offset"), [(1, 1e7), (1e30, 0), (1e-30, 0)])
def test_quantization_error_is_invariant_to_scale_and_offset(scale, offset):
    reference, rows = SOM((6, 7), random_state=0).fit(X), X * scale + offset
    som = SOM((6, 7), random_state=0).fit(rows)
    assert_array_equal(som.labels_, naive.find_winners(rows, som.prototypes_))
    assert som.quantization_error(rows) / scale == pytest.approx(
        reference.quantization_error(X), 1e-3
    )


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_two_distant_clusters_are_both_resolved(dtype):
    rows = np.random.default_rng(0).normal(size=(2000, 3))
    rows[::2] += 6000
    som = SOM((10, 20), final_radius=0.3, random_state=0).fit(rows.astype(dtype))
    assert_array_equal(som.labels_, naive.find_winners(rows.astype(dtype), som.prototypes_))
    assert som.quantization_error(rows) < 0.8  # One prototype per cluster would give 1.6.


@pytest.mark.parametrize("n_features", [5, 100])
def test_pca_init_spans_the_principal_axes(n_features):
    rng = np.random.default_rng(0)
    axes = np.linalg.qr(rng.normal(size=(n_features, 5)))[0].T
    rows = 1e5 + rng.normal(size=(2000, 5)) * [5000, 2000, 50, 20, 10] @ axes
    initial_prototypes = (SOM((6, 10), n_epochs=0).fit(rows).prototypes_ - 1e5) @ axes.T
    assert_allclose(initial_prototypes.std(axis=0), [5000, 2000, 0, 0, 0], rtol=0.06, atol=150)
    assert np.ptp(initial_prototypes[:10, 0]) > 10 * np.ptp(
        initial_prototypes[:10, 1]
    )  # The longest side spans the first axis.


def test_sample_init_draws_distinct_rows():
    initial_prototypes = SOM((5, 5), init="sample", n_epochs=0, random_state=0).fit(X).prototypes_
    assert len({tuple(row) for row in initial_prototypes} & {tuple(row) for row in X}) == 25


def test_automatic_shape_depends_on_row_count_and_aspect_ratio():
    rows = np.random.default_rng(0).normal(size=(400_000, 2)) * [2, 1]
    assert SOM(n_epochs=0).fit(rows[:1600]).lattice_.shape == (10, 20)
    assert 2400 <= SOM(n_epochs=0).fit(rows).lattice_.n_units <= 2500
    assert SOM(n_epochs=0, toroid=True).fit(rows[:1000]).lattice_.shape[0] % 2 == 0


def test_sampled_epochs_cover_all_clusters_of_sorted_data():
    rows, labels = make_blobs(200_000, 6, n_groups=10)
    rows = rows[np.argsort(labels)]
    som = SOM(random_state=0).fit(rows)
    errors = [som.quantization_error(chunk) for chunk in np.split(rows, 10)]
    assert max(errors) < 1.8  # One prototype per class would give 2.35.


@pytest.mark.parametrize("n_rare", [150, 500, 2000])
def test_sampled_epochs_fit_a_rare_cluster_as_well_as_full_epochs(n_rare):
    errors = []
    for seed in range(6):
        rows, _ = make_blobs(100_000, 8, n_groups=5, seed=seed)
        rows[:n_rare] = np.random.default_rng(seed).normal(size=(n_rare, 8)) + 12
        sampled, full = (SOM((20, 20), n_epochs=n, random_state=seed).fit(rows) for n in (None, 10))
        assert sampled.history_[0]["n_rows"] < 5000 < sampled.history_[-1]["n_rows"] == len(rows)
        errors.append([som.quantization_error(rows[:n_rare]) for som in (sampled, full)])
    sampled_error, full_error = np.mean(errors, axis=0)
    assert sampled_error < 1.1 * full_error


def test_inference_memory_is_bounded():
    rows = np.random.default_rng(0).normal(size=(300_000, 16))
    som = SOM((40, 40), random_state=0).fit(rows[:20_000])
    som.topographic_error(rows[:20_000])  # Exclude compilation from the measurement.
    tracemalloc.start()
    som.predict(rows), som.quantization_error(rows), som.topographic_error(rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6


def test_oversized_map_error_reports_the_required_memory():
    with pytest.raises(ValueError, match=r"needs about [\d,.]+ GB"):
        SOM((1000, 1000)).fit(sparse.eye(3, 500_000, format="csr"))


@pytest.mark.parametrize("metric", METRICS)
def test_sparse_and_dense_input_give_equal_prototypes(metric):
    rows = np.where(np.random.default_rng(0).random((300, 80)) < 0.2, make_blobs(300, 80)[0], 0)
    dense_som, sparse_som = (
        SOM((4, 5), metric=metric).fit(matrix) for matrix in (rows, sparse.coo_array(rows))
    )
    assert_allclose(sparse_som.prototypes_, dense_som.prototypes_, atol=1e-9)
    assert_array_equal(sparse_som.labels_, dense_som.labels_)


def test_wide_sparse_input_is_not_densified():
    rows = sparse.random_array(
        (20_000, 50_000), density=2e-4, format="csr", rng=0
    )  # 8 GB if dense.
    tracemalloc.start()
    som = SOM((3, 3), metric="cosine", random_state=0).fit(rows)
    som.topographic_error(rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200e6


def test_zero_weight_feature_is_learned_but_does_not_affect_winners():
    augmented = np.column_stack([X, 1000 * X[:, 0]])
    som = SOM((4, 5), feature_weights=[1] * 5 + [0], random_state=0).fit(augmented)
    assert_array_equal(som.labels_, SOM((4, 5), random_state=0).fit(X).labels_)
    assert_allclose(som.prototypes_[:, 5], 1000 * som.prototypes_[:, 0])


@pytest.mark.parametrize("training", ["batch", "online"])
def test_resumed_training_equals_uninterrupted_training(training, tmp_path):
    rows, _ = make_blobs(5000)
    som = SOM((6, 6), training=training, random_state=1)
    steps = som.fit_steps(rows, every=2 if training == "batch" else 777)
    next(steps), next(steps)
    assert som.stop_reason_ == "interrupted"
    assert som.predict(rows).shape == (5000,)
    nervura.save(som, tmp_path / "m")
    som = nervura.load(tmp_path / "m")
    last = list(som.fit_steps(rows, resume=True))[-1]
    assert (last.done, som.stop_reason_) == (last.total, "schedule ended")
    assert_array_equal(
        som.prototypes_, SOM((6, 6), training=training, random_state=1).fit(rows).prototypes_
    )


def test_failed_fit_leaves_the_map_unfitted():
    som = SOM().fit(X)
    with pytest.raises(ValueError, match="infinity"):
        som.fit(np.full((5, 9), np.inf))
    with pytest.raises(ValueError, match="not fitted"):
        som.predict(np.zeros((1, 9)))


def test_verbose_prints_a_progress_bar(capsys):
    SOM(verbose=True).fit(X)
    assert "100%" in capsys.readouterr().err


def test_grid_search_selects_the_lower_quantization_error():
    search = GridSearchCV(SOM((5, 5)), {"final_radius": [0.5, 3]}, cv=2).fit(X)
    assert search.best_params_ == {"final_radius": 0.5}


@pytest.mark.parametrize(
    "parameters",
    [
        {"metric": "taxi"}, {"init": "best"}, {"init": np.zeros((3, 3))}, {"n_epochs": -1},
        {"n_epochs": 2.5}, {"final_radius": 0}, {"radius": np.nan}, {"n_jobs": 0},
        {"final_learning_rate": 0, "training": "online"}, {"n_steps": 5, "n_epochs": 1},
        {"neighborhood": "mexican_hat"}, {"conscience": 1}, {"feature_weights": [1, 2]},
    ],
    ids=str,
)  # fmt: skip
def test_invalid_parameter_is_named_in_the_error(parameters):
    with pytest.raises(nervura.NervuraError, match=next(iter(parameters))):
        SOM((2, 2), **parameters).fit(make_blobs(50_000)[0])
