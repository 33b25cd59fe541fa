import polars as pl
import pytest
from polars.testing import assert_frame_equal

from nervura import NervuraError
from nervura.diagnostics import merge_diagnostics
from nervura.features.frames import concat_frames
from nervura.io.tables import ReadOptions, chunks, open_table


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 1000)
    monkeypatch.setattr(chunks, "CHUNK_CELLS", 200)


def write_csv(directory, replaced_rows):
    rows = [replaced_rows.get(index, f"shop {index},{index},{index}.5") for index in range(600)]
    path = directory / "table.csv"
    path.write_text("Sales\n\nname,x,x\n" + "\n".join(rows) + "\n")
    return path


def read_chunks(path):
    return [chunk.read() for chunk in chunks.split_into_chunks(path, ReadOptions(), force=True)]


def test_merged_chunks_equal_the_whole_file_in_rows_and_diagnostics(tmp_path):
    path = write_csv(
        tmp_path,
        {150: "Source: a", 200: "short,1", 300: '"two\nlines",1,2', 400: "Note: b", 500: "short,2"},
    )
    tables, expected = read_chunks(path), open_table(path, ReadOptions())
    assert len(tables) > 5
    assert_frame_equal(concat_frames([table.frame for table in tables]), expected.frame)
    merged = merge_diagnostics(item for table in tables for item in table.diagnostics)
    assert len(merged) == 4
    assert sorted(map(str, merged)) == sorted(map(str, expected.diagnostics))


@pytest.mark.parametrize("row", ["a,line 7,1", "a,1,2,3", 'a,"1,2', "a\0,1,2"])
def test_chunk_error_has_the_line_number_of_the_file(tmp_path, row):
    path = write_csv(tmp_path, {400: row})
    with pytest.raises(NervuraError) as expected:
        open_table(path, ReadOptions())
    with pytest.raises(NervuraError) as raised:
        read_chunks(path)
    assert raised.value.diagnostic.line == 404
    assert str(raised.value) == str(expected.value)


def test_parquet_chunk_error_has_the_row_number_of_the_file(tmp_path):
    cells = ["n/d" if index == 450 else str(index) for index in range(600)]
    pl.DataFrame({"x": cells}).write_parquet(tmp_path / "table.parquet")
    with pytest.raises(NervuraError, match='row 451, "n/d"'):
        read_chunks(tmp_path / "table.parquet")
