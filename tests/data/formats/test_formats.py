import json
import pickle
import subprocess
import sys
import zipfile
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from label_files import (
    BOXES,
    FILES,
    QUAD,
    SMALL_SET,
    cells,
    coco_file,
    commas,
    contents,
    items,
    labelme_files,
    pairs,
    save,
    save_synthtext,
)
from PIL import Image
from pycocotools.coco import COCO
from scipy.io import savemat

from charnet_d2.data.formats import read_labelled_image, read_labels, source, synthtext, write_coco, write_jsonl
from charnet_d2.data.formats.words import make_polygon
from charnet_d2.errors import InputError
from charnet_d2.text.results import Character, Page, Word


@pytest.fixture(autouse=True)
def private_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))


@pytest.mark.parametrize("kind", FILES)
@pytest.mark.parametrize("messy", [False, True])
def test_every_format_gives_the_same_pages(tmp_path, kind, messy):
    files, suffix = FILES[kind], ".JPG" if messy else ".jpg"
    if messy:
        files = {
            name[:-4] + name[-4:].upper(): "\ufeff\r\n" + text.replace("\n", "\r\n \r\n").replace("é", "e\u0301")
            for name, text in files.items()
        } | {"__MACOSX/._gt_img_1.txt": b"\xff\0"}
    save(tmp_path, files | {stem + suffix: "" for stem in SMALL_SET})
    for name in None, kind.split()[0]:
        pages = read_labels(tmp_path, name)
        assert [page.file for page in pages] == [str(tmp_path / (stem + suffix)) for stem in SMALL_SET]
        assert [contents(page) for page in pages] == list(SMALL_SET.values())
        assert pages[0].apply_exif == kind.startswith(("jsonl", "paddleocr", "labelme", "coco"))


@pytest.mark.parametrize("kind", FILES)
def test_zips_need_no_pictures_but_find_them(tmp_path, kind):
    with zipfile.ZipFile(tmp_path / "labels.zip", "w") as archive:
        for name, text in FILES[kind].items():
            archive.writestr(f"inner/{name}", text)
    pages = read_labels(tmp_path / "labels.zip")
    assert {Path(page.file).stem: contents(page) for page in pages} == SMALL_SET
    photos = save(tmp_path / "photos", {"img_1.jpg": ""})
    assert read_labels(tmp_path / "labels.zip", images=photos)[0].file == str(photos / "img_1.jpg")


@pytest.mark.parametrize(("variable", "shape"), [("polygt", (1, -1)), ("gt", (-1, 1))])
def test_totaltext_mat(tmp_path, variable, shape):
    def row(text, box):
        xs, ys = (np.array(box[axis::2], np.int16).reshape(shape) for axis in (0, 1))
        return ["x:", xs, "y:", ys, *(["", "#"] if text == "###" else [text, "c"])]

    for stem, words in SMALL_SET.items():
        savemat(tmp_path / f"poly_gt_{stem}.mat", {variable: cells([row(*word) for word in words])})
    assert {page.file: contents(page) for page in read_labels(tmp_path)} == SMALL_SET


@pytest.mark.parametrize("outline", [QUAD, "1,2,15,0,30,2,30,9,15,7,1,9"])
@pytest.mark.parametrize(
    ("rests", "expected"),
    [
        (["", ""], [("", 1), ("", 1)]),
        ([",0.25", ",1"], [("", 0.25), ("", 1)]),
        ([",0.25,a,b", ',0.5,"7"'], [("a,b", 0.25), ("7", 0.5)]),
        ([",0.25", ",EXIT"], [("0.25", 1), ("EXIT", 1)]),
        ([",1", ",1,000,000"], [("1", 1), ("1,000,000", 1)]),
        ([",97.0,EXIT", ",50,2013"], [("EXIT", 0.97), ("2013", 0.5)]),
        ([",97,EXIT", ",100,a,b", ",5%,c"], [("EXIT", 0.97), ("a,b", 1), ("c", 0.05)]),
        ([",EXIT,0.25", ",a,b,1", ",12,2.5e-01"], [("EXIT", 0.25), ("a,b", 1), ("12", 0.25)]),
        ([",EXIT,97.0", ',"a,b", 50'], [("EXIT", 0.97), ("a,b", 0.5)]),
        ([",EXIT\t0.25", ",NO WAY\t0.5"], [("EXIT", 0.25), ("NO WAY", 0.5)]),
        ([",0.25,EXIT,0.75", ",0.5,IN,1"], [("EXIT", 0.25), ("IN", 0.5)]),
        ([",TOTAL 1,204.60", ",CASH 12.50"], [("TOTAL 1,204.60", 1), ("CASH 12.50", 1)]),
        ([",12.5", ",97"], [("12.5", 1), ("97", 1)]),
        ([",####EXIT", ",####7,5"], [("EXIT", 1), ("7,5", 1)]),
        ([",0.25,####EXIT", ",0.5,####"], [("EXIT", 0.25), ("", 0.5)]),
    ],
)
def test_results_with_or_without_text_and_confidence(tmp_path, outline, rests, expected):
    (page,) = read_labels(save(tmp_path, {"res_img_1.txt": "\n".join(outline + rest for rest in rests)}))
    assert [(word.text, word.score) for word in page] == expected
    assert {commas(word.polygon.astype(int).ravel()) for word in page} == {outline}


def test_curved_outlines_without_text(tmp_path):
    offsets = np.array([[x, 0] for x in range(0, 70, 10)] + [[x, 20] for x in range(60, -1, -10)])
    outline = (offsets + np.array([100, 50])).ravel().tolist()
    rows = f"100,50,160,70,{commas(offsets.ravel())}\n{commas(outline)}\n{commas(outline)},###"
    assert contents(read_labels(save(tmp_path, {"a.txt": rows}))[0]) == [("", outline), ("", outline), ("###", outline)]


def test_title_rows_and_readmes_are_passed_over(tmp_path):
    files = {"gt_a.txt": f"x1,y1,x2,y2,x3,y3,x4,y4,text\n,,,,\n{QUAD},0.5", "readme.txt": b"Caf\xe9"}
    assert [word.text for (word,) in read_labels(save(tmp_path, files))] == ["0.5"]


@pytest.mark.parametrize(
    "kind", [kind for kind in FILES if not kind.startswith(("labelme", "coco", "mmocr", "totaltext"))]
)
def test_a_broken_line_is_reported_with_its_number(tmp_path, kind):
    name, text = next(iter(FILES[kind].items()))
    lines = text.split("\n")
    lines[2] = lines[2].replace("90", "9o", 1)
    with pytest.raises(InputError, match=f"{name}:4: ") as error:
        read_labels(save(tmp_path, FILES[kind] | {name: "\n" + "\n".join(lines)}))
    assert "\n" not in str(error.value)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"gt_a.txt": f"{QUAD},a\n{QUAD}"}, "gt_a.txt:2: a coordinate or the text is missing"),
        ({"gt_a.txt": f"1e999,{QUAD[2:]},a"}, "gt_a.txt:1: coordinates must be finite"),
        ({"gt_a.txt": f"{QUAD},a".encode("utf-16")}, "gt_a.txt: not UTF-8"),
        ({"gt_a.txt": f"{QUAD},5,6,a"}, "name the format as icdar2015"),
        ({"gt_a.txt": f"{QUAD},a,\n" * 3}, "gt_a.txt:1: most rows end with a comma"),
        ({"gt_a.txt": "1,2,3,4,oops"}, "gt_a.txt:1: expected 8 numbers"),
        (
            coco_file([{"bbox": [1, 2, 3, 4], "text": "a"}, {"bbox": [1, 2, 3, 4]}]),
            "annotation 2: has no text",
        ),
        ({"gt_a.txt": "", "res_a.txt": ""}, "labels the same picture"),
        ({"a.jpg.txt": f"{QUAD},x,5,6,7,a"}, "a.jpg.txt:1: expected three or more"),
        ({"a.txt": "\nx: [[1 2\n3]], y: [[1 2]], ornt: [], transcriptions: []"}, "a.txt:2: has 3 x but 2 y"),
        ({"a.mat": "text"}, "a.mat: not a whole MATLAB file"),
        ({"a.jsonl": '{"file": "a", "words": [], "version": 2}'}, "a.jsonl:1: has format version 2"),
        ({"a.jsonl": '{"file": "a", "words": [{"text": "a"}]}'}, "a.jsonl:1: 'polygon' is missing"),
        ({"a.jsonl": '{"file": "a", "words": [{"text": "a", "polygon": [[NaN, 1]]}]}'}, "finite"),
        ({"a.jsonl": '{"file": "a", "words": [{"text": 7, "polygon": [[1, 1]]}]}'}, "must be a string"),
        ({"a.jsonl": '{"file": "a", "words": [], "apply_exif": "false"}'}, "a.jsonl:1: apply_exif must be true or"),
        ({"a.jsonl": "[]"}, "a.jsonl:1: not the expected structure"),
        ({"train.jsonl": "", "val.jsonl": ""}, "found train.jsonl, val.jsonl; name one"),
        (FILES["jsonl"] | FILES["icdar2015"], "holds jsonl .* and icdar2015 .*or the format"),
        (FILES["labelme"] | {"img_3.json": ""}, "img_3.json: Expecting value"),
        (
            labelme_files(lambda text, box: {"label": "text", "points": pairs(box)}),
            "which field holds the text",
        ),
        (
            labelme_files(lambda text, box: {"label": text, "points": box, "shape_type": "line"}),
            "shape 1: a line",
        ),
        (coco_file([{"image_id": 5}]), "annotation 1: no image has the id 5"),
        (coco_file([{"rec": [3, 5461, 5461]}]), "custom alphabet"),
        ({"a.json": '{"images": [\n}'}, "a.json: .*line 2"),
        ({"res_a.txt": f"{QUAD},EXIT 0.5\n" * 3}, "cannot tell a confidence"),
        ({"res_a.txt": f"{QUAD},TOTAL 12,50\n" * 3}, "cannot tell a confidence"),
        ({"res_a.txt": f"{QUAD},12,50\n" * 3}, "cannot tell a confidence from the text in '12,50'"),
        ({"res_a.txt": f"{QUAD},a,0.5\n" * 3 + f"{QUAD},b\n" * 3}, "res_a.txt:4: lacks the confidence"),
        ({"a.txt": f"{QUAD},####a\n" * 2 + f"{QUAD},b"}, "a.txt:3: expected .* #### before the text"),
        ({"a.txt": f"{QUAD},7,####a"}, "a.txt:1: has an odd number"),
        ({"a.txt": "x: [[1 2]], y: [[1 2]], ornt: [u'h'], transcriptions: [u'OP"}, "a.txt:1: expected"),
        ({"a.txt": "x: [[1 2]], y: [[1 2]], ornt: [u'h'], transcriptions: ["}, "a.txt:1: expected"),
        ({"a.json": '{"data_list": [{"img_path": "a", "instances": [{"text": "a"}]}]}'}, "picture 1: 'bbox' is"),
        (FILES["labelme"] | {"img_3.json": '{"flags": {}, "sha'}, "img_3.json: Unterminated"),
        ({"photo.jpg": ""}, "holds no labels"),
    ],
)
def test_bad_input_names_its_cause(tmp_path, files, cause):
    with pytest.raises(InputError, match=cause):
        read_labels(save(tmp_path, files))


@pytest.mark.parametrize("kind", FILES)
@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_a_file_in_another_encoding_is_never_passed_over(tmp_path, kind, encoding):
    name, text = next(iter(FILES[kind].items()))
    with pytest.raises(InputError, match=f"{name}: not UTF-8"):
        read_labels(save(tmp_path, FILES[kind] | {name: text.encode(encoding)}))


def test_labels_are_found_by_content_and_strays_are_not(tmp_path):
    rows = {"res_a.txt": f"{QUAD},a", "b.txt": f"{QUAD},b", "res_c.csv": f"{QUAD},c", "losses.csv": "1,0.5,0.25"}
    assert [page.text for page in read_labels(save(tmp_path / "rows", rows))] == ["b", "a", "c"]
    late = json.dumps({"notes": "x" * 70_000, "shapes": [], "imagePath": "z.jpg"})
    assert len(read_labels(save(tmp_path / "json", FILES["labelme"] | {"z.json": late, "args.json": '{"a": 1}'}))) == 4
    receipt = {"box/a.csv": f"{QUAD},27,29,MAIN ROAD", "key/a.json": '{"total": "9.00"}', "readme.txt": "Receipts"}
    assert [page.text for page in read_labels(save(tmp_path / "sroie", receipt))] == ["27,29,MAIN ROAD"]


def test_outlines_may_be_long_but_not_scribbles(tmp_path):
    def read(turns, count):
        angles = np.arange(count) * turns * 2 * np.pi / count
        points = np.stack([np.cos(angles), np.sin(angles)], axis=1) * 900
        points[[5, 6]] = points[[6, 5]]
        return read_labels(save(tmp_path, {"gt_a.txt": commas(points.ravel()) + ",a"}))

    assert len(read(1, 500)[0][0].polygon) == 500
    with pytest.raises(InputError, match=r"gt_a.txt:1: a polygon crosses or touches itself .* 500"):
        read(249, 500)
    with pytest.raises(InputError, match="zigzags through 1,001 points; the limit is 1,000"):
        read(500, 1001)
    with pytest.raises(InputError, match="10,001 points; the limit is 10,000"):
        read(1, 10_001)


@pytest.mark.parametrize("shape", ["along one line", "through one point", "retraced"])
def test_edges_that_only_touch_make_a_scribble_too(shape):
    rng = np.random.default_rng(0)
    points = {
        "along one line": np.repeat(rng.integers(0, 999, (500, 1)), 2, axis=1),
        "through one point": np.where(np.arange(500)[:, None] % 2, 500, rng.integers(0, 999, (500, 2))),
        "retraced": np.tile([[0, 0], [90, 0], [90, 30], [0, 30]], (125, 1)),
    }[shape]
    with pytest.raises(ValueError, match="crosses or touches itself"):
        make_polygon(points)


def test_straight_runs_and_repeated_points_are_no_scribble():
    top = np.stack([np.arange(600), np.zeros(600)], axis=1)
    bow_tie = np.repeat([*top, [0, 30], [599, 30]], 2, axis=0)
    assert len(make_polygon(bow_tie)) == 1204


def test_quotes_that_a_csv_writer_doubled(tmp_path):
    texts = ['"say ""hi"""', '"5"" disk"', r'"a\""', '""Exit""']
    (page,) = read_labels(save(tmp_path, {"gt_a.txt": "\n".join(f"{QUAD},{text}" for text in texts)}))
    assert [word.text for word in page] == ['say "hi"', '5" disk', 'a"', '"Exit"']
    with pytest.raises(InputError, match=r"gt_a.txt:1: the text is in quotes twice"):
        read_labels(save(tmp_path, {"gt_a.txt": '10, 0, 90, 8," ""Hello"""'}))


def test_a_labelled_frame_of_a_video_is_found_by_its_time(tmp_path):
    video = cv2.VideoWriter(str(tmp_path / "a.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 2, (64, 48))
    for level in 0, 80, 160, 240:
        video.write(np.full((48, 64, 3), level, np.uint8))
    video.release()
    (page,) = read_labels(save(tmp_path, {"a.jsonl": '{"file": "a.avi", "seconds": 1.0, "words": []}'}))
    assert read_labelled_image(page).mean() == pytest.approx(160, abs=10)


def test_bad_zips(tmp_path, monkeypatch):
    with zipfile.ZipFile(path := tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("res_a.txt", "\n" * (2 << 20))
    monkeypatch.setattr(source, "MAX_UNZIPPED_BYTES", 1 << 20)
    with pytest.raises(InputError, match="more than the limit of 1 MiB"):
        read_labels(path)
    path.write_bytes(path.read_bytes()[:50])
    with pytest.raises(InputError, match=r"a\.zip: File is not a zip"):
        read_labels(path)


@pytest.mark.parametrize(
    ("codes", "text"),
    [
        ([40, 73, 95, 96, 96], "Hi\ufffd"),
        ([7, 8, 27, 37, 37], "hi1"),
        ([95, 95, 96], "###"),
        ([3, 3, 3, 96], "###"),
    ],
)
def test_adelaidet_curves_and_codes(tmp_path, codes, text):
    controls = [0, 50, 70, 1, 140, 1, 210, 50, 210, 80, 140, 80, 70, 80, 0, 80]
    ((word,),) = read_labels(save(tmp_path, coco_file([{"bezier_pts": controls, "rec": codes}])))
    assert word.text == text
    np.testing.assert_allclose(
        word.polygon[[0, 3, 7, 8, 15]], [[0, 50], [90, 14], [210, 50], [210, 80], [0, 80]], atol=1e-4
    )


def test_coco_boxes_and_crowds(tmp_path):
    annotations = [
        {"bbox": [1, 2, 3, 4], "attributes": {"text": "a"}},
        {"bbox": [1, 2, 3, 4], "iscrowd": 1, "segmentation": {}},
    ]
    (page,) = read_labels(save(tmp_path, coco_file(annotations)))
    assert contents(page) == [(text, [1, 2, 4, 2, 4, 6, 1, 6]) for text in ("a", "###")]


def test_spot_output_finds_pictures_from_the_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(save(tmp_path, {"photos/a.jpg": "", "out/x.json": Page("photos/a.jpg", ()).to_json()}))
    assert read_labels("out/x.json")[0].file == str(tmp_path / "photos/a.jpg")


@pytest.mark.parametrize(("corrected", "chars"), [("0 K", "0K"), ("OKAY", ""), ("###", "")])
def test_characters_follow_a_corrected_text(tmp_path, corrected, chars):
    word = {
        "text": corrected,
        "polygon": BOXES[0],
        "chars": items([("O", BOXES[1]), ("K", BOXES[2])], "text", "polygon"),
    }
    ((word,),) = read_labels(save(tmp_path, {"a.jsonl": json.dumps({"file": "a", "words": [word]})}))
    assert contents(word.chars) == list(zip(chars, BOXES[1:], strict=False))


polygons = st.lists(st.tuples(*[st.integers(-4000, 40000)] * 2), min_size=1, max_size=9).map(
    lambda p: np.float32(p) / 4
)
texts = st.text('aЖ字é1,"\\# \u2028', max_size=8).map(str.strip)


@pytest.mark.parametrize(("write", "name"), [(write_jsonl, "a.jsonl"), (write_coco, "a.json")])
@given(drawn=st.lists(st.tuples(texts, polygons), max_size=4), apply_exif=st.booleans())
def test_round_trip(tmp_path_factory, write, name, drawn, apply_exif):
    def word(text, polygon):
        chars = tuple(Character(glyph, polygon + 1, 0.25) for glyph in "".join(text.split()))
        return Word(text, polygon, 0.5, () if text == "###" else chars)

    page = Page("a b.jpg", tuple(word(*entry) for entry in drawn), 640, 480, apply_exif, seconds=1.5)
    write(iter([page]), path := tmp_path_factory.getbasetemp() / name)
    assert [found.to_dict() for found in read_labels(path)] == [page.to_dict()]


@pytest.mark.parametrize("kind", FILES)
@given(data=st.data())
def test_damage_gives_pages_or_a_message(tmp_path_factory, kind, data):
    name, text = next(iter(FILES[kind].items()))
    start = data.draw(st.integers(0, len(text)))
    damaged = (
        text[:start] + data.draw(st.text(',"[]{}:\n\t9 x', max_size=3)) + text[start + data.draw(st.integers(0, 9)) :]
    )
    folder = save(tmp_path_factory.getbasetemp() / kind, {name: damaged})
    try:
        assert all(np.isfinite(word.polygon).all() for page in read_labels(folder / name) for word in page)
    except InputError as error:
        assert name in str(error) and "\n" not in str(error)


@pytest.mark.parametrize(("write", "name"), [(write_jsonl, "a.jsonl"), (write_coco, "a.json")])
def test_written_sets_can_move_and_survive_a_failed_write(tmp_path, write, name):
    (tmp_path / "set").mkdir()
    pictures = [tmp_path / "set/inside.png", tmp_path / "outside.png"]
    for picture in pictures:
        Image.new("L", (7, 5)).save(picture)
    write((Page(str(picture), ()) for picture in pictures), tmp_path / "set" / name)
    moved = (tmp_path / "set").rename(tmp_path / "moved")
    with pytest.raises(ZeroDivisionError):
        write((Page(str(1 / number), ()) for number in (1, 0)), moved / name)
    assert [page.file for page in read_labels(moved)] == [str(moved / "inside.png"), str(pictures[1])]
    assert sorted(path.name for path in moved.iterdir()) == [name, "inside.png"]


def test_pycocotools_reads_what_we_write(tmp_path):
    Image.new("L", (100, 50)).save(tmp_path / "a.png")
    write_coco([Page(str(tmp_path / "a.png"), (Word("a", np.float32(pairs(BOXES[1]))),))], tmp_path / "a.json")
    coco = COCO(tmp_path / "a.json")
    assert coco.anns[1]["bbox"] == [10, 10, 80, 8]
    assert coco.annToMask(coco.anns[1]).sum() == coco.anns[1]["area"] == 640


def test_synthtext(tmp_path, monkeypatch):
    samples = [
        ("1/a.jpg", ["to\n be", "é,"], BOXES[:3], BOXES[3:9]),
        ("1/miscounted.jpg", ["abc"], BOXES[:1], BOXES[:2]),
        ("1/nan.jpg", ["a"], BOXES[:1], [np.nan] * 8),
        ("1/single.jpg", ["I"], BOXES[:1], BOXES[1:2]),
        ("1/collapsed.jpg", ["a b"], BOXES[:2], [[5, 5, 5, 5, 5, 9, 5, 9], BOXES[2]]),
    ]
    save_synthtext(save(tmp_path, {"1/a.jpg": ""}) / "gt.mat", samples * 100)
    pages = read_labels(tmp_path)
    assert len(pages) == 300 and len(pickle.dumps(pages)) < 1000
    assert sorted(path.name for path in tmp_path.iterdir()) == ["1", "gt.mat"]
    first, single, collapsed = pickle.loads(pickle.dumps(pages))[-3:]
    assert (first.file, single.file) == (str(tmp_path / "1/a.jpg"), "1/single.jpg")
    assert contents(first) == list(zip(["to", "be", "é,"], BOXES[:3], strict=True))
    assert contents(first[2].chars) == [("é", BOXES[7]), (",", BOXES[8])]
    assert contents(single[0].chars) == [("I", BOXES[1])]
    assert [word.text for word in collapsed] == ["###", "b"]

    with monkeypatch.context() as patch:
        patch.delattr(synthtext, "load_mat")
        assert len(read_labels(tmp_path / "gt.mat")) == 300
    save_synthtext(tmp_path / "gt.mat", samples)
    assert len(read_labels(tmp_path)) == 3


def test_reading_imports_no_torch():
    code = "import sys, charnet_d2.data.formats; print({'torch', 'detectron2', 'scipy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_real_icdar2015_truth(shared):
    pages = read_labels(shared / "datasets/icdar2015/Challenge4_Test_Task1_GT")
    words = [word for page in pages for word in page]
    assert (len(pages), len(words), sum(not word.ignored for word in words)) == (500, 5230, 2077)
    assert sum("," in word.text for word in words) == 6
