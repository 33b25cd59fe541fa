"""The rule network against naive oracles."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special

from nervura.perceptrons.rule_network import RuleNetwork, grow_rule_network


def grow(X, targets, n_units, should_stop=bool):
    return grow_rule_network(X, targets, n_units, np.random.default_rng(0), should_stop)


def test_units_fire_where_all_conditions_hold():
    network = RuleNetwork(
        2,
        features=np.array([[0, 1], [1, 0]]),
        signs=np.array([[1.0, -1.0], [1.0, 0.0]]),
        thresholds=np.array([[0.5, -2.0], [3.0, -1.0]]),  # x0 > 0.5 and x1 < 2; x1 > 3.
        weights=np.array([[10.0], [100.0]]),
        biases=np.array([1.0]),
    )
    X = np.array([[1, 1], [1, 2], [0.5, 1], [0, 4]])
    assert network.compute_scores(X).ravel().tolist() == [11, 1, 1, 101]


def test_scores_equal_the_naive_sum_over_units():
    X = np.random.default_rng(0).normal(size=(600, 4))
    network = grow(X, np.eye(3)[X[:, :3].argmax(axis=1)], 50)
    fires = (network.signs * X[:, network.features] > network.thresholds).all(axis=2)
    assert_allclose(network.compute_scores(X), fires @ network.weights + network.biases)


def test_the_first_unit_is_the_conjunction_that_made_the_target():
    X = np.repeat(list(itertools.product(range(4), repeat=3)), 5, axis=0).astype(float)
    is_inside = (X[:, 0] > 1) & (X[:, 2] < 1)
    network = grow(X, is_inside[:, None].astype(float), 1)
    # The Newton step of 40 rows, with the L2 penalty of 2 and the learning rate of 0.1.
    step = 0.1 * 40 * (1 - 1 / 8) / (40 + 2)
    assert_allclose(network.compute_scores(X).ravel(), 1 / 8 + step * is_inside)


def test_sharp_rules_are_learned_for_new_rows():
    X = np.random.default_rng(0).normal(size=(3000, 6))
    y = ((X[:, 0] > 1) & (X[:, 1] < 0)).astype(int)
    scores = grow(X[:2000], np.eye(2)[y[:2000]], 200).compute_scores(X[2000:])
    assert special.softmax(scores, axis=1)[np.arange(1000), y[2000:]].mean() > 0.99


def test_constant_features_give_the_class_frequencies():
    network = grow(np.zeros((100, 2)), np.eye(2)[[0] * 80 + [1] * 20], 40)
    probabilities = special.softmax(network.compute_scores(np.ones((1, 2))))
    assert probabilities.ravel() == pytest.approx([0.8, 0.2], abs=0.005)


def test_growth_ends_on_request():
    X = np.arange(50.0)[:, None]
    assert 0 < len(grow(X, X / 50, 1000, lambda: True).weights) < 100
