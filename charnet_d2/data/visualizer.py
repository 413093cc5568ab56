"""detectron2's Visualizer, taught to draw text predictions."""

from collections.abc import Mapping
from typing import Any

import matplotlib
from detectron2.structures import Instances
from detectron2.utils.visualizer import VisImage, Visualizer

from ..output.overlay import CHARACTER, WITH_CHARACTERS, caption_size, text_height
from .instances import instances_to_words


class TextVisualizer(Visualizer):
    def draw_text_predictions(self, outputs: Mapping[str, Instances]) -> VisImage:
        """Draw the model's output for one picture: words, their text and their characters' boxes."""
        for polygon in outputs["characters"].pred_polygons:
            self._draw_outline(polygon, CHARACTER, 0.6)
        return self.draw_instance_predictions(outputs["instances"])

    def draw_instance_predictions(self, predictions: Instances) -> VisImage:
        if not predictions.has("pred_texts"):
            return super().draw_instance_predictions(predictions)
        for word in instances_to_words(predictions):
            self._draw_outline(word.polygon, WITH_CHARACTERS, 1.2)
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
