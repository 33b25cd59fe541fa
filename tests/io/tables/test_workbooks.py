import io

import openpyxl
import pytest
from support.tables import read_content

from nervura import NervuraError


def serialize_workbook(workbook):
    workbook.save(buffer := io.BytesIO())
    return buffer.getvalue()


def test_largest_sheet_is_the_default(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["About"])
    workbook.active.append(["this"])
    sheet = workbook.create_sheet("Data")
    for row in [["code", "x", "y"], ["007", 1.234, "=1/0"], ["010", 2, 3]]:
        sheet.append(row)
    content = serialize_workbook(workbook)

    table = read_content(tmp_path, content, "table.xlsx")
    assert table.frame.rows() == [("007", 1.234, None), ("010", 2, 3)]
    assert table.diagnostics[0].option == "sheet"
    assert '"Data", and not "Sheet"' in str(table.diagnostics[0])
    assert read_content(tmp_path, content, sheet=1).frame.columns == ["About"]
    with pytest.raises(NervuraError, match='It has "Sheet", "Data"'):
        read_content(tmp_path, content, sheet="Other")


@pytest.mark.parametrize("cells", [("A1", "XFD1048576"), ("XFD1048575", "XFD1048576")])
def test_sheet_over_the_cell_limit_is_rejected(tmp_path, cells):
    workbook = openpyxl.Workbook()
    workbook.active[cells[0]], workbook.active[cells[1]] = "name", 1
    with pytest.raises(NervuraError, match="stray cells"):
        read_content(tmp_path, serialize_workbook(workbook))
