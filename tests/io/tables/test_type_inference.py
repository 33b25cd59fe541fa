import pytest
from support.tables import read_content

from nervura import NervuraError
from nervura.diagnostics import format_flag


def read_column(directory, cells, **options):
    lines = ["name;x", *(f"row {index};{cell}" for index, cell in enumerate(cells))]
    return read_content(directory, "\n".join(lines), header_line=1, **options).frame["x"].to_list()


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.234,56", "7,5", "12.000"], [1234.56, 7.5, 12000]),
        (["1,234.56", "7.5", "12,000"], [1234.56, 7.5, 12000]),
        (["1.234.567", "1.234"], [1234567, 1234]),
        (["1 234,5", "12\u00a0000", "1'000"], [1234.5, 12000, 1000]),
        (["12,34,567", "1,000"], [1234567, 1000]),
        (["0,123", "1,234"], [0.123, 1.234]),
        (["12.5%", "3 %"], [12.5, 3]),
        (["R$ 1.200,50", "-R$ 3,10", "4,00 €"], [1200.5, -3.1, 4]),
        (["$1,200.50", "($3.10)", "$-4", "USD 5"], [1200.5, -3.1, -4, 5]),
        (["\u22122.5", "3.5-", "+1", "1e-3", ".5"], [-2.5, -3.5, 1, 0.001, 0.5]),
        (["1", "?", "..", "NA", "n/a", "-", "#N/A", "None", "NaN"], [1] + [None] * 8),
        (["01234", "99999"], ["01234", "99999"]),
        (["12345678901234567891", "1"], ["12345678901234567891", "1"]),
        (["NA", "BR", "ZA", "FR", ""], ["NA", "BR", "ZA", "FR", None]),
        (["NA", "red", "none"], [None, "red", "none"]),
        (["+", "-", "+"], ["+", "-", "+"]),
        (["03/04/2020", "13.04.2020"], ["03/04/2020", "13.04.2020"]),
    ],
    ids=str,
)
def test_cell_values(tmp_path, cells, expected):
    assert read_column(tmp_path, cells) == expected


def test_ambiguous_number_requires_the_decimal_option(tmp_path):
    with pytest.raises(NervuraError, match=r'column "x" \(line 3, "1.234"\).*decimal=') as raised:
        read_column(tmp_path, ["5", "1.234"])
    assert "Pass --decimal . or --decimal , to" in raised.value.format(format_flag)
    assert read_column(tmp_path, ["5", "1.234"], decimal=",") == [5, 1234]
    assert read_column(tmp_path, ["5", "1.234"], decimal=".") == [5, 1.234]


def test_another_column_determines_the_decimal_mark(tmp_path):
    assert read_content(tmp_path, "a;b\n1.234;0,5\n2;1\n").frame["a"].to_list() == [1234, 2]


def test_comma_delimiter_implies_a_decimal_point_with_a_diagnostic(tmp_path):
    table = read_content(tmp_path, "a,b\n1.234,5\n2,1\n")
    assert table.frame["a"].to_list() == [1.234, 2]
    (diagnostic,) = table.diagnostics
    assert (diagnostic.column, diagnostic.line, diagnostic.option) == ("a", 2, "decimal")
    assert "1.234" not in str(diagnostic.omit_cells())


def test_non_numeric_cell_error_names_options_that_resolve_it(tmp_path):
    cells = ["1", "2", "n/d", "4", "-999"]
    message = r""""x" has 1 cell .* line 4, "n/d".*missing='n/d'.*text='x'"""
    with pytest.raises(NervuraError, match=message) as raised:
        read_column(tmp_path, cells)
    assert "--missing n/d, or --text x " in raised.value.format(format_flag)
    assert read_column(tmp_path, cells, missing=["n/d", "-999.0"]) == [1, 2, None, 4, None]
    assert read_column(tmp_path, cells, text=["X"]) == cells


def test_numbers_mixed_with_identifiers_are_text(tmp_path):
    cells = [*map(str, range(100, 130)), *(f"C{number}" for number in range(12))]
    table = read_content(tmp_path, "invoice,x\n" + "".join(f"{cell},1\n" for cell in cells))
    assert table.frame["invoice"].to_list() == cells
    (diagnostic,) = table.diagnostics
    assert '12 cells that are not numbers (first: line 32, "C0")' in str(diagnostic)
