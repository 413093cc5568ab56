import io
import json
import os
import subprocess
import sys
from threading import Event

import numpy as np
import pytest
from pictures import SIGN, SIGN_WORDS, draw_lines
from PIL import Image

from charnet_d2.commands import spot
from charnet_d2.commands.cli import main
from charnet_d2.data.formats import read_labelled_image, read_labels
from charnet_d2.evaluation import score
from charnet_d2.images import read_frames

SIGN_TEXT = "\n".join(SIGN)


def test_json_alone_is_printed(tmp_path, capfd):
    draw_lines()[0].save(tmp_path / "вывеска 1.PNG")
    assert main(["spot", str(tmp_path), "--json"]) == 0
    printed = capfd.readouterr()
    assert printed.err == ""
    page = json.loads(printed.out)
    assert (page["file"], page["width"], page["height"]) == (str(tmp_path / "вывеска 1.PNG"), 480, 270)
    assert [word["text"] for word in page["words"]] == SIGN_WORDS
    assert set(page["words"][0]["chars"][0]) == {"text", "score", "polygon"}


def test_bad_files_are_named_and_outputs_overwrite_nothing(tmp_path, capsys):
    image = draw_lines()[0]
    for name in ("a.jpg", "a.png"):
        image.save(tmp_path / name)
    original = (tmp_path / "a.jpg").read_bytes()
    (tmp_path / "0cut.jpg").write_bytes(original[:2000])
    (tmp_path / "notes.txt").write_text("no picture")
    (tmp_path / "IMG_1.HEIC").write_bytes(b"\0\0\0\x18ftypheic")
    assert main(["spot", str(tmp_path), "absent.png", "--draw", "--output", str(tmp_path)]) == 1
    printed = capsys.readouterr()
    assert printed.out.count(SIGN_TEXT) == 2
    errors = [line for line in printed.err.splitlines() if line.startswith("error")]
    assert len(errors) == 3
    assert "0cut.jpg" in errors[0]
    assert "IMG_1.HEIC" in errors[1]
    assert "absent.png" in errors[2]
    assert (tmp_path / "a.jpg").read_bytes() == original
    assert sorted(path.name for path in tmp_path.glob("a_*")) == ["a_2.jpg", "a_3.jpg"]
    assert len((tmp_path / "results.jsonl").read_text().splitlines()) == 2


def test_an_overlay_that_cannot_be_written_stops_nothing(tmp_path, capsys):
    Image.new("L", (70_000, 2)).save(tmp_path / "1.png")
    draw_lines()[0].save(tmp_path / "2.png")
    assert main(["spot", str(tmp_path), "--draw", "--output", str(tmp_path)]) == 1
    assert "1.jpg: this format cannot hold 70000 x 2" in capsys.readouterr().err
    assert (tmp_path / "2.jpg").exists()


def test_every_page_of_a_tiff_is_read_and_can_be_scored(tmp_path):
    first, second = (draw_lines([text])[0] for text in ("First", "Second"))
    first.save(tmp_path / "scan.tif", save_all=True, append_images=[second])
    assert main(["spot", str(tmp_path / "scan.tif"), "--output", str(tmp_path)]) == 0
    pages = read_labels(tmp_path / "results.jsonl")
    assert [(page.frame, page.text) for page in pages] == [(1, "First"), (2, "Second")]
    assert np.array_equal(read_labelled_image(pages[1]), second)
    assert score("e2e", pages, pages[1:]).to_dict() == pytest.approx({"precision": 1, "recall": 1 / 2, "f": 2 / 3})


def test_a_lexicon_keeps_listed_and_sure_words(tmp_path, capsys):
    draw_lines(["Harbour 42"])[0].save(tmp_path / "sign.png")
    (tmp_path / "words.txt").write_text("Harbor\nStation\n")
    assert main(["spot", str(tmp_path / "sign.png"), "--lexicon", str(tmp_path / "words.txt")]) == 0
    assert capsys.readouterr().out == "Harbor 42\n"


def test_a_folder_streams_under_a_bar_with_one_picture_loaded_ahead(tmp_path, monkeypatch, capsys):
    for number in range(4):
        draw_lines()[0].save(tmp_path / f"{number}.png")
    loading, loaded_at_flush = [Event() for _ in range(4)], []

    def load(name):
        loading[int(name[-5])].set()
        return read_frames(name)

    class Output(io.StringIO):
        def flush(self):
            lines = self.getvalue().count("\n")
            if lines == len(loaded_at_flush) + 1:
                loading[min(lines, 3)].wait(10)  # Without overlap, the next would wait for this to return.
                loaded_at_flush.append(sum(event.is_set() for event in loading))

    monkeypatch.setattr(spot, "read_frames", load)
    monkeypatch.setattr(spot, "_SECONDS_BEFORE_BAR", 0)
    monkeypatch.setattr(sys, "stdout", Output())
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert main(["spot", str(tmp_path), "--json"]) == 0
    assert loaded_at_flush == [2, 3, 4, 4]
    assert "4/4" in capsys.readouterr().err


def test_names_that_the_output_cannot_encode(tmp_path, monkeypatch):
    for name in ("я.png", "z.png"):
        draw_lines()[0].save(tmp_path / name)
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(printed := io.BytesIO(), "cp1252"))
    assert main(["spot", str(tmp_path)]) == 0
    assert f"\\u044f.png\n{SIGN_TEXT}".encode() in printed.getvalue()


def test_a_closed_pipe_ends_it_quietly(tmp_path):
    draw_lines()[0].save(tmp_path / "a.png")
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-c", "from charnet_d2.commands.cli import main; main()", "spot", tmp_path]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, b"")
