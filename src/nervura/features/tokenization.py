"""Tokenization of texts, and their word counts as a sparse matrix."""

import functools
import sys
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, batched, pairwise

import numpy as np
from scipy import sparse

from nervura.errors import NervuraError
from nervura.kernels.arrays import Ints, Rows

_BATCH_SIZE = 200


def count_words(texts: Iterable[str], get_word_id: Callable[[str], int | None]) -> Rows:
    """Return a CSR matrix of word counts, with one row per text.

    `get_word_id` returns a word's column index plus 1, or None to skip it. The offset makes every
    identifier truthy, so `filter(None, ...)` drops the skipped words without a Python loop.
    """
    word_ids: list[int] = []
    row_offsets = [0]
    for words in _tokenize_texts(texts):
        word_ids += filter(None, map(get_word_id, words))
        row_offsets.append(len(word_ids))
    columns = np.fromiter(word_ids, np.int32, len(word_ids)) - 1
    shape = len(row_offsets) - 1, columns.max(initial=0) + 1
    counts = sparse.csr_matrix((np.ones(len(columns)), columns, row_offsets), shape)
    counts.sum_duplicates()
    return counts


def _tokenize_texts(texts: Iterable[str]) -> Iterator[list[str]]:
    r"""Yield each text's lower-case matches of `\w+`, found with a lookup table for speed."""
    if isinstance(texts, str) or len(getattr(texts, "shape", ())) > 1:
        raise NervuraError("X must be a list or a column of strings, not one string or a table.")
    for batch in batched(texts, _BATCH_SIZE, strict=False):
        if invalid := [text for text in batch if not isinstance(text, str)]:
            raise NervuraError(
                f'X contains {invalid[0]!r:.40}, which is not a string. Use "" for a missing text.'
            )
        normalized = [unicodedata.normalize("NFC", text).lower() for text in batch]
        code_points = np.array(["".join(normalized)]).view(np.uint32)
        translated = _build_translation_table().take(code_points)
        joined = translated.view(f"U{len(code_points)}").item()
        for start, stop in pairwise(accumulate(map(len, normalized), initial=0)):
            yield joined[start:stop].split()


@functools.cache
def _build_translation_table() -> Ints:
    """Return an array that maps word characters to themselves and other code points to a space."""
    table = np.arange(sys.maxunicode + 1, dtype=np.uint32)
    table[~np.strings.isalnum(table.view("U1")) & (table != ord("_"))] = ord(" ")
    return table
