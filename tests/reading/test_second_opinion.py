import numpy as np
import pytest
from made_up_lines import ALPHABET

from charnet_d2.decoding.candidates import Candidate
from charnet_d2.reading.crop_reader import Proposal
from charnet_d2.reading.second_opinion import SecondOpinion
from charnet_d2.reading.selection import select
from charnet_d2.text.alphabet import Alphabet

BOX = np.array([[0, 0], [80, 0], [80, 20], [0, 20]], np.float32)


class Reads:
    """A `CropReader` that gives one word for every crop."""

    def __init__(self, alphabet, text, score):
        self.alphabet, self.text, self.score, self.crops = alphabet, text, score, 0

    def __call__(self, image, proposals, exact=False):
        self.crops += len(proposals)
        if not self.text:
            return [[] for _ in proposals]
        if self.text == "\ufffd":
            return [[Candidate(BOX, 1, 2 * self.text, self.score, foreign=True)] for _ in proposals]
        rows = np.eye(len(self.alphabet))[self.alphabet.encode(self.text)]
        quads = np.array([BOX] * len(rows))
        return [[Candidate(BOX, 1, self.text, self.score, quads, np.full(len(rows), 0.9), rows)] for _ in proposals]


def read(first, second, exact=False):
    second = Reads(Alphabet(), *second)
    (found,) = SecondOpinion(Reads(ALPHABET, *first), second)(None, [Proposal(BOX)], exact)
    (word,) = select(found)
    assert word.foreign or word.probabilities.shape == (len(word.text), len(ALPHABET))
    return word.text, word.score, second.crops


def test_a_sure_word_is_read_once():
    assert read(("Garden", 0.99), ("Warden", 0.99)) == ("Garden", 0.99, 0)


@pytest.mark.parametrize("exact", [False, True])
def test_agreement_is_surer_than_either_and_a_dispute_less_sure(exact):
    assert read(("Garden", 0.6), ("Garden", 0.7), exact)[:2] == ("Garden", pytest.approx(0.88))
    text, score, _ = read(("Garden", 0.3), ("Warden", 0.9), exact)
    assert text == "Warden"
    assert score < 0.8


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize(("ours", "ascii"), [("théâtre", "theatre"), ("Молоко", "MonoKo"), ("£8.95", "38.95")])
def test_the_second_reader_cannot_overrule_what_it_cannot_spell(ours, ascii, exact):
    assert read((ours, 0.4), (ascii, 0.99), exact)[0] == ours


def test_no_latin_is_made_of_a_foreign_script():
    assert read(("\ufffd", 0.7), ("IE5", 0.99))[0] == "\ufffd\ufffd"


@pytest.mark.parametrize(
    ("first", "second"), [(("", 0), ("WERE", 0.99)), (("E", 0.2), ("3", 0.99)), (("E", 0.8), ("", 0))]
)
def test_one_reader_alone_is_not_believed_on_a_lone_character_or_where_the_other_sees_nothing(first, second):
    assert read(first, second)[1] < 0.5


@pytest.mark.parametrize(
    ("first", "second"), [(("1", 0.6), ("1", 0.8)), (("€", 0.8), ("E", 0.9)), (("1", 0.95), ("", 0))]
)
def test_a_lone_character_stands_if_it_is_confirmed_or_sure_or_past_the_second_readers_alphabet(first, second):
    text, score, _ = read(first, second)
    assert text == first[0]
    assert score >= 0.8


def test_a_lone_character_in_a_label_is_not_taken_for_clutter():
    assert read(("7", 0.8), ("", 0), exact=True)[:2] == ("7", 0.8)
