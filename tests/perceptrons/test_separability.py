import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support.samples import load_labelled_csv

from nervura import separate
from nervura.perceptrons.separability import count_separable_labelings

DICE_ROLLS = np.array(list(itertools.product(range(1, 7), repeat=3)))
ALL_BELOW_FOUR = (DICE_ROLLS < 4).all(axis=1)


@pytest.mark.parametrize(("n_bits", "expected_count"), [(2, 14), (3, 104)])
def test_the_number_of_separable_boolean_functions(n_bits, expected_count):
    X = list(itertools.product((0, 1), repeat=n_bits))
    labelings = itertools.product((0, 1), repeat=len(X))
    assert sum(bool(separate(X, y)) for y in labelings) == expected_count


def test_the_number_of_separable_labelings_matches_covers_theorem():
    X = np.random.default_rng(0).normal(size=(7, 3))
    results = [separate(X, y, through_origin=True) for y in itertools.product((0, 1), repeat=7)]
    assert sum(map(bool, results)) == count_separable_labelings(7, 3) == 44


def test_the_certificate_is_a_point_in_both_convex_hulls():
    result = separate(DICE_ROLLS, ALL_BELOW_FOUR)
    assert not result
    for in_class in ALL_BELOW_FOUR, ~ALL_BELOW_FOUR:
        assert result.mixture[in_class].sum() == pytest.approx(1)
        assert_allclose(result.mixture[in_class] @ DICE_ROLLS[in_class], result.point)


def test_squared_features_make_the_dice_rolls_separable():
    X = (DICE_ROLLS - 2) ** 2
    result = separate(X, ALL_BELOW_FOUR)
    assert_array_equal(X @ result.weights > result.threshold, ALL_BELOW_FOUR)


@pytest.mark.reference
def test_sonar_is_linearly_separable(public_data):
    X, y = load_labelled_csv(public_data / "tables/sonar.all-data")
    result = separate(X, y)
    assert_array_equal(X @ result.weights > result.threshold, y == "R")
