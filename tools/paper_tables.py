"""Train the arms of the paper's Table 2 or 3 with the compact model, and print them beside the paper's figures.

The same command goes on from where it was stopped. The tables share the runs that they have in common.

Example: python tools/paper_tables.py --table 2 --seeds 2 OUTPUT_DIR output/tables
"""

import argparse
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import mean

from detectron2.config import CfgNode
from detectron2.utils.env import seed_all_rng
from detectron2.utils.logger import setup_logger
from tabulate import tabulate

from charnet_d2.config import load_config
from charnet_d2.data.catalog import load_dataset
from charnet_d2.data.checks import flatten, require
from charnet_d2.engine.relabel import relabel_records
from charnet_d2.engine.trainer import CharNetTrainer
from charnet_d2.engine.weights import CONFIG_FILE
from charnet_d2.errors import InputError, exit_on_bad_input
from charnet_d2.files import write_atomically

Scores = dict[str, float]

CONFIG = Path(__file__).parents[1] / "configs/paper_tables.yaml"
COLUMNS = {"accepted": "Words accepted", "det": "Detection F", "e2e": "End-to-end F"}
# The paper's three steps last 100, 400 and 800 epochs.
_THREE_LABELLINGS = (0, 1 / 13, 5 / 13)
# These may change between two sittings of one run.
_FREE_KEYS = ("OUTPUT_DIR", "MODEL.DEVICE", "DATALOADER.NUM_WORKERS", "SOLVER.CHECKPOINT_PERIOD")


@dataclass(frozen=True)
class Arm:
    """With no `start` it learns from rendered text alone, once for all seeds. `labellings` are shares of the run."""

    name: str
    start: "Arm | None" = None
    labellings: Sequence[float] = ()
    count_rule: bool = True
    characters: bool = True
    paper: Scores = field(default_factory=dict)


_RENDERED = Arm("rendered text alone", paper={"accepted": 64.95, "e2e": 39.3})
_RENDERED_DETECTOR = Arm("detector on rendered text", characters=False)
TABLES = {
    2: [
        _RENDERED,
        Arm("real words for the word branch only", _RENDERED),
        Arm("one labelling", _RENDERED, [0], paper={"accepted": 88.94, "e2e": 62.9}),
        Arm("three labellings", _RENDERED, _THREE_LABELLINGS, paper={"accepted": 92.65, "e2e": 66.1}),
        Arm("three labellings without the count rule", _RENDERED, _THREE_LABELLINGS, count_rule=False),
    ],
    3: [
        Arm("no character branch", _RENDERED_DETECTOR, characters=False, paper={"det": 85.57}),
        Arm("three labellings", _RENDERED, _THREE_LABELLINGS, paper={"det": 89.70}),
    ],
}
_PAPERS_SETTING = {2: "on Total-Text", 3: "of ResNet-50 on the ICDAR 2015 test photos"}


def arm_config(base: CfgNode, arm: Arm, seed: int) -> CfgNode:
    cfg = base.clone()
    cfg.SEED = seed if arm.start else 0
    cfg.OUTPUT_DIR = str(Path(base.OUTPUT_DIR, f"{arm.name} {cfg.SEED}".replace(" ", "_")))
    cfg.MODEL.CHARNET.HEAD.CHARACTERS = arm.characters
    cfg.TEST.PROTOCOLS = ["det", "e2e"] if arm.characters else ["det"]
    cfg.RELABEL.STEPS = [round(share * cfg.SOLVER.MAX_ITER) for share in arm.labellings]
    cfg.RELABEL.COUNT_RULE = arm.count_rule
    if arm.start:
        cfg.MODEL.WEIGHTS = str(Path(arm_config(base, arm.start, seed).OUTPUT_DIR, "model_final.safetensors"))
    else:
        cfg.DATASETS.TRAIN, cfg.DATASETS.TRAIN_WEIGHTS = (), []
    return cfg


def run_arm(base: CfgNode, arm: Arm, seed: int) -> Scores:
    """Train what is left of an arm and of its start, and give the figures of its last weights in percent."""
    if arm.start:
        run_arm(base, arm.start, seed)
    cfg = arm_config(base, arm, seed)
    _claim_folder(cfg)
    stored = Path(cfg.OUTPUT_DIR, "scores.json")
    if not stored.exists():
        seed_all_rng(cfg.SEED)
        trainer = CharNetTrainer(cfg)
        trainer.resume_or_load(resume=True)
        seed_all_rng(cfg.SEED * 10**7 + trainer.start_iter)  # A resumed run must not see the same crops again.
        trainer.train()
        scores = {name: trainer.storage.latest()[f"{name}/f"][0] for name in cfg.TEST.PROTOCOLS}
        if arm.characters:
            records = (record for name in base.DATASETS.TRAIN for record in load_dataset(name))
            scores["accepted"] = 100 * relabel_records(trainer.average, records, cfg.RELABEL.STRAIGHTEN)[1].share
        with write_atomically(stored) as output:
            json.dump(scores, output)
    return json.loads(stored.read_text())


def run_table(base: CfgNode, number: int, seeds: int) -> str:
    require(base, "one data set", lambda names: len(names) == 1, "DATASETS.TEST")
    for name in base.DATASETS.TRAIN:  # Fail now, not after training on rendered text.
        load_dataset(name)
    arms = TABLES[number]
    columns = list(COLUMNS) if number == 2 else ["det"]
    rows = []
    for arm in arms:
        runs = [run_arm(base, arm, seed) for seed in range(1, 1 + (seeds if arm.start else 1))]
        cells = [cell for key in columns for cell in (_spread([run[key] for run in runs]), arm.paper.get(key, ""))]
        rows.append([arm.name, *cells])
    headers = ["Arm", *(header for key in columns for header in (COLUMNS[key], "Paper"))]
    return (
        f"Table {number}: {base.SOLVER.MAX_ITER} steps an arm, scored on {base.DATASETS.TEST[0]}. In percent: the mean"
        f" and, over several seeds, the range. The paper's figures are those {_PAPERS_SETTING[number]}.\n\n"
        + tabulate(rows, headers, "github", disable_numparse=True)
    )


def _claim_folder(cfg: CfgNode) -> None:
    """Arms with different settings must never meet in one table."""
    path = Path(cfg.OUTPUT_DIR, CONFIG_FILE)
    if path.exists():
        saved = flatten(load_config(path))
        for key, value in flatten(cfg).items():
            if key not in _FREE_KEYS and json.dumps(saved[key]) != json.dumps(value):
                raise InputError(f"{path}: has {key} {saved[key]}, not {value}; give that, or another OUTPUT_DIR")
    with write_atomically(path) as output:
        output.write(cfg.dump())


def _spread(values: Sequence[float]) -> str:
    return f"{mean(values):.1f}" + (f" ({min(values):.1f} to {max(values):.1f})" if len(values) > 1 else "")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--table", type=int, choices=TABLES, required=True)
    parser.add_argument("--seeds", type=int, choices=range(1, 10), default=2, help="runs of each arm (default: 2)")
    parser.add_argument("--config-file", default=CONFIG)
    parser.add_argument("opts", nargs="*", metavar="KEY VALUE")
    args = parser.parse_args()
    with exit_on_bad_input():
        config = load_config(args.config_file, args.opts)
        for logger in ("detectron2", "charnet_d2"):
            setup_logger(config.OUTPUT_DIR, name=logger)
        print(run_table(config, args.table, args.seeds))
