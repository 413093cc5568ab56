"""detectron2's Visualizer, taught to draw words with their text."""

from collections.abc import Iterable, Mapping
from typing import Any

import matplotlib
from detectron2.data import DatasetCatalog
from detectron2.structures import Instances
from detectron2.utils.visualizer import VisImage, Visualizer

from ..output.overlay import CHARACTER, IGNORED, WITH_CHARACTERS, caption_size, text_height
from ..text.results import Word
from .catalog import Record, record_to_page
from .coco_texts import has_texts, with_coco_texts
from .instances import instances_to_words


class TextVisualizer(Visualizer):
    def draw_text_predictions(self, outputs: Mapping[str, Instances]) -> VisImage:
        """Draw the model's output for one picture: words, their text, their characters' boxes, and unread text."""
        for polygon in outputs["characters"].pred_polygons:
            self._draw_outline(polygon, CHARACTER, 0.6)
        for polygon in outputs["unread"].pred_polygons if "unread" in outputs else ():
            self._draw_outline(polygon, IGNORED, 1.2)
        return self.draw_instance_predictions(outputs["instances"])

    def draw_instance_predictions(self, predictions: Instances) -> VisImage:
        if not predictions.has("pred_texts"):
            return super().draw_instance_predictions(predictions)
        return self._draw_words(instances_to_words(predictions))

    def draw_dataset_dict(self, dic: Record) -> VisImage:
        """Draw a record's words with their transcripts, and ignored regions in grey."""
        name = self.metadata.get("name")
        record = with_coco_texts({"file_name": "", **dic}, name if name in DatasetCatalog else None)
        if not has_texts(record):
            return super().draw_dataset_dict(dic)
        return self._draw_words(record_to_page(record))

    def _draw_words(self, words: Iterable[Word]) -> VisImage:
        for word in words:
            for char in word.chars:
                self._draw_outline(char.polygon, CHARACTER, 0.6)
            self._draw_outline(word.polygon, IGNORED if word.ignored else WITH_CHARACTERS, 1.2)
            if word.text and not word.ignored:
                pixels = caption_size(text_height(word), max(self.output.width, self.output.height))
                x, y = word.polygon.min(0).tolist()
                points = pixels * 72 / self.output.dpi
                position = max(x, 0), max(y - 1.2 * pixels, 0)
                self.draw_text(word.text, position, font_size=points, color="w", horizontal_alignment="left")
        return self.output

    def draw_text(self, *args: Any, **kwargs: Any) -> VisImage:
        # Text such as $a_$ would be parsed as a formula.
        with matplotlib.rc_context({"text.parse_math": False}):
            return super().draw_text(*args, **kwargs)

    def _draw_outline(self, polygon: Any, bgr: tuple[int, int, int], width: float) -> None:
        xs, ys = zip(*polygon, polygon[0], strict=True)
        self.draw_line(xs, ys, [channel / 255 for channel in reversed(bgr)], linewidth=width)
