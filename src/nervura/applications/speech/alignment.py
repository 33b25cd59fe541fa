"""Forced alignment: the best assignment of frames to the states of a known transcript."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nervura.kernels.arrays import Floats, Ints, make_readonly
from nervura.kernels.compiler import kernel

type StateSequence = Sequence[int]


class TranscriptGraph(NamedTuple):
    """The paths through a transcript. Node 0 is the start, and emits nothing."""

    node_states: Ints
    predecessor_offsets: Ints  # Delimits each node's `predecessors`.
    predecessors: Ints
    final_nodes: Ints


def build_transcript_graph(segments: Sequence[Sequence[StateSequence]]) -> TranscriptGraph:
    """Concatenate `segments`, each a list of alternatives. An empty one is a skip."""
    node_states, predecessors, end_nodes = [0], [list[int]()], [0]
    for alternatives in segments:
        next_end_nodes = []
        for states in alternatives:
            previous_nodes = end_nodes
            for state in states:
                node_states.append(state)
                predecessors.append(previous_nodes)
                previous_nodes = [len(node_states) - 1]
            next_end_nodes += previous_nodes
        end_nodes = next_end_nodes
    return TranscriptGraph(
        np.array(node_states),
        np.cumsum([0, *map(len, predecessors)]),
        np.array([node for nodes in predecessors for node in nodes]),
        np.array(end_nodes),
    )


def align_frames(graph: TranscriptGraph, log_likelihoods: Floats) -> Ints:
    """Return each frame's state. There must be a frame for each state of the shortest path."""
    scores = np.full(len(graph.node_states), -np.inf)
    scores[0] = 0
    node_dtype = np.min_scalar_type(max(len(scores), 256))
    backpointers = np.empty((len(log_likelihoods), len(scores)), node_dtype)
    _run_viterbi(graph, make_readonly(log_likelihoods, np.float64), scores, backpointers)
    nodes = [graph.final_nodes[scores[graph.final_nodes].argmax()]]
    for frame in range(len(log_likelihoods) - 1, 0, -1):
        nodes.append(backpointers[frame, nodes[-1]])
    return graph.node_states[nodes[::-1]]


@kernel
def _run_viterbi(
    graph: TranscriptGraph, log_likelihoods: Floats, scores: Floats, backpointers: Ints
) -> None:
    """Advance `scores` through all frames, writing `backpointers`. On a tie, a path stays."""
    for frame in range(len(log_likelihoods)):
        # Predecessors have lower indices, so descending order allows the update in place.
        for node in range(len(scores) - 1, 0, -1):
            best_node = node
            for arc in range(graph.predecessor_offsets[node], graph.predecessor_offsets[node + 1]):
                if scores[graph.predecessors[arc]] > scores[best_node]:
                    best_node = graph.predecessors[arc]
            scores[node] = scores[best_node] + log_likelihoods[frame, graph.node_states[node]]
            backpointers[frame, node] = best_node
        scores[0] = -math.inf
