"""`TextEncoder`: tf-idf features of texts."""

import functools
import itertools
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from nervura.checks import require_array, require_instance
from nervura.errors import NervuraError
from nervura.features.tokenization import count_words
from nervura.kernels.arrays import Floats, Rows
from nervura.training.constraints import (
    Constraints,
    Integer,
    Options,
    Satisfies,
    validate_parameters,
)

_WORD_LIST = Satisfies(
    lambda value: isinstance(value, Iterable) and not isinstance(value, str), "a list of words"
)


@dataclass(eq=False, repr=False)
class TextEncoder(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Encode texts as sparse rows of sublinear tf-idf with unit Euclidean norm.

    A term is a lower-case word of two or more letters that occurs in at least two training texts.

    Parameters
    ----------
    max_terms : int or None, default=5000
        The number of most frequent terms to keep. Ties go to the first in alphabetical order.
        None keeps all.
    stop_words : "english", list of str or None, default="english"
        Lower-case words to exclude. "english" is scikit-learn's list.

    Attributes
    ----------
    terms_ : list of str
        The vocabulary, in alphabetical order.
    idf_ : ndarray of shape (n_terms,)
        Each term's smoothed inverse document frequency.

    References
    ----------
    .. [1] G. Salton and C. Buckley, "Term-weighting approaches in automatic text retrieval",
           Information Processing & Management 24(5), 513-523, 1988.

    Examples
    --------
    >>> TextEncoder().fit(["Oil is up", "Oil and wheat", "Wheat fell"]).terms_
    ['oil', 'wheat']
    """

    max_terms: int | None = 5000
    stop_words: Any = "english"

    _constraints: ClassVar[Constraints] = {
        "max_terms": Integer(1) | None,
        "stop_words": Options("english") | _WORD_LIST | None,
    }

    def fit(self, X: Iterable[str], y: Any = None) -> Self:
        """Choose the vocabulary, and compute its inverse document frequencies.

        Parameters
        ----------
        X : iterable of str
            The training texts.
        y : None, default=None
            Ignored.

        Returns
        -------
        TextEncoder
            The fitted encoder.
        """
        self._fit_vocabulary(X)
        return self

    def fit_transform(self, X: Iterable[str], y: Any = None) -> Rows:
        """Fit the encoder and encode the texts, in one pass over them.

        Parameters
        ----------
        X : iterable of str
            The training texts.
        y : None, default=None
            Ignored.

        Returns
        -------
        scipy.sparse.csr_matrix of shape (n_texts, n_terms)
            The tf-idf weights.
        """
        return self._apply_tfidf(self._fit_vocabulary(X))

    def transform(self, X: Iterable[str]) -> Rows:
        """Encode texts.

        Parameters
        ----------
        X : iterable of str
            The texts.

        Returns
        -------
        scipy.sparse.csr_matrix of shape (n_texts, n_terms)
            The tf-idf weights. A text with no term in the vocabulary is a row of zeros.
        """
        if not hasattr(self, "terms_"):  # `check_is_fitted` costs more than encoding a text.
            check_is_fitted(self)
        counts = count_words(X, _build_word_ids(tuple(self.terms_)).get)
        counts.resize(counts.shape[0], len(self.terms_))
        return self._apply_tfidf(counts)

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        """Return the names of the output features.

        Parameters
        ----------
        input_features : array-like of str, default=None
            Ignored.

        Returns
        -------
        ndarray of shape (n_terms,)
            The terms.
        """
        check_is_fitted(self)
        return np.array(self.terms_, dtype=object)

    def set_output(self, *, transform: str | None = None) -> Self:
        """Accept a pipeline's output setting. The output is sparse under every setting.

        Parameters
        ----------
        transform : str, default=None
            Ignored.

        Returns
        -------
        TextEncoder
            This encoder.
        """
        return self

    def check_state(self) -> None:
        """Raise `NervuraError` unless the loaded state has a string and a finite idf per term."""
        for term in self.terms_:
            require_instance("An item of terms_", term, str)
        require_array("idf_", self.idf_, (len(self.terms_),))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.string = True
        return tags

    def _fit_vocabulary(self, texts: Iterable[str]) -> Rows:
        """Set the fitted attributes, and return the term counts of `texts`."""
        validate_parameters(self)
        if isinstance(self.stop_words, str):
            stop_words = ENGLISH_STOP_WORDS
        else:
            stop_words = frozenset(() if self.stop_words is None else self.stop_words)
        word_ids: dict[str, int] = defaultdict(itertools.count(1).__next__)
        counts = count_words(texts, word_ids.__getitem__)
        words, document_counts = list(word_ids), np.bincount(counts.indices)
        candidates = [
            index
            for index in np.flatnonzero(document_counts > 1).tolist()
            if words[index] not in stop_words and _is_term(words[index])
        ]
        if not candidates:
            raise NervuraError(
                "The texts share no words other than stop words. A term must occur in two texts."
            )
        columns = np.array(sorted(candidates, key=words.__getitem__))
        total_counts = np.bincount(counts.indices, counts.data)[columns]
        columns = columns[np.sort(np.argsort(-total_counts, kind="stable")[: self.max_terms])]
        self.terms_: list[str] = [words[index] for index in columns.tolist()]
        self.idf_: Floats = 1 + np.log((1 + counts.shape[0]) / (1 + document_counts[columns]))
        return counts.tocsc()[:, columns].tocsr()  # The round trip sorts each row's indices.

    def _apply_tfidf(self, counts: Rows) -> Rows:
        """Replace `counts` with normalized tf-idf weights, in place, and return it."""
        weights = (1 + np.log(counts.data)) * self.idf_.take(counts.indices)
        rows = np.arange(counts.shape[0]).repeat(np.diff(counts.indptr))
        counts.data = weights / np.sqrt(np.bincount(rows, weights * weights)).take(rows)
        return counts


def find_top_terms(weights: Rows, terms: list[str], count: int) -> list[list[str]]:
    """Return the `count` terms with the largest positive weights in each row of a CSR matrix."""
    top_terms = []
    for start, stop in itertools.pairwise(weights.indptr):
        largest = start + np.argsort(-weights.data[start:stop], kind="stable")[:count]
        columns = weights.indices[largest[weights.data[largest] > 0]]
        top_terms.append([terms[column] for column in columns])
    return top_terms


@functools.lru_cache(8)
def _build_word_ids(terms: tuple[str, ...]) -> dict[str, int]:
    return dict(zip(terms, itertools.count(1)))


def _is_term(word: str) -> bool:
    """Return whether `word` has two or more characters, and no decimal digit or underscore."""
    return len(word) > 1 and (word.isalpha() or not any(c.isdecimal() or c == "_" for c in word))
