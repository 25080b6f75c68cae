import pytest
from PIL import Image

from intuphys.errors import InputError
from intuphys.images import find_images
from intuphys.towers.photos import Photos, ingest_photos, read_labels


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "day 2").mkdir()
    Image.new("RGB", (2048, 1024), "red").save(tmp_path / "a.jpg")
    Image.new("RGB", (30, 40), "blue").save(tmp_path / "day 2" / "a.png")
    return tmp_path


def labels_from(text, folder):
    (folder / "labels.csv").write_text(text, encoding="utf-8")
    return read_labels(folder / "labels.csv")


def test_pixels_and_labels_share_their_ids(folder):
    ingest_photos(folder, find_images([folder]), folder / "photos.parquet")
    photos = Photos.read(folder / "photos.parquet")
    labels = labels_from("Image;Fell;n_blocks\n./a.jpg;YES;3\nday 2\\a.png;stands;4\n", folder)
    assert {name: photos[name].shape for name in labels["id"]} == {
        "a.jpg": (720, 1440, 3),
        "day 2/a.png": (40, 30, 3),
    }
    assert labels[["fell", "n_blocks"]].values.tolist() == [[True, 3], [False, 4]]


def test_accents_match_however_the_file_system_stores_them(tmp_path):
    (tmp_path / "ku\N{COMBINING DIAERESIS}che.png").touch()
    assert labels_from("image,fell\nküche.png,1\n", tmp_path)["id"].tolist() == ["küche.png"]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a.jpg,1", "no row for day 2/a.png"),
        ("a.jpg,1\na.jpg,0", "line 3: a.jpg is labelled twice"),
        ("a.jpg,1\nb.jpg,0", "line 3: b.jpg is not a picture"),
        ("a.jpg,1\nday 2/a.png,maybe", "line 3: fell is 'maybe'"),
    ],
)
def test_bad_labels_are_named(folder, rows, message):
    with pytest.raises(InputError, match=message):
        labels_from(f"image,fell\n{rows}\n", folder)
