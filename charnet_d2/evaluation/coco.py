"""COCO mask AP for words and characters, by pycocotools."""

import io
import json
import sys
from collections.abc import Callable, Iterable
from contextlib import redirect_stdout
from typing import Any

import numpy as np
from pycocotools import mask as masks
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from ..text.results import Page
from .evaluator import Metrics, PageEvaluator, Pairs
from .overlaps import ring

FORMAT_VERSION = 1
WORD_CATEGORY = 1

# A polygon, its score and its category, which is None for a region that is not scored.
Region = tuple[np.ndarray, float, int | None]
Json = dict[str, Any]


class COCOTextEvaluator(PageEvaluator):
    """AP, AP50 and AP75 as `coco_words` and, if the truth has character boxes, `coco_characters`.

    Words are the detector's boxes, in one category. Each character, whatever its case, is a category whose
    id is its lower-case code point. `output_dir` receives `<task>_truth.json` and `<task>_results.json`.
    """

    def _score(self, image_ids: list[int | str], readings: Pairs, detections: Pairs) -> Metrics:
        metrics = {}
        for task, pairs, regions, name_of in (
            ("coco_words", detections, _words, lambda _: "word"),
            ("coco_characters", readings, _characters, chr),
        ):
            if all(category is None for page, _ in pairs for *_, category in regions(page)):
                continue
            truth, results = _to_coco(zip(image_ids, pairs, strict=True), regions, name_of)
            if self._output_dir:
                (self._output_dir / f"{task}_truth.json").write_text(json.dumps(truth))
                (self._output_dir / f"{task}_results.json").write_text(json.dumps(results))
            metrics[task] = _average_precision(truth, results)
        return metrics


def _words(page: Page) -> list[Region]:
    return [(word.polygon, word.score, None if word.ignored else WORD_CATEGORY) for word in page]


def _characters(page: Page) -> list[Region]:
    unboxed: list[Region] = [(word.polygon, word.score, None) for word in page if not word.chars]
    chars = [char for word in page for char in word.chars]
    return unboxed + [(char.polygon, char.score, ord(char.text.lower()[0])) for char in chars]


def _to_coco(
    pairs: Iterable[tuple[int | str, tuple[Page, Page]]],
    regions: Callable[[Page], list[Region]],
    name_of: Callable[[int], str],
) -> tuple[Json, list[Json]]:
    images: list[Json] = []
    annotations: list[Json] = []
    results: list[Json] = []
    for image_id, (truth, result) in pairs:
        # A picture that the model never saw may have no known size. Its words are missed at any size.
        height, width = max(result.height, 1), max(result.width, 1)
        images.append({"id": image_id, "file_name": truth.file, "height": height, "width": width})
        found = [region for region in regions(result) if region[2] is not None]
        for polygon, score, category in found:
            entry = {"image_id": image_id, "category_id": category, "score": float(score)}
            results.append(entry | _mask(polygon, height, width))
        found_categories = {category for *_, category in found}
        for polygon, _, category in regions(truth):
            shape = {"image_id": image_id, "iscrowd": int(category is None)} | _mask(polygon, height, width)
            # A crowd region excuses results of its own category only.
            for category_id in found_categories if category is None else [category]:
                annotations.append({"id": len(annotations) + 1, "category_id": category_id} | shape)
    category_ids = sorted({entry["category_id"] for entry in annotations + results})
    categories = [{"id": category_id, "name": name_of(category_id)} for category_id in category_ids]
    info = {"version": FORMAT_VERSION}
    return {"info": info, "images": images, "categories": categories, "annotations": annotations}, results


def _mask(polygon: np.ndarray, height: int, width: int) -> Json:
    (mask,) = masks.frPyObjects([ring(polygon).ravel().tolist()], height, width)
    mask["counts"] = mask["counts"].decode()
    return {"segmentation": mask, "area": float(masks.area(mask)), "bbox": masks.toBbox(mask).tolist()}


def _average_precision(truth: Json, results: list[Json]) -> dict[str, float]:
    if not results:  # pycocotools cannot load an empty list.
        return {"AP": 0.0, "AP50": 0.0, "AP75": 0.0}
    with redirect_stdout(io.StringIO()):  # pycocotools prints its progress.
        labels = COCO()
        labels.dataset = truth
        labels.createIndex()
        scorer = COCOeval(labels, labels.loadRes(results), "segm")
        # COCO's cap of 100 results a picture, and its size classes, do not suit text.
        scorer.params.maxDets = [sys.maxsize]
        scorer.params.areaRng = [[0, np.inf]]
        scorer.evaluate()
        scorer.accumulate()
    by_iou = np.ma.masked_less(scorer.eval["precision"], 0).mean(axis=(1, 2, 3, 4)) * 100
    return {"AP": float(by_iou.mean()), "AP50": float(by_iou[0]), "AP75": float(by_iou[5])}
