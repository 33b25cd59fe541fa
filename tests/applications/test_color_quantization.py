import pytest
from sklearn.cluster import KMeans
from sklearn.datasets import load_sample_image

from nervura import quantize_colors


@pytest.mark.parametrize("by", ["gas", "map"])
def test_the_squared_error_is_within_5_percent_of_k_means(by):
    image = load_sample_image("flower.jpg")[::3, ::3] / 255
    palette, indices = quantize_colors(image, 16, by=by)
    k_means_error = KMeans(16, random_state=0).fit(image.reshape(-1, 3)).inertia_
    assert ((palette[indices] - image) ** 2).sum() < 1.05 * k_means_error
