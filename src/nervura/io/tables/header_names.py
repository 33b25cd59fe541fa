"""Column names from a header of one or more lines."""

import re
from collections import Counter
from collections.abc import Iterable

from nervura.features.column_names import normalize_name

_UNIT = re.compile(
    r"[(\[].*[)\]]|\W+|.*[°%$€£²³].*|(?:[kmcµn]?[gmlL]|s|ms|min|h|K|[km]?[VAW]|[hk]?Pa|ppm|Hz)(?:/\w+)?"
)
_ORANGE_TYPES = {"continuous", "discrete", "string", "time", "basket", "c", "d", "s", "t"}
_ORANGE_ROLE = re.compile(r"(?:(?:class|meta|ignore|weight|[cmiw]|\S+=\S*)(?: +|$))*")
_SURVEY_LABELS = {"Response", "Open-Ended Response"}


def has_units(cells: list[str]) -> bool:
    """Return whether over 40% of the non-empty `cells` are units such as "(cm)" or "%"."""
    filled = list(filter(None, cells))
    return sum(_UNIT.fullmatch(cell) is not None for cell in filled) > 0.4 * len(filled)


def count_annotation_rows(rows: list[list[str]]) -> int:
    """Count the leading `rows`, which follow the names, that Orange or Qualtrics adds to them."""
    if len(rows) < 2:
        return 0
    types = [cell for cell in rows[0] if " " not in cell]  # Levels are separated by spaces.
    is_orange = (
        any(types)
        and set(types) <= {"", *_ORANGE_TYPES}
        and all(map(_ORANGE_ROLE.fullmatch, rows[1]))
        and not any(rows[0] == row or rows[1] == row for row in rows[2:] if any(row))
        and (any(len(cell) > 1 for cell in types) or "" in rows[1])
    )
    return 2 * (is_orange or any(cell.startswith('{"ImportId"') for cell in rows[1]))


def has_survey_labels(cells: list[str]) -> bool:
    """Return whether `cells` has the labels that SurveyMonkey puts below each question."""
    return not _SURVEY_LABELS.isdisjoint(cells)


def join_header_rows(
    rows: list[list[str]], merged_columns: list[list[range]], is_numeric: list[bool]
) -> list[str]:
    """Name each column by all of its header cells. `merged_columns` has each row's merged spans.

    Outside groups, units and the lines below them are added only to names that would repeat.

    >>> rows = [["", "Yes", "", "No", ""], ["Site", "n", "%", "n", "%"]]
    >>> join_header_rows(rows, [[], []], [False, True, True, True, True])
    ['Site', 'Yes n', 'Yes %', 'No n', 'No %']
    """
    rows = [[" ".join(cell.split()) for cell in row] for row in rows]
    if len(rows) > 1 and has_survey_labels(rows[-1]):
        _fill_groups(rows)
        return _join_cells([*rows[:-1], [cell * (cell not in _SURVEY_LABELS) for cell in rows[-1]]])
    if any(merged_columns[:-1]):
        for row, spans in zip(rows, merged_columns, strict=True):
            for span in spans:
                for index in span[: max(0, len(row) - span.start)]:
                    row[index] = row[span.start]
        return _join_cells(rows)
    if len(rows) > 1 and _has_groups(rows, is_numeric):
        _fill_groups(rows)
        return _join_cells(rows)
    units_index = next((i for i, row in enumerate(rows) if i and has_units(row)), len(rows))
    names = [
        name or next(filter(None, cells), "")
        for name, *cells in zip(_join_cells(rows[:units_index]), *rows, strict=True)
    ]
    counts = Counter(names)
    pairs = zip(names, _join_cells(rows), strict=True)
    return [name if counts[name] == 1 else full_name for name, full_name in pairs]


def match_known_names(
    names: list[str], rows: list[list[str]], known_names: Iterable[str]
) -> list[str]:
    """Shorten each of `names` to one of its header cells, if a model or an option uses that.

    A model then applies to a table that has gained a line of group labels or units.
    """
    cells = [[" ".join(cell.split()) for cell in column] for column in zip(*rows, strict=True)]
    counts = Counter(key for column in cells for key in set(map(normalize_name, column)))
    known = set(map(normalize_name, known_names))
    unmatched = {key for key in known - set(map(normalize_name, names)) if counts[key] == 1}
    return [
        name
        if normalize_name(name) in known
        else next((cell for cell in column if normalize_name(cell) in unmatched), name)
        for name, column in zip(names, cells, strict=True)
    ]


def _join_cells(rows: list[list[str]]) -> list[str]:
    """Join each column's distinct cells. A cell that is merged downwards occurs repeatedly."""
    return [" ".join(filter(None, dict.fromkeys(cells))) for cells in zip(*rows, strict=True)]


def _has_groups(rows: list[list[str]], is_numeric: list[bool]) -> bool:
    """Return whether labels in the last row repeat, and lack a group label above some numbers.

    Above other columns, a repeated label may be a footnote mark.
    """
    counts = Counter(filter(None, rows[-1]))
    return any(
        counts[cells[-1]] > 1 and not cells[0] and (has_numbers or len(cells[-1]) > 2)
        for has_numbers, *cells in zip(is_numeric, *rows, strict=True)
    )


def _fill_groups(rows: list[list[str]]) -> None:
    """Copy each group's label to its other columns. Text stores a merged cell in its first."""
    for index in range(1, len(rows[0])):
        for depth, row in enumerate(rows[:-1]):
            if row[index] or not rows[-1][index]:
                break  # A new group ends the groups below it too.
            if any(lower[index - 1] for lower in rows[depth + 1 :]):
                row[index] = row[index - 1]
