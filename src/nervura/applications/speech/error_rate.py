"""The phone or word error rate of a recognizer."""

from collections.abc import Iterable, Sequence

import numpy as np


def compute_error_rate(pairs: Iterable[tuple[Sequence[str], Sequence[str]]]) -> float:
    """Return the total edit distance of (reference, hypothesis) `pairs` per reference token.

    >>> compute_error_rate([("kitten", "sitting"), ("ab", "")])
    0.625
    """
    edit_count, token_count = np.sum(
        [(_count_edits(reference, hypothesis), len(reference)) for reference, hypothesis in pairs],
        axis=0,
    )
    return float(edit_count / max(1, token_count))


def _count_edits(reference: Sequence[str], hypothesis: Sequence[str]) -> int:
    """Return the Levenshtein distance between two token sequences."""
    costs = list(range(len(hypothesis) + 1))
    for reference_token in reference:
        previous_costs, costs = costs, [costs[0] + 1]
        for index, token in enumerate(hypothesis):
            substitution_cost = previous_costs[index] + (token != reference_token)
            costs.append(min(substitution_cost, previous_costs[index + 1] + 1, costs[index] + 1))
    return costs[-1]
