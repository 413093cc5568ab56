"""Lets detectron2's `RotatedCOCOEvaluator` score our data sets.

A record's one `bbox` must be upright for `COCOEvaluator`. Against that, the rotated evaluator would miss every
slanted word, and it asserts on ignored regions. So for our sets alone, it gets its true boxes from here.
"""

from functools import cache
from typing import Any

import cv2
import numpy as np
from detectron2.evaluation.rotated_coco_evaluation import RotatedCOCOeval

_OUR_CATEGORIES = [{"id": 0, "name": "text"}]


@cache
def adapt_rotated_evaluator() -> None:
    stock_iou = RotatedCOCOeval.computeIoU

    def compute_iou(scorer: RotatedCOCOeval, image_id: int, category_id: int) -> Any:
        truth, results = scorer._gts[image_id, category_id], scorer._dts[image_id, category_id]
        ranked = sorted(results, key=lambda result: -result["score"])[: scorer.params.maxDets[-1]]
        boxes = [result["bbox"] for result in ranked]
        upright_truth = all(len(entry["bbox"]) == 4 and isinstance(entry.get("segmentation"), list) for entry in truth)
        ours = scorer.cocoGt.dataset.get("categories") == _OUR_CATEGORIES and upright_truth
        if ours and truth and scorer.is_rotated(boxes):
            return _overlaps(scorer, boxes, truth)
        return stock_iou(scorer, image_id, category_id)

    RotatedCOCOeval.computeIoU = compute_iou


def _overlaps(scorer: RotatedCOCOeval, boxes: list[list[float]], truth: list[dict[str, Any]]) -> np.ndarray:
    """IoU, or as in COCO, the share of a result that lies in a crowd region."""
    true_boxes = [_smallest_box(entry["segmentation"]) for entry in truth]
    iou = scorer.compute_iou_dt_gt(boxes, true_boxes, [0] * len(truth)).numpy()
    area, true_area = (np.array(side)[:, 2:4].prod(axis=1) for side in (boxes, true_boxes))
    shared = iou / (1 + iou) * np.add.outer(area, true_area)
    return np.where([entry["iscrowd"] for entry in truth], shared / area.clip(1e-6)[:, None], iou)


def _smallest_box(outlines: list[list[float]]) -> list[float]:
    centre, size, angle = cv2.minAreaRect(np.concatenate(outlines).astype(np.float32).reshape(-1, 2))
    return [*centre, *size, -angle]
