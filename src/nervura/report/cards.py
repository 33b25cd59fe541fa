"""The template data of the explorer's group cards."""

import re
from typing import Any

import numpy as np

from nervura.colors import get_group_colors
from nervura.report.listing import RowListing
from nervura.tabular.formatting import format_number, format_percentage
from nervura.tabular.mapping.aggregates import KeywordAggregate, NumberAggregate
from nervura.tabular.mapping.analysis import MapAnalysis
from nervura.tabular.mapping.disclosure import MIN_DISCLOSED_ROWS
from nervura.tabular.mapping.profiles import ColumnProfile

COLUMNS_PER_CARD = 5

type Card = dict[str, Any]


def build_group_cards(analysis: MapAnalysis, listing: RowListing | None) -> dict[int, list[Card]]:
    """Return each group's name, size, stability, exemplars and top columns, by group count."""
    overall_values = _compute_overall_values(analysis)
    cards: dict[int, list[Card]] = {count: [] for count in analysis.groupings}
    for count, grouping in analysis.groupings.items():
        sizes, colors = grouping.row_counts, get_group_colors(count)
        for group, name in enumerate(grouping.names):
            exemplars = {}
            if listing:
                exemplars = {
                    int(row): listing.names[row] for row in listing.exemplars[count][group]
                }
            is_disclosed = listing is not None or sizes[group] >= MIN_DISCLOSED_ROWS
            profiles = _select_profiles(grouping.profiles, group, name) if is_disclosed else []
            drift, stability = analysis.drift, grouping.stability
            cards[count].append(
                {
                    "name": name,
                    "color": colors[group],
                    "size": int(sizes[group]),
                    "fraction": sizes[group] / max(1, sizes.sum()),
                    "training_fraction": drift.training_fractions[group] if drift else None,
                    "stability": None if stability is None else stability[group],
                    "exemplars": exemplars,
                    "comparisons": [
                        _compare_with_table(profile, group, overall_values) for profile in profiles
                    ],
                }
            )
    return cards


def _compute_overall_values(analysis: MapAnalysis) -> dict[str, Any]:
    """Return the median of each numeric column, or the mean of a keyword, over the sample."""
    is_sampled, overall_values = analysis.sample_units >= 0, {}
    for aggregate in analysis.aggregates:
        if isinstance(aggregate, NumberAggregate):
            values = aggregate.values.filter(is_sampled)
            is_keyword = isinstance(aggregate, KeywordAggregate)
            overall_values[aggregate.column.name] = values.mean() if is_keyword else values.median()
    return overall_values


def _select_profiles(profiles: list[ColumnProfile], group: int, name: str) -> list[ColumnProfile]:
    """Select the columns in the group's `name`, then those in which it deviates most."""

    def score_profile(profile: ColumnProfile) -> float:
        deviation = profile.deviations[group]
        if isinstance(profile.aggregate, KeywordAggregate):
            return float(deviation)
        distance = abs(deviation) * (1 if profile.modal_levels is None else 3)
        column_name = re.escape(profile.aggregate.column.name)
        is_in_name = bool(re.search(rf"(?i)(?<!\w){column_name}(?:$|[,:]| \([0-9]+\)$)", name))
        return float(100 * is_in_name + (0.5 + min(2, distance)) * profile.importance)

    filled = [profile for profile in profiles if profile.filled_fractions[group] >= 0.3]
    return sorted(filled, key=score_profile, reverse=True)[:COLUMNS_PER_CARD]


def _compare_with_table(
    profile: ColumnProfile, group: int, overall_values: dict[str, Any]
) -> dict[str, Any]:
    """Return a column's typical value in `group` and in the whole table, and a bar's length."""
    aggregate, label = profile.aggregate, profile.aggregate.column.name
    value, deviation = profile.typical_values[group], profile.deviations[group]
    level = 0 if profile.modal_levels is None else int(profile.modal_levels[group])
    if isinstance(aggregate, NumberAggregate):
        overall = overall_values[label]
        difference = (deviation - aggregate.column.scale_values(np.array(overall))) / 2
        group_text, overall_text = format_number(value), format_number(overall)
    else:
        label += f": {aggregate.column.labels[level]}"
        difference = deviation
        group_text, overall_text = format_percentage(value), format_percentage(value - deviation)
    return {
        "label": label,
        "column_name": aggregate.column.name,
        "level": level,
        "group_value": group_text,
        "overall_value": overall_text,
        "difference": float(np.clip(difference, -1, 1)),
    }
