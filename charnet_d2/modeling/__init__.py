"""The network. Importing this registers its parts with detectron2."""

from . import backbones
from .charnet import CharNet
from .head import CHARNET_HEAD_REGISTRY, CharNetHead

__all__ = ["CHARNET_HEAD_REGISTRY", "CharNet", "CharNetHead", "backbones"]
