"""The settings that change what the embedded model reports."""

import numpy as np
import pytest
from pictures import assert_words, bgr, draw_lines

from charnet_d2 import InputError, TextSpotter


@pytest.mark.parametrize("preset", ["default", "one-pass"])
@pytest.mark.parametrize(("text", "allow", "read"), [("2O1O", "0123456789", "2010"), ("Sale", "AELSZ", "SALE")])
def test_each_character_becomes_the_likeliest_allowed_one(preset, text, allow, read):
    assert TextSpotter(preset=preset, allow=allow)(draw_lines([text], (240, 120))[0]).text == read


def test_allowing_what_cannot_be_read_is_refused():
    with pytest.raises(InputError, match=r"allow.*字"):
        TextSpotter(allow="12字")


def test_detections_alone_have_outlines_and_no_text():
    image, truth = draw_lines()
    page = TextSpotter(detect_only=True)(image)
    assert_words(page, [type(word)("", word.polygon) for word in truth])
    assert min(word.score for word in page) > 0.8


def test_each_region_gives_one_word(spotter):
    image, (fresh, coffee, _, daily, *_) = draw_lines()
    both = np.concatenate([fresh.polygon[:1], coffee.polygon[1:3], fresh.polygon[3:]])
    blank = np.array([[330, 200], [450, 200], [450, 240], [330, 240]], np.float32)
    regions = [blank, both, daily.polygon[::-1], daily.polygon, blank + 1000, blank * 0]
    words = spotter.loop.read_regions(bgr(image), regions)
    assert [word.text for word in words] == ["", "Fresh Coffee", "DAILY", "DAILY", "", ""]
    assert all(np.array_equal(word.polygon, region) for word, region in zip(words, regions, strict=True))


def test_a_wide_region_is_not_one_character_on_its_side(spotter):
    image = np.full((60, 240, 3), 255, np.uint8)
    image[24:36, 30:210] = 0  # an I, if it is read across
    (word,) = spotter.loop.read_regions(image, [np.array([[20, 8], [220, 8], [220, 52], [20, 52]], np.float32)])
    assert not any(map(str.isalnum, word.text))
