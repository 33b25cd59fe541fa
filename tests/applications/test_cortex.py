import numpy as np
import pytest

from nervura.applications import cortex


def test_the_tonotopic_map_is_monotonic():
    assert abs(np.sign(np.diff(cortex.train_tonotopic_map())).sum()) == 29


def test_the_orientation_map_is_smooth_and_has_pinwheels():
    preferences = cortex.train_orientation_map()
    assert len(cortex.find_pinwheels(preferences["orientation"])) >= 6
    for name in "x", "y", "curvature", "brightness":
        assert np.abs(np.diff(preferences[name])).mean() < 0.35 * preferences[name].std()
        assert preferences[name].std() > 0.02


@pytest.mark.parametrize("radius", [3, 5, 8])
def test_one_activity_bump_forms_at_the_stimulus_with_a_width_proportional_to_radius(radius):
    stimulus = 0.3 * np.exp(-(((np.arange(100) - 40) / 35) ** 2))
    active_units = np.flatnonzero(cortex.simulate_lateral_feedback(stimulus, radius)[-1] > 0.5)
    assert active_units.mean() == pytest.approx(40, abs=1)
    assert 2 * radius < len(active_units) == np.ptp(active_units) + 1 < 3.2 * radius
