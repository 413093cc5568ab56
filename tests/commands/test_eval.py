import csv
import json
import os
import re
import zipfile

import numpy as np
import pytest
from PIL import ExifTags, Image

from charnet_d2.commands.cli import main
from charnet_d2.data.formats import read_labels, write_jsonl
from charnet_d2.evaluation.submission import write_submission
from charnet_d2.images import read_image
from charnet_d2.text.results import Page, Word

TRUTH = {
    "gt_img_1.txt": "0,0,80,0,80,20,0,20,Exit\n0,50,80,50,80,70,0,70,1,000\n0,90,80,90,80,99,0,99,###\n",
    "gt_img_2.txt": "0,0,80,0,80,20,0,20,Open\n0,50,80,50,80,70,0,70,Shop\n",
}
RESULTS = {"res_img_1.txt": "0,0,80,0,80,20,0,20,EXIT\n0,50,80,50,80,70,0,70,1,900\n"}


def save(path, files):
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w") as archive:
            for name, text in files.items():
                archive.writestr(name, text)
    elif path.suffix == ".jsonl":
        write_jsonl(read_labels(save(path.with_suffix(""), files)), path)
    else:
        path.mkdir()
        for name, text in files.items():
            (path / name).write_text(text, encoding="utf-8")
    return path


@pytest.fixture
def evaluate(capsys):
    def run(protocol, truth, results, *options):
        assert main(["eval", "--protocol", protocol, f"--truth={truth}", f"--results={results}", *options]) == 0
        out, warnings = capsys.readouterr()
        return json.loads(out) if "--json" in options else out, warnings

    return run


@pytest.mark.parametrize("truth_kind", ["", ".zip", ".jsonl"])
@pytest.mark.parametrize("results_kind", ["", ".zip", ".jsonl"])
def test_folders_zips_and_json_lines_score_alike(tmp_path, evaluate, truth_kind, results_kind):
    truth, results = save(tmp_path / f"gt{truth_kind}", TRUTH), save(tmp_path / f"res{results_kind}", RESULTS)
    figures, warnings = evaluate("e2e", truth, results, "--json")
    assert figures == pytest.approx({"precision": 1 / 2, "recall": 1 / 4, "f": 1 / 3})
    assert "nothing for 1 of 2 pictures" in warnings


def test_people_get_percentages(tmp_path, evaluate):
    out, _ = evaluate("det", save(tmp_path / "gt", TRUTH), save(tmp_path / "res", RESULTS))
    assert out.splitlines() == [
        "ICDAR 2015 detection (pictures 2, true words 4, results 2)",
        "precision 100.00",
        "recall     50.00",
        "f          66.67",
    ]


def test_mlt_reads_confidences(tmp_path, evaluate):
    results = save(tmp_path / "res", {"res_img_2.txt": "0,0,80,0,80,20,0,20,0.5\n0,0,9,0,9,9,0,9,0.9\n"})
    assert evaluate("mlt", save(tmp_path / "gt", TRUTH), results, "--json")[0]["ap"] == (1 / 2) / 4


def test_results_with_y_first_and_no_text(tmp_path, evaluate):
    truth, results = (
        save(tmp_path / "gt", TRUTH),
        save(tmp_path / "res", {"img_2.txt": "0,0,0,80,20,80,20,0"}),
    )
    assert evaluate("deteval", truth, results, "--json")[0]["recall"] == 0
    assert evaluate("deteval", truth, results, "--json", "--results-yx")[0]["recall"] == 1 / 4
    assert "no word has a text" in evaluate("e2e", truth, results)[1]


@pytest.mark.parametrize(
    ("truth", "results", "message"),
    [
        (TRUTH, {"res_img_7.txt": ""}, "res against .*gt: .* not in the truth: img_7"),
        (TRUTH, {"res_img_1.txt": RESULTS["res_img_1.txt"] + "1,2,3\n"}, r"res_img_1\.txt:3: "),
        ({}, RESULTS, "gt: "),
    ],
)
def test_bad_input_gets_one_line(tmp_path, evaluate, capsys, truth, results, message):
    with pytest.raises(SystemExit, match="1"):
        evaluate("det", save(tmp_path / "gt", truth), save(tmp_path / "res", results))
    out, error = capsys.readouterr()
    assert not out
    assert re.fullmatch(f"error: .*{message}.*\n", error)


@pytest.fixture
def refusal(evaluate, capsys):
    def run(*arguments):
        with pytest.raises(SystemExit, match="1"):
            evaluate(*arguments)
        (line,) = capsys.readouterr().err.splitlines()
        return line

    return run


def pages(path, *entries):
    path.write_text("\n".join(json.dumps({"file": "a.png", "words": [], **entry}) for entry in entries))
    return path


def box(left, top, right, bottom, text="Exit"):
    return {"text": text, "polygon": [[left, top], [right, top], [right, bottom], [left, bottom]]}


@pytest.mark.parametrize("tail", ["", ",", ",text", ",0"])
def test_truth_without_text_is_good_for_detection_only(tmp_path, evaluate, refusal, tail):
    rows = [f"0,{top},80,{top},80,{top + 20},0,{top + 20}" for top in (0, 50, 100, 150)]
    truth = save(tmp_path / "gt", {"gt_img_1.txt": f"{rows[0]}{tail}\n{rows[1]}{tail}\n{rows[2]}{tail}\n{rows[3]},###"})
    results = save(tmp_path / "res", RESULTS)
    assert evaluate("det", truth, results, "--json")[0]["f"] == pytest.approx(0.8)
    assert "the truth has no text" in refusal("e2e", truth, results)


@pytest.mark.parametrize("orientation", range(2, 9))
def test_an_exif_turn_on_one_side_is_undone_or_refused(tmp_path, evaluate, refusal, orientation):
    picture, exif = Image.new("L", (200, 120)), Image.Exif()
    picture.paste(100, (10, 5, 70, 25))
    picture.paste(200, (120, 30, 160, 50))
    exif[ExifTags.Base.Orientation] = orientation
    picture.save(tmp_path / "a.png", exif=exif)
    sides = []
    for applied in False, True:
        pixels = read_image(tmp_path / "a.png", applied)[..., 0]
        spots = [np.argwhere(pixels == grey)[:, ::-1] for grey in (100, 200)]
        words = [box(*spot.min(0).tolist(), *(spot.max(0) + 1).tolist()) for spot in spots]
        entry = {"width": pixels.shape[1], "height": pixels.shape[0], "apply_exif": applied, "words": words}
        rows = "\n".join(",".join([*map(str, np.ravel(word["polygon"])), "Exit"]) for word in words)
        sides.append((pages(tmp_path / f"{applied}.jsonl", entry), save(tmp_path / str(applied), {"a.txt": rows})))
    (stored, stored_rows), (turned, turned_rows) = sides
    for one, other in (stored, turned), (stored_rows, turned), (turned_rows, turned):
        assert evaluate("e2e", one, other, "--json")[0]["f"] == evaluate("e2e", other, one, "--json")[0]["f"] == 1
    (tmp_path / "a.png").unlink()
    for one, other in (stored, turned), (stored_rows, turned), (turned, stored_rows):
        assert "EXIF" in refusal("e2e", one, other)


@pytest.mark.parametrize("known_by", ["labels", "picture", "words"])
def test_results_for_a_scaled_picture_are_refused(tmp_path, refusal, known_by):
    word = box(120, 10, 180, 30) if known_by == "words" else box(20, 10, 80, 30)
    size = {"width": 200, "height": 100} if known_by == "labels" else {}
    if known_by == "picture":
        Image.new("L", (200, 100)).save(tmp_path / "a.png")
    truth = pages(tmp_path / "gt.jsonl", {"words": [word], **size})
    assert "a size of 100 x 50" in refusal("det", truth, pages(tmp_path / "res.jsonl", {"width": 100, "height": 50}))


@pytest.mark.parametrize(("key", "file"), [("page", "a.pdf"), ("seconds", "a.mp4")])
def test_pages_and_video_frames_are_scored_one_by_one(tmp_path, evaluate, key, file):
    entries = [{"file": file, key: number, "words": [box(0, 0, 80, 20, f"No{number}")]} for number in (1, 2)]
    extra = {"lines": [{"text": "", "block": 0, "words": [0]}], "unread": [box(0, 50, 9, 59)["polygon"]]}
    results = pages(tmp_path / "res.jsonl", *(entry | extra for entry in entries[::-1]))
    assert evaluate("e2e", pages(tmp_path / "gt.jsonl", *entries), results, "--json")[0]["f"] == 1
    assert read_labels(results)[0].to_dict()["unread"] == extra["unread"]


def test_a_pipe_is_refused_and_not_waited_for(tmp_path, refusal):
    truth, results = save(tmp_path / "gt", TRUTH), save(tmp_path / "res", RESULTS)
    os.mkfifo(results / "res_img_2.txt")
    for path in results, results / "res_img_2.txt":
        assert re.search("res_img_2.txt: .*regular file", refusal("det", truth, path))


def test_other_projects_files(shared, evaluate, refusal):
    folder = shared / "cases/labels"
    for case in csv.DictReader((folder / "expected.tsv").read_text().splitlines(), delimiter="\t"):
        arguments = case["protocol"], folder / case["folder"] / case["truth"], folder / case["folder"] / case["results"]
        if case["right F"] == "message" or case["folder"] == "utf16_labelme":
            assert re.search("has no text|img_2.json: not UTF-8", refusal(*arguments))
        else:
            assert f"{evaluate(*arguments, '--json')[0]['f']:.4f}" == case["right F"].split()[0], case


def test_the_published_score_of_pixellink(shared, evaluate):
    truth = shared / "datasets/icdar2015/Challenge4_Test_Task1_GT"
    results = shared / "reference/pixellink_icdar2015_results.zip"
    figures, _ = evaluate("det", truth, results, "--json")
    assert figures == pytest.approx({"precision": 1696 / 2046, "recall": 1696 / 2077, "f": 0.822702}, abs=1e-6)
    assert "true words 1958," in evaluate("word-spotting", truth, results)[0]


def submitted(tmp_path, protocol, pages):
    write_submission(protocol, pages, tmp_path / "submit.zip")
    with zipfile.ZipFile(tmp_path / "submit.zip") as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


@pytest.mark.parametrize(("protocol", "tail"), [("det", ""), ("mlt", ",0.000010"), ("e2e", r',"\"é,\\\""')])
def test_submissions_are_whole_clockwise_and_inside_the_picture(tmp_path, protocol, tail):
    anticlockwise = np.array([[-3, 0.4], [-3, 20], [79.6, 20], [79.6, 0.4]], np.float32)
    pages = [Page("a/img_1.jpg", (Word('"é,\\"', anticlockwise, 1e-5),), 100, 15), Page("a/img_2.png", ())]
    expected = {"res_img_1.txt": f"0,0,80,0,80,14,0,14{tail}\r\n", "res_img_2.txt": ""}
    assert submitted(tmp_path, protocol, pages) == expected


def test_a_curve_is_submitted_as_its_rectangle_and_reads_back(tmp_path):
    arch = np.array([[0, 5], [40, 0], [80, 5], [80, 25], [40, 20], [0, 25]], np.float32)
    submitted(tmp_path, "e2e", [Page("img_1.jpg", (Word('"a\\"', arch),))])
    ((word,),) = read_labels(tmp_path / "submit.zip")
    assert word.text == '"a\\"'
    assert sorted(word.polygon.tolist()) == [[0, 0], [0, 25], [80, 0], [80, 25]]


@pytest.mark.parametrize(
    ("files", "names"),
    [
        (["d/a/1.jpg", "d/b/1.jpg"], ["a/res_1.txt", "b/res_1.txt"]),
        (["1.jpg", "1.png"], ["res_1.jpg.txt", "res_1.png.txt"]),
    ],
)
def test_equal_stems_get_entries_of_their_own(tmp_path, files, names):
    assert list(submitted(tmp_path, "det", [Page(file, ()) for file in files])) == names


def test_the_official_scripts_figures_through_files(shared, tmp_path, capsys):
    for case in json.loads((shared / "reference/protocol_cases.json").read_text(encoding="utf-8"))["cases"]:
        command = ["eval", "--json", "--protocol", case["protocol"]]
        for side in ("truth", "results"):
            pages = (
                {"file": f"{number}.jpg", "words": [{"text": w["text"], "polygon": w["points"]} for w in image[side]]}
                for number, image in enumerate(case["images"])
            )
            (tmp_path / f"{side}.jsonl").write_text("\n".join(map(json.dumps, pages)))
            command += [f"--{side}", str(tmp_path / f"{side}.jsonl")]
        assert main(command) == 0
        expected = {key: pytest.approx(case[key], abs=1e-9) for key in ("precision", "recall", "f")}
        assert json.loads(capsys.readouterr().out) == expected, case["name"]
