"""fit, fit_steps, resume and partial_fit behave alike for every trainable estimator."""

import copy
import inspect

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from sklearn.exceptions import NotFittedError
from sklearn.utils import get_tags
from support.estimators import TRAINABLE_ESTIMATORS, get_fitted_arrays, make_training_data

import nervura
from nervura.training.base import TrainableEstimator

INCREMENTAL_ESTIMATORS = [cls for cls in TRAINABLE_ESTIMATORS if hasattr(cls(), "partial_fit")]
parametrize_estimators = pytest.mark.parametrize("estimator_class", TRAINABLE_ESTIMATORS)


def find_row_methods(model):
    """Return the bound public methods that need only rows, apart from the training methods."""
    methods = []
    for name, _ in inspect.getmembers(type(model), inspect.isfunction):
        if name.startswith(("_", "fit", "partial_fit", "inverse")) or not hasattr(model, name):
            continue
        parameters = inspect.signature(getattr(model, name)).parameters.values()
        if [p.name for p in parameters if p.default is p.empty] in (["X"], ["cues"]):
            methods.append(getattr(model, name))
    if not methods:
        pytest.skip("The estimator has no inference method.")
    return methods


@parametrize_estimators
def test_hierarchy_is_shallow(estimator_class):
    ancestors = [cls for cls in estimator_class.__mro__[1:] if cls.__module__.startswith("nervura")]
    assert TrainableEstimator in ancestors
    assert len(ancestors) <= 4


@parametrize_estimators
def test_unfitted_estimator_raises_not_fitted_error(estimator_class):
    X, _ = make_training_data(estimator_class)
    for method in find_row_methods(estimator_class()):
        with pytest.raises(NotFittedError):
            method(X)


@parametrize_estimators
def test_inference_works_at_the_first_pause(estimator_class):
    X, y = make_training_data(estimator_class)
    model = estimator_class(random_state=0)
    next(model.fit_steps(X, y, every=1))
    for method in find_row_methods(model):
        method(X)
    if hasattr(model, "predict"):
        predictions = model.predict(X)
        assert len(predictions) == len(X)
        assert np.isfinite(predictions).all()


@parametrize_estimators
def test_resumed_training_equals_uninterrupted_training(estimator_class, tmp_path):
    X, y = make_training_data(estimator_class)
    expected, model = estimator_class(random_state=0).fit(X, y), estimator_class(random_state=0)
    next(model.fit_steps(X, y, every=max(1, expected.n_iter_ // 3)))
    nervura.save(model, tmp_path / "model")
    model = nervura.load(tmp_path / "model")
    list(model.fit_steps(X, y, resume=True))
    assert (model.n_iter_, model.stop_reason_) == (expected.n_iter_, expected.stop_reason_)
    for name, array in get_fitted_arrays(expected).items():
        assert_allclose(getattr(model, name), array, rtol=1e-9, atol=1e-12, err_msg=name)


@parametrize_estimators
def test_training_is_complete_at_the_last_pause(estimator_class):
    X, y = make_training_data(estimator_class)
    expected, model = estimator_class(random_state=0).fit(X, y), estimator_class(random_state=0)
    next(progress for progress in model.fit_steps(X, y) if progress.done == progress.total)
    assert model.stop_reason_ == expected.stop_reason_ != "interrupted"
    assert_equal(get_fitted_arrays(model), get_fitted_arrays(expected))


@parametrize_estimators
def test_resume_leaves_a_finished_model_unchanged(estimator_class):
    X, y = make_training_data(estimator_class)
    model = estimator_class(random_state=0).fit(X, y)
    expected = copy.deepcopy(model)
    assert list(model.fit_steps(X, y, resume=True)) == []
    assert (model.n_iter_, model.stop_reason_) == (expected.n_iter_, expected.stop_reason_)
    assert_equal(get_fitted_arrays(model), get_fitted_arrays(expected))


@pytest.mark.parametrize("estimator_class", INCREMENTAL_ESTIMATORS)
def test_resume_after_partial_fit_runs_the_remaining_steps(estimator_class):
    X, y = make_training_data(estimator_class)
    model = estimator_class(random_state=0)
    if "n_steps" in model.get_params():
        model.set_params(n_steps=3 * len(X))
    n_steps_before = model.partial_fit(X, y).n_iter_
    assert model.stop_reason_ == "rows ended"
    reports = list(model.fit_steps(X, y, resume=True))
    if estimator_class is not nervura.Hopfield:  # Its whole schedule is one pass.
        assert reports[-1].done == model.n_iter_ > n_steps_before
    assert model.n_iter_ == model.n_planned_ or model.stop_reason_ == "target error"
    assert model.stop_reason_ not in ("interrupted", "rows ended")


def test_epoch_started_by_partial_fit_cannot_meet_the_target_error():
    X, y = np.array([[0, 0], [0, 1], [1, 0], [1, 1], [9, 9]]), np.array([0, 1, 1, 0, 0])
    model = nervura.Perceptron(init=[[-1, -1, 0]], n_epochs=5, shuffle=False, learning_rate=1e-6)
    model.partial_fit(X[:4], y[:4])  # Only the last row remains in the epoch, and it is correct.
    list(model.fit_steps(X, y, resume=True))
    assert (model.n_iter_, model.stop_reason_) == (20, "schedule ended")


@pytest.mark.parametrize(
    "estimator_class",
    [
        cls
        for cls in INCREMENTAL_ESTIMATORS
        if get_tags(cls()).input_tags.allow_nan and cls is not nervura.Hopfield
    ],
)
def test_partial_fit_ignores_rows_without_values(estimator_class):
    X, y = make_training_data(estimator_class)
    model = estimator_class(random_state=0).partial_fit(X, y)
    n_steps, expected = model.n_iter_, model.prototypes_.copy()
    model.partial_fit(np.full_like(X[:2], np.nan), y[:2])
    assert model.n_iter_ == n_steps
    assert_array_equal(model.prototypes_, expected)
