import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from detectron2.utils import comm
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from charnet_d2.data.catalog import load_dataset
from charnet_d2.data.formats import read_labels, write_jsonl
from charnet_d2.data.instances import words_to_instances
from charnet_d2.evaluation import score
from charnet_d2.evaluation.coco import COCOTextEvaluator
from charnet_d2.evaluation.drawing import COLOURS
from charnet_d2.evaluation.evaluator import TextEvaluator
from charnet_d2.images import read_image, write_image
from charnet_d2.text.alphabet import Alphabet
from charnet_d2.text.results import Character, Page, Word

HEIGHT, WIDTH = 400, 1200


def outline(left, top, width):
    return np.array([[0, 0], [width, 0], [width, 20], [0, 20]], np.float32) + np.float32([left, top])


def word(text, top, confidence=1.0, left=20):
    chars = [Character(glyph, outline(left + 20 * at, top, 20), confidence) for at, glyph in enumerate(text)]
    return Word(text, outline(left, top, 20 * len(text)), confidence, () if text == "###" else tuple(chars))


def output(read, filtered_out=()):
    words, characters = words_to_instances(read, (HEIGHT, WIDTH), Alphabet())
    detections, _ = words_to_instances([*read, *filtered_out], (HEIGHT, WIDTH), Alphabet())
    return {"instances": words, "characters": characters, "detections": detections}


def dataset(folder, *pictures):
    pages = [Page(str(folder / f"img_{number}.png"), words) for number, words in enumerate(pictures, 1)]
    for page in pages:
        write_image(page.file, np.zeros((HEIGHT, WIDTH, 3), np.uint8))
    write_jsonl(pages, folder / "truth.jsonl")
    return str(folder / "truth.jsonl")


def run(evaluator, name, outputs):
    evaluator.reset()
    evaluator.process(load_dataset(name), outputs)
    return evaluator.evaluate()


@pytest.fixture
def signs(tmp_path):
    """Of five words, one is missed, one misread and one dropped by a filter; there is one false alarm."""
    street = word("Exit", 40), word("Open", 100), word("Shop", 160), word("###", 220)
    name = dataset(tmp_path, (word("Bus", 40), word("Taxi", 100)), street, ())
    return name, [
        output([word("BUS", 40, 0.9)], filtered_out=[word("Taxl", 100, 0.7)]),
        output([word("Exit", 40, 0.9), word("Opem", 100, 0.6), word("lll", 220, 0.5), word("oo", 300, 0.1)]),
        output([]),
    ]


def test_detection_is_scored_before_the_text_filter(signs):
    assert run(TextEvaluator(signs[0]), *signs) == {
        "det": pytest.approx({"precision": 80, "recall": 80, "f": 80}),
        "e2e": pytest.approx({"precision": 50, "recall": 40, "f": 400 / 9}),
    }


def test_reset_forgets_and_unseen_pictures_are_missed(signs):
    evaluator = TextEvaluator(signs[0], ["mlt"])
    assert run(evaluator, *signs)["mlt"]["ap"] == pytest.approx(80)
    evaluator.reset()
    evaluator.process(load_dataset(signs[0])[:1], signs[1][:1])
    assert evaluator.evaluate()["mlt"]["recall"] == pytest.approx(40)


@pytest.mark.parametrize("kind", [TextEvaluator, COCOTextEvaluator])
def test_ranks_that_overlap_and_come_in_any_order_score_as_one(signs, monkeypatch, kind):
    name, outputs = signs
    expected = run(kind(name), name, outputs)
    records, other, main, sent = load_dataset(name), kind(name), kind(name), []
    other.process(records[1:], outputs[1:])
    main.process(records[::2], outputs[::2])
    monkeypatch.setattr(comm, "gather", lambda shard: sent.append(shard) or sent)
    monkeypatch.setattr(comm, "is_main_process", lambda: len(sent) == 2)
    assert other.evaluate() == {}
    assert main.evaluate() == expected


def test_the_written_files_give_the_same_figures(signs, tmp_path):
    folder = tmp_path / "out"
    metrics = run(TextEvaluator(signs[0], output_dir=folder), *signs)
    written = {"det.zip": "det", "detections.jsonl": "det", "e2e.zip": "e2e", "results.jsonl": "e2e"}
    for file, protocol in written.items():
        scores = score(protocol, read_labels(signs[0]), read_labels(folder / file))
        assert 100 * scores.f == pytest.approx(metrics[protocol]["f"])
    with zipfile.ZipFile(folder / "e2e.zip") as archive:
        assert archive.namelist() == ["res_img_1.txt", "res_img_2.txt", "res_img_3.txt"]
        assert archive.read("res_img_1.txt") == b"20,40,80,40,80,60,20,60,BUS\r\n"


def test_the_worst_pictures_show_each_kind_of_mistake(signs, tmp_path):
    for count, names in (9, ["worst_001_img_2", "worst_002_img_1"]), (1, ["worst_001_img_2"]):
        run(TextEvaluator(signs[0], ["e2e"], tmp_path, worst_pictures=count), *signs)
        assert sorted(path.stem for path in (tmp_path / "e2e").iterdir()) == names
    drawn = read_image(tmp_path / "e2e/worst_001_img_2.jpg").astype(int)
    for verdict, bottom in {"right": 60, "misread": 120, "missed": 180, "ignored": 240, "false": 320}.items():
        assert min(COLOURS, key=lambda name: abs(drawn[bottom, 40] - COLOURS[name]).sum()) == verdict


def test_coco_ap_of_words_and_characters(signs, tmp_path):
    metrics = run(COCOTextEvaluator(signs[0], tmp_path), *signs)
    # Full precision up to a recall of 0.8, which is 81 of COCO's 101 steps.
    assert metrics["coco_words"] == pytest.approx(dict.fromkeys(["AP", "AP50", "AP75"], 8100 / 101))
    # Of twelve letters, b, e and u are always found; a, h and n never; i, o, p, s, t and x half the time.
    assert metrics["coco_characters"]["AP"] == pytest.approx(100 * (3 + 6 * 51 / 101) / 12)

    truth = COCO(tmp_path / "coco_words_truth.json")
    stock = COCOeval(truth, truth.loadRes(json.loads((tmp_path / "coco_words_results.json").read_text())))
    stock.evaluate()
    stock.accumulate()
    stock.summarize()
    assert 100 * stock.stats[0] == pytest.approx(metrics["coco_words"]["AP"])


def test_coco_excuses_characters_in_words_that_have_no_boxes(tmp_path):
    name = dataset(tmp_path, (word("ab", 40), replace(word("ba", 100), chars=())))
    metrics = run(COCOTextEvaluator(name), name, [output([word("ab", 40, 0.5), word("ba", 100, 0.9)])])
    assert metrics["coco_characters"]["AP"] == pytest.approx(100)


def test_coco_has_no_cap_on_words_and_skips_characters_without_truth(tmp_path):
    words = [word("ab", top, left=left) for top in range(0, 360, 30) for left in range(0, 500, 50)]
    name = dataset(tmp_path, tuple(replace(each, chars=()) for each in words))
    for found, ap in (words, 100), ([], 0):
        expected = pytest.approx(dict.fromkeys(["AP", "AP50", "AP75"], ap))
        assert run(COCOTextEvaluator(name), name, [output(found)]) == {"coco_words": expected}
