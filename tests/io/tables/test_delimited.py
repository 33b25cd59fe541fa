import gzip

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from support.tables import CLEAN_COLUMNS, CLEAN_CSV, read_content

from nervura import NervuraError
from nervura.io.tables import delimited, fast_csv


@pytest.mark.parametrize(
    "content",
    [
        *(CLEAN_CSV.replace(",", delimiter) for delimiter in ";\t|"),
        CLEAN_CSV.replace("7,", "7,?").replace(",", "   "),
        CLEAN_CSV.replace(",", ";").replace(".", ","),
        CLEAN_CSV.replace(",", " , "),
        CLEAN_CSV.replace("Ann,", '"Ann" ,'),
        CLEAN_CSV.replace("\n", "\r\n"),
        CLEAN_CSV.replace("\n", "\r"),
        CLEAN_CSV.replace("\n", ",\n"),
        CLEAN_CSV.replace("\n", "\n\n"),
        CLEAN_CSV.replace("Bob", ",,\nBob"),
        "," + CLEAN_CSV.replace("\n", "\n,"),
        CLEAN_CSV.strip(),
        *(CLEAN_CSV.encode(encoding) for encoding in ("utf-8-sig", "utf-16")),
        gzip.compress(CLEAN_CSV.encode(), mtime=0),
    ],
    ids=repr,
)
def test_dialect_variants_give_the_same_frame_and_no_diagnostics(tmp_path, content):
    table = read_content(tmp_path, content)
    assert table.frame.to_dict(as_series=False) == CLEAN_COLUMNS
    assert table.diagnostics == []


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
@pytest.mark.parametrize("ascii_row_count", [0, 150_000])
@pytest.mark.parametrize("name", ["São João", "Zürich €", "é"])
def test_non_ascii_text_is_decoded_at_any_offset(tmp_path, encoding, ascii_row_count, name):
    text = "name,size\n" + "plain,1\n" * ascii_row_count + f"{name},2\nlast,3\n"
    assert read_content(tmp_path, text.encode(encoding)).frame["name"][-2] == name


@pytest.mark.parametrize(
    "irregular_line",
    [
        "x;007;1;1;0,5",
        "x;1.234;1;1;0,5",
        "x;1;1;1;NA",
        "x;1;1;1;1.234,5",
        "x;1;1;1;oops",
        "x;1;1",
        "x;1;1;1;1;1",
        '5" pipe;1;1;1;0,5',
        '"two\r\nlines";1;1;1;0,5\nx;1;1;1;oops',
        " pad ; 1 ;1;1; 0,5 ",
        "",
        "x;1;1;1;NaN",
        "Source: somewhere",
        "name;a;b;c;d",
        "x;12345678901234567;1;1;0,5",
        '"open;1;1;1;0,5',
        '"";"1";1;1;"0,5"',
        "x;1;1;1;1.234",
        "x;1;1;1;1.5",
    ],
)
def test_fast_path_matches_the_csv_module(tmp_path, monkeypatch, irregular_line):
    text = (
        "Title\nname;a;b;c;d\n" + "row;12;3;4;0,25\n" * 400 + irregular_line + "\nend;1;2;3;4,5\n"
    )

    def read_result():
        try:
            table = read_content(tmp_path, text)
        except NervuraError as error:
            return str(error)
        return table.frame.schema, table.frame.rows(), table.diagnostics

    expected = read_result()
    monkeypatch.setattr(fast_csv, "BLOCK_SIZE", 1000)
    assert read_result() == expected


def test_large_regular_file_takes_the_fast_path(tmp_path, monkeypatch):
    frame = pl.DataFrame({"x": np.arange(100_000) / 8, "n": np.arange(100_000), "s": "text"})
    monkeypatch.setattr(delimited, "collect_body", None)
    assert_frame_equal(read_content(tmp_path, frame.write_csv()).frame, frame)


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        (r'"say \"hi\", C:\data"', r'say "hi", C:\data'),
        (r"one\, two", "one, two"),
        ("'one, two'", "one, two"),
        ('"a "b" c"', 'a "b" c'),
        ('"say "hi""', 'say "hi"'),
        ('"Big" Joe', '"Big" Joe'),
        ('5" by 3"', '5" by 3"'),
        (r'"C:\data\"', "C:\\data\\"),
        ("'90s", "'90s"),
    ],
)
@pytest.mark.parametrize("preceding_count", [0, 400])
@pytest.mark.parametrize("block_size", [1000, 2**20])
def test_quoting_is_read_at_any_offset_and_size(
    tmp_path, monkeypatch, cell, expected, preceding_count, block_size
):
    monkeypatch.setattr(fast_csv, "BLOCK_SIZE", block_size)
    text = "x,name,y\n" + "1,plain,2\n" * preceding_count + f"3,{cell},4\n" + "5,last,6\n" * 200
    frame = read_content(tmp_path, text).frame
    assert (frame.row(preceding_count), len(frame)) == ((3, expected, 4), preceding_count + 201)


def test_single_quotes_around_every_cell(tmp_path):
    lines = (",".join(f"'{cell}'" for cell in line.split(",")) for line in CLEAN_CSV.splitlines())
    assert read_content(tmp_path, "\n".join(lines)).frame.to_dict(as_series=False) == CLEAN_COLUMNS


def test_too_many_columns_give_one_line_that_names_the_limit(tmp_path):
    text = (
        ",".join(f"gene_{index}" for index in range(20_001)) + ("\n" + "0.25," * 20_000 + "1") * 3
    )
    with pytest.raises(NervuraError, match=r"^The table has 20,001 columns.{,120}$"):
        read_content(tmp_path, text)
