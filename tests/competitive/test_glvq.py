import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize, sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import make_classification
from sklearn.metrics import recall_score
from sklearn.model_selection import GridSearchCV
from support.samples import load_letters, load_phonemes, make_blobs

from nervura import GLVQ
from nervura.competitive.glvq_loss import MiniBatch, compute_loss_and_gradients


@pytest.mark.parametrize("projection_shape", [None, (4,), (4, 4), (2, 4)], ids=str)
@pytest.mark.parametrize("is_cosine", [False, True])
@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array])
def test_loss_matches_formula_and_gradients_match_finite_differences(
    projection_shape, is_cosine, convert
):
    rng = np.random.default_rng(0)
    X, y, weights = rng.normal(size=(30, 4)), np.arange(30) % 3, rng.random(30)
    X /= np.linalg.norm(X, axis=1, keepdims=True)
    parameters = rng.normal(size=24 + (np.prod(projection_shape) if projection_shape else 0))
    prototype_classes = np.arange(6) % 3

    def unpack_parameters(values):
        projection = values[24:].reshape(projection_shape) if projection_shape else None
        return values[:24].reshape(6, 4), projection

    def compute_naive_loss(values):
        prototypes, projection = unpack_parameters(values)
        matrix = np.eye(4) if projection is None else projection
        matrix = np.diag(matrix) if matrix.ndim == 1 else matrix
        distances = cdist(
            X @ matrix.T, prototypes @ matrix.T, "cosine" if is_cosine else "sqeuclidean"
        )
        is_same_class = prototype_classes == y[:, None]
        d_plus = np.where(is_same_class, distances, np.inf).min(axis=1)
        d_minus = np.where(is_same_class, np.inf, distances).min(axis=1)
        return weights @ (1 / (1 + np.exp(-3 * (d_plus - d_minus) / (d_plus + d_minus))))

    prototypes, projection = unpack_parameters(parameters)
    loss, *gradients = compute_loss_and_gradients(
        MiniBatch(convert(X), y, weights), prototypes, prototype_classes, projection, 3.0, is_cosine
    )
    assert loss == pytest.approx(compute_naive_loss(parameters))
    actual = np.concatenate([np.ravel(gradient) for gradient in gradients if gradient is not None])
    expected = optimize.approx_fprime(parameters, compute_naive_loss)
    assert_allclose(actual, expected, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("relevance", ["diagonal", "matrix"])
def test_relevance_identifies_informative_features_at_any_scale(relevance):
    X = np.random.default_rng(0).normal(size=(600, 6))
    y = X[:, 1] * X[:, 4] > 0
    X = X * [1e4, 1, 1, 50, 1e-3, 1] + 1e3
    model = GLVQ(relevance, prototypes_per_class=4, random_state=0).fit(X, y)
    importances = model.feature_importances_
    assert importances[[1, 4]].min() > 2 * np.delete(importances, [1, 4]).max()
    assert model.score(X, y) > 0.95


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize(
    "parameters",
    [{}, {"relevance": "diagonal"}, {"relevance": "matrix", "n_components": 2}],
    ids=str,
)
@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array])
def test_predict_and_explain_use_transformed_distances(metric, parameters, convert):
    X, y = make_blobs()
    model = GLVQ(metric=metric, random_state=0, **parameters).fit(convert(X), y)
    distances = cdist(model.transform(X), model.transform(model.prototypes_), metric)
    assert model.transform(X).shape[1] == parameters.get("n_components", 5)
    assert_array_equal(model.predict(convert(X)), model.prototype_labels_[distances.argmin(axis=1)])
    assert model.score(X, y) > 0.98
    explanation, exponent = model.explain(convert(X)), 2 if metric == "euclidean" else 1
    margins = explanation.rival_distances**exponent - explanation.distances**exponent
    assert_allclose(explanation.evidence.sum(axis=1), margins, atol=1e-9)


@pytest.mark.parametrize("relevance", [None, "diagonal", "matrix"])
def test_probabilities_are_calibrated_on_test_rows(relevance):
    X, y = make_classification(6000, 10, n_informative=5, flip_y=0.1, random_state=0)
    model = GLVQ(relevance, random_state=0).fit(X[:3000], y[:3000])
    confidence = model.predict_proba(X[3000:]).max(axis=1).mean()
    assert confidence == pytest.approx(model.score(X[3000:], y[3000:]), abs=0.05)


def test_class_and_sample_weights_increase_minority_recall():
    X, y = make_classification(2000, 6, weights=[0.93], class_sep=0.5, random_state=0)

    def compute_recall(class_weight=None, sample_weight=None):
        model = GLVQ(prototypes_per_class=2, class_weight=class_weight, random_state=0)
        return recall_score(y, model.fit(X, y, sample_weight).predict(X))

    unweighted_recall = compute_recall()
    assert compute_recall(class_weight="balanced") > unweighted_recall + 0.1
    assert compute_recall(sample_weight=1 + 12 * y) > unweighted_recall + 0.1


@pytest.mark.reference
@pytest.mark.parametrize(("relevance", "min_accuracy"), [(None, 0.94), ("matrix", 0.97)])
def test_accuracy_on_letters(public_data, relevance, min_accuracy):
    train, test = load_letters(public_data)
    model = GLVQ(relevance, prototypes_per_class=20, random_state=0).fit(*train)
    assert model.score(*test) >= min_accuracy


@pytest.mark.reference
@pytest.mark.filterwarnings("ignore:The least populated class")
def test_cross_validated_matrix_glvq_exceeds_89_percent_on_phonemes(public_data):
    grid = {"prototypes_per_class": [2, 3, 5, 10], "steepness": [4, 8, 15]}
    search = GridSearchCV(GLVQ("matrix", random_state=0), grid)
    search.fit(*load_phonemes(public_data, "ex1.dat"))
    assert len(search.best_estimator_.prototypes_) <= 200
    assert search.score(*load_phonemes(public_data, "ex2.dat")) > 0.89
