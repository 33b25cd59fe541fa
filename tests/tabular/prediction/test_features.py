"""What a predictor can learn from: large categories, missing values, dates and skewed targets."""

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import r2_score
from support.samples import make_noise

from nervura import apply_table, train_table

pytestmark = pytest.mark.filterwarnings("ignore::nervura.NervuraWarning")


def score_new_rows(table, target, **options):
    """Train on three quarters of `table`, and return both summaries."""
    count = len(table) * 3 // 4
    result = train_table(table[:count], target, **{"budget": 0.3} | options)
    return result.summary, apply_table(result.model, table[count:]).summary


@pytest.mark.parametrize(
    ("name", "label"),
    [("district", "District {}".format), ("zip", lambda i: 10_000 + 7 * i)],
    ids=["text", "code"],
)
def test_every_level_of_a_large_category_has_its_effect(name, label):
    rng, level_count = np.random.default_rng(0), 150
    levels, area = rng.integers(level_count, size=2400), rng.uniform(40, 200, 2400)
    price = 1000 * area + rng.normal(3e5, 5e4, level_count)[levels] + rng.normal(0, 5000, 2400)
    table = pl.DataFrame({"area": area, name: list(map(label, levels)), "price": price})
    training, new = score_new_rows(table, "price")
    assert training["group_by"] is None
    assert min(training["scores"]["r2"], new["scores"]["r2"]) > 0.975


def test_a_large_category_of_noise_is_not_memorized():
    levels = np.random.default_rng(1).integers(300, size=1000)
    table = make_noise(1000, 3).with_columns(town=np.char.add("town ", levels.astype(str)))
    training, new = score_new_rows(
        table.with_columns(y=pl.col("x0") + pl.col("x1")).drop("x1"), "y"
    )
    assert training["scores"]["r2"] == pytest.approx(0.5, abs=0.07)
    assert new["scores"]["r2"] == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("limit", [0.5, -1.2], ids=["often filled", "rarely filled"])
def test_a_missing_value_is_a_feature(limit):
    is_filled = pl.col("x0") < limit
    table = make_noise(400).with_columns(score=pl.when(is_filled).then("x1"), y=is_filled)
    training, new = score_new_rows(table.drop("x0", "x1"), "y")
    assert new["scores"]["accuracy"] > 0.98
    assert next(iter(training["importances"])) == "score"


@pytest.mark.parametrize("use", [None, ["x0", "day"]], ids=["inferred", "requested"])
def test_weekday_and_season_come_from_a_date(use):
    rng = np.random.default_rng(0)
    days = pl.Series("day", np.datetime64("2020-01-01") + rng.permutation(1000))
    sales = 5 * (days.dt.weekday().to_numpy() > 5) + 3 * np.cos(
        days.dt.ordinal_day().to_numpy() / 58.1
    )
    table = make_noise(1000, 1).with_columns(days.cast(pl.String), sales=pl.col("x0") / 3 + sales)
    training, new = score_new_rows(table, "sales", budget=0.5, use=use)
    assert new["scores"]["r2"] > 0.95
    assert "order_by='day'" in training["verdict"][-1]
    assert training["effects"][0]["kind"] == "date"


def test_an_unrelated_date_is_not_required_of_new_rows():
    days = np.datetime64("2020-01-01") + np.random.default_rng(0).permutation(200)
    table = make_noise().with_columns(day=days, y=pl.col("x0") + pl.col("x1")).drop("x1")
    model = train_table(table, "y", budget=0.001).model
    assert apply_table(model, table.drop("day")).rows["prediction"].null_count() == 0


def test_a_skewed_target_is_predicted_well_at_both_ends_and_without_bias():
    table = make_noise(1600, 3).with_columns(
        price=(pl.col("x0") + pl.col("x1") / 2 + pl.col("x2") / 5 + 10).exp()
    )
    model = train_table(table[:1200].drop("x2"), "price", budget=0.5).model
    predicted, actual = apply_table(model, table[1200:]).rows["prediction"], table["price"][1200:]
    assert predicted.min() > 0
    assert r2_score(actual.log(), predicted.log()) > 0.9
    assert predicted.mean() == pytest.approx(actual.mean(), rel=0.05)
