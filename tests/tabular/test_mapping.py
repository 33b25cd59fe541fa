"""Groups, outliers and drift of `map_table` and `apply_table`."""

import csv
import datetime
import io

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlwt
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from sklearn.metrics import adjusted_rand_score
from support.samples import make_blobs, make_shops

from nervura import NervuraError, apply_table, load, map_table, save
from nervura.datasets import POVERTY

pytestmark = pytest.mark.filterwarnings("ignore::nervura.NervuraWarning")


@pytest.fixture(scope="module")
def shops_result():
    return map_table(make_shops())


def test_planted_groups_are_recovered_and_the_outlier_is_explained(shops_result):
    assert shops_result.rows.columns[:7] == [
        "shop",
        "unit",
        "group",
        "anomaly_score",
        "unusual",
        "reasons",
        "group_confidence",
    ]
    assert adjusted_rand_score(shops_result.rows["group"][8:], make_shops()["region"][8:]) == 1
    assert len(shops_result.summary["groups"]) == 3
    assert "highest rent" in shops_result.rows["group"][2].lower()
    assert shops_result.summary["separation"]["verdict"] == "distinct"
    assert min(group["stability"] for group in shops_result.summary["groups"]) > 0.9
    assert shops_result.rows["anomaly_score"].arg_max() == 7
    assert 1 <= shops_result.rows["unusual"].sum() <= 2
    assert shops_result.rows["reasons"][7].startswith("staff is 75, expected about ")
    east = next(
        g for g in shops_result.summary["groups"] if g["name"] == shops_result.rows["group"][2]
    )
    assert east["medians"]["rent"] == make_shops().filter(region="East")["rent"].median()


@pytest.mark.parametrize("shape", [(60, 3), (300, 1), (300, 2), (200, 30), (3000, 6)])
@pytest.mark.parametrize("seed", range(2))
def test_gaussian_noise_has_no_distinct_groups(shape, seed):
    assert (
        "no distinct groups" in map_table(np.random.default_rng(seed).normal(size=shape)).to_html()
    )


@pytest.mark.parametrize("group_count", [2, 5])
def test_group_count_is_selected_from_the_data(group_count):
    centers = 8 * np.eye(6)[np.arange(400) % group_count]
    X = centers + np.random.default_rng(0).normal(size=centers.shape)
    assert len(map_table(X[:, :group_count]).summary["groups"]) == group_count


def test_group_name_has_no_correlated_columns():
    X, _ = make_blobs(300, 2)
    copies = {f"size{i}": X[:, 0] + 0.01 * np.roll(X[:, 1], i) for i in range(4)}
    for group in map_table(pl.DataFrame(copies | {"age": X[:, 1]})).summary["groups"]:
        assert group["name"].count("size") == 1


def test_categorical_table_is_clustered():
    rng, labels = np.random.default_rng(0), np.arange(150) % 3
    answers = {
        f"q{i}": np.array(["yes", "no", "maybe"])[(labels + (rng.random(150) < 0.05)) % 3]
        for i in range(6)
    }
    assert (
        adjusted_rand_score(map_table(pl.DataFrame(answers), groups=3).rows["group"], labels) > 0.95
    )


def test_incomplete_rows_are_kept_and_flagged():
    incomplete_rows = pl.DataFrame({"shop": ["Thin", "Blank"], "staff": [30, None]})
    result = map_table(pl.concat([make_shops(), incomplete_rows], how="diagonal"))
    assert result.rows["reasons"][-2].startswith("uncertain")
    assert result.rows.row(-1)[:6] == ("Blank", -1, None, None, False, "no values")
    assert "Uncertain rows" in result.to_html()


@pytest.mark.parametrize(
    "columns",
    [
        {"x": [1.0, 2, 4]},
        {"x": [0, 0, 0, 5]},
        {"c": ["a", "b", "a"]},
        {"x": [1e140, 2e140, 5e140], "y": [1e-140, 0, 3e-140]},
    ],
    ids=str,
)
def test_minimal_tables_are_mapped(columns, tmp_path):
    result = map_table(pl.DataFrame(columns))
    result.write(tmp_path)
    assert result.rows["group"].null_count() == 0


def test_row_filters_exclude_rows():
    result = map_table(make_shops(), leave_out=["são loja 7", "region=east"])
    assert len(result.rows) == 59
    with pytest.raises(NervuraError, match='No row has "Nobody"'):
        map_table(make_shops(), leave_out="Nobody")
    countries = pl.read_csv(POVERTY, infer_schema_length=None)
    countries[0, "country"] = "South Asia"
    assert "South Asia" in map_table(countries).summary["warnings"][0]
    assert "South Asia" not in map_table(countries, countries_only=True).rows["country"]


def test_loaded_model_reproduces_the_training_results(shops_result, tmp_path):
    save(shops_result.model, tmp_path / "m")
    model = load(tmp_path / "m")
    scored = apply_table(
        model, make_shops().select(reversed(make_shops().columns)).with_columns(extra=1)
    )
    assert_frame_equal(scored.rows, shops_result.rows)
    assert scored.summary["drift"] == []
    assert_frame_equal(
        apply_table(model, make_shops()[7]).rows.drop("row"), shops_result.rows[7].drop("row")
    )
    assert "São Loja".encode() not in (tmp_path / "m").read_bytes()


def test_model_stores_its_read_options(tmp_path):
    frame = make_shops().with_columns(code=pl.Series(["01", "02", "A"] * 30))
    frame.write_csv(tmp_path / "old.csv", separator=";", decimal_comma=True, null_value="n/d")
    model = map_table(tmp_path / "old.csv", missing="n/d", categories="use").model
    (tmp_path / "new.csv").write_text(
        "staff;rent;margin;visits;region;code\n10;n/d;5;9.000;North;01\n"
    )
    scored = apply_table(model, tmp_path / "new.csv")
    assert (scored.rows["unusual"].item(), scored.summary["warnings"]) == (False, [])


def test_drift_is_reported_for_shifted_rows_and_not_for_a_new_sample(shops_result):
    assert apply_table(shops_result.model, make_shops(seed=1)).summary["drift"] == []
    shifted = apply_table(
        shops_result.model, make_shops(seed=1).with_columns(pl.col("rent") + 3000)
    )
    assert "rent is higher" in " ".join(shifted.summary["drift"])
    assert "Unusual rows have gone" in shifted.summary["drift"][0]
    assert "to 100% of the rows" in " ".join(
        apply_table(shops_result.model, make_shops().filter(region="East")).summary["drift"]
    )


@st.composite
def serialize_shops(draw):
    """Serialize the shops table in a random file format, dialect, layout and encoding."""
    frame = make_shops()
    variant = draw(st.sampled_from(["text"] * 4 + ["xlsx", "xls", "ods"]))
    date_format = draw(st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d %b %Y"]))
    convert_case = draw(st.sampled_from([str, str.upper, str.lower]))
    missing_marker = draw(st.sampled_from(["", "NA", "?", "..", "-"]))
    rows = [list(map(convert_case, frame.columns))]
    for i, (shop, opened, *numbers, region) in enumerate(frame.rows()):
        day = datetime.date.fromisoformat(opened).strftime(date_format)
        rows.append(
            [
                shop,
                day,
                *(missing_marker if n is None else n for n in numbers),
                convert_case(region) if i % 2 else region,
            ]
        )
    title_rows = draw(st.sampled_from([[], [["Our shops"]], [["Our shops"], ["Year", 2021], []]]))
    rows = title_rows + rows + draw(st.sampled_from([[], [[], ["Source: the books"]]]))
    content = io.BytesIO()
    if variant == "xls":
        workbook = xlwt.Workbook()
        sheet = workbook.add_sheet("shops")
        for i, row in enumerate(rows):
            for j, cell in enumerate(row):
                sheet.write(i, j, cell)
        workbook.save(content)
    elif variant != "text":
        pd.DataFrame(map(dict, map(enumerate, rows))).to_excel(
            content, header=False, index=False, engine={"ods": "odf", "xlsx": "openpyxl"}[variant]
        )
    else:
        separators = str.maketrans(",.", draw(st.sampled_from([",.", ".,", " ,"])))
        number_format, text = draw(st.sampled_from(["", ","])), io.StringIO()
        writer = csv.writer(
            text,
            delimiter=draw(st.sampled_from(",;\t|")),
            lineterminator=draw(st.sampled_from(["\n", "\r\n", "\r"])),
            quoting=draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
        )
        writer.writerows(
            [
                [
                    c if isinstance(c, str) else format(c, number_format).translate(separators)
                    for c in row
                ]
                for row in rows
            ]
        )
        content.write(
            text.getvalue().encode(
                draw(st.sampled_from(["utf-8", "utf-8-sig", "cp1252", "utf-16"]))
            )
        )
    return content.getvalue()


@settings(max_examples=60)
@given(content=serialize_shops())
def test_results_are_independent_of_the_file_format(shops_result, tmp_path_factory, content):
    path = tmp_path_factory.getbasetemp() / "serialized"
    path.write_bytes(content)
    rows = map_table(path).rows
    assert rows.to_series(0).to_list() == shops_result.rows["shop"].to_list()
    assert rows["group"].str.to_lowercase().equals(shops_result.rows["group"].str.to_lowercase())
    assert rows["anomaly_score"].equals(shops_result.rows["anomaly_score"])


def test_poverty_groups_separate_countries_by_income():
    groups = dict(map_table(POVERTY, groups=5).rows["country", "group"].rows())
    assert (
        groups["Norway"] == groups["Japan"] != groups["Mexico"] != groups["Chad"] == groups["Niger"]
    )
