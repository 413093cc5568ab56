import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from charnet_d2.errors import InputError
from charnet_d2.evaluation import PROTOCOLS, pair_pages, score
from charnet_d2.evaluation.overlaps import find_overlaps
from charnet_d2.text.results import Page, Word


def polygon(points, text="word", confidence=1.0):
    return Word(text, np.array(points, np.float32), confidence)


def box(left, right, text="word", confidence=1.0, top=0):
    return polygon([[left, top], [right, top], [right, top + 10], [left, top + 10]], text, confidence)


def score_page(protocol, truth, results):
    return score(protocol, [Page("1.jpg", tuple(truth))], [Page("1.jpg", tuple(results))])


def precision_and_recall(protocol, truth, results):
    scores = score_page(protocol, truth, results)
    return pytest.approx((scores.precision, scores.recall))


def test_the_official_scripts_figures(shared):
    cases = json.loads((shared / "reference/protocol_cases.json").read_text(encoding="utf-8"))["cases"]
    assert len(cases) == 109
    for case in cases:
        truth, results = (
            [
                Page(f"{number}.jpg", tuple(polygon(word["points"], word["text"]) for word in image[side]))
                for number, image in enumerate(case["images"])
            ]
            for side in ("truth", "results")
        )
        expected = {key: pytest.approx(case[key], abs=1e-9) for key in ("precision", "recall", "f")}
        assert score(case["protocol"], truth, results).to_dict() == expected, case["name"]


@pytest.mark.parametrize(
    ("truth", "results", "expected"),
    [
        ([box(0, 80)], [box(0, 40)], (0, 0)),
        ([box(0, 80)], [box(0, 41)], (1, 1)),
        ([box(0, 80)], [box(0, 80)] * 4, (1 / 4, 1)),
        ([box(0, 80), box(100, 200, "###")], [box(0, 80), box(110, 120)], (1, 1)),
        ([box(0, 80), box(100, 200, "###")], [box(0, 80), box(90, 110)], (1 / 2, 1)),
        # The first word takes the first result that fits, which the second word needed.
        ([box(0, 80), box(30, 110)], [box(15, 95), box(0, 80)], (1 / 2, 1 / 2)),
        ([box(0, 80), box(30, 110)], [box(0, 80), box(15, 95)], (1, 1)),
        ([], [], (0, 0)),
    ],
)
def test_detection(truth, results, expected):
    assert precision_and_recall("det", truth, results) == expected


@pytest.mark.parametrize(
    ("protocol", "text", "reading", "right"),
    [
        ("e2e", "Exit", "eXIT", True),
        ("e2e", "(Exit)", "Exit", True),
        ("e2e", "Exit?!", "Exit", False),
        ("e2e", "Exit", "Exit.", False),
        ("e2e", "42", "42", True),
        ("word-spotting", "Baker's", "baker", True),
        ("word-spotting", "Baker's", "Baker's", False),
        ("word-spotting", "-Exit?!", "Exit", True),
        ("word-spotting", "Exit", " Exit", False),
        ("totaltext-word-spotting", "Baker's ", " Baker", True),
    ],
)
def test_readings(protocol, text, reading, right):
    assert score_page(protocol, [box(0, 80, text)], [box(0, 80, reading)]).f == right


def test_a_wrong_reading_uses_the_word_up():
    results = [box(0, 80, "ward"), box(0, 80)]
    assert precision_and_recall("e2e", [box(0, 80)], results) == (0, 0)
    assert precision_and_recall("e2e", [box(0, 80)], results[::-1]) == (1 / 2, 1)


@pytest.mark.parametrize(
    ("protocol", "expected"),
    [("e2e", (1 / 2, 1 / 2)), ("totaltext-e2e", (1 / 3, 1 / 2)), ("totaltext-word-spotting", (1, 1))],
)
def test_the_total_text_conventions_differ(protocol, expected):
    truth = [box(0, 80), box(100, 180, "No5"), box(200, 280, "###")]
    results = [box(0, 80), box(100, 180, "NoS"), box(200, 280, "blur")]
    assert precision_and_recall(protocol, truth, results) == expected


@pytest.mark.parametrize(
    ("truth", "results", "expected"),
    [
        ([box(0, 200)], [box(0, 140)], (0, 0)),
        ([box(0, 200)], [box(0, 142)], (1, 1)),
        ([box(0, 200)], [box(0, 90), box(110, 200), box(300, 400)], (1.6 / 3, 0.8)),
        ([box(0, 90), box(110, 200), box(300, 400)], [box(0, 200)], (0.8, 1.6 / 3)),
        ([box(0, 50), box(150, 200)], [box(0, 200)], (0, 0)),
    ],
)
def test_deteval(truth, results, expected):
    assert precision_and_recall("deteval", truth, results) == expected


def test_mlt_ranks_by_score_but_matches_in_file_order():
    truth = [box(0, 80), box(100, 180), box(200, 280), box(300, 380, "###")]
    results = [box(0, 80, "", 0.2), box(0, 80, "", 0.7), box(100, 180, "", 0.9), box(300, 380, "", 1)]
    assert score_page("mlt", truth, results).ap == pytest.approx((1 / 1 + 2 / 3) / 3)
    assert score_page("mlt", truth, []).ap == 0


def test_a_bow_tie_has_its_signed_area_but_overlaps_with_both_lobes():
    bow_tie = polygon([[0, 0], [30, 10], [30, 0], [0, 20]])
    pairs = find_overlaps([polygon([[0, 0], [40, 0], [40, 40], [0, 40]])], [bow_tie], shapely.make_valid)
    assert (pairs.result_area.item(), pairs.shared_area.item()) == pytest.approx((150, 250))


def test_only_neighbours_are_compared_on_a_large_page():
    words = [box(x, x + 40, top=y) for x in range(0, 2500, 50) for y in range(0, 1200, 20)]
    assert len(find_overlaps(words, words, shapely.make_valid).truth) == len(words) == 3000
    assert precision_and_recall("deteval", words, words[::2]) == (1, 1 / 2)


points = st.lists(st.tuples(st.integers(0, 12), st.integers(0, 12)), min_size=1, max_size=7)
texts = st.sampled_from(["###", "word", "ward", "!"])
spans = st.builds(lambda x, width, text: box(x, x + width, text), st.integers(0, 60), st.integers(1, 40), texts)


@given(st.sampled_from(list(PROTOCOLS)), *[st.lists(st.builds(polygon, points, texts), max_size=6)] * 2)
def test_any_outline_gives_a_fraction(protocol, truth, results):
    assert all(0 <= value <= 1 for value in score_page(protocol, truth, results).to_dict().values())


@given(st.sampled_from(list(PROTOCOLS)), st.lists(spans, max_size=6), st.lists(spans, max_size=6))
def test_winding_and_first_corner_do_not_matter(protocol, truth, results):
    redrawn = [replace(word, polygon=np.roll(word.polygon[::-1], 1, axis=0)) for word in results]
    assert score_page(protocol, truth, redrawn) == score_page(protocol, truth, results)


def paired(truth, results):
    pairs = pair_pages([Page(name, ()) for name in truth], [Page(name, (box(0, 9),)) for name in results])
    return [result.file if result.words else None for _, result in pairs]


@pytest.mark.parametrize(
    ("truth", "results"),
    [
        (["gt_img_1.txt", "gt_img_01.txt", "gt_img_2.txt"], ["res_img_1.txt", "x/y/IMG_01.JPG", None]),
        (["labels/poly_gt_img1.mat", "labels/img2.jpg.txt"], ["img1.txt", "photos/img2.jpg"]),
        (["a/1.jpg", "b/1.jpg", "1.jpg"], ["C:\\run\\a\\1.jpg", "b/res_1.txt", "/run/1.jpg"]),
        (["/data/a/1.jpg", "/data/b/1.jpg"], [None, "b/1.jpg"]),
        (["1.jpg", "1.png", "res_1.jpg", "v1.2", "v1.3"], ["1.jpg", "x/1.png", "res_1.jpg", None, "v1.3"]),
        (["0001001.txt", "0000002"], ["photos/1001.jpg", "0000002.jpg"]),
    ],
)
def test_pairing(truth, results):
    assert paired(truth, filter(None, results[::-1])) == results


@pytest.mark.parametrize(
    ("truth", "results", "message"),
    [
        (["1.jpg"], list("abcdefg"), "not in the truth: a, b, c, d, e and 2 more"),
        (["a/1.jpg", "b/2.jpg"], ["b/1.jpg"], "not in the truth: b/1.jpg"),
        (["a/1.jpg", "b/1.jpg"], ["1.jpg"], r"several pictures: 1.jpg \(a/1.jpg or b/1.jpg\)"),
        (["1.jpg"], ["a/1.jpg", "b/1.jpg"], "two results for one picture: a/1.jpg and b/1.jpg"),
        (["1.jpg", "./1.jpg"], [], "in the truth twice: 1.jpg"),
    ],
)
def test_pairing_never_guesses(truth, results, message):
    with pytest.raises(InputError, match=message):
        paired(truth, results)


def test_an_unknown_protocol_lists_the_known():
    with pytest.raises(InputError, match="'iou': choose from det, e2e"):
        score("iou", [], [])


def test_scoring_and_lexicons_need_no_torch():
    modules = "charnet_d2.evaluation, charnet_d2.decoding.lexicon"
    code = f"import sys; sys.modules.update(torch=None, detectron2=None); import {modules}"
    subprocess.run([sys.executable, "-c", code], check=True)
