"""Scoring and reading photos, each beside the usual library call."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from PIL import Image, ImageOps
from scipy.stats import bootstrap
from timing import print_ratio, seconds_per_call

from intuphys.images import read_image
from intuphys.stats.intervals import Bootstrap

RESAMPLES = 2000


def resampling_videos(rng: np.random.Generator) -> None:
    photos = pd.DataFrame({"right": 1.0 * (rng.random(493) < 0.7), "video": rng.integers(11, size=493)})

    def with_scipy() -> object:
        videos = [group.to_numpy() for _, group in photos.groupby("video")["right"]]
        return bootstrap(
            (np.arange(len(videos)),),
            lambda picks: np.concatenate([videos[pick] for pick in picks]).mean(),
            n_resamples=RESAMPLES,
            method="percentile",
        )

    ours = seconds_per_call(lambda: Bootstrap(RESAMPLES).of_mean(photos["right"], photos["video"]))
    print_ratio(
        "An interval that resamples videos", ours, seconds_per_call(with_scipy), "scipy.stats.bootstrap"
    )


def reading_a_photo(rng: np.random.Generator) -> None:
    with TemporaryDirectory() as folder:
        path = Path(folder) / "photo.jpg"
        Image.fromarray(rng.integers(256, size=(300, 400, 3), dtype=np.uint8)).resize((4000, 3000)).save(path)

        def with_pillow() -> object:
            upright = ImageOps.exif_transpose(Image.open(path)).convert("RGB")
            return np.array(upright.resize((448, 336), Image.Resampling.LANCZOS))

        ours = seconds_per_call(lambda: read_image(path, 448))
        print_ratio(
            "A 12 megapixel JPEG at 448 px", ours, seconds_per_call(with_pillow), "Pillow's open and resize"
        )


if __name__ == "__main__":
    resampling_videos(np.random.default_rng(0))
    reading_a_photo(np.random.default_rng(0))
