"""Explanations, and the checks that `apply_table` makes on new rows."""

import re

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from support.samples import make_noise

from nervura import NervuraWarning, apply_table, train_table

pytestmark = pytest.mark.filterwarnings("ignore::nervura.NervuraWarning")


def make_month(row_count=300, seed=1):
    rng = np.random.default_rng(seed)
    income, age = rng.normal(5000, 900, row_count).round(), rng.uniform(20, 70, row_count).round()
    plans = rng.choice(["basic", "plus"], row_count, p=[0.7, 0.3])
    spend = (
        income / 10 - (age - 45) ** 2 / 5 + 100 * (plans == "plus") + rng.normal(0, 10, row_count)
    )
    return pl.DataFrame({"income": income, "age": age, "plan": plans, "spend": spend})


@pytest.fixture(scope="module")
def result():
    return train_table(make_month(1000, seed=0), "spend")


def test_effects_have_the_direction_and_size_of_the_truth(result):
    effects = {effect["column"]: effect for effect in result.summary["effects"]}
    assert (effects["income"]["shape"], effects["age"]["shape"]) == ("rises", "peaks")
    slope = np.polyfit(effects["income"]["values"], effects["income"]["predictions"], 1)[0]
    assert slope == pytest.approx(0.1, rel=0.05)
    assert effects["plan"]["values"] == ["basic", "plus"]
    assert np.diff(effects["plan"]["predictions"]) == pytest.approx([100], rel=0.05)


def test_reasons_name_the_values_that_move_a_row(result):
    row = pl.DataFrame({"income": [3500], "age": [45], "plan": ["plus"]})
    reasons = apply_table(result.model, row).rows["reasons"].item()
    match = re.fullmatch(r"income is 3500 \((-\d+)\); plan is plus \((\+\d+)\)", reasons)
    assert list(map(int, match.groups())) == pytest.approx([-150, 100], abs=15)


def test_reasons_for_a_class_are_changes_in_its_probability():
    table = make_noise(300, 2).with_columns(late=pl.when(pl.col("x0") > 1).then(1).otherwise(0))
    model = train_table(table, "late", budget=0.3).model
    reasons = apply_table(model, pl.DataFrame({"x0": [2.0], "x1": [0.0]})).rows["reasons"].item()
    assert re.fullmatch(r"x0 is 2 \(\+(9\d|100)% for 1\)", reasons)


def test_similar_rows_have_no_drift_and_are_scored(result):
    new = apply_table(result.model, make_month(3000))
    assert new.diagnostics == new.summary["drift"] == []
    assert new.summary["outside_range"] < 15
    assert new.summary["scores"]["rmse"] == pytest.approx(result.summary["scores"]["rmse"], rel=0.1)
    assert new.summary["intervals"]["coverage"] == pytest.approx(0.9, abs=0.03)
    assert "has an R² of 0.99" in new.summary["verdict"][-1]


@pytest.mark.parametrize(
    ("change", "message", "min_marked"),
    [
        (pl.col("income") * 100, "income is about 100 times larger", 300),
        (pl.col("income") / 1000, "income is about 1,000 times smaller", 300),
        (pl.col("income") + 2000, r"income is higher, by 2\.\d times", 20),
        (pl.col("income") * 5 - 4 * pl.col("income").mean(), "outside its training range", 100),
        (pl.lit(None).alias("income"), '"income" is empty in 100% of the rows, against 0%', 300),
        (pl.when(pl.col("age") > 45).then("plan"), r'"plan" is empty in [45]\d%', 120),
        (pl.lit("plus").alias("plan"), '"basic" has gone from 7\\d% to 0%|to 100%', 0),
    ],
    ids=["cents", "thousands", "shifted", "spread", "emptied", "half emptied", "levels"],
)
def test_a_changed_column_is_named_and_its_rows_are_marked(result, change, message, min_marked):
    with pytest.warns(NervuraWarning, match=message):
        new = apply_table(result.model, make_month().with_columns(change))
    name = change.meta.output_name()
    assert [diagnostic.column for diagnostic in new.diagnostics] == [name]
    assert new.rows["outside_range"].str.contains(name).sum() >= min_marked
    assert "Check these columns" in new.to_html()


def test_only_the_unusual_rows_are_marked(result):
    rows = pl.DataFrame(
        {"income": [5000, 90_000, 5000], "age": [40, 99, 40], "plan": ["plus", "plus", "gold"]}
    )
    assert apply_table(result.model, rows).rows["outside_range"].to_list() == [
        None,
        "income; age",
        "plan",
    ]


def test_a_partly_filled_target_is_scored_and_does_not_change_predictions(result, tmp_path):
    table = make_month()
    spend = table["spend"].round(2).cast(pl.String).str.replace(".", ",", literal=True)
    table.with_columns(spend.scatter([0, 1], ["pending", None])).write_csv(
        tmp_path / "new.csv", separator=";"
    )
    new, unlabeled = (
        apply_table(result.model, t) for t in (tmp_path / "new.csv", table.drop("spend"))
    )
    assert (new.summary["scored_on"], "scores" in unlabeled.summary) == (298, False)
    assert new.summary["scores"]["r2"] > 0.98
    assert_frame_equal(new.rows, unlabeled.rows)


def test_a_report_without_rows_has_no_dots_or_cells(result):
    table = make_month().with_columns(pl.col("plan").replace("plus", "<b>secret"))
    full, private = (
        apply_table(result.model, table, with_rows=flag).to_html() for flag in (True, False)
    )
    assert ("<circle" in full, "&lt;b&gt;secret" in full) == (True, True)
    assert ("<circle" in private, "secret" in private) == (False, False)
