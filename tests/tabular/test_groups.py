"""The groups of `map_table`: their source, their names and their verdict."""

import numpy as np
import polars as pl
import pytest
from sklearn.datasets import make_circles
from sklearn.metrics import adjusted_rand_score

from nervura import apply_table, map_table
from nervura.cli import main
from nervura.maps.clustering.null_model import NullModel

pytestmark = pytest.mark.filterwarnings("ignore::nervura.NervuraWarning")


def test_group_comes_from_the_row_and_not_from_its_cell():
    X, rings = make_circles(500, noise=0.03, factor=0.4, random_state=0)
    result = map_table(X, som={"shape": (2, 2)})
    assert adjusted_rand_score(rings, result.rows["group"]) == 1
    assert result.rows.group_by("unit").agg(pl.col("group").n_unique())["group"].max() == 2
    assert result.rows["group_confidence"].min() > 0.9
    assert apply_table(result.model, X).rows.equals(result.rows)


def test_independent_counts_have_no_distinct_groups():
    summary = map_table(np.random.default_rng(0).poisson(1, (1000, 3))).summary
    assert summary["separation"]["verdict"] == "none"
    assert [group["name"] for group in summary["groups"]] == ["All rows"]


def test_nearly_empty_rows_form_no_group_and_are_reported(tmp_path, capsys):
    rng = np.random.default_rng(0)
    answers = rng.choice(["a", "b", "c"], (500, 10)).astype(object)
    answers[:100, 1:] = None
    path = tmp_path / "survey.csv"
    pl.DataFrame({f"q{index}": list(column) for index, column in enumerate(answers.T)}).write_csv(
        path
    )
    with pytest.raises(SystemExit, check=lambda error: not error.code):
        main(["map", str(path), "--out", str(tmp_path / "out")])
    output = capsys.readouterr().out
    assert "no distinct groups" in output
    assert "over half of the values missing: 100 rows" in output
    reasons = pl.read_csv(tmp_path / "out" / "rows.csv")["reasons"]
    assert reasons[:100].str.contains("uncertain").all()


def evaluate_phrase(phrase, frame):
    """Return whether each row of `frame` satisfies a phrase of a group's name."""
    match phrase.lower().replace("mostly ", "").split():
        case ["kind:", level]:
            return frame["kind"] == level
        case [name, low, "to", high]:
            return frame[name].is_between(float(low), float(high))
        case ["middling", name]:
            return frame[name].is_between(*np.quantile(frame[name], [0.25, 0.75]))
        case ["high" | "highest", name]:
            return frame[name] > frame[name].median()
        case ["low" | "lowest", name]:
            return frame[name] < frame[name].median()
    raise AssertionError(f"{phrase!r} is not a statement about a column.")


@pytest.mark.parametrize("group_count", [2, 7, 16])
def test_names_are_short_and_unique_and_hold_for_most_rows(group_count):
    rng = np.random.default_rng(group_count)
    frame = pl.DataFrame({"x": rng.gamma(9, size=1500), "y": rng.normal(size=1500)})
    frame = frame.with_columns(kind=rng.choice(["oak", "elm"], 1500))
    groups = map_table(frame, groups=group_count).rows["group"]
    assert groups.n_unique() == group_count
    for name in groups.unique():
        assert len(name) <= 70
        phrases = name.split(" (")[0].split(", ")
        holds = np.all([evaluate_phrase(phrase, frame) for phrase in phrases], axis=0)
        assert holds[groups == name].mean() > 0.5, name


def test_a_name_does_not_cite_the_pooled_levels():
    rng = np.random.default_rng(0)
    is_large = np.arange(900) < 300
    customers = np.where(is_large, rng.integers(5, size=900), rng.integers(5, 300, size=900))
    amounts = rng.normal(size=900) + 8 * is_large
    table = pl.DataFrame({"amount": amounts, "buyer": [f"buyer {key}" for key in customers]})
    names = map_table(table, groups=2).rows["group"].unique().to_list()
    assert len(names) == 2
    assert not any("(other)" in name for name in names)


def test_the_null_model_does_not_depend_on_the_order_of_the_columns():
    X = np.random.default_rng(0).lognormal(size=(200, 5)).cumsum(axis=1)
    model, reversed_model = (NullModel(rows, np.random.default_rng(1)) for rows in (X, X[:, ::-1]))
    np.testing.assert_allclose(model.draw_correlated(), reversed_model.draw_correlated()[:, ::-1])
    np.testing.assert_allclose(model.draw_independent(), reversed_model.draw_independent()[:, ::-1])
