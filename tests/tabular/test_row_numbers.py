"""Outputs and messages give the input's own row numbers, whichever rows are dropped."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest

from nervura import apply_table, map_table, train_table
from nervura.io.tables import chunks

pytestmark = pytest.mark.filterwarnings("ignore::nervura.NervuraWarning")
ROW_COUNT, OUTLIER_ROW, EMPTY_ROWS = 400, 320, (1, 60, 61, 250)
DATA_ROWS = [row for row in range(1, ROW_COUNT + 1) if row not in EMPTY_ROWS]


def make_frame():
    values = np.random.default_rng(0).normal(size=(ROW_COUNT, 3)).round(2)
    values[OUTLIER_ROW - 1, 0] = 40
    sites = np.where(np.arange(ROW_COUNT) < 50, "test", "live")
    return pl.DataFrame(values, ["a", "b", "c"]).with_columns(site=sites)


@pytest.fixture(params=["whole", "streamed"])
def path(request, tmp_path, monkeypatch):
    if request.param == "streamed":
        monkeypatch.setattr(chunks, "STREAMING_MIN_BYTES", 0)
        monkeypatch.setattr(chunks, "CHUNK_BYTES", 2000)
    lines = make_frame().write_csv().splitlines()
    for row in EMPTY_ROWS:
        lines[row] = ",,," if row % 2 else ""
    Path(tmp_path / "t.csv").write_text("\n".join(lines) + "\n")
    return tmp_path / "t.csv"


def test_map_counts_excluded_and_empty_rows(path):
    result = map_table(path, leave_out="site=test")
    assert result.rows["row"].to_list() == [row for row in DATA_ROWS if row > 50]
    assert result.most_unusual["row"][0] == OUTLIER_ROW
    assert f"Row {OUTLIER_ROW}<" in result.to_html()


@pytest.mark.parametrize("is_predictor", [False, True])
def test_apply_counts_empty_rows_in_results_and_warnings(path, is_predictor):
    frame = make_frame()
    result = (
        train_table(frame.head(80), "c", budget=0.01)
        if is_predictor
        else map_table(frame, categories="use")
    )
    path.write_text(path.read_text().removesuffix("live\n") + "new\n")
    applied = apply_table(result.model, path)
    assert applied.rows["row"].to_list() == DATA_ROWS
    rows = [item.row for item in applied.diagnostics if item.code.name == "unseen-levels"]
    assert rows == [ROW_COUNT]
