"""Rendered data sets on disk."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from random import Random

from tqdm import tqdm

from ..data.formats import write_jsonl
from ..images import write_image
from ..text.results import Page
from .renderer import Renderer

LABELS_FILE = "labels.jsonl"


def write_dataset(
    folder: Path, renderer: Renderer, count: int, size: tuple[int, int], seed: int | str, characters: bool
) -> Path:
    """Pictures of (width, height) and their labels, with or without character boxes. Returns the labels' path."""

    def pages() -> Iterator[Page]:
        for number in tqdm(range(count), unit="picture", disable=None, delay=1):
            image, words = renderer.render(*size, Random(f"{seed}/{number}"))
            path = folder / f"{number:06}.jpg"
            write_image(path, image)
            yield Page(str(path), words if characters else tuple(replace(word, chars=()) for word in words), *size)

    write_jsonl(pages(), folder / LABELS_FILE)
    return folder / LABELS_FILE
