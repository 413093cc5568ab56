"""Backbones that give one map at stride 4. CharNet puts the neck on any other, such as detectron2's ResNet."""

from .compact import build_compact_backbone
from .hourglass import build_hourglass_backbone
from .neck import TopDownNeck

__all__ = ["TopDownNeck", "build_compact_backbone", "build_hourglass_backbone"]
