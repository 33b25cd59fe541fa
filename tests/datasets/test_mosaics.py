import numpy as np
import pytest

from nervura.datasets.mosaics import compute_pixel_accuracy, make_texture_mosaic


def test_pixel_accuracy_uses_the_best_one_to_one_matching():
    labels, true_labels = np.array([[2, 2, 0], [0, 1, 0]]), np.array([[0, 0, 1], [1, 1, 0]])
    assert compute_pixel_accuracy(labels, true_labels) == 4 / 6


@pytest.mark.parametrize("distorted", [False, True])
def test_the_sectors_have_equal_mean_and_contrast(distorted):
    image, labels = make_texture_mosaic(size=128, distorted=distorted)
    for label in range(3):
        values = image[labels == label]
        assert (values.mean(), values.std()) == pytest.approx((0.5, 0.15), abs=0.01)
