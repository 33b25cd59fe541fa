"""Reconstruction of the best parse tree from a Viterbi chart."""

from collections import defaultdict, deque
from collections.abc import Callable
from typing import Any

import numpy as np

from nervura.errors import NervuraError
from nervura.kernels.arrays import Floats
from nervura.syntactic.binarization import NO_INDEX
from nervura.syntactic.chart import ChartParser, RuleTable
from nervura.syntactic.trees import Tree

MAX_TREE_NODES = 1_000_000

type Span = tuple[int, int, int]
"""A symbol, and the start and end of the tokens that it derives."""


def _is_optimal(value: float, optimum: float) -> bool:
    return value >= optimum - 1e-10 * (1 + abs(optimum))


class TreeBuilder:
    """Builds the best parse tree from a chart that was filled in the `VITERBI` semiring.

    Parameters
    ----------
    parser : ChartParser
        The parser that filled the chart.
    chart : ndarray of shape (n_symbols, n_tokens + 1, n_tokens + 1)
        The filled chart.
    get_lexical_value : callable
        Maps `(symbol, i, j)` to the value with which a lexical rule derives that span.
    emit_terminal : callable
        Maps `(symbol, i, j)` to that rule's terminal. Called once per leaf, from left to right.
    """

    def __init__(
        self,
        parser: ChartParser,
        chart: Floats,
        get_lexical_value: Callable[[int, int, int], float],
        emit_terminal: Callable[[int, int, int], str],
    ) -> None:
        self._parser, self._chart = parser, chart
        self._get_lexical_value, self._emit_terminal = get_lexical_value, emit_terminal
        self._binary_rules = _group_by_parent(parser.binary_rules)
        self._unary_rules = _group_by_parent(parser.unary_rules)
        self._null_children = self._find_null_children()

    def build_tree(self, start: int, end: int) -> Tree:
        """Return the start symbol's tree over `tokens[start:end]`, without auxiliary symbols."""
        nonterminals, sentinel = self._parser.grammar.nonterminals, Tree("")
        stack = [(sentinel, (0, start, end))]
        for _ in range(MAX_TREE_NODES):
            if not stack:
                return sentinel.children[0]  # type: ignore[return-value]
            parent, span = stack.pop()
            if span[0] < len(nonterminals):
                parent.children.append(parent := Tree(nonterminals[span[0]]))
            if (children := self._find_children(*span)) is None:
                parent.children.append(self._emit_terminal(*span))
            else:
                stack += [(parent, child) for child in reversed(children)]
        raise NervuraError(
            f"The parse tree exceeds the limit of {MAX_TREE_NODES:,} nodes. Simplify the grammar."
        )

    def _find_null_children(self) -> dict[int, list[int] | None]:
        """Map each symbol to its children over an empty span; None means an inserted terminal."""
        parser, null_values = self._parser, self._parser.null_values
        null_children: dict[int, list[int] | None] = {NO_INDEX: []}
        null_children |= {
            symbol: None
            for symbol, value in enumerate(parser.insertion_values)
            if value > -np.inf and _is_optimal(value, null_values[symbol])
        }
        rules = zip(parser.grammar.rules.tolist(), parser.rule_weights, strict=True)
        optimal_rules = [
            (parent, [left, right])
            for (parent, left, right, _), weight in rules
            if null_values[parent] > -np.inf
            and _is_optimal(weight + null_values[left] + null_values[right], null_values[parent])
        ]
        # Resolving children before parents excludes cyclic derivations.
        while resolved := {
            parent: [child for child in children if child != NO_INDEX]
            for parent, children in optimal_rules
            if parent not in null_children and set(children) <= null_children.keys()
        }:
            null_children |= resolved
        return null_children

    def _find_split(self, symbol: int, i: int, j: int) -> list[Span] | None:
        """Return two nonempty child spans that attain the chart's value, if there are any."""
        if j - i < 2:
            return None
        for left, right, weight in self._binary_rules[symbol]:
            values = self._chart[left, i, i + 1 : j] + self._chart[right, j, i + 1 : j]
            offset = int(values.argmax())
            if _is_optimal(weight + values[offset], self._chart[symbol, i, j]):
                return [(left, i, i + 1 + offset), (right, i + 1 + offset, j)]
        return None

    def _is_lexical(self, symbol: int, i: int, j: int) -> bool:
        return _is_optimal(self._get_lexical_value(symbol, i, j), self._chart[symbol, i, j])

    def _find_children(self, symbol: int, i: int, j: int) -> list[Span] | None:
        """Return the children of a span in the best tree, or None if its child is a terminal."""
        if i == j:
            children = self._null_children[symbol]
            return None if children is None else [(child, i, i) for child in children]
        if self._is_lexical(symbol, i, j):
            return None
        # Breadth-first search finds the shortest chain of unary rules, so it follows no cycle.
        queue, visited = deque[tuple[int, list[Span]]]([(symbol, [])]), {symbol}
        while True:
            current, first_expansion = queue.popleft()
            split = self._find_split(current, i, j)
            if split or (first_expansion and self._is_lexical(current, i, j)):
                return first_expansion or split
            for child, rule, sibling, weight in self._unary_rules[current]:
                value = weight + self._chart[child, i, j]
                if child in visited or not _is_optimal(value, self._chart[current, i, j]):
                    continue
                if self._parser.grammar.rules[rule, 1] == child:
                    spans = [(child, i, j), (sibling, j, j)]
                else:
                    spans = [(sibling, i, i), (child, i, j)]
                expansion = [span for span in spans if span[0] != NO_INDEX]
                queue.append((child, first_expansion or expansion))
                visited.add(child)


def _group_by_parent(rules: RuleTable) -> dict[int, list[tuple[Any, ...]]]:
    """Map each parent to its rules, as tuples of the other symbols followed by the weight."""
    groups = defaultdict(list)
    for (parent, *symbols), weight in zip(*(array.tolist() for array in rules), strict=True):
        groups[parent].append((*symbols, weight))
    return groups
