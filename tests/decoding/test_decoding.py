"""Perfect maps, made from training targets, must decode to the labels."""

from dataclasses import replace
from random import Random

import numpy as np
import pytest
import shapely
import torch
from hypothesis import given
from hypothesis import strategies as st
from made_up import ALPHABET, make_targets, perfect_outputs, straight_word, word_along

from charnet_d2 import Word
from charnet_d2.data import targets
from charnet_d2.decoding.candidates import read_words
from charnet_d2.decoding.correction import correct
from charnet_d2.decoding.lexicon import Lexicon
from charnet_d2.decoding.maps import select_cells
from charnet_d2.decoding.words import find_words
from charnet_d2.modeling.losses import field_target
from charnet_d2.synth import Renderer, Style


def decode(outputs):
    maps = select_cells(outputs)
    outlines = find_words(maps.words, maps.shape)
    return read_words(maps, outlines.polygons, outlines.scores, ALPHABET)


def iou(first, second):
    first, second = shapely.make_valid([shapely.Polygon(first), shapely.Polygon(second)])
    return first.intersection(second).area / first.union(second).area


@given(
    st.text(ALPHABET.symbols, min_size=1, max_size=12),
    st.floats(-np.pi, np.pi),
    st.floats(14, 60),
    st.floats(0, 4),
)
def test_words_and_characters_come_back_at_any_angle(text, angle, height, shift):
    word = straight_word(text, 256 + shift, 256 - shift, angle, height, pitch=0.6 * height)
    (candidate,) = decode(perfect_outputs([word], 512))
    assert candidate.text == text
    assert candidate.polygon == pytest.approx(word.polygon, abs=0.5)
    assert candidate.quads == pytest.approx(np.array([char.polygon for char in word.chars]), abs=0.5)


@pytest.mark.parametrize("sweep", [-3, -1, 1, 3, 5.5])
@pytest.mark.parametrize("start", [0, 2, 4])
def test_characters_are_ordered_along_a_curve(sweep, start):
    text = "Massachusetts0123456789"
    turns = start + np.linspace(0, sweep, len(text) + 1)
    points = 16 * len(text) / abs(sweep) * np.stack([np.cos(turns), np.sin(turns)], 1)
    word = word_along(text, points - points.mean(0) + 256)
    (candidate,) = decode(perfect_outputs([word], 512))
    assert candidate.text == text
    assert iou(candidate.polygon, word.polygon) > 0.85
    assert candidate.polygon[0] == pytest.approx(word.polygon[0], abs=4)


def test_rendered_scenes_come_back():
    renderer, right, total = Renderer(style=Style(heights=(20, 36), curved=0.2, turned=0.5)), 0, 0
    for seed in range(15):
        _, words = renderer.render(384, 384, Random(seed))
        found = [candidate.text for candidate in decode(perfect_outputs(words, 384))]
        words = [word for word in words if not word.ignored]
        right, total = right + sum(word.text in found for word in words), total + len(words)
    assert total > 80
    assert right / total > 0.95


def test_there_is_no_cap_on_the_number_of_words():
    places = [(x, y) for y in range(12, 1500, 18) for x in range(24, 1490, 45)]
    words = [straight_word(f"{number:04}", x, y, height=14, pitch=9) for number, (x, y) in enumerate(places)]
    assert len(words) > 2500
    assert sorted(candidate.text for candidate in decode(perfect_outputs(words, 1520))) == [word.text for word in words]


def test_a_blank_map_has_no_words():
    assert decode(perfect_outputs([], 64)) == []


def test_a_wide_gap_is_a_space():
    first, second = straight_word("NEW", 60, 50), straight_word("YORK", 124, 50)
    outline = np.concatenate([first.polygon[:1], second.polygon[1:3], first.polygon[3:]])
    (candidate,) = decode(perfect_outputs([Word("NEW YORK", outline, chars=first.chars + second.chars)], 192))
    assert candidate.text == "NEW YORK"


@pytest.mark.parametrize(
    ("left", "right", "text"), [("up,", "and", "up, and"), ("10,", "000", "10,000"), ("upl", "and", "upland")]
)
def test_a_narrow_gap_is_a_space_between_a_pause_and_a_letter(left, right, text):
    first, second = straight_word(left, 60, 50), straight_word(right, 107.5, 50)
    outline = np.concatenate([first.polygon[:1], second.polygon[1:3], first.polygon[3:]])
    (candidate,) = decode(perfect_outputs([Word(left + right, outline, chars=first.chars + second.chars)], 192))
    assert candidate.text == text


@pytest.mark.parametrize("height", [20, 60])
def test_the_direction_field_parts_words_whose_masks_touch(height):
    pitch = 0.6 * height
    words = [
        straight_word(t, 150, 90 + row * 0.72 * height, 0, height, pitch) for row, t in enumerate(["upper", "lower"])
    ]
    outputs, (target, _) = perfect_outputs(words, 320), make_targets(words, 320)
    outputs["words"][target[..., targets.BOX_WEIGHT] > 0, 0] = 10
    assert len(decode(outputs)) == 1
    outputs["words"] = np.concatenate([outputs["words"], field_target(torch.from_numpy(target)).numpy()], -1)
    assert [candidate.text for candidate in decode(outputs)] == ["upper", "lower"]


def test_ignored_and_unaccepted_words_are_masked_from_the_right_branches():
    ignored, unaccepted = (
        Word("###", straight_word("abc", 40, 20).polygon),
        Word("abc", straight_word("abc", 40, 70).polygon),
    )
    words, chars = make_targets([ignored, unaccepted, straight_word("é", 100, 110)], 128)
    assert words[5, 10, targets.SCORE_WEIGHT] == chars[5, 10, targets.SCORE_WEIGHT] == 0
    assert words[17, 10, targets.SCORE] == 1
    assert chars[17, 10, targets.SCORE_WEIGHT] == 0
    assert chars[27, 25, [targets.SCORE, targets.LABEL]].tolist() == [1, -1]


def read_one(text, x=100, score=1.0):
    return replace(decode(perfect_outputs([straight_word(text, x, 50)], 256))[0], score=score)


@pytest.mark.parametrize(
    ("text", "score", "expected"),
    [
        ("Coffee", 0.2, "Coffee"),
        ("C0FFEE", 0.4, "COFFEE"),
        ("COFEE", 0.4, "COFFEE"),
        ("1999", 0.95, "1999"),
        ("xqz", 0.4, None),
    ],
)
def test_lexicon_correction(text, score, expected):
    fixed = correct(read_one(text, score=score), Lexicon(["COFFEE", "TEA"]), ALPHABET.symbols)
    assert (fixed and fixed.text) == expected
    assert not fixed or "".join(char.text for char in fixed.to_word().chars) == expected
