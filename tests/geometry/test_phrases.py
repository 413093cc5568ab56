import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from charnet_d2 import geometry as geo
from charnet_d2.geometry.phrases import find_phrases, join, lengthen, straightened


def box(left, right, middle=16, height=24):
    return geo.rects_to_quads(np.array([(left + right) / 2, middle, right - left, height, 1, 0], np.float32))


def on_circle(start, end, radius=150, height=24):
    turns = np.linspace(start, end, 4)
    spokes = np.stack([np.sin(turns), -np.cos(turns)], 1)
    return geo.join_rails((radius + height / 2) * spokes, (radius - height / 2) * spokes)


@given(st.floats(-np.pi, np.pi), st.permutations(range(3)))
def test_a_straight_phrase_joins_into_one_quad_at_any_angle(angle, order):
    def turned(polygon):
        return geo.transform_points(polygon, geo.rotation(angle))

    line = box(0, 80), box(92, 104), box(116, 230)
    words = [turned(line[place]) for place in order]
    (phrase,) = find_phrases(words)
    assert [order[index] for index in phrase] == [0, 1, 2]
    assert join([words[index] for index in phrase]) == pytest.approx(turned(box(0, 230)), abs=0.01)


@pytest.mark.parametrize(
    "other",
    [box(160, 240), box(92, 170, middle=30), box(92, 170, height=44), geo.turn_over(box(92, 170))],
    ids=["far", "lower", "larger", "upside down"],
)
def test_unlike_neighbours_stay_apart(other):
    assert find_phrases([box(0, 80), other]) == [[0], [1]]


def test_a_long_line_is_cut_between_words():
    phrases = find_phrases([box(left, left + 88) for left in range(0, 3000, 100)])
    assert [word for phrase in phrases for word in phrase] == list(range(30))
    assert max(map(len, phrases)) == 9


def test_a_curved_phrase_keeps_to_its_curve():
    words = [on_circle(-1.2, -0.5), on_circle(-0.4, 0.3), on_circle(0.4, 1.2)]
    assert find_phrases(words) == [[0, 1, 2]]
    joined = join(words)
    assert geo.norm(geo.centre_line(joined)) == pytest.approx(150, abs=2)
    assert straightened(joined) is joined
    assert len(straightened(on_circle(0, 0.1))) == 4


def test_lengthening_is_in_heights():
    assert lengthen(box(100, 200), 1, 0.5) == pytest.approx(box(76, 212))
