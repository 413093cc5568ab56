import numpy as np
import pytest
from made_up_lines import ScriptedLines

from charnet_d2 import InputError
from charnet_d2.decoding.candidates import Candidate
from charnet_d2.reading.crop_reader import Proposal
from charnet_d2.reading.line_reader import LineReader
from charnet_d2.reading.settings import ReadingSettings

IMAGE = np.zeros((300, 400, 3), np.uint8)
LEVEL = np.array([[100, 100], [200, 100], [200, 124], [100, 124]], np.float32)


def read(text, polygon=LEVEL, start=8, **settings):
    settings = ReadingSettings(**{"split_at_gaps": True, "spelling_weight": 0.5} | settings)
    proposal = Proposal(polygon, (Candidate(polygon, 0.9),))
    return LineReader(ScriptedLines(text, start), settings)(IMAGE, [proposal])[0]


def texts(*args, **kwargs):
    return [word.text for word in read(*args, **kwargs)]


def test_each_character_has_its_box_along_the_line():
    downward = np.array([[124, 100], [124, 200], [100, 200], [100, 100]], np.float32)
    first, second = read("Größe 42€", downward)
    assert (first.text, second.text) == ("Größe", "42€")
    centres = np.concatenate([first.quads, second.quads]).mean(1)
    assert centres[:, 0] == pytest.approx(112, abs=0.1)
    assert np.diff(centres[:, 1]) == pytest.approx(np.array([8, 8, 8, 8, 16, 8, 8]) / 1.15, abs=0.1)
    assert first.score == pytest.approx(1)


def test_without_splitting_a_detection_keeps_its_spaces():
    (word,) = read("AB 12", split_at_gaps=False)
    assert (word.text, len(word.quads)) == ("AB 12", 4)


def test_knowing_words_settles_a_doubtful_letter():
    doubtful = ["S", {"O": 0.6, "Q": 0.4}, *"UARE"]
    assert texts(doubtful) == ["SQUARE"]
    (plain,) = read(doubtful, spelling_weight=0)
    assert (plain.text, plain.score) == ("SOUARE", pytest.approx(0.6))


def test_allow_chooses_among_its_characters():
    assert texts(["1", {"O": 0.9, "0": 0.09, "8": 0.01}, "5"], allow="0123456789") == ["105"]
    assert texts("Ab", allow="AB") == ["AB"]
    assert texts("B", allow="b\N{CYRILLIC CAPITAL LETTER VE}") == ["\N{CYRILLIC CAPITAL LETTER VE}"]
    with pytest.raises(InputError, match="cannot read: '中'"):
        read("a", allow="a中")


def test_a_foreign_script_is_no_word():
    latin, foreign = read("USB \ufffd")
    assert (latin.text, latin.foreign, foreign.foreign) == ("USB", False, True)


def test_a_word_that_runs_into_the_edge_is_cut_short():
    (word,) = read("ARKET", start=0)
    assert word.cut_short == (True, False)
