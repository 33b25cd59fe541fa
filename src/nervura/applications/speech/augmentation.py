"""Perturbed copies of training recordings."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy import signal

from nervura.applications.speech.frontend import Frontend
from nervura.io.audio import read_audio
from nervura.kernels.arrays import Floats, Ints

_SPEEDS = 0.9, 0.95, 1.0, 1.05, 1.1
_SIGNAL_TO_NOISE_DB = 15, 50


def make_perturbed_rows(
    frontend: Frontend,
    audio_paths: Sequence[Path],
    labels: Sequence[Ints],
    copy_count: int,
    seed: int,
) -> tuple[Floats, Ints]:
    """Return the rows and states of each recording, and of `copy_count` perturbed copies of it."""
    rng = np.random.default_rng(seed)
    rows, states = [], []
    for path, frame_states in zip(audio_paths, labels, strict=True):
        samples, sample_rate = read_audio(path)
        copies = [(samples, 1.0)]
        copies += [(_add_noise(samples, rng), rng.choice(_SPEEDS)) for _ in range(copy_count)]
        for waveform, speed in copies:
            # Declaring a higher sample rate speeds up the recording and raises its pitch.
            frames = frontend.compute_frames([(waveform, round(sample_rate * speed))])
            rows.append(frontend.stack_context(frames))
            source_frames = np.linspace(0, len(frame_states) - 1, len(frames)).round().astype(int)
            states.append(frame_states[source_frames])
    return np.vstack(rows), np.concatenate(states)


def _add_noise(samples: Floats, rng: np.random.Generator) -> Floats:
    """Add noise of a random level and a random colour, from white to nearly brown."""
    noise = signal.lfilter([1], [1, -rng.uniform(0, 0.98)], rng.standard_normal(len(samples)))
    gain = samples.std() / max(noise.std(), 1e-9) * 10 ** (-rng.uniform(*_SIGNAL_TO_NOISE_DB) / 20)
    return np.asarray(samples + gain * noise, np.float32)
