"""Words, their pronunciations, and the HMM states of phones."""

import functools
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from nervura.applications.speech import language_model
from nervura.applications.speech.decoding import ViterbiDecoder
from nervura.diagnostics import DiagnosticCode
from nervura.errors import NervuraError
from nervura.io.phones import PAUSE, normalize_phone, read_pronunciations

type Pronunciations = dict[str, list[tuple[str, ...]]]

STATES_PER_PHONE = 3
MAX_VOCABULARY_SIZE = 100_000
_WORD_ACOUSTIC_SCALE, _PHONE_ACOUSTIC_SCALE, _WORD_BEAM = 0.25, 0.3, 13.0
_POSSESSIVE_ENDINGS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(["s", "z", "sh", "zh", "ch", "jh"], ("ih", "z")),
    **dict.fromkeys(["p", "t", "k", "f", "th"], ("s",)),
}
EMPTY_LEXICON = DiagnosticCode(
    "empty-lexicon",
    "No word has a pronunciation that uses only the phones of the recordings. "
    "Pass a matching {@dictionary}.",
)


def tokenize_words(text: str) -> list[str]:
    """Split `text` into lowercase words, which may contain one apostrophe."""
    normalized = unicodedata.normalize("NFC", text).lower().replace("’", "'")
    return re.findall(r"[^\W_]+(?:'[^\W_]+)?", normalized)


def split_sentences(text: str) -> list[list[str]]:
    """Split `text` into sentences of words, at end punctuation and at line breaks."""
    return [words for part in re.split(r"[.!?\n]", text) if (words := tokenize_words(part))]


def load_pronunciations(
    dictionary: Path | None, labels: set[str]
) -> tuple[Pronunciations, Callable[[str], str]]:
    """Read `dictionary`, or the CMU dictionary for None, to match the `labels` of any .lab files.

    Returns the pronunciations by word, and the function that normalized their phones. Letter case
    is kept only if it distinguishes two phones of one source, as SAMPA's `s` and `S` do.
    """
    entries = read_pronunciations(dictionary)
    symbols = {symbol for _, pronunciation in entries for symbol in pronunciation}
    keep_case = any(
        len({normalize_phone(symbol, keep_case=True) for symbol in source})
        > len({normalize_phone(symbol) for symbol in source})
        for source in (labels, symbols)
    )
    normalize = functools.partial(normalize_phone, keep_case=keep_case)
    phones = {symbol: normalize(symbol) for symbol in symbols}
    if not labels or "ax" in map(normalize, labels):
        phones["AH0"] = "ax"  # The CMU dictionary writes the schwa as an unstressed AH.
    pronunciations: Pronunciations = {}
    for word, entry in entries:
        variants = pronunciations.setdefault(word, [])
        if (variant := tuple(map(phones.__getitem__, entry))) not in variants:
            variants.append(variant)
    pronunciations.pop(PAUSE, None)
    return pronunciations, normalize


def add_possessives(pronunciations: Pronunciations, words: Iterable[str]) -> None:
    """Derive the English pronunciation of each of `words` that is a known word plus "'s"."""
    for word in set(words) - pronunciations.keys():
        if word.endswith("'s") and (stems := pronunciations.get(word[:-2])):
            pronunciations[word] = [
                stem + _POSSESSIVE_ENDINGS.get(stem[-1], ("z",)) for stem in stems
            ]


def assign_states(phones: Iterable[str]) -> dict[str, tuple[int, ...]]:
    """Return the acoustic states of each phone. A pause repeats state 0."""
    states = {PAUSE: (0,) * STATES_PER_PHONE}
    for index, phone in enumerate(sorted(set(phones) - {PAUSE})):
        states[phone] = tuple(
            range(1 + index * STATES_PER_PHONE, 1 + (index + 1) * STATES_PER_PHONE)
        )
    return states


def build_phone_decoder(
    phone_states: Mapping[str, Sequence[int]], sequences: Iterable[Sequence[str]]
) -> ViterbiDecoder:
    """Build a decoder of phones, with the bigrams of the phone `sequences`."""
    phone_indices = {phone: index for index, phone in enumerate(phone_states)}
    uniform_model = language_model.make_uniform_model(len(phone_indices))
    model = language_model.adapt_model(uniform_model, phone_indices, sequences)
    return ViterbiDecoder.from_lexicon(
        list(phone_states.items()), model, acoustic_scale=_PHONE_ACOUSTIC_SCALE
    )


def build_word_decoder(
    phone_states: Mapping[str, Sequence[int]],
    pronunciations: Pronunciations,
    text: str,
    *,
    is_english: bool,
) -> ViterbiDecoder:
    """Build a decoder for the words of `text`, then English words or the whole dictionary."""
    sentences = split_sentences(text)
    word_counts = Counter(word for sentence in sentences for word in sentence)
    other_words = language_model.list_english_words() if is_english else pronunciations
    candidates = dict.fromkeys([*(word for word, _ in word_counts.most_common()), *other_words])
    lexicon, word_indices = [(PAUSE, phone_states[PAUSE])], {PAUSE: 0}
    for word in candidates:
        for phones in pronunciations.get(word, []):
            if len(word_indices) <= MAX_VOCABULARY_SIZE and phone_states.keys() >= set(phones):
                lexicon.append((word, [state for phone in phones for state in phone_states[phone]]))
                word_indices.setdefault(word, len(word_indices))
    if len(lexicon) == 1:
        raise NervuraError(EMPTY_LEXICON())
    if is_english:
        base_model = language_model.load_english_model(word_indices)
    else:
        base_model = language_model.make_uniform_model(len(word_indices))
    model = language_model.adapt_model(base_model, word_indices, sentences)
    return ViterbiDecoder.from_lexicon(
        lexicon, model, acoustic_scale=_WORD_ACOUSTIC_SCALE, beam=_WORD_BEAM
    )
