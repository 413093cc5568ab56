"""Times the interfaces that need no torch."""

import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from importlib.resources import files
from pathlib import Path
from random import Random
from typing import Any
from unittest.mock import patch

import cv2
import numpy as np

from charnet_d2 import TextSpotter
from charnet_d2.data.catalog import load_dataset, record_to_page
from charnet_d2.data.formats import read_labelled_image
from charnet_d2.evaluation.protocols import score_pairs
from charnet_d2.images import write_image
from charnet_d2.reading import character_reader, first_pass
from charnet_d2.runtime import exported

from .pages import printed_page

Row = tuple[str, float, str]
# A child of this large process would be charged for its memory, so a small one stands between.
_MEASURED_RUN = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(1000 * (time.perf_counter() - start), resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)
"""
_DECODING = [
    (exported, "select_cells"),
    *((first_pass, name) for name in ("find_words", "read_words")),
    *((character_reader, name) for name in ("find_words", "find_characters", "spell_out")),
]


def milliseconds(work: Callable[[Any], object], items: Sequence[Any]) -> float:
    work(items[0])
    start = time.perf_counter()
    for item in items:
        work(item)
    return 1000 * (time.perf_counter() - start) / len(items)


def measure(dataset: str) -> Iterator[Row]:
    truths, spotter = [record_to_page(record) for record in load_dataset(dataset)[:100]], TextSpotter()
    photos = [read_labelled_image(page) for page in truths]
    pairs = [(truth, spotter(photo)) for truth, photo in zip(truths, photos, strict=True)]
    yield _time_spotter("TextSpotter, a photo", photos, spotter)
    for columns, lines in ((5, 8), (10, 40), (33, 121)):
        yield _time_spotter("TextSpotter, a page", [printed_page(columns, lines, 0)[1]] * 3, spotter)
    yield from _time_engines(photos[0])
    yield _time_command("charnet spot, a photo", photos[:1])
    yield _time_command("charnet spot, 48 megapixels", [cv2.resize(photos[0], (8000, 6000))])
    rng = Random(0)
    for count in (500, 2000):
        sized = (cv2.resize(rng.choice(photos), (rng.randint(200, 2000), rng.randint(200, 1500))) for _ in range(count))
        yield _time_command(f"charnet spot, {count} photos of random sizes", sized)
    for count in (500, 5000):
        yield f"Scoring {count} photos", milliseconds(lambda p: score_pairs("e2e", p), [(pairs * count)[:count]]), ""


def _time_spotter(name: str, images: Sequence[np.ndarray], spotter: TextSpotter) -> Row:
    seconds: dict[str, float] = defaultdict(float)

    def timed(owner: Any, attribute: str) -> Any:
        original = getattr(owner, attribute)

        def wrapper(*args: Any, **kwargs: Any) -> Any:
            start = time.perf_counter()
            result = original(*args, **kwargs)
            seconds[attribute] += time.perf_counter() - start
            return result

        return patch.object(owner, attribute, wrapper)

    words = sum(map(len, map(spotter, images))) / len(images)
    with ExitStack() as stack:
        for owner, attribute in [(exported.openvino.InferRequest, "infer"), *_DECODING]:
            stack.enter_context(timed(owner, attribute))
        total = milliseconds(spotter, images)
    network, decoding = (1000 * part / (len(images) + 1) for part in (seconds.pop("infer"), sum(seconds.values())))
    return name, total, f"{words:.0f} words; network {network:.1f} ms, decoding {decoding:.1f} ms"


def _time_engines(photo: np.ndarray) -> Iterator[Row]:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    path, batches = str(files("charnet_d2") / "weights/lite.onnx"), [cv2.resize(photo, (960, 544))[None]] * 30
    compiled = exported.openvino.Core().compile_model(path, "CPU", exported.OPTIONS)
    yield "The whole network on 960 x 544", milliseconds(lambda x: compiled(x, share_outputs=True), batches), "OpenVINO"
    session = onnxruntime.InferenceSession(path)
    yield "The same", milliseconds(lambda x: session.run(None, {"image": x}), batches), "ONNX Runtime"


def _time_command(name: str, images: Iterable[np.ndarray]) -> Row:
    with tempfile.TemporaryDirectory() as folder:
        for number, image in enumerate(images):
            write_image(Path(folder, f"{number}.jpg"), image)
        command = [sys.executable, "-c", _MEASURED_RUN, str(Path(sys.executable).with_name("charnet")), "spot", folder]
        elapsed, megabytes = subprocess.check_output(command, text=True).split()
    return name, float(elapsed), f"start to exit; {megabytes} MB at most"
