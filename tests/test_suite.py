import shutil

import cv2
import numpy as np
import pytest
from PIL import ImageFont
from suite import draw

from charnet_d2 import InputError
from charnet_d2.data.formats import read_labels
from charnet_d2.geometry import signed_area
from charnet_d2.images import read_image, write_image


@pytest.fixture
def arguments(tmp_path):
    (tmp_path / "Vanilla.ttf").write_bytes(ImageFont.load_default(20).font_bytes)
    write_image(tmp_path / "9.jpg", np.full((32, 32, 3), 255, np.uint8))
    return [f"--{option}={tmp_path}" for option in ("fonts", "backgrounds", "output")]


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH")
def test_polygons_fit_the_ink_of_a_skewed_receipt(arguments, tmp_path):
    draw.main([*arguments, "--kinds=receipts", "--count=1"])
    (page,) = read_labels(tmp_path / "receipts/labels.jsonl")
    ink = read_image(page.file).mean(axis=2) < 170
    labelled = np.zeros(ink.shape, np.uint8)
    for word in page:
        cv2.fillPoly(labelled, [word.polygon.round().astype(np.int32)], 1)
        assert signed_area(word.polygon) > 0
        assert word.polygon.sum(axis=1).argmin() == 0
    assert {"Subtotal:", "Change", "###"} <= {word.text for word in page}
    assert labelled[ink].mean() > 0.99
    assert ink[labelled > 0].mean() > 0.12


def test_fonts_that_are_not_held_out_are_not_used(arguments, tmp_path):
    (tmp_path / "Vanilla.ttf").rename(tmp_path / "Almond.ttf")
    with pytest.raises(InputError, match=r"no file is named like \[kKvV\]"):
        draw.main(arguments)
