"""Whole pictures with their labels, loaded or rendered, from which training pictures are cut."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

import numpy as np
from detectron2.config import CfgNode

from ..errors import InputError
from ..synth import Renderer, Style
from ..synth.backgrounds import Backgrounds
from ..synth.fonts import FontSource
from ..synth.lines import LineRenderer
from ..synth.phrases import PhraseSource
from ..synth.words import WordSource
from ..text.alphabet import PRINTABLE_ASCII, Alphabet
from ..text.orientation import orientations, oriented_polygon
from ..text.results import Page, Word
from ..text.scripts import EUROPEAN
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


def widest_alphabet(model: CfgNode) -> Alphabet:
    """From MODEL.CHARNET: the line network's alphabet if there is one, or else the head's."""
    head = Alphabet.parse(model.ALPHABET)
    if not model.LINES.DILATIONS:
        return head
    return Alphabet.parse(model.LINES.ALPHABET or (EUROPEAN if head.symbols == PRINTABLE_ASCII else head.symbols))


def build_renderer(cfg: CfgNode) -> Renderer:
    synth = cfg.SYNTH
    fonts, backgrounds, words = map(expand_paths, (synth.FONTS, synth.BACKGROUNDS, synth.WORDS))
    style = Style(tuple(synth.HEIGHTS), synth.TURNED, synth.CURVED, synth.STACKED, synth.DEGRADED)
    lines = build_line_renderer(cfg) if cfg.MODEL.CHARNET.LINES.DILATIONS else None
    return Renderer(Alphabet.parse(cfg.MODEL.CHARNET.ALPHABET), fonts, backgrounds, words, synth.EXCLUDE, style, lines)


def build_line_renderer(cfg: CfgNode) -> LineRenderer:
    synth = cfg.SYNTH
    words = WordSource(Alphabet.parse(cfg.MODEL.CHARNET.ALPHABET), expand_paths(synth.WORDS))
    languages = [path for folder in expand_paths(synth.LANGUAGES) for path in _word_lists(Path(folder))]
    special = (expand_paths(folders) for folders in (synth.DISPLAY_FONTS, synth.FOREIGN_FONTS))
    return LineRenderer(
        PhraseSource(widest_alphabet(cfg.MODEL.CHARNET), words, languages),
        FontSource(expand_paths(synth.FONTS), synth.EXCLUDE),
        Backgrounds(expand_paths(synth.BACKGROUNDS), synth.EXCLUDE),
        *(FontSource(folders).fonts if folders else () for folders in special),
    )


def _word_lists(folder: Path) -> list[Path]:
    if not (paths := sorted(path for path in folder.glob("*") if path.suffix.lower() in (".tsv", ".txt"))):
        raise InputError(f"{folder}: no .tsv or .txt word lists there")
    return paths
