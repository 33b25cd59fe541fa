"""The sample rate and the classifier of both speech recognizers."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from nervura.competitive.glvq import GLVQ
from nervura.io.audio import iterate_audio_blocks
from nervura.perceptrons.mlp import MLPClassifier
from nervura.training.constraints import Options, check_parameter


def choose_sample_rate(audio_paths: Sequence[Path]) -> int:
    """Return 16,000 Hz, or 8,000 if any recording has a rate below 16,000."""
    min_sample_rate = min(next(iterate_audio_blocks(path))[1] for path in audio_paths)
    return 16_000 if min_sample_rate >= 16_000 else 8000


def create_classifier(name: str, seed: int, parameters: Mapping[str, Mapping[str, Any]]) -> Any:
    """Return an MLP for "mlp" or a standardized matrix GLVQ for "glvq", with `parameters[name]`."""
    check_parameter("classifier", name, Options("glvq", "mlp"))
    if name == "mlp":
        return MLPClassifier(random_state=seed, **parameters[name])
    return make_pipeline(StandardScaler(), GLVQ("matrix", random_state=seed, **parameters[name]))
