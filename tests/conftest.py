import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real public graph files, which are not part of the project."""
    if not os.environ.get("MMDLAB_TEST_DATA"):
        pytest.skip("MMDLAB_TEST_DATA does not name the folder of real graph files")
    return Path(os.environ["MMDLAB_TEST_DATA"]).resolve()
