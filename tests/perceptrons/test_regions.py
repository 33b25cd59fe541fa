import numpy as np

from nervura import count_cells


def test_lines_in_general_position_give_the_maximum_count():
    lines = np.random.default_rng(0).normal(size=(4, 3))
    assert [count_cells(lines[:n, :2], lines[:n, 2]) for n in (2, 3, 4)] == [4, 7, 11]


def test_coincident_parallel_and_concurrent_lines_are_recognized():
    assert count_cells([[1, 0], [2, 0], [1, 0]], [1, 2, 3]) == 3
    assert count_cells([[1, 0], [0, 1], [1, 1]], [0.1, 0.2, 0.3]) == 6
