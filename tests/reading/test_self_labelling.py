import numpy as np

from charnet_d2 import Page, Word
from charnet_d2.reading.self_labelling import sure_labels


def word(text, left, right, score=1.0):
    return Word(text, np.array([[left, 0], [right, 0], [right, 10], [left, 10]], np.float32), score)


def summary(words):
    return [(word.text, int(word.polygon[0, 0])) for word in words]


PAGE = Page("", (word("OPEN", 0, 40, 0.99), word("DAILY", 50, 90, 0.6)), unread=(word("", 200, 220).polygon,))


def test_alone_it_keeps_what_is_sure():
    assert summary(sure_labels(PAGE)) == [("OPEN", 0), ("###", 50), ("###", 200)]


def test_a_second_readers_line_confirms_its_words():
    assert summary(sure_labels(PAGE, [word("OPEN  DAILY", 0, 90)])) == [("OPEN", 0), ("DAILY", 50), ("###", 200)]


def test_what_either_reads_otherwise_or_alone_is_ignored():
    second = [word("OPENS", 1, 40), word("DAILY", 50, 90), word("OPEN", 300, 340)]
    assert summary(sure_labels(PAGE, second)) == [("DAILY", 50), *(("###", left) for left in (0, 200, 1, 300))]
