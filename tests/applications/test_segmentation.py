import numpy as np
import pytest

from nervura import NervuraError, segment
from nervura.datasets.mosaics import compute_pixel_accuracy, make_texture_mosaic


@pytest.mark.parametrize("distorted", [False, True])
def test_a_texture_mosaic_is_segmented(distorted):
    image, true_labels = make_texture_mosaic(50, distorted=distorted)
    assert compute_pixel_accuracy(segment(image, 3).labels, true_labels) > 0.92


def test_the_number_of_uniform_color_regions_is_detected():
    true_labels = np.repeat([[0, 0, 1, 2]], 50, axis=1).repeat(120, axis=0)
    assert compute_pixel_accuracy(segment(np.eye(3)[true_labels]).labels, true_labels) > 0.95


def test_a_constant_image_has_one_segment():
    assert not segment(np.ones((40, 40))).labels.any()


@pytest.mark.parametrize(("height", "width"), [(31, 100), (32, 801)])
def test_a_small_or_narrow_image_is_rejected(height, width):
    with pytest.raises(NervuraError, match=f"has {width} x {height} pixels"):
        segment(np.ones((height, width)))
