import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from random import Random

import numpy as np
import pytest
from pictures import SIGN, SIGN_WORDS, bgr, draw_lines
from PIL import Image

from charnet_d2 import Page
from charnet_d2.cli import COMMANDS, main
from charnet_d2.evaluation.protocols import score_pairs

SIGN_TEXT = "\n".join(SIGN)


def f_score(truth, page):
    return score_pairs("e2e", [(Page("", truth), page)]).f


def test_paths_pil_images_and_arrays_read_alike(spotter, tmp_path):
    image, truth = draw_lines()
    image.save(tmp_path / "sign.png")
    for source in (image, bgr(image), tmp_path / "sign.png", str(tmp_path / "sign.png")):
        page = spotter(source)
        assert page.text == SIGN_TEXT
        assert (page.width, page.height) == image.size
        assert np.array([word.polygon for word in page]) == pytest.approx(
            np.array([word.polygon for word in truth]), abs=7
        )
    assert page.draw().shape == (270, 480, 3)


@pytest.mark.parametrize("degrees", [45, 90, 180, 270])
def test_turned_text(spotter, degrees):
    image = draw_lines()[0].rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor="white")
    assert spotter(image).text == SIGN_TEXT


@pytest.mark.parametrize(
    ("lines", "size", "font_size", "origin"),
    [
        (["A long thin strip of text that runs on and on past its usual end"], (1200, 40), 26, (8, 4)),
        (["SALE"], (1400, 600), 520, (60, -20)),
        (["Garden"], (112, 36), 32, (2, -2)),
        (["7", "42", "$3,999.50"], (400, 260), 40, (40, 30)),
        (["Donaudampfschifffahrtsgesellschaftsleute"], (900, 200), 36, (30, 70)),
    ],
    ids=["strip", "huge", "tight", "numbers", "long"],
)
def test_unusual_shapes(spotter, lines, size, font_size, origin):
    assert spotter(draw_lines(lines, size, font_size, origin)[0]).text == "\n".join(lines)


def test_a_panorama_wider_than_opencv_warps(spotter):
    page = spotter(draw_lines(["Harbour"], (40_000, 200), 80, (35_000, 40))[0])
    assert page.text == "Harbour"
    assert page[0].polygon[0] == pytest.approx((35_000, 58), abs=12)


def test_a_full_page(spotter):
    rng, vocabulary = (
        Random(0),
        [
            "the",
            "harbour",
            "market",
            "opens",
            "2024",
            "every",
            "Monday",
            "with",
            "fresh",
            "bread",
            "and",
            "15%",
            "more",
        ],
    )
    image, truth = draw_lines(
        [" ".join(rng.choices(vocabulary, k=12)) for _ in range(44)], (2480, 3508), 36, (200, 200)
    )
    page = spotter(image)
    assert f_score(truth, page) > 0.97
    assert len(page.text.splitlines()) == 44


@pytest.mark.parametrize("size", [(1, 1), (3, 900), (640, 480)])
@pytest.mark.parametrize("level", [0, 255])
def test_blank_pictures_have_no_words(spotter, size, level):
    assert spotter(np.full((*size, 3), level, np.uint8)).words == ()


def test_threads_share_a_spotter(spotter):
    texts = [f"Gate {number}" for number in range(20, 32)]
    images = [draw_lines([text], (300 + 16 * index, 120))[0] for index, text in enumerate(texts)]
    with ThreadPoolExecutor(4) as pool:
        assert [page.text for page in pool.map(spotter, images)] == texts


def test_the_command_prints_json_alone_and_needs_no_torch(tmp_path):
    draw_lines()[0].save(tmp_path / "вывеска 1.PNG")
    script = (
        "import sys; sys.modules.update(torch=None, detectron2=None); import charnet_d2.cli as c; sys.exit(c.main())"
    )
    done = subprocess.run([sys.executable, "-c", script, "spot", tmp_path, "--json"], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    page = json.loads(done.stdout)
    assert (page["file"], page["width"], page["height"]) == (str(tmp_path / "вывеска 1.PNG"), 480, 270)
    assert [word["text"] for word in page["words"]] == SIGN_WORDS
    assert set(page["words"][0]["chars"][0]) == {"text", "score", "polygon"}
    done = subprocess.run(
        [sys.executable, "-c", script, "browse", "--output", tmp_path], capture_output=True, text=True
    )
    assert done.stderr.startswith("error: charnet browse needs torch: run `make env`")


def test_bad_files_are_named_and_outputs_overwrite_nothing(tmp_path, capsys):
    image = draw_lines()[0]
    for name in ("a.jpg", "a.png"):
        image.save(tmp_path / name)
    original = (tmp_path / "a.jpg").read_bytes()
    (tmp_path / "0cut.jpg").write_bytes(original[:2000])
    (tmp_path / "notes.txt").write_text("no picture")
    assert main(["spot", str(tmp_path), "absent.png", "--draw", "--output", str(tmp_path)]) == 1
    printed = capsys.readouterr()
    assert printed.out.count(SIGN_TEXT) == 2
    errors = [line for line in printed.err.splitlines() if line.startswith("error")]
    assert len(errors) == 2
    assert "0cut.jpg" in errors[0]
    assert "absent.png" in errors[1]
    assert (tmp_path / "a.jpg").read_bytes() == original
    assert sorted(path.name for path in tmp_path.glob("a_*")) == ["a_2.jpg", "a_3.jpg"]
    assert len((tmp_path / "results.jsonl").read_text().splitlines()) == 2


def test_every_page_of_a_tiff_is_read(tmp_path, capsys):
    first, second = (draw_lines([text])[0] for text in ("First", "Second"))
    first.save(tmp_path / "scan.tif", save_all=True, append_images=[second])
    assert main(["spot", str(tmp_path / "scan.tif"), "--json"]) == 0
    pages = map(json.loads, capsys.readouterr().out.splitlines())
    assert [(page["page"], page["words"][0]["text"]) for page in pages] == [(1, "First"), (2, "Second")]


def test_a_lexicon_keeps_listed_and_sure_words(tmp_path, capsys):
    draw_lines(["Harbour 42"])[0].save(tmp_path / "sign.png")
    (tmp_path / "words.txt").write_text("Harbor\nStation\n")
    assert main(["spot", str(tmp_path / "sign.png"), "--lexicon", str(tmp_path / "words.txt")]) == 0
    assert capsys.readouterr().out == "Harbor 42\n"


@pytest.mark.parametrize("command", COMMANDS)
def test_every_help_has_an_example(command, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    assert f"Example: charnet {command} " in capsys.readouterr().out
