"""`MFCC`, and feature vectors built from its frames."""

import functools
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from scipy import fft, signal
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags

from nervura.errors import NervuraError
from nervura.kernels.arrays import Floats, as_floats
from nervura.kernels.threads import limit_blas_threads, make_slices, map_parallel
from nervura.training.constraints import Constraints, Integer, check_parameter, validate_parameters

FRAMES_PER_SECOND = 100
_FRAMES_PER_TASK = 200
_DYNAMIC_RANGE_DB = 80
_SILENCE_THRESHOLD = 150  # In units of coefficient 0: about 30 dB below the loudest frame.


@dataclass(eq=False, repr=False)
class MFCC(TransformerMixin, BaseEstimator):
    """Mel-frequency cepstral coefficients of 25 ms windows, with frame t centred at t / 100 s.

    The result equals librosa's `mfcc` with a Hann window, the HTK mel scale and unnormalized
    triangular filters. The transformer is stateless, so it needs no call to `fit`.

    Parameters
    ----------
    rate : int, default=16000
        The sample rate in hertz, to which recordings are resampled.
    n_coefficients : int, default=13
        The number of cepstral coefficients. At most `n_bands` are returned.
    n_bands : int, default=26
        The number of mel filters.

    References
    ----------
    .. [1] S. Davis and P. Mermelstein, "Comparison of parametric representations for monosyllabic
           word recognition in continuously spoken sentences", IEEE Transactions on Acoustics,
           Speech, and Signal Processing 28(4), 357-366, 1980.

    Examples
    --------
    >>> MFCC().transform([(np.ones(4000), 8000)])[0].shape
    (51, 13)
    """

    rate: int = 16_000
    n_coefficients: int = 13
    n_bands: int = 26

    _constraints: ClassVar[Constraints] = {
        "rate": Integer(2000, 192_000),
        "n_coefficients": Integer(1),
        "n_bands": Integer(1, 1000),
    }

    def fit(self, X: Any = None, y: Any = None) -> Self:
        """Validate the parameters. There is no state to fit.

        Parameters
        ----------
        X : object, default=None
            Ignored.
        y : None, default=None
            Ignored.

        Returns
        -------
        MFCC
            This transformer.
        """
        validate_parameters(self)
        return self

    def transform(self, X: Iterable[tuple[Floats, int]]) -> list[Floats]:
        """Compute the coefficients of each recording.

        Parameters
        ----------
        X : iterable of (array-like of shape (n_samples,), int)
            Each recording's mono samples and its sample rate in hertz.

        Returns
        -------
        list of ndarray of shape (n_frames, n_coefficients)
            One array per recording, with 100 frames per second.
        """
        validate_parameters(self)
        with limit_blas_threads():
            return [
                self._compute_coefficients(self._resample_recording(samples, sample_rate))
                for samples, sample_rate in X
            ]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.two_d_array = False
        return tags

    def _resample_recording(self, samples: Any, sample_rate: int) -> Floats:
        check_parameter("A recording's sample rate", sample_rate, Integer(1, 768_000))
        waveform: Floats = as_floats(np.asarray(samples))
        if waveform.ndim != 1:
            raise NervuraError(
                f"A recording's samples must be 1-D, not of shape {waveform.shape}. Mix it to mono."
            )
        if not np.isfinite(waveform).all():
            raise NervuraError(
                "A recording's samples must be finite, but some are NaN or infinite."
            )
        if sample_rate == self.rate:
            return waveform
        divisor = math.gcd(sample_rate, self.rate)
        up, down = self.rate // divisor, sample_rate // divisor
        taps = _design_low_pass_filter(max(up, down)).astype(waveform.dtype)
        return np.asarray(signal.resample_poly(waveform, up, down, window=taps))

    def _compute_coefficients(self, samples: Floats) -> Floats:
        window, mel_weights, dct_matrix = _build_transforms(self.rate, self.n_bands, samples.dtype)
        width, fft_size = len(window), len(mel_weights) - 2
        padded = np.zeros(len(samples) + 2 * width, samples.dtype)
        padded[width // 2 : width // 2 + len(samples)] = samples
        segments = np.lib.stride_tricks.sliding_window_view(padded, width)

        def compute_log_mel_spectrum(frame_slice: slice) -> Floats:
            starts = np.arange(frame_slice.start, frame_slice.stop) * self.rate // FRAMES_PER_SECOND
            frames = np.zeros((len(starts), fft_size), samples.dtype)
            np.multiply(segments[starts], window, out=frames[:, :width])
            components = fft.rfft(frames).view(samples.dtype)
            power = np.square(components, out=components) @ mel_weights
            return np.asarray(10 * np.log10(np.maximum(power, 1e-10)))

        frame_count = len(samples) * FRAMES_PER_SECOND // self.rate + 1
        frame_slices = make_slices(frame_count, _FRAMES_PER_TASK)
        decibels = np.vstack(map_parallel(compute_log_mel_spectrum, frame_slices, -1))
        decibels = np.maximum(decibels, decibels.max() - _DYNAMIC_RANGE_DB)
        return np.asarray(decibels @ dct_matrix[:, : self.n_coefficients])


@functools.lru_cache(8)
def _design_low_pass_filter(factor: int) -> Floats:
    """Return the default filter of `resample_poly`, which would otherwise design it per call."""
    return np.asarray(signal.firwin(20 * factor + 1, 1 / factor, window=("kaiser", 5.0)))


@functools.lru_cache(8)
def _build_transforms(
    sample_rate: int, n_bands: int, dtype: np.dtype[Any]
) -> tuple[Floats, Floats, Floats]:
    """Return the Hann window, the mel filter bank and the DCT matrix.

    The filter bank has two equal rows per frequency, for the real and the imaginary component.
    """
    window = signal.get_window("hann", sample_rate // 40)
    fft_size = 2 ** math.ceil(math.log2(len(window)))
    frequencies = fft.rfftfreq(fft_size, 1 / sample_rate).repeat(2)
    edges = np.geomspace(700, 700 + sample_rate / 2, n_bands + 2) - 700
    filters = [np.interp(frequencies, edges[i : i + 3], [0, 1, 0]) for i in range(n_bands)]
    return window.astype(dtype), np.array(filters, dtype).T, fft.dct(np.eye(n_bands), norm="ortho")


def pool_segments(frames: Floats, n_segments: int = 8) -> Floats:
    """Trim the silence from a word's `frames`, and concatenate the means of equal segments."""
    audible = np.flatnonzero(frames[:, 0] > frames[:, 0].max() - _SILENCE_THRESHOLD)
    word = frames[audible[0] : audible[-1] + 1].repeat(n_segments, axis=0)
    word[:, 0] -= word[:, 0].max()
    return np.asarray(word.reshape(n_segments, -1, frames.shape[1]).mean(axis=1).ravel())
