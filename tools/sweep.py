"""Train variants of the embedded model briefly, and plot their validation F against milliseconds.

Example: python tools/sweep.py --labels output/lite_continued/character_labels.jsonl
Finished runs are reused. Timing needs an otherwise idle machine.
"""

import argparse
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from tabulate import tabulate

from charnet_d2 import Page, TextSpotter
from charnet_d2.commands import cli
from charnet_d2.data.catalog import load_dataset, record_to_page
from charnet_d2.data.formats import read_labelled_image
from charnet_d2.evaluation.protocols import score_pairs

ROOT = Path(__file__).resolve().parents[1]
RECIPE = ROOT / "configs/lite_from_imagenet.yaml"
MEGAPIXELS = (0.3, 0.52, 0.92)
# Briefly trained models are seldom sure.
_LENIENT: dict[str, Any] = {"looks": 2, "detection_threshold": 0.75, "text_threshold": 0.1}
VARIANTS: dict[str, dict[str, object]] = {
    "embedded": {},
    "no line context": {"HEAD.CONTEXT_DILATIONS": []},
    "shallow": {"COMPACT_BLOCKS": [1, 1, 1]},
    "narrow": {"NECK.WIDTHS": [32, 64], "HEAD.READER_WIDTH": 64, "HEAD.CONTEXT_WIDTH": 128},
    "deep and wide": {"COMPACT_BLOCKS": [2, 2, 2], "NECK.WIDTHS": [96, 192], "HEAD.READER_WIDTH": 128},
}


def train(folder: Path, changes: dict[str, object], labels: Path, steps: int) -> Path:
    weights = folder / "model_final.safetensors"
    settings = {f"MODEL.CHARNET.{key}": value for key, value in changes.items()}
    settings |= {"DATASETS.TRAIN": [str(labels)], "DATASETS.TEST": [], "RELABEL.STEPS": [], "OUTPUT_DIR": folder}
    settings |= {"SOLVER.MAX_ITER": steps, "SOLVER.IMS_PER_BATCH": 8, "SEED": 1}
    if not weights.exists():
        options = [str(part) for pair in settings.items() for part in pair]
        command = [sys.executable, str(ROOT / "train_net.py"), "--config-file", str(RECIPE), "--resume", *options]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return weights


def measure(weights: Path, dataset: str) -> list[tuple[float, float]]:
    """Milliseconds and end-to-end F of the int8 model, at each size of the first pass."""
    exported = weights.with_suffix(".onnx")
    if not exported.exists():
        cli.main(["export", str(weights), "--output", str(exported), "--int8", str(RECIPE)])
    truths = [record_to_page(record) for record in load_dataset(dataset)]
    images, points = [read_labelled_image(page) for page in truths], []
    for area in MEGAPIXELS:
        spotter = TextSpotter(exported, megapixels=[area], **_LENIENT)
        spotter(images[0])
        start = time.perf_counter()
        found = [Page("", spotter(image).words) for image in images]
        milliseconds = 1000 * (time.perf_counter() - start) / len(images)
        points.append((milliseconds, 100 * score_pairs("e2e", list(zip(truths, found, strict=True))).f))
    return points


def plot(results: dict[str, list[tuple[float, float]]], path: Path) -> None:
    figure = Figure((6.4, 3.8), layout="constrained")
    axes = figure.subplots()
    for name, points in results.items():
        axes.plot(*zip(*points, strict=True), "o-", label=name)
    axes.set_title(f"First passes of {', '.join(map(str, MEGAPIXELS))} megapixels", fontsize="medium")
    axes.set(xlabel="milliseconds a photo", ylabel="validation end-to-end F")
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--labels", type=Path, required=True, help="training labels with character boxes")
    parser.add_argument("--dataset", default="icdar2015_val")
    parser.add_argument("--steps", type=int, default=500)
    parser.add_argument("--output", type=Path, default=Path("output/sweep"))
    args = parser.parse_args()
    trained = {
        name: train(args.output / name.replace(" ", "_"), changes, args.labels, args.steps)
        for name, changes in VARIANTS.items()
    }
    results = {name: measure(weights, args.dataset) for name, weights in trained.items()}
    plot(results, args.output / "sweep.png")
    rows = [[name, *(f"{f:.1f} in {ms:.0f} ms" for ms, f in points)] for name, points in results.items()]
    print(tabulate(rows, ["variant", *(f"{area} MP" for area in MEGAPIXELS)], tablefmt="github"))
