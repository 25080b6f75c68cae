import numpy as np
import pytest
from PIL import Image, ImageFilter

from intuphys.towers.world.variation import blur, photograph


@pytest.mark.parametrize("shape", [(40, 31, 3), (2, 3, 3)])
def test_blur_gives_pillows_bytes(shape):
    rng = np.random.default_rng(0)
    image = rng.integers(256, size=shape, dtype=np.uint8)
    for sigma in (0.25 + rng.exponential(1, 500)).tolist():
        expected = Image.fromarray(image).filter(ImageFilter.GaussianBlur(sigma))
        np.testing.assert_array_equal(blur(image, sigma), expected)


def test_defects_spare_the_original_and_reach_the_end_of_a_large_picture():
    grey = np.full((256, 256, 3), 128, np.uint8)
    pictures = [photograph(grey, np.random.default_rng(seed)) for seed in range(30)]
    assert (grey == 128).all()
    top, bottom = np.array([[part.std((0, 1)).mean() for part in np.split(each, 2)] for each in pictures]).T
    assert (top > 1).sum() >= 5
    np.testing.assert_allclose(bottom[top > 1], top[top > 1], rtol=0.15)
