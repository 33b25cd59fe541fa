"""Backoff bigram models, estimated from token sequences or from published English counts."""

from collections.abc import Iterable, Mapping, Sequence
from importlib import resources
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from scipy import sparse

from nervura.errors import import_extra
from nervura.kernels.arrays import Floats

_KNESER_NEY_DISCOUNT = 0.75
_PAUSE_PROBABILITY = 0.08
"""The published counts have no sentence boundaries, so the pause token gets this probability."""
_UNLISTED_COUNT_PER_BIGRAM = 1.0
"""The published bigrams stop at a minimum count. A word is assumed to have this many times that
count in unlisted successors, for each listed one."""


class BigramModel(NamedTuple):
    """P(w | v) = ``discounted[v, w] + backoff_weights[v] * unigrams[w]``. Token 0 is the pause."""

    discounted: sparse.csr_array
    backoff_weights: Floats
    unigrams: Floats


def make_uniform_model(token_count: int) -> BigramModel:
    """Return the model in which all tokens are equally probable in every context."""
    no_bigrams = sparse.csr_array((token_count, token_count))
    return BigramModel(no_bigrams, np.ones(token_count), np.full(token_count, 1 / token_count))


def adapt_model(
    base: BigramModel, token_indices: Mapping[str, int], sequences: Iterable[Sequence[str]]
) -> BigramModel:
    """Estimate a Kneser-Ney model of `sequences` that backs off to `base`.

    The more text there is, the less weight `base` gets. Bigrams with a token outside
    `token_indices` are skipped.
    """
    bigrams = [
        bigram
        for sequence in sequences
        for bigram in pairwise([0, *map(token_indices.get, sequence), 0])
        if None not in bigram
    ]
    contexts, successors = np.array(bigrams, np.int64).reshape(-1, 2).T
    counts = sparse.csr_array(
        (np.ones(len(bigrams)), (contexts, successors)), base.discounted.shape
    )
    totals = counts.sum(axis=1) + 1
    backoff_weights = (_KNESER_NEY_DISCOUNT * np.diff(counts.indptr) + 1) / totals
    counts.data -= _KNESER_NEY_DISCOUNT
    discounted = _scale_rows(counts, 1 / totals) + _scale_rows(base.discounted, backoff_weights)

    continuation_counts = np.bincount(counts.indices, minlength=len(totals))
    base_weight = 2 * np.count_nonzero(continuation_counts) + 1
    unigrams = continuation_counts + base_weight * base.unigrams
    return BigramModel(
        discounted, backoff_weights * base.backoff_weights, unigrams / unigrams.sum()
    )


def list_english_words() -> list[str]:
    """Return the words of the English counts, most frequent first."""
    return _read_counts("dictionary_en_82_765", "word")["word"].to_list()


def load_english_model(token_indices: Mapping[str, int]) -> BigramModel:
    """Return the general English model, restricted to the tokens of `token_indices`."""

    def select_known(table: pl.DataFrame) -> list[Any]:
        indices = pl.exclude("count").replace_strict(token_indices, default=None)
        return [column.to_numpy() for column in table.with_columns(indices).drop_nulls()]

    token_count = len(token_indices)
    words, word_counts = select_known(_read_counts("dictionary_en_82_765", "word"))
    bigram_table = _read_counts("bigramdictionary_en_243_342", "context", "successor")
    contexts, successors, pair_counts = select_known(bigram_table)
    counts = sparse.csr_array((pair_counts, (contexts, successors)), (token_count, token_count))

    min_count = bigram_table["count"].to_numpy().min()
    unlisted_counts = min_count * (_UNLISTED_COUNT_PER_BIGRAM * np.diff(counts.indptr) + 5)
    totals = (counts.sum(axis=1) + unlisted_counts) / (1 - _PAUSE_PROBABILITY)
    discounted = _scale_rows(counts, 1 / totals)

    # The word counts and the bigram counts come from different corpora; average them.
    frequencies = np.bincount(words, word_counts, token_count)
    continuation_counts = np.bincount(successors, minlength=token_count)
    unigrams = _normalize(frequencies) + _normalize(continuation_counts) + 1e-8
    unigrams[0] = _PAUSE_PROBABILITY * unigrams.sum()
    return BigramModel(discounted, 1 - discounted.sum(axis=1), _normalize(unigrams))


def _read_counts(name: str, *token_columns: str) -> pl.DataFrame:
    path = resources.files(import_extra("symspellpy", "audio")) / f"frequency_{name}.txt"
    schema = {**dict.fromkeys(token_columns, pl.String), "count": pl.Float64}
    return pl.read_csv(path.read_bytes(), separator=" ", has_header=False, schema=schema)


def _scale_rows(matrix: sparse.csr_array, factors: Floats) -> sparse.csr_array:
    return sparse.csr_array(sparse.diags_array(factors) @ matrix)


def _normalize(counts: Any) -> Floats:
    return np.asarray(counts / max(counts.sum(), 1e-30))
