"""Scores that hold on new rows: folds, metrics, thresholds, intervals and the verdict."""

import numpy as np
import polars as pl
import pytest
from scipy import special
from sklearn import metrics
from support.samples import make_noise

from nervura import NervuraError, apply_table, train_table
from nervura.tabular.prediction import folds
from nervura.tabular.prediction.blending import cross_fit_blend, fit_blend
from nervura.tabular.prediction.budget import Budget
from nervura.tabular.prediction.decisions import fit_intervals
from nervura.tabular.prediction.metrics import Outcomes, compute_scores
from nervura.tabular.prediction.targets import Target

pytestmark = pytest.mark.filterwarnings("ignore::nervura.NervuraWarning")


def make_fraud(row_count, seed=0):
    """Return 2% of frauds, with the probabilities that they were drawn from."""
    table = make_noise(row_count, seed=seed)
    risks = special.expit(table["x0"].to_numpy() + 0.8 * table["x1"].to_numpy() - 4.6)
    is_fraud = np.random.default_rng(seed + 100).random(row_count) < risks
    return table.with_columns(fraud=np.where(is_fraud, "yes", "no")), risks


def make_visits(name="patient_id", label=lambda index: 100 + index, spread=0.1):
    """Return six similar visits of each of 100 patients, whose illness no feature predicts."""
    rng, patients = np.random.default_rng(0), np.repeat(np.arange(100), 6)
    X = rng.normal(size=(100, 6))[patients] + rng.normal(0, spread, (600, 6))
    is_ill = rng.permutation(100)[patients] < 50
    identifiers = pl.Series(name, list(map(label, patients)))
    return pl.DataFrame(X, list("abcdef")).with_columns(identifiers, ill=is_ill)


def test_a_rare_class_is_ranked_flagged_and_explained():
    (table, _), (new_table, risks) = make_fraud(4000), make_fraud(8000, seed=1)
    result = train_table(table, "fraud", budget=0.5)
    summary, new = result.summary, apply_table(result.model, new_table).summary
    best_auc = metrics.roc_auc_score(new_table["fraud"] == "yes", risks)
    assert summary["measure"] == "ROC AUC"
    assert new["scores"]["roc_auc"] > best_auc - 0.02
    assert summary["scores"]["roc_auc"] == pytest.approx(best_auc, abs=0.06)
    assert set(list(summary["importances"])[:2]) == {"x0", "x1"}
    assert "not clearly better" not in " ".join(summary["verdict"])
    assert summary["threshold"] < 0.2 < new["recall"][1]
    assert summary["lift"][2]["lift"] > 3
    for band in new["calibration"]:
        tolerance = 0.01 + 4 * (band["predicted"] / band["rows"]) ** 0.5
        assert band["observed"] == pytest.approx(band["predicted"], abs=tolerance)


@pytest.mark.parametrize(
    ("name", "label"),
    [("patient_id", int), ("patient", int), ("chart", "P-{:03}".format), ("who", "Ann {}".format)],
    ids=["identifier", "number", "code", "name"],
)
def test_repeated_entities_are_scored_as_new_ones(name, label):
    summary = train_table(make_visits(name, label), "ill", budget=0.1).summary
    assert summary["group_by"] == name
    assert summary["scores"]["accuracy"] == pytest.approx(0.5, abs=0.13)
    assert "not clearly better" in summary["verdict"][1]
    assert summary["effects"] == []


def test_a_high_f1_on_noise_is_not_called_skill():
    summary = train_table(make_visits(), "ill", metric="f1", budget=0.001).summary
    assert summary["scores"]["f1"] > 0.5
    assert summary["verdict"][1] == "That is not clearly better than guessing."


def test_grouping_can_be_set_or_turned_off():
    table = make_visits("batch", lambda index: index / 4)
    assert (
        train_table(table, "ill", group_by="batch", budget=0.1).summary["scores"]["accuracy"] < 0.65
    )
    summary = train_table(make_visits(), "ill", group_by="none", budget=0.1).summary
    assert summary["group_by"] is None
    assert summary["scores"]["accuracy"] > 0.8


def test_ordered_folds_score_a_forecast_and_save_the_newest_model():
    walk = np.random.default_rng(1).normal(size=400).cumsum()
    table = (
        make_noise(400, 1)
        .with_columns(time=np.arange(400) / 2, y=walk)
        .sample(fraction=1, shuffle=True, seed=0)
    )
    shuffled = train_table(table, "y", budget=0.5).summary
    result = train_table(table, "y", order_by="time", budget=0.5)
    assert result.summary["scores"]["rmse"] > 1.5 * shuffled["scores"]["rmse"]
    assert (result.summary["trained_on"], result.summary["compared_on"]) == (400, 250)
    assert len(result.model.estimator.folds) == 1


@pytest.mark.parametrize("times", [np.arange(80), np.repeat(range(6), [1, 1, 90, 1, 1, 1])])
def test_ordered_folds_train_only_on_earlier_times(times):
    assignment = folds.assign_ordered_folds(pl.Series("time", times))
    *splits, last = assignment.make_splits(1000, 1000, np.random.default_rng(0))
    assert all(times[split.train].max() < times[split.test].min() for split in splits)
    assert (len(splits), len(last.train), len(last.test)) == (5, len(times), 0)


def test_random_folds_are_stratified_and_cover_each_row_once():
    y, rng = np.repeat([0, 1, 2], [985, 10, 5]), np.random.default_rng(0)
    splits = folds.assign_random_folds(Target("y", y, list("abc")), rng).make_splits(999, 999, rng)
    assert [np.bincount(y[test]).tolist() for _, test in splits] == [[197, 2, 1]] * 5
    assert all(sorted([*train, *test]) == list(range(1000)) for train, test in splits)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metric": "rmse"}, "does not apply"),
        ({"metric": "auc"}, "metric must be"),
        ({"group_by": "ill"}, "other than the target"),
        ({"group_by": "side"}, "2 distinct values, and group_by needs at least 5"),
        ({"order_by": "side"}, 'neither a date nor a number \\(row 1, "left"'),
        ({"order_by": "a", "group_by": "patient_id"}, "Pass one"),
    ],
)
def test_invalid_validation_options_are_rejected(options, message):
    table = make_visits().with_columns(side=pl.Series(["left", "right"] * 300))
    with pytest.raises(NervuraError, match=message):
        train_table(table, "ill", **options)


def test_the_metric_sets_the_decision_rule():
    table, _ = make_fraud(3000)
    accuracy, balanced = (
        train_table(table, "fraud", metric=metric, budget=0.1).summary
        for metric in ("accuracy", "balanced_accuracy")
    )
    assert accuracy["threshold"] == 0.5
    assert "its probabilities do tell the classes apart" in accuracy["verdict"][1]
    assert balanced["threshold"] == pytest.approx((table["fraud"] == "yes").mean(), rel=0.1)
    assert balanced["scores"]["balanced_accuracy"] > 0.65


@pytest.mark.parametrize("budget", [0.001, 1])
def test_a_good_model_never_ties_with_the_baseline(budget):
    table = make_noise(120).with_columns(y=3 * pl.col("x0") + pl.col("x1") / 2).drop("x1")
    summary = train_table(table, "y", budget=budget).summary
    assert summary["scores"]["r2"] > 0.9
    assert not summary["models"][-1]["ties_with_best"]
    assert "not clearly better" not in " ".join(summary["verdict"])


@pytest.mark.parametrize("elapsed_fraction", [-np.inf, 2.0], ids=["in time", "overdue"])
def test_the_work_on_a_wide_table_is_bounded(elapsed_fraction, monkeypatch):
    monkeypatch.setattr(Budget, "elapsed_fraction", elapsed_fraction)
    table = make_noise(200, 1200).with_columns(y=pl.col("x700") > 0)
    result = train_table(table, "y", budget=0.5)
    summary, encoder = result.summary, result.model.estimator.folds[0].encoder
    assert len(encoder.feature_indices) == 256
    assert len(summary["importances"]) == (20 if elapsed_fraction > 1 else 100)
    assert (len(summary["models"]) == 3) == (elapsed_fraction > 1)
    assert next(iter(summary["importances"])) == "x700"


def test_a_seed_gives_one_model_on_any_number_of_threads(monkeypatch):
    table = make_noise(100).with_columns(y=pl.col("x0") * pl.col("x1"))
    expected = train_table(table, "y", budget=0.3).summary
    monkeypatch.setattr("nervura.kernels.threads.count_threads", lambda _: 1)
    assert train_table(table, "y", budget=0.3).summary == expected


def test_a_blend_of_noise_gains_only_on_the_rows_that_chose_it():
    rng = np.random.default_rng(0)
    scores, targets = rng.normal(size=(100, 1, 30)), rng.normal(size=(100, 1))
    fitted = fit_blend(scores, targets).combine_scores(scores)
    cross_fitted = cross_fit_blend(scores, targets, np.arange(100) % 5)
    assert metrics.r2_score(targets, fitted) > 0.05 > 0 > metrics.r2_score(targets, cross_fitted)


def test_a_blend_recovers_the_true_logits():
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 2, (5000, 3))
    targets = np.eye(3)[(logits + rng.gumbel(size=logits.shape)).argmax(axis=1)]
    scores = np.stack([2 * logits, rng.normal(size=logits.shape)], axis=-1)
    assert fit_blend(scores, targets).weights == pytest.approx([0.5, 0], abs=0.04)


def test_intervals_cover_90_percent_of_small_and_of_large_predictions():
    rng = np.random.default_rng(0)
    predicted = rng.uniform(1, 100, 12_000)
    actual = predicted * rng.lognormal(0, 0.3, 12_000)
    lower, upper = fit_intervals(actual[:2000], predicted[:2000]).compute_ends(
        predicted, (0, np.inf)
    )
    is_covered = ((lower <= actual) & (actual <= upper))[2000:]
    for rows in predicted[2000:] < 30, predicted[2000:] > 70:
        assert is_covered[rows].mean() == pytest.approx(0.9, abs=0.03)


@pytest.mark.parametrize("class_count", [2, 4])
def test_weighted_scores_with_ties_equal_those_of_scikit_learn(class_count):
    rng = np.random.default_rng(0)
    y, weights = rng.integers(class_count, size=300), rng.uniform(1, 3, 300)
    outputs = special.softmax(
        rng.integers(3, size=(300, class_count)) + np.eye(class_count)[y], axis=1
    ).round(12)
    scores = compute_scores(Outcomes(y, outputs, np.ones(class_count), 1, weights), "class")
    predicted, options = outputs.argmax(axis=1), {"sample_weight": weights}
    ranked = (y, outputs[:, 1]) if class_count == 2 else (np.eye(class_count)[y], outputs)
    average = "binary" if class_count == 2 else "macro"
    assert scores == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(y, predicted, **options),
            "balanced_accuracy": metrics.balanced_accuracy_score(y, predicted, **options),
            "f1": metrics.f1_score(y, predicted, average=average, **options),
            "roc_auc": metrics.roc_auc_score(*ranked, **options),
            "average_precision": metrics.average_precision_score(*ranked, **options),
            "log_loss": metrics.log_loss(y, outputs, **options),
        }
    )
