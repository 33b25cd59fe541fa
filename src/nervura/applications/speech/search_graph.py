"""The graph of HMM states that the decoder searches.

A word is reached in one of two ways. Backoff transitions, which do not depend on the previous
word, share one lexical prefix tree. A listed bigram enters the word's own linear chain. Viterbi
search on this graph is exact for a backoff bigram model, without a copy of the tree per word.
"""

from typing import NamedTuple

import numpy as np

from nervura.kernels.arrays import Floats, Ints

ROOT = 0


class SearchGraph(NamedTuple):
    """Nodes with a self-loop each. Node `ROOT` emits nothing; it is the root of the prefix tree."""

    node_states: Ints  # The acoustic state that each node emits.
    node_tokens: Ints  # The token that ends at each node, or -1.
    arc_log_weights: Floats  # Of the arc from each node's parent.
    child_offsets: Ints  # Node i has children[child_offsets[i] : child_offsets[i + 1]].
    children: Ints
    bigram_offsets: Ints  # Delimits the arcs that leave each token, most probable first.
    bigram_nodes: Ints  # The first node of the chain that each arc enters.
    bigram_log_weights: Floats
    backoff_log_weights: Floats  # Of the arc from each token to `ROOT`.


class Nodes(NamedTuple):
    """Some nodes of a `SearchGraph`, before their children are indexed."""

    states: Ints
    tokens: Ints
    parents: Ints  # -1 for none.
    lookaheads: Floats  # The log weight of the whole path from `ROOT` or from the chain's start.


def build_chains(entry_tokens: Ints, entry_offsets: Ints, entry_states: Ints) -> Nodes:
    """Return `ROOT`, followed by a chain for each entry, so that node i + 1 emits state i."""
    node_count = len(entry_states) + 1
    tokens, parents = np.full(node_count, -1), np.arange(node_count) - 1
    tokens[entry_offsets[1:]] = entry_tokens
    parents[entry_offsets[:-1] + 1] = -1
    return Nodes(np.append(0, entry_states), tokens, parents, np.zeros(node_count))


def build_prefix_tree(
    entry_tokens: Ints, entry_offsets: Ints, entry_states: Ints, unigram_log_weights: Floats
) -> list[Nodes]:
    """Return the tree's nodes by depth, numbered after those of `build_chains`.

    A node's lookahead is the best unigram weight below it, so that the beam can prune rare words
    early. The last node of an entry is not shared, which keeps homophones apart.
    """
    lengths, state_count = np.diff(entry_offsets), int(entry_states.max()) + 1
    entries, parents = np.arange(len(lengths)), np.full(len(lengths), ROOT)
    levels, first_node = [], len(entry_states) + 1
    for depth in range(lengths.max()):
        states, tokens = entry_states[entry_offsets[entries] + depth], entry_tokens[entries]
        is_last = lengths[entries] == depth + 1
        keys = np.where(is_last, -1 - entries, parents * state_count + states)
        _, first, node_indices = np.unique(keys, return_index=True, return_inverse=True)
        lookaheads = np.full(len(first), -np.inf)
        np.maximum.at(lookaheads, node_indices, unigram_log_weights[tokens])
        end_tokens = np.where(is_last, tokens, -1)
        levels.append(Nodes(states[first], end_tokens[first], parents[first], lookaheads))
        entries, parents = entries[~is_last], first_node + node_indices[~is_last]
        first_node += len(first)
    return levels


def link_nodes(
    node_groups: list[Nodes], bigram_arcs: tuple[Ints, Ints, Floats], backoff_log_weights: Floats
) -> SearchGraph:
    """Index the nodes' children, and `bigram_arcs`, which are (token, node, log weight) columns."""
    nodes = Nodes(*map(np.concatenate, zip(*node_groups, strict=True)))
    children = np.argsort(nodes.parents, kind="stable")
    contexts, first_nodes, log_weights = bigram_arcs
    order = np.lexsort((-log_weights, contexts))
    return SearchGraph(
        nodes.states.astype(np.int32),
        nodes.tokens.astype(np.int32),
        nodes.lookaheads - nodes.lookaheads[nodes.parents],
        np.searchsorted(nodes.parents[children], np.arange(len(children) + 1)).astype(np.int32),
        children.astype(np.int32),
        np.searchsorted(contexts[order], np.arange(len(backoff_log_weights) + 1)),
        first_nodes[order].astype(np.int32),
        log_weights[order].astype(np.float64),
        backoff_log_weights.astype(np.float64),
    )
