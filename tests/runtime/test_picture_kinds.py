"""From a file of each kind to the right words in the right places, with default settings."""

import cv2
import numpy as np
import pytest
from pictures import assert_words, bgr, draw_lines
from PIL import Image, ImageDraw, ImageOps

from charnet_d2 import InputError


@pytest.mark.parametrize(
    "kind", ["L.jpg", "CMYK.JPEG", "P.png", "1.png", "RGB.WebP", "P.bmp", "RGB.BMP", "CMYK.tiff", "1.TIF", "P.gif"]
)
def test_modes_and_formats(spotter, tmp_path, kind):
    image, truth = draw_lines(ink="navy")
    image.convert(kind.split(".")[0]).save(path := tmp_path / f"看板 {kind}")
    assert_words(spotter(path), truth)


@pytest.mark.parametrize("suffix", ["png", "tif"])
@pytest.mark.parametrize("channels", [1, 3])
def test_sixteen_bits(spotter, tmp_path, suffix, channels):
    image, truth = draw_lines(ink="dimgrey")  # Over 255 in 16 bits, so that clipping would leave a blank.
    cv2.imwrite(path := str(tmp_path / f"a.{suffix}"), bgr(image)[..., :channels].astype(np.uint16) * 257)
    assert_words(spotter(path), truth)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientations(spotter, tmp_path, orientation):
    image, truth = draw_lines()
    exif = image.getexif()
    exif[0x0112] = {6: 8, 8: 6}.get(orientation, orientation)  # The other orientations undo themselves.
    stored = ImageOps.exif_transpose(image)
    exif[0x0112] = orientation
    stored.save(tmp_path / "a.jpg", exif=exif)
    page = spotter(tmp_path / "a.jpg")
    assert (page.width, page.height) == image.size
    assert_words(page, truth)


@pytest.mark.parametrize(("ink", "other"), [("black", "white"), ("white", "black")])
@pytest.mark.parametrize("emblem", [False, True])
def test_transparent_backgrounds(spotter, tmp_path, ink, other, emblem):
    image, truth = draw_lines(ink=ink, paper=(0, 0, 0, 0), mode="RGBA")
    if emblem:  # It covers more pixels than the letters do.
        ImageDraw.Draw(image).ellipse((330, 60, 470, 200), other)
    image.save(tmp_path / "logo.png")
    assert_words(spotter(tmp_path / "logo.png"), truth)


def test_dark_and_light_text_on_one_transparent_background(spotter):
    dark, first = draw_lines(["Fresh"], paper=(0, 0, 0, 0), mode="RGBA")
    light, second = draw_lines(["Coffee"], origin=(40, 120), ink="white", paper=(0, 0, 0, 0), mode="RGBA")
    assert_words(spotter(Image.alpha_composite(dark, light)), first + second)


def test_a_spotter_does_not_drop_the_pages_of_a_tiff(spotter, tmp_path):
    image = draw_lines()[0]
    image.save(tmp_path / "scan.tif", save_all=True, append_images=[image])
    with pytest.raises(InputError, match=r"scan\.tif: .*2 pages"):
        spotter(tmp_path / "scan.tif")
