"""The loop on a made-up network and made-up readers, with no trained weights."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from made_up import ALPHABET, ColourNetwork, paint, straight_word
from pictures import assert_words

from charnet_d2 import geometry as geo
from charnet_d2.decoding.candidates import Candidate
from charnet_d2.reading.first_pass import first_pass
from charnet_d2.reading.loop import ReadingLoop
from charnet_d2.reading.proposers import phrases
from charnet_d2.reading.selection import select
from charnet_d2.reading.settings import ReadingSettings

SETTINGS = ReadingSettings(megapixels=[0.2], max_enlargement=1, adaptive=True, looks=2, split_at_gaps=True)
WORDS = [straight_word("rgb", 100, 60), straight_word("bbrg", 180, 60), straight_word("grg", 120, 200)]


class ScriptedReader:
    """A `CropReader` that finds one word in each proposal, with the fields that `answer` gives for it."""

    alphabet = ALPHABET

    def __init__(self, answer):
        self.answer, self.batches = answer, []

    def __call__(self, image, proposals, exact=False):
        self.batches += [proposals] * bool(proposals)
        answers = [(proposal.polygon, self.answer(proposal)) for proposal in proposals]
        return [[candidate(polygon, **fields)] for polygon, fields in answers]


def candidate(polygon, text, score, **fields):
    quads = geo.polygon_to_quads(geo.join_rails(*(geo.resample(r, len(text) + 1) for r in geo.rails(polygon))))
    return Candidate(polygon, 1.0, text, score, quads, np.full(len(text), score), **fields)


def read_with(answer, words=WORDS[:1]):
    reader = ScriptedReader(answer)
    return ReadingLoop(ColourNetwork(), SETTINGS, reader)(paint(words)), reader.batches


@pytest.mark.parametrize("preset", ["default", "accurate", "one-pass"])
def test_words_come_back_in_order_with_their_characters(preset):
    found = ReadingLoop(ColourNetwork(), SETTINGS.with_preset(preset))(paint(WORDS))
    assert_words(found.words, WORDS)
    for word, true in zip(found.words, WORDS, strict=True):
        assert_words(word.chars, true.chars)


def test_a_batch_shares_its_passes_and_reads_as_its_pictures_do_alone():
    images, network = [paint(WORDS[:2]), paint(WORDS[:1], 320), paint([]), paint(WORDS[2:])], ColourNetwork()
    loop = ReadingLoop(network, SETTINGS)
    together = [[word.to_dict() for word in found.words] for found in loop.read_batch(images, [None] * 4)]
    assert network.batches[0][0] == 3
    assert together == [[word.to_dict() for word in loop(image).words] for image in images]
    assert list(map(len, together)) == [2, 1, 0, 1]


def test_a_word_too_tall_for_the_pass_is_found_in_an_overview():
    word = straight_word("grb", 320, 160, height=160, pitch=100)
    assert_words(ReadingLoop(ColourNetwork(), SETTINGS)(paint([word])).words, [word])
    assert not ReadingLoop(ColourNetwork(), replace(SETTINGS, adaptive=False))(paint([word])).words


def test_pictures_of_many_sizes_run_at_few():
    network = ColourNetwork()
    network.maps = lambda images, *_: sizes.add(images.shape) or blank
    sizes, blank = set(), ColourNetwork().maps(np.zeros((1, 32, 32, 3), np.uint8), False)
    for width, height in product(range(700, 1500, 50), range(500, 1100, 50)):
        first_pass(network, [np.zeros((height, width, 3), np.uint8)], replace(SETTINGS, megapixels=[0.52]))
    assert len(sizes) < 40


def test_neighbours_share_a_crop_and_sure_words_are_read_once():
    _, (batch,) = read_with(lambda _: {"text": "sure", "score": 0.99}, WORDS)
    assert [len(proposal.sources) for proposal in batch] == [2, 1]


def test_a_faint_trace_is_read_only_beside_a_likely_word():
    faint, likely, alone = (
        Candidate(word.polygon, score) for word, score in zip(WORDS, (0.63, 0.9, 0.63), strict=True)
    )
    assert [proposal.sources for proposal in phrases([faint, likely, alone], 0.7)] == [(faint, likely)]


def test_an_unsure_word_is_read_again_and_the_better_candidate_is_kept():
    answers = iter([{"text": "5ALE", "score": 0.4}, {"text": "SALE", "score": 0.8}])
    found, batches = read_with(lambda _: next(answers))
    assert [(word.text, word.score) for word in found.words] == [("SALE", 0.8)]
    assert len(batches) == 2


@pytest.mark.parametrize(("height", "texts"), [(40, ["Shell"]), (200, [])])
def test_a_low_picture_in_which_nothing_was_found_is_read_as_one_line(height, texts):
    reader = ScriptedReader(lambda _: {"text": "Shell", "score": 0.95})
    found = ReadingLoop(ColourNetwork(), SETTINGS, reader)(paint([])[:height, :150])
    assert [word.text for word in found.words] == texts


def test_a_word_that_was_cut_short_is_followed_to_its_end():
    def answer(proposal):
        cut = proposal.polygon[1, 0] < 250
        return {"text": "a" * int(proposal.polygon[1, 0] / 20), "score": 0.7 if cut else 0.9, "cut_short": (False, cut)}

    found, batches = read_with(answer)
    assert [word.score for word in found.words] == [0.9]
    assert len(batches) == 3


def test_a_long_token_is_followed_although_its_score_is_low():
    answers = iter([{"text": "a" * 60, "score": 0.1, "cut_short": (False, True)}, {"text": "a" * 80, "score": 0.9}])
    found, _ = read_with(lambda _: next(answers))
    assert [len(word.text) for word in found.words] == [80]


def test_level_text_that_looks_foreign_is_tried_upside_down():
    def answer(proposal):
        is_level = proposal.polygon[0, 0] < proposal.polygon[1, 0]
        return {"text": "??", "score": 0.8, "foreign": True} if is_level else {"text": "PARK", "score": 0.99}

    assert [word.text for word in read_with(answer)[0].words] == ["PARK"]


@pytest.mark.parametrize(("score", "reported"), [(0.9, [0.75]), (1.0, [1.0]), (0.8, [])])
def test_the_temperature_softens_scores_before_the_threshold(score, reported):
    reader = ScriptedReader(lambda _: {"text": "abc", "score": score})
    found = ReadingLoop(ColourNetwork(), replace(SETTINGS, temperature=2, text_threshold=0.7), reader)(paint(WORDS[:1]))
    assert [word.score for word in found.words] == pytest.approx(reported)


@pytest.mark.parametrize("answer", [{"score": 0.01}, {"score": 0.99, "foreign": True}])
def test_text_that_cannot_be_read_is_reported_as_unread(answer):
    found, _ = read_with(lambda _: {"text": "abc", **answer})
    assert not found.words
    assert np.array(found.unread) == pytest.approx(WORDS[0].polygon[None], abs=3)


def at(text, x, score, angle=0.0):
    return candidate(straight_word(text, x, 50, angle).polygon, text, score)


def test_sure_and_whole_candidates_are_selected():
    candidates = [at("SA", 86, 1), at("SALE", 100, 0.9), at("5ALE", 100, 0.4), at("NOW", 200, 1)]
    assert [word.text for word in select(candidates)] == ["SALE", "NOW"]


def test_a_long_word_beats_a_piece_that_is_about_as_sure_per_character():
    text = "abcdefghijklmnopqrstuvwxyz"
    whole = at(text, 200, 0.85)
    assert select([at(text[2:-2], 200, 0.97), whole]) == [whole]


def test_a_word_that_reads_both_ways_is_selected_to_run_with_the_others():
    candidates = [at("SALE", 200, 0.9, np.pi), at("NO", 100, 0.95), at("ON", 100, 0.9, np.pi)]
    assert [word.text for word in select(candidates)] == ["SALE", "ON"]
