"""detectron2 evaluators over the protocols."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from detectron2.evaluation import DatasetEvaluator
from detectron2.utils import comm

from ..data.catalog import load_dataset, record_to_page
from ..data.formats import write_jsonl
from ..data.instances import instances_to_words
from ..errors import InputError
from ..text.results import Page, Word
from .drawing import draw_worst
from .protocols import get_protocol, missing_transcripts, score_pairs
from .submission import SUBMITTED_PROTOCOLS, write_submission

Pairs = list[tuple[Page, Page]]
Metrics = dict[str, dict[str, float]]

logger = logging.getLogger(__name__)


class PageEvaluator(DatasetEvaluator):
    """Gathers every rank's output as pages, in the data set's order, for a subclass to score.

    An input needs `image_id`. An output has `instances` and `characters`, which are what was read, and
    `detections`, the detector's boxes before any filter on their text.
    """

    def __init__(self, dataset_name: str, output_dir: str | Path | None = None) -> None:
        self._dataset_name = dataset_name
        self._output_dir = Path(output_dir) if output_dir else None
        self.reset()

    def reset(self) -> None:
        self._outputs: dict[int | str, tuple[Page, tuple[Word, ...]]] = {}

    def process(self, inputs: Sequence[dict[str, Any]], outputs: Sequence[dict[str, Any]]) -> None:
        for record, output in zip(inputs, outputs, strict=True):
            height, width = output["instances"].image_size
            words = instances_to_words(output["instances"], output["characters"])
            unread = tuple(output["unread"].pred_polygons) if "unread" in output else ()
            page = Page(str(record["file_name"]), words, int(width), int(height), unread=unread)
            self._outputs[record["image_id"]] = page, instances_to_words(output["detections"])

    def evaluate(self) -> Metrics:
        """The figures in percent on the main process, and nothing on the others."""
        shards = comm.gather(self._outputs)
        if not comm.is_main_process():
            return {}
        outputs = {image_id: output for shard in shards for image_id, output in shard.items()}
        image_ids, readings, detections = [], [], []
        for record in load_dataset(self._dataset_name):
            truth = record_to_page(record)
            page, boxes = outputs.pop(record["image_id"], (replace(truth, words=()), ()))
            if Path(page.file).name != Path(truth.file).name:
                self._refuse(page)
            page = replace(page, apply_exif=truth.apply_exif, frame=truth.frame)
            image_ids.append(record["image_id"])
            readings.append((truth, page))
            detections.append((truth, replace(page, words=boxes)))
        for page, _ in outputs.values():
            self._refuse(page)
        if self._output_dir:
            self._output_dir.mkdir(parents=True, exist_ok=True)
        return self._score(image_ids, readings, detections)

    def _score(self, image_ids: list[int | str], readings: Pairs, detections: Pairs) -> Metrics:
        raise NotImplementedError

    def _refuse(self, page: Page) -> None:
        raise InputError(f"{page.file}: {self._dataset_name} has no such picture under its image_id; load that set")


class TextEvaluator(PageEvaluator):
    """Precision, recall and F under each protocol, as `{protocol: {"precision", "recall", "f"}}`.

    `output_dir` receives results.jsonl, detections.jsonl, a `<protocol>.zip` for each competition protocol
    and, in `<protocol>/`, drawings of the `worst_pictures` pictures with the most mistakes.
    """

    def __init__(
        self,
        dataset_name: str,
        protocols: Sequence[str] = ("det", "e2e"),
        output_dir: str | Path | None = None,
        worst_pictures: int = 0,
    ) -> None:
        super().__init__(dataset_name, output_dir)
        self._protocols = {name: get_protocol(name) for name in protocols}
        self._worst_pictures = worst_pictures

    def _score(self, image_ids: list[int | str], readings: Pairs, detections: Pairs) -> Metrics:
        folder = self._output_dir
        if folder:
            write_jsonl([page for _, page in readings], folder / "results.jsonl")
            write_jsonl([page for _, page in detections], folder / "detections.jsonl")
        metrics = {}
        protocols = self._protocols
        detecting = {name: protocol for name, protocol in protocols.items() if not protocol.reads_text}
        if 0 < len(detecting) < len(protocols) and (cause := missing_transcripts(readings)):
            logger.warning("%s: %s, so only %s can be scored", self._dataset_name, cause, " and ".join(detecting))
            protocols = detecting
        for name, protocol in protocols.items():
            pairs = readings if protocol.reads_text else detections
            metrics[name] = {key: 100 * value for key, value in score_pairs(name, pairs).to_dict().items()}
            if folder and name in SUBMITTED_PROTOCOLS:
                write_submission(name, [page for _, page in pairs], folder / f"{name}.zip")
            if folder and self._worst_pictures:
                draw_worst(name, pairs, self._worst_pictures, folder / name)
        return metrics
