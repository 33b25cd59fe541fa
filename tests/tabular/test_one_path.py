"""A table has one schema and the same cells in any format, row order and chunk size."""

import os

import numpy as np
import polars as pl
import pytest
from openpyxl import Workbook
from polars.testing import assert_frame_equal

from nervura import TableEncoder
from nervura.features.frames import concat_frames
from nervura.io.tables import ReadOptions, chunks, open_table
from nervura.tabular.progress import ignore_progress
from nervura.tabular.reading import fit_encoder
from nervura.tabular.row_filters import RowFilter
from nervura.tabular.streaming import sampling
from nervura.tabular.streaming.executors import open_chunked_table

ROW_COUNT = 240
AGREEMENT = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
EXPECTED_TYPES = {
    "key": "identifier",
    "income": "number",
    "spike": "number",
    "price": "number",
    "discount": "number",
    "region": "category",
    "trend": "category",
    "postcode": "identifier",
    "opinion": "ordinal",
    "uses chat": "flag",
    "member": "flag",
    "visit": "date",
    "call": "duration",
    "person": "name",
}


def make_mixed_table(rng):
    """Make a table in which only a few rows show the meaning of most columns."""

    def mix(common, rare, rare_count=2):
        cells = list(common)
        for index in rng.choice(ROW_COUNT, rare_count, replace=False):
            cells[index] = rare
        return cells

    def draw(*levels):
        return [levels[index] for index in rng.integers(len(levels), size=ROW_COUNT)]

    def format_integers(template, low, high):
        return map(template.format, rng.integers(low, high, ROW_COUNT))

    return pl.DataFrame(
        {
            "key": rng.permutation(ROW_COUNT) + 1,
            "income": mix(rng.lognormal(8, rng.uniform(0.5, 2), ROW_COUNT).round(2), None),
            "spike": mix([0] * ROW_COUNT, 500),
            "price": mix(format_integers("{:,}", 1000, 9000), "1,234.5", 1),
            "discount": mix(format_integers("{}.5%", 0, 30), "n/a"),
            "region": mix(draw("APAC", "EMEA", "NA"), "Antarctica", 1),
            "trend": mix(draw("-", "="), "+"),
            "postcode": mix(format_integers("{}", 1000, 9999), "0420", 1),
            "opinion": mix(draw(*AGREEMENT[1:]), AGREEMENT[0]),
            "uses chat": draw("Chat", None),
            "member": mix(draw("yes"), "no"),
            "visit": mix(format_integers("0{}/11/2021", 1, 9), "25/11/2021", 1),
            "call": mix(format_integers("{}:30:00", 1, 9), "26:00:00", 1),
            "person": [f"Person {chr(65 + i % 26)}{'e' * (1 + i // 26)}" for i in range(ROW_COUNT)],
        }
    )


def write_table(frame, path):
    if path.suffix == ".xlsx":
        workbook = Workbook()
        for row in [frame.columns, *frame.rows()]:
            workbook.active.append(row)
        workbook.save(path)
    elif path.suffix == ".csv":
        frame.write_csv(path)
    else:
        frame.write_parquet(path)
    return path


def read_whole(path):
    table = open_table(path, ReadOptions())
    return fit_encoder(TableEncoder(), table), table.frame


def read_in_chunks(path):
    with open_chunked_table(path, ReadOptions(), None) as source:
        sample = sampling.sample_chunks(source, RowFilter(), 0, ignore_progress)
    assert len(source.chunks) > 1
    assert len(sample.table.frame) < ROW_COUNT / 2
    assert "Antarctica" in sample.table.frame["region"]
    frame = concat_frames([chunk.read().frame for chunk in sample.source.chunks])
    return fit_encoder(TableEncoder(), sample.table, sample.statistics), frame


@pytest.mark.parametrize("seed", range(int(os.environ.get("NERVURA_FUZZ", "0")) // 100 or 1))
@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".xlsx"])
def test_schema_and_cells_do_not_depend_on_format_order_or_chunks(
    tmp_path, monkeypatch, seed, suffix
):
    rng = np.random.default_rng(seed)
    frame = make_mixed_table(rng)
    expected, expected_cells = read_whole(write_table(frame, tmp_path / "reference.csv"))
    assert {column.name: column.type for column in expected.schema_.columns} == EXPECTED_TYPES
    assert expected_cells["region"].null_count() == expected_cells["trend"].null_count() == 0
    assert expected_cells["price"].min() >= 1000

    monkeypatch.setattr(sampling, "MAX_SAMPLE_ROWS", 30)
    monkeypatch.setattr(chunks, "STREAMING_MIN_CELLS", 0)
    monkeypatch.setattr(chunks, "STREAMING_MIN_BYTES", 0)
    sort_keys = rng.permutation(["region", "trend", "uses chat", "price", "call"]).tolist()
    for rows in frame.sort(sort_keys), frame[rng.permutation(ROW_COUNT)]:
        chunk_row_count = int(rng.integers(15, 80))
        monkeypatch.setattr(chunks, "CHUNK_BYTES", 90 * chunk_row_count)
        monkeypatch.setattr(chunks, "CHUNK_CELLS", frame.width * chunk_row_count)
        path = write_table(rows, tmp_path / f"table{suffix}")
        for read in [read_whole] if suffix == ".xlsx" else [read_whole, read_in_chunks]:
            encoder, cells = read(path)
            assert encoder.schema_ == expected.schema_
            assert_frame_equal(cells.sort("key"), expected_cells.sort("key"), check_exact=True)
            spike, expected_spike = (e.columns_[1] for e in (encoder, expected))
            assert spike.standard_deviation == pytest.approx(expected_spike.standard_deviation)
