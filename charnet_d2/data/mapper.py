"""From a data set's record to the model's input."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import Any, NamedTuple

import cv2
import numpy as np
import torch
from detectron2.config import CfgNode, configurable
from detectron2.data import transforms as T
from torch.utils.data import get_worker_info

from .. import geometry as geo
from ..geometry.crops import CROP_HEIGHT
from ..synth import Renderer
from ..text.alphabet import Alphabet
from .augmentation import RandomPhotometry, RandomTextCrop, fresh_rng
from .canvases import CropPool, fill_canvas
from .catalog import Record, record_to_page
from .checks import check_input_settings
from .formats import read_labelled_image
from .line_mix import LineMix
from .regions import Kind, move_regions
from .scenes import Scene, build_renderer, load_scene, render_scene
from .targets import BOX_WEIGHT, SCORE_WEIGHT, character_targets, pack_targets, word_targets

# A canvas holds many easy words, which would otherwise drown those of whole scenes in the word branch.
_CANVAS_WORD_WEIGHT = 0.6
# Steps of this size spread the kinds of picture evenly, so that every batch has the same mix.
_GOLDEN_RATIO = 0.6180339887
_RECENT_RECORDS = 256  # from which canvases take their labelled words
_RECENT_SCENES = 8  # from which a picture's further crops come, so that they fall into several batches


@dataclass(frozen=True)
class Mix:
    """What training pictures there are besides crops of labelled ones. By default, none."""

    size: int = 0  # the side of rendered scenes and canvases
    renderer: Renderer | None = None
    canvases: float = 0.0  # the share of pictures that are canvases of straightened words
    rendered_scenes: float = 0.0  # the share of the other pictures that is rendered
    rendered_words: float = 0.0  # the share of the words on canvases that is rendered
    read_scenes: float = 1.0  # the share of scenes that train the character branch, as every canvas does
    crops_per_picture: int = 1

    @classmethod
    def from_config(cls, cfg: CfgNode) -> "Mix":
        crop, synth = cfg.INPUT.TEXT_CROP, cfg.SYNTH
        return cls(
            crop.SIZE,
            build_renderer(cfg) if synth.SCENE_SHARE or synth.WORD_SHARE else None,
            cfg.INPUT.CANVAS_SHARE,
            synth.SCENE_SHARE,
            synth.WORD_SHARE,
            cfg.INPUT.READ_SCENES,
            crop.PER_PICTURE,
        )


class Sample(NamedTuple):
    """A BGR training picture with its regions."""

    image: np.ndarray
    regions: np.ndarray
    is_canvas: bool = False


class TextDatasetMapper:
    """Gives "image" (uint8, 3 x H x W), and in training "word_targets" and "char_targets" (see `pack_targets`).

    In training a record is one turn of the `Mix`: its keys are passed on, but the picture may be rendered, or come
    from recent records. An empty record gives a rendered picture.

    Args:
        augmentations: for labelled pictures. In training they may ask for `word_rects`, the legible words' rects.
        any_case: whether either case of a letter counts as right, for transcripts with unreliable case.
        lines: adds "lines", a row of crops for the line network. With `lines_alone` there is no picture.
    """

    @configurable
    def __init__(
        self,
        is_train: bool,
        *,
        alphabet: Alphabet,
        augmentations: Sequence[T.Augmentation],
        image_format: str = "BGR",
        any_case: bool = False,
        mix: Mix | None = None,
        lines: LineMix | None = None,
        lines_alone: bool = False,
    ) -> None:
        self.is_train, self.alphabet, self.mix = is_train, alphabet, mix or Mix()
        self.augmentations = T.AugmentationList(list(augmentations))
        self.image_format, self.any_case = image_format, any_case
        self.lines, self.lines_alone = lines, lines_alone
        self._labelled_words = CropPool(self._load_recent, repeats=2, decoys=0.6, blur=1.7)
        self._rendered_words = CropPool(self._render, repeats=1, decoys=0.2, blur=0.9)
        self._records: deque[Record] = deque(maxlen=_RECENT_RECORDS)
        self._scenes: deque[Scene] = deque(maxlen=_RECENT_SCENES if self.mix.crops_per_picture > 1 else 1)
        self._crops_made = 0
        self._place: float | None = None  # It is drawn on first use, so that workers start apart.

    @classmethod
    def from_config(cls, cfg: CfgNode, is_train: bool = True) -> dict[str, Any]:
        inputs, crop = cfg.INPUT, cfg.INPUT.TEXT_CROP
        arguments = {
            "is_train": is_train,
            "alphabet": Alphabet.parse(cfg.MODEL.CHARNET.ALPHABET),
            "image_format": inputs.FORMAT,
            "any_case": inputs.ANY_CASE,
        }
        if not is_train:
            resize = T.ResizeShortestEdge(inputs.MIN_SIZE_TEST, inputs.MAX_SIZE_TEST, "choice")
            return arguments | {"augmentations": [resize]}
        check_input_settings(cfg)
        if cfg.MODEL.CHARNET.LINES.DILATIONS:
            arguments |= {"lines": LineMix.from_config(cfg), "lines_alone": cfg.MODEL.CHARNET.LINES.ALONE}
        cropping = RandomTextCrop(crop.SIZE, crop.WORD_HEIGHTS, crop.DEGREES, crop.TURNED, crop.ANYWHERE)
        return arguments | {"augmentations": [cropping, RandomPhotometry()], "mix": Mix.from_config(cfg)}

    def __call__(self, record: Record) -> dict[str, Any]:
        about = {key: value for key, value in record.items() if key != "annotations"}
        if not self.is_train:
            inputs = T.AugInput(read_labelled_image(record_to_page(about)))
            height, width = inputs.image.shape[:2]
            self.augmentations(inputs)
            return about | {"image": self._to_tensor(inputs.image), "height": height, "width": width}
        if get_worker_info():
            cv2.setNumThreads(0)
        rng = fresh_rng()
        if self.lines:
            about["lines"] = self.lines.row(record, rng)
            if self.lines_alone:
                return about | {"height": CROP_HEIGHT, "width": about["lines"]["row"].shape[2]}
        sample = self.sample(record, rng)
        return about | self.to_input(sample, sample.is_canvas or rng.random() < self.mix.read_scenes)

    def sample(self, record: Record, rng: Random) -> Sample:
        """The next training picture of the mix."""
        mix = self.mix
        if record:
            self._records.append(record)
        self._place = rng.random() if self._place is None else (self._place + _GOLDEN_RATIO) % 1
        if self._place < mix.canvases:
            rendered = mix.rendered_words if record else 1
            pools = self._labelled_words, self._rendered_words
            return Sample(*fill_canvas(mix.size, lambda: pools[rng.random() < rendered], rng), is_canvas=True)
        if not record or self._place < mix.canvases + (1 - mix.canvases) * mix.rendered_scenes:
            scene = self._render(rng)
            if mix.canvases:
                self._rendered_words.add(scene, rng)
            return Sample(scene.image, scene.regions)
        return self._augment(self._scene_to_crop(record, rng))

    def to_input(self, sample: Sample, characters: bool = True) -> dict[str, Any]:
        height, width = sample.image.shape[:2]
        targets = {"word_targets": word_targets(sample.regions, height, width)}
        if sample.is_canvas:
            targets["word_targets"][..., [SCORE_WEIGHT, BOX_WEIGHT]] *= _CANVAS_WORD_WEIGHT
        if characters:
            targets["char_targets"] = character_targets(sample.regions, height, width)
        # Tensors leave a worker by shared memory. Arrays would fill its pipe, and hang it if the trainer is killed.
        # Each block of that memory costs a handshake, so the targets share one.
        packed = [pack_targets(target) for target in targets.values()]
        tensors = dict(zip(targets, torch.cat(packed).split(list(map(len, packed))), strict=True))
        return {"image": self._to_tensor(sample.image), "height": height, "width": width, **tensors}

    def _scene_to_crop(self, record: Record, rng: Random) -> Scene:
        is_due = self._crops_made % self.mix.crops_per_picture == 0
        self._crops_made += 1
        if not is_due:
            return rng.choice(self._scenes)
        self._scenes.append(scene := self._load(record))
        if self.mix.canvases:
            self._labelled_words.add(scene, rng)
        return scene

    def _augment(self, scene: Scene) -> Sample:
        inputs = T.AugInput(scene.image)
        legible = np.isin(scene.regions["kind"], (Kind.WORD, Kind.WORD_WITHOUT_CHARACTERS))
        inputs.word_rects = geo.quads_to_rects(scene.regions["quad"][legible])
        transforms = self.augmentations(inputs)
        return Sample(inputs.image, move_regions(scene.regions, transforms.apply_coords, inputs.image.shape[1::-1]))

    def _load(self, record: Record) -> Scene:
        return load_scene(record_to_page(record), self.alphabet, self.any_case)

    def _load_recent(self, rng: Random) -> Scene:
        return self._load(rng.choice(self._records))

    def _render(self, rng: Random) -> Scene:
        assert self.mix.renderer, "this mix has no renderer"
        return render_scene(self.mix.renderer, self.mix.size, self.alphabet, rng)

    def _to_tensor(self, image: np.ndarray) -> torch.Tensor:
        ordered = cv2.cvtColor(image, cv2.COLOR_BGR2RGB) if self.image_format == "RGB" else image.copy()
        return torch.from_numpy(ordered).permute(2, 0, 1)
