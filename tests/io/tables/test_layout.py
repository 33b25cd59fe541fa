import pytest
from support.tables import CLEAN_COLUMNS, CLEAN_CSV, read_content

from nervura import NervuraError

BODY = CLEAN_CSV.partition("\n")[2]
DEFAULT_NAMES = ["column_1", "column_2", "column_3"]


def insert_row(index, row):
    lines = CLEAN_CSV.splitlines()
    lines.insert(index + 1, row)
    return "\n".join(lines)


@pytest.mark.parametrize(
    ("content", "code", "line"),
    [
        ("Sales by person\n\n" + CLEAN_CSV, "skipped-titles", 1),
        ("Sales,,\nSource,Our books,\n" + CLEAN_CSV, "skipped-titles", 1),
        ("Year,2020\n\n" + CLEAN_CSV, "skipped-titles", 1),
        ("# made by hand, at night, in May\n" + CLEAN_CSV, "skipped-titles", 1),
        ("sep=,\n" + CLEAN_CSV, "skipped-titles", 1),
        (CLEAN_CSV.replace("Ann", ",-,-\nAnn"), "skipped-units", 2),
        (CLEAN_CSV + "\nAll figures are rough\n", "skipped-notes", 7),
        (CLEAN_CSV + "Source: books, notes, memory, luck\n", "skipped-notes", 6),
        (CLEAN_CSV + ",,\nChecked twice,,\nby the owner,,\n", "skipped-notes", 7),
        (CLEAN_CSV + "Total,31,4.25\n", "skipped-totals", 6),
        (CLEAN_CSV.replace("Cy", "name,size,rate\nCy"), "skipped-repeated-headers", 4),
        (CLEAN_CSV.replace("Cy", "THE OTHER HALF,,\nCy"), "skipped-notes", 4),
    ],
    ids=repr,
)
def test_non_data_lines_are_skipped_and_reported(tmp_path, content, code, line):
    table = read_content(tmp_path, content)
    assert table.frame.to_dict(as_series=False) == CLEAN_COLUMNS
    (diagnostic,) = table.diagnostics
    assert (diagnostic.code.name, diagnostic.line) == (code, line)
    assert f'line {line}, "' in str(diagnostic)
    assert '"' not in str(diagnostic.omit_cells())


@pytest.mark.parametrize("index", range(5))
def test_row_with_only_a_name_is_data(tmp_path, index):
    frame = read_content(tmp_path, insert_row(index, "New Zealand,,")).frame
    assert frame.row(index) == ("New Zealand", None, None)


@pytest.mark.parametrize("index", range(4))
def test_row_of_unknown_markers_is_not_a_header(tmp_path, index):
    with pytest.raises(NervuraError, match=f'line {index + 2}, "n/d"'):
        read_content(tmp_path, insert_row(index, "Eve,n/d,n/d"))


@pytest.mark.parametrize(
    ("content", "names", "row_count"),
    [
        (BODY, DEFAULT_NAMES, 4),
        ("1,,\n2,3,0.5\n3,12,1.25\n4,7,\n5,9,2.5\n", DEFAULT_NAMES, 5),
        ("name,2019,2020\n" + BODY, ["name", "2019", "2020"], 4),
        ("name,x,x\n" + BODY, ["name", "x", "x (2)"], 4),
        (",size,rate\n" + BODY, ["column_1", "size", "rate"], 4),
        ("size,rate\n" + BODY, ["column_1", "size", "rate"], 4),
        ("name,size,rate\n,(cm),(%)\n" + BODY, ["name", "size", "rate"], 4),
        (
            ",old,,new,\nname,a,b,a,b\nx,1,2,3,4\ny,5,6,7,8\nz,1,1,2,2\n",
            ["name", "old a", "old b", "new a", "new b"],
            3,
        ),
        ("0,1,2\n0.5,1.5,2\n3,4.5,1\n2,2,2\n", ["0", "1", "2"], 3),
        ("colour,shape\nred,round\nblue,round\nred,flat\n", ["colour", "shape"], 3),
        ("red,round\nblue,round\nred,flat\n", ["column_1", "column_2"], 3),
        ("height\n1.5\n2.25\n3\n", ["height"], 3),
        ("town\nNew York\nSan Jose\nLos Angeles\nEly\n", ["town"], 4),
        ("name,size\nAnn,3\n", ["name", "size"], 1),
    ],
    ids=repr,
)
def test_header_detection(tmp_path, content, names, row_count):
    frame = read_content(tmp_path, content).frame
    assert (frame.columns, len(frame)) == (names, row_count)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            "name,x,x\n" + BODY,
            '1 column has an empty or duplicate name. The first is renamed to "x',
        ),
        ("name,size,rate\n,(cm),(%)\n" + BODY, "Lines 1 to 2 are read as one header."),
        (CLEAN_CSV.replace("Cy,7,", "Cy,7"), "1 row has too few fields (first: line 4)."),
        (
            "name,size,,rate\nAnn,3,a,0.5\nBob,12,,1.25\nCy,7,,2\nDee,9,*,2.5\n",
            "Skipped the columns of footnote marks at positions 3.",
        ),
    ],
    ids=repr,
)
def test_layout_assumptions_are_reported(tmp_path, content, message):
    (diagnostic,) = read_content(tmp_path, content).diagnostics
    assert str(diagnostic).startswith(message)
