import pickle

import numpy as np
import pytest
from detectron2.data import DatasetCatalog, MetadataCatalog
from detectron2.structures import BoxMode
from label_files import BOXES, FILES, QUAD, SMALL_SET, contents, save, save_synthtext

from charnet_d2.data.catalog import load_dataset, page_to_record, record_to_page, register_text_dataset
from charnet_d2.errors import InputError
from charnet_d2.text.results import Character, Page, Word


@pytest.fixture
def folder(tmp_path):
    save(tmp_path / "gt, new", FILES["icdar2015"])
    save(tmp_path / "photos", {f"{stem}.jpg": "" for stem in SMALL_SET})
    return tmp_path


def test_registering_reads_nothing_until_used(tmp_path):
    name = f"signs in {tmp_path}"
    register_text_dataset(name, tmp_path / "later")
    save(tmp_path / "later", {"gt_a.txt": f"{QUAD},###", "a.png": ""})
    ((annotation,),) = (record["annotations"] for record in DatasetCatalog.get(name))
    assert (annotation["bbox"], annotation["iscrowd"]) == ([1, 2, 30, 9], 1)
    assert (MetadataCatalog.get(name).evaluator_type, MetadataCatalog.get(name).thing_classes) == (
        "text",
        ["text"],
    )
    with pytest.raises(InputError, match="already registered"):
        register_text_dataset(name, tmp_path)


def test_a_path_names_a_data_set(folder):
    name = f"{folder}/gt, new,images={folder}/photos, format=icdar2015"
    for _ in range(2):
        assert [contents(record_to_page(record)) for record in load_dataset(name)] == list(SMALL_SET.values())
    assert MetadataCatalog.get(name).evaluator_type == "text"


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("icdar2015_tset", "did you mean icdar2015_test"),
        ("{}/gt, new", r"picture img_1 not found \(3 of 3.*images=FOLDER"),
        ("{}/gt, new,format=csv", "unknown format 'csv'"),
        ("{}/empty.jsonl", "no labelled pictures"),
        ("totaltext_test", "not found; set DETECTRON2_DATASETS"),
    ],
)
def test_bad_names(folder, monkeypatch, name, cause):
    monkeypatch.setenv("DETECTRON2_DATASETS", str(folder))
    (folder / "empty.jsonl").touch()
    with pytest.raises(InputError, match=cause):
        load_dataset(name.format(folder))


def test_icdar2015_splits(tmp_path, monkeypatch):
    monkeypatch.setenv("DETECTRON2_DATASETS", str(tmp_path))
    for number in 1, 900, 901:
        files = {
            f"ch4_training_images/img_{number}.jpg": "",
            f"ch4_test_images/img_{number}.JPG": "",
            f"ch4_training_localization_transcription_gt/gt_img_{number}.txt": f"{QUAD},{number}",
            f"Challenge4_Test_Task4_GT/gt_img_{number}.txt": f"{QUAD},test",
        }
        save(tmp_path / "icdar2015", files)
    expected = {"train": ["1", "900"], "val": ["901"], "trainval": ["1", "900", "901"], "test": ["test"] * 3}
    for split, texts in expected.items():
        assert [record["annotations"][0]["text"] for record in load_dataset(f"icdar2015_{split}")] == texts


def test_synthtext_stays_lazy(tmp_path, monkeypatch):
    monkeypatch.setenv("DETECTRON2_DATASETS", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    folder = save(tmp_path / "SynthText", {"1/a.jpg": ""})
    save_synthtext(folder / "gt.mat", [("1/a.jpg", ["ab"], BOXES[:1], BOXES[1:3])] * 200)
    pickled = pickle.dumps(load_dataset("synthtext"))
    assert len(pickled) < 1000
    record = pickle.loads(pickled)[199]
    assert (record["image_id"], record["annotations"][0]["chars"][1]["text"]) == (199, "b")


def test_records_round_trip():
    box = np.float32(BOXES[0]).reshape(4, 2)
    words = Word("a b", box, chars=(Character("a", box + 1), Character("b", box + 2))), Word("###", box[:3])
    page = Page("a.jpg", words, 64, 48, apply_exif=False)
    assert record_to_page(page_to_record(page, 3)).to_dict() == page.to_dict()
    assert "width" not in page_to_record(Page("a.jpg", ()), 0)


@pytest.mark.parametrize(
    ("outline", "expected"),
    [
        ({"segmentation": [BOXES[0]]}, BOXES[0]),
        ({"bbox": [10, 0, 80, 8], "bbox_mode": BoxMode.XYWH_ABS}, BOXES[0]),
        ({"bbox": [50, 50, 40, 10, 90], "bbox_mode": BoxMode.XYWHA_ABS}, [45, 70, 45, 30, 55, 30, 55, 70]),
    ],
)
def test_users_own_records(outline, expected):
    (word,) = record_to_page({"file_name": "a.jpg", "annotations": [{"text": "a", **outline}]})
    np.testing.assert_allclose(word.polygon.ravel(), expected, atol=1e-4)
    with pytest.raises(InputError, match=r"a\.jpg: 'text' is missing"):
        record_to_page({"file_name": "a.jpg", "annotations": [outline]})
