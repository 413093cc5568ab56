"""What the line network learns from: rendered lines, labelled words, and places without text."""

from collections import OrderedDict
from random import Random

import cv2
import numpy as np
import shapely
from detectron2.config import CfgNode
from torch import Tensor

from .. import geometry as geo
from ..geometry.crops import WORD_HEIGHT, Crop
from ..images.grey import GAP, most_contrast
from ..synth.lines import MARGIN, PICTURE_HEIGHT, TEXT_HEIGHT, LinePicture, LineRenderer
from ..text.alphabet import UNKNOWN, Alphabet
from ..text.classes import LineClasses
from ..text.orientation import oriented_polygon
from ..text.results import Page
from .catalog import Record, record_to_page
from .formats import read_labelled_image
from .line_crops import cut_line, lay_out
from .scenes import build_line_renderer, widest_alphabet

_KEPT_LINES = 20_000  # of each kind, at about 10 kB each
_EMPTY_SHARE = 0.1  # of the crops from labelled pictures
_EMPTY_TRIES = 4
_CLEARANCE = 25  # pixels between a place without text and any label
_LEAST_DEVIATION = 18  # A plainer place is never taken for text.


class LineMix:
    """
    Args:
        length: the least length of a row, in pixels.
        rendered: the share of crops that is rendered.
        repeats: how often, on average, a rendered line is cut. Cutting costs a sixth of rendering.
    """

    def __init__(
        self, alphabet: Alphabet, renderer: LineRenderer, length: int, rendered: float, repeats: float, any_case: bool
    ) -> None:
        self._classes, self._renderer, self._length = LineClasses(alphabet), renderer, length
        self._rendered, self._repeats, self._any_case = rendered, repeats, any_case
        self._drawn: list[LinePicture] = []
        self._labelled: OrderedDict[tuple[str, int], tuple[list[LinePicture], list[LinePicture]]] = OrderedDict()
        self._labelled_count = 0

    @classmethod
    def from_config(cls, cfg: CfgNode) -> "LineMix":
        synth, alphabet = cfg.SYNTH, widest_alphabet(cfg.MODEL.CHARNET)
        renderer = build_line_renderer(cfg)
        return cls(alphabet, renderer, cfg.INPUT.LINE_ROW, synth.LINE_SHARE, synth.LINE_REPEATS, cfg.INPUT.ANY_CASE)

    def row(self, record: Record, rng: Random) -> dict[str, Tensor]:
        """As `line_crops.lay_out` gives it. Its labelled crops come from the record's picture."""
        crops, length = [], 0
        while length < self._length:
            labelled = self._labelled_line(record, rng) if record and rng.random() >= self._rendered else None
            crops.append(cut_line(labelled or self._rendered_line(rng), rng))
            length += crops[-1].line.image.shape[1] + GAP
        return lay_out(crops, self._classes)

    def _rendered_line(self, rng: Random) -> LinePicture:
        if self._drawn and rng.random() * self._repeats >= 1:
            return rng.choice(self._drawn)
        line = self._renderer.render(rng)
        if len(self._drawn) >= _KEPT_LINES:
            self._drawn[rng.randrange(_KEPT_LINES)] = line
        elif self._repeats > 1:
            self._drawn.append(line)
        return line

    def _labelled_line(self, record: Record, rng: Random) -> LinePicture | None:
        if (key := (record["file_name"], record.get("page", 0))) not in self._labelled:
            self._labelled[key] = self._cut_page(record_to_page(record), rng)
            self._labelled_count += 1 + sum(map(len, self._labelled[key]))
            while self._labelled_count > _KEPT_LINES and len(self._labelled) > 1:
                self._labelled_count -= 1 + sum(map(len, self._labelled.popitem(last=False)[1]))
        lines = self._labelled[key][rng.random() < _EMPTY_SHARE]
        return rng.choice(lines) if lines else None

    def _cut_page(self, page: Page, rng: Random) -> tuple[list[LinePicture], list[LinePicture]]:
        """Its words that the alphabet can spell, and some places that are clear of all its labels."""
        image, words = read_labelled_image(page), []
        for word in page:
            text = " ".join(word.text.split())
            if text and not word.ignored and UNKNOWN not in self._classes.encode(text):
                pixels = _cut(image, oriented_polygon(word))
                words.append(LinePicture(pixels, text, any_case=self._any_case, any_spaces=" " in text))
        labels, empty = shapely.STRtree(geo.to_shapely([word.polygon for word in page])), []
        for _ in range(_EMPTY_TRIES):
            height, (x, y) = rng.uniform(12, 50), (rng.uniform(0, side) for side in image.shape[1::-1])
            quad = geo.rects_to_quads(np.array([x, y, height * rng.uniform(0.6, 3), height, 1, 0], np.float32))
            if not len(labels.query(shapely.polygons(quad), "dwithin", _CLEARANCE)):
                empty.append(LinePicture(_cut(image, quad), ""))
        return words, [line for line in empty if line.image.std() > _LEAST_DEVIATION]


def _cut(image: np.ndarray, polygon: np.ndarray) -> np.ndarray:
    """The picture of a `LinePicture`: as a crop, but larger and with more around it."""
    scale = TEXT_HEIGHT / WORD_HEIGHT
    crop = Crop(polygon, stretch=1, margin=round(MARGIN / scale))
    pixels = most_contrast(crop.sample(image, height=round(PICTURE_HEIGHT / scale)))
    return cv2.resize(pixels, (round(crop.width * scale), PICTURE_HEIGHT), interpolation=cv2.INTER_CUBIC)
