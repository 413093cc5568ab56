"""Backbones that give one map at stride 4."""

from .neck import TopDownNeck
from .resnet import build_compact_backbone

__all__ = ["TopDownNeck", "build_compact_backbone"]
