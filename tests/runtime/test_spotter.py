from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random

import matplotlib
import numpy as np
import pytest
import shapely
from pictures import SIGN, assert_words, bgr, draw_arc, draw_lines, turn
from PIL import Image, ImageDraw, ImageFont
from rapidfuzz.distance import Levenshtein

from charnet_d2 import InputError, Page, TextSpotter, Word
from charnet_d2.decoding.candidates import Candidate
from charnet_d2.evaluation.protocols import score_pairs

SIGN_TEXT = "\n".join(SIGN)
LONG_WORD = "Donaudampfschifffahrtsgesellschaftsleute"


def f_score(truth, page):
    return score_pairs("e2e", [(Page("", truth), page)]).f


def test_paths_pil_images_and_arrays_read_alike(spotter, tmp_path):
    image, truth = draw_lines()
    image.save(tmp_path / "sign.png")
    for source in (image, bgr(image), tmp_path / "sign.png", str(tmp_path / "sign.png")):
        page = spotter(source)
        assert page.text == SIGN_TEXT
        assert (page.width, page.height) == image.size
        assert_words(page, truth)
    assert page.draw().shape == (270, 480, 3)
    with pytest.raises(InputError, match="give draw"):
        spotter(image).draw()


@pytest.mark.parametrize("degrees", [45, 90, 180, 270])
def test_turned_outlines_start_at_the_texts_own_top_left(spotter, degrees):
    image, truth = turn(*draw_lines(), degrees)
    assert_words(spotter(image), truth)


@pytest.mark.parametrize(
    ("lines", "size", "font_size", "origin"),
    [
        (["A long thin strip of text that runs on and on past its usual end"], (1200, 40), 26, (8, 4)),
        (["SALE"], (1400, 600), 520, (60, -20)),
        (["Garden"], (112, 36), 32, (2, -2)),
        (["7", "42", "$3,999.50"], (400, 260), 40, (40, 30)),
        ([LONG_WORD], (900, 200), 36, (30, 70)),
    ],
    ids=["strip", "huge", "tight", "numbers", "long"],
)
def test_unusual_shapes(spotter, lines, size, font_size, origin):
    image, truth = draw_lines(lines, size, font_size, origin)
    page = spotter(image)
    assert page.text == "\n".join(lines)
    assert_words(page, truth)


@pytest.mark.parametrize("margin", [1, 40], ids=["tight", "roomy"])
@pytest.mark.parametrize("font_size", [16, 24, 40, 100])
@pytest.mark.parametrize("text", ["7", "42", "$3,999.50", "Garden", LONG_WORD])
def test_one_word_alone(spotter, text, font_size, margin):
    left, top, right, bottom = ImageFont.load_default(font_size).getbbox(text)
    size = right - left + 2 * margin, bottom - top + 2 * margin
    image, truth = draw_lines([text], size, font_size, (margin - left, margin - top))
    assert_words(spotter(image), truth)


@pytest.mark.parametrize("degrees", [0, 30, -30, 90, 180])
def test_a_caption_leaves_its_word_in_sight(degrees):
    image, (word,) = turn(*draw_lines(["Refreshments"], origin=(100, 100), ink="white"), degrees)
    drawn = Page("", (Word(word.text, word.polygon.astype(np.float32)),)).draw(image)
    rows, columns = np.nonzero(drawn.max(2) < 100)
    assert len(rows) > 200
    assert not shapely.contains_xy(shapely.polygons(word.polygon).buffer(-2), columns, rows).any()


def test_a_low_strip(spotter):
    text = "A long thin strip of text that runs on and on past its usual end"
    assert spotter(draw_lines([text], (600, 20), 13, (4, 2))[0]).text == text


@pytest.mark.parametrize(
    ("size", "font_size"),
    [((2480, 3508), 36), ((1240, 1754), 20)],
    ids=["300dpi", "150dpi"],
)
def test_a_page_of_prose(spotter, size, font_size):
    rng = Random(0)
    prose = (
        "It was late in the year, and a cold wind blew over the harbour."
        " I walked to the market at 7 to buy bread, fish or a little fruit for my family."
    )
    lines = [" ".join(rng.choices(prose.split(), k=12)) for _ in range(44)]
    read = spotter(draw_lines(lines, size, font_size, (100, 100))[0]).text.splitlines()
    assert sum(map(str.__eq__, read, lines)) >= 38


def test_a_word_that_its_first_outline_cuts_short_is_followed(spotter, monkeypatch):
    image, truth = draw_lines(["Refreshments"])
    short = truth[0].polygon - np.array([[0, 0], [55, 0], [55, 0], [0, 0]], np.float32)
    monkeypatch.setattr("charnet_d2.reading.loop.first_pass", lambda *_, **__: [[Candidate(short, 0.9)]])
    assert_words(spotter(image), truth)


@pytest.mark.parametrize("radius", [140, -140])
def test_a_tight_curve_is_followed_from_a_piece_of_it(spotter, monkeypatch, radius):
    image, quads = draw_arc("HARBOUR", radius)
    assert spotter(image).text == "HARBOUR"
    piece = Candidate(quads[[2, 4, 4, 2], [0, 1, 2, 3]], 0.9)
    monkeypatch.setattr("charnet_d2.reading.loop.first_pass", lambda *_, **__: [[piece]])
    assert spotter(image).text == "HARBOUR"


def test_a_word_that_reads_both_ways_follows_its_neighbours(spotter, monkeypatch):
    image, truth = turn(*draw_lines(["SALE NOW ON"]), 180)
    outlines = [*(word.polygon for word in truth[:2]), np.roll(truth[2].polygon, 2, axis=0)]
    found = [Candidate(outline.astype(np.float32), 0.9) for outline in outlines]
    monkeypatch.setattr("charnet_d2.reading.loop.first_pass", lambda *_, **__: [found])
    assert spotter(image).text == "SALE NOW ON"


def test_a_panorama_wider_than_opencv_warps(spotter):
    page = spotter(draw_lines(["Harbour"], (40_000, 200), 80, (35_000, 40))[0])
    assert page.text == "Harbour"
    assert page[0].polygon[0] == pytest.approx((35_000, 58), abs=12)


def test_a_full_page(spotter):
    rng, vocabulary = Random(0), "the harbour market opens 2024 every Monday with fresh bread and 15% more"
    lines = [" ".join(rng.choices(vocabulary.split(), k=12)) for _ in range(44)]
    image, truth = draw_lines(lines, (2480, 3508), 36, (200, 200))
    page = spotter(image)
    assert f_score(truth, page) > 0.97
    assert len(page.text.splitlines()) == 44
    assert Levenshtein.normalized_similarity(page.text.lower(), "\n".join(lines).lower()) > 0.99


@pytest.mark.parametrize("size", [(1, 1), (3, 900), (640, 480)])
@pytest.mark.parametrize("level", [0, 255])
def test_blank_pictures_have_no_words(spotter, size, level):
    assert spotter(np.full((*size, 3), level, np.uint8)).words == ()


@pytest.mark.parametrize("preset", ["fast", "accurate"])
def test_presets(spotter, preset):
    image, truth = draw_lines()
    chosen = TextSpotter(preset=preset)
    assert_words(chosen(image), truth)
    assert (sum(chosen.loop.settings.megapixels) > sum(spotter.loop.settings.megapixels)) == (preset == "accurate")
    assert spotter.loop.settings.finder and chosen.loop.settings.finder == (preset == "fast")


@pytest.mark.parametrize(("options", "message"), [({"preset": "best"}, "accurate"), ({"device": "gpu"}, "cuda:N")])
def test_an_unknown_option_lists_the_known(options, message):
    with pytest.raises(InputError, match=message):
        TextSpotter(**options)


def test_threads_share_a_spotter(spotter):
    texts = [f"Gate {number}" for number in range(20, 32)]
    images = [draw_lines([text], (300 + 16 * index, 120))[0] for index, text in enumerate(texts)]
    alone = [spotter(image).to_json() for image in images]
    assert len(set(alone)) == len(texts)
    with ThreadPoolExecutor(4) as pool:
        assert [page.to_json() for page in pool.map(spotter, images)] == alone


@pytest.mark.parametrize("text", ["Größe Crème", "Łódź Příliš", "Свежий хлеб", "Καλημέρα κόσμε", "£8.95 12,50 €"])
def test_europes_alphabets_need_no_option(spotter, text):
    image = Image.new("RGB", (560, 110), "white")
    font = ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf"), 40)
    ImageDraw.Draw(image).text((30, 30), text, "black", font)
    page = spotter(image)
    assert page.text == text
    assert [char.text for word in page for char in word.chars] == list(text.replace(" ", ""))
