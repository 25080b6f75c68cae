import struct
import zlib

import numpy as np
import pillow_heif
import pytest
from PIL import ExifTags, Image

from intuphys.errors import InputError
from intuphys.images import find_images, read_image


@pytest.fixture
def picture():
    pixels = np.full((64, 96, 3), 128, np.uint8)
    pixels[:32, :48] = (220, 30, 30)
    return pixels


def differ_by(first, second):
    assert first.shape == second.shape
    return np.abs(first.astype(int) - second).mean()


@pytest.mark.parametrize(
    ("suffix", "mode"),
    [("png", "RGB"), ("png", "RGBA"), ("png", "P"), ("jpg", "RGB"), ("jpg", "CMYK"), ("webp", "RGBA")],
)
def test_every_format_gives_the_same_pixels(tmp_path, picture, suffix, mode):
    path = tmp_path / f"tower.{suffix}"
    Image.fromarray(picture).convert(mode, palette=Image.Palette.ADAPTIVE).save(path, quality=95)
    assert differ_by(read_image(path), picture) < 2


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp"])
@pytest.mark.parametrize(("orientation", "turns"), [(3, 2), (6, 1), (8, 3)])
def test_exif_rotation_is_undone(tmp_path, picture, suffix, orientation, turns):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    path = tmp_path / f"tower.{suffix}"
    Image.fromarray(np.rot90(picture, turns)).save(path, exif=exif, quality=95)
    assert differ_by(read_image(path), picture) < 2
    assert differ_by(read_image(path, max_side=48), picture[::2, ::2]) < 4


def test_what_is_transparent_becomes_white_whatever_it_hides(tmp_path):
    Image.new("RGBA", (4, 4), (255, 0, 0, 0)).save(tmp_path / "clear.png")
    assert (read_image(tmp_path / "clear.png") == 255).all()


def test_sixteen_bit_grey_keeps_its_brightness(tmp_path):
    Image.fromarray(np.full((4, 4), 100 * 256, np.uint16)).save(tmp_path / "deep.png")
    assert (read_image(tmp_path / "deep.png") == 100).all()


@pytest.mark.parametrize(
    ("height", "message"), [(10_000, "damaged"), (10_001, "100 megapixels"), (90_000, "100 megapixels")]
)
@pytest.mark.filterwarnings("error")
def test_size_is_judged_from_the_header_alone(tmp_path, height, message):
    path = tmp_path / "huge.png"
    Image.new("1", (1, 1)).save(path)
    content = bytearray(path.read_bytes())
    content[16:24] = struct.pack(">II", 10_000, height)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    path.write_bytes(content[:45])
    with pytest.raises(InputError, match=f"huge.png: .*{message}"):
        read_image(path)


def test_unreadable_files_are_named_with_their_cause(tmp_path, picture):
    Image.fromarray(picture).save(tmp_path / "cut.jpg")
    (tmp_path / "cut.jpg").write_bytes((tmp_path / "cut.jpg").read_bytes()[:-60])
    (tmp_path / "text.png").write_text("not a picture")
    causes = {"cut.jpg": "damaged", "text.png": "not a JPEG, PNG, WebP or HEIC", "absent.png": "No such file"}
    for name, cause in causes.items():
        with pytest.raises(InputError, match=f"{name}: {cause}"):
            read_image(tmp_path / name)


def test_folders_are_searched_for_pictures_only(tmp_path):
    (tmp_path / "more").mkdir()
    for name in ("b.JPG", "a.png", "._a.png", "labels.csv", "more/c.heic"):
        (tmp_path / name).touch()
    found = find_images([tmp_path, tmp_path / "absent.png"])
    assert [path.name for path in found] == ["a.png", "b.JPG", "c.heic", "absent.png"]


def test_a_folder_without_pictures_is_an_error(tmp_path):
    with pytest.raises(InputError, match="no JPEG, PNG, WebP or HEIC"):
        find_images([tmp_path])


def test_heic_is_read_upright_and_refused_when_cut_short(tmp_path):
    pillow_heif.register_heif_opener()
    upright = np.zeros((96, 64, 3), np.uint8)
    upright[:48, :, 0] = 255
    exif = Image.Exif()
    exif[0x0112] = 6  # a phone held upright stores its picture turned to the left
    path = tmp_path / "IMG_1.HEIC"
    Image.fromarray(np.rot90(upright)).save(path, exif=exif.tobytes(), quality=95)
    assert np.abs(read_image(path).astype(int) - upright).mean() < 4
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(InputError, match=r"IMG_1\.HEIC"):
        read_image(path)
