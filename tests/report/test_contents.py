"""The data that the explorer embeds, and the data that it must omit."""

import re
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from scipy.spatial.distance import cdist
from support.explorer import extract_payload, make_monthly_sales, map_country_panel
from support.samples import make_blobs, make_shops

from nervura import TableEncoder, apply_table, map_table
from nervura.datasets import POVERTY

pytestmark = pytest.mark.filterwarnings("ignore::nervura.NervuraWarning")


def test_ignored_column_is_not_embedded():
    table = make_shops().with_columns(owner=pl.lit("Secret Owner"), pay=918273 + pl.int_range(90))
    html = map_table(table, ignore=["owner", "pay"]).to_html()
    assert "contains the table's rows" in html
    assert "Secret Owner" not in html
    assert "918273" not in html


def test_page_without_rows_embeds_no_name_or_date():
    html = map_table(make_shops(), with_rows=False).to_html()
    assert "holds no single rows" in html
    assert "Loja" not in html
    assert "2021-" not in html
    assert extract_payload(html)["rows"] is None


def test_page_without_rows_omits_the_cells_that_warnings_quote():
    countries = pl.read_csv(POVERTY, infer_schema_length=None)
    countries[0, "country"] = 'Secret "Region" (North)'
    assert "Secret" in map_table(countries).summary["warnings"][0]
    html = map_table(countries, with_rows=False).to_html()
    assert "1 name matched no country" in html
    assert "Secret" not in html


def test_listed_neighbors_are_the_nearest_rows():
    table = make_shops().drop_nulls()
    X = TableEncoder().fit_transform(table)
    nearest = cdist(X, X).argsort(axis=1)[:, 1:6]
    assert extract_payload(map_table(table).to_html())["rows"]["neighbors"] == nearest.tolist()


def test_neighbors_in_a_panel_are_the_nearest_rows_of_the_same_period():
    payload = extract_payload(map_country_panel().to_html())
    X = np.column_stack([column["values"] for column in payload["columns"]])
    X, years = X / X.std(axis=0), map_country_panel().rows["year"].to_numpy()
    distances = np.where(years[:, None] == years, cdist(X, X), np.inf)
    assert payload["rows"]["neighbors"] == distances.argsort(axis=1)[:, 1:6].tolist()


def test_examples_in_a_panel_are_distinct_entities():
    for examples in re.findall('<p class="examples">(.*)', map_country_panel().to_html()):
        countries = re.findall(r">(\w+) · ", examples)
        assert len(set(countries)) == len(countries) > 0


def test_large_table_lists_a_sample_and_counts_all_rows():
    html = map_table(make_blobs(60_000, 30)[0]).to_html()
    data = extract_payload(html)
    assert sum(data["hitCounts"]) == 60_000 > len(data["rows"]["names"])
    assert "statistics cover all 60,000" in html
    assert len(html.encode()) < 10e6
    assert sum(data["rows"]["weights"]) == pytest.approx(60_000, rel=1e-3)


def test_country_report_is_under_one_megabyte():
    assert len(map_table(POVERTY).to_html().encode()) < 1e6


def test_card_does_not_match_a_column_name_by_its_prefix():
    rng, offsets = np.random.default_rng(0), np.arange(200) % 2 * 8
    frame = pl.DataFrame({f"rent{i}": offsets + rng.normal(size=200) for i in range(6)})
    page = map_table(frame.with_columns(rent=rng.normal(size=200)), groups=2).to_html()
    column_names = re.findall(r"<td>(rent[0-9]?)</td><td><span", page)[:10]  # Two cards.
    assert len(column_names) == 10
    assert "rent" not in column_names


def test_notebook_representation_is_the_report_in_a_sandboxed_iframe():
    result = map_table(make_shops().rename({"staff": 'staff "><b>&amp;'}))
    iframe = ElementTree.fromstring(result._repr_html_())
    assert (iframe.tag, len(iframe)) == ("iframe", 0)
    assert iframe.get("srcdoc").split() == result.to_html().split()  # XML normalizes line breaks.
    assert iframe.get("sandbox").split() == ["allow-scripts", "allow-downloads"]


def test_repeated_names_are_followed_by_the_date_and_then_by_the_row_number():
    table = make_monthly_sales()
    table = pl.concat([table, table.head(1), table.head(1).with_columns(shop=pl.lit("Unique"))])
    names = extract_payload(map_table(table, name="shop").to_html())["rows"]["names"]
    assert names[:2] == ["Shop D East · 2021-01-01 · Row 1", "Shop D East · 2021-02-01"]
    assert names[-2:] == ["Shop D East · 2021-01-01 · Row 97", "Unique"]


def make_sensor_table(seed, offset=0):
    rng = np.random.default_rng(seed)
    return pl.DataFrame({f"s{index}": rng.normal(offset, size=300) for index in "abcdefghij"})


@pytest.fixture(scope="module")
def sensor_model():
    return map_table(make_sensor_table(0)).model


def test_empty_columns_of_new_rows_are_drift_and_are_not_counted_as_compared(sensor_model):
    table = make_sensor_table(1).with_columns(sb=pl.lit(None, float), sj=pl.lit(None, float))
    table = table.with_columns(sc=pl.when(pl.int_range(300) < 6).then("sc"))
    html = apply_table(sensor_model, table).to_html()
    assert "sc has a value in only 2% of the rows." in html
    assert "Compared them on 8 columns" in html
    assert "2 columns that the map uses have no values: sb, sj." in html
    assert "look like the old ones" not in html


def test_drift_names_every_shifted_column(sensor_model):
    html = apply_table(sensor_model, make_sensor_table(1, offset=1)).to_html()
    assert set(re.findall(r"<li>(s\w) is higher", html)) == set(make_sensor_table(1).columns)


def test_small_group_is_not_described_as_zero_percent():
    values = np.random.default_rng(0).normal(size=(3000, 3))
    values[:9] += 60
    html = map_table(values, groups=2).to_html()
    assert re.search(r"<b>9 rows</b> · &lt;1%", html)
    assert re.search(r"<b>2,991 rows</b> · &gt;99%", html)


def test_header_gives_the_reason_for_setting_a_column_aside():
    table = make_shops().with_columns(bonus=pl.when(pl.int_range(90) < 9).then("margin"))
    assert "bonus (under 20% of its cells are filled)" in map_table(table).to_html()
