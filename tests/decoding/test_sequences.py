from collections import defaultdict
from itertools import groupby, product

import numpy as np
import pytest
from made_up_lines import CLASSES, frames_of

from charnet_d2.decoding.sequences import find_spans, search
from charnet_d2.text.classes import BLANK, UNREAD


@pytest.mark.parametrize("seed", range(5))
def test_the_search_sums_over_every_alignment(seed, monkeypatch):
    monkeypatch.setattr("charnet_d2.decoding.sequences._BEAM", 16)  # It is exact where the beam holds every spelling.
    labels, frames = [BLANK, UNREAD + 1, UNREAD + 2], np.zeros((4, UNREAD + 3))
    frames[:, labels] = np.random.default_rng(seed).dirichlet([4, 4, 4], 4)
    exact = defaultdict(float)
    for path in product(labels, repeat=4):
        exact["".join(chr(label) for label, _ in groupby(path) if label != BLANK)] += frames[range(4), path].prod()
    found = search(frames)
    assert found[0].classes == max(exact, key=exact.get)
    for spelling in found:
        assert spelling.probability == pytest.approx(exact[spelling.classes], rel=0.02)
        assert len(spelling.frames) == len(spelling.classes)


def words_of(frames):
    spans = find_spans(frames, "".join(map(chr, CLASSES.encode(".-"))))
    shapes = [members[:1] for members in CLASSES.members]
    return ["?" if s.foreign else search(frames[s.start : s.end])[0].classes.translate(shapes) for s in spans]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("ball  11", ["ball", "11"]),
        ("Total......9.50", ["Total", "......", "9.50"]),
        ("wait...no", ["wait...no"]),
        ("USB\ufffd \ufffd5", ["USB", "?", "5"]),
        (" ", []),
    ],
)
def test_what_parts_words(text, words):
    assert words_of(frames_of(text)) == words


def test_a_space_spread_over_frames_parts_words():
    frames = frames_of("a b")
    frames[4:7] = 0
    frames[4:7, :2] = 0.6, 0.4
    assert words_of(frames) == ["a", "b"]
