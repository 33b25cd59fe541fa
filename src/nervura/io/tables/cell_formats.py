"""The decision, from a whole table's `ColumnSyntax`, on how each column's cells are converted."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import polars as pl

from nervura.diagnostics import MAX_QUOTED_LENGTH, Diagnostic, DiagnosticCode
from nervura.errors import NervuraError
from nervura.features.column_names import normalize_name, split_words
from nervura.io.tables.cell_syntax import MAX_EXAMPLES, REGION_NAMES, ColumnSyntax, Location
from nervura.io.tables.cells import MISSING_MARKERS, mask_numbers
from nervura.io.tables.options import ReadOptions

TYPED_FORMATS = ("frame", "parquet")
"""The sources whose author chose to store a text column as text."""
_DURATION_WORDS = {
    *("duration", "elapsed", "runtime", "lap", "pace", "length", "spent", "taken", "wait", "delay"),
    *("duracao", "tempo", "espera"),
}
_MAX_FRACTION = 3  # A training column that stays below 300% may hold fractions.

_NON_NUMERIC = (
    "Column {column} has {count:cell that is not a number|cells that are not numbers} "
    "(first: {location})"
)
_AMBIGUOUS = (
    "A number in column {column} ({location}) could have a decimal mark or a thousands separator."
)
_UNSIGNED_IN_TRAINING = (
    "Column {column} has percent signs, and the model's values could be fractions"
)

READ_AS_TEXT = DiagnosticCode("read-as-text", _NON_NUMERIC + ", so it is read as text.")
NON_NUMERIC_CELLS = DiagnosticCode(
    "non-numeric-cells",
    _NON_NUMERIC + ". Pass {@missing=cell}, or {@text=column} to keep the column as text.",
)
NON_NUMERIC_FEATURE = DiagnosticCode(
    "non-numeric-feature", _NON_NUMERIC + ". Pass {@missing=cell}."
)
MALFORMED_NUMBERS = DiagnosticCode(
    "malformed-numbers",
    _NON_NUMERIC + ". Correct the file, or pass {@text=column} to keep the column as text.",
)
MALFORMED_FEATURE = DiagnosticCode("malformed-feature", _NON_NUMERIC + ". Correct the file.")
MIXED_DECIMAL_MARKS = DiagnosticCode(
    "mixed-decimal-marks",
    "Column {column} mixes decimal points and decimal commas (first: {location}). "
    "Correct the file, or pass {@text=column} if the cells are not numbers.",
)
AMBIGUOUS_DECIMAL_MARK = DiagnosticCode(
    "ambiguous-decimal-mark",
    _AMBIGUOUS + " Pass {@decimal='.'} or {@decimal=','} to set the decimal mark.",
)
ASSUMED_DECIMAL_POINT = DiagnosticCode(
    "assumed-decimal-point",
    _AMBIGUOUS + ' Since the delimiter is a comma, "." is read as the decimal mark. '
    "If that is wrong, pass {@decimal=','}.",
)
DECIMAL_MARK_FROM_RANGE = DiagnosticCode(
    "decimal-mark-from-range",
    _AMBIGUOUS + " The training range shows that the decimal mark is {mark!q}. "
    "If that is wrong, pass {@decimal}.",
)
PERCENTAGES_AS_FRACTIONS = DiagnosticCode(
    "percentages-as-fractions", _UNSIGNED_IN_TRAINING + ", so 12.5% is read as 0.125."
)
AMBIGUOUS_PERCENTAGES = DiagnosticCode(
    "ambiguous-percentages",
    _UNSIGNED_IN_TRAINING + ". 0.5% is read as 0.5; to mean 0.005, write that without the sign.",
)


class CellFormat(NamedTuple):
    """How the text cells of one column are converted."""

    kind: str  # "number", "duration" or "text".
    decimal_mark: str | None = None  # None if the cells do not depend on one.
    divisor: int = 1
    literal_markers: frozenset[str] = frozenset()  # The missing-value markers that are levels.

    def restrict_to(self, syntax: ColumnSyntax) -> CellFormat:
        """Drop what has no effect on the cells of `syntax`, so that formats can be compared."""
        return self._replace(
            decimal_mark=self.decimal_mark if "ambiguous" in syntax.locations else None,
            divisor=self.divisor if syntax.counts["value"] else 1,
            literal_markers=self.literal_markers & syntax.short_levels,
        )


@dataclass
class FormatChoice:
    """Chooses the formats of one table's columns, which share evidence about the decimal mark."""

    syntax: Mapping[str, ColumnSyntax]
    options: ReadOptions
    metadata: dict[str, Any]  # Gains the decimal mark.
    diagnostics: list[Diagnostic] = field(default_factory=list)

    def choose_formats(self) -> dict[str, CellFormat]:
        """Return each column's format. Raise if a column is ambiguous or has invalid numbers."""
        text_columns = self.options.resolve_text_columns(self.syntax)
        formats = {}
        for name in self.syntax:
            cell_format = None
            if normalize_name(name) not in text_columns:
                cell_format = self._choose_numeric_format(name)
            formats[name] = cell_format or CellFormat(
                "text", literal_markers=self._find_literal_markers(name)
            )
        self._resolve_decimal_marks(formats)
        return formats

    def _choose_numeric_format(self, name: str) -> CellFormat | None:
        """Return None for a text column. Raise if it is mostly numeric, but has invalid cells."""
        counts, is_required = self.syntax[name].counts, self.options.is_numeric_column(name)
        if counts["text"] and not counts["value"]:
            return None
        if self._are_durations(name):
            return CellFormat("duration")
        if not is_required and counts["long-digits"] and not counts["not-alphanumeric"]:
            return None
        mark = min(".,", key=lambda mark: (counts[f"invalid{mark}"], mark != self.options.decimal))
        if not counts[f"invalid{mark}"]:
            is_determined = counts["invalid."] != counts["invalid,"]
            return CellFormat("number", mark if is_determined else None, self._choose_divisor(name))
        is_mostly_numeric = counts["invalid"] < counts["value"] / 2
        if (is_required or is_mostly_numeric) and not self.options.is_provisional:
            self._report_invalid_cells(self.syntax[name], mark, is_required)
        return None

    def _are_durations(self, name: str) -> bool:
        """Return whether all cells are durations. Times of day have the same syntax."""
        counts, known = self.syntax[name].counts, self.options.get_known_column(name)
        if not counts["duration"] or counts["duration"] < counts["value"]:
            return False
        if known is not None:
            return known.type == "duration"
        return (
            self.options.is_numeric_column(name)
            or counts["not-clock"] > 0
            or not counts["past-hour"]
            or not _DURATION_WORDS.isdisjoint(split_words(name))
        )

    def _report_invalid_cells(self, syntax: ColumnSyntax, mark: str, is_required: bool) -> None:
        """Warn if the column is evidently one of codes or levels, and otherwise raise."""
        count = syntax.counts[f"invalid{mark}"]
        fields: Location = syntax.locations[f"invalid{mark}"] | {"count": count}
        has_codes = (
            len(syntax.invalid_examples) > 10 and syntax.counts["invalid-code"] > 0.9 * count
        )
        has_levels = 0 < len(syntax.examples) < MAX_EXAMPLES and syntax.counts["invalid"]
        if not is_required and (has_codes or has_levels):
            self.diagnostics.append(READ_AS_TEXT(**fields))
        elif mask_numbers(pl.Series([fields["cell"]])).item():
            raise NervuraError(MIXED_DECIMAL_MARKS(**fields))
        else:
            fields["cell"] = " ".join(fields["cell"].split())[:MAX_QUOTED_LENGTH]
            if re.search(r"\d", fields["cell"]):  # Declaring it missing would lose a value.
                code = MALFORMED_FEATURE if is_required else MALFORMED_NUMBERS
            else:
                code = NON_NUMERIC_FEATURE if is_required else NON_NUMERIC_CELLS
            raise NervuraError(code(**fields))

    def _choose_divisor(self, name: str) -> int:
        """Return 100 for percentages that a model's training table held as fractions."""
        counts, known = self.syntax[name].counts, self.options.get_known_column(name)
        if not counts["percent"] or known is None or known.is_percent or known.range is None:
            return 1
        if known.range[1] > _MAX_FRACTION or counts["fit-fraction"] < counts["fit-percent"]:
            return 1
        is_tie = counts["fit-fraction"] == counts["fit-percent"] > 0
        code = AMBIGUOUS_PERCENTAGES if is_tie else PERCENTAGES_AS_FRACTIONS
        self.diagnostics.append(code(column=name))
        return 1 if is_tie else 100

    def _find_literal_markers(self, name: str) -> frozenset[str]:
        """Return the missing-value markers that a model or the other cells show to be levels."""
        counts, levels = self.syntax[name].counts, self.syntax[name].short_levels
        markers = set()
        if (known := self.options.get_known_column(name)) is not None:
            markers = {m for m in MISSING_MARKERS if m in known.levels or m.lower() in known.levels}
        if "+" in levels:
            markers.add("-")
        code_count = sum(len(level) == 2 and level != "NA" for level in levels)
        is_among_codes = code_count > 2 and counts["two-letter"] >= 0.9 * counts["level"]
        is_among_regions = levels & REGION_NAMES and "NORTH AMERICA" not in levels
        if is_among_codes or is_among_regions:
            markers.add("NA")  # Namibia, or North America.
        return frozenset(markers)

    def _resolve_decimal_marks(self, formats: dict[str, CellFormat]) -> None:
        """Give a decimal mark, in place, to each column whose own cells leave it ambiguous."""
        marks = {cell_format.decimal_mark for cell_format in formats.values()}
        marks = (marks | {self.metadata.get("decimal")}) - {None}
        file_mark = self.options.decimal or (marks.pop() if len(marks) == 1 else None)
        ambiguous = [
            name
            for name, cell_format in formats.items()
            if cell_format[:2] == ("number", None) and "ambiguous" in self.syntax[name].locations
        ]
        if ambiguous and not file_mark:
            location = self.syntax[ambiguous[0]].locations["ambiguous"]
            file_mark = self._infer_mark_from_ranges(ambiguous, location)
            file_mark = file_mark or self._assume_decimal_mark(location)
        for name in ambiguous:
            formats[name] = formats[name]._replace(decimal_mark=file_mark)
        if file_mark:
            self.metadata["decimal"] = file_mark

    def _infer_mark_from_ranges(self, names: list[str], location: Location) -> str | None:
        """Return the mark under which clearly more cells are within a model's training ranges."""
        fits = {
            mark: sum(self.syntax[name].counts[f"fit{mark}"] for name in names) for mark in ".,"
        }
        mark = max(fits, key=fits.__getitem__)
        if fits[mark] <= 2 * min(fits.values()):
            return None
        if mark != (self.options.default_decimal or "."):
            self.diagnostics.append(DECIMAL_MARK_FROM_RANGE(**location, mark=mark))
        return mark

    def _assume_decimal_mark(self, location: Location) -> str:
        """Choose the decimal mark that nothing determines, or raise."""
        delimiter, default = self.metadata.get("delimiter"), self.options.default_decimal
        implies_point = delimiter == "," and "." in location["cell"]
        suggests_comma = delimiter == ";" and default == "."  # The locales that use semicolons.
        if default and not implies_point and not suggests_comma:
            return default
        if delimiter == ",":
            self.diagnostics.append(ASSUMED_DECIMAL_POINT(**location))
        elif not self.options.is_provisional:
            raise NervuraError(AMBIGUOUS_DECIMAL_MARK(**location))
        return "."
