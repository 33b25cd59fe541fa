from decimal import Decimal

import pandas as pd
import polars as pl
import pytest

from nervura import NervuraError, read_table


def read_back(directory, frame):
    frame.to_parquet(directory / "table.parquet")
    return read_table(directory / "table.parquet")


@pytest.mark.parametrize(
    ("index", "expected"),
    [
        ([7, 3], {"x": [1, 2]}),
        (["a", "b"], {"index": ["a", "b"], "x": [1, 2]}),
        (pd.Index(["a", "b"], name="shop"), {"shop": ["a", "b"], "x": [1, 2]}),
        (
            pd.MultiIndex.from_tuples([("a", 4), ("b", 9)], names=["k", None]),
            {"k": ["a", "b"], "x": [1, 2]},
        ),
    ],
)
def test_pandas_index_is_first_unless_it_is_unnamed_and_integer(tmp_path, index, expected):
    frame = read_back(tmp_path, pd.DataFrame({"x": [1, 2]}, index))
    assert list(frame.to_dict(as_series=False).items()) == list(expected.items())


@pytest.mark.parametrize(
    "frequency",
    ["D", "W", "W-MON", "W-SAT", "M", "2M", "Q", "Q-MAR", "Y", "Y-JUN", "h", "min", "s"],
)
def test_period_is_read_as_its_start(tmp_path, frequency):
    periods = pd.PeriodIndex(["1965-02-03 04:05:06", "2021-11-30 23:00:00"], freq=frequency)
    frame = read_back(tmp_path, pd.DataFrame({"period": periods}))
    assert list(map(pd.Timestamp, frame["period"])) == list(periods.start_time)


@pytest.mark.parametrize("offset", ["+05:30", "-03:30"])
def test_time_with_a_fixed_offset_is_local(tmp_path, offset):
    times = pd.date_range("2020-01-01 01:00", periods=2, tz=offset)
    frame = read_back(tmp_path, pd.DataFrame({"time": times}))
    assert frame["time"].to_list() == list(times.tz_localize(None))


def test_long_decimals_stay_distinct_and_short_ones_are_numbers(tmp_path):
    columns = {"id": [Decimal(10**19 + 1), Decimal(10**19 + 2)], "n": [Decimal(3), Decimal(4)]}
    pl.DataFrame(columns).write_parquet(tmp_path / "table.parquet")
    assert read_table(tmp_path / "table.parquet").rows() == [
        (str(10**19 + 1), 3),
        (str(10**19 + 2), 4),
    ]


def write_files(directory, names):
    for index, name in enumerate(names):
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        pl.DataFrame({"x": [index]}).write_parquet(directory / name)


def test_directory_has_files_without_a_suffix_but_not_temporary_ones(tmp_path):
    data_files = ["year=2020/000000_0", "year=2021/part-0.snappy.parquet"]
    write_files(
        tmp_path, [*data_files, "_temporary/0/a.parquet", "_metadata", ".staging/a.parquet"]
    )
    (tmp_path / "README").write_text("Sales")
    assert read_table(tmp_path).rows() == [(0, 2020), (1, 2021)]


@pytest.mark.parametrize(
    ("log", "kind"), [("_delta_log/0.json", "Delta"), ("metadata/v1.metadata.json", "Iceberg")]
)
def test_table_with_a_transaction_log_is_rejected(tmp_path, log, kind):
    write_files(tmp_path, ["old.parquet", "new.parquet", log])
    with pytest.raises(NervuraError, match=kind):
        read_table(tmp_path)
