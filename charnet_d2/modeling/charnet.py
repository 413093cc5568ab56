"""The CharNet meta-architecture."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import cv2
import numpy as np
import torch
from detectron2.config import CfgNode, configurable
from detectron2.modeling import META_ARCH_REGISTRY, Backbone, build_backbone
from detectron2.structures import ImageList, Instances
from torch import Tensor, nn

from ..data.instances import words_to_instances
from ..data.targets import stack_targets
from ..decoding.lexicon import Lexicon, lexicons_by_file
from ..decoding.maps import Maps, select_cells
from ..errors import InputError
from ..geometry import STRIDE
from ..reading.reader import Reader
from ..reading.settings import ReadingSettings
from ..text.alphabet import Alphabet
from ..text.results import Word
from .backbones.neck import add_neck
from .head import CHARNET_HEAD_REGISTRY
from .precision import mixed_precision


@META_ARCH_REGISTRY.register()
class CharNet(nn.Module):
    """Finds and reads text.

    An input is a dict with "image", a (3, H, W) tensor of 0 to 255 in `input_format`. In training it also has
    the mapper's targets, and the result is a dict of losses. In inference "height" and "width" may give the
    size to report coordinates in, and the result has a dict of Instances for each picture:

        "instances"   the words that were read
        "characters"  their characters, with `word_index`
        "detections"  the word branch's boxes, before any filter on their text

    Each has `pred_boxes` (RotatedBoxes), `scores`, `pred_classes`, `pred_texts` and `pred_polygons`.
    """

    @configurable
    def __init__(
        self,
        *,
        backbone: Backbone,
        head: nn.Module,
        alphabet: Alphabet,
        reading: ReadingSettings,
        pixel_mean: Sequence[float],
        pixel_std: Sequence[float],
        input_format: str,
        lexicons: Callable[[str], Lexicon] | None = None,
    ) -> None:
        super().__init__()
        if input_format not in ("BGR", "RGB"):
            raise InputError(f"INPUT.FORMAT is {input_format!r}, but must be BGR or RGB")
        self.backbone, self.head, self.lexicons = backbone, head, lexicons
        self.alphabet, self.reading, self.input_format = alphabet, reading, input_format
        self.register_buffer("pixel_mean", torch.tensor(pixel_mean).view(-1, 1, 1), persistent=False)
        self.register_buffer("pixel_std", torch.tensor(pixel_std).view(-1, 1, 1), persistent=False)
        self.to(memory_format=torch.channels_last)

    @classmethod
    def from_config(cls, cfg: CfgNode) -> dict[str, Any]:
        backbone = build_backbone(cfg)
        if [shape.stride for shape in backbone.output_shape().values()] != [STRIDE]:
            backbone = add_neck(cfg, backbone)
        (shape,) = backbone.output_shape().values()
        settings = cfg.MODEL.CHARNET
        return {
            "backbone": backbone,
            "head": CHARNET_HEAD_REGISTRY.get(settings.HEAD.NAME)(cfg, shape),
            "alphabet": Alphabet.parse(settings.ALPHABET),
            "reading": ReadingSettings(**{key.lower(): value for key, value in settings.READING.items()}),
            "pixel_mean": cfg.MODEL.PIXEL_MEAN,
            "pixel_std": cfg.MODEL.PIXEL_STD,
            "input_format": cfg.INPUT.FORMAT,
            "lexicons": lexicons_by_file(cfg.TEST.LEXICON) if cfg.TEST.LEXICON else None,
        }

    @property
    def device(self) -> torch.device:
        return self.pixel_mean.device

    @property
    def size_multiple(self) -> int:
        return max(self.backbone.size_divisibility, STRIDE)

    @property
    def reader(self) -> Reader:
        return Reader(self, self.reading)

    def forward(self, batched_inputs: Sequence[dict[str, Any]]) -> Any:
        if self.training:
            return self._losses(batched_inputs)
        return [self._infer(inputs) for inputs in batched_inputs]

    def features(self, images: Tensor) -> Tensor:
        """What the head takes, for a batch in `input_format` whose sides are multiples of `size_multiple`."""
        normalised = (images.contiguous(memory_format=torch.channels_last) - self.pixel_mean) / self.pixel_std
        (features,) = self.backbone(normalised).values()
        return features

    @torch.no_grad()
    def maps(self, image: np.ndarray, characters: bool) -> Maps:
        """This makes the model a `reading.network.Network`."""
        batch = torch.from_numpy(self._swap_channels(image)).to(self.device)[None].permute(0, 3, 1, 2)
        dense = self.head(self.features(batch), None if characters else 0)
        outputs = {name: output[0].float() for name, output in dense.items()}
        return select_cells(outputs, lambda tensor: tensor.cpu().numpy())

    def _swap_channels(self, image: np.ndarray) -> np.ndarray:
        """From BGR to `input_format`, or back."""
        return cv2.cvtColor(image, cv2.COLOR_BGR2RGB) if self.input_format == "RGB" else image

    def _losses(self, batched_inputs: Sequence[dict[str, Any]]) -> dict[str, Tensor]:
        # Pictures without character targets go last, and skip that branch.
        ordered = sorted(batched_inputs, key=lambda inputs: "char_targets" not in inputs)
        words = [inputs["word_targets"].numpy() for inputs in ordered]
        chars = [inputs["char_targets"].numpy() for inputs in ordered if "char_targets" in inputs]
        chars = chars or [words[0][:0]]  # All is ignored in it, but every weight gets a gradient, as ranks need.
        images = [inputs["image"].to(self.device) for inputs in ordered]
        batch = ImageList.from_tensors(images, self.size_multiple, pad_value=128).tensor
        with mixed_precision(self.device):
            outputs = self.head(self.features(batch), len(chars))
        shape = outputs["words"].shape[1:3]
        targets = (torch.from_numpy(stack_targets(maps, shape)).to(self.device) for maps in (words, chars))
        return self.head.losses(outputs, *targets)

    def _infer(self, inputs: dict[str, Any]) -> dict[str, Instances]:
        pixels = inputs["image"].permute(1, 2, 0).to("cpu", torch.uint8).contiguous().numpy()
        lexicon = self.lexicons(inputs.get("file_name", "")) if self.lexicons else None
        words, detections = self.reader(self._swap_channels(pixels), lexicon)
        size = inputs.get("height", pixels.shape[0]), inputs.get("width", pixels.shape[1])
        if size != pixels.shape[:2]:
            factor = np.divide(size, pixels.shape[:2])[::-1].astype(np.float32)
            words, detections = (tuple(_scale(word, factor) for word in found) for found in (words, detections))
        instances, characters = words_to_instances(words, size, self.alphabet)
        outputs = {"instances": instances, "characters": characters}
        outputs["detections"] = words_to_instances(detections, size, self.alphabet)[0]
        return {name: output.to(self.device) for name, output in outputs.items()}


def _scale(word: Word, factor: np.ndarray) -> Word:
    chars = tuple(replace(char, polygon=char.polygon * factor) for char in word.chars)
    return replace(word, polygon=word.polygon * factor, chars=chars)
