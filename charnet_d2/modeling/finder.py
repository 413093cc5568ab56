"""A narrow network for the first pass, which only has to say where the words are."""

from collections.abc import Sequence

import torch
from detectron2.config import CfgNode
from detectron2.layers import Conv2d
from detectron2.modeling.backbone.resnet import BasicStem
from torch import Tensor, nn

from ..errors import InputError
from .backbones.compact import compact_resnet
from .backbones.neck import FEATURE, TopDownNeck
from .head import BoxBranch

_BLOCKS, _DILATIONS = (1, 2, 2), (2, 4)


class Finder(nn.Module):
    """From normalised pictures to the head's `words` (see head.py). `widths` are channels at stride 4, 8 and 16.

    It has the layers of the embedded model's backbone and word branch, and starts from their chief channels
    (engine/narrowing.py). Until then it is neither used nor trained, so weights without a finder read as they did.
    """

    def __init__(self, widths: Sequence[int], norm: str) -> None:
        super().__init__()
        stem = BasicStem(3, widths[0], norm)
        # The usual 7 x 7 would be a fifth of the whole cost.
        stem.conv1 = Conv2d(3, widths[0], 5, stride=2, padding=2, bias=False, norm=stem.conv1.norm)
        self.backbone = TopDownNeck(compact_resnet(stem.freeze(), widths, _BLOCKS, norm), widths[:2], _DILATIONS, norm)
        self.words = BoxBranch(widths[0], widths[0], 1, norm)
        self.register_buffer("started", torch.tensor(0.0))

    def forward(self, images: Tensor) -> Tensor:
        return self.words(self.backbone(images)[FEATURE])


def build_finder(cfg: CfgNode) -> Finder | None:
    model = cfg.MODEL.CHARNET
    if not model.FINDER_WIDTHS or model.HEAD.DIRECTION_FIELD:  # The field must part the words of the first pass too.
        return None
    if len(model.FINDER_WIDTHS) != len(_BLOCKS):
        raise InputError(f"MODEL.CHARNET.FINDER_WIDTHS is {model.FINDER_WIDTHS}, but must be three numbers, or empty")
    return Finder(model.FINDER_WIDTHS, model.NORM)
