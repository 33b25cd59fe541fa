"""The error rates of a speech recognizer on annotated recordings."""

from collections.abc import Sequence
from pathlib import Path

from nervura.applications.speech.corpus import read_transcript
from nervura.applications.speech.error_rate import compute_error_rate
from nervura.applications.speech.lexicon import tokenize_words
from nervura.applications.speech.typewriter import Typewriter
from nervura.io.phones import PAUSE, normalize_phone, read_phones


def read_reference_phones(audio_path: Path, known_phones: Sequence[str]) -> list[str]:
    """Return the phones, without pauses, of the .lab file that belongs to `audio_path`."""
    _, labels = read_phones(audio_path.with_suffix(".lab"))
    keep_case = any(phone != phone.lower() for phone in known_phones)
    phones = (normalize_phone(label, keep_case=keep_case) for label in labels)
    return [phone for phone in phones if phone != PAUSE]


def evaluate_typewriter(typewriter: Typewriter, audio_paths: Sequence[Path]) -> dict[str, float]:
    """Return the error rates by name: of words from .txt files, and of phones from .lab files."""
    word_pairs, phone_pairs = [], []
    for path in audio_paths:
        phones, words, _, _ = typewriter.recognize(path)
        if words is not None and (reference := tokenize_words(read_transcript(path))):
            word_pairs.append((reference, words))
        if path.with_suffix(".lab").exists():
            phone_pairs.append(
                (read_reference_phones(path, typewriter.phone_decoder.tokens), phones)
            )
    rates = {}
    if word_pairs and typewriter.word_decoder:
        vocabulary = set(typewriter.word_decoder.tokens)
        is_unknown = [word not in vocabulary for reference, _ in word_pairs for word in reference]
        rates["Word error rate"] = compute_error_rate(word_pairs)
        rates["Out-of-vocabulary rate"] = sum(is_unknown) / len(is_unknown)
    if phone_pairs:
        rates["Phone error rate"] = compute_error_rate(phone_pairs)
    return rates
