"""The alarms of `map_table`: their rate on clean tables, the option `unusual`, the reasons."""

import json
import re

import numpy as np
import polars as pl
import pytest
from support.null_tables import make_null_table

from nervura import NervuraError, TableEncoder, apply_table, map_table
from nervura.io.tables import chunks
from nervura.tabular.mapping.alarms import make_detector
from nervura.tabular.streaming import sampling

pytestmark = pytest.mark.filterwarnings("ignore::nervura.NervuraWarning")


def map_rows(frame, **options):
    return map_table(frame, groups=1, **options).rows


def make_orders(row_count=3000):
    rng = np.random.default_rng(1)
    countries = ["UK", "Germany", "France", "Spain", "Italy"]
    return pl.DataFrame(
        {
            "quantity": rng.choice(
                [1, 2, 3, 6, 12, 24], row_count, p=[0.35, 0.2, 0.15] + [0.1] * 3
            ),
            "price": rng.lognormal(1, 0.9, row_count).round(2),
            "country": rng.choice(countries, row_count, p=[0.9, 0.04, 0.03, 0.02, 0.01]),
        }
    )


def make_sparse_counts():
    return pl.DataFrame(np.random.default_rng(1).poisson(0.3, (1000, 3)), ["a", "b", "c"])


def make_flags_and_value():
    rng = np.random.default_rng(1)
    u, v = rng.integers(2, size=(2, 1000))
    return pl.DataFrame({"u": u, "v": v, "value": rng.normal(2, 0.7, 1000).round(1)})


parametrize_discrete_tables = pytest.mark.parametrize(
    "make_table", [make_orders, make_sparse_counts, make_flags_and_value]
)


@parametrize_discrete_tables
def test_at_most_one_percent_of_a_clean_table_is_flagged(make_table):
    assert map_rows(make_table())["unusual"].mean() <= 0.01


@parametrize_discrete_tables
def test_every_reason_names_a_real_difference_or_a_combination(make_table):
    reasons = map_rows(make_table(), unusual="20%")["reasons"].drop_nulls()
    assert len(reasons) > 50
    assert not reasons.str.contains(r"e-1\d").any()  # The rounding error of an expected 0.
    for reason in reasons:
        comparisons = re.findall(r"is ([^;]+), expected (about )?([^;]+)", reason)
        assert comparisons or reason.startswith(("rare combination: ", "no single value"))
        for actual, is_number, expected in comparisons:
            assert abs(float(actual) - float(expected)) > 0.3 if is_number else actual != expected


def test_a_reason_shows_enough_digits_to_see_the_difference():
    values = np.random.default_rng(0).normal([1016, 20], [0.01, 5], (500, 2))
    values[3, 0] = 1016.3
    reason = map_rows(pl.DataFrame(values, ["pressure", "wind"]))["reasons"][3]
    assert re.fullmatch(r"pressure is 1,016\.30, expected about 1,016\.0\d", reason)


@pytest.mark.slow
def test_null_tables_have_few_alarms():
    rates = []
    for seed in range(100):
        X = (encoder := TableEncoder()).fit_transform(make_null_table(seed))
        rates.append((make_detector(encoder, {}, 0, False).fit_predict(X) == -1).mean())
    assert sum(rate <= 0.01 for rate in rates) >= 95


@pytest.mark.parametrize("seed", range(1, 6))
def test_gross_faults_in_one_percent_of_a_null_table_are_flagged(seed):
    frame, rng = make_null_table(seed).head(2000), np.random.default_rng(seed)
    names = [column.name for column in frame if column.dtype.is_numeric()]
    row_indices = rng.permutation(len(frame))[: len(frame) // 100]
    frame = frame.cast(dict.fromkeys(names, pl.Float64))
    faulty = frame.clone()
    for index in row_indices:
        column = frame[rng.choice(names)]
        faulty[int(index), column.name] = column.max() + 5 * (column.max() - column.min())
    assert map_rows(faulty)["unusual"].gather(row_indices).mean() >= 0.9


def test_a_record_in_a_skewed_column_is_flagged_and_a_mostly_zero_column_does_not_lead():
    rng, row_count = np.random.default_rng(0), 20_000
    pollution = rng.gamma(1.2, 80, row_count).round() + 1
    weather = pl.DataFrame(
        {
            "pollution": pollution,
            "temperature": rng.normal(12, 10, row_count).round(),
            "pressure": rng.normal(1016, 10, row_count).round(),
            "wind": rng.lognormal(2, 1, row_count).round(1),
            "rain": (rng.random(row_count) < 0.04) * rng.geometric(0.2, row_count),
        }
    )
    rows = map_rows(weather)
    assert rows["reasons"][int(pollution.argmax())].startswith("pollution is ")
    assert rows["unusual"].mean() < 0.01
    assert rows.filter("unusual")["reasons"].str.starts_with("rain").mean() < 0.5


def test_a_log_scale_does_not_hide_a_change_of_unit():
    values = np.random.default_rng(0).lognormal([8, 3, 1], [0.8, 0.3, 0.3], (1000, 3))
    values[:3, 0] = np.exp(8) * 100
    rows = map_rows(pl.DataFrame(values, ["income", "age", "size"]), scales={"income": "log"})
    assert rows["reasons"][:3].str.starts_with("income is").to_list() == [True] * 3


@pytest.mark.parametrize("is_streamed", [False, True])
@pytest.mark.parametrize(("unusual", "expected"), [(20, 20), ("1%", 15), (0, 0), (10**6, 1500)])
def test_unusual_sets_the_number_of_alarms(unusual, expected, is_streamed, monkeypatch, tmp_path):
    frame = pl.DataFrame(np.random.default_rng(0).normal(size=(1500, 3)))
    frame.write_parquet(path := tmp_path / "table.parquet", row_group_size=500)
    if is_streamed:
        monkeypatch.setattr(chunks, "STREAMING_MIN_CELLS", 0)
        monkeypatch.setattr(chunks, "CHUNK_CELLS", 1500)
        monkeypatch.setattr(sampling, "MAX_SAMPLE_ROWS", 300)
    result = map_table(path, groups=1, unusual=unusual)
    assert (len(list(result.iter_chunks())) > 1) == is_streamed
    assert result.rows["unusual"].sum() == result.summary["unusual"]["rows"] == expected
    assert apply_table(result.model, frame).rows["unusual"].sum() == expected


@pytest.mark.parametrize("unusual", [-1, 0.01, "100%", "many", True])
def test_an_invalid_value_of_unusual_is_rejected(unusual):
    with pytest.raises(NervuraError, match="unusual must be a number of rows such as 20"):
        map_table(make_sparse_counts(), unusual=unusual)


@pytest.mark.reference
@pytest.mark.parametrize("seed", range(5))
def test_water_plant_fault_days_are_flagged(public_data, seed):
    metadata = json.loads((public_data / "tables/expected.json").read_text())["tables"]
    faults = next(table["fault_days"] for table in metadata if "fault_days" in table)
    rows = map_rows(public_data / "tables/water-treatment.data", random_state=seed)
    alarms = rows.filter("unusual")[:, 0]
    assert len(set(alarms) & set(faults)) >= 13
    assert len(alarms) <= 25
