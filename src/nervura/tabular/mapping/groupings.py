"""The groups of a table for each group count: their sizes, statistics and names."""

from dataclasses import dataclass

import numpy as np

from nervura.kernels.arrays import Bools, Floats, Ints
from nervura.tabular.mapping.aggregates import ColumnAggregate
from nervura.tabular.mapping.clustering import MapClustering, find_unit_groups, sample_indices
from nervura.tabular.mapping.keywords import KeywordIndex
from nervura.tabular.mapping.naming import make_correlation_function, name_groups
from nervura.tabular.mapping.profiles import ColumnProfile, profile_groups
from nervura.tabular.mapping.scoring import ScoredRows

MAX_ALTERNATIVE_ROWS = 10_000
"""The statistics of a group count that is not the selected one come from this many rows."""


@dataclass(frozen=True)
class GroupSample:
    """The rows that a grouping's statistics come from, and the sizes of its groups."""

    indices: Ints  # Into the scored rows.
    groups: Ints
    row_counts: Ints  # In the whole table.


@dataclass(frozen=True)
class Grouping:
    """One partition of the rows, with each group's name and profiles."""

    names: list[str]
    row_counts: Ints
    unit_groups: Ints  # Each unit's commonest group, for display.
    profiles: list[ColumnProfile]  # Their aggregates are indexed by group.
    stability: Floats | None  # None if the map was fitted on another table.


def sample_groups(
    scored: ScoredRows, is_sampled: Bools, row_counts: Ints, clustering: MapClustering | None
) -> dict[int, GroupSample]:
    """Return a sample for each group count. `row_counts` are those of the selected count."""
    is_sampled = is_sampled & (scored.groups >= 0)
    indices: Ints = np.flatnonzero(is_sampled)
    samples = {len(row_counts): GroupSample(indices, scored.groups[indices], row_counts)}
    if clustering:
        indices = sample_indices(is_sampled, MAX_ALTERNATIVE_ROWS)
        X = scored.X[indices]
        for count in clustering.clusterer.partitions_.keys() - samples.keys():
            groups = clustering.clusterer.predict(X, count)
            samples[count] = _extrapolate_sample(indices, groups, count, int(row_counts.sum()))
    return dict(sorted(samples.items()))


def _extrapolate_sample(indices: Ints, groups: Ints, count: int, row_count: int) -> GroupSample:
    # Rounding the cumulative counts preserves their total.
    cumulative = np.bincount(groups, minlength=count).cumsum() / max(1, len(groups))
    estimates = np.diff((cumulative * row_count).round().astype(int), prepend=0)
    return GroupSample(indices, groups, estimates)


def _reduce_sample(sample: GroupSample) -> GroupSample:
    """Return the sample that the grouping would have if its count were not the selected one."""
    positions = sample_indices(np.ones(len(sample.indices), bool), MAX_ALTERNATIVE_ROWS)
    indices, groups, sizes = sample.indices[positions], sample.groups[positions], sample.row_counts
    return _extrapolate_sample(indices, groups, len(sizes), int(sizes.sum()))


def build_groupings(
    scored: ScoredRows,
    samples: dict[int, GroupSample],
    aggregates: list[ColumnAggregate],
    keywords: KeywordIndex | None,
    clustering: MapClustering | None,
) -> dict[int, Grouping]:
    """Profile the groups of each count, and name them if `clustering` is given."""
    model, groupings = scored.model, {}
    correlate_columns = make_correlation_function(model.encoder, scored.X)
    for count, sample in samples.items():
        profiles = profile_groups(aggregates, sample.indices, sample.groups, sample.row_counts)
        # config.toml refers to groups by name, so names must not depend on the selected count.
        named, named_profiles = sample, profiles
        if clustering and len(sample.indices) > MAX_ALTERNATIVE_ROWS:
            named = _reduce_sample(sample)
            named_profiles = profile_groups(
                aggregates, named.indices, named.groups, named.row_counts
            )
        if clustering is None:
            names = model.group_names
        elif count == 1:
            names = ["All rows"]
        elif keywords:
            names = keywords.name_groups(named.indices, named.groups, count)
        else:
            names = name_groups(named_profiles, named.groups, count, correlate_columns)
        unit_groups, stability = model.unit_groups, None
        if clustering:
            stability = clustering.clusterer.stability_[count]
        if clustering and count != len(model.group_names):
            prototype_groups = clustering.clusterer.predict(model.som.prototypes_, count)
            units = scored.units[sample.indices]
            unit_groups = find_unit_groups(prototype_groups, units, sample.groups, count)
        groupings[count] = Grouping(names, sample.row_counts, unit_groups, profiles, stability)
    return groupings
