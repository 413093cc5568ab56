"""Check that a config can learn: train it from nothing on a few rendered pictures, then read them.

Example: python tools/overfit.py --config-file configs/icdar2015/H57.yaml
"""

import argparse
import time
from collections.abc import Sequence
from random import Random

import torch
from detectron2.config import CfgNode
from detectron2.modeling import build_model
from detectron2.utils.env import seed_all_rng

from charnet_d2 import Page
from charnet_d2.config import load_config
from charnet_d2.data.mapper import Sample, TextDatasetMapper
from charnet_d2.data.scenes import Scene, render_scene
from charnet_d2.engine.solver import build_lr_scheduler, build_optimizer
from charnet_d2.errors import exit_on_bad_input
from charnet_d2.evaluation.protocols import score_pairs
from charnet_d2.synth import Renderer, Style
from charnet_d2.text.alphabet import Alphabet

_SIZE = 128


def rendered_scenes(cfg: CfgNode, count: int = 3) -> list[Scene]:
    curved = 0.7 if cfg.MODEL.CHARNET.HEAD.DIRECTION_FIELD else 0
    renderer = Renderer(style=Style(heights=(13, 18), curved=curved, stacked=0, degraded=0))
    alphabet = Alphabet.parse(cfg.MODEL.CHARNET.ALPHABET)
    return [render_scene(renderer, _SIZE, alphabet, Random(seed)) for seed in range(count)]


def overfit(cfg: CfgNode, steps: int, scenes: Sequence[Scene], seed: int = 0) -> tuple[float, int]:
    """End-to-end F in percent of a single pass over the training pictures, and their number of words."""
    seed_all_rng(seed)
    schedule = {
        "OPTIMIZER": "AdamW",
        "MAX_ITER": steps,
        "WARMUP_ITERS": 10,
        "HOLD": 0.4,
        "RESTART_ON_RELABEL": False,
    }
    cfg.SOLVER.update(schedule)
    cfg.MODEL.BACKBONE.FREEZE_AT = 0
    cfg.MODEL.CHARNET.READING.update(MAX_ENLARGEMENT=1.0, LOOKS=0, ADAPTIVE=False)
    mapper, model = TextDatasetMapper(cfg, True), build_model(cfg)
    batch = [mapper.to_input(Sample(scene.image, scene.regions)) for scene in scenes]
    optimizer = build_optimizer(cfg, model)
    scheduler = build_lr_scheduler(cfg, optimizer)
    for _ in range(steps):
        optimizer.zero_grad()
        torch.stack(list(model(batch).values())).sum().backward()
        optimizer.step()
        scheduler.step()
    pairs = [(Page("", tuple(scene.words)), Page("", model.eval().loop(scene.image)[0])) for scene in scenes]
    scores = score_pairs("e2e", pairs)
    return 100 * scores.f, scores.truth_count


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--config-file", required=True)
    parser.add_argument("--steps", type=int, default=320)
    parser.add_argument("opts", nargs="*", metavar="KEY VALUE")
    args = parser.parse_args()
    with exit_on_bad_input():
        start = time.perf_counter()
        config = load_config(args.config_file, args.opts)
        f, count = overfit(config, args.steps, rendered_scenes(config))
    print(f"{args.config_file}: end-to-end F {f:.1f} on {count} words, in {time.perf_counter() - start:.0f} s")
    raise SystemExit(f < 95)
