import gzip
import io
import json
import sys
import zipfile

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from support.tables import CLEAN_COLUMNS, CLEAN_CSV, read_content

from nervura import NervuraError, NervuraWarning, read_table
from nervura.diagnostics import format_flag
from nervura.io import sources

TOKENS = [
    *',;\t|" \n\r.-%$x#',
    *("1", "23", "1.234", "a b", "NA", "é", "\n\n", "2020", "Total", "@relation r\n", "2 hexa"),
]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        (" \n\n", "empty"),
        ("a,b,c\n", "no rows"),
        (CLEAN_CSV.replace("Bob", "B\0b"), "Line 3"),
        (CLEAN_CSV.replace("Bob", "Bob, Jr"), "Line 3 has 4 fields"),
        (CLEAN_CSV.replace("Bob", '"Bob'), "Line 3 has a quote"),
        (CLEAN_CSV.replace("Bob", '"Bob').replace("Cy", "O'Neil"), "Line 3 has a quote"),
        ('{"a": 1, "b": 2}\n{"a": 3, "b": 4}\n', "JSON"),
        ("<html>\n<table><tr><td>1,2</td></tr></table>\n", "HTML"),
        (CLEAN_CSV.replace(",", ";").replace("0.5", "0,5"), "mixes decimal"),
        ("x\n1,5\n2,25\n3,5\n", "delimiter=';'"),
        (CLEAN_CSV.replace("Bob", "B" * 200_000), "limit of 131,072"),
        (",".join(["1"] * 20_001) + "\n", "limit of 20,000"),
        (bytes(range(256)) * 20, "not .*text"),
        (b"PK\x03\x04 broken", "not a workbook"),
        (b"PAR1 broken", "corrupt"),
        (gzip.compress(CLEAN_CSV.encode(), mtime=0)[:-9], "corrupt gzip"),
        ("@relation r\n@attribute a numeric\n@data\n1,2\n", "Line 4 .* 2 values"),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_invalid_file_error_names_the_cause(tmp_path, content, message):
    with pytest.raises(NervuraError, match=message):
        read_content(tmp_path, content)


@pytest.mark.parametrize(
    ("option", "value", "flag"),
    [
        ("decimal", ";", "--decimal"),
        ("delimiter", "ab", "--delimiter"),
        ("header_line", -1, "--header-line"),
        ("header_line", 99, "--header-line"),
        ("encoding", "unknown", "--encoding"),
        ("encoding", "ascii", "--encoding"),
    ],
)
def test_invalid_option_is_named_as_a_parameter_or_a_flag(tmp_path, option, value, flag):
    with pytest.raises(NervuraError, match=option) as raised:
        read_content(tmp_path, CLEAN_CSV.replace("Ann", "Zoë"), **{option: value})
    assert "--" not in str(raised.value)
    assert flag in raised.value.format(format_flag)


@pytest.mark.parametrize(
    "option", ["encoding", "delimiter", "header_line", "sheet", "missing", "text"]
)
def test_option_of_the_wrong_type_raises(tmp_path, option):
    with pytest.raises(NervuraError, match=f"^{option} must be"):
        read_content(tmp_path, CLEAN_CSV, **{option: 1.5})


def test_decompressed_size_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "MAX_DECOMPRESSED_SIZE", 1000)
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", "0" * 2000)
    for content in buffer.getvalue(), gzip.compress(b"0" * 2000):
        with pytest.raises(NervuraError, match="decompresses to more"):
            read_content(tmp_path, content)


def test_parquet_path_is_not_a_glob_pattern(tmp_path):
    pl.DataFrame(CLEAN_COLUMNS).write_parquet(buffer := io.BytesIO())
    frame = read_content(tmp_path, buffer.getvalue(), "table[1].parquet").frame
    assert frame.to_dict(as_series=False) == CLEAN_COLUMNS


def test_hyphen_reads_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CLEAN_CSV.encode())))
    assert read_table("-").to_dict(as_series=False) == CLEAN_COLUMNS


def test_directory_gives_a_row_per_file_of_the_most_frequent_type(tmp_path):
    (tmp_path / "news").mkdir()
    for name in "a.txt", "news/b.md", ".hidden.txt":
        (tmp_path / name).write_text(f"text of {name}")
    Image.new("L", (4, 4)).save(tmp_path / "logo.png")
    with pytest.warns(NervuraWarning, match='Skipped 1 file of another type .*"logo.png"'):
        rows = read_table(tmp_path).rows()
    assert rows == [("a.txt", None, "text of a.txt"), ("news/b.md", "news", "text of news/b.md")]


def test_read_table_warning_points_to_the_caller(tmp_path):
    (tmp_path / "table.csv").write_text("Title\n" + CLEAN_CSV)
    with pytest.warns(NervuraWarning, match="Skipped 1 line .*line 1.*pass header_line") as caught:
        read_table(tmp_path / "table.csv")
    assert caught[0].filename == __file__


@settings(max_examples=400)
@given(st.lists(st.sampled_from(TOKENS), max_size=40))
def test_any_text_gives_a_table_or_a_one_line_error(tmp_path_factory, tokens):
    try:
        table = read_content(tmp_path_factory.getbasetemp(), "".join(tokens), "any.dat")
    except NervuraError as error:
        messages = [str(error)]
    else:
        assert not table.frame.is_empty()
        messages = list(map(str, table.diagnostics))
    assert "\n" not in "".join(messages)


@pytest.mark.reference
@pytest.mark.filterwarnings("ignore::nervura.NervuraWarning")
def test_public_files_have_the_expected_shapes_and_cells(public_data):
    for expected in json.loads((public_data / "tables/expected.json").read_text())["tables"]:
        frame = read_table(public_data / "tables" / expected["file"])
        assert len(frame) in (expected["rows"], expected.get("rows_with_aggregates"))
        assert frame.width == expected["columns"]
        for cell in expected["cells"]:
            assert frame[cell["row"], cell["column_index"]] == cell["value"]
            assert cell["column"] in (None, frame.columns[cell["column_index"]])
