"""A CYK chart parser that is generic over the semiring."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nervura.errors import NervuraError
from nervura.kernels.arrays import Floats, Ints
from nervura.kernels.compiler import kernel
from nervura.kernels.threads import make_slices
from nervura.syntactic.binarization import NO_INDEX, BinaryGrammar
from nervura.syntactic.semirings import (
    INSIDE,
    add_values,
    compute_kleene_star,
    get_one,
    get_zero,
    multiply_values,
)

MAX_STRING_LENGTH = 2000
MAX_CHART_CELLS = 250_000_000
MAX_OPERATIONS = 2e10


class RuleTable(NamedTuple):
    """Rules as rows of symbol indices, with one semiring weight per row."""

    symbols: Ints
    weights: Floats


class ChartParser:
    """A parser for one grammar, one semiring and one set of rule weights.

    Parameters
    ----------
    grammar : BinaryGrammar
        The grammar to parse with.
    semiring : int
        A code from `nervura.syntactic.semirings`.
    weights : ndarray of shape (n_original_rules,)
        Semiring weight of each rule of the original grammar.
    insertion_weights : ndarray of shape (n_terminals,), default=None
        Weight with which each terminal derives the empty string, for error correction.

    Attributes
    ----------
    null_values : ndarray of shape (n_symbols + 1,)
        Value of each symbol over the empty string. The last entry is the semiring's one, so that
        indexing with `NO_INDEX` needs no special case.
    binary_rules : RuleTable
        Parent, left child and right child of each rule with two children.
    unary_rules : RuleTable
        Parent, child, rule index and nulled sibling of each derivation step in which one child
        covers the parent's whole span. A unit rule's sibling is `NO_INDEX`.
    unary_closure : RuleTable
        Ancestor and descendant of each pair in the transitive closure of `unary_rules`.
    """

    def __init__(
        self,
        grammar: BinaryGrammar,
        semiring: int,
        weights: Floats,
        insertion_weights: Floats | None = None,
    ) -> None:
        self.grammar, self.semiring, self.zero = grammar, semiring, get_zero(semiring)
        rules, lexicon = grammar.rules, grammar.lexicon
        padded_weights = np.append(weights, get_one(semiring))  # For the auxiliary rules.
        self.rule_weights = padded_weights[rules[:, 3]]
        self.lexical_weights = padded_weights[lexicon[:, 2]]
        self.insertion_values: Floats = np.full(grammar.n_symbols, self.zero)
        if insertion_weights is not None:
            np.maximum.at(self.insertion_values, lexicon[:, 0], insertion_weights[lexicon[:, 1]])
        self.null_values = self._compute_null_values(is_counting=not weights.any())

        is_binary = rules[:, 2] != NO_INDEX
        self.binary_rules = RuleTable(rules[is_binary, :3].copy(), self.rule_weights[is_binary])
        indexed_rules = np.column_stack([rules[:, :3], np.arange(len(rules))])
        right_nulled = indexed_rules[rules[:, 1] != NO_INDEX][:, [0, 1, 3, 2]]
        left_nulled = indexed_rules[is_binary][:, [0, 2, 3, 1]]
        unary = np.vstack([right_nulled, left_nulled])
        unary = np.ascontiguousarray(unary[self.null_values[unary[:, 3]] != self.zero])
        self.unary_rules = RuleTable(unary, np.empty(len(unary)))

        closure = np.full((grammar.n_symbols,) * 2, self.zero)
        _compute_closure(semiring, self.unary_rules, self.rule_weights, self.null_values, closure)
        is_reachable = closure != self.zero
        self.unary_closure = RuleTable(
            np.ascontiguousarray(np.argwhere(is_reachable)), closure[is_reachable]
        )

    def _compute_null_values(self, is_counting: bool) -> Floats:
        """Return each symbol's value over the empty string, by fixed-point iteration."""
        rules = RuleTable(self.grammar.rules, self.rule_weights)
        initial_values = np.append(self.insertion_values, get_one(self.semiring))
        values, buffer = initial_values.copy(), initial_values.copy()
        max_iterations = 2 * self.grammar.n_symbols + 2
        if self.semiring == INSIDE and not is_counting:  # Probabilities converge only in the limit.
            max_iterations = max(max_iterations, 10**7 // (1 + len(self.rule_weights)))
        _iterate_null_values(self.semiring, rules, initial_values, values, buffer, max_iterations)
        if self.semiring == INSIDE and is_counting:  # A count that still increases has a cycle.
            previous_values = values.copy()
            _iterate_null_values(INSIDE, rules, initial_values, values, buffer, max_iterations)
            values[values != previous_values] = np.inf
        return values

    def compute_lexical_values(self, tokens: Sequence[str]) -> Floats:
        """Return each symbol's lexical-rule weight for each token: `(n_symbols, n_tokens)`."""
        self.check_length(len(tokens))
        lexicon, terminal_indices = self.grammar.lexicon, self.grammar.terminal_indices
        terminals = np.array([terminal_indices.get(token, NO_INDEX) for token in tokens], int)
        entries, positions = np.nonzero(lexicon[:, 1:2] == terminals)
        values = np.full((self.grammar.n_symbols, len(tokens)), self.zero)
        values[lexicon[entries, 0], positions] = self.lexical_weights[entries]
        return values

    def check_length(self, n_tokens: int) -> None:
        """Raise NervuraError if parsing `n_tokens` would exceed the memory or time limit."""
        max_length = min(
            MAX_STRING_LENGTH,
            int(math.sqrt(MAX_CHART_CELLS / self.grammar.n_symbols)),
            int((6 * MAX_OPERATIONS / max(1, len(self.binary_rules.weights))) ** (1 / 3)),
        )
        if n_tokens > max_length:
            raise NervuraError(
                f"The string has {n_tokens:,} symbols, which exceeds the limit of {max_length:,} "
                "for this grammar. Split it into shorter strings."
            )

    def create_chart(self, n_tokens: int) -> Floats:
        """Return a chart with only the empty spans set. `chart[symbol, i, j]` is `tokens[i:j]`."""
        chart = np.full((self.grammar.n_symbols, n_tokens + 1, n_tokens + 1), self.zero)
        positions = np.arange(n_tokens + 1)
        chart[:, positions, positions] = self.null_values[:-1, None]
        return chart

    def parse_tokens(self, tokens: Sequence[str], max_width: int | None = None) -> Floats:
        """Return the chart of `tokens`, filled for spans of at most `max_width` tokens."""
        lexical_values, positions = self.compute_lexical_values(tokens), np.arange(len(tokens))
        chart = self.create_chart(len(tokens))
        chart[:, positions, positions + 1] = lexical_values
        return self.fill_chart(chart, max_width)

    def fill_chart(self, chart: Floats, max_width: int | None = None) -> Floats:
        """Complete in place, and return, a chart that holds the lexical values."""
        n_symbols, n_positions, _ = chart.shape
        span_bounds = np.full((2, n_positions, n_symbols, 2), [n_positions, -1])
        widths = np.arange(1, n_positions if max_width is None else max_width + 1)
        # Short kernel calls keep the process responsive to KeyboardInterrupt.
        widths_per_call = 10**8 // (n_positions**2 * (1 + len(self.binary_rules.weights)))
        for width_slice in make_slices(len(widths), widths_per_call):
            _fill_spans(
                self.semiring,
                self.binary_rules,
                self.unary_closure,
                widths[width_slice],
                chart,
                span_bounds,
                np.empty((2, n_symbols)),
            )
        return chart


@kernel
def _iterate_null_values(
    semiring: int,
    rules: RuleTable,
    initial_values: Floats,
    values: Floats,
    new_values: Floats,
    max_iterations: int,
) -> None:
    """Apply `rules` to `values` in place until a fixed point. `new_values` is a work buffer."""
    for _ in range(max_iterations):
        for symbol in range(len(values)):
            new_values[symbol] = initial_values[symbol]
        for i in range(len(rules.weights)):
            parent, left, right = rules.symbols[i, 0], rules.symbols[i, 1], rules.symbols[i, 2]
            children_value = multiply_values(semiring, values[left], values[right])
            rule_value = multiply_values(semiring, rules.weights[i], children_value)
            new_values[parent] = add_values(semiring, new_values[parent], rule_value)
        has_changed = False
        for symbol in range(len(values)):
            has_changed |= new_values[symbol] != values[symbol]
            values[symbol] = new_values[symbol]
        if not has_changed:
            return


@kernel
def _compute_closure(
    semiring: int,
    unary_rules: RuleTable,
    rule_weights: Floats,
    null_values: Floats,
    closure: Floats,
) -> None:
    """Write `unary_rules.weights`, and their transitive `closure` by Kleene's algorithm."""
    symbols, weights = unary_rules
    for i in range(len(weights)):
        parent, child, rule, sibling = symbols[i, 0], symbols[i, 1], symbols[i, 2], symbols[i, 3]
        weights[i] = multiply_values(semiring, rule_weights[rule], null_values[sibling])
        closure[parent, child] = add_values(semiring, closure[parent, child], weights[i])
    for pivot in range(len(closure)):
        cycle_value = compute_kleene_star(semiring, closure[pivot, pivot])
        for source in range(len(closure)):
            if source != pivot and closure[source, pivot] != get_zero(semiring):
                prefix_value = multiply_values(semiring, closure[source, pivot], cycle_value)
                for target in range(len(closure)):
                    path_value = multiply_values(semiring, prefix_value, closure[pivot, target])
                    closure[source, target] = add_values(
                        semiring, closure[source, target], path_value
                    )
        for target in range(len(closure)):
            closure[pivot, target] = multiply_values(semiring, cycle_value, closure[pivot, target])


@kernel
def _fill_spans(
    semiring: int,
    binary_rules: RuleTable,
    unary_closure: RuleTable,
    widths: Ints,
    chart: Floats,
    span_bounds: Ints,
    buffers: Floats,
) -> None:
    """Fill the spans of the given `widths`, updating `chart` and `span_bounds` in place.

    Each value is mirrored at `chart[symbol, j, i]`, so that the inner loop reads both children
    contiguously. `span_bounds[0, i, symbol]` is the minimum and maximum end of the symbol's spans
    that start at i, and `span_bounds[1, j, symbol]` the minimum and maximum start of those that end
    at j. Split points outside either range are skipped.
    """
    direct_values, closed_values, zero = buffers[0], buffers[1], get_zero(semiring)
    ends, starts = span_bounds[0], span_bounds[1]
    for width in widths:
        for i in range(chart.shape[1] - width):
            j, is_empty = i + width, True
            for symbol in range(len(chart)):
                direct_values[symbol] = chart[symbol, i, j]
            for rule in range(len(binary_rules.weights)):
                parent = binary_rules.symbols[rule, 0]
                left = binary_rules.symbols[rule, 1]
                right = binary_rules.symbols[rule, 2]
                first_split = max(ends[i, left, 0], starts[j, right, 0])
                last_split = min(ends[i, left, 1], starts[j, right, 1])
                if first_split <= last_split:
                    left_values = chart[left, i, first_split:]
                    right_values = chart[right, j, first_split:]
                    total = zero
                    for k in range(last_split + 1 - first_split):
                        value = multiply_values(semiring, left_values[k], right_values[k])
                        total = add_values(semiring, total, value)
                    total = multiply_values(semiring, binary_rules.weights[rule], total)
                    direct_values[parent] = add_values(semiring, direct_values[parent], total)
            for symbol in range(len(chart)):
                closed_values[symbol] = direct_values[symbol]
                is_empty &= direct_values[symbol] == zero
            if is_empty:
                continue
            for k in range(len(unary_closure.weights)):
                ancestor, child = unary_closure.symbols[k, 0], unary_closure.symbols[k, 1]
                value = multiply_values(semiring, unary_closure.weights[k], direct_values[child])
                closed_values[ancestor] = add_values(semiring, closed_values[ancestor], value)
            for symbol in range(len(chart)):
                if closed_values[symbol] != zero:
                    chart[symbol, i, j] = chart[symbol, j, i] = closed_values[symbol]
                    ends[i, symbol, 0], ends[i, symbol, 1] = min(ends[i, symbol, 0], j), j
                    starts[j, symbol, 0], starts[j, symbol, 1] = i, max(starts[j, symbol, 1], i)
