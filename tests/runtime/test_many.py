"""Many pictures, in threads and in processes."""

import itertools
import pickle
import subprocess
import sys
from threading import Barrier

import numpy as np
import pytest
from media import word_picture, write_pdf
from pictures import bgr

from charnet_d2 import InputError, TextSpotter
from charnet_d2.decoding.lexicon import Lexicon
from charnet_d2.images import Frame
from charnet_d2.runtime.overlap import overlap

TEXTS = ["North", "East", "South", "West"]


@pytest.fixture(params=[1, 3])
def cores(request, monkeypatch):
    monkeypatch.setattr("charnet_d2.runtime.spotter._cores", lambda: request.param)


def test_pages_of_any_source_come_in_order(spotter, tmp_path, cores):
    write_pdf(path := tmp_path / "a.pdf", "First", "Second")
    word_picture("North").save(tmp_path / "b.png")
    sources = [path, (tmp_path / "b.png").read_bytes(), word_picture("East"), bgr(word_picture("South"))]
    pages = list(spotter.read_many(iter(sources)))
    assert [(page.text, page.frame) for page in pages[:2]] == [("First", 1), ("Second", 2)]
    assert [page.to_json() for page in pages[2:]] == [spotter(source).to_json() for source in sources[1:]]
    assert [page.text for page in spotter.read_many(str(path))] == ["First", "Second"]
    assert [page.text for page in spotter.read_many(sources[-1])] == ["South"]
    with path.open("rb") as upload:
        assert [page.text for page in spotter.read_many(upload)] == ["First", "Second"]
    assert list(spotter.read_many([])) == []


def test_an_endless_camera_may_reuse_its_array(spotter, cores):
    def camera(array):
        for text in itertools.cycle(TEXTS):
            array[:] = bgr(word_picture(text))
            yield array

    pages = spotter.read_many(camera(bgr(word_picture(""))))
    assert [page.text for page in itertools.islice(pages, 4)] == TEXTS


def test_an_error_comes_after_the_pages_before_it(spotter, cores):
    good = word_picture("North")
    for sources, kind in (([good, "gone.png", good], FileNotFoundError), (map([good].__getitem__, [0, 1]), IndexError)):
        pages = spotter.read_many(sources)
        assert next(pages).text == "North"
        with pytest.raises(kind):
            next(pages)


@pytest.mark.parametrize(("area", "at_once", "ahead"), [(1, 3, 4), (12_000_000, 2, 3), (10**8, 1, 2)])
def test_frames_are_worked_on_together_and_few_are_taken_ahead(area, at_once, ahead):
    taken, together = [], Barrier(at_once, timeout=20)

    def frames():
        for number in range(12):
            taken.append(number)
            yield Frame("", b"", area, number)

    def work(frame):
        together.wait()
        return frame.number

    for due, number in zip(range(12), overlap(lambda _: work, frames(), 3), strict=True):
        assert number == due
        assert len(taken) <= due + ahead


@pytest.mark.parametrize(
    ("name", "value"), [*(("threads", n) for n in (0, -1, 1.5, "2", True)), ("device", 0), ("lexicon", ["EXIT"])]
)
def test_wrong_arguments_are_named(name, value):
    with pytest.raises(InputError, match=name):
        TextSpotter(**{name: value})


@pytest.mark.parametrize("option", ["weights", "lexicon"])
def test_missing_files_raise_as_the_system_does(option):
    with pytest.raises(FileNotFoundError, match=r"gone\.onnx"):
        TextSpotter(**{option: "gone.onnx"})


def test_a_pickled_spotter_keeps_its_settings_and_lexicon():
    original = TextSpotter(preset="fast", lexicon=Lexicon(["NORTH"]), text_threshold=0.5)
    copy = pickle.loads(pickle.dumps(original))
    assert copy.loop.settings == original.loop.settings
    assert copy(word_picture("North")).to_json() == original(word_picture("North")).to_json()


def test_regions_give_a_word_each(spotter):
    box = np.array([[30, 30], [160, 30], [160, 80], [30, 80]])
    assert [word.text for word in spotter(word_picture("North"), regions=[box + 500, box.tolist()])] == ["", "North"]
    for wrong in ([[0, 0, 9]], [box * np.nan], 7):
        with pytest.raises(InputError, match="regions: "):
            spotter(word_picture("North"), regions=wrong)


PROCESSES = """
import gc, multiprocessing, os, signal, sys
import cv2
from charnet_d2 import TextSpotter

cv2.setNumThreads(2)
picture, spotter = sys.argv[1], TextSpotter()
pages = [spotter(picture), *spotter.read_many([picture] * 2)]
TextSpotter()(picture)  # A freed one leaves idle threads.
gc.collect()
for step in ("pass", "del spotter; gc.collect()", "print(*(page.text for page in spotter.read_many([picture] * 2)))"):
    if not os.fork():
        signal.alarm(60)
        exec(step)
        sys.exit()
    assert os.wait()[1] == 0, step
with multiprocessing.get_context("spawn").Pool(1) as pool:
    print(pool.apply(spotter, [picture]).text)
"""


def test_forked_children_exit_and_read_and_so_do_spawned_ones(tmp_path):
    word_picture("North").save(tmp_path / "a.png")
    printed = subprocess.check_output([sys.executable, "-c", PROCESSES, tmp_path / "a.png"], timeout=300)
    assert printed == b"North North\nNorth\n"
