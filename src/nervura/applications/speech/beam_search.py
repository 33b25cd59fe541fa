"""Viterbi beam search over a `SearchGraph`, by token passing."""

import math
from typing import NamedTuple

import numpy as np

from nervura.applications.speech.search_graph import ROOT, SearchGraph
from nervura.kernels.arrays import Floats, Ints, make_readonly
from nervura.kernels.compiler import inline, kernel

_MAX_ACTIVE_NODES = 30_000
"""Above this count the beam narrows, which bounds the time per frame on noise."""
_TOKEN, _END_FRAME, _PREVIOUS_LINK = range(3)


class _Frontier(NamedTuple):
    """The best path to each node that is active at one frame."""

    scores: Floats  # -inf at the inactive nodes.
    links: Ints  # The link of the last complete token on each path.
    active_nodes: Ints
    active_count: Ints  # One element.
    best_score: Floats  # One element.


class _Exits(NamedTuple):
    """The tokens that end at the latest frame."""

    scores: Floats  # By token; -inf for the tokens that do not end.
    links: Ints  # By token: its row in the table of links.


def _create_frontier(node_count: int) -> _Frontier:
    links, active_nodes = np.empty((2, node_count), np.int32)
    return _Frontier(
        np.full(node_count, -np.inf), links, active_nodes, np.zeros(1, np.int64), np.zeros(1)
    )


def find_best_path(
    graph: SearchGraph, log_likelihoods: Floats, beam: float
) -> list[tuple[int, int]]:
    """Return the (token, last frame) pairs of the best path that follows token 0.

    Paths more than `beam` below the best are pruned; an infinite `beam` is exact.
    """
    token_count = len(graph.backoff_log_weights)
    previous, current = (_create_frontier(len(graph.node_states)) for _ in range(2))
    exits = _Exits(np.full(token_count, -np.inf), np.zeros(token_count, np.int32))
    exits.scores[0] = 0
    links = np.array([[0, -1, 0]], np.int32)  # Each row is a token that ended; row 0 is the start.
    first_link, link_count, frame_beam = 0, 1, beam
    for frame, frame_scores in enumerate(make_readonly(log_likelihoods, np.float64)):
        if len(links) < link_count + token_count:
            links = np.resize(links, (2 * (link_count + token_count), 3))
        _advance_frame(
            graph, frame_scores, frame_beam, previous, current, exits, links[first_link:link_count]
        )
        first_link = link_count
        link_count = _record_exits(graph, frame, frame_beam, current, exits, links, link_count)
        is_overloaded = current.active_count[0] > _MAX_ACTIVE_NODES
        frame_beam = 0.9 * frame_beam if is_overloaded else min(beam, 1.05 * frame_beam)
        previous, current = current, previous

    # If the input stops within a token, that token is dropped.
    final = exits if link_count > first_link else previous
    link, path = final.links[final.scores.argmax()], []
    while link:
        token, end_frame, link = links[link].tolist()
        path.append((token, end_frame))
    return path[::-1]


@inline
def _relax_node(frontier: _Frontier, node: int, score: float, link: int, beam: float) -> None:
    """Keep the path if it is within `beam` and is the best to `node`. Ties keep the first."""
    if score > frontier.best_score[0] - beam and score > frontier.scores[node]:
        if frontier.scores[node] == -math.inf:
            frontier.active_nodes[frontier.active_count[0]] = node
            frontier.active_count[0] += 1
        frontier.scores[node], frontier.links[node] = score, link
        frontier.best_score[0] = max(frontier.best_score[0], score)


@inline
def _relax_children(
    graph: SearchGraph,
    frame_scores: Floats,
    frontier: _Frontier,
    node: int,
    score: float,
    link: int,
    beam: float,
) -> None:
    for index in range(graph.child_offsets[node], graph.child_offsets[node + 1]):
        child = graph.children[index]
        child_score = score + graph.arc_log_weights[child] + frame_scores[graph.node_states[child]]
        _relax_node(frontier, child, child_score, link, beam)


@kernel
def _advance_frame(
    graph: SearchGraph,
    frame_scores: Floats,
    beam: float,
    previous: _Frontier,
    current: _Frontier,
    exits: _Exits,
    exit_links: Ints,
) -> None:
    """Extend the paths of `previous` and `exits` by one frame into `current`, and clear both."""
    threshold = previous.best_score[0] - beam
    current.active_count[0], current.best_score[0] = 0, -math.inf
    for index in range(previous.active_count[0]):
        node = previous.active_nodes[index]
        score, link = previous.scores[node], previous.links[node]
        previous.scores[node] = -math.inf
        if score > threshold:
            _relax_node(current, node, score + frame_scores[graph.node_states[node]], link, beam)
            _relax_children(graph, frame_scores, current, node, score, link, beam)

    root_score, root_link = -math.inf, 0
    for index in range(len(exit_links)):
        token = exit_links[index, _TOKEN]
        score, link = exits.scores[token], exits.links[token]
        exits.scores[token] = -math.inf
        if score + graph.backoff_log_weights[token] > root_score:
            root_score, root_link = score + graph.backoff_log_weights[token], link
        for arc in range(graph.bigram_offsets[token], graph.bigram_offsets[token + 1]):
            node, entry_score = graph.bigram_nodes[arc], score + graph.bigram_log_weights[arc]
            if entry_score <= threshold:
                break
            _relax_node(
                current, node, entry_score + frame_scores[graph.node_states[node]], link, beam
            )
    _relax_children(graph, frame_scores, current, ROOT, root_score, root_link, beam)


@kernel
def _record_exits(
    graph: SearchGraph,
    frame: int,
    beam: float,
    current: _Frontier,
    exits: _Exits,
    links: Ints,
    link_count: int,
) -> int:
    """Write `exits` and append a link for each token that ends. Return the new `link_count`."""
    for index in range(current.active_count[0]):
        node = current.active_nodes[index]
        token, score = graph.node_tokens[node], current.scores[node]
        if token >= 0 and score > max(exits.scores[token], current.best_score[0] - beam):
            if exits.scores[token] == -math.inf:
                exits.links[token] = link_count
                link_count += 1
            link = exits.links[token]
            exits.scores[token] = score
            links[link, _TOKEN], links[link, _END_FRAME] = token, frame
            links[link, _PREVIOUS_LINK] = current.links[node]
    return link_count
