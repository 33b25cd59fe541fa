import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from nervura import Hopfield, NervuraError, NervuraWarning, load, save

RULES = ["hebb", "storkey", "projection", "dense"]
pytestmark = pytest.mark.filterwarnings("ignore::nervura.NervuraWarning")


def make_patterns_and_cues(n_patterns, n_units, flip_fraction=0.1, seed=0):
    rng = np.random.default_rng(seed)
    patterns = rng.choice([-1, 1], (n_patterns, n_units))
    is_flipped = rng.random(patterns.shape).argsort(axis=1) < flip_fraction * n_units
    return patterns, np.where(is_flipped, -patterns, patterns)


def test_hebb_weights_match_formula():
    patterns, _ = make_patterns_and_cues(4, 9)
    assert_allclose(Hopfield().fit(patterns).weights_, patterns.T @ patterns / 9 * (1 - np.eye(9)))


def test_projection_weights_match_pseudoinverse():
    patterns, _ = make_patterns_and_cues(4, 9)
    expected = np.linalg.pinv(patterns) @ patterns * (1 - np.eye(9))
    assert_allclose(Hopfield("projection").fit(patterns).weights_, expected, atol=1e-12)


def test_storkey_weights_match_formula():
    (patterns, _), W = make_patterns_and_cues(4, 9), np.zeros((9, 9))
    for x in patterns:
        fields = np.zeros((9, 9))
        for i, j in itertools.product(range(9), repeat=2):
            fields[i, j] = sum(W[i, k] * x[k] for k in range(9) if k not in (i, j))
        W = (W + (np.outer(x, x) - x[:, None] * fields.T - fields * x) / 9) * (1 - np.eye(9))
    assert_allclose(Hopfield("storkey").fit(patterns).weights_, W, atol=1e-12)


@given(st.sampled_from(RULES), st.integers(1, 30), st.integers(2, 40), st.integers(0, 99))
def test_asynchronous_recall_converges_to_local_energy_minimum(rule, n_patterns, n_units, seed):
    patterns, cues = make_patterns_and_cues(n_patterns, n_units, 0.4, seed)
    model = Hopfield(rule, random_state=seed).fit(patterns)
    states, energies = model.trace(cues[0])
    assert (np.diff(energies) < 0).all()
    assert_array_equal(states[-1], model.recall(cues[0]))
    single_flips = states[-1] * (1 - 2 * np.eye(n_units))
    assert model.energy(single_flips).min() >= energies[-1] - 1e-8


@pytest.mark.parametrize(
    ("rule", "patterns_per_unit"), list(zip(RULES, [0.1, 0.2, 0.3, 5], strict=True))
)
def test_recall_succeeds_below_capacity(rule, patterns_per_unit):
    patterns, cues = make_patterns_and_cues(int(500 * patterns_per_unit), 500)
    recalled = Hopfield(rule, random_state=0).fit(patterns).recall(cues[:150])
    assert np.mean(recalled == patterns[:150]) >= 0.99


def test_hebb_rule_warns_and_fails_above_capacity():
    patterns, cues = make_patterns_and_cues(125, 500)
    with pytest.warns(NervuraWarning, match='125 patterns exceed the capacity of the "hebb" rule'):
        model = Hopfield(random_state=0).fit(patterns)
    assert np.mean(model.recall(cues) == patterns) < 0.8


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("update", ["asynchronous", "synchronous"])
@pytest.mark.parametrize(("low_value", "unknown_value"), [(0, np.nan), (-1, np.nan), (-1, 0)])
def test_recall_restores_noisy_and_partial_cues_in_each_encoding(
    rule, update, low_value, unknown_value, tmp_path
):
    patterns, cues = (np.where(rows > 0, 1, low_value) for rows in make_patterns_and_cues(5, 100))
    model = Hopfield(rule, update=update).fit(patterns[:3]).partial_fit(patterns[3:])
    save(model, tmp_path / "model.nervura")
    assert_array_equal(load(tmp_path / "model.nervura").recall(cues), patterns)
    partial_cues = np.where(np.arange(100) < 50, patterns, unknown_value)
    assert_array_equal(model.recall(partial_cues), patterns)


@pytest.mark.parametrize("rule", RULES)
def test_cue_in_other_encoding_is_rejected(rule):
    patterns, cues = make_patterns_and_cues(5, 100)
    with pytest.raises(NervuraError, match="only -1 and 1, not 0"):
        Hopfield(rule).fit(patterns).recall(cues > 0)


def test_synchronous_recall_stops_at_two_cycle():
    states = Hopfield(update="synchronous").fit([[1, -1]]).trace([1, 1]).states
    assert states.tolist() == [[1, 1], [-1, -1], [1, 1]]


def test_stochastic_recall_matches_mean_field_equation_for_any_thread_count():
    pattern, _ = make_patterns_and_cues(1, 300)
    serial, parallel = (
        Hopfield(temperature=0.7, max_sweeps=20, n_jobs=n_jobs, random_state=0)
        .fit(pattern)
        .recall(pattern.repeat(300, 0))
        for n_jobs in (1, 2)
    )
    assert_array_equal(serial, parallel)
    overlap = np.mean(serial * pattern)
    assert overlap == pytest.approx(np.tanh(overlap / 0.7), abs=0.01)
    assert overlap > 0.5
