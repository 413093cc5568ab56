"""Stacked hourglasses at stride 4, without intermediate supervision."""

from collections.abc import Sequence
from itertools import pairwise

from detectron2.config import CfgNode
from detectron2.layers import Conv2d, ShapeSpec, get_norm
from detectron2.modeling import BACKBONE_REGISTRY, Backbone
from torch import Tensor, nn
from torch.nn import functional as F

from ...geometry import STRIDE
from ..layers import conv_block
from .neck import FEATURE


class Residual(nn.Module):
    """A basic block. Unlike detectron2's, its projection shortcut is 3x3."""

    def __init__(self, in_channels: int, out_channels: int, norm: str, stride: int = 1) -> None:
        super().__init__()

        def linear(channels: int, step: int) -> Conv2d:
            return Conv2d(channels, out_channels, 3, step, 1, bias=False, norm=get_norm(norm, out_channels))

        self.body = nn.Sequential(conv_block(in_channels, out_channels, norm, stride=stride), linear(out_channels, 1))
        self.shortcut = nn.Identity() if in_channels == out_channels and stride == 1 else linear(in_channels, stride)

    def forward(self, features: Tensor) -> Tensor:
        return F.relu_(self.body(features) + self.shortcut(features))


class Hourglass(nn.Module):
    """`widths` runs from this level to the bottom. Each stage has `blocks` residual blocks."""

    def __init__(self, widths: Sequence[int], blocks: int, norm: str) -> None:
        super().__init__()
        outer, inner = widths[:2]

        def stage(*channels: int) -> nn.Sequential:
            return nn.Sequential(*(Residual(a, b, norm) for a, b in pairwise(channels)))

        self.skip = stage(*[outer] * (blocks + 1))
        self.down = stage(outer, *[inner] * blocks)
        self.bottom = Hourglass(widths[1:], blocks, norm) if len(widths) > 2 else stage(*[inner] * (blocks + 1))
        self.up = stage(*[inner] * blocks, outer)

    def forward(self, features: Tensor) -> Tensor:
        coarse = self.up(self.bottom(self.down(F.max_pool2d(features, 2))))
        return self.skip(features) + F.interpolate(coarse, scale_factor=2.0, mode="bilinear")


class StackedHourglass(Backbone):
    def __init__(self, in_channels: int, widths: Sequence[int], blocks: int, stacks: int, norm: str) -> None:
        super().__init__()
        width = widths[0]
        self.stem = nn.Sequential(conv_block(in_channels, width // 2, norm, 7, 2), Residual(width // 2, width, norm, 2))
        self.stacks = nn.Sequential(*(Hourglass(widths, blocks, norm) for _ in range(stacks)))
        self._coarsest_stride = STRIDE * 2 ** (len(widths) - 1)
        self._out_features = [FEATURE]
        self._out_feature_channels = {FEATURE: width}
        self._out_feature_strides = {FEATURE: STRIDE}

    @property
    def size_divisibility(self) -> int:
        return self._coarsest_stride

    def forward(self, images: Tensor) -> dict[str, Tensor]:
        return {FEATURE: self.stacks(self.stem(images))}


@BACKBONE_REGISTRY.register()
def build_hourglass_backbone(cfg: CfgNode, input_shape: ShapeSpec) -> StackedHourglass:
    settings, norm = cfg.MODEL.CHARNET.HOURGLASS, cfg.MODEL.CHARNET.NORM
    return StackedHourglass(input_shape.channels, settings.WIDTHS, settings.BLOCKS, settings.STACKS, norm)
