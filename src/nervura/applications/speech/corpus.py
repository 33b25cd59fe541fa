"""Recordings with their transcripts or timed labels, as input for training."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from nervura.applications.speech.lexicon import (
    STATES_PER_PHONE,
    Pronunciations,
    add_possessives,
    load_pronunciations,
    tokenize_words,
)
from nervura.diagnostics import DiagnosticCode
from nervura.errors import NervuraError, warn
from nervura.features.audio import FRAMES_PER_SECOND
from nervura.io.audio import iterate_audio_blocks
from nervura.io.phones import PAUSE, read_phones
from nervura.io.text import read_text
from nervura.kernels.arrays import Floats

MAX_ALIGNED_SECONDS = 120
"""The longest recording without timed labels. Alignment takes quadratic time and memory."""
UNLABELED_RECORDINGS = DiagnosticCode(
    "unlabeled-recordings", "Skipped {count:recording|recordings} with no .txt or .lab file."
)
UNKNOWN_WORDS = DiagnosticCode(
    "unknown-words",
    "Skipped {count:recording|recordings} with words that have no pronunciation, such as "
    "{words!q}. Spell out numbers, or pass a {@dictionary} that has the words.",
)


class Utterance(NamedTuple):
    """A recording and what is said in it."""

    path: Path
    segments: list[list[tuple[str, ...]]]  # Consecutive parts, each with its alternative phones.
    end_times: Floats | None  # Of the segments, if a .lab file gives them.


class Corpus(NamedTuple):
    """The usable utterances, all text for the language model, and the dictionary."""

    utterances: list[Utterance]
    text: str
    pronunciations: Pronunciations


def has_annotation(audio_path: Path) -> bool:
    """Return whether a transcript or a label file has the name of `audio_path`."""
    return any(audio_path.with_suffix(suffix).exists() for suffix in (".txt", ".lab"))


def read_transcript(audio_path: Path) -> str:
    """Return the text of the .txt file that belongs to `audio_path`, or "" if there is none."""
    text_path = audio_path.with_suffix(".txt")
    return read_text(text_path) if text_path.exists() else ""


def read_corpus(audio_paths: Sequence[Path], dictionary: Path | None, extra_text: str) -> Corpus:
    """Pair each recording with its .lab file or else its transcript. Warn of skipped ones."""
    annotated_paths = list(filter(has_annotation, audio_paths))
    transcripts = {path: read_transcript(path) for path in annotated_paths}
    label_paths = {path: path.with_suffix(".lab") for path in annotated_paths}
    timed_labels = {path: read_phones(lab) for path, lab in label_paths.items() if lab.exists()}
    all_labels = {label for _, labels in timed_labels.values() for label in labels}
    pronunciations, normalize = load_pronunciations(dictionary, all_labels)
    text = "\n".join([*transcripts.values(), extra_text]).strip()
    if dictionary is None:
        add_possessives(pronunciations, tokenize_words(text))

    utterances, unknown_words = [], []
    for path, transcript in transcripts.items():
        words = tokenize_words(transcript)
        if path in timed_labels:
            end_times, labels = timed_labels[path]
            utterances.append(_make_timed_utterance(path, end_times, list(map(normalize, labels))))
        elif missing_words := [word for word in words if word not in pronunciations]:
            unknown_words.append(missing_words[0])
        else:
            utterances.append(
                _make_untimed_utterance(path, [pronunciations[word] for word in words])
            )

    if len(annotated_paths) < len(audio_paths):
        warn(UNLABELED_RECORDINGS(count=len(audio_paths) - len(annotated_paths)))
    if unknown_words:
        diagnostic = UNKNOWN_WORDS(count=len(unknown_words), words=unknown_words[:3])
        if not utterances:
            raise NervuraError(diagnostic)
        warn(diagnostic)
    return Corpus(utterances, text, pronunciations)


def _measure_duration(path: Path) -> float:
    return sum(len(samples) / sample_rate for samples, sample_rate in iterate_audio_blocks(path))


def _make_timed_utterance(path: Path, end_times: Floats, phones: list[str]) -> Utterance:
    duration = _measure_duration(path)
    if abs(end_times[-1] - duration) > 1 + 0.25 * end_times[-1]:
        raise NervuraError(
            f'The labels of "{path}" end at {end_times[-1]:g} s, but the recording lasts '
            f"{duration:g} s. Check that the .lab file belongs to it and gives times in seconds."
        )
    return Utterance(path, [[(phone,)] for phone in phones], end_times)


def _make_untimed_utterance(path: Path, words: list[list[tuple[str, ...]]]) -> Utterance:
    duration = _measure_duration(path)
    if duration > MAX_ALIGNED_SECONDS:
        raise NervuraError(
            f'"{path}" lasts {duration:g} s, and the limit without a .lab file is '
            f"{MAX_ALIGNED_SECONDS} s. Split the recording and its transcript into sentences."
        )
    phone_count = sum(len(variants[0]) for variants in words)
    if not 0 < STATES_PER_PHONE * phone_count < duration * FRAMES_PER_SECOND:
        raise NervuraError(
            f'The transcript of "{path}" has {len(words)} words, but the recording lasts '
            f"{duration:g} s. Check that the .txt file belongs to it."
        )
    optional_pause: list[tuple[str, ...]] = [(), (PAUSE,)]
    segments = [segment for variants in words for segment in (variants, optional_pause)]
    return Utterance(path, [optional_pause, *segments], None)
