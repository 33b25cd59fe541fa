from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.model_selection import KFold, cross_val_score
from support.samples import load_labelled_csv

from nervura import Backprop
from nervura.perceptrons.error_surface import make_error_function, run_gradient_descent

rng = np.random.default_rng(0)
X, y = rng.normal(size=(40, 35)), np.arange(40) % 3
INITIAL_LAYERS = [rng.normal(size=(n + 1, m)) / 4 for n, m in pairwise([35, 37, 5, 3])]
ONE_ORDERED_EPOCH = {"n_epochs": 1, "shuffle": False}


def get_layers(model):
    return [np.vstack(pair) for pair in zip(model.coefs_, model.intercepts_, strict=True)]


@pytest.mark.parametrize("activation", ["sigmoid", "ramp"])
@pytest.mark.parametrize("momentum", [0, 0.8])
def test_one_epoch_matches_the_naive_rule(activation, momentum):
    expected_layers, updates, k = [layer.copy() for layer in INITIAL_LAYERS], [0, 0, 0], 0.7
    for x, label in zip(X, y, strict=True):
        outputs = [x]
        for layer in expected_layers:
            net = k * np.append(outputs[-1], 1) @ layer
            outputs.append(expit(net) if activation == "sigmoid" else np.clip(net + 0.5, 0, 1))
        error = np.eye(3)[label] - outputs[-1]
        for i in (2, 1, 0):
            derivative = outputs[i + 1] * (1 - outputs[i + 1])
            delta = error * k * (derivative if activation == "sigmoid" else derivative > 0)
            error = expected_layers[i][:-1] @ delta
            updates[i] = 0.3 * np.outer(np.append(outputs[i], 1), delta) + momentum * updates[i]
            expected_layers[i] += updates[i]
    model = Backprop(
        activation=activation,
        steepness=k,
        momentum=momentum,
        init=INITIAL_LAYERS,
        **ONE_ORDERED_EPOCH,
    )
    for actual, expected in zip(get_layers(model.fit(X, y)), expected_layers, strict=True):
        assert_allclose(actual, expected, rtol=1e-9, atol=1e-12)


def test_trace_matches_a_worked_example():
    model = Backprop(init=[[[0], [0]], [[2], [-1]]], learning_rate=1, n_epochs=0).fit(
        [[0], [1]], [0, 1]
    )
    hidden, output = model.trace([4], 1)
    assert (hidden.nets, hidden.outputs, output.nets, output.outputs) == (0, 0.5, 0, 0.5)
    assert (output.deltas, hidden.deltas) == (0.125, 0.0625)
    assert output.changes.ravel().tolist() == [0.0625, 0.125]
    assert hidden.changes.ravel().tolist() == [0.25, 0.0625]
    assert model.set_params(loss="cross_entropy").trace([4], 1)[1].deltas == 0.5


def test_weight_updates_match_finite_differences():
    model = Backprop(init=INITIAL_LAYERS, learning_rate=1, n_epochs=0).fit(X, y)
    trace = model.trace(X[0], y[0])
    for layer, input_index, unit in (0, 33, 36), (0, -1, 2), (1, 35, 4), (2, 1, 0):
        path = run_gradient_descent(
            make_error_function(model, X[:1], y[:1], [(layer, input_index, unit)]),
            INITIAL_LAYERS[layer][input_index, unit],
            1,
            1,
        )
        assert path[1] - path[0] == pytest.approx(trace[layer].changes[input_index, unit], abs=1e-6)


def test_steepness_k_equals_scaling_the_weights_by_k_and_the_rate_by_k_squared():
    steepened = Backprop(
        init=INITIAL_LAYERS, steepness=2, learning_rate=0.1, **ONE_ORDERED_EPOCH
    ).fit(X, y)
    rescaled = Backprop(
        init=[2 * w for w in INITIAL_LAYERS], learning_rate=0.4, **ONE_ORDERED_EPOCH
    ).fit(X, y)
    assert_allclose(2 * steepened.weights_, rescaled.weights_)


def test_step_activation_updates_only_the_output_layer():
    *hidden, output_layer = get_layers(
        Backprop(activation="step", init=INITIAL_LAYERS, **ONE_ORDERED_EPOCH).fit(X, y)
    )
    assert_array_equal(hidden[0], INITIAL_LAYERS[0])
    assert_array_equal(hidden[1], INITIAL_LAYERS[1])
    assert (output_layer != INITIAL_LAYERS[2]).any()


@pytest.mark.reference
def test_sonar_accuracy_is_within_three_points_of_the_published_value(public_data):
    rows, labels = load_labelled_csv(public_data / "tables/sonar.all-data")
    folds = KFold(13, shuffle=True, random_state=0)
    assert cross_val_score(Backprop(12, random_state=0), rows, labels, cv=folds).mean() > 0.817
