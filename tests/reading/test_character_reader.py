import numpy as np
import pytest
from made_up import ColourNetwork, paint, straight_word

from charnet_d2 import geometry as geo
from charnet_d2.geometry.phrases import join, lengthen
from charnet_d2.reading.character_reader import CharacterReader, _mend
from charnet_d2.reading.crop_reader import Proposal
from charnet_d2.reading.settings import ReadingSettings


def read(words, *polygons, exact=False):
    reader = CharacterReader(ColourNetwork(), ReadingSettings(split_at_gaps=True))
    return reader(paint(words), list(map(Proposal, polygons)), exact)


def test_each_crop_gives_its_own_words_and_a_false_alarm_gives_none():
    words = [straight_word("rgb", 100, 60), straight_word("bbrg", 180, 60), straight_word("gg", 120, 200)]
    found = read(words, join([word.polygon for word in words[:2]]), words[2].polygon + 90, words[2].polygon)
    assert [[word.text for word in crop] for crop in found] == [["rgb", "bbrg"], [], ["gg"]]


def test_a_word_that_runs_off_its_crop_is_cut_short_and_doubted():
    word = straight_word("rgbrgbrgb", 200, 60)
    (whole,), (cut,) = read([word], word.polygon, lengthen(word.polygon, 0, -2.3))
    assert (whole.cut_short, cut.cut_short) == ((False, False), (False, True))
    assert cut.score < 0.8 < whole.score


def test_an_exact_polygon_gives_what_lies_inside_it():
    word = straight_word("rgbrgb", 200, 60)
    ((found,),) = read([word], geo.span(np.array([char.polygon for char in word.chars[1:4]])), exact=True)
    assert found.text == "gbr"


@pytest.mark.parametrize("orient", [np.asarray, geo.turn_over])
def test_pieces_on_one_crop_are_mended_if_they_overlap_clearly(orient):
    def box(left, right):
        return orient(np.array([[left, 4], [right, 4], [right, 28], [left, 28]], np.float32))

    pieces = [box(10, 120), box(90, 150), box(140, 175), box(160, 260), box(256, 300)]
    mended, _ = _mend(pieces, np.array([0.95, 0.9, 0.65, 0.9, 0.9]), np.array([0, 0, 0, 1, 1]))
    assert np.array(mended) == pytest.approx(np.array([box(10, 150), *pieces[3:]]))
