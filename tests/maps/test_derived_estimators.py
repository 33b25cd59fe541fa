import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_diabetes, load_digits
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_score
from support import naive
from support.samples import add_missing_values, make_blobs

from nervura import SOM, HierarchicalSOM, SOMClassifier, SOMRegressor, TableEncoder
from nervura.datasets import POVERTY

X, y = make_blobs()


def assert_impute_outperforms_mean(frame):
    complete = TableEncoder().fit_transform(frame)
    incomplete = add_missing_values(complete, 0.1)
    is_masked = np.isnan(incomplete) & ~np.isnan(complete)
    imputed = SOM(random_state=0).fit(incomplete).impute(incomplete)
    assert_array_equal(imputed[~np.isnan(incomplete)], incomplete[~np.isnan(incomplete)])
    map_error, mean_error = (
        np.mean((estimate - complete)[is_masked] ** 2)
        for estimate in (imputed, np.nanmean(incomplete, axis=0))
    )
    assert map_error < 0.7 * mean_error


def test_impute_has_lower_error_than_the_column_mean():
    assert_impute_outperforms_mean(pl.read_csv(POVERTY, infer_schema_length=None))


@pytest.mark.reference
def test_impute_has_lower_error_than_the_column_mean_on_the_country_table(public_data):
    assert_impute_outperforms_mean(
        pl.read_csv(public_data / "tables/countries.csv", infer_schema_length=None)
    )


def test_cosine_impute_preserves_the_row_scale():
    som = SOM.from_prototypes([[1, 2, 2], [-3, 0, 4]], metric="cosine")
    assert_allclose(som.impute([[10, 20, np.nan]]), [[10, 20, 20]])


@pytest.mark.parametrize(
    "names", [[10, 20, 35], ["oak", "elm", "ash"], [True, False, True]], ids=str
)
def test_classifier_preserves_the_label_type(names):
    labels = np.array(names)[y]
    predicted = SOMClassifier(random_state=0).fit(X, labels).predict(X)
    assert predicted.dtype == labels.dtype
    assert_array_equal(predicted, labels)


def test_classifier_predicts_a_single_row_class():
    model = SOMClassifier(random_state=0).fit(np.vstack([X, np.full(5, 40)]), [*y, 7])
    assert model.predict([np.full(5, 39)]) == [7]


def test_probabilities_are_neighborhood_smoothed_votes():
    rows, labels = [[0], [0], [0], [2], [np.nan]], list("aabbb")
    unsmoothed, smoothed = (
        SOMClassifier(init=[[0], [1], [2]], n_epochs=0, smoothing=s).fit(rows, labels)
        for s in (0, 2)
    )
    assert_allclose(
        unsmoothed.predict_proba([[0], [2], [np.nan]]),
        [[2 / 3, 1 / 3], [0, 1], [0.5, 0.5]],
        atol=1e-8,
    )
    assert 0 < smoothed.predict_proba([[2]])[0, 0] < 0.1
    assert_allclose(
        smoothed.predict_proba([[1]]), [[0.5, 0.5]]
    )  # An empty unit uses its neighbors.


def test_classifier_accuracy_on_digits():
    assert (
        cross_val_score(SOMClassifier(random_state=0), *load_digits(return_X_y=True)).mean() > 0.92
    )


@pytest.mark.parametrize(
    "parameters",
    [{}, {"training": "online"}, {"metric": "cosine"}, {"metric": "manhattan"}],
    ids=str,
)
def test_label_weight_improves_accuracy_on_a_low_variance_feature(parameters):
    rows = np.random.default_rng(0).normal(size=(4000, 8)) * [0.3, *[1] * 7]
    labels = rows[:, 0] > 0  # An unsupervised map ignores this low-variance feature.
    unsupervised, supervised = (
        SOMClassifier((6, 6), label_weight=weight, random_state=0, **parameters)
        .fit(rows[:2000], labels[:2000])
        .score(rows[2000:], labels[2000:])
        for weight in (0, 1)
    )
    assert supervised > unsupervised + 0.04


@pytest.mark.parametrize("label_weight", [0, 1])
def test_partial_fit_accepts_absent_and_new_classes(label_weight):
    names = np.array(["b", "c", "a"])[y]
    model = SOMClassifier((6, 6), label_weight=label_weight, random_state=0).fit(
        X[y < 2], names[y < 2]
    )
    model.partial_fit(X[y == 0], names[y == 0], classes=["0"])
    for _ in range(3):
        model.partial_fit(X, names)
    assert model.classes_.tolist() == ["0", "a", "b", "c"]
    assert model.score(X, names) > 0.97


def test_regressor_recovers_and_extrapolates_a_linear_target():
    weights = np.arange(10.0).reshape(5, 2)
    model = SOMRegressor(random_state=0).fit(X + 1e6, X @ weights + 3)
    assert_allclose(model.predict(2 * X + 1e6), 2 * X @ weights + 3, atol=0.01)


def test_regressor_fits_a_nonlinear_multioutput_target():
    rows = np.random.default_rng(0).uniform(-2, 2, (4000, 2))
    targets = np.column_stack([np.sin(2 * rows[:, 0]) * rows[:, 1], np.hypot(*rows.T)])
    model = SOMRegressor(random_state=0).fit(rows[:3000], targets[:3000])
    assert model.score(rows[3000:], targets[3000:]) > 0.997


def test_unit_model_equals_weighted_least_squares():
    rows = np.random.default_rng(0).random((4000, 1))
    model = SOMRegressor((4,), alpha=1e-9, final_radius=0.8).fit(rows, targets := rows[:, 0] ** 3)
    neighborhood_weights = naive.evaluate_neighborhood("gaussian", np.abs(model.labels_ - 1), 0.8)
    reference = LinearRegression().fit(rows, targets, sample_weight=neighborhood_weights)
    assert_allclose(model.slopes_[1, 0], reference.coef_, rtol=1e-6)
    assert_allclose(model.intercepts_[1], reference.predict(model.prototypes_[1:2]), rtol=1e-6)


def test_regressor_matches_linear_regression_on_small_noisy_data():
    data = load_diabetes(return_X_y=True)
    som_score, linear_score = (
        cross_val_score(m, *data).mean() for m in (SOMRegressor(random_state=0), LinearRegression())
    )
    assert som_score > linear_score - 0.01


def test_children_grow_only_under_poorly_fitted_units():
    rows = np.random.default_rng(0).normal(size=(3000, 2))
    rows[:1500] = rows[:1500] * 0.001 + [30, 0]
    tree = HierarchicalSOM((2,), max_depth=4, tolerance=0.01, final_radius=0.1, random_state=0).fit(
        rows
    )
    depths = (tree.paths(rows) >= 0).sum(axis=1)
    assert (set(depths[:1500]), set(depths[1500:])) == ({1}, {4})
    root_som = SOM.from_prototypes(tree.prototypes_)
    assert tree.quantization_error(rows) < 0.6 * root_som.quantization_error(rows)


def test_children_grow_under_crowded_units():
    rows = (
        np.random.default_rng(0).normal(size=(3000, 2))
        * np.repeat([0.01, 1], [2000, 1000])[:, None]
    )
    tree = HierarchicalSOM(tolerance=1e9, max_depth=2, random_state=0).fit(rows)
    assert list(tree.children_) == np.flatnonzero(tree.hits_ > 3 * 3000 / 16).tolist() != []


def test_paths_follow_the_winner_at_each_level():
    rows = np.vstack([add_missing_values(make_blobs(4000)[0]), np.full(5, np.nan)])
    tree = HierarchicalSOM((2, 2), tolerance=0.05, random_state=0).fit(rows)
    assert_array_equal(tree.labels_, tree.predict(rows))
    assert tree.paths(rows)[-1].tolist() == [-1] * 3
    for row, path, leaf in zip(rows[:50], tree.paths(rows), tree.labels_, strict=False):
        node = tree
        for unit in path[path >= 0]:
            assert unit == naive.find_winners([row], node.prototypes_)[0]
            prototype, node = node.prototypes_[unit], node.children_.get(unit)
        assert node is None
        assert_array_equal(tree.leaf_prototypes_[leaf], prototype)
