"""Merges any detectron2 backbone's maps, top-down, into one at stride 4."""

from collections.abc import Sequence
from itertools import pairwise

from detectron2.config import CfgNode
from detectron2.modeling import Backbone
from torch import Tensor, nn
from torch.nn import functional as F

from ...errors import InputError
from ...geometry import STRIDE
from ..layers import conv_block

FEATURE = "text"


class TopDownNeck(Backbone):
    """
    Args:
        widths: channels at stride 4, 8, 16 and so on; the last serves all coarser maps too.
        dilations: a residual 3x3 for each, on the coarsest map, to see long words whole.
    """

    def __init__(self, bottom_up: Backbone, widths: Sequence[int], dilations: Sequence[int], norm: str) -> None:
        super().__init__()
        shapes = sorted(bottom_up.output_shape().items(), key=lambda item: item[1].stride)
        self.bottom_up = bottom_up
        self.in_features = [name for name, _ in shapes]
        self._finest_stride, self._coarsest_stride = shapes[0][1].stride, shapes[-1][1].stride
        if self._finest_stride < STRIDE:
            raise InputError(f"the backbone's map {shapes[0][0]} is finer than stride {STRIDE}; leave it out")
        widths = [widths[min(level, len(widths) - 1)] for level in range(len(shapes))]
        self.laterals = nn.ModuleList(
            conv_block(shape.channels, width, norm, 1) for (_, shape), width in zip(shapes, widths, strict=True)
        )
        self.context = nn.ModuleList(conv_block(widths[-1], widths[-1], norm, dilation=d) for d in dilations)
        self.reducers = nn.ModuleList(
            nn.Identity() if coarse == fine else conv_block(coarse, fine, norm, 1) for fine, coarse in pairwise(widths)
        )
        self.mergers = nn.ModuleList(conv_block(width, width, norm) for width in widths[:-1])
        self._out_features = [FEATURE]
        self._out_feature_channels = {FEATURE: widths[0]}
        self._out_feature_strides = {FEATURE: STRIDE}

    @property
    def size_divisibility(self) -> int:
        return max(self._coarsest_stride, self.bottom_up.size_divisibility)

    def forward(self, images: Tensor) -> dict[str, Tensor]:
        features = self.bottom_up(images)
        maps = [lateral(features[name]) for name, lateral in zip(self.in_features, self.laterals, strict=True)]
        merged = maps.pop()
        for block in self.context:
            merged = merged + block(merged)
        for finer, reducer, merger in reversed(list(zip(maps, self.reducers, self.mergers, strict=True))):
            merged = merger(finer + F.interpolate(reducer(merged), scale_factor=2.0))
        if self._finest_stride > STRIDE:
            merged = F.interpolate(merged, scale_factor=self._finest_stride / STRIDE, mode="bilinear")
        return {FEATURE: merged}


def add_neck(cfg: CfgNode, bottom_up: Backbone) -> TopDownNeck:
    settings = cfg.MODEL.CHARNET
    return TopDownNeck(bottom_up, settings.NECK.WIDTHS, settings.NECK.DILATIONS, settings.NORM)
