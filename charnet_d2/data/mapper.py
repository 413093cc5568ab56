"""From a data set's record to the model's input."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from detectron2.config import CfgNode, configurable
from detectron2.data import transforms as T

from .. import geometry as geo
from ..text.alphabet import Alphabet
from ..text.orientation import oriented_polygon
from ..text.results import Page, Word
from .augmentation import RandomPhotometry, RandomTextCrop
from .catalog import Record, record_to_page
from .formats import read_labelled_image
from .regions import Kind, build_regions, move_regions
from .targets import character_targets, word_targets


@dataclass(frozen=True)
class Scene:
    """A whole BGR picture with its labels: words, a polygon for each, and both as a table of regions."""

    image: np.ndarray
    words: Sequence[Word]
    polygons: Sequence[np.ndarray]
    regions: np.ndarray


class TextDatasetMapper:
    """Gives "image" (uint8, 3 x H x W), and in training "word_targets" and "char_targets" (see targets.py).

    Args:
        augmentations: applied in training. They may ask for `word_rects`, the legible words' rects.
        any_case: whether either case of a letter counts as right, for transcripts with unreliable case.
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
    ) -> None:
        self.is_train = is_train
        self.alphabet = alphabet
        self.augmentations = T.AugmentationList(list(augmentations))
        self.image_format = image_format
        self.any_case = any_case

    @classmethod
    def from_config(cls, cfg: CfgNode, is_train: bool = True) -> dict[str, Any]:
        crop = cfg.INPUT.TEXT_CROP
        return {
            "is_train": is_train,
            "alphabet": Alphabet.parse(cfg.MODEL.CHARNET.ALPHABET),
            "augmentations": [
                RandomTextCrop(crop.SIZE, crop.WORD_HEIGHTS, crop.DEGREES, crop.TURNED, crop.ANYWHERE),
                RandomPhotometry(),
            ],
            "image_format": cfg.INPUT.FORMAT,
            "any_case": cfg.INPUT.ANY_CASE,
        }

    def __call__(self, record: Record) -> dict[str, Any]:
        about = {key: value for key, value in record.items() if key != "annotations"}
        if self.is_train:
            return about | self.to_input(*self.augment(self.load(record_to_page(record))))
        image = read_labelled_image(record_to_page(about))
        return about | {"image": self._to_tensor(image), "height": image.shape[0], "width": image.shape[1]}

    def load(self, page: Page) -> Scene:
        polygons = [oriented_polygon(word) for word in page]
        regions = build_regions(page.words, polygons, self.alphabet, self.any_case)
        return Scene(read_labelled_image(page), page.words, polygons, regions)

    def augment(self, scene: Scene) -> tuple[np.ndarray, np.ndarray]:
        """The augmented picture and its regions."""
        inputs = T.AugInput(scene.image)
        legible = np.isin(scene.regions["kind"], (Kind.WORD, Kind.WORD_WITHOUT_CHARACTERS))
        inputs.word_rects = geo.quads_to_rects(scene.regions["quad"][legible])
        transforms = self.augmentations(inputs)
        return inputs.image, move_regions(scene.regions, transforms.apply_coords, inputs.image.shape[1::-1])

    def to_input(self, image: np.ndarray, regions: np.ndarray, characters: bool = True) -> dict[str, Any]:
        builders = {"word_targets": word_targets} | ({"char_targets": character_targets} if characters else {})
        # Tensors leave a worker by shared memory. Arrays would fill its pipe, and hang it if the trainer is killed.
        targets = {name: torch.from_numpy(build(regions, *image.shape[:2])) for name, build in builders.items()}
        return {"image": self._to_tensor(image), **targets}

    def _to_tensor(self, image: np.ndarray) -> torch.Tensor:
        ordered = image[..., ::-1] if self.image_format == "RGB" else image
        return torch.from_numpy(np.array(ordered)).permute(2, 0, 1)
