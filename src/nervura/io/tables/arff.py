"""The reader for Weka's ARFF format: attribute declarations, then dense or sparse rows."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import batched

import polars as pl

from nervura.diagnostics import DiagnosticCode, quote_value
from nervura.errors import NervuraError
from nervura.features.column_names import deduplicate_names
from nervura.io.tables.records import BATCH_CELLS
from nervura.io.tables.table import Table, check_column_count

MAX_CELLS = 200_000_000
"""The limit on rows times attributes, which the size of a sparse file does not bound."""

# A quoted value, a comment, a brace, a bare value, or a quote that is not closed.
_TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|%.*|[{}]|[^\s,{}%'"]+|['"]""")
_SPECIAL_CHARACTER = re.compile("""[{}%'"]""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_DATE_FIELDS = {
    **{"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m"},
    **{"dd": "%d", "d": "%d", "HH": "%H", "H": "%H", "hh": "%I", "h": "%I", "a": "%p"},
    **{"mm": "%M", "m": "%M", "ss": "%S", "s": "%S", "SSS": "%3f", "DDD": "%j"},
    **{"EEEE": "%A", "EEE": "%a", "Z": "%z", "X": "%#z", "XX": "%#z", "XXX": "%#z"},
}
"""The strptime equivalent of each field of Java's SimpleDateFormat."""
_DEFAULT_DATE_FORMAT = "yyyy-MM-dd'T'HH:mm:ss"

INVALID_ARFF = DiagnosticCode("invalid-arff", "Line {line} of the ARFF file {problem}.")
INVALID_ARFF_VALUE = DiagnosticCode(
    "invalid-arff-value",
    "Attribute {column} has a value that is not {expected} ({location}). "
    "Correct the value or the attribute's declaration.",
)
IGNORED_WEIGHTS = DiagnosticCode(
    "ignored-weights",
    "{count:row has|rows have} an instance weight, which is not used (first: {location}).",
)

type _Line = tuple[int, list[str]]


@dataclass
class _Attribute:
    name: str
    kind: str  # "numeric", "string", "date" or "nominal".
    levels: list[str] = field(default_factory=list)
    date_format: str = _DEFAULT_DATE_FORMAT

    def get_default(self) -> str | None:
        """Return the value of a cell that a sparse row omits."""
        return "0" if self.kind == "numeric" else next(iter(self.levels), None)


def read_arff(text_lines: Iterable[str]) -> Table:
    """Parse an ARFF file. Numbers are Float64, nominal values Categorical, and the rest String."""
    lines = _tokenize(text_lines)
    attributes = _parse_header(lines)
    names = deduplicate_names(attribute.name for attribute in attributes)
    attributes = [replace(a, name=name) for a, name in zip(attributes, names, strict=True)]
    defaults = [attribute.get_default() for attribute in attributes]
    frames, weighted_lines, cell_count = [], [], 0
    for batch in batched(lines, max(1, BATCH_CELLS // len(names)), strict=False):
        numbers = [number for number, _ in batch]
        if (cell_count := cell_count + len(batch) * len(names)) > MAX_CELLS:
            raise _create_error(numbers[-1], f"is past the limit of {MAX_CELLS:,} cells")
        cells: list[str | None] = []
        for number, tokens in batch:
            if len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}":
                weighted_lines.append(number)
                del tokens[-3:]
            cells += _parse_row(number, tokens, defaults)
        frames.append(_convert_cells(pl.Series(cells, dtype=pl.String), attributes, numbers))
    table = Table(pl.concat(frames) if frames else pl.DataFrame(), {"format": "arff"})
    if weighted_lines:
        table.diagnostics.append(IGNORED_WEIGHTS(line=weighted_lines[0], count=len(weighted_lines)))
    return table


def _create_error(line: int, problem: str) -> NervuraError:
    return NervuraError(INVALID_ARFF(line=line, problem=problem))


def _tokenize(text_lines: Iterable[str]) -> Iterator[_Line]:
    """Yield the number and tokens of each line that has any. Commas and whitespace separate."""
    for number, text in enumerate(text_lines, start=1):
        if _SPECIAL_CHARACTER.search(text):
            tokens = [token for token in _TOKEN.findall(text) if token[0] != "%"]
        else:
            tokens = text.replace(",", " ").split()
        if "'" in tokens or '"' in tokens:
            raise _create_error(number, "has a quote that is not closed")
        if tokens:
            yield number, tokens


def _unquote(token: str) -> str:
    if token[0] not in "'\"":
        return token
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), token[1:-1])


def _parse_header(lines: Iterator[_Line]) -> list[_Attribute]:
    """Consume `lines` up to and including @data."""
    attributes: list[_Attribute] = []
    number = 1
    for number, (keyword, *tokens) in lines:
        match keyword.lower():
            case "@attribute" if len(tokens) > 1:
                attributes.append(_parse_attribute(number, _unquote(tokens[0]), tokens[1:]))
                check_column_count(len(attributes))
            case "@data" if attributes and not tokens:
                return attributes
            case "@relation":
                pass
            case _:
                raise _create_error(number, "is not @attribute NAME TYPE, nor @data after those")
    raise _create_error(number, "is the last, and there is no @data line")


def _parse_attribute(number: int, name: str, tokens: list[str]) -> _Attribute:
    match tokens[0].lower():
        case "numeric" | "real" | "integer":  # Weka ignores a range such as [1,10].
            return _Attribute(name, "numeric")
        case "string":
            return _Attribute(name, "string")
        case "date" if len(tokens) > 1 and tokens[1] != "{":
            return _Attribute(name, "date", date_format=_unquote(tokens[1]))
        case "date":
            return _Attribute(name, "date")
        case "{" if "}" in tokens:
            return _Attribute(name, "nominal", list(map(_unquote, tokens[1 : tokens.index("}")])))
    raise _create_error(
        number,
        f"declares the type {quote_value(' '.join(tokens))}. "
        "Expected numeric, integer, real, string, date or a list of levels in braces",
    )


def _parse_row(number: int, tokens: list[str], defaults: list[str | None]) -> list[str | None]:
    values = [_unquote(t) if t[0] in "'\"" else None if t == "?" else t for t in tokens]
    if tokens[0] != "{":
        if len(values) != len(defaults):
            raise _create_error(number, f"has {len(values)} values for {len(defaults)} attributes")
        return values
    indices = tokens[1:-1:2]
    is_valid = tokens[-1] == "}" and len(tokens) % 2 == 0
    if not is_valid or not all(re.fullmatch("[0-9]{1,6}", index) for index in indices):
        raise _create_error(number, "is not a sparse row of the form {INDEX VALUE, ...}")
    row = defaults.copy()
    for index, value in zip(map(int, indices), values[2:-1:2], strict=True):
        if index >= len(row):
            raise _create_error(number, f"has index {index} for {len(row)} attributes")
        row[index] = value
    return row


def _convert_cells(
    cells: pl.Series, attributes: list[_Attribute], numbers: list[int]
) -> pl.DataFrame:
    """Build a frame from `cells` in row-major order. One cast serves all numeric attributes."""
    width, floats = len(attributes), cells.cast(pl.Float64, strict=False)
    has_text = (floats.is_null() & cells.is_not_null()).to_numpy().reshape(-1, width).any(axis=0)
    matrix = floats.to_numpy().reshape(-1, width)
    columns = [
        pl.Series(attribute.name, matrix[:, index], nan_to_null=True)
        if attribute.kind == "numeric" and not has_text[index]
        else _convert_column(cells[index::width].alias(attribute.name), attribute, numbers)
        for index, attribute in enumerate(attributes)
    ]
    return pl.DataFrame(columns)


def _convert_column(cells: pl.Series, attribute: _Attribute, numbers: list[int]) -> pl.Series:
    """Convert `cells`, which are on the lines `numbers`, to the declared type."""
    match attribute.kind:
        case "numeric":
            values, expected = cells.cast(pl.Float64, strict=False), "a number"
        case "nominal":
            is_undeclared = ~cells.is_in(attribute.levels).fill_null(False)
            values = cells.set(is_undeclared, None).cast(pl.Categorical)
            expected = "a declared level"
        case "date":
            values = _parse_dates(cells, attribute.date_format)
            expected = f"a date in the format {quote_value(attribute.date_format)}"
        case _:
            return cells
    for index in (values.is_null() & cells.is_not_null()).arg_true().head(1):
        location = {"line": numbers[index], "cell": cells[index]}
        raise NervuraError(INVALID_ARFF_VALUE(column=cells.name, expected=expected, **location))
    return values


def _parse_dates(cells: pl.Series, java_format: str) -> pl.Series:
    """Rewrite dates as ISO 8601 text, with null for those that `java_format` does not match."""

    def translate_field(match: re.Match[str]) -> str:
        return _DATE_FIELDS.get(match[0], match[0].strip("'").replace("%", "%%"))

    pattern = re.sub(r"'[^']*'|([A-Za-z])\1*|%", translate_field, java_format)
    has_time = "%H" in pattern or "%I" in pattern
    # strptime needs a complete date and time, where Java has defaults.
    defaults = {"Yy": "1970", "mbBj": "01", "dj": "01", "HI": "00", "M": "00"}
    for codes, default in defaults.items():
        if not re.search(f"%[{codes}]", pattern):
            cells, pattern = cells + f"|{default}", f"{pattern}|%{codes[0]}"
    try:
        dates = cells.str.to_datetime(pattern, time_unit="us", strict=False)
    except pl.exceptions.PolarsError:
        return cells.clear(len(cells))
    return dates.dt.to_string("%Y-%m-%d %H:%M:%S%.f" if has_time else "%Y-%m-%d")
