"""Makes the tests of prediction independent of the computer's speed."""

import math

import pytest

from nervura.tabular.prediction.budget import Budget


@pytest.fixture(autouse=True)
def _stop_the_clock(monkeypatch):
    """Leave only the planned work to limit a run."""
    monkeypatch.setattr(Budget, "elapsed_fraction", -math.inf)
