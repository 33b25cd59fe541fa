"""The codebook search, the frequency scaling and the calibrated threshold of the detector."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from support.samples import add_missing_values

from nervura import NervuraError, SOMOutlierDetector
from nervura.maps.anomaly.codebooks import search_codebooks
from nervura.maps.anomaly.columns import parse_columns
from nervura.maps.anomaly.scaling import FrequencyScaler


def fit_detector(X, **parameters):
    return SOMOutlierDetector(random_state=0, **parameters).fit(X)


def fit_scaler(X, columns=None):
    width = X.shape[1]
    return FrequencyScaler.from_rows(X, parse_columns(columns, width), np.ones(width), 0.05)[0]


def test_search_matches_a_case_computed_by_hand():
    X, prototypes = np.array([[3.0, 4], [np.nan, 0]]), np.array([[0.0, 0], [3, 1], [3, 7]])
    matches = search_codebooks(X, prototypes, [1, 3], missing_costs=np.array([16.0, 0]))
    assert_allclose(matches.distances, [(5 + 3) / 2, (4 + 17**0.5) / 2], rtol=1e-6)
    assert matches.winners.tolist() == [[0, 0], [1, 1]]  # The tie goes to the lower index.


@pytest.mark.parametrize("row_count", [1, 37, 64])
def test_search_matches_a_naive_oracle(row_count):
    rng = np.random.default_rng(row_count)
    X = add_missing_values(rng.normal(size=(row_count, 7)))
    prototypes, missing_costs = rng.normal(size=(12, 7)), rng.random(7)
    costs = np.where(np.isnan(X[:, None]), missing_costs, (X[:, None] - prototypes) ** 2).sum(
        axis=2
    )
    codebooks = np.split(np.sqrt(costs), [1, 4], axis=1)
    matches = search_codebooks(X, prototypes, [1, 4, 12], missing_costs)
    assert_allclose(matches.distances, np.mean([c.min(axis=1) for c in codebooks], 0), rtol=1e-5)
    assert_array_equal(matches.winners - [[0], [1], [4]], [c.argmin(axis=1) for c in codebooks])


def test_scaling_is_monotonic_and_leaves_normal_values_as_z_scores():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(size=5000), rng.standard_t(2, 5000), rng.poisson(0.1, 5000)])
    grid = np.linspace(-50, 50, 2001)
    scaled = fit_scaler(X).transform(np.column_stack([grid] * 3))
    assert (np.diff(scaled, axis=0) > 0).all()
    assert_allclose(scaled[:, 0], grid, rtol=0.03, atol=0.05)


def test_a_rare_flag_is_scaled_by_its_frequency_and_not_by_its_z_score():
    X = (np.arange(10_000) < 100).astype(float)[:, None]  # The z-score of 1 is 10.
    scaled = fit_scaler(X).transform(np.array([[0.0], [1.0]]))
    assert_allclose(scaled.ravel(), [0, 2 * 0.01 + np.log(100) / 2**0.5], rtol=1e-6)


def test_an_unseen_level_scores_above_a_rare_one_and_that_above_a_common_one():
    rng = np.random.default_rng(0)
    one_hot = np.eye(3)[rng.choice(3, 2000, p=[0.6, 0.39, 0.01])]
    X = np.column_stack([one_hot, rng.normal(size=2000)])
    detector = fit_detector(X, columns=[{"type": "category", "width": 3}, {}])
    common, rare, unseen = -detector.score_samples([[1, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 0]])
    assert common < rare < unseen


def test_a_tight_cluster_of_faults_is_not_learned():
    X = np.random.default_rng(0).normal(size=(2000, 8))
    X[:80] = 4 + X[:80] / 100
    assert (fit_detector(X).predict(X[:80]) == -1).all()


@pytest.mark.parametrize("minority_size", [150, 400])
def test_a_large_distant_group_is_not_flagged(minority_size):
    X = np.random.default_rng(0).normal(size=(1000, 20))
    X[:minority_size] += 8
    assert (fit_detector(X).predict(X) == -1).mean() < 0.015


def test_a_broken_relation_between_ordinary_values_is_flagged_and_attributed():
    x, error, other = np.random.default_rng(0).normal(size=(3, 2000))
    X = np.column_stack([x, x + error / 10, other])
    X[:3] = 1.5, -1.5, 0
    detector = fit_detector(X)
    assert (detector.predict(X[:3]) == -1).all()
    assert (detector.feature_shares(X[:3])[:, :2].sum(axis=1) > 0.9).all()


def test_one_huge_value_does_not_hide_a_smaller_fault_in_its_column():
    X = np.random.default_rng(0).normal(size=(1000, 4))
    X[:2, 0] = 1e9, 12
    assert (fit_detector(X / X.std(axis=0)).predict(X[:2] / X.std(axis=0)) == -1).all()


def test_contamination_of_zero_flags_no_training_row_and_still_flags_new_faults():
    X = np.random.default_rng(0).standard_t(4, (3000, 5))
    detector = fit_detector(X, contamination=0)
    assert (detector.predict(X) == 1).all()
    assert detector.predict([[0, 0, 200, 0, 0]]) == [-1]


def test_contamination_sets_the_fraction_of_outliers():
    X = np.random.default_rng(0).normal(size=(1000, 5))
    assert (fit_detector(X, contamination=0.03).predict(X) == -1).sum() == 30


def test_a_feature_of_weight_zero_does_not_affect_the_scores():
    X = np.random.default_rng(0).normal(size=(300, 3))
    scores = fit_detector(X, feature_weights=[1, 1, 0]).score_samples([[0, 0, 0], [0, 0, 99]])
    assert scores[0] == scores[1]


def test_sparse_queries_score_as_dense_ones():
    X = np.random.default_rng(0).poisson(0.5, (300, 6)).astype(float)
    detector = fit_detector(X)
    assert_allclose(detector.score_samples(sparse.csr_array(X)), detector.score_samples(X))


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ([{}], "sum to 1, but X has 2 features"),
        ([{"width": 2}], "its width must be 1"),
        ([{}, {"kind": "number"}], r"A key of columns\[1\]"),
        ([{}, {"weight": -1}], r"columns\[1\]\['weight'\]"),
    ],
)
def test_invalid_columns_are_rejected(columns, message):
    with pytest.raises(NervuraError, match=message):
        fit_detector(np.eye(2), columns=columns)
