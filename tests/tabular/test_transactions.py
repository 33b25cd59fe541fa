"""`per`: the summary of each entity's rows, its groups, and its repetition by `apply_table`."""

from datetime import datetime

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn.metrics import adjusted_rand_score
from support.entity_tables import make_orders, make_panel
from support.samples import make_shops

import nervura
from nervura import NervuraError, apply_table, map_table
from nervura.features.table_encoder import TableEncoder
from nervura.io.tables import ReadOptions, chunks
from nervura.tabular.progress import ignore_progress
from nervura.tabular.row_filters import RowFilter
from nervura.tabular.transactions import source
from nervura.tabular.transactions.entity_tables import build_entity_table

pytestmark = pytest.mark.filterwarnings("ignore::nervura.NervuraWarning")
ORDERS, SEGMENTS = make_orders(200)
EXPORT = """\
Invoice,Customer,Date,Qty,Unit price,Country
A1,Ann Lee,13/01/2025,2,10.00,Peru
A1,,13/01/2025,1,5.00,Peru
A2,Bob Roy,14/01/2025,1,100.00,Chile
A3,,15/01/2025,9,9.00,Peru
A4,ann  lee,23/01/2025,1,7.00,Peru
C5,Ann Lee,24/01/2025,-1,10.00,Peru
C6,Cy Day,25/01/2025,-2,-4.00,Spain
A7,Ann Lee,02/02/2025,4,2.00,Peru
A8,Bob Roy,unknown,1,50.00,Chile
"""


def summarize(path_or_frame, per="customer_id", **options):
    arguments = ReadOptions(), TableEncoder(**options), RowFilter(), None, ignore_progress
    return build_entity_table(path_or_frame, per, *arguments).table


def list_codes(result):
    return [diagnostic.code.name for diagnostic in result.diagnostics]


def list_features(result):
    return [column["name"] for column in result.summary["columns"] if column["used"]]


def score_groups(result, segments):
    joined = result.rows.join(segments, "customer_id")
    assert len(joined) == len(segments)
    return adjusted_rand_score(joined["segment"], joined["group"].fill_null(""))


@pytest.fixture(scope="module")
def result():
    return map_table(ORDERS, per="customer_id")


def test_an_export_is_summarized_as_computed_by_hand(tmp_path):
    (tmp_path / "t.csv").write_text(EXPORT)
    table = summarize(tmp_path / "t.csv", "customer")
    expected = {
        "Customer": ["Ann Lee", "Bob Roy", "Cy Day"],
        "orders": [3, 2, 0],
        "days since last": [0, 19, None],
        "days since first": [20, 19, None],
        "total spend": [30, 150, -8],
        "typical spend": [8, 75, None],
        "refunded %": [25, 0, None],
        "Country": ["Peru", "Chile", "Spain"],
    }
    assert table.frame.select(*expected).to_dict(as_series=False) == expected
    assert table.row_indices.tolist() == [0, 2, 6]
    found = {(item.code.name, item.row, item.values["count"]) for item in table.diagnostics}
    assert found == {("rows-without-entity", 4, 1), ("invalid-dates", 9, 1)}


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_planted_segments_are_recovered(seed):
    orders, segments = make_orders(seed=seed)
    assert score_groups(map_table(orders, per="customer_id"), segments) >= 0.9


def test_planted_segments_are_recovered_from_a_shop_export(tmp_path):
    orders, segments = make_orders(seed=4)
    rng = np.random.default_rng(0)
    refunds = orders.sample(fraction=0.03, seed=0).with_columns(
        -pl.col("quantity"), order_id=pl.format("C{}", "order_id")
    )
    guests = orders.sample(fraction=0.1, seed=1).with_columns(
        pl.col("order_id") + 10**6, customer_id=None
    )
    export = pl.concat([orders, refunds, guests], how="vertical_relaxed").sort("date", "order_id")
    export = export.with_columns(
        pl.col("date").dt.strftime("%m/%d/%Y %I:%M %p"),
        pl.format("${}", "unit_price").alias("unit_price"),
        sku=pl.format("SKU-{}", pl.Series(rng.integers(3000, size=len(export)))),
    )
    export.write_csv(tmp_path / "export.csv")
    result = map_table(tmp_path / "export.csv", per="customer_id")
    assert score_groups(result, segments) >= 0.9
    assert list_codes(result).count("rows-without-entity") == 1
    net = pl.concat([orders, refunds], how="vertical_relaxed")
    assert result.rows["total spend"].sum() == pytest.approx(net["quantity"].dot(net["unit_price"]))


def test_an_order_total_that_each_line_repeats_counts_once():
    total = (pl.col("quantity") * pl.col("unit_price")).sum().over("order_id")
    lines = ORDERS.select("customer_id", "date", Name=pl.format("#{}", "order_id"), Total=total)
    summary, expected = summarize(lines).frame, summarize(ORDERS).frame
    assert summary["orders"].equals(expected["orders"])
    np.testing.assert_allclose(summary["total Total"], expected["total spend"])


def test_dates_of_birth_and_mistyped_years_do_not_set_the_recency():
    orders = ORDERS.select(pl.lit(None).alias("birth_date"), pl.all()).with_columns(
        birth_date=pl.date(1950 + pl.col("customer_id").rank("dense") % 40, 1, 1)
    )
    orders[0, "date"] = datetime(2052, 1, 1)
    actual, expected = (summarize(frame).frame["days since last"] for frame in (orders, ORDERS))
    assert actual[1:].equals(expected[1:])


def test_other_spellings_and_a_typo_leave_a_column_an_attribute():
    orders = make_orders(20)[0]
    country = pl.col("country")
    orders = orders.with_columns(
        pl.when(pl.col("quantity") > 2).then(country.str.to_uppercase()).otherwise(country)
    )
    orders[0, "country"] = "Pery"
    assert summarize(orders).frame.columns[-1] == "country"


def test_integer_keys_of_a_frame_keep_their_type():
    orders = ORDERS.with_columns(pl.col("customer_id").rank("dense").cast(pl.Int64))
    assert summarize(orders).frame["customer_id"].dtype == pl.Int64


def test_negative_readings_of_machines_are_not_refunds():
    rng = np.random.default_rng(0)
    machines = np.repeat(np.arange(20), 30)
    readings = pl.DataFrame({"machine": machines, "temperature": rng.normal(machines - 3)})
    summary = summarize(readings, "machine").frame
    by_machine = readings["temperature"].to_numpy().reshape(20, 30)
    assert summary["records"].to_list() == [30] * 20
    np.testing.assert_allclose(summary["typical temperature"], np.median(by_machine, axis=1))
    np.testing.assert_allclose(summary["spread temperature"], by_machine.std(axis=1, ddof=1))


def test_behavior_that_differs_only_by_chance_weighs_little(result):
    schema = result.model.encoder.schema_
    names = "orders", "days since last", "total spend", "Books % of category", "cash % of payment"
    assert [schema[name].weight for name in names] == [1, 1, 1, 0.5, 0.17]
    assert not {"refunded %", "country"} & set(list_features(result))
    assert {"refunded %", "country"} <= set(result.rows.columns)


@pytest.mark.parametrize(("column", "fidelity"), [("category", 0.8), ("unit_price", 1)])
def test_segments_that_differ_in_one_column_are_recovered(column, fidelity):
    rng = np.random.default_rng(0)
    segments = np.arange(450) % 3
    customers = np.repeat(np.arange(450), 1 + rng.poisson(15, 450))
    size = len(customers)
    planted = {name: rng.integers(3, size=size) for name in ("category", "unit_price")}
    planted[column] = np.where(rng.random(size) < fidelity, segments[customers], planted[column])
    orders = {
        "customer_id": customers,
        "date": np.datetime64("2025-01-01") + rng.integers(365, size=size),
        "category": pl.Series(["Books", "Garden", "Toys"]).gather(planted["category"]),
        "unit_price": rng.lognormal(2 + 1.5 * planted["unit_price"], 0.5),
    }
    result = map_table(pl.DataFrame(orders), per="customer_id")
    assert adjusted_rand_score(segments, result.rows["group"]) >= 0.9


def test_options_name_input_columns_or_summaries():
    options = {"use": ["payment", "orders"], "ignore": ["category", "days since first"]}
    result = map_table(ORDERS, per="customer_id", groups=2, **options)
    assert set(list_features(result)) == {
        "orders",
        *(f"{level} % of payment" for level in ("card", "cash", "voucher")),
    }
    assert "Books % of category" not in result.rows.columns


@pytest.mark.parametrize("file_format", ["csv", "parquet"])
def test_streaming_gives_the_same_summary(file_format, tmp_path, monkeypatch):
    first_line_only = pl.when(pl.col("order_id").is_first_distinct()).then("customer_id")
    path = tmp_path / f"t.{file_format}"
    getattr(ORDERS.with_columns(first_line_only), f"write_{file_format}")(path)
    expected = summarize(ORDERS)
    for name in ("STREAMING_MIN_CELLS", "STREAMING_MIN_BYTES"):
        monkeypatch.setattr(chunks, name, 0)
    monkeypatch.setattr(chunks, "CHUNK_CELLS", 5000)
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 40_000)
    monkeypatch.setattr(source, "PARTITION_ROWS", 1000)
    monkeypatch.setattr(source, "open_table", None)  # The table must not be read whole.
    streamed = summarize(path)
    assert_frame_equal(streamed.frame, expected.frame)
    assert np.array_equal(streamed.row_indices, expected.row_indices)


def test_a_saved_model_repeats_the_summary(result, tmp_path):
    result.write(tmp_path)
    model = nervura.load(tmp_path / "model.nervura")
    assert_frame_equal(apply_table(model, ORDERS).rows, result.rows)
    assert b"C000" not in (tmp_path / "model.nervura").read_bytes()

    orders, segments = make_orders(200, seed=9, first_customer=1000)
    orders.with_columns(pl.col("date").dt.strftime("%d/%m/%Y")).drop("country").rename(
        {"customer_id": "Customer_ID"}
    ).write_csv(tmp_path / "new.csv", separator=";", decimal_comma=True)
    applied = apply_table(model, tmp_path / "new.csv")
    assert score_groups(applied, segments) >= 0.9
    assert not applied.diagnostics


def test_the_configuration_repeats_a_run_on_other_orders(tmp_path):
    orders = ORDERS.with_columns(pl.col("date").dt.strftime("%d%m%Y"))
    options = {"date": "date", "date_format": "%d%m%Y", "types": {"quantity": "category"}}
    first = map_table(orders, per="customer_id", ignore=["payment"], **options)
    first.write(tmp_path)
    assert_frame_equal(map_table(orders, config=tmp_path / "config.toml").rows, first.rows)
    without_toys = map_table(
        orders.filter(pl.col("category") != "Toys"), config=tmp_path / "config.toml"
    )
    assert set(first.rows.columns) - set(without_toys.rows.columns) == {"Toys % of category"}


def test_a_shorter_period_is_reported(result):
    last_month = ORDERS.filter(pl.col("date").dt.month() == 12)
    assert "different-period" in list_codes(apply_table(result.model, last_month))


def test_transactions_get_the_suggestion():
    orders = make_orders(30)[0]
    (suggestion,) = map_table(orders, groups=2).diagnostics
    assert "per='customer_id'" in str(suggestion)
    monthly = make_panel(12, 10).rename({"region": "customer"})
    for table in monthly, make_shops(60).rename({"shop": "customer"}):
        assert not map_table(table, groups=2).diagnostics


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (ORDERS, {"per": "customer"}, 'Did you mean "customer_id"'),
        (ORDERS, {"per": "customer_id,country"}, "must be one column"),
        (ORDERS, {"per": "customer_id", "ignore": ["colour"]}, 'no column "colour"'),
        (ORDERS, {"per": "customer_id", "name": "country"}, "Remove name"),
        (ORDERS.unique("customer_id"), {"per": "customer_id"}, "nothing to summarize"),
        (ORDERS.filter(pl.col("country") != "Peru"), {"per": "country"}, "2 distinct values"),
        (ORDERS.with_columns(who=None), {"per": "who"}, "No row has a value"),
        (
            ORDERS.with_columns(pl.col("date").dt.strftime("03/%m/%Y")),
            {"per": "customer_id"},
            "day first or month first",
        ),
    ],
)
def test_invalid_input_names_its_cause(frame, options, message):
    with pytest.raises(NervuraError, match=message):
        map_table(frame, **options)
