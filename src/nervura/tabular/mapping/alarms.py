"""The outlier detector of a table, and the option `unusual`, which overrides its threshold."""

import re
from collections.abc import Iterable
from fractions import Fraction
from typing import Any

import numpy as np

from nervura.features.columns import CategoryColumn, NumberColumn
from nervura.features.table_encoder import TableEncoder
from nervura.kernels.arrays import Floats
from nervura.maps.outliers import MIN_THRESHOLD, SOMOutlierDetector
from nervura.training.constraints import Satisfies

_PATTERN = re.compile(r"\s*(?:([0-9]{1,15})|([0-9]{0,3}[.,]?[0-9]{1,15})\s*%)\s*")


def _parse_unusual(unusual: Any) -> int | Fraction | None:
    """Return a count as an int, a percentage as a Fraction of 1, and None for any other value."""
    if not (match := _PATTERN.fullmatch(str(unusual))):
        return None
    if match[1]:
        return int(match[1])
    fraction = Fraction(match[2].replace(",", ".")) / 100
    return fraction if fraction < 1 else None


UNUSUAL = Satisfies(
    lambda value: _parse_unusual(value) is not None,
    'a number of rows such as 20, or a percentage below 100 such as "1%"',
)


def count_requested_alarms(unusual: int | str | None, row_count: int) -> int | None:
    """Return how many of `row_count` rows to flag, or None to keep the detector's threshold.

    >>> [count_requested_alarms(unusual, 450) for unusual in (None, 0, "20", "2%", "0.01%")]
    [None, 0, 20, 9, 1]
    """
    requested = _parse_unusual(unusual)
    if isinstance(requested, Fraction):
        return max(1, round(requested * row_count)) if requested else 0
    return requested


def make_detector(
    encoder: TableEncoder, som_parameters: dict[str, Any], seed: int | None, is_clean: bool
) -> SOMOutlierDetector:
    """Return an unfitted detector for the features of `encoder`."""
    columns: list[dict[str, Any]] = []
    for column in encoder.columns_:
        weight = encoder.schema_[column.name].weight
        if isinstance(column, NumberColumn):
            log_scale = column.standard_deviation / weight if column.linear_width else 0.0
            columns.append({"weight": weight, "log_scale": log_scale})
        else:
            kind = "category" if isinstance(column, CategoryColumn) else "vector"
            columns.append({"weight": weight, "type": kind, "width": column.feature_count})
    contamination = 0 if is_clean else "auto"
    return SOMOutlierDetector(
        **som_parameters, random_state=seed, columns=columns, contamination=contamination
    )


def set_alarm_count(
    detector: SOMOutlierDetector, score_chunks: Iterable[Floats], alarm_count: int
) -> None:
    """Set the threshold that `alarm_count` of the scores exceed, or fewer if scores tie at it.

    A count of 0 only raises the threshold, so that it stays calibrated for new rows.
    """
    highest: Floats = np.empty(0)
    for scores in score_chunks:
        highest = select_highest_scores(np.concatenate([highest, scores]), alarm_count + 1)
    threshold = highest.min() if len(highest) > alarm_count else 0.0
    detector.offset_ = -float(max(threshold, MIN_THRESHOLD if alarm_count else -detector.offset_))


def select_highest_scores(scores: Floats, count: int) -> Floats:
    """Return the `count` highest of `scores` that are not NaN, in any order."""
    scores = scores[~np.isnan(scores)]
    return np.partition(scores, -count)[-count:] if len(scores) > count else scores
