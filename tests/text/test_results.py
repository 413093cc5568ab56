import json
import pickle
from dataclasses import replace

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from pages import turned, typeset

from charnet_d2 import Page, Word
from charnet_d2.text import results


def test_json_has_lines_unread_and_seconds():
    way, out, exit_ = typeset("Way out\nExit")
    page = Page("a.mp4", (exit_, out, way), unread=(np.float32([[1, 2], [3, 4], [5, 6]]),), seconds=0.0)
    entry = json.loads(page.to_json())
    assert entry["lines"] == [
        {"text": "Way out", "polygon": [[20, 20], [90, 20], [90, 40], [20, 40]], "block": 0, "words": [2, 1]},
        {"text": "Exit", "polygon": exit_.polygon.tolist(), "block": 0, "words": [0]},
    ]
    assert (entry["unread"], entry["seconds"], page.stem) == ([[[1, 2], [3, 4], [5, 6]]], 0, "a_0.000s")
    assert page.lines[0].words == (way, out)
    assert "seconds" not in Page("", ()).to_dict()


@pytest.mark.parametrize("degrees", [0, 7, 90, 200])
def test_a_lines_outline_holds_its_words_from_their_top_left(degrees):
    words = turned(typeset("one two three"), degrees)
    (line,) = Page("", words).lines
    assert shapely.polygons(line.polygon).area == pytest.approx(130 * 20, rel=1e-3)
    assert np.allclose(line.polygon[[0, 2]], [words[0].polygon[0], words[2].polygon[2]], atol=0.01)


@given(st.lists(st.lists(st.tuples(*[st.integers(0, 99)] * 2), min_size=1, max_size=8), max_size=30))
def test_every_word_is_in_one_line_whatever_its_shape(polygons):
    page = Page("", tuple(Word("a", np.float32(points)) for points in polygons), 99, 99)
    assert sorted(index for line in page.lines for index in line.indexes) == list(range(len(page)))
    assert all(line.polygon.min() >= 0 and line.polygon.max() <= 99 for line in page.lines)


def test_ordered_words_are_not_grouped_again(monkeypatch):
    page = Page("", results.in_reading_order(typeset("Way out\nExit")[::-1]))
    assert [word.text for word in page] == ["Way", "out", "Exit"]
    assert replace(page, words=page.words[1:]).text == "out\nExit"
    monkeypatch.delattr(results, "find_blocks")
    assert pickle.loads(pickle.dumps(replace(page, file="a"))).text == "Way out\nExit"
