"""Panels: recognition of entity and time, abrupt changes, and moves between groups."""

import json
import re
from collections import Counter

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from support.entity_tables import make_orders, make_panel

import nervura
from nervura import apply_table, map_table
from nervura.io.tables import chunks
from nervura.report import listing
from nervura.tabular.panels.change_scores import score_steps

pytestmark = pytest.mark.filterwarnings("ignore::nervura.NervuraWarning")
FEATURES = ["income", "life_expectancy", "births", "schooling"]
SMALL = make_panel(8, 10)


def scale_cell(panel, region, year, column, factor):
    is_target = (pl.col("region") == region) & (pl.col("year") == year)
    assert len(panel.filter(is_target)) == 1
    return panel.with_columns(pl.col(column) * pl.when(is_target).then(factor).otherwise(1))


def list_features(result):
    return [column["name"] for column in result.summary["columns"] if column["used"]]


def score_matrix(values):
    series, periods = (indices.ravel() for indices in np.indices(values.shape))
    z_scores = (values.ravel() - values.mean()) / values.std()
    return score_steps(series, periods, 1.0 * periods, z_scores, 0.005).reshape(values.shape)


@pytest.mark.parametrize(
    ("frame", "entity", "time"),
    [
        (SMALL, "region", "year"),
        (SMALL.sample(fraction=0.75, shuffle=True, seed=0), "region", "year"),
        (SMALL.rename({"year": "TIME_PERIOD"}), "region", "TIME_PERIOD"),
        (SMALL.with_columns(pl.col("region").rank("dense")), "region", "year"),
        (SMALL.select(pl.format("R{}", pl.col("region").rank("dense")).alias("iso"), pl.all()),
         "region", "year"),
        (SMALL.with_columns(pl.format("Mar {}", "year").alias("year")).rename({"year": "month"}),
         "region", "month"),
    ],
    ids=["balanced", "missing years", "unnamed years", "numbered", "with codes", "text dates"],
)  # fmt: skip
def test_entity_and_time_are_not_features(frame, entity, time):
    result = map_table(frame, categories="use", groups=2)
    panel = result.summary["panel"]
    assert (panel["entity"], panel["time"], panel["entities"]) == (entity, time, 8)
    assert list_features(result) == FEATURES
    assert result.rows.columns[0] == entity
    assert result.rows[time].equals(frame[time])


@pytest.mark.parametrize(
    "frame",
    [
        make_orders(20)[0],
        SMALL.with_columns(year=pl.int_range(1900, 1980)),  # One series, with a category.
        SMALL.with_columns(pl.col("year").shuffle(0)),
    ],
    ids=["orders", "series", "repeated pairs"],
)
def test_other_tables_are_not_panels(frame):
    result = map_table(frame, groups=2)
    assert "panel" not in result.summary
    assert result.moves is None


def test_an_entity_column_that_is_requested_stays_a_feature():
    assert list_features(map_table(SMALL, use=["region", "income"])) == ["region", "income"]


@pytest.mark.parametrize(("seed", "missing_fraction"), [(0, 0), (2, 0.2)])
def test_a_one_year_collapse_is_the_first_alarm(seed, missing_fraction):
    panel = make_panel(seed=seed, missing_fraction=missing_fraction)
    # Region 3 halves its income, which is ordinary across regions. Region 5 is always extreme.
    years = panel.filter(region="Region 3")["year"]
    panel = scale_cell(panel, "Region 3", years[10], "income", 0.5)
    panel = panel.with_columns(pl.col("births") + 60 * (pl.col("region") == "Region 5"))
    result = map_table(panel.sample(fraction=1, shuffle=True, seed=0))
    first = result.most_unusual.row(0, named=True)
    assert (first["region"], first["year"]) == ("Region 3", years[10])
    assert first["reasons"].startswith("abrupt change: income fell to")
    assert f" in {years[9]}" in first["reasons"]
    assert result.summary["panel"]["abrupt_changes"] == 1  # The recovery is not a second one.


@pytest.mark.parametrize(("degrees", "max_fraction"), [(None, 0.001), (3, 0.005)])
def test_a_clean_panel_is_quiet(degrees, max_fraction):
    rows = map_table(make_panel(80, seed=1, missing_fraction=0.15, degrees=degrees)).rows
    assert (rows["change_score"] > 1).mean() <= max_fraction
    assert rows["unusual"].mean() <= 0.01


@pytest.mark.parametrize("kind", ["counts", "seasons", "growth", "rare amounts", "volatilities"])
def test_clean_series_of_any_distribution_are_quiet(kind):
    rng = np.random.default_rng(0)
    levels, noise = rng.normal(size=(100, 1)), rng.normal(size=(100, 36))
    values = {
        "counts": rng.poisson(np.exp(levels / 2 - 0.5), noise.shape),
        "seasons": np.exp(levels / 2 + 0.05 * noise + 0.7 * (np.arange(36) % 12 == 11)),
        "growth": np.exp(levels + np.cumsum(0.03 + 0.05 * noise, axis=1)),
        "rare amounts": np.exp(noise) * (rng.random(noise.shape) < 0.15),
        "volatilities": noise * np.exp(levels),
    }[kind]
    assert (score_matrix(values) > 1).mean() <= 0.001


def test_many_faults_and_level_shifts_are_each_one_alarm():
    values = np.random.default_rng(0).normal(size=(30, 20))
    values[:15, 5:20][np.diag_indices(15)] -= 40
    values[20, 8:] += 40
    values[:, 3:] += 40  # A shock to every series is none's own.
    expected = [[index, 5 + index] for index in range(15)] + [[20, 8]]
    assert np.argwhere(score_matrix(values) > 1).tolist() == expected


def test_moves_list_who_ended_in_another_group(tmp_path):
    panel = make_panel(20, 12)
    has_moved = pl.col("region").is_in(["Region 0", "Region 1"]) & (pl.col("year") >= 2007)
    is_visiting = pl.col("region").is_in(["Region 2", "Region 3"]) & (pl.col("year") == 2004)
    partner = pl.format("Region {}", pl.col("region").str.tail(-7).cast(int) ^ 1)
    panel = panel.with_columns(
        region=pl.when(has_moved | is_visiting).then(partner).otherwise("region")
    )
    result = map_table(panel, groups=2)
    poor, rich = (result.rows.filter(region=f"Region {index}")["group"][0] for index in (4, 5))
    assert result.moves.rows() == [
        ("Region 0", poor, rich, "2007"),
        ("Region 1", rich, poor, "2007"),
    ]
    result.write(tmp_path)
    assert pl.read_csv(tmp_path / "moves.csv").columns == [
        "region",
        "from_group",
        "to_group",
        "since",
    ]
    map_table(panel, ignore=["year"], groups=2).write(tmp_path)
    assert not (tmp_path / "moves.csv").exists()


def test_apply_finds_changes_within_the_new_file(tmp_path):
    result = map_table(make_panel(20, 12), groups=2)
    result.write(tmp_path)
    model = nervura.load(tmp_path / "model.nervura")
    assert_frame_equal(apply_table(model, make_panel(20, 12)).rows, result.rows)
    rerun = map_table(make_panel(20, 12), config=tmp_path / "config.toml")
    assert_frame_equal(rerun.rows, result.rows)
    newer = scale_cell(make_panel(20, 13), "Region 7", 2012, "income", 0.5)
    assert apply_table(model, newer).most_unusual.select("region", "year").row(0) == (
        "Region 7",
        2012,
    )
    last_year = apply_table(model, newer.filter(year=2012))
    assert last_year.rows.columns == result.rows.columns
    assert [diagnostic.code.name for diagnostic in last_year.diagnostics] == ["no-history"]


def test_a_long_panel_lists_whole_histories_in_its_page(monkeypatch):
    monkeypatch.setattr(listing, "MAX_LISTED_ROWS", 100)
    result = map_table(scale_cell(make_panel(30, 10), "Region 7", 2005, "income", 0.3), groups=2)
    (text,) = re.findall(r'"panel": ?(\{.*?\})', result.to_html())
    panel = json.loads(text)
    assert panel["periodLabels"] == [str(year) for year in range(2000, 2010)]
    row_counts = list(Counter(panel["rowEntities"]).values())
    assert sum(row_counts) <= 100
    assert row_counts.count(10) >= 7


def test_a_streamed_panel_keeps_its_features_and_reports_the_limit(tmp_path, monkeypatch):
    SMALL.write_parquet(tmp_path / "t.parquet")
    monkeypatch.setattr(chunks, "STREAMING_MIN_CELLS", 0)
    result = map_table(tmp_path / "t.parquet", categories="use", groups=2)
    assert list_features(result) == FEATURES
    assert [diagnostic.code.name for diagnostic in result.diagnostics] == ["streamed-panel"]
