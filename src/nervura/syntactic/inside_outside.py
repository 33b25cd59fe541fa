"""The expectation step of the inside-outside algorithm."""

import math
from collections.abc import Sequence

import numpy as np

from nervura.kernels.arrays import Floats
from nervura.kernels.compiler import kernel
from nervura.syntactic.binarization import NO_INDEX
from nervura.syntactic.chart import ChartParser, RuleTable


def compute_expected_counts(
    parser: ChartParser, tokens: Sequence[str], n_rules: int
) -> tuple[float, Floats]:
    """Return the log-probability of `tokens`, and the expected count of each original rule.

    `parser` must use the `INSIDE` semiring. All counts are 0 if the grammar rejects `tokens`.
    """
    grammar, chart = parser.grammar, parser.parse_tokens(tokens)
    if chart[0, 0, -1] == -np.inf:
        return -math.inf, np.zeros(n_rules)
    span_counts = np.zeros(chart.shape)
    span_counts[0, 0, -1] = 1
    binary_counts = np.zeros(len(parser.binary_rules.weights))
    unary_counts = np.zeros(len(parser.unary_rules.weights))
    _run_outside_pass(
        parser.binary_rules,
        parser.unary_rules,
        parser.unary_closure,
        chart,
        span_counts,
        np.empty(len(chart)),
        binary_counts,
        unary_counts,
    )
    rule_counts = np.zeros(len(grammar.rules))
    rule_counts[grammar.rules[:, 2] != NO_INDEX] = binary_counts
    np.add.at(rule_counts, parser.unary_rules.symbols[:, 2], unary_counts)

    null_counts = np.zeros(grammar.n_symbols + 1)  # The last entry absorbs NO_INDEX.
    null_counts[0] = not tokens
    np.add.at(null_counts, parser.unary_rules.symbols[:, 3], unary_counts)
    if null_counts[:-1].any():
        rule_counts += _count_rules_in_null_trees(parser, null_counts[:-1])

    terminals = np.array([grammar.terminal_indices[token] for token in tokens], int)
    entries, positions = np.nonzero(grammar.lexicon[:, 1:2] == terminals)
    spans = grammar.lexicon[entries, 0], positions, positions + 1
    lexical_posteriors = _compute_posteriors(parser.lexical_weights[entries], chart[spans])

    counts = np.zeros(n_rules + 1)  # The last entry absorbs the auxiliary rules.
    np.add.at(counts, grammar.rules[:, 3], rule_counts)
    np.add.at(counts, grammar.lexicon[entries, 2], span_counts[spans] * lexical_posteriors)
    return float(chart[0, 0, -1]), counts[:-1]


def _compute_posteriors(log_joint: Floats, log_marginal: Floats) -> Floats:
    return np.asarray(np.exp(log_joint - np.where(log_marginal > -np.inf, log_marginal, 0)))


def _count_rules_in_null_trees(parser: ChartParser, root_counts: Floats) -> Floats:
    """Return the expected rule counts in derivations of the empty string from `root_counts`.

    These derivations are a branching process, whose expected totals solve a linear system.
    """
    parents, lefts, rights, _ = parser.grammar.rules.T
    null_values = parser.null_values
    posteriors = _compute_posteriors(
        parser.rule_weights + null_values[lefts] + null_values[rights], null_values[parents]
    )
    mean_matrix = np.zeros((len(null_values), len(null_values)))
    for children in (lefts, rights):
        np.add.at(mean_matrix, (children, parents), posteriors)
    symbol_counts = np.linalg.solve(np.eye(len(root_counts)) - mean_matrix[:-1, :-1], root_counts)
    return np.asarray(symbol_counts[parents] * posteriors)


@kernel
def _run_outside_pass(
    binary_rules: RuleTable,
    unary_rules: RuleTable,
    unary_closure: RuleTable,
    chart: Floats,
    span_counts: Floats,
    direct_counts: Floats,
    binary_counts: Floats,
    unary_counts: Floats,
) -> None:
    """Propagate `span_counts` top-down, and accumulate `binary_counts` and `unary_counts`.

    `direct_counts` is a work buffer with one entry per symbol.
    """
    for width in range(chart.shape[1] - 1, 0, -1):
        for i in range(chart.shape[1] - width):
            j = i + width
            inside, counts = chart[:, i, j], span_counts[:, i, j]
            for symbol in range(len(chart)):
                direct_counts[symbol] = counts[symbol]
            for rule in range(len(unary_closure.weights)):
                parent, child = unary_closure.symbols[rule, 0], unary_closure.symbols[rule, 1]
                if direct_counts[parent]:
                    log_posterior = unary_closure.weights[rule] + inside[child] - inside[parent]
                    counts[child] += direct_counts[parent] * math.exp(log_posterior)
            for rule in range(len(unary_counts)):
                parent, child = unary_rules.symbols[rule, 0], unary_rules.symbols[rule, 1]
                if counts[parent]:
                    log_posterior = unary_rules.weights[rule] + inside[child] - inside[parent]
                    unary_counts[rule] += counts[parent] * math.exp(log_posterior)
            for rule in range(len(binary_counts)):
                parent = binary_rules.symbols[rule, 0]
                left = binary_rules.symbols[rule, 1]
                right = binary_rules.symbols[rule, 2]
                if not counts[parent]:
                    continue
                for k in range(i + 1, j):
                    value = binary_rules.weights[rule] + chart[left, i, k] + chart[right, j, k]
                    if value > -math.inf:
                        count = counts[parent] * math.exp(value - inside[parent])
                        binary_counts[rule] += count
                        span_counts[left, i, k] += count
                        span_counts[right, k, j] += count
