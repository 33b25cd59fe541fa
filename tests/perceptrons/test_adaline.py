import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_wine
from sklearn.linear_model import LinearRegression

from nervura import Adaline, NervuraError, Perceptron


def test_a_constant_learning_rate_matches_the_naive_lms_rule():
    X, y = np.random.default_rng(0).normal(size=(120, 17)), np.arange(120) % 2
    expected = np.zeros(18)
    for x, label in zip(np.pad(X, ((0, 0), (0, 1)), constant_values=1), y, strict=True):
        expected += 0.01 * (2 * label - 1 - expected @ x) * x
    model = Adaline(0.01, n_epochs=1, shuffle=False).fit(X, y)
    assert_allclose(np.append(model.coef_, model.intercept_), expected)


def test_the_automatic_rate_converges_to_least_squares_on_unscaled_data():
    X, y = load_wine(return_X_y=True)
    expected = LinearRegression().fit(X, 2 * np.eye(3)[y] - 1).predict(X)
    assert_allclose(Adaline(random_state=0).fit(X, y).decision_function(X), expected, atol=0.005)


def test_divergence_raises_an_error():
    with pytest.raises(NervuraError, match=r"diverged.*Lower learning_rate"):
        Adaline(0.01).fit(*load_wine(return_X_y=True))


def test_least_squares_can_misclassify_separable_rows():
    X, y = np.array([[-1], [-0.5], [0.5], [1], [20], [21], [22]]), [0, 0, 1, 1, 1, 1, 1]
    assert Adaline(random_state=0).fit(X, y).predict([[0.5]]) == 0
    assert_array_equal(Perceptron(random_state=0).fit(X, y).predict(X), y)
