"""Scoring. What is exported here needs neither torch nor detectron2; `evaluator` and `coco` need both."""

from .pairing import pair_pages
from .protocols import PROTOCOLS, Scores, score

__all__ = ["PROTOCOLS", "Scores", "pair_pages", "score"]
