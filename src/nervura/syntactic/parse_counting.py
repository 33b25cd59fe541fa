"""Exact counts of parse trees, by modular parsing and the Chinese remainder theorem."""

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np

from nervura.errors import NervuraError
from nervura.syntactic.binarization import BinaryGrammar
from nervura.syntactic.chart import ChartParser
from nervura.syntactic.semirings import INSIDE

MAX_COUNT_DIGITS = 4000


def count_parse_trees(grammar: BinaryGrammar, n_rules: int, tokens: Sequence[str]) -> int | float:
    """Return the number of parse trees of `tokens`, or `math.inf` if a cycle applies."""
    log_count = ChartParser(grammar, INSIDE, np.zeros(n_rules)).parse_tokens(tokens)[0, 0, -1]
    if log_count == math.inf:
        return math.inf
    if log_count < 20:  # The rounding error is far below 1.
        return round(math.exp(log_count))
    if log_count > MAX_COUNT_DIGITS * math.log(10):
        raise NervuraError(
            f"The number of parse trees exceeds the limit of {MAX_COUNT_DIGITS:,} digits. "
            "Use a shorter string."
        )
    count, modulus, primes = 0, 1, _generate_primes()
    while math.log(modulus) < log_count + 1:
        prime = next(primes)
        residue = int(ChartParser(grammar, prime, np.ones(n_rules)).parse_tokens(tokens)[0, 0, -1])
        count += modulus * ((residue - count) * pow(modulus, -1, prime) % prime)
        modulus *= prime
    return count


def _generate_primes() -> Iterator[int]:
    """Yield primes below 2**31 in descending order; a product of two residues fits in int64."""
    divisors = np.arange(2, 2**16)
    return (n for n in itertools.count(2**31 - 1, -2) if (n % divisors).all())
