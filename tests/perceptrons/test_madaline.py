import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import make_circles

from nervura import Madaline


@pytest.mark.parametrize("parameters", [{}, {"rule": "II"}, {"n_hidden": 2, "vote": "or"}], ids=str)
def test_xor_is_learned_for_most_seeds(parameters):
    X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    scores = [Madaline(random_state=seed, **parameters).fit(X, y).score(X, y) for seed in range(10)]
    assert scores.count(1) >= 8


def test_only_rule_ii_updates_the_output_weights():
    X, is_inner = make_circles(400, noise=0.05, factor=0.4, random_state=0)
    y = 1 - is_inner
    rule_i, rule_ii = (
        Madaline(7, rule=rule, vote="or", random_state=0).fit(X, y) for rule in ("I", "II")
    )
    assert_allclose(rule_i.votes_[0], [1 / 7] * 7 + [6 / 7])
    assert np.abs(rule_ii.votes_ - rule_i.votes_).max() > 0.05
    assert min(rule_i.score(X, y), rule_ii.score(X, y)) > 0.95
