"""The choice of the cluster count, and the verdict on it, both against null models."""

import itertools
import math
from collections.abc import Callable
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from nervura.kernels.arrays import Floats
from nervura.maps.clustering.candidates import MIXTURE_SAMPLE_SIZE, Candidate, CandidateSearch
from nervura.maps.clustering.exact_mixture import find_exact_mixture
from nervura.maps.clustering.null_model import NullModel

type Separation = Literal["distinct", "overlapping", "none"]

MAX_CLUSTERS = 30
_MIN_MEAN_SIZE = 5
"""The selected count leaves at least this many points per cluster."""
_COST_PER_CLUSTER = 0.002
"""Among counts of similar merit, this cost in silhouette selects the smallest."""
_NULL_DRAW_COUNT = 3
_DISTINCT_MARGIN, _OVERLAPPING_MARGIN = 0.1, 0.01
"""The minimum excess of the silhouette over the null model's, for each verdict."""
_MIN_LIKELIHOOD_MARGIN = 0.05
"""The excess of a mixture's gain in log-likelihood per point that also means "overlapping"."""
_DISTINCT_CONFIDENCE = 0.98
"""Such a mixture is "distinct" if each component has this mean posterior."""
_MIN_BOUNDARY_SPACING = 1.4
"""Boundaries where the points are this much farther apart than elsewhere lie between modes."""


class Selection(NamedTuple):
    """A partition, and whether it exceeds what one unimodal cloud produces."""

    candidate: Candidate
    separation: Separation


class ClusterSelector:
    """Selects a partition of the rows `X`. `embed` converts such rows to points."""

    def __init__(
        self,
        X: Floats,
        search: CandidateSearch,
        embed: Callable[[Floats], Floats],
        rng: np.random.Generator,
    ) -> None:
        self.search = search
        self._null_model = NullModel(X[:MIXTURE_SAMPLE_SIZE], rng)
        self._embed, self._rng = embed, rng
        point_count = len(self.search.mixture_points)
        self._sampling_error = 0.6 / math.sqrt(point_count)  # Of a difference of silhouettes.
        self._max_count = max(2, min(MAX_CLUSTERS, point_count // _MIN_MEAN_SIZE))

    def select(self, count: int | None, split_continuum: bool) -> Selection:
        """Return the partition into `count` parts or, if it is None, into the best count."""
        counts = range(2, min(self._max_count, len(self.search.compact_labels)) + 1)
        if count is not None or not counts:
            return self._judge_partition(count or 1)
        margins = {
            count: self.search.measure_silhouette(count)
            - self._independent_search.measure_silhouette(count)
            for count in counts
        }
        # Small clusters are tight by chance, so each costs more in a small sample.
        cost = _COST_PER_CLUSTER + self._sampling_error**2
        count = max(
            margins,
            key=lambda count: margins[count] - cost * count - self._penalize_outliers(count),
        )
        selection = self._judge_partition(self._select_count(count))
        if selection.separation != "none":
            return selection
        if split_continuum and self._has_dependent_columns(count):
            # A converged mixture would split the core of a continuum from its tails.
            slices = self.search.fit_mixture(self.search.compact_labels[count], max_epochs=1)
            return Selection(slices, "none")
        return self._judge_partition(1)

    def select_partition(self, count: int) -> Candidate:
        """Return the best partition into `count` parts."""
        if self._exact_mixture and self._exact_mixture.cluster_count == count:
            return self._exact_mixture
        candidate = self.search.select_partition(count, trusts_valleys=True)
        if candidate.graph_index is None or self._trusts_valleys:
            return candidate
        return self.search.select_partition(count, trusts_valleys=False)

    @cached_property
    def _exact_mixture(self) -> Candidate | None:
        search = self.search
        return find_exact_mixture(search, self._max_count) if search.is_low_dimensional else None

    @cached_property
    def _independent_search(self) -> CandidateSearch:
        points = self._embed(self._null_model.draw_independent())
        return CandidateSearch(points, self._max_count, self._rng)

    @cached_property
    def _trusts_valleys(self) -> bool:
        """Whether valleys are evidence. Flags and counts produce them in the null model too."""
        return self._independent_search.valley_count == 1

    @cached_property
    def _valley_count(self) -> int:
        count = min(self.search.valley_count, self._max_count)
        return count if count > 1 and self._trusts_valleys else 1

    def _has_dependent_columns(self, count: int) -> bool:
        """Return whether `count` slices have a better silhouette than independent columns give.

        The count was selected to maximize the margin over one draw, so new draws must confirm it.
        """
        limit = self.search.measure_silhouette(count) - _OVERLAPPING_MARGIN - self._sampling_error
        new_searches = (
            CandidateSearch(self._embed(self._null_model.draw_independent()), count + 1, self._rng)
            for _ in range(_NULL_DRAW_COUNT)
        )
        searches = itertools.chain([self._independent_search], new_searches)
        return all(search.measure_silhouette(count) < limit for search in searches)

    def _penalize_outliers(self, count: int) -> float:
        """Return a penalty if k-means gives outliers a cluster, which raises the silhouette."""
        return _DISTINCT_MARGIN * bool(np.bincount(self.search.compact_labels[count]).min() < 3)

    def _select_count(self, compact_count: int) -> int:
        """Return `compact_count`, which the silhouette selects, unless the shapes contradict it."""
        search, valley_count = self.search, self._valley_count
        if not search.is_low_dimensional:
            # Many dimensions hide most valleys, so a few do not contradict more clusters.
            if valley_count > compact_count or (
                valley_count > 1 and self._crosses_valleys(compact_count)
            ):
                return valley_count
            return compact_count
        exact = self._exact_mixture
        if exact and (valley_count == 1 or self._refines_valleys(exact)):
            return exact.cluster_count
        if valley_count == 1:
            return compact_count
        gain = search.measure_silhouette(compact_count) - search.measure_silhouette(valley_count)
        has_modes = self._refines_valleys(search.fit_mixtures(compact_count)[0])
        return compact_count if has_modes and gain > self._sampling_error else valley_count

    def _crosses_valleys(self, count: int) -> bool:
        """Return whether over a tenth of the points are across a valley from their cluster."""
        labels = self.search.fit_mixtures(count)[0].labels
        pairs = np.zeros((count, self._valley_count))
        np.add.at(pairs, (labels, self.search.find_connected_labels(self._valley_count)), 1)
        return bool(pairs.max(axis=1).sum() < 0.9 * len(labels))

    def _refines_valleys(self, candidate: Candidate) -> bool:
        """Return whether `candidate` has more parts than the valleys, with sparse boundaries."""
        return (
            candidate.cluster_count > self._valley_count
            and self.search.measure_boundary_spacing(candidate.labels) > _MIN_BOUNDARY_SPACING
        )

    def _judge_partition(self, count: int) -> Selection:
        """Compare the partition into `count` parts with those of one correlated cloud."""
        candidate = self.select_partition(count)
        if count == 1:
            return Selection(candidate, "none")
        if count <= self._valley_count and self.search.is_low_dimensional:
            return Selection(candidate, "distinct")
        nulls = [
            CandidateSearch(self._embed(self._null_model.draw_correlated()), count + 1, self._rng)
            for _ in range(_NULL_DRAW_COUNT)
        ]
        silhouettes = [null.measure_silhouette(count) for null in nulls]
        margin = self._measure_excess(self.search.measure_silhouette(count), silhouettes)
        if margin > _DISTINCT_MARGIN:
            return Selection(candidate, "distinct")
        has_valleys = self._valley_count > 1 and all(null.valley_count == 1 for null in nulls)
        if has_valleys and count <= self._valley_count:
            return Selection(candidate, "distinct")
        separation = self._judge_likelihood(count, nulls)
        if separation == "none" and (margin > _OVERLAPPING_MARGIN or has_valleys):
            separation = "overlapping"
        return Selection(candidate, separation)

    def _judge_likelihood(self, count: int, nulls: list[CandidateSearch]) -> Separation:
        """Judge a mixture by its gain over one Gaussian. The silhouette misses elongated ones."""
        if not (self.search.is_low_dimensional and self.search.graphs):
            return "none"
        best = max(self.search.fit_mixtures(count), key=lambda fit: fit.log_likelihood)
        gain = best.log_likelihood - self.search.fit_mixtures(1)[0].log_likelihood
        margin = self._measure_excess(gain, [null.measure_mixture_gain(count) for null in nulls])
        if margin <= _MIN_LIKELIHOOD_MARGIN:
            return "none"
        is_certain = best.mixture and best.mixture.min_confidence > _DISTINCT_CONFIDENCE
        return "distinct" if is_certain else "overlapping"

    def _measure_excess(self, value: float, null_values: list[float]) -> float:
        """Return how far `value` exceeds `null_values`, less their variation."""
        return value - max(null_values) - float(np.ptp(null_values)) - self._sampling_error
