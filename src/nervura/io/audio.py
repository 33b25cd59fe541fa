"""Audio file reading."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from nervura.errors import NervuraError, import_extra
from nervura.kernels.arrays import Floats

AUDIO_SUFFIXES = {".wav", ".flac", ".ogg", ".mp3", ".aif", ".aiff"}
MAX_SECONDS = 4 * 3600
_BLOCK_SECONDS = 60
_UNKNOWN_LENGTH = 2**63 - 1
"""The frame count that libsndfile reports for a stream whose header has no length."""


def read_audio(path: str | Path) -> tuple[Floats, int]:
    """Return a file's float32 samples, mixed to mono, and its sample rate in hertz."""
    blocks, sample_rates = zip(*iterate_audio_blocks(path), strict=True)
    return np.concatenate(blocks), sample_rates[0]


def iterate_audio_blocks(path: str | Path) -> Iterator[tuple[Floats, int]]:
    """Yield a file's float32 samples by the minute, mixed to mono, each with the sample rate."""
    soundfile = import_extra("soundfile", "audio")
    try:
        with Path(path).open("rb") as binary_file, soundfile.SoundFile(binary_file) as file:
            sample_rate, sample_count = file.samplerate, 0
            _check_limits(path, 0 if file.frames == _UNKNOWN_LENGTH else file.frames, sample_rate)
            # soundfile seeks after each read of a seekable file, which fails at an unknown end.
            file.seekable = lambda: False
            block_size = min(_BLOCK_SECONDS * sample_rate, file.frames)
            while len(block := file.read(block_size, dtype="float32", always_2d=True)):
                sample_count += len(block)
                _check_limits(path, sample_count, sample_rate)
                if not np.isfinite(block).all():
                    raise NervuraError(f'"{path}" has samples that are not finite.')
                yield block.mean(axis=1), sample_rate
    except soundfile.LibsndfileError as error:
        raise NervuraError(f'"{path}" cannot be read as audio: {error.error_string}') from None
    if not sample_count:
        raise NervuraError(f'"{path}" has no samples.')


def _check_limits(path: str | Path, sample_count: int, sample_rate: int) -> None:
    if not (1000 <= sample_rate <= 768_000 and sample_count <= MAX_SECONDS * sample_rate):
        raise NervuraError(
            f'"{path}" has {sample_count:,} samples at {sample_rate:,} Hz. The limits are '
            "4 hours and 1 to 768 kHz. Split or resample the recording."
        )
