from io import BytesIO

import pytest
from PIL import Image

from intuphys.towers.photos import Photos
from intuphys.towers.world.generation import write_split
from intuphys.towers.world.render import render_image
from intuphys.towers.world.scene import SceneTable


@pytest.fixture(scope="session")
def scene_file(tmp_path_factory):
    """A table of 36 towers, balanced over height and outcome."""
    path = tmp_path_factory.mktemp("towers") / "scenes.parquet"
    write_split("train", 36, seed=3, out=path)
    return path


@pytest.fixture(scope="session")
def photo_file(scene_file):
    """Renders standing in for a user's photos: square, wide and tall."""
    pngs = {}
    for scene, size in zip(SceneTable.read(scene_file), [(224, 224), (400, 300), (90, 160)], strict=False):
        file = BytesIO()
        Image.fromarray(render_image(scene)).resize(size).save(file, "PNG")
        pngs[f"{size[0]}.png"] = file.getvalue()
    Photos(pngs).write(scene_file.with_name("photos.parquet"))
    return scene_file.with_name("photos.parquet")
