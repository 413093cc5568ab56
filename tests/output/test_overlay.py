import numpy as np
from pages import typeset

from charnet_d2 import Page
from charnet_d2.output.overlay import IGNORED, WITHOUT_CHARACTERS


def test_unread_text_is_outlined_in_grey():
    word, unread = typeset("Way\n\nout", scale=3)
    black = np.zeros((300, 500, 3), np.uint8)
    drawn = Page("", (word,), unread=(unread.polygon,)).draw(black)
    for polygon, colour in ((word.polygon, WITHOUT_CHARACTERS), (unread.polygon, IGNORED)):
        x, y = polygon[2:].mean(0).astype(int)
        assert np.allclose(drawn[y, x], colour, atol=20)
    assert not black.any()
