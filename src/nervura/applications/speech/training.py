"""Training of the phonetic typewriter."""

import math
from collections.abc import Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from nervura.applications.speech import lexicon
from nervura.applications.speech.acoustic_model import choose_sample_rate, create_classifier
from nervura.applications.speech.augmentation import make_perturbed_rows
from nervura.applications.speech.corpus import read_corpus
from nervura.applications.speech.flat_start import label_frames
from nervura.applications.speech.frontend import Frontend
from nervura.applications.speech.typewriter import Typewriter
from nervura.errors import NervuraError
from nervura.features.audio import MFCC
from nervura.io.phones import PAUSE
from nervura.kernels.arrays import Floats, Ints
from nervura.maps.classifier import SOMClassifier

_CONTEXT_OFFSETS = -5, -3, -2, -1, 0, 1, 2, 3, 5
"""A wider context classifies frames better, but recognizes unseen words worse."""
_TARGET_ROW_COUNT, _MAX_COPY_COUNT = 500_000, 11
"""Perturbed copies are added until the training set has about this many frames."""
_CLASSIFIER_PARAMETERS: dict[str, dict[str, Any]] = {
    "mlp": {
        "hidden_layer_sizes": (384, 384),
        "n_epochs": 3,
        "dropout": 0.15,
        "learning_rate": 0.004,
        "weight_decay": 0.1,
        "label_smoothing": 0,  # Divided by the priors, smoothing would favour rare phones.
    },
    "glvq": {"prototypes_per_class": 4, "steepness": 5, "n_epochs": 3, "batch_size": 256},
}
_MAX_MAP_ROWS = 20_000


def train_typewriter(
    audio_paths: Sequence[str | Path],
    classifier: str = "mlp",
    text: str = "",
    dictionary: str | Path | None = None,
    seed: int = 0,
) -> Typewriter:
    """Train a speech recognizer on recordings and their transcripts.

    Parameters
    ----------
    audio_paths : sequence of str or Path
        The recordings. Each needs a file of the same name with its transcript (.txt), with timed
        phone labels (.lab), or both.
    classifier : {"mlp", "glvq"}, default="mlp"
        The network that classifies frames.
    text : str, default=""
        More text for the language model, besides the transcripts.
    dictionary : str or Path, default=None
        A file with a word and its phones on each line. None uses the CMU Pronouncing Dictionary,
        and adds a general English vocabulary and language model.
    seed : int, default=0
        The seed of the augmentation and of the networks.

    Returns
    -------
    Typewriter
        The trained recognizer.
    """
    model = create_classifier(classifier, seed, _CLASSIFIER_PARAMETERS)
    corpus = read_corpus(
        list(map(Path, audio_paths)), Path(dictionary) if dictionary else None, text
    )
    paths = [utterance.path for utterance in corpus.utterances]
    parts = (part for utterance in corpus.utterances for part in utterance.segments)
    phone_states = lexicon.assign_states(
        phone for part in parts for variant in part for phone in variant
    )
    if len(phone_states) < 3:
        raise NervuraError(
            f"The {len(paths)} annotated recordings have {len(phone_states) - 1} distinct phones "
            "besides pauses; at least 2 are needed. Check their .txt or .lab files."
        )

    frontend = Frontend(MFCC(choose_sample_rate(paths), 14, 40), np.array(_CONTEXT_OFFSETS), True)
    frames = list(map(frontend.read_frames, paths))
    rows = list(map(frontend.stack_context, frames))
    labels = label_frames(corpus.utterances, frames, rows, phone_states, seed)
    phone_names = np.array([PAUSE, *np.repeat(list(phone_states)[1:], lexicon.STATES_PER_PHONE)])
    projection, som = _fit_phoneme_map(np.vstack(rows), phone_names[np.concatenate(labels)], seed)

    copy_count = min(_MAX_COPY_COUNT, math.ceil(_TARGET_ROW_COUNT / sum(map(len, frames))) - 1)
    X, y = make_perturbed_rows(frontend, paths, labels, copy_count, seed)
    trained_states, frame_counts = np.unique(y, return_counts=True)
    phone_columns = _find_phone_columns(phone_states, trained_states)
    phone_sequences = (
        [phone for phone, _ in groupby(phone_names[states].tolist())] for states in labels
    )
    phone_decoder = lexicon.build_phone_decoder(phone_columns, phone_sequences)
    word_decoder = None
    if corpus.text:
        word_decoder = lexicon.build_word_decoder(
            phone_columns, corpus.pronunciations, corpus.text, is_english=dictionary is None
        )
    log_priors = np.log(frame_counts / len(y))
    return Typewriter(
        frontend, model.fit(X, y), log_priors, projection, som, phone_decoder, word_decoder
    )


def _find_phone_columns(
    phone_states: Mapping[str, Sequence[int]], trained_states: Ints
) -> dict[str, list[int]]:
    """Return the classifier's output columns for each phone whose states all have frames."""
    if trained_states[0] != 0:
        raise NervuraError(
            f'The recordings have no pauses. Keep some silence in them, labeled "{PAUSE}" or '
            '"sil" in any .lab files.'
        )
    return {
        phone: np.searchsorted(trained_states, states).tolist()
        for phone, states in phone_states.items()
        if np.isin(states, trained_states).all()
    }


def _fit_phoneme_map(X: Floats, phones: Any, seed: int) -> tuple[Floats, SOMClassifier]:
    """Return a discriminant projection of the rows, and a labelled map of the projected rows."""
    step = math.ceil(len(X) / _MAX_MAP_ROWS)
    X, phones = X[::step], phones[::step]
    projection = LinearDiscriminantAnalysis().fit(X, phones).scalings_[:, :20]
    som = SOMClassifier((12, 16), final_radius=0.6, random_state=seed).fit(X @ projection, phones)
    del som.labels_  # One value per training frame would inflate the model file.
    return projection, som
