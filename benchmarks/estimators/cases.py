"""The cases of the `width` suite: tuples of a name, our call, the peer's name and its call."""

import numpy as np
import polars as pl
from scipy import sparse
from sklearn import (
    cluster,
    decomposition,
    ensemble,
    linear_model,
    manifold,
    neighbors,
    neural_network,
    preprocessing,
)
from sklearn.base import clone
from sklearn.metrics import pairwise_distances, pairwise_distances_argmin_min

import nervura
from benchmarks.peers import numpy_baselines
from nervura.maps import measures

SHAPE, N_UNITS, SUBSET_SIZE = (11, 13), 143, 2000


def _make_numpy_case(name, call, *peer_call):
    return name, call, "NumPy", peer_call


def _make_sklearn_case(name, call, *peer_call):
    return name, call, "scikit-learn", peer_call


def _make_prediction_cases(model, X, make_case, *peer_call, method="predict"):
    for name, rows in ("", X), (", one row", X[:1]):
        call = getattr(model, method), rows
        yield make_case(f"{type(model).__name__}.{method}{name}", call, *peer_call, rows)


def _make_training_cases(model, data, *peer_call):
    """Yield `fit` and `partial_fit` of a one-epoch model, each on a new instance."""
    for method in "fit", "partial_fit":
        call = _fit_new_model, type(model), model.get_params(deep=False), method, *data
        yield _make_numpy_case(f"{type(model).__name__}.{method}", call, *peer_call)


def _fit_new_model(model_class, parameters, method, *data):
    return getattr(model_class(**parameters), method)(*data)


def _make_warm_started_map(model_class, *data, **parameters):
    """Return a fitted map whose `init` is its prototypes, which the NumPy baseline also uses."""
    model = model_class(SHAPE, n_epochs=5, **parameters).fit(*data)
    return model.set_params(init=model.prototypes_)


def _add_missing_values(X):
    return np.where(np.random.default_rng(0).random(X.shape) < 0.1, np.nan, X)


def make_map_training_cases(X, y):
    for name, rows, parameters in (
        ("", X, {}),
        (", missing values", _add_missing_values(X), {}),
        (", cosine", X, {"metric": "cosine"}),
        (", Manhattan", X, {"metric": "manhattan"}),
        (", rectangular toroid", X, {"lattice": "rectangular", "toroid": True}),
    ):
        som = _make_warm_started_map(nervura.SOM, rows, **parameters)
        yield _make_numpy_case(
            f"SOM.fit{name}", (som.fit, rows), numpy_baselines.fit_batch_map, rows, som, 5
        )
    som, X_subset = _make_warm_started_map(nervura.SOM, X), X[:SUBSET_SIZE]
    rates = 0.1 * numpy_baselines.compute_neighborhood(som)
    online_call = (
        numpy_baselines.run_online_pass,
        X_subset,
        som.prototypes_,
        lambda distances: rates[distances.argmin()],
    )
    yield _make_numpy_case(
        "SOM.partial_fit", (nervura.SOM(SHAPE).partial_fit, X_subset), *online_call
    )
    call = nervura.SOMClassifier(SHAPE).partial_fit, X_subset, y[:SUBSET_SIZE]
    yield _make_numpy_case("SOMClassifier.partial_fit", call, *online_call)
    call = _make_warm_started_map(nervura.SOMClassifier, X, y).fit, X, y
    yield _make_numpy_case(
        "SOMClassifier.fit",
        call,
        lambda: numpy_baselines.count_votes(X, y, numpy_baselines.fit_batch_map(X, som, 5)),
    )
    tree = nervura.HierarchicalSOM(max_depth=2).fit(X)
    yield _make_numpy_case(
        "HierarchicalSOM.fit", (tree.fit, X), numpy_baselines.fit_hierarchy, X, tree
    )
    yield from _make_prediction_cases(
        tree, X, _make_numpy_case, lambda rows: numpy_baselines.find_leaves(rows, tree)
    )
    if X.shape[1] < 100:  # A linear model of 2,000 features in each unit doesn't fit in memory.
        model = _make_warm_started_map(nervura.SOMRegressor, X, y, alpha=1)
        yield _make_numpy_case(
            "SOMRegressor.fit", (model.fit, X, y), numpy_baselines.fit_local_models, X, y, som, 5
        )
        yield from _make_prediction_cases(
            model, X, _make_numpy_case, numpy_baselines.predict_local_models, model
        )


def make_map_inference_cases(X, y):
    som, X_incomplete, frame = (
        nervura.SOM(SHAPE, n_epochs=5).fit(X),
        _add_missing_values(X),
        pl.DataFrame(X),
    )
    W, X_subset = som.prototypes_.astype(X.dtype), X[:SUBSET_SIZE]
    X_sparse = sparse.csr_matrix(X * (np.random.default_rng(0).random(X.shape) < 0.03))
    for name, method, rows in (
        ("predict", som.predict, X),
        ("predict, one row", som.predict, X[:1]),
        ("predict, frame", nervura.SOM(SHAPE).fit(frame).predict, frame),
        ("predict, sparse", som.predict, X_sparse),
        ("transform", som.transform, X),
        ("quantization_error", som.quantization_error, X),
    ):
        yield _make_sklearn_case(
            f"SOM.{name}", (method, rows), pairwise_distances_argmin_min, rows, W
        )
    yield _make_sklearn_case("SOM.distances", (som.distances, X), pairwise_distances, X, W)
    yield _make_numpy_case(
        "SOM.impute",
        (som.impute, X_incomplete),
        lambda: np.where(
            np.isnan(X_incomplete), W[numpy_baselines.find_winners(X_incomplete, W)], X_incomplete
        ),
    )
    yield _make_numpy_case("u_matrix", (som.u_matrix,), numpy_baselines.compute_u_matrix, som)
    yield _make_numpy_case(
        "topographic_error",
        (som.topographic_error, X),
        numpy_baselines.compute_topographic_error,
        som,
        X,
    )
    for name, *arguments in (
        ("distortion", som, X),
        ("kaski_lagus_error", som, X),
        ("explained_variance", som, X),
        ("topographic_product", som),
    ):
        call = getattr(measures, name), *arguments
        yield _make_numpy_case(name, call, getattr(numpy_baselines, f"compute_{name}"), *arguments)
    call = measures.purity, som, X, y
    yield _make_numpy_case(
        "purity", call, lambda: numpy_baselines.count_votes(X, y, W).max(axis=1).sum() / len(X)
    )
    call = measures.trustworthiness, som, X_subset
    yield _make_sklearn_case(
        "trustworthiness", call, manifold.trustworthiness, X_subset, som.transform(X_subset)
    )


def make_quantizer_cases(X, y):
    X_subset, initial_codebook = X[:SUBSET_SIZE], X[:N_UNITS]
    kmeans = cluster.KMeans(N_UNITS, init=initial_codebook, max_iter=10, tol=0)
    yield _make_sklearn_case(
        "LBG.fit",
        (nervura.LBG(init=initial_codebook, n_epochs=10, tolerance=0).fit, X),
        kmeans.fit,
        X,
    )
    call = nervura.NeuralGas(init=initial_codebook, training="batch", n_epochs=3).fit, X
    yield _make_numpy_case(
        "NeuralGas.fit, batch",
        call,
        numpy_baselines.fit_batch_neural_gas,
        X,
        initial_codebook,
        [1.7, 0.3, 0.05],
    )
    grid = nervura.GrowingGrid(n_steps=5000).fit(X_subset)
    grid_rates = 0.1 * numpy_baselines.compute_neighborhood(grid, 0.7)
    for model, W, rates in (
        (
            nervura.CompetitiveLearning(init=initial_codebook),
            initial_codebook,
            lambda distances: 0.1 * (distances == distances.min()),
        ),
        (
            nervura.NeuralGas(init=initial_codebook, radius=2),
            initial_codebook,
            lambda distances: 0.1 * np.exp(-distances.argsort().argsort() / 2),
        ),
        (grid, grid.prototypes_, lambda distances: grid_rates[distances.argmin()]),
    ):
        name = f"{type(model).__name__}.partial_fit"
        yield _make_numpy_case(
            name, (model.partial_fit, X_subset), numpy_baselines.run_online_pass, X_subset, W, rates
        )
    yield from _make_training_cases(
        nervura.GrowingNeuralGas(n_epochs=1),
        [X_subset],
        numpy_baselines.fit_growing_neural_gas,
        X_subset,
    )
    W = grid.prototypes_.astype(X.dtype)  # All quantizers predict by the same code.
    yield from _make_prediction_cases(
        grid, X, _make_sklearn_case, lambda X: pairwise_distances_argmin_min(X, W)
    )


def make_lvq_cases(X, y):
    X_subset, labels, initial_codebook = X[:SUBSET_SIZE], y[:SUBSET_SIZE], (X[:45], y[:45])
    model = nervura.LVQ("lvq1", init=initial_codebook, n_epochs=1)
    yield from _make_training_cases(
        model, (X_subset, labels), numpy_baselines.fit_lvq, X_subset, labels, *initial_codebook
    )
    call = nervura.GLVQ(init=initial_codebook).partial_fit, X, y
    yield _make_numpy_case(
        "GLVQ.partial_fit", call, numpy_baselines.fit_glvq, X, y, *initial_codebook, 1
    )
    call = nervura.GLVQ(init=initial_codebook, n_epochs=10).fit, X, y
    yield _make_numpy_case("GLVQ.fit", call, numpy_baselines.fit_glvq, X, y, *initial_codebook, 10)
    for model in nervura.LVQ(), nervura.GLVQ(n_epochs=2), nervura.SOMClassifier(SHAPE):
        W = model.fit(X_subset, labels).prototypes_.astype(X.dtype)
        peer = neighbors.KNeighborsClassifier(1).fit(W, np.arange(len(W)) % 3)
        yield from _make_prediction_cases(model, X, _make_sklearn_case, peer.predict)
    model = nervura.GLVQ("matrix", n_epochs=1).fit(X_subset, labels)
    yield _make_numpy_case(
        "GLVQ.transform", (model.transform, X), np.matmul, X, model.projection_.T
    )


def make_art_and_hopfield_cases(X, y):
    X, y, bits = X[:500], y[:500], (X[:500] > 0).astype(X.dtype)
    for model, rows, labels in (
        (nervura.FuzzyART(), X, 0 * y),
        (nervura.ART1(), bits, 0 * y),
        (nervura.ARTMAP(), X, y),
    ):
        yield from _make_training_cases(
            model, (rows, labels), numpy_baselines.fit_art, rows, labels, 0.75
        )
        templates = model.fit(rows, labels).templates_
        yield from _make_prediction_cases(
            model,
            rows,
            _make_numpy_case,
            lambda W, X: numpy_baselines.predict_categories(numpy_baselines.complement_code(X), W),
            templates,
        )
    cues = 2 * bits[:200] - 1
    patterns, memory = cues[: 1 + X.shape[1] // 20], nervura.Hopfield()
    yield from _make_training_cases(memory, [patterns], lambda: patterns.T @ patterns / X.shape[1])
    weights = memory.fit(patterns).weights_
    yield _make_numpy_case(
        "Hopfield.recall", (memory.recall, cues), numpy_baselines.recall_patterns, weights, cues
    )


def make_perceptron_cases(X, y):
    X_subset, labels = X[:SUBSET_SIZE], y[:SUBSET_SIZE]
    for model, name in (
        (nervura.Madaline(n_epochs=1), "madaline"),
        (nervura.Backprop(n_epochs=1), "backprop"),
    ):
        yield from _make_training_cases(
            model.fit(X_subset, labels),
            (X_subset, labels),
            getattr(numpy_baselines, f"fit_{name}"),
            X_subset,
            labels,
        )
        yield from _make_prediction_cases(
            model, X, _make_numpy_case, getattr(numpy_baselines, f"predict_{name}"), model
        )


def make_sklearn_equivalent_cases(X, y):
    layers, fixed = {"hidden_layer_sizes": (50,), "batch_size": 64}, {"max_iter": 5, "tol": None}
    least_squares = {"loss": "squared_error", "learning_rate": "constant", "eta0": 1e-5}
    for model, peer in (
        (nervura.Perceptron(n_epochs=5), linear_model.Perceptron(**fixed)),
        (nervura.Adaline(n_epochs=5), linear_model.SGDClassifier(**least_squares, **fixed)),
        (
            nervura.MLPClassifier(n_epochs=3, **layers),
            neural_network.MLPClassifier(max_iter=3, **layers),
        ),
        (
            nervura.MLPRegressor(n_epochs=3, **layers),
            neural_network.MLPRegressor(max_iter=3, **layers),
        ),
        (nervura.SOMOutlierDetector(SHAPE), ensemble.IsolationForest()),
        (nervura.HebbianPCA(2, n_epochs=1), decomposition.IncrementalPCA(2, batch_size=200)),
    ):
        name, method = type(model).__name__, "predict" if hasattr(model, "predict") else "transform"
        yield _make_sklearn_case(
            f"{name}.fit", (model.fit(X, y).fit, X, y), peer.fit(X, y).fit, X, y
        )
        yield from _make_prediction_cases(
            model, X, _make_sklearn_case, getattr(peer, method), method=method
        )
        if hasattr(model, "partial_fit"):
            batch, call = (X[:200], y[:200]), clone(model).fit(X, y).partial_fit
            yield _make_sklearn_case(
                f"{name}.partial_fit", (call, *batch), peer.partial_fit, *batch
            )
    frame, scaler = pl.DataFrame(X), preprocessing.StandardScaler()
    encoder = nervura.TableEncoder().fit(frame)
    yield _make_sklearn_case("TableEncoder.fit", (encoder.fit, frame), scaler.fit(frame).fit, frame)
    yield _make_sklearn_case(
        "TableEncoder.transform", (encoder.transform, frame), scaler.transform, frame
    )


CASE_GENERATORS = (
    make_map_training_cases,
    make_map_inference_cases,
    make_quantizer_cases,
    make_lvq_cases,
    make_art_and_hopfield_cases,
    make_perceptron_cases,
    make_sklearn_equivalent_cases,
)
