"""Training and prediction with `train_table` and `apply_table`."""

import numpy as np
import polars as pl
import pytest
from support.samples import make_noise, make_shops

from nervura import NervuraError, apply_table, load, train_table
from nervura.io.tables import Table
from nervura.tabular.prediction.targets import extract_target

pytestmark = pytest.mark.filterwarnings("ignore::nervura.NervuraWarning")
MINIMAL_BUDGET = {"budget": 0.001}


def test_loaded_model_predicts_classes_with_normalized_labels(tmp_path):
    table = make_shops().with_columns(
        region=pl.Series(["North", "South", "East"] * 29 + [" north", "SOUTH", None])
    )
    result = train_table(table, "region")
    assert (result.summary["rows"], result.summary["folds"]) == (89, 5)
    assert result.summary["classes"] == ["East", "North", "South"]
    assert np.sum(result.summary["confusion"]) == 89
    assert result.summary["verdict"][-1].startswith("Gradient boosting is not clearly different")
    assert 'Left out 1 row with no "region"' in result.summary["warnings"][0]
    result.write(tmp_path)
    new_rows = pl.concat(
        [make_shops(seed=1).drop("region"), pl.DataFrame({"shop": ["Blank"]})], how="diagonal"
    )
    rows = apply_table(load(tmp_path / "model.nervura"), new_rows[:, ::-1]).rows
    assert rows.columns == [
        "shop",
        "prediction",
        *(f"probability_{c}" for c in ("East", "North", "South")),
        "reasons",
        "outside_range",
        "row",
        "opened",
    ]
    assert (rows["prediction"][:90] == make_shops()["region"]).mean() > 0.97
    assert rows.row(90) == ("Blank", *[None] * 6, 91, None)
    assert b"Loja" not in (tmp_path / "model.nervura").read_bytes()


@pytest.mark.parametrize("options", [{}, {"select": 2}, {"extract": 5}], ids=str)
def test_regression_finds_the_informative_columns(options, tmp_path):
    table = make_noise().with_columns(y=100 + 3 * pl.col("x1") - 2 * pl.col("x3"))
    result = train_table(table, "last", **options, budget=0.3)
    assert (result.summary["task"], result.summary["folds"]) == ("number", 5)
    assert list(result.summary["importances"])[:2] == ["x1", "x3"]
    result.write(tmp_path)
    predicted = apply_table(load(tmp_path / "model.nervura"), table).rows["prediction"]
    assert (predicted - table["y"]).abs().mean() < 0.4


def test_column_selection_does_not_leak_across_folds():
    table = make_noise(60, 300).with_columns(y=pl.Series(["a", "b"] * 30))
    summary = train_table(table, "y", select=10).summary
    assert summary["models"][0]["mean"] < 0.68
    assert "not clearly better" in summary["verdict"][1]


@pytest.mark.parametrize(
    ("target", "leak"),
    [
        (pl.col("x0") > 0, pl.when("y").then(pl.lit("paid")).otherwise(pl.lit("open"))),
        (pl.col("x0") > 0, pl.when("y").then("x1")),
        (pl.col("x0"), pl.col("y").exp()),
    ],
    ids=["category", "missingness", "monotonic"],
)
def test_leaking_column_is_reported(target, leak):
    table = make_noise().with_columns(y=target).with_columns(after=leak).drop("x0")
    assert train_table(table, "y", **MINIMAL_BUDGET).summary["leaks"] == ["after"]


def test_report_escapes_user_text():
    table = make_noise().with_columns(
        pl.when(pl.col("x0") > 0).then(pl.lit("<img>")).otherwise(pl.lit("b")).alias("<hr>")
    )
    html = train_table(table, "<hr>", **MINIMAL_BUDGET).to_html()
    assert "&lt;img&gt;" in html
    assert "<img>" not in html
    assert "<hr>" not in html


@pytest.mark.parametrize(
    ("table", "target", "message"),
    [
        (make_shops(), "regoin", 'Did you mean "region"'),
        (make_shops(), "shop", "too many"),
        (make_shops()[:8], "region", "at least 10"),
        (make_shops().with_columns(y=1), "y", "is constant"),
        (make_shops().select("shop", "region"), "region", "No column has numbers"),
    ],
)
def test_invalid_target_is_rejected(table, target, message):
    with pytest.raises(NervuraError, match=message):
        train_table(table, target)


@pytest.mark.parametrize("class_sizes", [[2] * 15, [4, 4, 4], [20, 20, 1], [11, 1]], ids=str)
def test_classes_with_fewer_rows_than_folds_are_cross_validated(class_sizes):
    labels = np.repeat([f"class {index:02}" for index in range(len(class_sizes))], class_sizes)
    summary = train_table(make_noise(len(labels)).with_columns(y=labels), "y").summary
    assert np.sum(summary["confusion"], axis=1).tolist() == class_sizes


def test_confusion_matrix_has_actual_classes_as_rows():
    table = make_noise(200, 1).with_columns(y=pl.Series(["common"] * 190 + ["rare"] * 10))
    summary = train_table(table, "y").summary
    assert summary["confusion"] == [[190, 0], [10, 0]]
    assert summary["recall"] == [1.0, 0.0]


@pytest.mark.parametrize(
    ("labels", "task"),
    [
        (range(8), "number"),
        (range(0, 80, 10), "number"),
        ([5, 1, 7, 3, 0, 6, 2, 4], "class"),
        (range(4), "class"),
    ],
    ids=["score", "percentage", "codes", "few values"],
)
def test_integers_are_a_number_only_if_their_order_has_meaning(labels, task):
    table = make_noise(400)
    ranks = table["x0"].rank("ordinal").to_numpy() - 1
    table = table.with_columns(y=np.array(labels)[ranks * len(labels) // 400])
    assert extract_target(Table(table), "y", "auto").task == task
