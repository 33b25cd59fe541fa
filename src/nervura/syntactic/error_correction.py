"""Minimum-distance error-correcting parsing, with substitutions, insertions and deletions."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from nervura.errors import NervuraError
from nervura.kernels.arrays import Floats
from nervura.syntactic.backtracking import TreeBuilder
from nervura.syntactic.binarization import BinaryGrammar
from nervura.syntactic.chart import ChartParser
from nervura.syntactic.semirings import VITERBI
from nervura.syntactic.trees import Tree
from nervura.training.constraints import Real, check_parameter

type EditCost = float | Mapping[Any, float]
"""One cost for all terminals, or a mapping in which unlisted keys cost 1."""


class Edit(NamedTuple):
    """One edit operation on a string.

    Parameters
    ----------
    kind : {"substitute", "insert", "delete"}
        The operation.
    position : int
        Zero-based index in the input string. An insertion precedes the token at this index.
    old : str or None
        The input token, or None for an insertion.
    new : str or None
        The output terminal, or None for a deletion.
    cost : float
        The cost of the operation.
    """

    kind: str
    position: int
    old: str | None
    new: str | None
    cost: float


@dataclass(frozen=True)
class Correction:
    """The result of `Grammar.correct`.

    Parameters
    ----------
    string : str or list of str
        The nearest string of the language. It is a `str` if the input was one.
    distance : float
        The total cost of `edits`.
    edits : list of Edit
        The operations that transform the input into `string`, from left to right.
    tree : Tree
        A parse tree of `string`.
    """

    string: Any
    distance: float
    edits: list[Edit]
    tree: Tree


def _make_cost_function(parameter_name: str, costs: EditCost) -> Callable[[Any], float]:
    """Validate `costs`, and return a function from a key to its cost."""
    for cost in costs.values() if isinstance(costs, Mapping) else [costs]:
        check_parameter(parameter_name, cost, Real(0, 1e9))
    return lambda key: float(costs.get(key, 1) if isinstance(costs, Mapping) else costs)


class ErrorCorrectingParser:
    """A Viterbi parser whose chart values are negated edit costs.

    An inserted terminal derives an empty span. Any other terminal derives a span with one matched
    or substituted token; the remaining tokens of that span are deleted.
    """

    def __init__(
        self,
        grammar: BinaryGrammar,
        substitution: EditCost = 1,
        insertion: EditCost = 1,
        deletion: EditCost = 1,
    ) -> None:
        self._grammar = grammar
        self._get_deletion_cost = _make_cost_function("deletion", deletion)
        self._get_substitution_cost = _make_cost_function("substitution", substitution)
        get_insertion_cost = _make_cost_function("insertion", insertion)
        self._insertion_costs = np.array(list(map(get_insertion_cost, grammar.terminals)))
        n_rules = 1 + max(grammar.rules[:, 3].max(initial=0), grammar.lexicon[:, 2].max(initial=0))
        self._parser = ChartParser(grammar, VITERBI, np.zeros(n_rules), -self._insertion_costs)
        if self._parser.null_values[0] == -np.inf:
            raise NervuraError(
                f"The start symbol {grammar.nonterminals[0]} derives no string, so no correction "
                "exists. Add a rule that ends the recursion."
            )

    def _compute_substitution_costs(self, tokens: Sequence[str]) -> Floats:
        """Return the cost of replacing each token by each terminal: `(n_terminals, n_tokens)`."""
        terminals = self._grammar.terminals
        costs = {
            old: [(old != new) * self._get_substitution_cost((old, new)) for new in terminals]
            for old in set(tokens)
        }
        return np.array([costs[token] for token in tokens]).reshape(len(tokens), len(terminals)).T

    def _build_chart(
        self, tokens: Sequence[str], max_width: int | None = None
    ) -> tuple[Floats, Floats, Floats]:
        """Return the filled chart, the savings and the cumulative deletion costs.

        `savings[symbol, i]` is the cost of deleting token i minus the cost of matching it with one
        of the symbol's terminals.
        """
        self._parser.check_length(len(tokens))
        parents, terminals, _ = self._grammar.lexicon.T
        deletion_costs = np.array([self._get_deletion_cost(token) for token in tokens])
        substitution_costs = self._compute_substitution_costs(tokens)
        savings = np.full((self._grammar.n_symbols, len(tokens)), -np.inf)
        np.maximum.at(savings, parents, deletion_costs - substitution_costs[terminals])
        chart = self._parser.create_chart(len(tokens))
        cumulative_costs = np.cumsum([0, *deletion_costs])
        preterminals = np.unique(parents)
        for i in range(len(tokens)):
            best_savings = np.maximum.accumulate(savings[preterminals, i:], axis=1)
            span_costs = cumulative_costs[i + 1 :] - cumulative_costs[i]
            chart[preterminals, i, i + 1 :] = best_savings - span_costs
        return self._parser.fill_chart(chart, max_width), savings, cumulative_costs

    def compute_distance(self, tokens: Sequence[str], closed: bool) -> float:
        """Return the minimum edit cost of `tokens`, over all its rotations if `closed`."""
        n_tokens = len(tokens)
        chart, _, cumulative_costs = self._build_chart(
            [*tokens, *tokens[:-1]] if closed else tokens, n_tokens
        )
        all_deleted_value = self._parser.null_values[0] - cumulative_costs[n_tokens]
        best_value = max(np.diagonal(chart[0], n_tokens).max(), all_deleted_value)
        return float(0 - best_value)  # Unary minus would return -0.0.

    def find_best_rotation(self, tokens: Sequence[str]) -> int:
        """Return the offset of the rotation of `tokens` that has the minimum edit cost."""
        chart, _, _ = self._build_chart([*tokens, *tokens[:-1]], len(tokens))
        return int(np.diagonal(chart[0], len(tokens)).argmax())

    def correct_tokens(self, tokens: Sequence[str]) -> tuple[Tree, list[Edit]]:
        """Return the parse tree of the nearest string, and the edits from left to right."""
        chart, savings, cumulative_costs = self._build_chart(tokens)
        substitution_costs = self._compute_substitution_costs(tokens)
        lexicon, terminals = self._grammar.lexicon, self._grammar.terminals
        edits: list[Edit] = []

        def get_lexical_value(symbol: int, i: int, j: int) -> float:
            return float(savings[symbol, i:j].max() - (cumulative_costs[j] - cumulative_costs[i]))

        def record_deletions(start: int, end: int) -> None:
            edits.extend(
                Edit("delete", i, tokens[i], None, self._get_deletion_cost(tokens[i]))
                for i in range(start, end)
            )

        def emit_terminal(symbol: int, i: int, j: int) -> str:
            candidates = lexicon[lexicon[:, 0] == symbol, 1]
            if i == j:
                costs = self._insertion_costs[candidates]
                terminal: str = terminals[candidates[costs.argmin()]]
                edits.append(Edit("insert", i, None, terminal, float(costs.min())))
                return terminal
            position = i + int(savings[symbol, i:j].argmax())
            token, costs = tokens[position], substitution_costs[candidates, position]
            cheapest = [terminals[index] for index in candidates[costs == costs.min()]]
            terminal = token if token in cheapest else cheapest[0]
            record_deletions(i, position)
            if terminal != token:
                edits.append(Edit("substitute", position, token, terminal, float(costs.min())))
            record_deletions(position + 1, j)
            return terminal

        builder = TreeBuilder(self._parser, chart, get_lexical_value, emit_terminal)
        if chart[0, 0, -1] >= self._parser.null_values[0] - cumulative_costs[-1]:
            return builder.build_tree(0, len(tokens)), edits
        tree = builder.build_tree(0, 0)
        record_deletions(0, len(tokens))
        return tree, edits
