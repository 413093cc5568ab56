"""Brief training runs from the embedded model."""

import json
from argparse import Namespace
from itertools import chain, islice
from pathlib import Path

from detectron2.utils.env import seed_all_rng

import train_net
from charnet_d2.config import load_config
from charnet_d2.data import targets
from charnet_d2.engine.trainer import CharNetTrainer

ROOT = Path(__file__).parents[1]
CONFIG = str(ROOT / "configs/finetune.yaml")


def as_options(settings):
    return [str(item) for key, value in settings.items() for item in (key.replace("__", "."), value)]


def options(labels, output, **changes):
    settings = {
        "SEED": 1,
        "MODEL.DEVICE": "cpu",
        "DATALOADER.NUM_WORKERS": 0,
        "DATASETS.TRAIN": [str(labels)],
        "DATASETS.TEST": [str(labels)],
        "INPUT.TEXT_CROP.SIZE": 96,
        "SYNTH.SCENE_SHARE": 0.0,
        "SYNTH.WORD_SHARE": 0.0,
        "SOLVER.IMS_PER_BATCH": 2,
        "SOLVER.BASE_LR": 1e-5,
        "SOLVER.MAX_ITER": 8,
        "SOLVER.CHECKPOINT_PERIOD": 2,
        "RELABEL.STEPS": [0],
        "OUTPUT_DIR": output,
    }
    return as_options(settings | {key.replace("__", "."): value for key, value in changes.items()})


def train_here(opts, resume=False, eval_only=False, config=CONFIG):
    arguments = Namespace(config_file=str(config), resume=resume, eval_only=eval_only, opts=opts)
    train_net.main(load_config(config, opts), arguments)


def make_trainer(opts, resume=False, config=CONFIG):
    seed_all_rng(1)
    trainer = CharNetTrainer(load_config(config, opts))
    trainer.resume_or_load(resume)
    return trainer


def metrics(folder):
    return {k: v for line in (folder / "metrics.json").read_text().splitlines() for k, v in json.loads(line).items()}


def labelled_cells(loader):
    """How many cells of the next few batches have a character's class to learn."""
    inputs = chain.from_iterable(islice(loader, 4))
    return sum((x["char_targets"][:, 2 + targets.LABEL] >= 0).sum() for x in inputs if "char_targets" in x)
