import numpy as np
import pytest
from numpy.testing import assert_allclose

from nervura import GaborEnergy
from nervura.errors import NervuraError


@pytest.mark.parametrize("degrees", [0, 30, 100, 170])
def test_sinusoid_response_is_the_product_of_the_radial_and_angular_gaussians(degrees):
    rows, columns = np.indices((131, 157))
    angle, wavelengths = np.radians(degrees), np.array([4.0, 6.0, 8.0])
    wave = 2 * np.cos(2 * np.pi * (columns * np.cos(angle) + rows * np.sin(angle)) / 6)
    angle_offsets = (angle - np.pi * np.arange(6) / 6 + np.pi / 2) % np.pi - np.pi / 2
    radial_gains = np.exp(-((np.log2(wavelengths / 6) / 0.45) ** 2) / 2)
    expected = np.outer(radial_gains, np.exp(-((3 * angle_offsets) ** 2) / 2)).ravel()
    assert_allclose(GaborEnergy(wavelengths).transform(wave)[65, 80], expected, atol=2e-3)


@pytest.mark.parametrize(
    ("parameters", "image", "message"),
    [
        ({}, np.ones((40, 40, 3)), "colour"),
        ({}, np.full((40, 40), np.nan), "finite"),
        ({"wavelengths": [0.2]}, np.ones((40, 40)), "wavelength"),
        ({"n_orientations": 0}, np.ones((40, 40)), "n_orientations"),
    ],
)
def test_invalid_input_raises(parameters, image, message):
    with pytest.raises(NervuraError, match=message):
        GaborEnergy(**parameters).transform(image)
