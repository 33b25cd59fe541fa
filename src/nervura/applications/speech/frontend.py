"""From audio to the input rows of the typewriter's classifier."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from nervura.checks import require_indices, require_instance
from nervura.features.audio import FRAMES_PER_SECOND, MFCC
from nervura.io.audio import iterate_audio_blocks
from nervura.kernels.arrays import Floats, Ints


@dataclass(frozen=True)
class Frontend:
    """MFCCs, normalized per recording to remove the speaker's and the channel's offsets.

    Attributes
    ----------
    mfcc : MFCC
        The extractor.
    context_offsets : ndarray of shape (n_offsets,)
        The frames, relative to its own, that make up a frame's row.
    normalize_variance : bool
        Whether each coefficient is scaled to unit variance, besides being centred.
    """

    mfcc: MFCC
    context_offsets: Ints
    normalize_variance: bool

    def read_frames(self, path: str | Path) -> Floats:
        """Return the normalized frames of an audio file, holding little of its audio at a time."""
        return self.compute_frames(iterate_audio_blocks(path))

    def compute_frames(self, blocks: Iterable[tuple[Floats, int]]) -> Floats:
        """Return the normalized frames of consecutive (samples, sample rate) blocks.

        Each block but the last must span whole seconds, and at least two.
        """
        parts: list[Floats] = []
        overlap = np.empty(0, np.float32)
        for samples, sample_rate in blocks:
            (frames,) = self.mfcc.transform([(np.concatenate([overlap, samples]), sample_rate)])
            if parts:  # Switch in the middle of the overlap, where neither block is zero-padded.
                parts[-1] = parts[-1][: -FRAMES_PER_SECOND - 1]
                frames = frames[FRAMES_PER_SECOND:]
            parts.append(frames)
            overlap = samples[-2 * sample_rate :]
        frames = np.vstack(parts).astype(np.float32)
        frames -= frames.mean(axis=0, dtype=np.float64)
        if self.normalize_variance:
            frames /= np.maximum(frames.std(axis=0, dtype=np.float64), 1e-3)
        return frames

    def stack_context(self, frames: Floats, start: int = 0, stop: int | None = None) -> Floats:
        """Return a row for each of ``frames[start:stop]``. The edge frames repeat as padding."""
        indices = (
            np.arange(*slice(start, stop).indices(len(frames)))[:, None] + self.context_offsets
        )
        return np.asarray(frames[indices.clip(0, len(frames) - 1)].reshape(len(indices), -1))

    def check_state(self) -> None:
        """Raise unless the fields have valid types and ranges."""
        require_instance("mfcc", self.mfcc, MFCC)
        require_indices("context_offsets", self.context_offsets, None, -100, 101)
