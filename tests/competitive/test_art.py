import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits
from sklearn.exceptions import NotFittedError
from sklearn.preprocessing import minmax_scale

from nervura import ART1, ARTMAP, FuzzyART, NervuraError, NervuraWarning, load, save

rng = np.random.default_rng(0)
X, y = rng.normal(size=(400, 5)), rng.integers(3, size=400)
BINARY_ROWS = rng.random((300, 24)) < 0.3


def append_complements(rows):
    return np.hstack([rows, 1 - rows])


def run_naive_art(inputs, labels, vigilance, alpha, rate=1):
    """Return the templates, their labels, and each input's final category."""
    W, category_labels = np.empty((0, inputs.shape[1])), []
    for x, label in zip(inputs, labels, strict=True):
        overlaps, threshold = np.minimum(x, W).sum(axis=1), vigilance
        for j in np.argsort(-overlaps / (alpha + W.sum(axis=1)), kind="stable"):
            if overlaps[j] / x.sum() >= threshold:
                if category_labels[j] == label:
                    W[j] = rate * np.minimum(x, W[j]) + (1 - rate) * W[j]
                    break
                threshold = overlaps[j] / x.sum() + 1e-10
        else:
            W, category_labels = np.vstack([W, x]), [*category_labels, label]
    choice_values = np.minimum(inputs[:, None], W).sum(axis=2) / (alpha + W.sum(axis=1))
    return W, np.array(category_labels), choice_values.argmax(axis=1)


@pytest.mark.parametrize("vigilance", [0, 0.6, 0.85])
@pytest.mark.parametrize("rate", [1, 0.5])
def test_fuzzy_art_matches_naive_implementation(vigilance, rate):
    inputs = append_complements(minmax_scale(X))
    templates, _, winners = run_naive_art(inputs, [0] * len(X), vigilance, 0.001, rate)
    model = FuzzyART(vigilance, learning_rate=rate).fit(X)
    assert_allclose(model.templates_, templates, atol=1e-12)
    assert_array_equal(model.labels_, winners)
    assert_array_equal([model.predict(row[None])[0] for row in X[:20]], winners[:20])


@pytest.mark.parametrize("vigilance", [0, 0.6, 0.85])
@pytest.mark.parametrize("rate", [1, 0.5])
def test_artmap_matches_naive_implementation(vigilance, rate):
    inputs = append_complements(minmax_scale(X))
    templates, category_labels, winners = run_naive_art(inputs, y, vigilance, 0.001, rate)
    model = ARTMAP(vigilance, learning_rate=rate).fit(X, y)
    assert_allclose(model.templates_, templates, atol=1e-12)
    assert_array_equal(model.predict(X), category_labels[winners])


@pytest.mark.parametrize("complement", [False, True])
def test_art1_matches_naive_implementation_after_save_and_load(complement, tmp_path):
    inputs = append_complements(BINARY_ROWS * 1.0) if complement else BINARY_ROWS * 1.0
    templates, _, winners = run_naive_art(inputs, [0] * len(inputs), 0.5, 1)
    save(ART1(0.5, complement=complement).fit(BINARY_ROWS), tmp_path / "model.nervura")
    model = load(tmp_path / "model.nervura")
    assert_array_equal(model.templates_, templates)
    assert_array_equal(model.predict(BINARY_ROWS), winners)


def test_art1_rejects_non_binary_input():
    with pytest.raises(NervuraError, match="only 0 and 1"):
        ART1().fit(X)


def test_vigilance_bounds_mean_box_side():
    sides = np.diff(FuzzyART(0.8).fit(X).boxes_, axis=1)[:, 0] / np.ptp(X, axis=0)
    assert 0.15 < sides.mean(axis=1).max() <= 0.2


def test_predict_clips_values_to_bounds():
    model = FuzzyART(0.8).fit(X)
    assert_array_equal(model.predict(X * 100), model.predict(np.clip(X * 100, *model.bounds_)))


def test_partial_fit_outside_bounds_preserves_existing_boxes():
    model = FuzzyART(0.9).fit(X)
    boxes = model.boxes_
    assert_allclose(model.partial_fit(X + 50).boxes_[: len(boxes)], boxes, atol=1e-9)
    assert model.predict(X + 50).min() >= len(boxes)


def test_max_categories_is_enforced_with_warning():
    with pytest.warns(NervuraWarning, match="All 5 categories.*Increase max_categories"):
        assert len(FuzzyART(0.99, max_categories=5).fit(X).templates_) == 5


def test_artmap_classifies_digits_after_one_pass():
    digits, labels = load_digits(return_X_y=True)
    assert ARTMAP().fit(digits[::2], labels[::2]).score(digits[1::2], labels[1::2]) > 0.92


@pytest.mark.parametrize("estimator_class", [ART1, FuzzyART, ARTMAP])
@pytest.mark.parametrize("attribute", ["boxes_", "prototypes_"])
def test_derived_attributes_require_fit(estimator_class, attribute):
    with pytest.raises(NotFittedError):
        getattr(estimator_class(), attribute)


@pytest.mark.parametrize(("complement", "upper"), [(True, [1, 1, 1, 0]), (False, [1, 1, 1, 1])])
def test_art1_box_bounds_category_rows(complement, upper):
    model = ART1(0.6, complement=complement).fit([[1, 1, 0, 0], [1, 1, 1, 0]])
    assert model.boxes_.tolist() == [[[1, 1, 0, 0], upper]]
