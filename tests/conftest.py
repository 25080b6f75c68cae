import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def mirror():
    """The outside data, as <owner>/<repo>/<commit>/<path>."""
    return Path(os.environ["INTUPHYS_MIRROR"]).resolve()
