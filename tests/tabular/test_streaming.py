"""A streamed table gives the same results as one that is read whole."""

import json
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from distributed import LocalCluster
from polars.testing import assert_frame_equal
from sklearn.metrics import adjusted_rand_score
from support.samples import make_shops

from nervura import NervuraError, NervuraWarning, apply_table, map_table, read_table, train_table
from nervura.cli import main
from nervura.io.tables import chunks
from nervura.tabular.streaming import sampling

pytestmark = pytest.mark.filterwarnings("ignore::nervura.NervuraWarning")
FRAME = make_shops(3000)


@pytest.fixture
def force_streaming(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)

    def set_chunk_limits(sample_size=10**6):
        for name, value in (
            ("STREAMING_MIN_CELLS", 0),
            ("STREAMING_MIN_BYTES", 0),
            ("CHUNK_CELLS", 3000),
            ("CHUNK_BYTES", 20_000),
        ):
            monkeypatch.setattr(chunks, name, value)
        monkeypatch.setattr(sampling, "MAX_SAMPLE_ROWS", sample_size)

    return set_chunk_limits


def write_csv(frame):
    frame.write_csv("t.csv")
    return "t.csv"


def write_european_csv(frame):
    multiline = frame.with_columns(pl.col("shop") + '\n"annex"; rear')
    text = multiline.write_csv(separator=";", decimal_comma=True, line_terminator="\r\n")
    Path("t.csv").write_bytes(
        f"Our shops\r\n\r\n{text}\r\nSource: our own books\r\n".encode("cp1252")
    )
    return "t.csv"


def write_headerless_csv(frame):
    frame.write_csv("t.csv", include_header=False)
    return "t.csv"


def write_parquet(frame):
    frame.write_parquet("t.parquet", row_group_size=700)
    return "t.parquet"


def write_partitioned_parquet(frame):
    for (region,), partition in frame.partition_by(
        "region", include_key=False, as_dict=True
    ).items():
        Path(f"t/region={region}").mkdir(parents=True)
        partition.write_parquet(f"t/region={region}/part.parquet")
    return "t"


@pytest.mark.parametrize(
    "write_table",
    [write_csv, write_european_csv, write_headerless_csv, write_parquet, write_partitioned_parquet],
)
def test_streamed_result_equals_in_memory_result(force_streaming, write_table):
    path = write_table(FRAME)
    whole = map_table(path, leave_out="2021-01-04")
    whole.write("whole")
    force_streaming()
    streamed = map_table(path, leave_out="2021-01-04")
    streamed.write("streamed")
    assert len(list(streamed.iter_chunks())) > 5
    assert streamed.summary == whole.summary
    assert Path("streamed/rows.csv").read_bytes() == Path("whole/rows.csv").read_bytes()


def test_model_fitted_on_a_sample_scores_and_counts_every_row(force_streaming):
    frame = FRAME.drop("shop", "opened").with_row_index("n")
    path, whole = write_parquet(frame), map_table(frame)
    force_streaming(sample_size=500)
    streamed = map_table(path)
    summary, rows = streamed.summary, streamed.rows
    assert summary["columns"] == whole.summary["columns"]  # The row index is not a feature.
    assert adjusted_rand_score(rows["group"], whole.rows["group"]) > 0.99
    assert_frame_equal(rows, apply_table(streamed.model, frame).rows)
    assert {g["name"]: g["rows"] for g in summary["groups"]} == dict(
        rows["group"].value_counts().rows()
    )
    assert (summary["rows"], summary["unusual"]["rows"]) == (3000, rows["unusual"].sum())
    assert streamed.most_unusual["n"][0] == 7
    page = streamed.to_html()
    assert "staff is 75" in page
    assert f"come from a random {summary['reading']['rows_sampled']}" in page


def test_streamed_apply_equals_in_memory_apply_for_both_models(force_streaming):
    new_rows = make_shops(3000, seed=1).drop("shop", "opened").with_columns(pl.col("margin") + 3)
    models = map_table(FRAME).model, train_table(FRAME[:90], "region").model
    whole = [apply_table(model, new_rows) for model in models]
    force_streaming(sample_size=300)
    streamed = [apply_table(model, write_csv(new_rows)) for model in models]
    for expected, actual in zip(whole, streamed, strict=True):
        assert_frame_equal(expected.rows, actual.rows)
    assert streamed[0].summary["drift"] == whole[0].summary["drift"] != []


def replace_cells(column, rows, value):
    return FRAME.with_columns(FRAME[column].cast(pl.String).scatter(rows, value))


@pytest.mark.parametrize(
    ("write_table", "rows", "value", "location"),
    [
        (write_csv, [2500], "n/d", "line 2502"),
        (write_csv, np.arange(2400, 3000), "unknown", "line 2402"),
        (write_parquet, [2500], "n/d", "row 2501"),
        (write_csv, [2500], "inf", "row 2501"),
    ],
)
def test_error_in_a_late_chunk_names_its_location_in_the_file(
    force_streaming, write_table, rows, value, location
):
    force_streaming(sample_size=1000)
    with pytest.raises(NervuraError, match=location):
        map_table(write_table(replace_cells("margin", rows, value)))


def test_leading_zero_in_a_late_chunk_makes_the_column_a_code(force_streaming):
    path = write_csv(replace_cells("visits", [2900], "0042"))
    force_streaming()
    roles = {column["name"]: column["role"] for column in map_table(path).summary["columns"]}
    assert roles["visits"] != "number"
    assert read_table(path)["visits"].dtype == pl.String


def test_partitions_with_conflicting_column_types_are_reconciled(force_streaming):
    Path("t").mkdir()
    FRAME.drop("opened").with_columns(tag=pl.lit("A1")).write_parquet("t/0.parquet")
    FRAME.drop("opened").with_columns(tag=pl.lit(7)).write_parquet("t/1.parquet")
    whole = map_table("t").rows
    force_streaming()
    assert_frame_equal(map_table("t").rows, whole)


@pytest.fixture(scope="module", params=["map", "predictor"])
def survey_model(request):
    table = make_survey()[:300]
    if request.param == "map":
        return map_table(table, categories="use").model
    return train_table(table, "rent", budget=0.001).model


def make_survey():
    return FRAME.select("margin", "rent", q1="region", q2=pl.col("region").shuffle(seed=0))


def test_streamed_apply_reports_unseen_levels_once_for_each_column(force_streaming, survey_model):
    table = make_survey()
    table[[1500, 2800], "q1"] = "West"
    table[2900, "q2"] = "West"
    force_streaming()
    with pytest.warns(NervuraWarning) as warnings:
        result = apply_table(survey_model, write_csv(table))
    assert len(list(result.iter_chunks())) > 2
    assert [warning.message.diagnostic for warning in warnings] == result.diagnostics
    assert [(item.column, item.row, item.values["count"]) for item in result.diagnostics] == [
        ("q1", 1501, 2),
        ("q2", 2901, 1),
    ]
    assert 'row 1501, "West"' in str(warnings[0].message)


def test_streamed_apply_error_names_the_row_of_the_whole_table(force_streaming, survey_model):
    table = make_survey()
    table[2500, "margin"] = np.inf
    force_streaming()
    with pytest.raises(NervuraError, match="row 2501"):
        apply_table(survey_model, write_parquet(table))


def test_scheduler_requires_the_dask_extra(force_streaming, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(NervuraError, match=r'pip install ".\[dask\]"'):
        map_table(write_csv(FRAME), scheduler="tcp://127.0.0.1:1")


@pytest.mark.slow
def test_dask_cluster_writes_the_same_files(force_streaming):
    path = write_parquet(FRAME)
    map_table(path).write("local")
    force_streaming()
    cluster_options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with (
        LocalCluster(host="127.0.0.1", **cluster_options) as cluster,
        pytest.raises(SystemExit) as exit_info,
    ):
        main(["map", path, "--scheduler", cluster.scheduler_address])
    assert not exit_info.value.code
    assert Path("t-map/rows.csv").read_bytes() == Path("local/rows.csv").read_bytes()
    assert json.loads(Path("t-map/summary.json").read_text())["rows"] == 3000
