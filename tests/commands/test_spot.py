import io
import itertools
import json
import os
import re
import signal
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pypdfium2
import pytest
from media import word_picture, write_pdf, write_video
from pictures import SIGN, SIGN_WORDS, bgr, draw_lines
from PIL import Image

from charnet_d2.commands.cli import main
from charnet_d2.commands.spot import results, terminal
from charnet_d2.data.formats import read_labelled_image, read_labels
from charnet_d2.evaluation import score

MAIN = "import sys; from charnet_d2.commands.cli import main; sys.exit(main())"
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


def test_a_bar_counts_files_and_names_pages_on_a_terminal(tmp_path, monkeypatch, capsys):
    write_pdf(tmp_path / "a.pdf", "First", "Second")
    draw_lines()[0].save(tmp_path / "b.png")
    monkeypatch.setattr(terminal, "_SECONDS_BEFORE_BAR", 0)
    assert main(["spot", str(tmp_path), "--json"]) == 0
    assert capsys.readouterr().err == ""
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert main(["spot", str(tmp_path), "--json"]) == 0
    bar = capsys.readouterr().err
    assert "page 1" in bar
    assert "2/2 files" in bar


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
    command = [sys.executable, "-c", MAIN, "spot", tmp_path]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, b"")


def spot(capsys, *arguments, status=0):
    """The pages that were printed, and the lines of standard error."""
    assert main(["spot", *map(str, arguments), "--json"]) == status
    printed = capsys.readouterr()
    return [json.loads(line) for line in printed.out.splitlines()], printed.err.splitlines()


def text_of(page):
    return " ".join(word["text"] for word in page["words"])


def stored(folder):
    return [json.loads(line) for line in (folder / "results.jsonl").read_text().splitlines()]


def test_version(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert capsys.readouterr().out == f"charnet {version('charnet_d2')}\n"


def test_pdfs_and_videos_are_found_and_bad_ones_stop_nothing(tmp_path, capsys):
    (tmp_path / "a.pdf").write_bytes(b"%PDF-1.4\nnothing more")
    write_pdf(tmp_path / "b.PDF", "First", "Second")
    write_pdf(tmp_path / "c.pdf", "Only")
    write_video(tmp_path / "d.avi", [bgr(word_picture(text)) for text in ("North", "East", "South")], rate=2)
    pages, errors = spot(capsys, tmp_path, status=1)
    assert [(page.get("page"), page.get("seconds"), text_of(page)) for page in pages] == [
        *[(1, None, "First"), (2, None, "Second"), (1, None, "Only")],
        *[(None, 0, "North"), (None, 1, "South")],
    ]
    assert len(errors) == 1
    assert "a.pdf: damaged" in errors[0]
    assert [page["seconds"] for page in spot(capsys, tmp_path / "d.avi", "--every", 0.5)[0]] == [0, 0.5, 1]


def test_standard_input(tmp_path, monkeypatch, capsys):
    write_pdf(tmp_path / "a.pdf", "First", "Second")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO((tmp_path / "a.pdf").read_bytes())))
    pages, _ = spot(capsys, "-", "--draw", "--output", tmp_path)
    assert [(page["file"], text_of(page)) for page in pages] == [("-", "First"), ("-", "Second")]
    assert (tmp_path / "stdin_page2.jpg").exists()


def test_a_file_is_read_once_under_its_own_name(tmp_path, capsys):
    word_picture("First").save(tmp_path / "b.png")
    (tmp_path / "a.png").symlink_to("b.png")
    assert [page["file"] for page in spot(capsys, tmp_path, tmp_path / "a.png")[0]] == [str(tmp_path / "b.png")]


def test_control_codes_in_names_reach_only_the_json(tmp_path, capsys):
    name = "a\x1b[2J\n\r\x9b\u202e"
    word_picture("First").save(tmp_path / f"{name}.png")
    (tmp_path / f"{name}.jpg").touch()
    assert main(["spot", str(tmp_path), "--draw", "--output", str(tmp_path)]) == 1
    with pytest.raises(SystemExit):
        main(["spot", "a.png", f"--{name}"])
    printed = "".join(capsys.readouterr())
    assert printed.count(r"a\x1b[2J\n\r\x9b\u202e") == 4
    assert printed.replace("\n", "").isprintable()
    assert stored(tmp_path)[0]["file"] == f"{name}.png"


@pytest.mark.parametrize("inside", [".", "read"])
def test_a_second_run_reads_none_of_the_first_ones_output(tmp_path, capsys, inside):
    (tmp_path / "read").mkdir()
    for name in ("a.jpg", "read/b.jpg"):
        word_picture("First").save(tmp_path / name)
    assert main(["spot", str(tmp_path), "--draw", "--format", "pdf", "--output", str(tmp_path / inside)]) == 0
    for options in (["--output", tmp_path / inside], []):
        assert [Path(page["file"]).name for page in spot(capsys, tmp_path, *options)[0]] == ["a.jpg", "b.jpg"]


@pytest.fixture
def batch(tmp_path):
    """A folder of five pages in three files."""
    (folder := tmp_path / "batch").mkdir()
    word_picture("North").save(folder / "a.png")
    write_pdf(folder / "b.pdf", "First", "Second", "Third")
    word_picture("South").save(folder / "c.png")
    return folder


def interrupt_at_line(monkeypatch, number):
    counter, append = itertools.count(1), results.append_whole

    def interrupted(path, data):
        if next(counter) == number:
            signal.raise_signal(signal.SIGINT)
        append(path, data)

    monkeypatch.setattr(results, "append_whole", interrupted)


@pytest.fixture
def ctrl_c():
    """A shell's background job starts with Ctrl-C ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.parametrize("format", ["json", "tsv"])
def test_ctrl_c_keeps_whole_lines_and_resume_reads_the_rest(batch, tmp_path, monkeypatch, capsys, ctrl_c, format):
    interrupt_at_line(monkeypatch, 3)
    out = tmp_path / "out"
    with pytest.raises(SystemExit, match="130"):
        main(["spot", str(batch), "--format", format, "--output", str(out)])
    assert list(map(text_of, stored(out))) == ["North", "First", "Second"]
    assert len(capsys.readouterr().out.splitlines()) == (3 if format == "json" else 0)
    (batch / "a.png").write_text("not to be opened again")
    monkeypatch.chdir(batch)
    for _ in range(2):
        assert main(["spot", ".", "--format", format, "--output", "../out", "--resume"]) == 0
        assert list(map(text_of, stored(out))) == ["North", "First", "Second", "Third", "South"]
    if format == "tsv":
        assert sorted(os.listdir(out)) == ["a.tsv", "b.tsv", "c.tsv", "results.jsonl"]
        assert re.findall(r"\t([A-Z]\w+)\n", (out / "b.tsv").read_text()) == ["First", "Second", "Third"]


@pytest.mark.parametrize("cut", [1, 40], ids=["line end", "half a line"])
def test_resume_mends_the_last_line_of_a_killed_run(batch, capsys, cut):
    spot(capsys, batch / "a.png", batch / "c.png", "--output", batch)
    (batch / "results.jsonl").write_bytes((batch / "results.jsonl").read_bytes()[:-cut])
    spot(capsys, batch, "--output", batch, "--resume")
    assert sorted(map(text_of, stored(batch))) == ["First", "North", "Second", "South", "Third"]


@pytest.mark.parametrize("content", ['{"file": \n{"file": "a.png"}\n', "my notes"])
def test_resume_leaves_a_broken_file_as_it_is(batch, capsys, content):
    (batch / "results.jsonl").write_text(content)
    with pytest.raises(SystemExit, match="1"):
        main(["spot", str(batch), "--output", str(batch), "--resume"])
    assert "results.jsonl:1: " in capsys.readouterr().err
    assert (batch / "results.jsonl").read_text() == content


def test_a_full_disk_leaves_nothing_in_part_and_is_named(batch, tmp_path):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (1500, 1500))"
    command = [sys.executable, "-Bc", f"{limit}; {MAIN}", "spot", batch, "--draw", "--output", tmp_path / "out"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.splitlines()[0] == f"error: {tmp_path}/out/a.jpg: File too large"
    assert done.stderr.splitlines()[-1] == f"error: {tmp_path}/out/results.jsonl: File too large"
    assert os.listdir(tmp_path / "out") == ["results.jsonl"]
    assert list(map(text_of, stored(tmp_path / "out"))) == ["North"]


def test_documents_are_printed_or_written(batch, tmp_path, capsys):
    assert main(["spot", str(batch), "--format", "hocr"]) == 0
    spans = ElementTree.fromstring(capsys.readouterr().out).iterfind(".//*[@class='ocrx_word']")
    assert [span.text for span in spans] == ["North", "First", "Second", "Third", "South"]
    assert main(["spot", str(batch), "--format", "pdf", "--output", str(tmp_path)]) == 0
    with pypdfium2.PdfDocument(tmp_path / "b.pdf") as made, pypdfium2.PdfDocument(batch / "b.pdf") as given:
        assert [page.get_textpage().get_text_range().strip() for page in made] == ["First", "Second", "Third"]
        assert made.get_page_size(0) == pytest.approx(given.get_page_size(0), abs=0.5)


def test_settings_reach_the_reader(tmp_path, capsys):
    word_picture("2O1O").save(picture := tmp_path / "a.png")
    assert text_of(*spot(capsys, picture, "--allow", "0123456789")[0]) == "2010"
    assert [word["text"] for word in spot(capsys, picture, "--detect-only")[0][0]["words"]] == [""]
    assert spot(capsys, picture, "--detect-only", "--set", "detection_threshold=1")[0][0]["words"] == []


@pytest.mark.parametrize(
    ("options", "cause"),
    [("--set lookz=1", "lookz"), ("--set text_threshold=65", "text_threshold"), ("--resume", "--output")],
)
def test_wrong_options_are_named(capsys, options, cause):
    with pytest.raises(SystemExit, match="1"):
        main(["spot", "a.png", *options.split()])
    assert cause in capsys.readouterr().err


def test_regions_fit_the_pixels_that_their_labels_are_for(tmp_path, capsys):
    image, (north, south) = draw_lines(["North", "South"])
    image.getexif()[0x0112] = 6  # ICDAR's rows are for the stored pixels.
    for name in ("a.jpg", "b.jpg"):
        image.save(tmp_path / name, exif=image.getexif())
    polygons = [south.polygon, south.polygon + np.array([250, 0]), north.polygon]
    (tmp_path / "gt_a.txt").write_text("".join(f"{','.join(map(str, p.ravel()))},###\n" for p in polygons))
    (page,), (error,) = spot(capsys, tmp_path, "--regions", tmp_path / "gt_a.txt", status=1)
    assert ([word["text"] for word in page["words"]], page["apply_exif"]) == (["South", "", "North"], False)
    assert re.search(r"b\.jpg: .*gt_a\.txt has no picture", error)


def test_regions_belong_to_their_pages(batch, capsys):
    spot(capsys, batch, "--output", batch)
    lines = [line for line in (batch / "results.jsonl").read_text().splitlines() if '"page": 2' not in line]
    (batch / "results.jsonl").write_text("\n".join(lines))
    pages, _ = spot(capsys, batch, "--regions", batch / "results.jsonl")
    assert list(map(text_of, pages)) == ["North", "First", "", "Third", "South"]


def test_reading_imports_nothing_of_the_other_commands(batch):
    unwanted = "{'tqdm', 'pypdfium2', 'pillow_heif', 'openvino_telemetry', 'charnet_d2.synth', 'charnet_d2.evaluation'}"
    script = f"{MAIN.replace('sys.exit', '')}; print({unwanted} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script, "spot", batch / "a.png"]) == b"North\nset()\n"


CTRL_C_ON_IMPORT = """
import signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
def interrupt(event, arguments):
    if event == "import" and arguments[0] == {module!r}:
        signal.raise_signal(signal.SIGINT)
sys.addaudithook(interrupt)
"""


@pytest.mark.parametrize("module", ["numpy", "datetime", "openvino"])
def test_ctrl_c_while_starting(module):
    script = CTRL_C_ON_IMPORT.format(module=module) + MAIN
    done = subprocess.run([sys.executable, "-c", script, "spot", "a.png"], capture_output=True)
    assert (done.returncode, done.stderr) == (130, b"")
