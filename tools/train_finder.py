"""Train a model's finder to imitate its backbone and word branch, which stay as they are.

Weights without a finder get one, narrowed from those layers. Weights with one go on from it.
Example: python tools/train_finder.py --minutes 120 MODEL.WEIGHTS output/lite_lines/model_final.safetensors
"""

import argparse
import time
from collections import deque
from collections.abc import Iterator, Sequence
from copy import deepcopy
from itertools import count, islice
from pathlib import Path
from random import Random
from statistics import fmean

import cv2
import torch
from detectron2.config import CfgNode
from detectron2.modeling import build_model
from torch import Tensor
from torch.utils.data import DataLoader, IterableDataset, default_collate

from charnet_d2.config import load_config
from charnet_d2.data.augmentation import fresh_rng
from charnet_d2.data.stream import training_samples
from charnet_d2.data.targets import word_targets
from charnet_d2.engine.checkpointer import load_weights
from charnet_d2.engine.narrowing import narrow
from charnet_d2.engine.solver import HeldPolynomial, build_optimizer
from charnet_d2.engine.weights import describe, read_weights, save_weights
from charnet_d2.errors import InputError, exit_on_bad_input
from charnet_d2.modeling import CharNet
from charnet_d2.modeling.losses import finder_loss
from charnet_d2.runtime.export import export_model
from charnet_d2.runtime.exported import ExportedNetwork

CONFIG = Path(__file__).resolve().parents[1] / "configs/lite_finder.yaml"
REPEATS, KEPT = 3, 4000  # A picture costs more to make than to learn from, so recent ones are used again.
SAVE_SECONDS = 240

Example = Sequence[Tensor]  # a BGR picture, its word targets and the teacher's word map


class TaughtPictures(IterableDataset):
    def __init__(self, cfg: CfgNode, teacher: Path) -> None:
        self.cfg, self.teacher = cfg, teacher

    def __iter__(self) -> Iterator[Example]:
        cv2.setNumThreads(0)
        teacher = ExportedNetwork(self.teacher, threads=1)
        for image, regions, _ in training_samples(self.cfg, fresh_rng()):
            maps = word_targets(regions, *image.shape[:2]), teacher.word_map(image[None])[0][0]
            yield torch.tensor(image), *(torch.tensor(values, dtype=torch.half) for values in maps)


def export_teacher(cfg: CfgNode, model: CharNet, path: Path, pictures: int) -> None:
    """In int8, since it runs on every new picture."""
    teacher = deepcopy(model)
    teacher.finder = teacher.lines = None
    export_model(teacher, path, (sample.image for sample in islice(training_samples(cfg, Random(0)), pictures)))


def collate(model: CharNet, examples: Sequence[Example]) -> tuple[Tensor, Tensor, Tensor]:
    images, targets, taught = (part.to(model.device).float() for part in default_collate(list(examples)))
    images = images.permute(0, 3, 1, 2)
    return model.normalised(images.flip(1) if model.input_format == "RGB" else images), targets, taught


def train_finder(cfg: CfgNode, minutes: float, first_pictures: int = 128) -> Path:
    model, folder = build_model(cfg).eval(), Path(cfg.OUTPUT_DIR)
    if not model.finder:
        raise InputError("the model has no finder: it needs MODEL.CHARNET.FINDER_WIDTHS, and no direction field")
    load_weights(model, read_weights(cfg.MODEL.WEIGHTS))
    export_teacher(cfg, model, teacher := folder / "teacher.onnx", first_pictures)
    loader = DataLoader(TaughtPictures(cfg, teacher), None, num_workers=cfg.DATALOADER.NUM_WORKERS)
    fresh = ([part.clone() for part in example] for example in loader)  # Shared memory holds a file open for each.
    recent = deque(islice(fresh, first_pictures), KEPT)
    if not model.has_finder:
        narrow(model, *collate(model, recent)[:2])
    finder, settings, rng = model.finder.train(), cfg.SOLVER, fresh_rng()
    optimizer, decay = build_optimizer(cfg, finder), HeldPolynomial(settings.HOLD, settings.POLY_POWER)
    start, saved, losses = time.monotonic(), time.monotonic(), []
    for step in count(1):
        done = (time.monotonic() - start) / (60 * minutes)
        recent.extend(islice(fresh, max(settings.IMS_PER_BATCH // REPEATS, 1)))
        images, targets, taught = collate(model, rng.choices(recent, k=settings.IMS_PER_BATCH))
        with model.autocast():
            words = finder(images)
        optimizer.zero_grad()
        (loss := finder_loss(words, targets, taught)).backward()
        for group in optimizer.param_groups:
            group["lr"] = settings.BASE_LR * min(step / settings.WARMUP_ITERS, 1) * decay(done)
        optimizer.step()
        losses.append(loss.item())
        if done >= 1 or time.monotonic() - saved > SAVE_SECONDS:
            save_weights(path := folder / "model_final.safetensors", model.state_dict(), describe(cfg))
            print(f"{done:.0%}, step {step}: loss {fmean(losses):.3f}", flush=True)
            saved, losses = time.monotonic(), []
        if done >= 1:
            break
    return path


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--config-file", default=CONFIG)
    parser.add_argument("--minutes", type=float, default=120, help="how long to train")
    parser.add_argument("opts", nargs=argparse.REMAINDER, help="KEY VALUE pairs that change the config")
    arguments = parser.parse_args()
    with exit_on_bad_input():
        print(train_finder(load_config(arguments.config_file, arguments.opts), arguments.minutes))
