import numpy as np
import pytest
from numpy.testing import assert_array_equal

from nervura.training.batches import RowSampler


@pytest.mark.parametrize("n_rows", [7, 5000])
def test_each_epoch_is_a_different_permutation(n_rows):
    steps = np.arange(11, 11 + 3 * n_rows)
    epochs = RowSampler(n_rows, True, seed=0, first_step=11).get_positions(steps).reshape(3, -1)
    assert_array_equal(np.sort(epochs), np.tile(np.arange(n_rows), (3, 1)))
    assert len(np.unique(epochs, axis=0)) == 3


def test_positions_do_not_depend_on_the_batch_boundaries():
    steps = np.arange(20_000)
    batches = [RowSampler(300, True, 0).get_positions(part) for part in np.array_split(steps, 7)]
    assert_array_equal(np.concatenate(batches), RowSampler(300, True, 0).get_positions(steps))


def test_unshuffled_rows_cycle_from_the_first_step():
    positions = RowSampler(3, False, seed=0, first_step=10).get_positions(np.arange(10, 15))
    assert positions.tolist() == [0, 1, 2, 0, 1]
