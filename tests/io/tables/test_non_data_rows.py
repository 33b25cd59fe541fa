"""Subtotals and status flags."""

import numpy as np
import pytest
from support.tables import read_content

from nervura import NervuraError

REGIONS = {"North": 4, "South": 1, "East": 3, "West": 5}


def write_report(label, is_total_first=False):
    rng, lines, grand_total = np.random.default_rng(0), ["region;shop;sales;staff;rate"], 0
    for region, row_count in REGIONS.items():
        values = rng.integers(10, 900, (row_count, 2))
        block = [f"{region};s{sales};{sales},5;{staff};0,25" for sales, staff in values]
        sums = values.sum(axis=0) + np.array([row_count / 2, 0])
        total = f"{label.format(region)};{sums[0]};{sums[1]:.0f};0,25".replace(".", ",")
        lines += [total, *block] if is_total_first else [*block, total]
        grand_total += sums
    last_line = f"Grand Total;;{grand_total[0]};{grand_total[1]:.0f};".replace(".", ",")
    return "\n".join([*lines, last_line])


@pytest.mark.parametrize("label", ["Subtotal;", "{} Total;", "Total {};", "{};Total", "{};", ";"])
@pytest.mark.parametrize("is_total_first", [False, True])
def test_subtotals_are_skipped_and_reported(tmp_path, label, is_total_first):
    table = read_content(tmp_path, write_report(label, is_total_first))
    assert table.frame["region"].to_list() == [r for r, n in REGIONS.items() for _ in range(n)]
    assert str(table.diagnostics[-1]).startswith("Skipped 5 lines of totals")


@pytest.mark.parametrize("label", ["Total loss", "Total", ""])
@pytest.mark.parametrize("seed", range(3))
def test_rows_that_are_not_sums_are_data(tmp_path, label, seed):
    values = np.random.default_rng(seed).integers(0, 4, (60, 3))
    rows = (f"{[label, 'a', 'b', 'c'][level]},{x},{y}\n" for level, x, y in values)
    assert len(read_content(tmp_path, "damage,x,y\n" + "".join(rows)).frame) == 60


@pytest.mark.parametrize("first_name", ["unit,geo\\time", "freq,unit,sex,age,geo\\TIME_PERIOD"])
def test_eurostat_flags_are_removed_and_reported(tmp_path, first_name):
    cells = [": \t: c", "1037 \t1229 p", "1074 b\t1258.5 de", "1111 \t: ", "5 \t6 "]
    key = ",".join(["NR"] * first_name.count(","))
    rows = (f"{key},C{index}\t{row}\n" for index, row in enumerate(cells))
    table = read_content(tmp_path, f"{first_name}\t2019 \t2020 \n" + "".join(rows))
    assert table.frame.columns == [first_name, "2019", "2020"]
    assert table.frame[:, 1:].rows() == [
        (None, None),
        (1037, 1229),
        (1074, 1258.5),
        (1111, None),
        (5, 6),
    ]
    (diagnostic,) = table.diagnostics
    assert (diagnostic.values["count"], diagnostic.line, diagnostic.values["cell"]) == (
        3,
        3,
        "1229 p",
    )


@pytest.mark.parametrize("cell", ["12 p", "12(e)", "12 [r]", "12*"])
def test_flag_in_another_file_is_removed_unless_the_column_is_text(tmp_path, cell):
    content = f"name,x\na,1\nb,{cell}\nc,:\nd,3\n"
    assert read_content(tmp_path, content).frame["x"].to_list() == [1, 12, None, 3]
    assert read_content(tmp_path, content, text="x").frame["x"][1] == cell


def test_unit_is_not_a_flag(tmp_path):
    with pytest.raises(NervuraError, match="12 m"):
        read_content(tmp_path, "name,x\n" + "a,1\n" * 30 + "b,12 m\nd,3\n")


@pytest.mark.parametrize("cell", ["about 12", "１２"])
def test_error_does_not_advise_discarding_a_cell_with_digits(tmp_path, cell):
    with pytest.raises(NervuraError, match="Correct the file"):
        read_content(tmp_path, "name,x\n" + "a,1\n" * 30 + f"b,{cell}\nd,3\n")
