import numpy as np
import pytest

from charnet_d2 import geometry as geo
from charnet_d2.decoding.candidates import Candidate
from charnet_d2.reading.crop_reader import Proposal
from charnet_d2.reading.doubts import doubted_parts


def box(left, right):
    return np.array([[left, 0], [right, 0], [right, 20], [left, 20]], np.float32)


def words_scored(scores, move=lambda points: points):
    return [Candidate(move(box(100 * i + 10, 100 * i + 90)), 1, "word", score) for i, score in enumerate(scores)]


@pytest.mark.parametrize("radians", [0, 0.5, np.pi / 2, np.pi])
@pytest.mark.parametrize(
    ("scores", "spans"),
    [
        ([1, 1, 1, 1], []),
        ([0.5, 0.5, 0.5, 0.5], [(0, 400)]),
        ([1, 0.5, 0.5, 1], [(90, 310)]),
        ([0.5, 1, 1, 0.5], [(0, 110), (290, 400)]),
    ],
)
def test_only_what_lies_between_sure_words_is_read_again(scores, spans, radians):
    def turn(points):
        return geo.transform_points(points, geo.rotation(radians))

    parts = doubted_parts(Proposal(turn(box(0, 400))), words_scored(scores, turn))
    np.testing.assert_allclose([part.polygon for part in parts], [turn(box(*span)) for span in spans], atol=1e-3)


@pytest.mark.parametrize(("sag", "count"), [(4, 0), (60, 1)])
def test_a_curve_is_read_again_but_not_a_line_that_wavers(sag, count):
    top = np.array([[0, 0], [200, sag], [400, 0]], np.float32)
    assert len(doubted_parts(Proposal(geo.join_rails(top, top + np.float32([0, 20]))), words_scored([1] * 4))) == count


@pytest.mark.parametrize(("scores", "count"), [([1, 1, 1, 1], 0), ([0.5, 1, 1, 0.5], 1)])
def test_a_label_is_read_again_whole_or_not_at_all(scores, count):
    label = Proposal(box(0, 400))
    assert [part is label for part in doubted_parts(label, words_scored(scores), exact=True)] == [True] * count
