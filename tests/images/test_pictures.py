import pickle
import struct
import warnings

import cv2
import numpy as np
import pillow_avif  # noqa: F401
import pillow_heif.HeifImagePlugin  # noqa: F401
import pytest
from PIL import Image, ImageOps

from charnet_d2.errors import InputError
from charnet_d2.images import find_images, image_size, read_frames, read_image, write_image

RGB = np.zeros((32, 48, 3), np.uint8)
RGB[:16, :16], RGB[16:, :16], RGB[:16, 32:] = (255, 0, 0), (0, 255, 0), (255, 255, 255)
BGR = RGB[..., ::-1]


BEST = {"quality": 100, "lossless": True, "subsampling": "4:4:4", "chroma": 444}


def assert_picture(found, expected, tolerance=0):
    assert found.dtype == np.uint8 and found.flags.c_contiguous and found.flags.writeable
    assert found.shape == expected.shape
    assert np.abs(found.astype(int) - expected).mean() <= tolerance


@pytest.mark.parametrize(
    "kind",
    [
        "RGB.jpg",
        "CMYK.JPG",
        "RGB.png",
        "P.png",
        "RGBA.png",
        "RGB.bmp",
        "P.gif",
        "CMYK.tif",
        "RGB.webp",
        "RGB.HEIC",
        "RGB.avif",
    ],
)
def test_modes_and_formats(tmp_path, kind):
    path = tmp_path / f"вывеска {kind}"
    Image.fromarray(RGB).convert(kind.split(".")[0]).save(path, **BEST)
    assert_picture(read_image(path.read_bytes()), BGR, tolerance=1)
    assert_picture(read_image(path), BGR, tolerance=1)
    assert_picture(read_image(Image.open(path)), BGR, tolerance=1)


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif", "heic", "avif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif(tmp_path, suffix, orientation):
    path, image = tmp_path / f"a.{suffix}", Image.fromarray(RGB)
    image.getexif()[0x0112] = orientation
    image.save(path, exif=image.getexif().tobytes(), **BEST)
    upright = np.asarray(ImageOps.exif_transpose(image))[..., ::-1]
    assert_picture(read_image(path), upright, tolerance=1)
    assert_picture(read_image(path.read_bytes()), upright, tolerance=1)
    assert_picture(read_image(image), upright)
    assert image_size(path) == upright.shape[1::-1]
    if suffix not in ("tif", "heic"):
        assert_picture(read_image(path, apply_exif=False), BGR, tolerance=1)
        assert image_size(path, apply_exif=False) == (48, 32)


@pytest.mark.parametrize(
    ("name", "dtype", "scale"),
    [
        ("a.png", "u1", 1),
        ("a.png", "u2", 257),
        ("a.png", "u2", 16),
        ("a.tif", ">u2", 257),
        ("a.tif", "f4", 1 / 255),
    ],
)
def test_grey_of_any_depth(tmp_path, name, dtype, scale):
    grey = np.arange(256).reshape(16, 16)
    Image.fromarray((grey * scale).astype(dtype)).save(tmp_path / name)
    assert_picture(read_image(tmp_path / name), np.dstack([grey] * 3))


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
@pytest.mark.parametrize("ink", [0, 255])
def test_text_on_a_transparent_background_stays_visible(tmp_path, mode, ink):
    rgba = np.full((8, 8, 4), ink, np.uint8)  # The hidden colour is the ink's, so dropping alpha gives a blank.
    rgba[..., 3] = 255 * np.eye(8)
    Image.fromarray(rgba).convert(mode).save(tmp_path / "a.png")
    expected = np.dstack([np.where(np.eye(8), ink, 255 - ink)] * 3)
    assert_picture(read_image(tmp_path / "a.png"), expected)
    assert_picture(read_image(rgba), expected)


def test_arrays():
    assert_picture(read_image(BGR), BGR)
    assert_picture(read_image(np.full((1, 1), 9, np.uint8)), np.full((1, 1, 3), 9))
    assert_picture(read_image(RGB[..., :1]), np.dstack([RGB[..., 0]] * 3))


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (RGB / 255, "uint8"),
        (RGB.T, "shape"),
        (RGB[None], "shape"),
        (RGB[0, 0], "shape"),
        (RGB[:0], "48 x 0"),
        (None, "NoneType"),
    ],
)
def test_wrong_arrays(source, cause):
    with pytest.raises(InputError, match=cause):
        read_image(source)


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "bmp", "tif", "gif", "heic", "avif"])
@pytest.mark.parametrize("share", [0, 0.002, 0.02, 0.5, 0.9])
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_truncated_files_are_named(tmp_path, suffix, share):
    path = tmp_path / f"cut.{suffix}"
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)).save(path)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])
    with pytest.raises(InputError, match=rf"cut\.{suffix}: "):
        read_image(path)


@pytest.mark.parametrize("mode", ["RGB", "L", "CMYK"])
@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_rows": 1}], ids=str)
def test_a_jpeg_that_lost_its_middle_is_named(tmp_path, mode, options):
    path = tmp_path / "torn.jpg"
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (128, 128, 3), np.uint8)).convert(mode).save(
        path, **options
    )
    data = path.read_bytes()
    path.write_bytes(data[: len(data) * 7 // 10] + data[len(data) * 9 // 10 :])
    with pytest.raises(InputError, match=r"torn\.jpg: corrupt"):
        read_image(path)


@pytest.mark.parametrize(("marker", "count"), [(b"\xff\xda", 40), (b"\xff\xd9", 40), (b"\xff\xd9", 4000)])
def test_a_padded_jpeg_is_read(tmp_path, marker, count):
    path = tmp_path / "webcam.jpg"
    Image.fromarray(RGB).save(path)
    clean = read_image(path)
    path.write_bytes(path.read_bytes().replace(marker, bytes(count) + marker) + b"trailer")
    assert_picture(read_image(path), clean)


def test_missing_file(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"gone\.jpg: No such file") as caught:
        read_image(tmp_path / "gone.jpg")
    assert isinstance(caught.value, InputError)
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)
    with pytest.raises(OSError, match="directory"):
        read_image(tmp_path)


@pytest.mark.parametrize("size", [(100_001, 4), (4, 100_001)])
def test_a_side_has_a_limit(tmp_path, size):
    Image.new("1", size).save(tmp_path / "strip.png")
    for source in (tmp_path / "strip.png", np.zeros(size, np.uint8)):
        with pytest.raises(InputError, match="100,000 pixels a side"):
            read_image(source)


@pytest.mark.parametrize(
    ("name", "dtype", "channels", "stray"),
    [("a.png", "u2", 1, 65535), ("a.png", "u2", 3, 65535), ("a.tif", "u2", 3, 65535), ("a.tif", "f4", 1, -np.inf)],
)
def test_stray_pixels_leave_a_dark_picture_its_contrast(tmp_path, name, dtype, channels, stray):
    deep = np.full((60, 80, channels), 900, dtype)
    deep[20:30, 10:70], deep[0, :3] = 60, stray
    cv2.imwrite(str(tmp_path / name), deep)
    pixels = read_image(tmp_path / name).astype(int)
    assert (pixels[50, 40] - pixels[25, 40]).min() > 150


def test_a_small_mark_on_a_noisy_deep_picture_is_kept(tmp_path):
    deep = np.random.default_rng(0).integers(240, 250, (60, 80), np.uint16)
    deep[30, 30:40] = 60_000
    cv2.imwrite(str(tmp_path / "a.png"), deep)
    pixels = read_image(tmp_path / "a.png")
    assert pixels[30, 30:40].min() == 255 > pixels[:30].max() + 60


def test_pixel_limit_is_checked_on_the_header(tmp_path):
    def claim(width, height):
        Image.new("L", (1, 1)).save(path := tmp_path / "big.bmp")
        path.write_bytes(path.read_bytes()[:18] + struct.pack("<ii", width, height) + path.read_bytes()[26:])
        return path

    assert image_size(claim(16320, 12288)) == (16320, 12288)
    with pytest.raises(InputError, match=r"big\.bmp.*20000 x 20000.*250 megapixels"):
        read_image(claim(20000, 20000))


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_pils_own_limit_is_neither_applied_nor_changed(tmp_path, monkeypatch, name):
    Image.fromarray(RGB).save(tmp_path / name)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 10)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert_picture(read_image(tmp_path / name), BGR)
    assert Image.MAX_IMAGE_PIXELS == 10


def test_tiff_pages_are_never_lost(tmp_path):
    path = tmp_path / "scan.tif"
    Image.fromarray(RGB).save(path, save_all=True, append_images=[Image.new("L", (5, 7), 90)])
    first, second = read_frames(path)
    assert_picture(first, BGR)
    assert_picture(second, np.full((7, 5, 3), 90))
    with pytest.raises(InputError, match="2 pages"):
        read_image(path)
    assert_picture(read_image(path, frame=2), second)
    with pytest.raises(InputError, match="no page 3"):
        read_image(path, frame=3)


@pytest.mark.parametrize("suffix", ["gif", "mpo", "png"])
def test_animations_give_their_first_frame(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    Image.fromarray(RGB).save(path, save_all=True, append_images=[Image.fromarray(255 - RGB)], subsampling=0)
    (frame,) = read_frames(path)
    assert_picture(frame, BGR, tolerance=2)


def test_find_and_write(tmp_path):
    wanted = ["img_2.PNG", "img_10.jpg", "sub/ü 1.png"]
    for name in [*wanted, "._img_2.png", "__MACOSX/a.png", ".cache/b.png"]:
        write_image(tmp_path / name, read_image(BGR))
    (tmp_path / "notes.txt").touch()
    assert find_images(tmp_path) == [tmp_path / name for name in wanted]
    assert_picture(cv2.imread(str(tmp_path / wanted[0])), BGR)
    with pytest.raises(InputError, match="cannot write"):
        write_image(tmp_path / "a.txt", RGB)
    with pytest.raises(InputError, match="gone"):
        find_images(tmp_path / "gone")
