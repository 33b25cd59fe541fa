"""Per-row results carry what is needed to join them back to the input."""

import datetime
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from support.entity_tables import make_orders
from support.samples import make_shops

from nervura import NervuraError, apply_table, map_table, train_table
from nervura.io import xlsx_writer
from nervura.io.parquet_writer import write_parquet
from nervura.io.tables import chunks

pytestmark = pytest.mark.filterwarnings("ignore::nervura.NervuraWarning")
SHOPS = (
    make_shops()
    .drop("opened")
    .with_columns(
        code=pl.format("00{}", pl.int_range(90) * 7),
        day=pl.date_range(datetime.date(2024, 1, 1), datetime.date(2024, 3, 30)).cast(pl.String),
    )
)


def read_sheet(path):
    return list(openpyxl.load_workbook(path).active.iter_rows())


def test_number_and_identifying_columns_follow_the_results():
    rows = map_table(SHOPS).rows
    assert rows.columns[:6] == ["shop", "unit", "group", "anomaly_score", "unusual", "reasons"]
    assert_frame_equal(rows[:, -3:], SHOPS.select(pl.int_range(1, 91).alias("row"), "code", "day"))
    assert "code" not in map_table(SHOPS, ignore="code").rows.columns


@pytest.mark.parametrize("is_streamed", [False, True])
def test_keep_all_returns_every_input_cell(tmp_path, monkeypatch, is_streamed):
    if is_streamed:
        monkeypatch.setattr(chunks, "STREAMING_MIN_CELLS", 0)
        monkeypatch.setattr(chunks, "CHUNK_CELLS", 200)
    SHOPS.write_parquet(path := tmp_path / "t.parquet")
    result = map_table(path, keep="all", leave_out="region=North")
    result.write(tmp_path, format="parquet")
    rows = pl.read_parquet(tmp_path / "rows.parquet")
    assert_frame_equal(rows, result.rows)
    assert_frame_equal(rows[SHOPS.columns], SHOPS.filter(pl.col("region") != "North"))
    assert_frame_equal(rows[SHOPS.columns], SHOPS[rows["row"] - 1])
    for model in result.model, train_table(SHOPS, "region", budget=0.01).model:
        applied = apply_table(model, path, keep="Staff").rows
        assert_frame_equal(applied["shop", "staff"], SHOPS["shop", "staff"])
        assert applied["row"].to_list() == list(range(1, 91))


def test_input_columns_with_the_names_of_results_are_renamed():
    frame = SHOPS.rename({"shop": "row", "region": "group", "staff": "input_row"})
    result = map_table(frame, name="row", keep=["group", "input_row"])
    assert result.rows["group (input)"].equals(frame["group"])
    assert result.rows["input_row (input)"].equals(frame["input_row"])
    assert result.to_pandas().index.tolist() == list(range(90))


def test_kept_numbers_are_numbers_in_an_ignored_column_or_the_target(tmp_path):
    SHOPS.write_csv(path := tmp_path / "t.csv")
    rows = map_table(path, ignore="staff,code", keep="staff,code").rows
    assert_frame_equal(rows["staff", "code"], SHOPS["staff", "code"])
    model = train_table(path, "staff", budget=0.01).model
    assert apply_table(model, path, keep="staff").rows["staff"].equals(SHOPS["staff"])


def test_an_unknown_kept_column_is_an_error():
    with pytest.raises(NervuraError, match='Did you mean "staff"'):
        map_table(SHOPS, keep="staf")


@pytest.mark.parametrize(
    "index",
    [
        pd.Index(np.arange(90)[::-1] // 2),
        pd.Index([f"k{number}" for number in range(90)], name="key"),
        pd.date_range("2020-01-01", periods=90),
        pd.MultiIndex.from_product([list("abc"), range(30)], names=["letter", "position"]),
    ],
)
def test_to_pandas_has_the_index_of_the_caller(index):
    frame = pd.DataFrame(make_shops().to_dict(as_series=False), index=index)
    result = map_table(frame, leave_out="region=North", keep="staff")
    converted = result.to_pandas()
    pd.testing.assert_series_equal(converted["staff"], frame["staff"][frame["region"] != "North"])
    assert not set(index.names) & set(converted.columns)
    assert apply_table(result.model, frame[5:]).to_pandas().index.equals(index[5:])


def test_to_pandas_of_summarized_transactions_joins_on_the_entity():
    orders = pd.DataFrame(make_orders(40)[0].to_dict(as_series=False))
    orders["customer_id"] = pd.factorize(orders["customer_id"])[0] + 1000
    result = map_table(orders, per="customer_id")
    units = orders.join(result.to_pandas()["unit"], on="customer_id")["unit"]
    expected = dict(result.rows["customer_id", "unit"].rows())
    assert units.tolist() == [expected[name] for name in orders["customer_id"]]


def test_numeric_classes_are_numbers():
    frame = pd.DataFrame({"x": np.r_[0:20, 100:120], "y": np.repeat([-1, 1], 20)})
    model = train_table(frame, "y", budget=0.01).model
    predictions = apply_table(model, frame[::-1]).to_pandas()["prediction"]
    assert predictions.equals(frame["y"][::-1])


def test_a_workbook_keeps_text_as_text_and_numbers_as_numbers(tmp_path):
    texts = ["=1+1", "{=A1}", "007", "https://example.com", "<r><t>x</t></r>", "-1"]
    day = datetime.datetime(2024, 2, 29)
    frame = pl.DataFrame({"=text": texts}).with_columns(
        number=-1.5, day=day.date(), long=10**15 + 1, flag=True, items=pl.lit([1, 2]), empty=None
    )
    xlsx_writer.write_xlsx([frame[:2], frame[2:]], tmp_path / "t.xlsx")
    header, *rows = read_sheet(tmp_path / "t.xlsx")
    assert [(row[0].value, row[0].data_type) for row in [header, *rows]] == [
        (text, "s") for text in ["=text", *texts]
    ]
    expected = [-1.5, day, "1000000000000001", True, "[1, 2]", None]
    assert [cell.value for cell in rows[-1][1:]] == expected


def test_a_workbook_refuses_what_it_would_truncate(tmp_path, monkeypatch):
    with pytest.raises(NervuraError, match="32,767 characters"):
        xlsx_writer.write_xlsx([pl.DataFrame({"a": ["x" * 40_000]})], tmp_path / "t.xlsx")
    monkeypatch.setattr(xlsx_writer, "MAX_ROWS", 89)
    with pytest.raises(NervuraError, match="limit of 89 rows"):
        map_table(SHOPS).write(tmp_path / "out", format="xlsx")
    assert not Path(tmp_path / "out").exists()


def test_parquet_unifies_the_dtypes_of_chunks(tmp_path):
    frames = [pl.DataFrame({"a": [1], "b": [None]}), pl.DataFrame({"a": [0.5], "b": ["x"]})]
    write_parquet(frames, tmp_path / "t")
    assert pl.read_parquet(tmp_path / "t").rows() == [(1.0, None), (0.5, "x")]
