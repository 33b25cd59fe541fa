"""Decoding of the most probable phone or word sequence under a bigram model."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from nervura.applications.speech import search_graph
from nervura.applications.speech.beam_search import find_best_path
from nervura.applications.speech.language_model import BigramModel
from nervura.checks import require_array, require_indices
from nervura.errors import NervuraError
from nervura.kernels.arrays import Floats, Ints
from nervura.training.constraints import Real, check_parameter


class DecodedToken(NamedTuple):
    """A token, and the frames from `start_frame` up to `stop_frame` that it spans."""

    token: str
    start_frame: int
    stop_frame: int


@dataclass(frozen=True)
class ViterbiDecoder:
    """A pronunciation lexicon of left-to-right HMMs, and a bigram model over its tokens.

    A token is a phone or a word, and may have several lexicon entries. Token 0 is the pause,
    which precedes every sequence.

    Attributes
    ----------
    tokens : list of str
        The vocabulary.
    entry_tokens : ndarray of shape (n_entries,)
        The token index of each entry.
    entry_offsets : ndarray of shape (n_entries + 1,)
        Entry `i` has the states from ``entry_offsets[i]`` up to ``entry_offsets[i + 1]``.
    entry_states : ndarray of shape (n_states,)
        The acoustic states of all entries, as columns of the log likelihoods.
    bigrams : ndarray of shape (n_bigrams, 2)
        The pairs of token indices that have a probability of their own.
    bigram_log_probabilities : ndarray of shape (n_bigrams,)
        The log probability of each bigram's second token, given its first.
    backoff_log_weights, unigram_log_probabilities : ndarray of shape (n_tokens,)
        For any other pair, the log probability is the first token's backoff weight plus the
        second token's unigram value.
    acoustic_scale : float
        The weight of the log likelihoods. It is below 1 because adjacent frames are correlated.
    beam : float
        Paths whose score is this far below the best are pruned. Infinity searches exactly.
    """

    tokens: list[str]
    entry_tokens: Ints
    entry_offsets: Ints
    entry_states: Ints
    bigrams: Ints
    bigram_log_probabilities: Floats
    backoff_log_weights: Floats
    unigram_log_probabilities: Floats
    acoustic_scale: float
    beam: float

    @classmethod
    def from_lexicon(
        cls,
        lexicon: Sequence[tuple[str, Sequence[int]]],
        model: BigramModel,
        *,
        acoustic_scale: float,
        beam: float = math.inf,
    ) -> Self:
        """Build a decoder from (token, acoustic states) entries, in the token order of `model`."""
        tokens = list(dict.fromkeys(token for token, _ in lexicon))
        token_indices = {token: index for index, token in enumerate(tokens)}
        listed = model.discounted.tocoo()
        backoff_probabilities = model.backoff_weights[listed.row] * model.unigrams[listed.col]
        return cls(
            tokens,
            np.array([token_indices[token] for token, _ in lexicon], np.int32),
            np.cumsum([0, *(len(states) for _, states in lexicon)]),
            np.array([state for _, states in lexicon for state in states], np.int16),
            np.column_stack([listed.row, listed.col]).astype(np.int32),
            np.log(listed.data + backoff_probabilities).astype(np.float32),
            np.log(model.backoff_weights),
            np.log(model.unigrams),
            acoustic_scale,
            beam,
        )

    def decode(self, log_likelihoods: Floats) -> list[DecodedToken]:
        """Return the most probable tokens, given (n_frames, n_states) `log_likelihoods`."""
        path = find_best_path(self._graph, self.acoustic_scale * log_likelihoods, self.beam)
        start_frames = [0, *(end_frame + 1 for _, end_frame in path)]
        return [
            DecodedToken(self.tokens[token], start_frame, end_frame + 1)
            for (token, end_frame), start_frame in zip(path, start_frames, strict=False)
        ]

    @cached_property
    def _graph(self) -> search_graph.SearchGraph:
        lexicon = self.entry_tokens, self.entry_offsets, self.entry_states
        chains = search_graph.build_chains(*lexicon)
        tree = search_graph.build_prefix_tree(*lexicon, self.unigram_log_probabilities)
        # A bigram has one arc for each pronunciation of its second token.
        entry_count = len(self.entry_tokens)
        first_nodes = sparse.csr_array(
            (self.entry_offsets[:-1] + 1, (self.entry_tokens, np.arange(entry_count))),
            (len(self.tokens), entry_count),
        )
        arcs = first_nodes[self.bigrams[:, 1]].tocoo()
        bigram_arcs = self.bigrams[arcs.row, 0], arcs.data, self.bigram_log_probabilities[arcs.row]
        return search_graph.link_nodes([chains, *tree], bigram_arcs, self.backoff_log_weights)

    def check_indices(self, state_count: int) -> None:
        """Raise unless the kernel stays in bounds for an input with `state_count` columns."""
        n_tokens, n_entries = len(self.tokens), len(self.entry_tokens)
        require_indices("entry_tokens", self.entry_tokens, None, 0, n_tokens)
        require_indices("entry_states", self.entry_states, None, 0, state_count)
        offsets = self.entry_offsets
        require_indices("entry_offsets", offsets, n_entries + 1, 0, len(self.entry_states) + 1)
        is_increasing = n_entries and (offsets[1:] > offsets[:-1]).all()
        if not is_increasing or offsets[0] or offsets[-1] != len(self.entry_states):
            raise NervuraError(
                "entry_offsets must increase strictly from 0 to the number of states."
            )
        require_array("bigram_log_probabilities", self.bigram_log_probabilities, (None,))
        require_array("bigrams", self.bigrams, (len(self.bigram_log_probabilities), 2), "i")
        require_indices("bigrams", self.bigrams.ravel(), None, 0, n_tokens)
        require_array("backoff_log_weights", self.backoff_log_weights, (n_tokens,))
        require_array("unigram_log_probabilities", self.unigram_log_probabilities, (n_tokens,))
        check_parameter("acoustic_scale", self.acoustic_scale, Real(1e-6, 1e6))
        if self.beam != math.inf:
            check_parameter("beam", self.beam, Real(1))
