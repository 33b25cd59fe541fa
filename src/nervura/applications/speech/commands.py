"""An isolated-word recognizer for a small vocabulary of commands."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from nervura.applications.speech.acoustic_model import choose_sample_rate, create_classifier
from nervura.checks import require_instance
from nervura.errors import NervuraError
from nervura.features.audio import MFCC, pool_segments
from nervura.io.audio import read_audio

_CLASSIFIER_PARAMETERS: dict[str, dict[str, Any]] = {
    "glvq": {"prototypes_per_class": 4, "steepness": 8},
    "mlp": {"dropout": 0.25},
}


@dataclass(frozen=True)
class CommandRecognizer:
    """Classifies a whole recording as one word, from MFCCs pooled over fixed segments."""

    mfcc: MFCC
    classifier: Any

    def transcribe(self, path: str | Path) -> str:
        """Return the word that is spoken in the audio file at `path`."""
        (frames,) = self.mfcc.transform([read_audio(path)])
        return str(self.classifier.predict([pool_segments(frames)])[0])

    def check_state(self) -> None:
        """Raise unless `mfcc` and `classifier` have the right types."""
        require_instance("mfcc", self.mfcc, MFCC)
        require_instance("classifier", self.classifier, BaseEstimator)


def infer_word_label(path: Path, root_directory: Path) -> str:
    """Return the subdirectory of `path`, or else its name up to the first "_", "-" or space."""
    parts = path.relative_to(root_directory).parts
    return parts[0] if len(parts) > 1 else re.split("[-_ ]", path.stem)[0]


def train_command_recognizer(
    audio_paths: Sequence[Path], words: Sequence[str], classifier: str = "glvq", seed: int = 0
) -> CommandRecognizer:
    """Train a "glvq" or "mlp" `classifier` on recordings that each contain one of `words`."""
    if not 2 <= len(set(words)) <= len(words) / 2:
        raise NervuraError(
            f"The recordings need labels, but their {len(words)} paths name {len(set(words))} "
            "distinct words. Add a .txt transcript for each recording, or supply two or more "
            "words with several recordings each, in one directory per word or named like yes_1.wav."
        )
    model = create_classifier(classifier, seed, _CLASSIFIER_PARAMETERS)
    mfcc = MFCC(choose_sample_rate(audio_paths))
    recordings = mfcc.transform(map(read_audio, audio_paths))
    X = np.array([pool_segments(frames) for frames in recordings])
    return CommandRecognizer(mfcc, model.fit(X, np.array(words)))
