"""The endless stream of training batches: crops of labelled pictures, rendered scenes and word canvases."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from random import Random
from typing import Any

import cv2
from detectron2.config import CfgNode
from detectron2.data.build import trivial_batch_collator, worker_init_reset_seed
from detectron2.utils import comm
from torch.utils.data import ConcatDataset, DataLoader, IterableDataset, get_worker_info

from ..errors import InputError
from ..geometry.crops import CROP_HEIGHT
from ..synth import Renderer, Style
from ..text.alphabet import Alphabet
from ..text.results import Word
from .augmentation import fresh_rng
from .canvases import CropPool, LabelledCrop, fill_canvas
from .catalog import Record, load_dataset, record_to_page
from .mapper import Scene, TextDatasetMapper
from .regions import build_regions
from .targets import BOX_WEIGHT, SCORE_WEIGHT

# A canvas holds many easy words, which would otherwise drown those of whole scenes in the word branch.
_CANVAS_WORD_WEIGHT = 0.6
_GOLDEN_RATIO = 0.6180339887


class TrainingStream(IterableDataset):
    """Yields model inputs, with the three kinds evenly interleaved so that every batch has the same mix.

    Args:
        renderer: None to use `records` alone.
        rendered: the share of scenes, and `rendered_words` that of straightened words, from the renderer.
        canvases: the share of inputs that are canvases of straightened words.
        read_scenes: the share of scenes that train the character branch, as every canvas does.
    """

    def __init__(
        self,
        records: Sequence[Record],
        mapper: TextDatasetMapper,
        renderer: Renderer | None,
        size: int,
        rendered: float,
        rendered_words: float,
        canvases: float,
        read_scenes: float = 1.0,
    ) -> None:
        self.records, self.mapper, self.renderer, self.size = records, mapper, renderer, size
        self.rendered, self.rendered_words = (rendered, rendered_words) if len(records) else (1.0, 1.0)
        self.canvases, self.read_scenes = canvases, read_scenes
        # Words that replace those of a record, by its index. Workers see them from their next start.
        self.relabelled: Mapping[int, tuple[Word, ...]] = {}

    def __iter__(self) -> Iterator[dict[str, Any]]:
        if get_worker_info():
            cv2.setNumThreads(0)
        rng = fresh_rng()
        for (image, regions), is_canvas in self.crops(rng):
            inputs = self.mapper.to_input(image, regions, is_canvas or rng.random() < self.read_scenes)
            if is_canvas:
                inputs["word_targets"][..., [SCORE_WEIGHT, BOX_WEIGHT]] *= _CANVAS_WORD_WEIGHT
            yield inputs

    def crops(self, rng: Random) -> Iterator[tuple[LabelledCrop, bool]]:
        """Pictures with their regions, and whether each is a canvas."""
        labelled = CropPool(lambda: self._load(rng), repeats=2, decoys=0.6, blur=1.7, rng=rng)
        rendered = CropPool(lambda: self._render(rng), repeats=1, decoys=0.2, blur=0.9, rng=rng)
        photo_crops = self._photo_crops(labelled, rng)
        for step in count(rng.randrange(1000)):
            place = step * _GOLDEN_RATIO % 1
            if place < self.canvases:
                yield (
                    fill_canvas(self.size, lambda: rendered if rng.random() < self.rendered_words else labelled),
                    True,
                )
                continue
            if place < self.canvases + (1 - self.canvases) * self.rendered:
                scene = self._render(rng)
                if self.canvases:
                    rendered.add(scene)
                yield (scene.image, scene.regions), False
            else:
                yield next(photo_crops), False

    def _photo_crops(self, pool: CropPool, rng: Random) -> Iterator[LabelledCrop]:
        while True:
            scene = self._load(rng)
            if self.canvases:
                pool.add(scene)
            # Decoding a photo costs more than cropping it, so one that dwarfs a crop gives two.
            for _ in range(1 + (scene.image[..., 0].size > 8 * self.size**2)):
                yield self.mapper.augment(scene)

    def _load(self, rng: Random) -> Scene:
        index = rng.randrange(len(self.records))
        page = record_to_page(self.records[index])
        return self.mapper.load(replace(page, words=self.relabelled.get(index, page.words)))

    def _render(self, rng: Random) -> Scene:
        assert self.renderer
        image, words = self.renderer.render(self.size, self.size, rng)
        polygons = [word.polygon for word in words]
        return Scene(image, words, polygons, build_regions(words, polygons, self.mapper.alphabet, any_case=False))


def build_stream(cfg: CfgNode, mapper: TextDatasetMapper | None = None) -> TrainingStream:
    datasets = [load_dataset(name) for name in cfg.DATASETS.TRAIN]
    size, synth = cfg.INPUT.TEXT_CROP.SIZE, cfg.SYNTH
    if size % CROP_HEIGHT:
        raise InputError(f"INPUT.TEXT_CROP.SIZE is {size}, which is not a multiple of {CROP_HEIGHT}")
    renders = synth.SCENE_SHARE or synth.WORD_SHARE
    if not datasets and not renders:
        raise InputError("DATASETS.TRAIN is empty and SYNTH.SCENE_SHARE is 0: there is nothing to train on")
    model = cfg.MODEL.CHARNET
    if model.HEAD.CONTEXT_DILATIONS and model.READING.LOOKS and cfg.INPUT.READ_SCENES >= 1:
        raise InputError("INPUT.READ_SCENES must be below 1: only the other scenes train a pass without line context")
    return TrainingStream(
        ConcatDataset(datasets) if datasets else [],
        mapper or TextDatasetMapper(cfg, True),
        build_renderer(cfg) if renders else None,
        size,
        synth.SCENE_SHARE,
        synth.WORD_SHARE,
        cfg.INPUT.CANVAS_SHARE,
        cfg.INPUT.READ_SCENES,
    )


def build_renderer(cfg: CfgNode) -> Renderer:
    synth = cfg.SYNTH
    fonts, backgrounds, words = (
        [os.path.expandvars(Path(path).expanduser()) for path in paths]
        for paths in (synth.FONTS, synth.BACKGROUNDS, synth.WORDS)
    )
    style = Style(tuple(synth.HEIGHTS), synth.TURNED, synth.CURVED, synth.STACKED, synth.DEGRADED)
    return Renderer(Alphabet.parse(cfg.MODEL.CHARNET.ALPHABET), fonts, backgrounds, words, synth.EXCLUDE, style)


class TrainingBatches:
    """One endless iterator for the trainer, whose workers can be restarted on new labels.

    detectron2's trainers do not allow swapping their loader, and workers hold copies of the data set.
    """

    def __init__(self, stream: TrainingStream, total_batch_size: int, workers: int) -> None:
        batch_size, remainder = divmod(total_batch_size, comm.get_world_size())
        if remainder or not batch_size:
            raise InputError(f"SOLVER.IMS_PER_BATCH must be a multiple of the {comm.get_world_size()} ranks")
        self.stream = stream
        self._loader = DataLoader(
            stream,
            batch_size,
            num_workers=workers,
            collate_fn=trivial_batch_collator,
            worker_init_fn=worker_init_reset_seed,
            prefetch_factor=4 if workers else None,
        )
        self._batches: Iterator[list[dict[str, Any]]] | None = None

    def __iter__(self) -> "TrainingBatches":
        return self

    def __next__(self) -> list[dict[str, Any]]:
        if self._batches is None:
            self._batches = iter(self._loader)
        try:
            return next(self._batches)
        except InputError as error:
            # A worker's error arrives wrapped in its traceback.
            raise InputError(str(error).rpartition("InputError: ")[2].strip()) from None

    def relabel(self, relabelled: Mapping[int, tuple[Word, ...]]) -> None:
        """Every later batch uses these labels: what was prefetched is dropped."""
        self.stream.relabelled = relabelled
        self.stop_workers()

    def stop_workers(self) -> None:
        self._batches = None
