"""Time each interface that users call, and the parts of a training step. Run it on an idle machine.

Example: python tools/time_interfaces.py --dataset icdar2015_val --config-file configs/lite_from_imagenet.yaml
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from random import Random
from typing import Any
from unittest.mock import patch

import cv2
import numpy as np
import torch
from benchmark import printed_page
from detectron2.engine import DefaultPredictor
from detectron2.modeling import build_model
from tabulate import tabulate

from charnet_d2 import TextSpotter
from charnet_d2.config import get_config, load_config
from charnet_d2.data.catalog import load_dataset, record_to_page
from charnet_d2.data.stream import build_stream
from charnet_d2.engine.relabel import relabel_records
from charnet_d2.engine.solver import build_optimizer
from charnet_d2.images import read_labelled_image, write_image

Row = tuple[str, float, str]
# A child of this large process would be charged for its memory, so a small one stands between.
_MEASURED_RUN = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(1000 * (time.perf_counter() - start), resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)
"""


def milliseconds(work: Callable[[Any], object], items: Sequence[Any]) -> float:
    work(items[0])
    start = time.perf_counter()
    for item in items:
        work(item)
    return 1000 * (time.perf_counter() - start) / len(items)


def time_reading(name: str, images: Sequence[np.ndarray], spotter: TextSpotter) -> Row:
    network, inside = spotter.reader.network, []
    run_network = network.maps

    def timed(image: np.ndarray, characters: bool) -> Any:
        start = time.perf_counter()
        maps = run_network(image, characters)
        inside.append(time.perf_counter() - start)
        return maps

    spotter(images[0])
    with patch.object(network, "maps", timed):
        start = time.perf_counter()
        words = sum(len(spotter(image)) for image in images) / len(images)
        total = time.perf_counter() - start
    outside = 1000 * (total - sum(inside)) / len(images)
    return name, 1000 * total / len(images), f"{words:.0f} words; {outside:.1f} ms outside the network"


def time_command(name: str, image: np.ndarray) -> Row:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "picture.jpg")
        write_image(path, image)
        command = [
            sys.executable,
            "-c",
            _MEASURED_RUN,
            str(Path(sys.executable).with_name("charnet")),
            "spot",
            str(path),
        ]
        elapsed, megabytes = subprocess.check_output(command, text=True).split()
    return name, float(elapsed), f"start to exit; {megabytes} MB at most"


def time_inference(dataset: str) -> Iterator[Row]:
    records, spotter = load_dataset(dataset)[:100], TextSpotter()
    photos = [read_labelled_image(record_to_page(record)) for record in records]
    yield time_reading("TextSpotter, a photo", photos, spotter)
    for columns, lines in ((5, 8), (10, 40), (33, 121)):
        yield time_reading("TextSpotter, a page", [printed_page(columns, lines, 0)[1]] * 3, spotter)
    yield time_command("charnet spot, a photo", photos[0])
    yield time_command("charnet spot, 48 megapixels", cv2.resize(photos[0], (8000, 6000)))
    predictor = DefaultPredictor(get_config("lite"))
    yield "DefaultPredictor, a photo", milliseconds(predictor, photos[:30]), ""
    relabelling = milliseconds(lambda some: relabel_records(predictor.model, some, True), [records])
    yield "Relabelling, a photo", relabelling / len(records), "with loading"


def time_training(config_file: str) -> Iterator[Row]:
    cfg = load_config(config_file)
    stream, model, size = build_stream(cfg), build_model(cfg), cfg.INPUT.TEXT_CROP.SIZE
    inputs, optimizer = iter(stream), build_optimizer(cfg, model)

    def load(_: int) -> list[dict[str, Any]]:
        return list(islice(inputs, cfg.SOLVER.IMS_PER_BATCH))

    def step(batch: list[dict[str, Any]]) -> None:
        optimizer.zero_grad()
        torch.stack(list(model(batch).values())).sum().backward()
        optimizer.step()

    cv2.setNumThreads(0)  # as in a loader worker
    milliseconds(load, range(300))  # fills the glyph cache
    yield "Loading a training batch", milliseconds(load, range(50)), "on one core, with its rendering"
    if renderer := stream.renderer:
        yield "Rendering a scene", milliseconds(lambda seed: renderer.render(size, size, Random(seed)), range(200)), ""
    yield "A training step", milliseconds(step, [load(index) for index in range(20)]), "without loading"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--dataset", default="rendered_val")
    parser.add_argument("--config-file", default="configs/finetune.yaml")
    args = parser.parse_args()
    rows = [*time_inference(args.dataset), *time_training(args.config_file)]
    print(tabulate(rows, ["", "ms", ""], tablefmt="github", floatfmt=".1f"))
