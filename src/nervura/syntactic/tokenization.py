"""Conversion between text and sequences of terminals."""

from collections.abc import Iterable, Sequence
from unicodedata import normalize

type String = str | Sequence[str]
"""Text, or a sequence of terminals."""


class Tokenizer:
    """Splits text into characters if every terminal is one character, and otherwise into words.

    Text whose accents are encoded differently from the terminals' is matched through NFC.
    """

    def __init__(self, terminals: Sequence[str]) -> None:
        self._terminals = set(terminals)
        self._is_character_level = all(len(terminal) == 1 for terminal in terminals)
        self._terminals_by_nfc = {normalize("NFC", terminal): terminal for terminal in terminals}

    def split_string(self, string: String) -> list[str]:
        """Return the tokens of `string`. Whitespace is dropped unless it is a terminal."""
        if not isinstance(string, str):
            return list(map(str, string))
        if not self._is_character_level:
            return [self._match_word(word) for word in string.split()]
        if not self._terminals.issuperset("".join(string.split())):
            string = normalize("NFC", string)
        return [char for char in string if not char.isspace() or char in self._terminals]

    def join_tokens(self, tokens: Iterable[str]) -> str:
        """Return the text that `split_string` splits into `tokens`."""
        return ("" if self._is_character_level else " ").join(tokens)

    def _match_word(self, word: str) -> str:
        if word in self._terminals:
            return word
        return self._terminals_by_nfc.get(normalize("NFC", word), word)
