"""Evidence on what a column's text cells are. That of a table's chunks merges into the table's."""

from collections import Counter
from dataclasses import dataclass, field, fields
from typing import Any

import polars as pl

from nervura.features.durations import DURATION_PATTERN, convert_to_seconds
from nervura.features.schema import ColumnSchema
from nervura.io.tables.cells import (
    AMBIGUOUS_NUMBER_PATTERN,
    MAX_INTEGER_DIGITS,
    MISSING_MARKERS,
    NUMBER_PATTERNS,
    mask_missing,
    mask_numbers,
    parse_numbers,
    strip_number_symbols,
)
from nervura.io.tables.options import ReadOptions
from nervura.kernels.arrays import Ints

MAX_EXAMPLES = 31
"""The most distinct cells that are recorded. One more than a small category has levels."""
REGION_NAMES = frozenset(
    {
        *("EMEA", "APAC", "APJ", "LATAM", "LAC", "MEA", "MENA", "ANZ", "ROW", "EU", "EUR", "ASIA"),
        *("EUROPE", "ASIA PACIFIC", "LATIN AMERICA", "NORTH AMERICA"),
    }
)
_RANGE_MARGIN = 3  # New values may exceed the training range by this factor, but not by 1,000.

type Location = dict[str, Any]
"""The diagnostic fields that identify a cell."""


@dataclass
class ColumnSyntax:
    """Counts, examples and first locations of the kinds of cell in a column."""

    counts: Counter[str] = field(default_factory=Counter)
    """The cells that are not missing ("value"), and those among them that are:

    - "invalid.", "invalid,": no number with that decimal mark; "invalid": with neither
    - "long-digits": integers with a leading zero or too many digits
    - "not-alphanumeric"; "invalid-code": invalid, with a digit, and without spaces
    - "percent"; "two-letter"; "level": not a marker of a missing value in text
    - "duration": H:MM or H:MM:SS; "past-hour" and "not-clock" count some of those
    - "fit.", "fit,", "fit-percent", "fit-fraction": in a model's range, under that reading

    "text" counts the chunks that have no number, and "string" those that held the column as text.
    """
    locations: dict[str, Location] = field(default_factory=dict)
    """The first cell that is "invalid.", "invalid," or "ambiguous"."""
    examples: frozenset[str] = frozenset()
    invalid_examples: frozenset[str] = frozenset()
    short_levels: frozenset[str] = frozenset()
    """The distinct signs, two-letter codes and region names, which show what "NA" and "-" mean."""

    def merge(self, later: ColumnSyntax) -> ColumnSyntax:
        """Return the evidence of both. `later` is that of the following rows."""
        examples = {
            item.name: frozenset(
                sorted(getattr(self, item.name) | getattr(later, item.name))[:1000]
            )
            for item in fields(self)[2:]
        }
        return ColumnSyntax(
            self.counts + later.counts, later.locations | self.locations, **examples
        )


@dataclass
class ColumnSurvey:
    """Collects the `syntax` of a text column, and keeps the `cells` that are ready to parse."""

    column: pl.Series
    options: ReadOptions
    lines: Ints | None
    syntax: ColumnSyntax = field(default_factory=ColumnSyntax)
    cells: pl.Series | None = None  # Integers, or text without symbols. None if clearly text.

    def survey_numbers(self, known: ColumnSchema | None, *, is_required: bool) -> None:
        """Count the numbers and durations. Unless `is_required`, a sample may rule them out."""
        if self._survey_integers():
            return
        sample = self._drop_missing(self.column.gather_every(1 + len(self.column) // 2000))
        sample = sample.drop_nulls()
        if len(sample) and ":" in sample[0] and sample.str.contains(DURATION_PATTERN).all():
            self._survey_durations()
        # A table is numeric only if half of its cells are, but a chunk's few numbers count too.
        min_count = 1 if self.options.is_provisional else 0.4 * len(sample)
        is_plain = sample.str.contains("^-?[0-9]+([.][0-9]+)?$").all()  # A far quicker pattern.
        if not is_required and not is_plain and mask_numbers(sample).sum() < min_count:
            self._record_text()
            return
        original = self._drop_missing(self.column)
        is_undecorated = original.str.contains("^-?[0-9.,]*[0-9]$").all()
        self.cells = original if is_undecorated else strip_number_symbols(original)
        self._count(value=original.count())
        self._survey_identifiers(original)
        self._survey_marks(original, self.cells)
        if not is_undecorated:
            self._count(percent=original.str.contains("%", literal=True).sum())
        if known is not None and known.range is not None:
            self._count_fits(self.cells, known.range, known.is_integer)

    def survey_levels(self) -> None:
        """Record the levels that decide whether "NA" and "-" are missing values."""
        cells = self.column.str.strip_chars()
        if not self.options.is_provisional and not cells.is_in(["NA", "-"]).any():
            return
        counts = cells.filter(cells.str.len_bytes() <= 13).alias("cell").value_counts()
        is_code = counts["cell"].str.contains("^[A-Z]{2}$") & (counts["cell"] != "NA")
        levels = counts["cell"].filter(is_code | counts["cell"].is_in(["+", "-", "NA"]))
        regions = counts["cell"].str.to_uppercase()
        self.syntax.short_levels = frozenset(
            [*levels, *regions.filter(regions.is_in(REGION_NAMES))]
        )
        self.syntax.counts["two-letter"] = int(counts["count"].filter(is_code).sum())
        self.syntax.counts["level"] = int((~cells.is_in(MISSING_MARKERS)).sum())

    def survey_examples(self) -> None:
        """Record the first distinct cells."""
        cells = self._drop_missing(self.column).drop_nulls()
        self.syntax.examples = frozenset(cells.unique().head(MAX_EXAMPLES))

    def locate_cell(self, index: int) -> Location:
        """Return the location of the cell at `index`."""
        position = {"row": index + 1} if self.lines is None else {"line": int(self.lines[index])}
        return {"column": self.column.name, "cell": str(self.column[index]).strip(), **position}

    def _count(self, **counts: Any) -> None:
        self.syntax.counts.update({key.replace("_", "-"): int(n) for key, n in counts.items()})

    def _drop_missing(self, cells: pl.Series) -> pl.Series:
        cells = cells.str.strip_chars()
        return cells.set(mask_missing(cells, self.options), None)

    def _survey_integers(self) -> bool:
        """Parse a column of undecorated integers, which needs no pattern matching."""
        column, head = self.column, self.column.head(20)
        if head.cast(pl.Int64, strict=False).null_count() > head.null_count():
            return False
        integers = column.cast(pl.Int64, strict=False)
        if integers.null_count() > column.null_count():
            return False
        self.cells = integers
        self._count(value=integers.count())
        self._survey_identifiers(column)
        return True

    def _survey_identifiers(self, cells: pl.Series) -> None:
        has_leading_zero = cells.str.starts_with("0") & (cells != "0")
        candidates = cells.filter(has_leading_zero | (cells.str.len_bytes() > MAX_INTEGER_DIGITS))
        self._count(long_digits=candidates.str.contains("^[0-9]+$").sum())
        if self.options.is_provisional or self.syntax.counts["long-digits"]:
            self._count(not_alphanumeric=(~cells.str.contains("^[0-9A-Z]+$")).sum())

    def _survey_durations(self) -> None:
        cells = self._drop_missing(self.column)
        seconds = convert_to_seconds(cells)
        is_not_clock = ~seconds.is_between(0, 86_400) | cells.str.contains("day", literal=True)
        self._count(
            duration=seconds.count(),
            past_hour=(seconds >= 3600).sum(),
            not_clock=is_not_clock.sum(),
        )

    def _record_text(self) -> None:
        """Record every cell as invalid. A whole table needs more only if it may hold durations."""
        if self.options.is_provisional or self.syntax.counts["duration"]:
            cells = self._drop_missing(self.column)
            self._count(value=cells.count())
            self._record_invalid_cells(cells, dict.fromkeys(".,", cells.is_not_null()))

    def _survey_marks(self, original: pl.Series, cells: pl.Series) -> None:
        is_infinite = cells.str.contains("(?i)^[-+]?inf(inity)?$")
        is_invalid = {
            mark: ~(cells.str.contains(pattern) | is_infinite)
            for mark, pattern in NUMBER_PATTERNS.items()
        }
        self._record_invalid_cells(original, is_invalid)
        if self.options.is_provisional or not (is_invalid["."].any() or is_invalid[","].any()):
            ambiguous = cells.str.contains(AMBIGUOUS_NUMBER_PATTERN).arg_true()
            if len(ambiguous):
                self.syntax.locations["ambiguous"] = self.locate_cell(ambiguous[0])

    def _record_invalid_cells(self, cells: pl.Series, is_invalid: dict[str, pl.Series]) -> None:
        for mark, mask in is_invalid.items():
            if len(indices := mask.arg_true()):
                self.syntax.counts[f"invalid{mark}"] = len(indices)
                self.syntax.locations[f"invalid{mark}"] = self.locate_cell(indices[0])
        if len(invalid := cells.filter(is_invalid["."] & is_invalid[","])):
            is_code = invalid.str.contains("^[A-Za-z0-9_/-]+$") & invalid.str.contains("[0-9]")
            self._count(invalid=len(invalid), invalid_code=is_code.sum())
            self.syntax.invalid_examples = frozenset(invalid.unique().head(MAX_EXAMPLES))

    def _count_fits(self, cells: pl.Series, bounds: tuple[float, float], is_integer: bool) -> None:
        """Count the cells that each possible reading puts within a model's training range."""
        low, high = bounds
        if "ambiguous" in self.syntax.locations:
            ambiguous = cells.filter(cells.str.contains(AMBIGUOUS_NUMBER_PATTERN))
            wide_low = min(low * _RANGE_MARGIN, low / _RANGE_MARGIN)
            wide_high = max(high * _RANGE_MARGIN, high / _RANGE_MARGIN)
            for mark in ".,":
                values = parse_numbers(ambiguous, mark)
                is_plausible = (values == values.round()) | (not is_integer)
                fits = values.is_between(wide_low, wide_high) & is_plausible
                self.syntax.counts[f"fit{mark}"] = int(fits.sum())
        if self.syntax.counts["percent"]:
            values = cells.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
            self._count(
                fit_percent=values.is_between(low, high).sum(),
                fit_fraction=(values / 100).is_between(low, high).sum(),
            )
