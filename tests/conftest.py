import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pooch
import pytest
from hypothesis import settings

from intuphys.sources.download import CONNECTIONS, MIRROR_VARIABLE, ORIGIN, REGISTRY, pinned_files

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")

# Many tests change folder.
if (folder := os.environ.get(MIRROR_VARIABLE)) and Path(folder).is_dir():
    os.environ[MIRROR_VARIABLE] = str(Path(folder).resolve())


@pytest.fixture(scope="session")
def mirror():
    """The outside data, as <owner>/<repo>/<commit>/<path>."""
    base = os.environ.get(MIRROR_VARIABLE) or ORIGIN
    if Path(base).is_dir():
        return Path(base)
    registry = {
        path: sha256 for file in REGISTRY.glob("*.txt") for path, sha256 in pinned_files(file.stem).items()
    }
    store = pooch.create(pooch.os_cache("intuphys") / "mirror", base.rstrip("/") + "/", registry=registry)
    with ThreadPoolExecutor(CONNECTIONS) as pool:
        list(pool.map(store.fetch, registry))
    return store.abspath
