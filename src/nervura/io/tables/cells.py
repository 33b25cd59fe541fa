"""The syntax of numbers and missing values in text cells."""

import polars as pl

from nervura.io.tables.options import ReadOptions

MISSING_MARKERS = (
    *("", "?", ".", "..", "...", "…", "-", "--", "–", "—", "NA", "N/A", "n/a", "N.A.", "n.a."),
    *("NaN", "nan", "NULL", "null", "<NA>", "\\N", "#N/A", "#N/D", "#DIV/0!", "#VALUE!", "#NUM!"),
    *("#REF!", "#NULL!", "#NAME?", "#VALOR!"),
)
"""Missing values in a column of any type."""
_NUMERIC_MISSING_MARKERS = [*set(map(str.lower, MISSING_MARKERS)), "none", "missing", "---"]

MAX_INTEGER_DIGITS = 16
"""A longer integer is an identifier, since float64 would lose its last digits."""

AMBIGUOUS_NUMBER_PATTERN = r"^[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}$"
"""A number such as 1.234, whose separator may be a decimal mark or a thousands separator."""

_CURRENCY_PREFIX = r"(?:[A-Z]{0,2}\$|[€£¥₹]|(?:USD|EUR|BRL|GBP|CHF) )"
_UNIT_SUFFIX = r"(?:%|[€£¥$]| USD| EUR| BRL)"
_DECORATED_NUMBER = (
    rf"^([-+(]?)\s*{_CURRENCY_PREFIX}?\s*([-+(]?)([0-9.,][0-9.,'’ eE+-]*?)"
    rf"\s*{_UNIT_SUFFIX}?(?:\)|(-))?$"
)


def _build_number_pattern(decimal_mark: str, thousands_separator: str) -> str:
    mark, separator = f"[{decimal_mark}]", f"[{thousands_separator} '’]"
    western_groups = f"[1-9][0-9]{{0,2}}(?:{separator}[0-9]{{3}})+"
    indian_groups = f"[1-9][0-9]?(?:{separator}[0-9]{{2}})+{separator}[0-9]{{3}}"
    integer = f"(?:[0-9]+|{western_groups}|{indian_groups})"
    return f"^[-+]?(?:{integer}(?:{mark}[0-9]*)?|{mark}[0-9]+)(?:[eE][-+]?[0-9]+)?$"


NUMBER_PATTERNS = {".": _build_number_pattern(".", ","), ",": _build_number_pattern(",", ".")}
"""For each decimal mark, the pattern of a number after `strip_number_symbols`."""


def strip_number_symbols(cells: pl.Series) -> pl.Series:
    """Remove currency and percent signs, and write every negative number with a leading hyphen.

    >>> strip_number_symbols(pl.Series(["($3.10)", "12.5%", "7-"])).to_list()
    ['-3.10', '12.5', '-7']
    """
    cells = cells.str.replace_many(["\u2212", "\u00a0", "\u202f", "\u2009"], ["-", " ", " ", " "])
    return cells.str.replace(_DECORATED_NUMBER, "${4}${1}${2}${3}").str.replace(r"^\(", "-")


def parse_numbers(cells: pl.Series, decimal_mark: str) -> pl.Series:
    """Parse cells that match `NUMBER_PATTERNS[decimal_mark]`, as Int64 if all are integers."""
    separators = ["," if decimal_mark == "." else ".", " ", "'", "’"]
    text = cells.str.replace_many([*separators, decimal_mark], [*[""] * len(separators), "."])
    integers = text.cast(pl.Int64, strict=False)
    return integers if integers.null_count() == text.null_count() else text.cast(pl.Float64)


def mask_numbers(cells: pl.Series) -> pl.Series:
    """Return a mask of the cells that are numbers with either decimal mark."""
    return strip_number_symbols(cells).str.contains("|".join(NUMBER_PATTERNS.values()))


def mask_missing(cells: pl.Series, options: ReadOptions) -> pl.Series:
    """Return a mask of the cells that are missing values in a numeric column."""
    markers = [*_NUMERIC_MISSING_MARKERS, *map(str.lower, options.missing)]
    return cells.str.to_lowercase().is_in(markers).fill_null(True)
