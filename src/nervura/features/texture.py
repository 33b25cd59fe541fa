"""`GaborEnergy`: per-pixel texture features."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from scipy import fft
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags

from nervura.errors import NervuraError
from nervura.kernels.arrays import Floats
from nervura.kernels.threads import map_parallel
from nervura.training.constraints import (
    ArrayLike,
    Constraints,
    Integer,
    Real,
    check_parameter,
    validate_parameters,
)

_RADIAL_DEVIATION = 0.45  # In octaves.
_MAX_SERIAL_PIXELS = 10_000


@dataclass(eq=False, repr=False)
class GaborEnergy(TransformerMixin, BaseEstimator):
    """Response magnitudes of a log-Gabor filter bank at each pixel of a greyscale image.

    The transformer is stateless, so it needs no call to `fit`.

    Parameters
    ----------
    wavelengths : sequence of float, default=None
        The filters' centre wavelengths, in pixels. None uses half-octave steps from 3 to a
        twentieth of the image's shorter side.
    n_orientations : int, default=6
        The number of orientations, evenly spaced over 180 degrees.

    References
    ----------
    .. [1] D. J. Field, "Relations between the statistics of natural images and the response
           properties of cortical cells", Journal of the Optical Society of America A 4(12),
           2379-2394, 1987.

    Examples
    --------
    >>> stripes = np.tile([0.0, 0, 1, 1], (64, 16))
    >>> int(GaborEnergy([4, 16], 2).transform(stripes)[32, 32].argmax())
    0
    """

    wavelengths: Sequence[float] | None = None
    n_orientations: int = 6

    _constraints: ClassVar[Constraints] = {
        "wavelengths": ArrayLike() | None,
        "n_orientations": Integer(1, 180),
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
        GaborEnergy
            This transformer.
        """
        validate_parameters(self)
        return self

    def transform(self, X: Any) -> Floats:
        """Filter one image.

        Parameters
        ----------
        X : array-like of shape (height, width)
            The pixel intensities.

        Returns
        -------
        ndarray of shape (height, width, n_wavelengths * n_orientations)
            The float32 magnitudes. The orientation varies fastest along the last axis.
        """
        validate_parameters(self)
        image = _validate_image(X)
        (height, width), wavelengths = image.shape, self._resolve_wavelengths(min(image.shape))
        margin = int(2 * max(wavelengths))
        padding = [(margin, fft.next_fast_len(n + 2 * margin) - n - margin) for n in image.shape]
        spectrum = fft.fft2(np.pad(image - image.mean(), padding, "reflect"))
        vertical, horizontal = (fft.fftfreq(size).astype(np.float32) for size in spectrum.shape)
        log_frequencies = np.log2(vertical[:, None] ** 2 + horizontal**2 + 1e-18) / 2
        angles = np.arctan2(vertical[:, None], horizontal) / np.pi  # In units of 180 degrees.

        def apply_radial_filter(wavelength: float) -> Any:
            offsets = log_frequencies + math.log2(wavelength)
            return spectrum * _compute_gaussian(offsets, _RADIAL_DEVIATION)

        def build_angular_filter(orientation: int) -> Floats:
            offsets = np.abs(angles - orientation / self.n_orientations)
            deviation = 2 / np.pi / self.n_orientations
            return _compute_gaussian(np.minimum(offsets, 2 - offsets), deviation)

        def store_magnitudes(index: tuple[int, int]) -> None:
            filtered = bands[index[0]] * angular_filters[index[1]]
            rows = fft.ifft(filtered, axis=0, overwrite_x=True)[margin : margin + height]
            response = fft.ifft(rows, overwrite_x=True)[:, margin : margin + width]
            np.abs(response, out=magnitudes[index])

        n_jobs = -1 if image.size > _MAX_SERIAL_PIXELS else 1
        bands = map_parallel(apply_radial_filter, wavelengths, n_jobs)
        angular_filters = map_parallel(build_angular_filter, range(self.n_orientations), n_jobs)
        magnitudes = np.empty((len(bands), self.n_orientations, height, width), np.float32)
        map_parallel(store_magnitudes, list(np.ndindex(len(bands), self.n_orientations)), n_jobs)
        return np.moveaxis(magnitudes.reshape(-1, height, width), 0, 2)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.two_d_array = False  # X is one image, not rows of samples.
        return tags

    def _resolve_wavelengths(self, shorter_side: int) -> list[float]:
        if self.wavelengths is None or not len(self.wavelengths):
            return list(3 * 2 ** np.arange(0, max(1, math.log2(shorter_side / 60)), 0.5))
        for index, wavelength in enumerate(self.wavelengths):
            check_parameter(f"wavelengths[{index}]", wavelength, Real(1, max(1000, shorter_side)))
        return list(self.wavelengths)


def _validate_image(X: Any) -> Floats:
    image = np.asarray(X, np.float32)
    if image.ndim != 2 or not image.size:
        raise NervuraError(
            f"X must be a non-empty 2-D image, not of shape {image.shape}. "
            "Average the channels of a colour image."
        )
    if not np.isfinite(image).all():
        raise NervuraError("X must be finite, but some pixels are NaN or infinite.")
    return image


def _compute_gaussian(offsets: Floats, deviation: float) -> Floats:
    """Evaluate an unnormalized Gaussian, clipped at exp(-20) to avoid slow subnormal numbers."""
    return np.exp(np.maximum(offsets * offsets / (-2 * deviation**2), -20))
