"""The phonetic typewriter: a hybrid of a neural frame classifier and a hidden Markov model."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from nervura.applications.speech.decoding import ViterbiDecoder
from nervura.applications.speech.frontend import Frontend
from nervura.checks import require_array, require_instance
from nervura.features.audio import FRAMES_PER_SECOND
from nervura.io.phones import PAUSE
from nervura.kernels.arrays import Floats
from nervura.maps.classifier import SOMClassifier

_MAX_SEGMENT_FRAMES = 20 * FRAMES_PER_SECOND
"""Longer recordings are classified and decoded in segments, which bounds the memory."""


class Transcription(NamedTuple):
    """The phones and words of a recording, without pauses.

    Parameters
    ----------
    phones : list of str
        The phones, decoded without a dictionary.
    words : list of str or None
        The words. None if the model was trained without any text.
    word_times : list of (float, float)
        The start and end of each word, in seconds.
    trajectory : ndarray of shape (n_frames, n_components)
        Each 10 ms frame in the input space of the phoneme map.
    """

    phones: list[str]
    words: list[str] | None
    word_times: list[tuple[float, float]]
    trajectory: Floats


@dataclass(frozen=True)
class Typewriter:
    """A continuous speech recognizer. Get one from `train_typewriter` or from `load`.

    Parameters
    ----------
    frontend : Frontend
        Converts audio to one row per 10 ms frame.
    classifier : estimator
        Gives each row's probabilities of the acoustic states.
    log_priors : ndarray of shape (n_states,)
        Subtracted from the log probabilities, to give scaled log likelihoods.
    projection : ndarray of shape (n_features, n_components)
        From a row to the input space of `som`.
    som : SOMClassifier
        The phoneme map, which is used only for plots.
    phone_decoder : ViterbiDecoder
        The decoder of phones.
    word_decoder : ViterbiDecoder or None
        The decoder of words.

    References
    ----------
    T. Kohonen, "The 'neural' phonetic typewriter", Computer 21(3), 1988.
    """

    frontend: Frontend
    classifier: Any
    log_priors: Floats
    projection: Floats
    som: SOMClassifier
    phone_decoder: ViterbiDecoder
    word_decoder: ViterbiDecoder | None

    def transcribe(self, path: str | Path) -> str:
        """Convert a recording to text.

        Parameters
        ----------
        path : str or Path
            An audio file of up to 4 hours.

        Returns
        -------
        str
            The words in lower case, or the phones if the model has no vocabulary.
        """
        phones, words, _, _ = self.recognize(path)
        return " ".join(phones if words is None else words)

    def recognize(self, path: str | Path) -> Transcription:
        """Decode the phones and the timed words of a recording.

        Parameters
        ----------
        path : str or Path
            An audio file of up to 4 hours.

        Returns
        -------
        Transcription
            The phones, the words with their times, and the trajectory on the phoneme map.
        """
        phones, words, word_times, trajectories = [], [], [], []
        for offset, X, log_likelihoods in self._classify_segments(self.frontend.read_frames(path)):
            trajectories.append(X @ self.projection)
            decoded_phones = self.phone_decoder.decode(log_likelihoods)
            phones += [phone for phone, _, _ in decoded_phones if phone != PAUSE]
            decoded_words = self.word_decoder.decode(log_likelihoods) if self.word_decoder else []
            for word, start, stop in decoded_words:
                if word != PAUSE:
                    words.append(word)
                    word_times.append(
                        ((offset + start) / FRAMES_PER_SECOND, (offset + stop) / FRAMES_PER_SECOND)
                    )
        return Transcription(
            phones, words if self.word_decoder else None, word_times, np.vstack(trajectories)
        )

    def _classify_segments(self, frames: Floats) -> Iterator[tuple[int, Floats, Floats]]:
        """Yield each segment's first frame, rows and log likelihoods. Segments end in pauses."""
        start, pause_state = 0, self.phone_decoder.entry_states[0]
        while start < len(frames):
            X = self.frontend.stack_context(frames, start, start + _MAX_SEGMENT_FRAMES)
            probabilities, length = self.classifier.predict_proba(X), len(X)
            if start + length < len(frames):
                length = length // 2 + int(probabilities[length // 2 :, pause_state].argmax())
            log_probabilities = np.log(np.maximum(probabilities[:length], 1e-8))
            yield start, X[:length], log_probabilities - self.log_priors
            start += length

    def check_state(self) -> None:
        """Raise unless the parts have the right types and match the classifier's shape."""
        require_instance("frontend", self.frontend, Frontend)
        require_instance("phone_decoder", self.phone_decoder, ViterbiDecoder)
        require_instance("word_decoder", self.word_decoder, ViterbiDecoder, type(None))
        require_array("projection", self.projection, (self.classifier.n_features_in_, None))
        require_array("log_priors", self.log_priors, (len(self.classifier.classes_),))
        for decoder in filter(None, (self.phone_decoder, self.word_decoder)):
            decoder.check_indices(len(self.log_priors))
