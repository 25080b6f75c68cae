"""What a real camera does to a picture: exposure, white balance, blur, noise and compression."""

import io

import numpy as np
from PIL import Image, ImageFilter


def photograph(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return RGB bytes with random camera defects that move no edge. Some pictures stay clean."""
    if rng.random() < 0.15:
        return image
    picture = Image.fromarray(image)
    if rng.random() < 0.7:
        picture = picture.filter(ImageFilter.GaussianBlur(0.25 + rng.exponential(0.25)))
    if rng.random() < 0.25:
        picture = picture.filter(ImageFilter.UnsharpMask(1.2, int(rng.integers(30, 120)), 0))
    gains = rng.uniform(0.8, 1.15) * rng.uniform(0.93, 1.07, (3, 1))
    haze = rng.uniform(-0.04, 0.08)
    curves = haze + (1 - haze) * gains * np.linspace(0, 1, 256) ** rng.uniform(0.8, 1.25)
    picture = picture.point(np.clip(255 * curves, 0, 255).astype(np.uint8).ravel().tolist())
    if rng.random() < 0.6:
        noise = rng.standard_normal((*image.shape[:2], rng.choice((1, 3))), np.float32)
        noisy = np.asarray(picture) + noise * np.float32(rng.exponential(2.5)) + 0.5
        picture = Image.fromarray(np.clip(noisy, 0, 255).astype(np.uint8))
    if rng.random() < 0.5:
        saved = io.BytesIO()
        picture.save(saved, "JPEG", quality=int(rng.integers(45, 98)), subsampling=int(rng.choice((0, 2))))
        picture = Image.open(saved)
    return np.array(picture)
