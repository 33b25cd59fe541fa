"""Group names, built from statements that distinguish a group and hold for most of its rows."""

import functools
import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nervura.features.columns import POOLED_LABEL
from nervura.features.table_encoder import TableEncoder
from nervura.kernels.arrays import Bools, Floats, Ints
from nervura.tabular.formatting import format_number
from nervura.tabular.mapping.aggregates import CategoryAggregate, NumberAggregate
from nervura.tabular.mapping.profiles import ColumnProfile

type CorrelationFunction = Callable[[str, str], float]
"""Returns the absolute correlation of two columns, given their names."""

_MIN_Z_SCORE = 0.35
"""The absolute z-score above which a median is called low or high."""
_MAX_CORRELATION = 0.85
"""Columns that correlate this strongly do not appear in the same name."""
_MIN_COVERAGE = 0.55
"""All phrases of a name hold together for this fraction of the group's rows."""
_MIN_IMPORTANCE = 0.05
"""A column with a smaller between-group fraction of its variance only names a group alone."""
_MIN_RANGE_ROWS = 50
"""A range is quoted only if each of its ends leaves out five rows, and so discloses none."""
_MAX_CANDIDATES = 60
_MAX_ROWS = 4000
_MAX_NAME_LENGTH = 70
_MAX_LABEL_LENGTH = 40


class _Descriptor(NamedTuple):
    """A candidate phrase for a group's name, such as "high rent"."""

    score: float
    profile: ColumnProfile
    text: str
    holds: Bools  # For each of the group's sampled rows.


def make_correlation_function(encoder: TableEncoder, X: Floats) -> CorrelationFunction:
    """Correlate columns on at most 2,000 rows of `X`. A category uses its modal level."""
    sample = np.ascontiguousarray(X[:: 1 + len(X) // 2000].T)
    features = {
        column.name: sample[span.start]
        for column, span in zip(encoder.columns_, encoder.spans, strict=True)
    }

    @functools.cache
    def correlate_columns(first_name: str, second_name: str) -> float:
        is_complete = ~np.isnan(features[first_name] + features[second_name])
        if is_complete.sum() < 3:
            return 0.0
        x, y = features[first_name][is_complete], features[second_name][is_complete]
        x, y = x - x.mean(), y - y.mean()
        return float(abs(x @ y) / max(1e-12, np.sqrt((x @ x) * (y @ y))))

    return correlate_columns


def name_groups(
    profiles: list[ColumnProfile], groups: Ints, count: int, correlate_columns: CorrelationFunction
) -> list[str]:
    """Name each group by two phrases. Equal names get a third phrase, or else ranges of values.

    `groups` has the group of each row of the profiles' aggregates.
    """
    rows = np.arange(len(groups))
    if len(rows) > _MAX_ROWS:
        rows = np.random.default_rng(0).choice(len(rows), _MAX_ROWS, replace=False)
    features = [profile for profile in profiles if profile.aggregate.is_feature]
    features.sort(key=lambda profile: -round(profile.importance, 9))
    columns = [
        _describe_column(profile, rows, groups[rows]) for profile in features[:_MAX_CANDIDATES]
    ]
    selections = [
        _select_descriptors([column[group] for column in columns], correlate_columns)
        for group in range(count)
    ]
    names = [_join_phrases([d.text for d in selection[:2]]) for selection in selections]
    longer_names = [_join_phrases([d.text for d in selection]) for selection in selections]
    names = _replace_duplicates(names, longer_names.__getitem__)
    names = _replace_duplicates(
        names,
        lambda group: _join_phrases(
            [_describe_range(d, rows[groups[rows] == group]) for d in selections[group][:2]]
        ),
    )
    return number_duplicates([name[:1].upper() + name[1:] for name in names])


def number_duplicates(names: list[str]) -> list[str]:
    """Append the group's number to each name that is not unique. An empty one is "Group N"."""
    return [
        f"Group {number}" if not name else f"{name} ({number})" if names.count(name) > 1 else name
        for number, name in enumerate(names, start=1)
    ]


def _replace_duplicates(names: list[str], get_alternative: Callable[[int], str]) -> list[str]:
    return [
        get_alternative(group) if names.count(name) > 1 else name
        for group, name in enumerate(names)
    ]


def _join_phrases(phrases: list[str]) -> str:
    """Join the first phrase and as many further ones as fit in `_MAX_NAME_LENGTH`."""
    while len(phrases) > 1 and len(", ".join(phrases)) > _MAX_NAME_LENGTH:
        phrases = phrases[:-1]
    return ", ".join(phrases)


def _shorten_label(label: str) -> str:
    return label if len(label) <= _MAX_LABEL_LENGTH else label[: _MAX_LABEL_LENGTH - 1] + "…"


def _select_descriptors(
    descriptors: list[_Descriptor | None], correlate_columns: CorrelationFunction
) -> list[_Descriptor]:
    """Select up to three descriptors greedily, discounting those correlated with earlier ones."""
    candidates, selected = list(filter(None, descriptors)), list[_Descriptor]()
    while candidates and len(selected) < 3:
        # Rounding errors must not break ties.
        best = max(candidates, key=lambda candidate: round(candidate.score, 9))
        selected.append(best)
        remaining = []
        for candidate in candidates:
            holds = candidate.holds & best.holds
            if candidate is best or holds.mean() < _MIN_COVERAGE:
                continue
            correlation = correlate_columns(
                *(d.profile.aggregate.column.name for d in (best, candidate))
            )
            if correlation < _MAX_CORRELATION and candidate.profile.importance >= _MIN_IMPORTANCE:
                score = candidate.score * (1 - correlation**2 / 2)
                remaining.append(candidate._replace(score=score, holds=holds))
        candidates = remaining
    return selected


def _describe_column(profile: ColumnProfile, rows: Ints, groups: Ints) -> list[_Descriptor | None]:
    """Return the column's descriptor for each group, or None where no statement holds."""
    aggregate, all_groups = profile.aggregate, range(len(profile.deviations))
    if isinstance(aggregate, CategoryAggregate):
        levels = aggregate.levels[rows]
        return [
            _describe_level(profile, aggregate, group, levels[groups == group])
            for group in all_groups
        ]
    values = aggregate.values.gather(rows)
    ranks = (values.rank("average").to_numpy() - 0.5) / max(1, values.count())
    return [_describe_median(profile, group, ranks[groups == group]) for group in all_groups]


def _describe_level(
    profile: ColumnProfile, aggregate: CategoryAggregate, group: int, levels: Ints
) -> _Descriptor | None:
    level, deviation = np.asarray(profile.modal_levels)[group], profile.deviations[group]
    holds = levels == level
    if not len(holds) or holds.mean() <= 0.5 or deviation <= 0:
        return None
    if aggregate.column.labels[level] == POOLED_LABEL:  # The rows do not share a value.
        return None
    name, label = map(_shorten_label, (aggregate.column.name, aggregate.column.labels[level]))
    qualifier = "mostly " if profile.typical_values[group] < 0.95 else ""
    score = profile.importance * holds.mean() * (0.5 + 2 * deviation)
    return _Descriptor(score, profile, f"{name}: {qualifier}{label}", holds)


def _describe_median(profile: ColumnProfile, group: int, ranks: Floats) -> _Descriptor | None:
    """Describe a group by its `ranks` from 0 to 1: low and high are the halves of the table."""
    z_score, others = profile.deviations[group], np.delete(profile.deviations, group)
    others = others[~np.isnan(others)]
    if not len(ranks) or np.isnan(z_score):
        return None
    # The distance of this median outside the range of the other groups' medians.
    margin = max(0.0, z_score - others.max(), others.min() - z_score) if len(others) else 0.0
    masks = {"low": ranks < 0.5, "high": ranks > 0.5, "middling": np.abs(ranks - 0.5) <= 0.25}
    adjective, suffix = max(["low", "high"], key=lambda side: masks[side].sum()), ""
    if margin > 0.1 and (adjective == "high") == (z_score > others.max()):
        suffix = "est" if len(others) > 1 else ""
    elif abs(z_score) <= _MIN_Z_SCORE and masks["middling"].sum() >= masks[adjective].sum():
        adjective = "middling"
    if (coverage := masks[adjective].mean()) <= 0.5:
        return None
    # The score rewards both the column's overall importance and this group's distance.
    distance = min(2.0, abs(z_score)) / 2 + min(1.5, margin)
    score = coverage * (
        profile.importance**2 * 0.6 + np.sqrt(max(0, profile.importance)) * distance
    )
    score /= 1 + (np.abs(others - z_score) < 0.05).sum()  # A shared median identifies no group.
    name = _shorten_label(profile.aggregate.column.name)
    name = f"in {name}" if re.fullmatch("[12][0-9]{3}", name) else name
    return _Descriptor(float(score), profile, f"{adjective}{suffix} {name}", masks[adjective])


def _describe_range(descriptor: _Descriptor, rows: Ints) -> str:
    """Return a numeric column's range in the middle 80% of `rows`, or else the usual phrase."""
    aggregate = descriptor.profile.aggregate
    if not isinstance(aggregate, NumberAggregate) or aggregate.column.levels:
        return descriptor.text
    values = aggregate.values.gather(rows).drop_nulls().to_numpy()
    if len(values) < max(_MIN_RANGE_ROWS, 0.9 * len(rows)):
        return descriptor.text
    ends = dict.fromkeys(map(format_number, np.quantile(values, [0.1, 0.9], method="nearest")))
    return f"{_shorten_label(aggregate.column.name)} {' to '.join(ends)}"
