import gc
import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from support.browser import browser, open_page  # noqa: F401 (fixtures)

gc.set_threshold(200_000)  # Compiling makes millions of objects, and few are garbage.
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def public_data():
    if "NERVURA_DATA" not in os.environ:
        pytest.skip("NERVURA_DATA is not set")
    return Path(os.environ["NERVURA_DATA"])
