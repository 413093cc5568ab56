"""The one-stage head: a word branch, and character segmentation, detection and recognition.

N pictures, H x W cells, C classes. Outputs have their channels last:
    words, chars  (N, H, W, 7)  score logit; log distances to top, bottom, left, right; cosine, sine
    classes       (N, H, W, C)  logits
With a direction field, `words` has its x and y as two more channels.
"""

from collections.abc import Sequence
from typing import Any

import torch
from detectron2.config import CfgNode, configurable
from detectron2.layers import ShapeSpec
from detectron2.utils.registry import Registry
from torch import Tensor, nn
from torch.nn import functional as F

from ..decoding.maps import FIELD
from ..text.alphabet import Alphabet
from .context import LineContext
from .layers import conv_block
from .losses import NEGATIVE_RATIO, box_losses, field_loss, recognition_loss

CHARNET_HEAD_REGISTRY = Registry("CHARNET_HEAD")
CHARNET_HEAD_REGISTRY.__doc__ = "Heads, built as `head(cfg, input_shape)`, with the methods of CharNetHead."


def _tower(in_channels: int, width: int, depth: int, norm: str) -> nn.Sequential:
    return nn.Sequential(*(conv_block(width if layer else in_channels, width, norm) for layer in range(depth)))


class BoxBranch(nn.Module):
    """Segmentation and box regression, which share their first convolution."""

    def __init__(self, in_channels: int, width: int, depth: int, norm: str) -> None:
        super().__init__()
        self.shared = conv_block(in_channels, width, norm)
        self.score_tower, self.box_tower = (_tower(width, width, depth - 1, norm) for _ in range(2))
        self.score, self.box = nn.Conv2d(width, 1, 1), nn.Conv2d(width, 6, 1)
        for predictor, bias in ((self.score, [-2.0]), (self.box, [2.3, 2.3, 2.5, 2.5, 0.5, 0])):
            nn.init.normal_(predictor.weight, std=0.01)
            predictor.bias.data = torch.tensor(bias)

    def forward(self, features: Tensor) -> Tensor:
        shared = self.shared(features)
        outputs = self.score(self.score_tower(shared)), self.box(self.box_tower(shared))
        return torch.cat([output.permute(0, 2, 3, 1) for output in outputs], 3).float()


@CHARNET_HEAD_REGISTRY.register()
class CharNetHead(nn.Module):
    """
    Args:
        box_width, box_depth: channels and number of 3x3 convolutions in each segmentation and box branch.
        reader_width, reader_depth: the same for recognition.
        context_width, context_dilations: of a `LineContext`, which runs wherever characters are read.
        with_characters: False leaves only the word branch, a plain detector.
        with_field: adds TextField's branch, which parts words that touch.
        negative_ratio: hard example mining keeps this many negative cells for each positive one.
    """

    @configurable
    def __init__(
        self,
        *,
        in_channels: int,
        alphabet: Alphabet,
        box_width: int,
        box_depth: int,
        reader_width: int,
        reader_depth: int,
        context_width: int = 256,
        context_dilations: Sequence[int] = (),
        norm: str = "BN",
        with_characters: bool = True,
        with_field: bool = False,
        negative_ratio: float = NEGATIVE_RATIO,
    ) -> None:
        super().__init__()
        self.with_characters = with_characters
        self.negative_ratio = negative_ratio
        self.words = BoxBranch(in_channels, box_width, box_depth, norm)
        self.field = self.context = None
        if with_characters and context_dilations:
            self.context = LineContext(in_channels, context_width, context_dilations, norm)
        if with_field:
            self.field = nn.Sequential(_tower(in_channels, box_width, box_depth, norm), nn.Conv2d(box_width, 2, 1))
        if with_characters:
            self.chars = BoxBranch(in_channels, box_width, box_depth, norm)
            self.reader = _tower(in_channels, reader_width, reader_depth, norm)
            self.classifier = nn.Linear(reader_width, len(alphabet))
            self.register_buffer("other_case", torch.from_numpy(alphabet.other_case), persistent=False)

    @classmethod
    def from_config(cls, cfg: CfgNode, input_shape: ShapeSpec) -> dict[str, Any]:
        head = cfg.MODEL.CHARNET.HEAD
        return {
            "in_channels": input_shape.channels,
            "alphabet": Alphabet.parse(cfg.MODEL.CHARNET.ALPHABET),
            "box_width": head.BOX_WIDTH,
            "box_depth": head.BOX_DEPTH,
            "reader_width": head.READER_WIDTH,
            "reader_depth": head.READER_DEPTH,
            "context_width": head.CONTEXT_WIDTH,
            "context_dilations": head.CONTEXT_DILATIONS,
            "norm": cfg.MODEL.CHARNET.NORM,
            "with_characters": head.CHARACTERS,
            "with_field": head.DIRECTION_FIELD,
            "negative_ratio": head.NEGATIVE_RATIO,
        }

    def forward(self, features: Tensor, read: int | None = None) -> dict[str, Tensor]:
        """Characters are computed for the first `read` pictures; by default, for all."""
        reads = self.with_characters and read != 0
        first, rest = (features, None) if read is None else features.split([read, len(features) - read])
        if reads and self.context is not None:
            first = first + self.context(first)
            features = first if rest is None else torch.cat([first, rest])
        outputs = {"words": self.words(features)}
        if self.field is not None:
            outputs["words"] = torch.cat([outputs["words"], self.field(features).permute(0, 2, 3, 1).float()], 3)
        if reads:
            outputs["chars"] = self.chars(first)
            # As a convolution it is several times faster once exported.
            logits = F.conv2d(self.reader(first), self.classifier.weight[..., None, None], self.classifier.bias)
            outputs["classes"] = logits.permute(0, 2, 3, 1)
        return outputs

    def losses(self, outputs: dict[str, Tensor], word_targets: Tensor, char_targets: Tensor) -> dict[str, Tensor]:
        losses = box_losses("word", outputs["words"], word_targets, self.negative_ratio)
        if self.field is not None:
            losses["loss_word_field"] = field_loss(outputs["words"][..., FIELD], word_targets, self.negative_ratio)
        if self.with_characters:
            losses |= box_losses("char", outputs["chars"], char_targets, self.negative_ratio)
            losses["loss_char_class"] = recognition_loss(outputs["classes"], char_targets, self.other_case)
        return losses
