import numpy as np
import pytest
from numpy.testing import assert_allclose
from support.samples import add_missing_values, make_blobs

from nervura import SOMOutlierDetector


def make_rows_with_outliers():
    X, _ = make_blobs(600, 6)
    X[:12, 3] += 25
    return X


def test_trimming_exposes_a_cluster_of_outliers():
    X = make_rows_with_outliers()
    predictions = SOMOutlierDetector(random_state=0).fit_predict(X)
    assert (predictions[:12] == -1).all()
    assert (predictions[12:] == -1).mean() < 0.01
    scores = [
        SOMOutlierDetector(trim=trim, n_codebooks=0, random_state=0).fit(X).score_samples(X[:12])
        for trim in (0, 0.05)
    ]
    assert scores[1].mean() < 1.5 * scores[0].mean() < 0


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
def test_feature_shares_sum_to_one_and_identify_the_shifted_feature(metric):
    detector = SOMOutlierDetector(metric=metric, random_state=0).fit(make_blobs(600, 6)[0])
    rows = make_rows_with_outliers()[:12]
    rows[:, 1] = np.nan
    shares = detector.feature_shares(rows)
    assert_allclose(shares.sum(axis=1), 1)
    assert (shares[:, 1] == 0).all()
    assert shares.mean(axis=0).argmax() == 3


def test_threshold_of_the_map_alone_is_tukeys_outer_fence():
    detector = SOMOutlierDetector(n_codebooks=0, random_state=0).fit(X := make_rows_with_outliers())
    low, high = np.quantile(-detector.score_samples(X), [0.25, 0.75])
    assert -detector.offset_ == pytest.approx(high + 3 * (high - low), rel=0.01)


def test_missing_values_do_not_lower_the_mean_distance():
    X = np.random.default_rng(0).normal(size=(1000, 40))
    detector = SOMOutlierDetector(random_state=0).fit(X)
    complete_scores, incomplete_scores = (
        detector.score_samples(X),
        detector.score_samples(add_missing_values(X, 0.5)),
    )
    assert incomplete_scores.mean() == pytest.approx(complete_scores.mean(), rel=0.05)


def test_identical_and_empty_rows_are_inliers():
    X = np.vstack([np.full((50, 3), 0.1), np.full((1, 3), np.nan)])
    detector = SOMOutlierDetector(random_state=0).fit(X)
    assert (detector.predict(X) == 1).all()
    assert np.isnan(detector.score_samples(X)[-1])
