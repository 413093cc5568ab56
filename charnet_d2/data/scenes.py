"""Whole pictures with their labels, loaded or rendered, from which training pictures are cut."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

import numpy as np
from detectron2.config import CfgNode

from ..synth import Renderer, Style
from ..text.alphabet import Alphabet
from ..text.orientation import orientations, oriented_polygon
from ..text.results import Page, Word
from .formats import read_labelled_image
from .regions import build_regions


@dataclass(frozen=True)
class Scene:
    """A whole BGR picture with its labels: words, a polygon for each, and both as a table of regions."""

    image: np.ndarray
    words: Sequence[Word]
    polygons: Sequence[np.ndarray]
    regions: np.ndarray


def load_scene(page: Page, alphabet: Alphabet, any_case: bool) -> Scene:
    # Most words of a street photo are ignored, and have no direction to find.
    polygons = [orientations(word.polygon)[0] if word.ignored else oriented_polygon(word) for word in page]
    regions = build_regions(page.words, polygons, alphabet, any_case)
    return Scene(read_labelled_image(page), page.words, polygons, regions)


def render_scene(renderer: Renderer, size: int, alphabet: Alphabet, rng: Random) -> Scene:
    image, words = renderer.render(size, size, rng)
    polygons = [word.polygon for word in words]
    return Scene(image, words, polygons, build_regions(words, polygons, alphabet, any_case=False))


def expand_paths(paths: Sequence[str]) -> list[str]:
    return [os.path.expandvars(Path(path).expanduser()) for path in paths]


def build_renderer(cfg: CfgNode) -> Renderer:
    synth = cfg.SYNTH
    fonts, backgrounds, words = map(expand_paths, (synth.FONTS, synth.BACKGROUNDS, synth.WORDS))
    style = Style(tuple(synth.HEIGHTS), synth.TURNED, synth.CURVED, synth.STACKED, synth.DEGRADED)
    return Renderer(Alphabet.parse(cfg.MODEL.CHARNET.ALPHABET), fonts, backgrounds, words, synth.EXCLUDE, style)
