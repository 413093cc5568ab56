"""A cut-down ResNet under the stride-4 neck, for the embedded model."""

from detectron2.config import CfgNode
from detectron2.layers import ShapeSpec
from detectron2.modeling import BACKBONE_REGISTRY, ResNet
from detectron2.modeling.backbone.resnet import BasicBlock, BasicStem

from .neck import TopDownNeck, add_neck


@BACKBONE_REGISTRY.register()
def build_compact_backbone(cfg: CfgNode, input_shape: ShapeSpec) -> TopDownNeck:
    """The first blocks of the first stages of a ResNet-18 or -34, so that their ImageNet weights fit."""
    norm, width = cfg.MODEL.RESNETS.NORM, cfg.MODEL.RESNETS.STEM_OUT_CHANNELS
    stem, stages = BasicStem(input_shape.channels, width, norm), []
    for level, blocks in enumerate(cfg.MODEL.CHARNET.COMPACT_BLOCKS):
        growth = 2 if level else 1
        strides = [growth] + [1] * (blocks - 1)
        channels = {"in_channels": width, "out_channels": width * growth}
        stages.append(ResNet.make_stage(BasicBlock, blocks, stride_per_block=strides, norm=norm, **channels))
        width *= growth
    names = [f"res{level + 2}" for level in range(len(stages))]
    return add_neck(cfg, ResNet(stem, stages, out_features=names, freeze_at=cfg.MODEL.BACKBONE.FREEZE_AT))
