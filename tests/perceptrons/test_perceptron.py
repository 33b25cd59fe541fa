import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from support.samples import make_blobs

from nervura import Perceptron


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array])
def test_one_epoch_matches_the_naive_rule(n_classes, convert):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(120, 17)) * (rng.random((120, 17)) < 0.5), np.arange(120) % n_classes
    weights, one_hot = np.zeros((n_classes if n_classes > 2 else 1, 18)), np.eye(n_classes)
    parameters = {"init": weights.copy(), "n_epochs": 1, "shuffle": False, "learning_rate": 0.5}
    weights_by_step, expected_path = [], [weights.copy()]
    for x, label in zip(np.pad(X, ((0, 0), (0, 1)), constant_values=1), y, strict=True):
        prediction = int(weights[0] @ x > 0) if n_classes == 2 else (weights @ x).argmax()
        if prediction != label:
            weights += 0.5 * np.outer((one_hot[label] - one_hot[prediction])[-len(weights) :], x)
            expected_path.append(weights.copy())
        weights_by_step.append(weights.copy())
    plain = Perceptron("plain", keep_path=True, **parameters).fit(convert(X), y)
    assert_allclose(plain.coef_, weights[:, :-1], atol=1e-12)
    assert_allclose(plain.path_, expected_path, atol=1e-12)
    averaged = Perceptron(**parameters).fit(convert(X), y)
    assert_allclose(averaged.coef_, np.mean(weights_by_step, axis=0)[:, :-1], atol=1e-12)


def test_training_stops_when_separable_classes_are_separated():
    X, y = make_blobs()
    model = Perceptron(random_state=0).fit(X, y)
    assert (model.score(X, y), model.stop_reason_) == (1, "target error")


def test_the_pocket_variant_reaches_the_best_linear_accuracy_on_xor():
    X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    model = Perceptron("pocket", random_state=0).fit(X, y)
    assert (model.score(X, y), model.stop_reason_) == (0.75, "schedule ended")


def test_pocket_and_averaged_weights_are_more_accurate_than_plain_on_noisy_labels():
    X = np.random.default_rng(0).normal(size=(1000, 4))
    y = (X.sum(axis=1) > 0) ^ (np.arange(1000) % 8 == 0)

    def measure_accuracy(variant):
        models = (Perceptron(variant, n_epochs=20, random_state=seed) for seed in range(5))
        return np.mean([model.fit(X, y).score(X, y) for model in models])

    minimum = max(0.83, measure_accuracy("plain") + 0.03)
    assert measure_accuracy("pocket") > minimum
    assert measure_accuracy("averaged") > minimum
