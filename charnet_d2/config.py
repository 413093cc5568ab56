"""CharNet's config keys, and the configs that ship with it."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import torch
import yaml
from detectron2.config import CfgNode, get_cfg
from detectron2.utils.file_io import PathManager
from iopath.common.file_io import g_pathmgr

from . import modeling  # noqa: F401  (registers the model's parts)
from .data.catalog import register_builtin_datasets
from .engine.migration import CONFIG_VERSION, merge_config_file
from .engine.weights import WeightsHandler
from .errors import InputError
from .reading.settings import ReadingSettings
from .synth import Style

_TYPES_HINT = """; in a shell, write a list as "['a']", digits that are text as "'123'", and a float as 1.0"""

register_builtin_datasets()
PathManager.register_handler(WeightsHandler())
# iopath's usage logging fails with a traceback on the first file that it opens.
for _manager in (PathManager, g_pathmgr):
    _manager.set_logging(False)


def add_charnet_config(cfg: CfgNode) -> None:
    """Add CharNet's keys to a detectron2 config. The defaults are those of the paper's models."""
    # Tells a saved config from those of earlier releases, which `load_config` migrates.
    cfg.CHARNET_VERSION = CONFIG_VERSION
    _add_model(cfg)
    _add_data(cfg)
    _add_training(cfg)


def get_config(name: str) -> CfgNode:
    """A bundled config, named by its path under configs/ less ".yaml", set for this machine's device.

    "lite" is the embedded model, with its weights.
    """
    package = Path(__file__).parent
    # A wheel has the configs inside the package, and a checkout beside it.
    folder = package / "configs" if (package / "configs").is_dir() else package.with_name("configs")
    if not (folder / f"{name}.yaml").is_file():
        names = sorted(path.relative_to(folder).with_suffix("").as_posix() for path in folder.rglob("*.yaml"))
        raise InputError(f"no config named {name!r}; there are {', '.join(names)}")
    return load_config(folder / f"{name}.yaml")


def default_config() -> CfgNode:
    cfg = get_cfg()
    add_charnet_config(cfg)
    cfg.MODEL.DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
    return cfg


def load_config(path: str | Path, overrides: Sequence[str] = ()) -> CfgNode:
    """A config file, then KEY VALUE pairs, over the defaults."""
    if not Path(path).is_file():
        raise InputError(f"{path}: no such config file")
    cfg = default_config()
    try:
        merge_config_file(cfg, path)
        cfg.merge_from_list(list(overrides))
    except (AssertionError, KeyError, ValueError, yaml.YAMLError) as error:
        cause = " ".join(str(error).split())
        hint = _TYPES_HINT if cause.startswith("Type mismatch") else ""
        raise InputError(f"{path} with its overrides: {cause}{hint}") from None
    return cfg


def _add_model(cfg: CfgNode) -> None:
    model = cfg.MODEL.CHARNET = CfgNode()
    # The characters to read, or a UTF-8 file of them. Empty means printable ASCII, in both cases.
    model.ALPHABET = ""
    # Normalisation in the neck, the head and the hourglasses.
    model.NORM = "BN"
    # Blocks in each stage of `build_compact_backbone`.
    model.COMPACT_BLOCKS = [1, 2, 2]

    model.HOURGLASS = CfgNode()
    # Channels from the top level to the bottom, residual blocks in each stage, and hourglasses in a row.
    model.HOURGLASS.WIDTHS = [256, 256, 256, 512]
    model.HOURGLASS.BLOCKS = 2
    model.HOURGLASS.STACKS = 2

    model.NECK = CfgNode()
    # Channels at stride 4, 8, 16, ...; the last serves all coarser maps.
    model.NECK.WIDTHS = [128]
    # One residual dilated convolution each, on the coarsest map.
    model.NECK.DILATIONS = []

    model.HEAD = CfgNode()
    model.HEAD.NAME = "CharNetHead"
    # Channels and number of 3x3 convolutions of the segmentation and box branches, then of recognition.
    model.HEAD.BOX_WIDTH = 128
    model.HEAD.BOX_DEPTH = 2
    model.HEAD.READER_WIDTH = 128
    model.HEAD.READER_DEPTH = 3
    # A residual block for each dilation, along level lines, wherever characters are read. Empty is off.
    model.HEAD.CONTEXT_DILATIONS = []
    model.HEAD.CONTEXT_WIDTH = 256
    # False gives a detector of words alone.
    model.HEAD.CHARACTERS = True
    # Adds TextField's branch, which parts touching words.
    model.HEAD.DIRECTION_FIELD = False
    # Hard example mining keeps this many negative cells for each positive one.
    model.HEAD.NEGATIVE_RATIO = 3.0

    # A narrow network makes the first pass where a second look follows: its channels at stride 4, 8 and 16.
    # tools/train_finder.py starts it. Without it, or with a direction field, the backbone and the head make that pass.
    model.FINDER_WIDTHS = []

    lines = model.LINES = CfgNode()
    # A line network reads the straightened crops: a residual block along the line for each dilation. Empty is off.
    lines.DILATIONS = []
    # Channels along the line, and residual blocks in the two stages before it.
    lines.WIDTH = 256
    lines.BLOCKS = [1, 1]
    # As ALPHABET. Empty means that one, or Europe's alphabets where that is printable ASCII.
    lines.ALPHABET = ""
    # How many of its stem and two stages are not trained.
    lines.FREEZE_AT = 0
    # Train nothing but the line network.
    lines.ALONE = False

    # True gives `pred_boxes` as plain Boxes, for the stock parts that take no rotated ones.
    model.UPRIGHT_BOXES = False
    # `ReadingSettings` explains these.
    reading = asdict(ReadingSettings()).items()
    model.READING = CfgNode({name.upper(): list(v) if isinstance(v, tuple) else v for name, v in reading})


def _add_data(cfg: CfgNode) -> None:
    # For each of DATASETS.TRAIN, its part of the labelled pictures drawn. Empty draws all pictures equally often.
    cfg.DATASETS.TRAIN_WEIGHTS = []
    cfg.INPUT.RANDOM_FLIP = "none"
    crop = cfg.INPUT.TEXT_CROP = CfgNode()
    # The side of a training picture; a multiple of 32.
    crop.SIZE = 640
    # A crop is scaled to bring one of its words into this range of heights.
    crop.WORD_HEIGHTS = [16.0, 96.0]
    # The usual greatest rotation, and the share of crops at any angle.
    crop.DEGREES = 10.0
    crop.TURNED = 0.0
    # The share of crops that are not aimed at a word.
    crop.ANYWHERE = 0.2
    # Crops from each picture that is loaded. Loading costs more than cropping.
    crop.PER_PICTURE = 1
    # The share of training pictures that are canvases of straightened words. The second look needs some.
    cfg.INPUT.CANVAS_SHARE = 0.0
    # The share of the other pictures that train the character branch too. Fewer make a step faster.
    # With a line context and a second look it must be below 1: only the rest teach the first pass.
    cfg.INPUT.READ_SCENES = 1.0
    # With each training picture, the line network gets a row of crops that is about this many pixels long.
    cfg.INPUT.LINE_ROW = 512
    # Accept either case of a letter in DATASETS.TRAIN. Case is then learned from rendered text alone.
    cfg.INPUT.ANY_CASE = False

    synth = cfg.SYNTH = CfgNode()
    # The shares of scenes, and of words on canvases, that are rendered live. Both count as 1 without data.
    synth.SCENE_SHARE = 0.0
    synth.WORD_SHARE = 0.0
    # The share of the line network's crops that is rendered, and how often on average each rendered line is cut.
    synth.LINE_SHARE = 0.5
    synth.LINE_REPEATS = 1.0
    # For those lines alone: folders of word lists named for their languages, as in fr.tsv, of seven-segment fonts,
    # and of fonts of the scripts that are to be reported as unread.
    synth.LANGUAGES, synth.DISPLAY_FONTS, synth.FOREIGN_FONTS = [], [], []
    # Folders of fonts and photos, and word lists; $VARIABLES are expanded. Each has a built-in default.
    synth.FONTS = []
    synth.BACKGROUNDS = []
    synth.WORDS = []
    # File name patterns of fonts and photos to leave out.
    synth.EXCLUDE = []
    # See `synth.Style`.
    style = Style()
    synth.HEIGHTS = list(style.heights)
    synth.TURNED, synth.CURVED, synth.STACKED = style.turned, style.curved, style.stacked
    synth.DEGRADED = style.degraded


def _add_training(cfg: CfgNode) -> None:
    # "SGD" (detectron2's), "AdamW", or "Muon" (AdamW for all but the hidden convolutions).
    cfg.SOLVER.OPTIMIZER = "AdamW"
    # Under WarmupMultiStepLR with no STEPS, the rate holds for this share of the run, then decays polynomially to zero.
    cfg.SOLVER.HOLD = 0.0
    cfg.SOLVER.POLY_POWER = 0.9
    # Start that schedule afresh at each of RELABEL.STEPS, as the paper's steps do.
    cfg.SOLVER.RESTART_ON_RELABEL = False
    # Average the weights over about this many steps, for evaluation, relabelling and export. 0 is off.
    cfg.SOLVER.AVERAGE_STEPS = 0
    # Let a new run write into an OUTPUT_DIR that holds an earlier one.
    cfg.OVERWRITE = False
    # How many periodic checkpoints stay on disk. 0 keeps all.
    cfg.SOLVER.KEEP_CHECKPOINTS = 3
    # Protocols of `charnet eval`, and "coco". The F of the last picks the best weights.
    cfg.TEST.PROTOCOLS = ["det", "e2e"]
    # A word list, or a zip or folder with voc_<picture>.txt for each picture. $VARIABLES are expanded.
    cfg.TEST.LEXICON = ""
    # How many of the pictures with most mistakes to draw.
    cfg.TEST.WORST_PICTURES = 0

    cfg.RELABEL = CfgNode()
    # Before each of these iterations, find character boxes for the words of DATASETS.TRAIN that have none.
    cfg.RELABEL.STEPS = []
    # Read straightened crops of the labelled words; False reads whole pictures, as the paper does.
    cfg.RELABEL.STRAIGHTEN = True
    # False is an ablation: a word with another number of boxes than characters is accepted too, as it was read.
    cfg.RELABEL.COUNT_RULE = True
