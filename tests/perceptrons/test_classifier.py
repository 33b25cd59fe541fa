import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support.samples import make_blobs

from nervura import Adaline, Backprop, Madaline, MLPClassifier, Perceptron, load, save

X, y = make_blobs(150)
QUERY_ROWS = np.vstack([X, np.random.default_rng(0).normal(scale=10, size=(2000, 5))])


@pytest.mark.parametrize(
    "estimator_class", [Adaline, Backprop, Madaline, MLPClassifier, Perceptron]
)
@pytest.mark.parametrize(("n_classes", "excluded_class"), [(2, 0), (2, 1), (3, 1)])
def test_a_class_of_weight_zero_is_never_predicted(
    estimator_class, n_classes, excluded_class, tmp_path
):
    labels = y % n_classes
    is_weighted = labels != excluded_class
    save(estimator_class(random_state=0).fit(X, labels, is_weighted), tmp_path / "model")
    model = load(tmp_path / "model")
    assert excluded_class not in model.predict(QUERY_ROWS)
    assert model.score(X, labels, is_weighted) > 0.95
    scores = model.decision_function(QUERY_ROWS)
    assert_array_equal(
        scores > 0 if n_classes == 2 else scores.argmax(1), model.predict(QUERY_ROWS)
    )


def test_a_class_weight_of_zero_gives_probability_zero():
    probabilities = MLPClassifier(class_weight={1: 0}, random_state=0).fit(X, y).predict_proba(X)
    assert not probabilities[:, 1].any()
    assert_allclose(probabilities.sum(axis=1), 1)


@pytest.mark.parametrize("estimator_class", [Madaline, Perceptron])
def test_a_class_is_excluded_until_partial_fit_gives_it_weight(estimator_class):
    model = estimator_class(random_state=0).fit(X[y > 0], y[y > 0], y[y > 0] == 1)
    model.partial_fit(X, y, sample_weight=y == 1)
    assert set(model.predict(QUERY_ROWS)) == {1}
    for _ in range(60):
        model.partial_fit(X, y)
    assert model.score(X, y) > 0.95


def test_a_declared_class_without_rows_keeps_its_score():
    model = Perceptron("plain", init=[0, 0, 0]).partial_fit([[1, 2]], [1], classes=[0, 1])
    assert model.decision_function([[1, 2], [-1, -2]]).tolist() == [6, -4]
