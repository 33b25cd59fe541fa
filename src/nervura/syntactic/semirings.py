"""Semiring operations for the chart parser.

Kernels identify a semiring by an integer code:

- `VITERBI`: max and plus on log-probabilities, which selects the best derivation.
- `INSIDE`: log-sum-exp and plus on log-probabilities, which sums over all derivations.
- A prime below 2**31: integer arithmetic modulo that prime, which counts derivations.
"""

import math

from nervura.kernels.compiler import inline, kernel

VITERBI, INSIDE = 0, 1


@kernel
def get_zero(semiring: int) -> float:
    """Return the additive identity, which is the value of a span with no derivation."""
    return -math.inf if semiring <= INSIDE else 0.0


@kernel
def get_one(semiring: int) -> float:
    """Return the multiplicative identity."""
    return 0.0 if semiring <= INSIDE else 1.0


@inline
def add_values(semiring: int, a: float, b: float) -> float:
    """Return the semiring sum of `a` and `b`."""
    if semiring > INSIDE:
        return a + b - semiring * (a + b >= semiring)
    high, low = (a, b) if a > b else (b, a)
    if semiring == VITERBI or low == -math.inf or high == math.inf:
        return high
    return high + math.log1p(math.exp(low - high))


@inline
def multiply_values(semiring: int, a: float, b: float) -> float:
    """Return the semiring product of `a` and `b`. Zero times infinity is zero, not NaN."""
    if semiring > INSIDE:
        return float(int(a) * int(b) % semiring)
    return a + b if a + b == a + b else -math.inf


@inline
def compute_kleene_star(semiring: int, a: float) -> float:
    """Return the semiring sum of all powers of `a`.

    A modular semiring returns one: callers use it only for counts that are known to be finite.
    """
    if semiring != INSIDE:
        return get_one(semiring)
    return math.inf if a >= 0 else -math.log(-math.expm1(a))
