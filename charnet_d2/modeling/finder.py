"""A narrow network for the first pass, which only has to say where the words are."""

from collections.abc import Sequence
from itertools import pairwise

from detectron2.modeling import Backbone
from torch import Tensor, nn

from ..geometry import STRIDE
from .backbones.neck import FEATURE, TopDownNeck
from .head import BoxBranch
from .layers import Residual, conv_block

_BLOCKS = (0, 1, 2)  # in each stage; the finest is the dearest
_DILATIONS = (2, 4)


class _Stages(Backbone):
    def __init__(self, widths: Sequence[int], norm: str) -> None:
        super().__init__()
        # Straight to stride 4: a ResNet's stem alone would cost a third of the whole.
        stem = [conv_block(3, widths[0], norm, 2 * STRIDE, STRIDE), conv_block(widths[0], widths[0], norm)]
        entries = [stem, *([conv_block(fine, coarse, norm, stride=2)] for fine, coarse in pairwise(widths))]
        self.stages = nn.ModuleList(
            nn.Sequential(*entry, *(Residual(width, (3, 3), norm) for _ in range(blocks)))
            for entry, width, blocks in zip(entries, widths, _BLOCKS, strict=True)
        )
        self._out_features = [f"stage{level}" for level in range(len(widths))]
        self._out_feature_channels = dict(zip(self._out_features, widths, strict=True))
        self._out_feature_strides = {name: STRIDE << level for level, name in enumerate(self._out_features)}

    def forward(self, features: Tensor) -> dict[str, Tensor]:
        return {
            name: (features := stage(features)) for name, stage in zip(self._out_features, self.stages, strict=True)
        }


class Finder(nn.Module):
    """From normalised pictures to the head's `words` (see head.py). `widths` are channels at stride 4, 8 and 16."""

    def __init__(self, widths: Sequence[int], norm: str) -> None:
        super().__init__()
        self.neck = TopDownNeck(_Stages(widths, norm), widths, _DILATIONS, norm)
        self.words = BoxBranch(widths[0], widths[0], 1, norm)

    def forward(self, images: Tensor) -> Tensor:
        return self.words(self.neck(images)[FEATURE])
