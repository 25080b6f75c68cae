import os
import subprocess
import sys

import pytest

from intuphys import compiled

OBSERVE = """
import numpy as np
from intuphys.pucks import scenarios, theory, tracks
from intuphys.pucks.inference.observer import observe

rng = np.random.default_rng(0)
scene = scenarios.sample_scene(rng, theory.laws_of(theory.sample_theories(rng, 1)[0]))
print(observe(tracks.tracks_of(scene, 1.0, rng)).belief.log_likelihood[::1000].tolist())
"""


def test_a_kernel_rounds_the_same_whoever_calls_it_first(monkeypatch):
    monkeypatch.setattr(compiled, "code_digest", lambda module: "unused")

    @compiled.kernel(cache=False)
    def there_and_back(small, large):
        return (small + large) - large

    @compiled.kernel(cache=False, fastmath=True)
    def hasty(small, large):
        return there_and_back(small, large)

    hasty(1.0, 1e20)
    assert there_and_back(1.0, 1e20) == (1.0 + 1e20) - 1e20 == 0


@pytest.mark.slow
def test_freshly_compiled_and_cached_kernels_give_the_same_bits(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    fresh, cached = (
        subprocess.check_output([sys.executable, "-c", OBSERVE], env=environment) for _ in range(2)
    )
    assert fresh == cached
