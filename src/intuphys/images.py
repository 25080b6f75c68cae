"""Read users' pictures: JPEG, PNG, WebP or HEIC, upright, as RGB."""

import warnings
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from intuphys.errors import InputError

MAX_MEGAPIXELS = 100
SUFFIXES = {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".heic", ".heif", ".hif"}
# Listed from folders too, so that they are refused by name instead of silently left out.
UNSUPPORTED_SUFFIXES = {".avif", ".bmp", ".gif", ".tif", ".tiff"}


def find_images(paths: Iterable[Path]) -> list[Path]:
    """Replace each folder by the pictures in and below it, by name; keep other paths as given."""
    found = []
    for path in paths:
        if not path.is_dir():
            found.append(path)
            continue
        pictures = sorted(
            file
            for file in path.rglob("*")
            if file.suffix.lower() in SUFFIXES | UNSUPPORTED_SUFFIXES
            and not file.is_dir()
            and not any(part.startswith(".") for part in file.relative_to(path).parts)
        )
        if not pictures:
            raise InputError(f"{path}: no JPEG, PNG, WebP or HEIC pictures in this folder")
        found += pictures
    return found


def read_image(path: Path, max_side: int | None = None) -> NDArray[np.uint8]:
    """Return a picture as (height, width, 3), turned as its EXIF says, on white if transparent.

    With `max_side`, a larger picture is shrunk to fit; a large JPEG then decodes far faster.
    """
    too_large = f"{path}: larger than the limit of {MAX_MEGAPIXELS} megapixels"
    try:
        # Pillow starts to warn a little below our own limit.
        with (
            warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning),
            _open(path) as stored,
        ):
            if stored.width * stored.height > MAX_MEGAPIXELS * 10**6:
                raise InputError(too_large)
            return np.array(_upright_rgb(stored, max_side))
    except InputError:
        raise
    except Image.DecompressionBombError as error:
        raise InputError(too_large) from error
    except UnidentifiedImageError as error:
        raise InputError(f"{path}: not a JPEG, PNG, WebP or HEIC picture") from error
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or f"damaged picture ({error})"
        raise InputError(f"{path}: {cause}") from error


def _open(path: Path) -> Image.Image:
    with suppress(UnidentifiedImageError):
        return Image.open(path, formats=("JPEG", "PNG", "WEBP"))
    from pillow_heif import register_heif_opener  # only now, since a bare GPU node lacks it

    register_heif_opener()
    return Image.open(path, formats=("HEIF",))


def _upright_rgb(image: Image.Image, max_side: int | None) -> Image.Image:
    if max_side is not None and (scale := max_side / max(image.size)) < 1:
        image.draft("RGB", (int(image.width * scale) + 1, int(image.height * scale) + 1))
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode == "I;16":
        # `convert` would clip 16-bit grey to white.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    mode = "RGBA" if image.has_transparency_data else "RGB"
    if image.mode != mode:
        image = image.convert(mode)
    if max_side is not None:
        image.thumbnail((max_side, max_side), Image.Resampling.LANCZOS)
    if mode == "RGBA":
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")
    return image
