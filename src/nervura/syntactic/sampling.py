"""Random generation of strings from a probabilistic grammar."""

import random
from collections.abc import Iterable, Sequence

from nervura.errors import NervuraError
from nervura.syntactic.notation import Rule, is_terminal

MAX_ATTEMPTS = 1000


class StringSampler:
    """Samples leftmost derivations, and rejects those that are too long or do not terminate."""

    def __init__(
        self, rules: Sequence[Rule], probabilities: Iterable[float], start: str, seed: int
    ) -> None:
        self._start, self._rng = start, random.Random(seed)
        self._alternatives: dict[str, tuple[list[tuple[str, ...]], list[float]]] = {}
        for rule, probability in zip(rules, probabilities, strict=True):
            expansions, cumulative_weights = self._alternatives.setdefault(rule.left, ([], []))
            expansions.append(rule.right[::-1])  # Reversed, to be pushed on a stack.
            previous_total = cumulative_weights[-1] if cumulative_weights else 0
            cumulative_weights.append(probability + previous_total)

    def sample_tokens(self, max_length: int) -> list[str]:
        """Return the terminals of one derivation that has at most `max_length` of them."""
        for _ in range(MAX_ATTEMPTS):
            tokens, stack = [], [self._start]
            for _ in range(20 * max_length + 1000):
                while stack and is_terminal(stack[-1]):
                    tokens.append(stack.pop()[1:])
                if not stack or stack[-1] not in self._alternatives or len(tokens) > max_length:
                    break
                expansions, cumulative_weights = self._alternatives[stack.pop()]
                stack += self._rng.choices(expansions, cum_weights=cumulative_weights)[0]
            if not stack and len(tokens) <= max_length:
                return tokens
        raise NervuraError(
            f"No derivation ended within max_length={max_length} in {MAX_ATTEMPTS:,} attempts. "
            "Increase max_length, or lower the probabilities of the recursive rules."
        )
