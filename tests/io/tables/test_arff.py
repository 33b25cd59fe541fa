import pytest
from support.tables import read_content

from nervura import NervuraError


def read_arff(directory, attributes, data):
    header = "".join(f"@ATTRIBUTE {attribute}\n" for attribute in attributes)
    return read_content(directory, f"% note\n@relation 'a b' % note\n{header}@data % note\n{data}")


@pytest.mark.parametrize(
    ("declaration", "cell", "expected"),
    [
        ("integer [1,10]", "7", 7),
        ("INTEGER", "1.7", 1.7),
        ("real % note", "-1e3", -1000),
        ("numeric", "?", None),
        ("{1,2}", "1", "1"),
        ("{NA, EU,\tAS}", "NA", "NA"),
        ("{'?', b}", "'?'", "?"),
        ("{'a, b', \"c%\"}", "'a, b'", "a, b"),
        ("string", r"'it\'s 5%'", "it's 5%"),
        ("date", "2021-03-04T05:06:07", "2021-03-04 05:06:07"),
        ("date 'dd/MM/yyyy'", "03/04/2021", "2021-04-03"),
        ('date "MM/dd/yy hh:mm a"', "'03/04/21 05:06 PM'", "2021-03-04 17:06:00"),
        ("date yyyy", "2020", "2020-01-01"),
        ("date 'MMM yyyy'", "'Feb 2020'", "2020-02-01"),
    ],
)
@pytest.mark.parametrize("separator", [",", "\t", " , "])
def test_cell_has_its_declared_type(tmp_path, declaration, cell, expected, separator):
    data = f"{cell}{separator}2 % note\n\n% note\n"
    table = read_arff(tmp_path, [f"'a b'\t{declaration}", "c real"], data)
    assert table.frame.to_dict(as_series=False) == {"a b": [expected], "c": [2]}


def test_sparse_rows_have_zero_or_the_first_level_and_weights_are_reported(tmp_path):
    table = read_arff(tmp_path, ["a real", "b{x,y}"], "{1 y}\n{0 3}, {2}\n{}\n{0 ?}\n4,y,{0.5}\n")
    assert table.frame.rows() == [(0, "y"), (3, "x"), (0, "x"), (None, "x"), (4, "y")]
    assert str(table.diagnostics[0]).startswith("2 rows have an instance weight")


@pytest.mark.parametrize(
    ("declaration", "data", "message"),
    [
        ("real", "1\nx", 'not a number .line 6, "x"'),
        ("{a,b}", "c", "not a declared level"),
        ("date 'dd/MM/yyyy'", "31/02/2020", "not a date in the format"),
        ("string", "'open", "Line 5 .* quote"),
        ("real", "{4 1}", "index 4 for 1"),
        ("relational", "1", 'Line 3 .* type "relational"'),
        ("real", "", "no rows"),
    ],
)
def test_error_names_the_line_and_the_cause(tmp_path, declaration, data, message):
    with pytest.raises(NervuraError, match=message):
        read_arff(tmp_path, [f"a {declaration}"], data)
