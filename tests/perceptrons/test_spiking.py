import numpy as np
from numpy.testing import assert_allclose

from nervura import integrate_and_fire


def test_the_interspike_interval_matches_the_closed_form():
    spikes = integrate_and_fire(np.full(20_000, 25), step=0.01)
    assert len(spikes.times) == 11
    assert_allclose(np.diff(spikes.times), 2 + 10 * np.log(25 / 5), atol=0.02)
    assert (spikes.potentials.min(), spikes.potentials.max()) == (-70, -50)
