"""What calamine does not report about a sheet: its percent formats, and merged cells in ods."""

import io
import posixpath
import re
import zipfile
from collections import defaultdict
from dataclasses import dataclass, field
from xml.etree import ElementTree
from xml.parsers import expat

from nervura.io.sources import BLOCK_SIZE, ByteSource, open_binary

type MergedRange = tuple[tuple[int, int], tuple[int, int]]
"""The row and column indices of the first and the last cell."""

_BUILT_IN_PERCENT_FORMATS = {"9", "10"}


@dataclass
class SheetFormats:
    """The formats of one sheet that change what its cells mean."""

    percent_cells: dict[int, list[range]] = field(default_factory=lambda: defaultdict(list))
    """For each row index, the column indices of the cells that are shown as percentages."""
    merged_ranges: list[MergedRange] = field(default_factory=list)


def read_sheet_formats(source: ByteSource, sheet_name: str, row_count: int) -> SheetFormats:
    """Read the formats of a sheet of `row_count` rows. An xlsb file gives none."""
    with open_binary(source) as file:
        if not zipfile.is_zipfile(file):
            file.seek(0)
            return _read_xls(file.read(), sheet_name)
        archive = zipfile.ZipFile(file)
        if "content.xml" in archive.namelist():
            return _read_ods(archive, sheet_name, row_count)
        if "xl/styles.xml" in archive.namelist():
            return _read_xlsx(archive, sheet_name)
    return SheetFormats()


def may_have_merged_cells(archive: zipfile.ZipFile) -> bool:
    """Return whether calamine could find merged cells, which costs it a second parse of a sheet."""
    members = [name for name in archive.namelist() if re.match("xl/worksheets/[^/]+$", name)]
    return any(name.endswith(".bin") or _has_text(archive, name, b"mergeCell") for name in members)


def _has_text(archive: zipfile.ZipFile, member: str, *texts: bytes) -> bool:
    """Return whether an archive's `member` contains one of `texts`, without parsing it."""
    with archive.open(member) as file:
        tail = b""
        while block := file.read(BLOCK_SIZE):
            if any(text in block or text in tail + block[:64] for text in texts):
                return True
            tail = block[-64:]
    return False


def _is_percent_format(code: str) -> bool:
    """Return whether a number format multiplies by 100, which a quoted or escaped % does not."""
    return "%" in re.sub(r'"[^"]*"|[\\_*].|\[[^]]*]', "", code)


def _read_xls(content: bytes, sheet_name: str) -> SheetFormats:
    import xlrd

    formats = SheetFormats()
    book = xlrd.open_workbook(
        file_contents=content, formatting_info=True, on_demand=True, logfile=io.StringIO()
    )
    styles = {
        index
        for index, style in enumerate(book.xf_list)
        if not style.is_style
        and _is_percent_format(book.format_map[style.format_key].format_str or "")
    }
    if styles:
        sheet = book.sheet_by_name(sheet_name)
        for row in range(sheet.nrows):
            for column in range(sheet.ncols):
                if sheet.cell_xf_index(row, column) in styles:
                    formats.percent_cells[row].append(range(column, column + 1))
    return formats


def _read_xlsx(archive: zipfile.ZipFile, sheet_name: str) -> SheetFormats:
    formats, styles = SheetFormats(), _find_percent_styles(archive)
    if not styles:
        return formats
    row = column = -1

    def start_element(name: str, attributes: dict[str, str]) -> None:
        nonlocal row, column
        match name.rpartition(":")[2]:
            case "c":
                column = _parse_address(attributes["r"])[1] if "r" in attributes else column + 1
                if attributes.get("s", "0") in styles:
                    formats.percent_cells[row].append(range(column, column + 1))
            case "row":
                row, column = int(attributes.get("r", row + 2)) - 1, -1

    parser = expat.ParserCreate()
    parser.StartElementHandler = start_element
    parser.ParseFile(archive.open(_find_sheet_member(archive, sheet_name)))
    return formats


def _find_percent_styles(archive: zipfile.ZipFile) -> set[str]:
    """Return the indices, as text, of the cell styles that have a percent format."""
    root = ElementTree.fromstring(archive.read("xl/styles.xml"))
    format_ids = _BUILT_IN_PERCENT_FORMATS | {
        element.attrib["numFmtId"]
        for element in root.iterfind("{*}numFmts/{*}numFmt")
        if _is_percent_format(element.get("formatCode", ""))
    }
    styles = enumerate(root.iterfind("{*}cellXfs/{*}xf"))
    return {str(index) for index, style in styles if style.get("numFmtId") in format_ids}


def _find_sheet_member(archive: zipfile.ZipFile, sheet_name: str) -> str:
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    attributes = {sheet.get("name"): sheet.attrib for sheet in sheets}[sheet_name]
    relation_id = {key.rpartition("}")[2]: value for key, value in attributes.items()}["id"]
    relations = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = {element.get("Id"): element.attrib["Target"] for element in relations}[relation_id]
    return posixpath.normpath(posixpath.join("/xl", target)).lstrip("/")


def _parse_address(address: str) -> tuple[int, int]:
    """Return the row and column indices of a cell.

    >>> _parse_address("AB12")
    (11, 27)
    """
    letters, column = address.rstrip("0123456789"), 0
    for letter in letters.upper():
        column = column * 26 + ord(letter) - ord("A") + 1
    return int(address[len(letters) :]) - 1, column - 1


def _read_ods(archive: zipfile.ZipFile, sheet_name: str, row_count: int) -> SheetFormats:
    formats = SheetFormats()
    if not _has_text(archive, "content.xml", b'"percentage"', b"-spanned"):
        return formats
    rows, columns, is_selected = range(0), range(0), False

    def start_element(name: str, attributes: dict[str, str]) -> None:
        nonlocal rows, columns, is_selected

        def get_count(suffix: str) -> int:
            return int(attributes.get(f"table:number-{suffix}", 1))

        if name == "table:table":
            rows, is_selected = range(0), attributes.get("table:name") == sheet_name
        elif name == "table:table-row":
            stop = min(row_count, rows.stop + get_count("rows-repeated"))
            rows, columns = range(rows.stop, stop), range(0)
        elif is_selected and name in ("table:table-cell", "table:covered-table-cell"):
            columns = range(columns.stop, columns.stop + get_count("columns-repeated"))
            if attributes.get("office:value-type") == "percentage":
                for row in rows:
                    formats.percent_cells[row].append(columns)
            height, width = get_count("rows-spanned"), get_count("columns-spanned")
            if height * width > 1:
                last = rows.start + height - 1, columns.start + width - 1
                formats.merged_ranges.append(((rows.start, columns.start), last))

    parser = expat.ParserCreate()
    parser.StartElementHandler = start_element
    parser.ParseFile(archive.open("content.xml"))
    return formats
