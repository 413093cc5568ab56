"""detectron2's Visualizer, taught to draw words with their text."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import matplotlib
from detectron2.data import DatasetCatalog
from detectron2.structures import Instances
from detectron2.utils.visualizer import VisImage, Visualizer

from ..output.overlay import CHARACTER, IGNORED, WITH_CHARACTERS, Colour, Outline, lay_out
from ..text.results import Word
from .catalog import Record, record_to_page
from .coco_texts import has_texts, with_coco_texts
from .instances import instances_to_words


class TextVisualizer(Visualizer):
    def draw_text_predictions(self, outputs: Mapping[str, Instances]) -> VisImage:
        """Draw the model's output for one picture: words, their text, their characters' boxes, and unread text."""
        for polygon in outputs["characters"].pred_polygons:
            self._draw_outline(Outline(polygon, CHARACTER, 1))
        for polygon in outputs["unread"].pred_polygons if "unread" in outputs else ():
            self._draw_outline(Outline(polygon, IGNORED, 2))
        return self.draw_instance_predictions(outputs["instances"])

    def draw_instance_predictions(self, predictions: Instances) -> VisImage:
        if not predictions.has("pred_texts"):
            return super().draw_instance_predictions(predictions)
        return self._draw_words(instances_to_words(predictions), [WITH_CHARACTERS] * len(predictions))

    def draw_dataset_dict(self, dic: Record) -> VisImage:
        """Draw a record's words with their transcripts, and ignored regions in grey."""
        name = self.metadata.get("name")
        record = with_coco_texts({"file_name": "", **dic}, name if name in DatasetCatalog else None)
        if not has_texts(record):
            return super().draw_dataset_dict(dic)
        return self._draw_words(record_to_page(record))

    def _draw_words(self, words: Iterable[Word], colours: Sequence[Colour] = ()) -> VisImage:
        outlines, captions = lay_out(words, max(self.output.width, self.output.height), colours)
        for outline in outlines:
            self._draw_outline(outline)
        for text, left, bottom, size in captions:
            position = left, max(bottom - 1.2 * size, 0)
            self.draw_text(text, position, font_size=self._points(size), color="w", horizontal_alignment="left")
        return self.output

    def draw_text(self, *args: Any, **kwargs: Any) -> VisImage:
        # Text such as $a_$ would be parsed as a formula.
        with matplotlib.rc_context({"text.parse_math": False}):
            return super().draw_text(*args, **kwargs)

    def _draw_outline(self, outline: Outline) -> None:
        xs, ys = zip(*outline.polygon, outline.polygon[0], strict=True)
        rgb = [channel / 255 for channel in reversed(outline.colour)]
        self.draw_line(xs, ys, rgb, linewidth=self._points(outline.thickness))

    def _points(self, pixels: int) -> float:
        return pixels * 72 / self.output.dpi
