"""Perfect maps, made from training targets, must decode to the labels."""

from dataclasses import replace
from random import Random

import numpy as np
import pytest
import shapely
import torch
from hypothesis import given
from hypothesis import strategies as st

from charnet_d2 import Character, Word
from charnet_d2 import geometry as geo
from charnet_d2.data import targets
from charnet_d2.data.regions import build_regions
from charnet_d2.decoding.correction import correct
from charnet_d2.decoding.lexicon import Lexicon
from charnet_d2.decoding.maps import select_cells
from charnet_d2.decoding.readings import Candidate, read_words
from charnet_d2.decoding.words import Outlines, find_words
from charnet_d2.modeling.losses import field_target
from charnet_d2.reading import voting
from charnet_d2.reading.mending import mend
from charnet_d2.reading.merging import merge
from charnet_d2.reading.second_look import _doubt_strays
from charnet_d2.synth import Renderer, Style
from charnet_d2.text.alphabet import Alphabet

ALPHABET = Alphabet()


def word_along(text, path, height=24):
    """`path` has a point for each boundary between characters."""
    half_down = geo.downward(geo.unit(np.gradient(path, axis=0))) * height / 2
    polygon = geo.join_rails(path - half_down, path + half_down)
    return Word(text, polygon, chars=tuple(map(Character, text, geo.polygon_to_quads(polygon))))


def straight_word(text, x, y, angle=0.0, height=24, pitch=14):
    steps = (np.arange(len(text) + 1) - len(text) / 2) * pitch
    word = word_along(text, (x, y) + steps[:, None] * (np.cos(angle), np.sin(angle)), height)
    return replace(word, polygon=word.polygon[[0, len(text), len(text) + 1, -1]])


def make_targets(words, size):
    regions = build_regions(words, [word.polygon for word in words], ALPHABET, False)
    return targets.word_targets(regions, size, size), targets.character_targets(regions, size, size)


def as_output(target):
    box = target[..., targets.BOX]
    score = 20 * target[..., targets.SCORE, None] - 10
    return np.concatenate([score, np.log(box[..., :4].clip(0.01)), box[..., 4:]], -1)


def perfect_outputs(words, size):
    word_target, char_target = make_targets(words, size)
    classes = 20 * np.eye(len(ALPHABET), dtype=np.float32)[char_target[..., targets.LABEL].astype(int)]
    return {"words": as_output(word_target), "chars": as_output(char_target), "classes": classes}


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
    (reading,) = decode(perfect_outputs([word], 512))
    assert reading.text == text
    assert reading.polygon == pytest.approx(word.polygon, abs=0.5)
    assert reading.quads == pytest.approx(np.array([char.polygon for char in word.chars]), abs=0.5)


@pytest.mark.parametrize("sweep", [-3, -1, 1, 3, 5.5])
@pytest.mark.parametrize("start", [0, 2, 4])
def test_characters_are_ordered_along_a_curve(sweep, start):
    text = "Massachusetts0123456789"
    turns = start + np.linspace(0, sweep, len(text) + 1)
    points = 16 * len(text) / abs(sweep) * np.stack([np.cos(turns), np.sin(turns)], 1)
    word = word_along(text, points - points.mean(0) + 256)
    (reading,) = decode(perfect_outputs([word], 512))
    assert reading.text == text
    assert iou(reading.polygon, word.polygon) > 0.85
    assert reading.polygon[0] == pytest.approx(word.polygon[0], abs=4)


def test_rendered_scenes_come_back():
    renderer, right, total = Renderer(style=Style(heights=(20, 36), curved=0.2, turned=0.5)), 0, 0
    for seed in range(15):
        _, words = renderer.render(384, 384, Random(seed))
        found = [reading.text for reading in decode(perfect_outputs(words, 384))]
        words = [word for word in words if not word.ignored]
        right, total = right + sum(word.text in found for word in words), total + len(words)
    assert total > 80
    assert right / total > 0.95


def test_there_is_no_cap_on_the_number_of_words():
    places = [(x, y) for y in range(12, 1500, 18) for x in range(24, 1490, 45)]
    words = [straight_word(f"{number:04}", x, y, height=14, pitch=9) for number, (x, y) in enumerate(places)]
    assert len(words) > 2500
    assert sorted(reading.text for reading in decode(perfect_outputs(words, 1520))) == [word.text for word in words]


def test_the_commonest_reading_beats_a_surer_lone_one():
    blank = Candidate.unread(straight_word("WORK", 50, 20).polygon, 0.9)
    first, certain = replace(blank, text="WDRK", score=0.9), replace(blank, text="OK", score=1.0)
    crops = [[replace(blank, text="WORK", score=0.7)]] * 4 + [[], [replace(blank, text="W0RK", score=0.8)]]
    voted = voting.vote(lambda _: crops, [first, certain])
    assert [(reading.text, reading.score) for reading in voted] == [("WORK", pytest.approx(0.4)), ("OK", 1.0)]


def test_a_blank_map_has_no_words():
    assert decode(perfect_outputs([], 64)) == []


def test_a_wide_gap_is_a_space():
    first, second = straight_word("NEW", 60, 50), straight_word("YORK", 124, 50)
    outline = np.concatenate([first.polygon[:1], second.polygon[1:3], first.polygon[3:]])
    (reading,) = decode(perfect_outputs([Word("NEW YORK", outline, chars=first.chars + second.chars)], 192))
    assert reading.text == "NEW YORK"
    assert [part.text for part in reading.split()] == ["NEW", "YORK"]
    assert [type(part.score) for part in reading.split()] == [float, float]
    assert [part.polygon for part in reading.split()] == [pytest.approx(w.polygon, abs=0.5) for w in (first, second)]


@pytest.mark.parametrize(
    ("left", "right", "text"), [("up,", "and", "up, and"), ("10,", "000", "10,000"), ("upl", "and", "upland")]
)
def test_a_narrow_gap_is_a_space_between_a_pause_and_a_letter(left, right, text):
    first, second = straight_word(left, 60, 50), straight_word(right, 107.5, 50)
    outline = np.concatenate([first.polygon[:1], second.polygon[1:3], first.polygon[3:]])
    (reading,) = decode(perfect_outputs([Word(left + right, outline, chars=first.chars + second.chars)], 192))
    assert reading.text == text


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
    assert [reading.text for reading in decode(outputs)] == ["upper", "lower"]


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


def test_only_the_outer_parts_of_a_split_word_stay_cut_short():
    quads = np.array([char.polygon for char in straight_word("abc", 100, 50).chars])
    whole = Candidate(quads[0], 0.9, "a b c", 0.7, quads, np.ones(3), np.eye(3), cut_short=(True, True))
    assert [part.cut_short for part in whole.split()] == [(True, False), (False, False), (False, True)]


def test_merging_prefers_sure_and_whole_readings():
    readings = [
        read_one("SA", 86),
        read_one("SALE", score=0.9),
        read_one("5ALE", score=0.4),
        read_one("NOW", 200),
    ]
    assert [reading.text for reading in merge(readings)] == ["SALE", "NOW"]


@pytest.mark.parametrize(("overlap", "spans"), [(4, [(20, 100), (96, 150)]), (12, [(20, 150)])])
def test_pieces_are_rejoined_only_if_they_overlap_clearly(overlap, spans):
    pieces = [
        np.array([[left, 4], [right, 4], [right, 28], [left, 28]], np.float32)
        for left, right in ((20, 100), (100 - overlap, 150))
    ]
    mended = mend(Outlines(pieces, np.full(2, 0.95), np.zeros((2, 2), int)), np.zeros(2, int))
    assert [tuple(polygon[:2, 0].round()) for polygon in mended.polygons] == spans


def test_a_long_word_beats_a_piece_that_is_about_as_sure_per_character():
    text = "abcdefghijklmnopqrstuvwxyz"
    whole, piece = (
        replace(Candidate.unread(straight_word(part, 200, 50).polygon, 0.9), text=part, score=score)
        for part, score in ((text, 0.85), (text[2:-2], 0.97))
    )
    assert merge([piece, whole]) == [whole]
    cut = replace(whole, score=0.68, cut_short=(True, False))
    assert merge([replace(piece, text=text[8:-2]), cut]) == [cut]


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


@pytest.mark.parametrize(
    ("texts", "score", "reported"),
    [(["I"], 0.85, False), (["I", "l"], 0.85, False), (["7"], 0.99, True), (["I", "am"], 0.85, True)],
)
def test_only_a_sure_character_is_reported_without_a_word_beside_it(spotter, texts, score, reported):
    group = [replace(Candidate.unread(np.zeros((4, 2)), 0.9), text=text, score=score) for text in texts]
    assert (_doubt_strays(group)[0].score >= spotter.loop.settings.text_threshold) == reported
