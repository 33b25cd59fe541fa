"""Merged cells, percentages and durations, in each workbook format."""

import datetime
import io

import pytest
from support.tables import read_content
from support.workbooks import Percent, write_ods, write_xls, write_xlsx


@pytest.fixture(params=[write_xlsx, write_xls, write_ods])
def read_sheet(request, tmp_path):
    def read_sheet(rows, merges):
        request.param(rows, merges, file := io.BytesIO())
        return read_content(tmp_path, file.getvalue()).frame

    return read_sheet


def test_cell_merged_downwards_fills_its_rows_and_a_blank_stays_missing(read_sheet):
    species = ["oak", None, None, "elm", None, None]
    rows = [
        ["Trees"],
        ["species", "height", "age"],
        *([s, i, 2 * i] for i, s in enumerate(species)),
    ]
    frame = read_sheet(rows, {(0, 0): (1, 3), (2, 0): (3, 1), (5, 0): (2, 1)})
    assert frame.columns == ["species", "height", "age"]
    assert frame["species"].to_list() == ["oak", "oak", "oak", "elm", "elm", None]


@pytest.mark.parametrize(
    ("header", "merges", "expected"),
    [
        (
            [["site", "Yes", None, "No", None], [None, "no.", "%", "no.", "%"]],
            {(0, 0): (2, 1), (0, 1): (1, 2), (0, 3): (1, 2)},
            ["site", "Yes no.", "Yes %", "No no.", "No %"],
        ),
        (
            [[None, "Size", None, None, None], ["site", "min", "max", "age", "cost"]],
            {(0, 1): (1, 2)},
            ["site", "Size min", "Size max", "age", "cost"],
        ),
        (
            [["Survey"], [None, 2020], [None, "Men", None, "Women"], ["site", "n", "%", "n", "%"]],
            {(0, 0): (1, 5), (1, 1): (1, 4), (2, 1): (1, 2), (2, 3): (1, 2)},
            ["site", "2020 Men n", "2020 Men %", "2020 Women n", "2020 Women %"],
        ),
    ],
)
def test_every_header_line_and_merged_span_joins_the_name(read_sheet, header, merges, expected):
    frame = read_sheet([*header, *([f"s{i}", i, 5, 7, i * i] for i in range(12))], merges)
    assert (frame.columns, len(frame)) == (expected, 12)


def test_percentages_equal_those_of_the_csv(read_sheet, tmp_path):
    fractions = [0.195, 0.07, 0.01234, -0.5]
    frame = read_sheet([["rate", "plain"], *([Percent(f), 0.5] for f in fractions)], {})
    csv = "rate,plain\n19.5%,0.5\n7%,0.5\n1.234%,0.5\n-50%,0.5\n"
    assert frame.rows() == read_content(tmp_path, csv).frame.rows()
    assert frame["rate"].to_list() == [19.5, 7, 1.234, -50]


def test_durations_have_unbounded_hours(tmp_path):
    cells = [datetime.timedelta(hours=24, seconds=437), datetime.timedelta(minutes=-61)]
    write_xlsx([["talk", "calls"], *([cell, 1] for cell in cells)], {}, file := io.BytesIO())
    frame = read_content(tmp_path, file.getvalue(), text="talk").frame
    assert frame["talk"].to_list() == ["24:07:17", "-1:01:00"]
