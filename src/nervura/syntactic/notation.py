"""Parsing and formatting of grammars in NLTK's text notation."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from nervura.errors import NervuraError

MAX_GRAMMAR_LENGTH = 5_000_000
PROBABILITY_TOLERANCE = 0.0101
"""The allowed deviation of a nonterminal's probability sum from 1, as in 3 * 0.33."""
_NAME_PATTERN = r"[\w/](?:[\w/^<>]|-(?!>))*"
_TOKEN_PATTERN = re.compile(
    rf"""\s*(?:
        (?P<arrow>->|→)
        | (?P<name>{_NAME_PATTERN})
        | (?P<terminal>"[^"]*"|'[^']*')
        | (?P<bar>\|)
        | \[\s*(?P<probability>[0-9]*\.?[0-9]+(?:[eE][-+]?[0-9]+)?|[0-9]+\.)\s*\]
        | (?P<comment>\#.*)
        | (?P<invalid>\S+)
    )""",
    re.VERBOSE,
)


class Rule(NamedTuple):
    """A production of a context-free grammar.

    Parameters
    ----------
    left : str
        The nonterminal on the left-hand side.
    right : tuple of str
        The symbols on the right-hand side. A terminal has a leading quote, as in `'a`.
    probability : float or None
        The probability of the rule given `left`, or None in a grammar without probabilities.
    """

    left: str
    right: tuple[str, ...]
    probability: float | None = None


def is_terminal(symbol: str) -> bool:
    """Return whether a symbol of `Rule.right` is a terminal."""
    return symbol.startswith("'")


def parse_rules(text: str) -> tuple[list[Rule], str, dict[str, int]]:
    """Return the rules, the start symbol, and the first line number of each undefined symbol.

    Duplicate rules are merged, and their probabilities are summed.
    """
    if len(text) > MAX_GRAMMAR_LENGTH:
        raise NervuraError(
            f"The grammar exceeds the limit of {MAX_GRAMMAR_LENGTH:,} characters. Use fewer rules."
        )
    numbered_rules: list[tuple[int, Rule]] = []
    start = None
    for line_number, line in _iterate_logical_lines(text):
        if directive := re.fullmatch(rf"%\s*start\s+({_NAME_PATTERN})", line):
            start = directive[1]
        else:
            numbered_rules += [(line_number, rule) for rule in _parse_line(line, line_number)]
    if not numbered_rules:
        raise NervuraError("The grammar has no rules. Write them as: S -> 'a' S | 'b'")
    _check_probabilities(numbered_rules)

    probabilities: dict[tuple[str, tuple[str, ...]], float | None] = {}
    for _, (left, right, probability) in numbered_rules:
        previous = probabilities.get((left, right)) or 0
        probabilities[left, right] = None if probability is None else probability + previous
    rules = [Rule(*sides, probability) for sides, probability in probabilities.items()]

    defined_symbols = {rule.left for rule in rules}
    if start is not None and start not in defined_symbols:
        raise NervuraError(f"The start symbol {start} has no rules. Define it, or change %start.")
    undefined_symbols: dict[str, int] = {}
    for line_number, rule in numbered_rules:
        for symbol in rule.right:
            if not is_terminal(symbol) and symbol not in defined_symbols:
                undefined_symbols.setdefault(symbol, line_number)
    return rules, start or rules[0].left, undefined_symbols


def _iterate_logical_lines(text: str) -> Iterator[tuple[int, str]]:
    """Yield numbered lines, joining backslash continuations and skipping comments and blanks."""
    continuation = ""
    for line_number, line in enumerate([*text.splitlines(), ""], start=1):
        line, continuation = (continuation + line).strip(), ""
        if line.endswith("\\") and not line.startswith("#"):
            continuation = line[:-1] + " "
        elif line and not line.startswith("#"):
            yield line_number, line


def _parse_line(line: str, line_number: int) -> Iterator[Rule]:
    tokens = [
        (str(match.lastgroup), match[str(match.lastgroup)])
        for match in _TOKEN_PATTERN.finditer(line)
        if not match["comment"]
    ]
    if [kind for kind, _ in tokens[:2]] != ["name", "arrow"]:
        raise NervuraError(
            f"Line {line_number} must start with a nonterminal and ->, as in: S -> 'a' S"
        )
    right: list[str] = []
    probability = None
    for kind, token in [*tokens[2:], ("bar", "|")]:
        if kind == "bar":
            yield Rule(tokens[0][1], tuple(right), probability)
            right, probability = [], None
        elif kind == "probability" and probability is None:
            probability = float(token)
        elif kind == "name":
            right.append(token)
        elif kind == "terminal":
            if terminal := token[1:-1]:  # Empty quotes denote the empty string.
                right.append(f"'{terminal}")
        else:
            raise NervuraError(
                f"Line {line_number} has {token[:20]} where a symbol is expected. Enclose "
                "terminals in straight quotes, and write one rule per line."
            )


def _check_probabilities(numbered_rules: list[tuple[int, Rule]]) -> None:
    if all(rule.probability is None for _, rule in numbered_rules):
        return
    totals: dict[str, float] = defaultdict(float)
    for line_number, rule in numbered_rules:
        if rule.probability is None:
            raise NervuraError(
                f"Line {line_number} has a rule with no [probability]. Give one to every rule or "
                "to none."
            )
        totals[rule.left] += rule.probability
    for line_number, rule in numbered_rules:
        if abs(totals[rule.left] - 1) > PROBABILITY_TOLERANCE:
            raise NervuraError(
                f"Line {line_number}: the probabilities of {rule.left} sum to "
                f"{totals[rule.left]:g}, but must sum to 1."
            )


def format_rules(rules: Sequence[Rule], start: str) -> str:
    """Return text that `parse_rules` parses to the same `rules` and `start`."""
    lines = [] if start == rules[0].left else [f"%start {start}"]
    for i, (left, right, probability) in enumerate(rules):
        tokens = [_format_symbol(symbol) for symbol in right]
        if probability is not None:
            tokens.append(f"[{np.format_float_positional(probability, trim='0')}]")
        if i and rules[i - 1].left == left:
            lines[-1] = " ".join([lines[-1], "|", *tokens])
        else:
            lines.append(" ".join([left, "->", *tokens]))
    return "\n".join(lines)


def _format_symbol(symbol: str) -> str:
    if not is_terminal(symbol):
        return symbol
    quote = '"' if "'" in symbol[1:] else "'"
    return f"{quote}{symbol[1:]}{quote}"
