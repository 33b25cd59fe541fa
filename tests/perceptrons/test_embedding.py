"""The input layer of tabular networks."""

import numpy as np
from numpy.testing import assert_allclose

from nervura.perceptrons.embedding import (
    IS_MISSING,
    LINEAR,
    RAMP,
    SOFT_CLIP,
    Embedding,
    fit_embedding,
)


def test_each_kind_of_unit_has_its_formula():
    kinds, offsets = np.array([LINEAR, SOFT_CLIP, IS_MISSING, RAMP]), np.array([0, 0, 0, 0.25])
    embedding = Embedding(np.zeros(4, int), kinds, np.ones(4), np.full(4, 2.0), offsets)
    units = embedding.transform(np.array([[3], [1], [np.nan], [-1e200]]))
    expected = [[4, 4 / 2**0.25, 0, 0.75], [0, 0, 0, -0.25], [0, 0, 1, 0], [-2e200, -4, 0, -0.25]]
    assert_allclose(units, expected)


def test_one_extreme_value_does_not_flatten_the_others():
    X = np.random.default_rng(0).normal(size=(500, 1))
    X[0] = 1e9
    assert 0.9 < fit_embedding(X).transform(X[1:])[:, 0].std() < 1.1


def test_ramps_rise_with_the_value_and_are_centered():
    X = np.sort(np.random.default_rng(0).lognormal(size=(1000, 1)), axis=0)
    embedding = fit_embedding(X)
    ramps = embedding.transform(X)[:, embedding.plain_unit_count :]
    assert ramps.shape[1] == 16
    assert (np.diff(ramps, axis=0) >= 0).all()
    assert_allclose(ramps.mean(axis=0), 0, atol=0.01)


def test_features_that_are_missing_together_share_an_indicator():
    X = np.random.default_rng(0).normal(size=(20, 3))
    X[:5, :2] = X[7, 2] = np.nan
    embedding = fit_embedding(X)
    assert embedding.inputs[embedding.kinds == IS_MISSING].tolist() == [0, 2]
