"""The guarantees that hold for every trainable estimator in the serialization registry."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal, assert_equal
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks, get_tags
from sklearn.utils.estimator_checks import parametrize_with_checks
from support.estimators import REAL_VALUED_ESTIMATORS, get_fitted_arrays
from support.samples import add_missing_values, make_blobs

import nervura

parametrize_predictors = pytest.mark.parametrize(
    "estimator_class", [cls for cls in REAL_VALUED_ESTIMATORS if hasattr(cls, "predict")]
)
X, y = make_blobs()


def add_missing_values_if_supported(estimator_class, rows):
    return add_missing_values(rows) if get_tags(estimator_class()).input_tags.allow_nan else rows


# Why an integer sample weight differs from repeating the row, apart from shuffled online training.
SAMPLE_WEIGHT_FAILURE_REASONS = {
    **dict.fromkeys(
        ["GLVQ", "MLPClassifier", "MLPRegressor"],
        "The minibatches and the automatic parameters depend on the number of rows.",
    ),
    **dict.fromkeys(
        ["SOM", "SOMClassifier", "SOMOutlierDetector", "SOMRegressor"],
        "The automatic lattice shape depends on the number of rows.",
    ),
    "FuzzyART": "Categories are numbered in row order, and the check shuffles the rows.",
    "SOMClusterer": "Weights thin the sample at random, and repeated rows form tight clusters.",
    "LBG": "The initial prototypes are a random sample of the rows.",
}


def get_expected_failures(model):
    reason = SAMPLE_WEIGHT_FAILURE_REASONS.get(type(model).__name__)
    if getattr(model, "shuffle", False) and getattr(model, "training", "online") == "online":
        reason = "An online rule depends on the order and the number of the rows."
    # The checks compare the outputs of predict and transform, so they pass without either.
    if reason is None or not (hasattr(model, "predict") or hasattr(model, "transform")):
        return {}
    return {
        f"check_sample_weight_equivalence_on_{form}_data": reason for form in ("dense", "sparse")
    }


@parametrize_with_checks(
    [estimator_class() for estimator_class in REAL_VALUED_ESTIMATORS],
    expected_failed_checks=get_expected_failures,
    xfail_strict=True,
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@parametrize_predictors
def test_save_and_load_preserve_the_model(estimator_class, tmp_path):
    model = estimator_class(random_state=0).fit(
        pd.DataFrame(add_missing_values_if_supported(estimator_class, X), columns=list("abcde")), y
    )
    nervura.save(model, tmp_path / "m")
    loaded = nervura.load(tmp_path / "m")
    frame = pd.DataFrame(X, columns=list("abcde"))
    assert_array_equal(loaded.predict(frame), model.predict(frame))
    assert vars(loaded).keys() == vars(model).keys()
    assert_equal(loaded.get_params(), model.get_params())


@parametrize_predictors
def test_saved_pipeline_gives_equal_predictions(estimator_class, tmp_path):
    pipeline = make_pipeline(StandardScaler(), PCA(3), estimator_class(random_state=0)).fit(X, y)
    nervura.save(pipeline, tmp_path / "m")
    assert_array_equal(nervura.load(tmp_path / "m").predict(X), pipeline.predict(X))


@parametrize_predictors
def test_result_is_independent_of_the_thread_count(estimator_class):
    rows, labels = make_blobs(30_000, 12)
    short_schedule = (
        {"n_epochs": 2} if estimator_class().get_params().get("n_epochs", 1) is None else {}
    )
    single_threaded, multithreaded = (
        estimator_class(random_state=3, n_jobs=n, **short_schedule).fit(
            add_missing_values_if_supported(estimator_class, rows), labels
        )
        for n in (1, 3)
    )
    assert_equal(get_fitted_arrays(single_threaded), get_fitted_arrays(multithreaded))
    assert_array_equal(single_threaded.predict(rows), multithreaded.predict(rows))


@parametrize_predictors
@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_feature_names_are_recorded_and_reordered_columns_are_rejected(estimator_class, frame):
    columns = dict(zip("abcde", X.T, strict=True))
    model = estimator_class(random_state=0).fit(frame(columns), y)
    assert list(model.feature_names_in_) == list("abcde")
    assert_array_equal(
        model.predict(frame(columns)), estimator_class(random_state=0).fit(X, y).predict(X)
    )
    with pytest.raises(ValueError, match="same order"):
        model.predict(frame(dict(reversed(columns.items()))))


@parametrize_predictors
@pytest.mark.parametrize("n_columns", [1, 4])
def test_wrong_column_count_is_rejected(estimator_class, n_columns):
    with pytest.raises(ValueError, match="expecting 5 features"):
        estimator_class().fit(X, y).predict(X[:, :n_columns])


@parametrize_predictors
@pytest.mark.parametrize(
    ("value", "message"), [(np.inf, "infinity"), (-np.inf, "infinity"), (-1e151, "Rescale")]
)
def test_out_of_range_values_are_rejected(estimator_class, value, message):
    invalid = add_missing_values_if_supported(estimator_class, X).copy()
    invalid[9, 2] = value
    with pytest.raises(ValueError, match=message):
        estimator_class().fit(invalid, y)
    with pytest.raises(ValueError, match=message):
        estimator_class().fit(X, y).predict(invalid)


@parametrize_predictors
def test_empty_input_and_an_all_nan_column_are_rejected(estimator_class):
    with pytest.raises(ValueError, match="0 sample"):
        estimator_class().fit(X[:0], y[:0])
    with pytest.raises(
        ValueError, match=r"Column 'b' has no values|does not support missing values"
    ):
        estimator_class().fit(pd.DataFrame({"a": X[:, 0], "b": np.nan}), y)


@parametrize_predictors
@pytest.mark.parametrize(
    "rows",
    [
        np.column_stack([X, np.ones(len(X))]),
        np.full((20, 3), 7.0),
        X[:1],
        X[:4],
        X.astype(int),
        X * 1e140,
    ],
    ids=["constant column", "all equal", "one row", "fewer rows than units", "integers", "huge"],
)
def test_degenerate_input_gives_a_finite_model(estimator_class, rows):
    model = estimator_class(random_state=0).fit(rows, y[: len(rows)])
    assert all(np.isfinite(array).all() for array in get_fitted_arrays(model).values())
    assert np.isfinite(model.predict(rows)).all()
    if hasattr(model, "prototypes_") and not hasattr(
        model, "explain"
    ):  # LVQ also repels prototypes.
        tolerance = 1e-9 * np.abs(rows).max()
        assert (model.prototypes_ >= rows.min(axis=0) - tolerance).all()
        assert (model.prototypes_ <= rows.max(axis=0) + tolerance).all()
    if is_regressor(model) and len(rows) == 1:
        assert model.predict(rows) == pytest.approx(y[:1], abs=0.01)


parametrize_classifiers = pytest.mark.parametrize(
    "estimator_class", [cls for cls in REAL_VALUED_ESTIMATORS if is_classifier(cls())]
)


@parametrize_classifiers
@pytest.mark.parametrize("names", [[10, 20], ["b", "a"], [True, False]], ids=str)
def test_predictions_preserve_the_label_type(estimator_class, names):
    labels = np.array(names)[np.minimum(y, 1)]
    predicted = estimator_class(random_state=0).fit(X, labels).predict(X)
    assert predicted.dtype == labels.dtype
    assert (predicted == labels).mean() > 0.95


@parametrize_classifiers
def test_single_row_class_is_kept_and_probabilities_match_predictions(estimator_class):
    model = estimator_class(random_state=0).fit(X, np.append(y[:-1], 7))
    assert list(model.classes_) == [0, 1, 2, 7]
    if hasattr(model, "predict_proba"):
        assert_array_equal(model.classes_[model.predict_proba(X).argmax(axis=1)], model.predict(X))


@parametrize_classifiers
def test_partial_fit_accepts_absent_and_new_classes(estimator_class):
    model = estimator_class(random_state=0).fit(X[y > 0], y[y > 0])
    model.partial_fit(X[y == 1], y[y == 1])
    for _ in range(60):
        model.partial_fit(X, y)
    assert model.score(X, y) > 0.95


@pytest.mark.parametrize(
    "estimator_class",
    [
        cls
        for cls in REAL_VALUED_ESTIMATORS
        if hasattr(cls, "fit_predict") and cls.__name__ != "SOMOutlierDetector"
    ],
)
def test_labels_equal_the_predictions_for_the_training_rows(estimator_class):
    model = estimator_class(random_state=0).fit(X)
    assert_array_equal(model.labels_, model.predict(X))


@pytest.mark.parametrize(
    ("model", "expected_names"),
    [
        (nervura.SOM((3, 4)), ["som0", "som1"]),
        (nervura.HebbianPCA(3), ["hebbianpca0", "hebbianpca1", "hebbianpca2"]),
        (nervura.GLVQ(), [f"glvq{i}" for i in range(5)]),
        (nervura.GLVQ(relevance="matrix", n_components=2), ["glvq0", "glvq1"]),
    ],
    ids=repr,
)
def test_output_feature_names_label_the_transformed_columns(model, expected_names):
    model = clone(model).set_params(random_state=0).fit(X, y)
    expected_values = model.transform(X)
    assert model.get_feature_names_out().tolist() == expected_names
    frame = model.set_output(transform="pandas").transform(X)
    assert frame.columns.tolist() == expected_names
    assert_array_equal(frame, expected_values)


@pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")
@pytest.mark.parametrize(
    "estimator_class", [cls for cls in REAL_VALUED_ESTIMATORS if hasattr(cls, "transform")]
)
@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_get_feature_names_out_error,
        estimator_checks.check_transformer_get_feature_names_out,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
        estimator_checks.check_set_output_transform_pandas,
        estimator_checks.check_global_output_transform_pandas,
    ],
)
def test_scikit_learn_feature_name_checks(estimator_class, check):
    check(estimator_class.__name__, estimator_class())
