import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from nervura.data.memory import ArraySource
from nervura.data.sums import UnitSums
from nervura.search.metrics import Metric

PROTOTYPES = np.array([[0.0, 0], [10, 0]])


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array])
def test_sums_apply_row_weights_and_rank_weights_to_the_selected_rows(convert):
    X = convert(np.array([[3.0, 4], [99, 99], [10, 2]]))
    source = ArraySource(X, False, np.array([0, 2]), np.array([2.0, 1]), Metric(), None)
    sums = source.compute_sums(PROTOTYPES, rank_weights=(1, 0.5))
    assert_allclose(sums.table, [[6 + 5, 8 + 1, 2 + 0.5], [10 + 3, 2 + 4, 1 + 1]])
    assert (sums.error, sums.weight) == (2 * 5 + 2, 3)


def test_sums_count_each_feature_separately_with_missing_values():
    X = np.array([[1.0, np.nan], [3, 6], [9, np.nan]])
    sums = ArraySource(X, True, np.arange(3), None, Metric(), None).compute_sums(PROTOTYPES)
    assert_array_equal(sums.table, [[4, 6, 2, 1], [9, 0, 1, 0]])
    assert_array_equal(sums.compute_means(PROTOTYPES, Metric()), [[2, 6], [9, 0]])


def test_a_sample_represents_rows_in_proportion_to_their_weights():
    weights = np.repeat([1.0, 3], 500)
    source = ArraySource(np.zeros((1000, 1)), False, np.arange(1000), weights, Metric(), None)
    sample = source.sample(100, seed=(0,))
    assert sample.weights is None
    assert np.bincount(sample.row_indices // 500).tolist() == [25, 75]


def test_a_unit_whose_weight_underflows_keeps_its_prototype():
    sums = UnitSums(np.array([[6.0, 2.0], [0.0, 0.0], [1e-320, 0.0]]))
    assert_array_equal(sums.compute_means(np.full((3, 1), 7.0), Metric()), [[3], [7], [7]])
