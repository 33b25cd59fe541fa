"""Keywords of a free-text column, by row, unit and group."""

import copy
from collections.abc import Iterable
from dataclasses import replace
from typing import Self

import numpy as np
import polars as pl
from scipy import sparse

from nervura.features.columns import NumberColumn, TextColumn
from nervura.features.text import find_top_terms
from nervura.kernels.arrays import Bools, Ints
from nervura.tabular.mapping.aggregates import KeywordAggregate
from nervura.tabular.mapping.naming import number_duplicates
from nervura.tabular.mapping.scoring import ScoredRows

_MAX_KEYWORD_COLUMNS = 40


class KeywordIndex:
    """The TF-IDF matrix of a text column, and the unit of each of its rows."""

    def __init__(self, column: TextColumn, texts: pl.Series, units: Ints) -> None:
        self._terms = column.encoder.terms_
        self._tfidf = column.compute_tfidf(texts)
        self._units = units

    def find_group_keywords(
        self, indices: Ints, groups: Ints, group_count: int, keyword_count: int
    ) -> list[list[str]]:
        """Return the terms whose mean weight in each group most exceeds their overall mean.

        The rows at `indices` are in `groups`.
        """
        weights = 1 / np.bincount(groups)[groups]
        membership = sparse.csr_array((weights, (groups, indices)), (group_count, len(self._units)))
        means = sparse.csr_array(membership @ self._tfidf)
        if group_count > 1:
            means.data -= np.ravel(self._tfidf.mean(axis=0))[means.indices]
        return find_top_terms(means, self._terms, keyword_count)

    def find_block_keywords(self, unit_blocks: Ints, keyword_count: int) -> list[list[str]]:
        """Return the keywords of each block of units, given each unit's block."""
        indices = np.flatnonzero(self._units >= 0)
        blocks = unit_blocks[self._units[indices]]
        return self.find_group_keywords(indices, blocks, unit_blocks.max() + 1, keyword_count)

    def redact(self, is_suppressed: Bools, min_text_count: int) -> Self:
        """Return a copy without the suppressed units' rows, and the terms of too few texts."""
        redacted = copy.copy(self)
        redacted._units = np.where(is_suppressed[self._units], -1, self._units)
        redacted._tfidf = tfidf = self._tfidf.copy()
        tfidf.data[np.bincount(tfidf.indices)[tfidf.indices] < min_text_count] = 0
        return redacted

    def find_row_keywords(self, row_indices: Ints, keyword_count: int) -> list[list[str]]:
        """Return the terms with the highest weights in each row."""
        return find_top_terms(self._tfidf[row_indices], self._terms, keyword_count)

    def name_groups(self, indices: Ints, groups: Ints, group_count: int) -> list[str]:
        """Name each group by three keywords. Duplicate names get the group's number."""
        keywords = self.find_group_keywords(indices, groups, group_count, 3)
        return number_duplicates([", ".join(terms).capitalize() for terms in keywords])

    def aggregate_keywords(self, keywords: Iterable[str], hits: Ints) -> list[KeywordAggregate]:
        """Aggregate an indicator column for each of the first distinct `keywords`."""
        terms = list(dict.fromkeys(keywords))[:_MAX_KEYWORD_COLUMNS]
        return [self._aggregate_term(term, hits) for term in terms]

    def _aggregate_term(self, term: str, hits: Ints) -> KeywordAggregate:
        """Aggregate one term. If the texts are a sample, the sums are scaled up to `hits`."""
        indicator = 100.0 * (self._tfidf[:, [self._terms.index(term)]].toarray().ravel() > 0)
        name = f"“{term}”, % of texts"
        values = pl.Series(name, np.where(self._units >= 0, indicator, np.nan), nan_to_null=True)
        column = NumberColumn(name, float(indicator.mean()), float(indicator.std() or 1), 0.0)
        units = np.maximum(self._units, 0)
        aggregate = KeywordAggregate.from_values(column, values, units, len(hits))
        factors = hits / np.maximum(1, aggregate.counts)
        scaled = {field: totals * factors for field, totals in aggregate.additive_fields.items()}
        return replace(aggregate, **scaled)


def build_keyword_index(scored: ScoredRows, units: Ints) -> KeywordIndex | None:
    """Index the model's first text column by `units`. Return None if it has no text column."""
    for column in scored.model.encoder.columns_:
        if isinstance(column, TextColumn):
            return KeywordIndex(column, scored.columns[column.name], units)
    return None
