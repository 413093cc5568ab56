"""detectron2's training loader and samplers, over our mapper and any number of weighted data sets."""

from collections.abc import Iterator, Sequence
from itertools import count
from random import Random
from typing import Any

import numpy as np
import torch
from detectron2.config import CfgNode
from detectron2.data import build_batch_data_loader, build_detection_train_loader
from detectron2.data.build import filter_images_with_only_crowd_annotations
from detectron2.data.samplers import RepeatFactorTrainingSampler
from detectron2.utils import comm
from torch.utils.data import ConcatDataset, IterableDataset

from ..errors import InputError
from .catalog import Record, load_dataset
from .line_mix import LineMix
from .mapper import Sample, TextDatasetMapper


def build_stream(cfg: CfgNode, mapper: TextDatasetMapper | None = None) -> IterableDataset:
    """Endless single model inputs from DATASETS.TRAIN, in the order of the config's sampler."""
    datasets = _training_sets(cfg)
    mapper = mapper or TextDatasetMapper(cfg, True)
    arguments = {"dataset": ConcatDataset(datasets), "mapper": mapper, "sampler": _weighted_sampler(cfg, datasets)}
    try:
        # Only the whole loader knows the samplers by name.
        return build_detection_train_loader(cfg, **arguments, aspect_ratio_grouping=False).dataset
    except (ValueError, AttributeError, KeyError, AssertionError) as error:
        sampling = f"DATALOADER.SAMPLER_TRAIN {cfg.DATALOADER.SAMPLER_TRAIN}"
        raise InputError(f"{sampling}: detectron2 cannot build its loader ({error!r})") from None


def training_samples(cfg: CfgNode, rng: Random) -> Iterator[Sample]:
    """Endless training pictures with their regions, to look at or to calibrate on."""
    mapper = TextDatasetMapper(cfg, True)
    return (mapper.sample(record, rng) for record in _random_records(cfg, rng))


def training_rows(cfg: CfgNode, rng: Random) -> Iterator[np.ndarray]:
    """Endless rows of the line network's crops, all of one length."""
    mix = LineMix.from_config(cfg)
    return (mix.row(record, rng)["row"][0, :, : cfg.INPUT.LINE_ROW].numpy() for record in _random_records(cfg, rng))


def _random_records(cfg: CfgNode, rng: Random) -> Iterator[Record]:
    datasets = _training_sets(cfg)
    weights = cfg.DATASETS.TRAIN_WEIGHTS or [len(records) for records in datasets]
    return (rng.choice(rng.choices(datasets, weights)[0]) for _ in count())


class TrainingBatches:
    """detectron2's batches of a stream. Workers start with the first, and report bad input in one line."""

    def __init__(self, stream: IterableDataset, total_batch_size: int, workers: int, grouped: bool = False) -> None:
        self._loader = build_batch_data_loader(
            stream, None, total_batch_size, aspect_ratio_grouping=grouped, num_workers=workers
        )

    def __iter__(self) -> Iterator[list[dict[str, Any]]]:
        try:
            yield from self._loader
        except InputError as error:
            # A worker's error arrives wrapped in its traceback.
            raise InputError(str(error).rpartition("InputError: ")[2].strip()) from None


def _training_sets(cfg: CfgNode) -> list[Sequence[Record]]:
    names, weights = cfg.DATASETS.TRAIN, cfg.DATASETS.TRAIN_WEIGHTS
    if cfg.SOLVER.IMS_PER_BATCH % comm.get_world_size():
        raise InputError(f"SOLVER.IMS_PER_BATCH must be a multiple of the {comm.get_world_size()} ranks")
    if weights and (len(weights) != len(names) or not all(isinstance(w, int | float) and w > 0 for w in weights)):
        raise InputError(f"DATASETS.TRAIN_WEIGHTS is {weights}, but must be a positive number for each of {names}")
    if not names:
        if not cfg.SYNTH.SCENE_SHARE and not cfg.SYNTH.WORD_SHARE:
            raise InputError("DATASETS.TRAIN is empty and SYNTH.SCENE_SHARE is 0: there is nothing to train on")
        return [[{}]]
    datasets = [load_dataset(name) for name in names]
    if cfg.DATALOADER.FILTER_EMPTY_ANNOTATIONS:
        datasets = [filter_images_with_only_crowd_annotations(records) for records in datasets]
    for name, records in zip(names, datasets, strict=True):
        if not records:
            raise InputError(f"{name}: has no legible word, so DATALOADER.FILTER_EMPTY_ANNOTATIONS leaves no picture")
    return datasets


def _weighted_sampler(cfg: CfgNode, datasets: Sequence[Sequence[Record]]) -> RepeatFactorTrainingSampler | None:
    if not cfg.DATASETS.TRAIN_WEIGHTS:
        return None
    if cfg.DATALOADER.SAMPLER_TRAIN != "TrainingSampler":
        raise InputError("DATASETS.TRAIN_WEIGHTS needs its own sampler; leave out DATALOADER.SAMPLER_TRAIN")
    sizes, weights = torch.tensor([len(records) for records in datasets]), torch.tensor(cfg.DATASETS.TRAIN_WEIGHTS)
    repeats = weights / weights.sum() * sizes.sum() / sizes
    return RepeatFactorTrainingSampler(repeats.repeat_interleave(sizes))
