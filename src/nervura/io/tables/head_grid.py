"""Classification of the cells and rows at the top of a table, for header detection."""

import re
from itertools import pairwise

import numpy as np
import polars as pl

from nervura.features.dates import parse_dates
from nervura.io.tables.cells import mask_missing, mask_numbers
from nervura.io.tables.header_names import has_survey_labels, has_units
from nervura.io.tables.options import ReadOptions
from nervura.io.tables.records import Record
from nervura.io.tables.status_flags import EUROSTAT_HEADER_PATTERN, FLAGGED_VALUE_PATTERN
from nervura.io.tables.table import check_column_count

_MIN_SEQUENCE_LENGTH = 6


class HeadGrid:
    """The leading records as a rectangular grid, with masks of their cells, rows and columns.

    A row is dense if it fills at least 60% of the cells that a typical row fills. `sample_rows`
    are the dense rows far enough from the top to be data, and they decide the column masks.
    """

    def __init__(self, records: list[Record], options: ReadOptions) -> None:
        self.field_counts = np.array([len(record.cells) for record in records])
        width = int(self.field_counts.max())
        check_column_count(width)
        padded = [cell for _, row in records for cell in row + [""] * (width - len(row))]
        cells = pl.Series(padded, dtype=pl.String).str.strip_chars()

        self.cells = np.array(cells.to_list(), object).reshape(-1, width)
        self.is_filled = self.cells != ""
        cells = cells.str.replace(FLAGGED_VALUE_PATTERN, "${1}${2}").replace(":", "")
        is_present = ~mask_missing(cells, options).to_numpy().reshape(-1, width)
        self.is_number = mask_numbers(cells).to_numpy().reshape(-1, width) & is_present
        self.is_year = cells.str.contains("^(1[89]|2[01])[0-9]{2}$").to_numpy().reshape(-1, width)
        self.is_text = is_present & ~self.is_number

        filled_counts = self.is_filled.sum(axis=1)
        multi_cell_counts = filled_counts[filled_counts > 1]
        typical_count = np.median(multi_cell_counts) if len(multi_cell_counts) > 1 else 1
        self.is_blank_row = filled_counts == 0
        self.is_dense_row = filled_counts >= max(min(2, typical_count), 0.6 * typical_count)

        dense_rows = np.flatnonzero(self.is_dense_row)
        self.sample_rows = dense_rows[min(len(dense_rows) // 3 + (len(dense_rows) > 1), 30) :]
        number_counts = self.is_number[self.sample_rows].sum(axis=0)
        self.is_numeric_column = number_counts > self.is_text[self.sample_rows].sum(axis=0)
        self.is_year_column = self.is_year[self.sample_rows].sum(axis=0) > 0.2 * number_counts

    def has_column_labels(self, row: int) -> bool:
        """Return whether `row` has text or years above columns of other numbers."""
        texts = self.is_text[row] & self.is_numeric_column
        numbers = self.is_number[row] & self.is_numeric_column
        years = numbers & self.is_year[row] & ~self.is_year_column
        if re.match(EUROSTAT_HEADER_PATTERN, self.cells[row, 0]) or self._has_numeric_labels(row):
            return True
        if texts.any():
            return bool(texts.sum() + years.sum() >= (numbers & ~years).sum())
        if years.sum() >= 2 and (self.is_year[row] >= numbers).all():
            steps = np.diff(self.cells[row, numbers].astype(int))
            return bool((steps >= 0).all() or (steps <= 0).all())
        return self._is_range_header(row) or self._has_date_column_label(row)

    def has_distinct_labels(self, row: int) -> bool:
        """Return whether `row` has a different text above each of several numeric columns."""
        labels = self.cells[row, self.is_text[row] & self.is_numeric_column]
        return 1 < len(set(labels)) == self.is_numeric_column.sum()

    def has_group_labels(self, row: int) -> bool:
        """Return whether `row` has several cells above numeric columns, as merged cells give."""
        return bool((self.is_filled[row] & self.is_numeric_column).sum() > 1)

    def is_complete_row(self, row: int) -> bool:
        """Return whether `row` has a cell in every non-empty column, except possibly the first."""
        columns = np.flatnonzero(self.is_filled[self.sample_rows].any(axis=0))
        required_columns = columns[1:] if len(columns) > 2 else columns
        return bool(self.is_filled[row, required_columns].all())

    def is_units_row(self, row: int) -> bool:
        """Return whether over 40% of the cells of `row` are units such as "(cm)" or "%"."""
        return has_units(self.cells[row].tolist())

    def is_placeholder_row(self, row: int) -> bool:
        """Return whether `row` has a name, and one repeated text in its numeric columns."""
        texts = set(self.cells[row, self.is_text[row] & self.is_numeric_column])
        has_name = (self.is_filled[row] & ~self.is_numeric_column).any()
        return bool(has_name and len(texts) == 1 and not self.is_units_row(row))

    def is_subheader(self, row: int) -> bool:
        """Return whether `row`, which follows a header, labels its columns instead of filling them.

        It then has no number, lacks a cell that every other row has, and has either
        SurveyMonkey's labels or labels that no column of few levels repeats.
        """
        cells, below = self.cells[row], self.cells[row + 1 :][~self.is_blank_row[row + 1 :]]
        if len(below) < 2 or self.is_number[row].any():
            return False
        if not ((below != "").all(axis=0) & ~self.is_filled[row]).any():
            return False
        if has_survey_labels(cells.tolist()) and not has_survey_labels(below.ravel().tolist()):
            return True
        columns = np.flatnonzero(self.is_text[row])
        if has_survey_labels(cells.tolist()) and not self.is_filled[row - 1, columns].all():
            return True
        has_few_levels = [5 * len(set(below[:, column])) <= len(below) for column in columns]
        return sum(has_few_levels) > 1 and not (below[:, columns] == cells[columns]).any()

    def _has_numeric_labels(self, row: int) -> bool:
        """Return whether `row` labels columns with numbers, such as a spectrum's wavelengths."""
        if row >= self.sample_rows[0] or self.is_number[row].sum() < 2:
            return False
        labels = self.cells[row, self.is_text[row] & self.is_numeric_column]
        if len({label for label in labels if not re.search("[0-9]", label)}) > 1:
            return not self.is_text[self.sample_rows][:, self.is_numeric_column].any()
        rows = self.sample_rows[:5]
        return self._is_sequence(row) and not any(map(self._is_sequence, rows))

    def _is_sequence(self, row: int) -> bool:
        """Return whether the numbers of `row` rise or fall in steps too even to be chance."""
        if self.is_number[row].sum() < _MIN_SEQUENCE_LENGTH:
            return False
        try:
            values = [
                float(cell.replace(",", ".")) for cell in self.cells[row, self.is_number[row]]
            ]
        except ValueError:
            return False
        steps = [following - value for value, following in pairwise(values)]
        return all(abs(step - steps[0]) < abs(steps[0]) / 4 for step in steps)

    def _is_range_header(self, row: int) -> bool:
        """Return whether `row` is 0, 1, 2... above decimals: the default header of pandas."""
        cells = self.cells[row, self.is_filled[row]].tolist()
        is_range = len(cells) >= 3 and cells == [str(index) for index in range(len(cells))]
        return is_range and any("." in cell for cell in self.cells[self.sample_rows].ravel())

    def _has_date_column_label(self, row: int) -> bool:
        """Return whether `row` has text without digits above a column of dates."""
        return any(
            not re.search("[0-9]", self.cells[row, column]) and self._is_date_column(column)
            for column in np.flatnonzero(self.is_text[row])[:3]
            if row < self.sample_rows[0]
        )

    def _is_date_column(self, column: int) -> bool:
        cells = self.cells[self.sample_rows, column].tolist()
        has_digit = re.search("[0-9]", cells[-1]) is not None
        return has_digit and not parse_dates(pl.Series(cells)).values.has_nulls()
