"""Our outputs and data sets, through detectron2's own evaluators, visualizers and catalog."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from detectron2.data import DatasetCatalog, MetadataCatalog, build_detection_test_loader
from detectron2.data.datasets import register_coco_instances
from detectron2.engine import DefaultPredictor
from detectron2.evaluation import COCOEvaluator, RotatedCOCOEvaluator, inference_on_dataset
from detectron2.structures import Boxes, RotatedBoxes, polygons_to_bitmask
from detectron2.utils.video_visualizer import VideoVisualizer
from label_files import QUAD, coco_file, commas, save
from pictures import write_labelled_set

from charnet_d2 import TextVisualizer, get_config, register_text_dataset
from charnet_d2.data.catalog import load_dataset, record_to_page, register_builtin_datasets
from charnet_d2.data.formats import read_labels, write_coco
from charnet_d2.data.mapper import TextDatasetMapper
from charnet_d2.errors import InputError
from charnet_d2.evaluation.coco import COCOTextEvaluator
from charnet_d2.evaluation.evaluator import TextEvaluator
from charnet_d2.images import write_image
from charnet_d2.modeling.outputs import OutputFormat
from charnet_d2.reading.loop import Found
from charnet_d2.text.results import Word

BLANK = np.zeros((200, 300, 3), np.uint8)
LABELS = [
    ("Level", [20, 20, 120, 20, 120, 50, 20, 50]),
    ("$$", [150, 40, 246, 112, 228, 136, 132, 64]),
    ("###", [10, 120, 110, 120, 110, 190, 10, 190]),
    ("###", [290, 190]),
]


def word(text, points, score=1.0):
    return Word(text, np.float32(points).reshape(-1, 2), score)


# The surest result lies in an ignored region, where it must count for nothing.
READ = (
    *(word(text, np.add(points, 0.25), 0.8) for text, points in LABELS[:2]),
    word("x", [20, 130, 50, 130, 50, 140, 20, 140]),
)
UNREAD = np.float32([[250, 150], [320, 150], [320, 170], [250, 170]])


@pytest.fixture(autouse=True)
def own_catalog(monkeypatch):
    register_builtin_datasets()
    for catalog in DatasetCatalog, MetadataCatalog:
        monkeypatch.setattr(catalog, "data", dict(catalog.data))


@pytest.fixture
def signs(tmp_path):
    write_image(tmp_path / "signs/a.png", BLANK)
    folder = save(tmp_path / "signs", {"a.png.txt": "\n".join(f"{commas(points)},{text}" for text, points in LABELS)})
    register_text_dataset("signs", folder)
    return folder


def predict(upright=False, masks=False, found=None, **size):
    cfg = get_config("lite")
    cfg.merge_from_list(["MODEL.CHARNET.UPRIGHT_BOXES", upright, "MODEL.MASK_ON", masks])
    inputs = {"image": torch.zeros(3, 200, 300), **size}
    return OutputFormat.from_config(cfg)(found or Found(READ, READ, (UNREAD,)), inputs, torch.device("cpu"))


def evaluate(evaluator, name, output):
    evaluator.reset()
    evaluator.process(DatasetCatalog.get(name), [output])
    return evaluator.evaluate()


def captions(record, metadata=None):
    return [text.get_text() for text in TextVisualizer(BLANK, metadata).draw_dataset_dict(record).ax.texts]


def test_the_embedded_model_through_coco_evaluator(tmp_path):
    register_text_dataset("drawn", write_labelled_set(tmp_path / "set", count=1))
    cfg = get_config("lite")
    cfg.merge_from_list(["MODEL.CHARNET.UPRIGHT_BOXES", True, "MODEL.MASK_ON", True])
    loader = build_detection_test_loader(DatasetCatalog.get("drawn"), mapper=TextDatasetMapper(cfg, False))
    evaluator = COCOEvaluator("drawn", output_dir=str(tmp_path))
    metrics = inference_on_dataset(DefaultPredictor(cfg).model, loader, evaluator)
    assert (metrics["bbox"]["AP50"], metrics["segm"]["AP50"]) == pytest.approx((100, 100))


def test_upright_boxes_and_masks_follow_the_polygons():
    output = predict(True, True, height=400, width=600)
    assert output["unread"].pred_boxes.tensor.tolist() == [[500, 300, 600, 340]]
    for name in "instances", "detections", "unread":
        for polygon, mask in zip(output[name].pred_polygons, output[name].pred_masks, strict=True):
            np.testing.assert_array_equal(mask, polygons_to_bitmask([polygon.ravel()], 400, 600))
    assert predict(True, True, Found((), ()))["instances"].pred_masks.shape == (0, 200, 300)


def test_coco_evaluator(signs, tmp_path):
    metrics = evaluate(COCOEvaluator("signs", output_dir=str(tmp_path)), "signs", predict(True, True))
    assert (metrics["bbox"]["AP75"], metrics["segm"]["AP75"]) == pytest.approx((100, 100))


def test_rotated_coco_evaluator_with_slanted_and_ignored_words(signs, tmp_path):
    evaluator = RotatedCOCOEvaluator("signs", output_dir=str(tmp_path))
    assert evaluate(evaluator, "signs", predict())["bbox"]["AP75"] == pytest.approx(100)
    assert evaluate(evaluator, "signs", predict(found=Found(READ[:1], ())))["bbox"]["AP75"] == pytest.approx(5100 / 101)


@pytest.mark.parametrize("masks", [False, True])
def test_video_visualizer(signs, masks):
    visualizer = VideoVisualizer(MetadataCatalog.get("signs"))
    for _ in range(2):
        drawn = visualizer.draw_instance_predictions(BLANK, predict(True, masks)["instances"])
        assert [text.get_text() for text in drawn.ax.texts] == ["text 80%", "text 80%", "text 100%"]


@pytest.mark.parametrize("upright", [False, True])
@pytest.mark.parametrize("masks", [False, True])
def test_our_own_parts_work_in_every_mode(signs, tmp_path, upright, masks):
    output = predict(upright, masks)
    assert {type(part.pred_boxes) for part in output.values()} == {Boxes if upright else RotatedBoxes}
    assert output["instances"].has("pred_masks") == masks
    assert evaluate(TextEvaluator("signs", output_dir=tmp_path), "signs", output)["e2e"]["f"] == 100
    np.testing.assert_array_equal(read_labels(tmp_path / "results.jsonl")[0].unread, [UNREAD])
    assert evaluate(COCOTextEvaluator("signs"), "signs", output)["coco_words"]["AP75"] == pytest.approx(100)
    drawn = TextVisualizer(BLANK).draw_text_predictions(output)
    assert [text.get_text() for text in drawn.ax.texts] == ["Level", "$$", "x"]


def test_records_are_drawn_with_their_transcripts(signs):
    (record,) = DatasetCatalog.get("signs")
    assert captions(record, MetadataCatalog.get("signs")) == ["Level", "$$"]
    del record["annotations"][1:], record["annotations"][0]["text"]
    assert captions(record, MetadataCatalog.get("signs")) == ["text"]


@pytest.mark.parametrize("folder", ["signs", "elsewhere"])
def test_a_stock_coco_set_keeps_its_texts(signs, tmp_path, folder):
    write_coco(read_labels(signs), tmp_path / folder / "coco.json")
    register_coco_instances("stock", {}, str(tmp_path / folder / "coco.json"), str(tmp_path / folder))
    (record,) = DatasetCatalog.get("stock")
    for page in record_to_page(record), record_to_page(load_dataset("stock")[0]):
        assert ([word.text for word in page], page.apply_exif) == (["Level", "$$", "###"], False)
    assert captions(record) == captions(record, MetadataCatalog.get("stock")) == ["Level", "$$"]
    assert captions(record | {"annotations": record["annotations"][1:]}) == ["$$"]
    assert evaluate(TextEvaluator("stock"), "stock", predict())["e2e"]["f"] == 100
    mapper = TextDatasetMapper(get_config("lite"), False)
    (batch,) = build_detection_test_loader([record], mapper=mapper)
    assert batch[0]["image"].shape == (3, 200, 300)
    assert "word_targets" in TextDatasetMapper(get_config("lite"), True)(record)


def test_two_coco_files_for_one_picture_are_not_mixed_up(signs):
    (page,) = read_labels(signs)
    for name in "old", "new":
        write_coco([replace(page, words=(replace(page[0], text=name),))], signs / f"{name}.json")
        register_coco_instances(name, {}, str(signs / f"{name}.json"), str(signs))
    assert [record_to_page(load_dataset(name)[0]).text for name in ("old", "new")] == ["old", "new"]
    with pytest.raises(InputError, match="different texts in old and new"):
        record_to_page(DatasetCatalog.get("new")[0])


@pytest.mark.parametrize("ours_first", [True, False])
def test_another_project_may_take_a_built_in_name(tmp_path, monkeypatch, ours_first):
    monkeypatch.setenv("DETECTRON2_DATASETS", str(tmp_path))
    save(tmp_path / "totaltext", {"train_images/a.jpg": "", "train_gts/a.jpg.txt": f"{QUAD},ours"})
    if not ours_first:
        DatasetCatalog.remove("totaltext_train")
        MetadataCatalog.remove("totaltext_train")
    theirs = [{"file_name": "theirs.jpg", "image_id": 0}]
    DatasetCatalog.register("totaltext_train", lambda: theirs)
    MetadataCatalog.get("totaltext_train").set(evaluator_type="coco", thing_classes=["word"])
    register_builtin_datasets()
    for records in load_dataset("totaltext_train"), DatasetCatalog.get("charnet_totaltext_train"):
        assert records[0]["annotations"][0]["text"] == "ours"
    assert DatasetCatalog.get("totaltext_train") is theirs
    assert MetadataCatalog.get("totaltext_train").thing_classes == ["word"]
    with pytest.raises(AssertionError, match="already registered"):
        DatasetCatalog.register("totaltext_train", list)
    with pytest.raises(InputError, match=r"theirs\.jpg: totaltext_train has no such picture"):
        evaluate(TextEvaluator("totaltext_train"), "totaltext_train", predict())


def test_a_stock_coco_set_may_take_a_built_in_name(signs):
    write_coco(read_labels(signs), signs / "coco.json")
    register_coco_instances("icdar2015_train", {}, str(signs / "coco.json"), str(signs))
    assert [record["file_name"] for record in DatasetCatalog.get("icdar2015_train")] == [str(signs / "a.png")]
    assert MetadataCatalog.get("icdar2015_train").evaluator_type == "coco"


def test_truth_without_text_gives_no_reading_figure(signs):
    save(signs, coco_file([{"segmentation": [points]} for _, points in LABELS[:2]], ["a.png"]))
    register_text_dataset("outlines", signs / "a.json")
    assert list(evaluate(TextEvaluator("outlines"), "outlines", predict())) == ["det"]
    with pytest.raises(InputError, match="the truth has no text"):
        evaluate(TextEvaluator("outlines", ["e2e"]), "outlines", predict())
