"""A cut-down ResNet under the stride-4 neck, for the embedded model."""

from collections.abc import Sequence

from detectron2.config import CfgNode
from detectron2.layers import ShapeSpec
from detectron2.modeling import BACKBONE_REGISTRY, ResNet
from detectron2.modeling.backbone.resnet import BasicBlock, BasicStem

from .neck import TopDownNeck, add_neck


def compact_resnet(stem: BasicStem, widths: Sequence[int], blocks: Sequence[int], norm: str) -> ResNet:
    """A stage for each of `widths`, from stride 4 on."""
    stages: list[list[BasicBlock]] = []
    for before, width, count in zip([stem.out_channels, *widths], widths, blocks, strict=False):
        strides = [2 if stages else 1] + [1] * (count - 1)
        channels = {"in_channels": before, "out_channels": width}
        stages.append(ResNet.make_stage(BasicBlock, count, stride_per_block=strides, norm=norm, **channels))
    return ResNet(stem, stages, out_features=[f"res{level + 2}" for level in range(len(stages))])


@BACKBONE_REGISTRY.register()
def build_compact_backbone(cfg: CfgNode, input_shape: ShapeSpec) -> TopDownNeck:
    """The first blocks of the first stages of a ResNet-18 or -34, so that their ImageNet weights fit."""
    norm, width, blocks = cfg.MODEL.RESNETS.NORM, cfg.MODEL.RESNETS.STEM_OUT_CHANNELS, cfg.MODEL.CHARNET.COMPACT_BLOCKS
    widths = [width << level for level in range(len(blocks))]
    resnet = compact_resnet(BasicStem(input_shape.channels, width, norm), widths, blocks, norm)
    return add_neck(cfg, resnet.freeze(cfg.MODEL.BACKBONE.FREEZE_AT))
