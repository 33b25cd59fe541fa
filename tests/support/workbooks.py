"""Writers of a sheet from rows and merges, which map a first cell to its height and width."""

import openpyxl
import xlwt
from odf import opendocument, table, text


class Percent(float):
    """A fraction that the sheet shows as a percentage."""


def write_xlsx(rows, merges, file):
    workbook = openpyxl.Workbook()
    workbook.create_sheet("Empty", 0)
    sheet = workbook.worksheets[1]
    for row_index, row in enumerate(rows, start=1):
        for column_index, value in enumerate(row, start=1):
            cell = sheet.cell(row_index, column_index, value)
            if isinstance(value, float):
                cell.number_format = "0.0%" if isinstance(value, Percent) else '0.0"%"'
    for (top, left), (height, width) in merges.items():
        sheet.merge_cells(None, top + 1, left + 1, top + height, left + width)
    workbook.save(file)


def write_xls(rows, merges, file):
    workbook, percent_style = xlwt.Workbook(), xlwt.easyxf(num_format_str="0%")
    sheet = workbook.add_sheet("Data", cell_overwrite_ok=True)
    for (top, left), (height, width) in merges.items():
        sheet.merge(top, top + height - 1, left, left + width - 1)
    for row_index, row in enumerate(rows):
        for column_index, value in enumerate(row):
            style = [percent_style] * isinstance(value, Percent)
            sheet.write(row_index, column_index, value, *style)
    workbook.save(file)


def write_ods(rows, merges, file):
    document, sheet = opendocument.OpenDocumentSpreadsheet(), table.Table(name="Data")
    for row_index, row in enumerate(rows):
        sheet.addElement(element := table.TableRow())
        for column_index, value in enumerate(row):
            height, width = merges.get((row_index, column_index), (1, 1))
            attributes = {"numberrowsspanned": height, "numbercolumnsspanned": width}
            if isinstance(value, int | float):
                value_type = "percentage" if isinstance(value, Percent) else "float"
                attributes |= {"valuetype": value_type, "value": value}
            element.addElement(cell := table.TableCell(**attributes))
            if isinstance(value, str):
                cell.setAttribute("valuetype", "string")
                cell.addElement(text.P(text=value))
    document.spreadsheet.addElement(sheet)
    document.write(file)
