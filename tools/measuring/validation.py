"""The validation sets: where each lies, and how what was read is judged against it.

Except under the ICDAR protocols, texts are compared by their letters and digits, in any case.
"""

import json
import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np
import shapely

from charnet_d2 import Page, Word
from charnet_d2 import geometry as geo
from charnet_d2.data.formats import read_labels
from charnet_d2.evaluation.protocols import get_protocol

_CHINESE = re.compile("[\u3000-\u303f\u3400-\u9fff\uff00-\uffef]")
_LOOSE_OVERLAP = 0.2  # intersection over union; SVT's boxes are upright and roomy


class Verdict(NamedTuple):
    """For one picture: how many true words count, and the score of each result that counts with its credit."""

    truths: int
    results: list[tuple[float, float]]


class ValidationSet(NamedTuple):
    figure: str  # "F", or else the share of the true words that got credit
    load: Callable[[Path], Sequence[Page]]
    judge: Callable[[Page, Sequence[Word]], Verdict]

    def percent(self, verdicts: Sequence[Verdict]) -> float:
        credits = [credit for verdict in verdicts for _, credit in verdict.results]
        truths = sum(verdict.truths for verdict in verdicts)
        return 100 * sum(credits) / max((truths + len(credits)) / 2 if self.figure == "F" else truths, 1)


def end_to_end(truth: Page, words: Sequence[Word]) -> Verdict:
    marks = get_protocol("e2e").mark(truth.words, words)
    results = [(word.score, credit) for word, credit in zip(words, marks.results, strict=True) if not np.isnan(credit)]
    return Verdict(int((~np.isnan(marks.truth)).sum()), results)


def bag_of_words(truth: Page, words: Sequence[Word]) -> Verdict:
    left = Counter(token for word in truth for token in _tokens(word))
    total, results = left.total(), []
    for word in sorted(words, key=lambda word: -word.score):
        for token in _tokens(word):
            results.append((word.score, float(left[token] > 0)))
            left[token] -= 1
    return Verdict(total, results)


def whole_text(truth: Page, words: Sequence[Word]) -> Verdict:
    right = _plain("".join(word.text for word in words)) == _plain(truth[0].text)
    return Verdict(1, [(min(word.score for word in words), float(right))] if words else [])


def labelled_words(truth: Page, words: Sequence[Word]) -> Verdict:
    """Only the result that best fits each label counts, since much of the text has none."""
    shared, areas, true_areas = _overlaps(truth.words, words)
    results = []
    for true, fits in zip(truth, shared / (areas + true_areas[:, None] - shared), strict=True):
        near = [(_plain(true.text) in _tokens(w), fit, w.score) for w, fit in zip(words, fits, strict=True)]
        if near := [entry for entry in near if entry[1] > _LOOSE_OVERLAP]:
            right, _, score = max(near)
            results.append((score, float(right)))
    return Verdict(len(truth), results)


def invented_words(truth: Page, words: Sequence[Word]) -> Verdict:
    """A word with no Chinese in it counts if most of it lies on a purely Chinese label."""
    chinese = [label for label in truth if not _CHINESE.sub("", label.glyphs)]
    words = [word for word in words if not _CHINESE.search(word.text)]
    shared, areas, _ = _overlaps(chinese, words)
    invented = (shared > areas / 2).any(0)
    return Verdict(len(chinese), [(word.score, 1.0) for word, flag in zip(words, invented, strict=True) if flag])


def _plain(text: str) -> str:
    return "".join(filter(str.isalnum, text)).casefold()


def _tokens(word: Word) -> list[str]:
    return list(filter(None, map(_plain, word.text.split())))


def _overlaps(labels: Sequence[Word], words: Sequence[Word]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The area that each label shares with each word, the words' areas, and the labels'."""
    first, second = (geo.to_shapely([word.polygon for word in side]) for side in (labels, words))
    return shapely.area(shapely.intersection(first[:, None], second)), shapely.area(second), shapely.area(first)


def boxed(text: str, left: float, top: float, right: float, bottom: float) -> Word:
    return Word(text, np.array([[left, top], [right, top], [right, bottom], [left, bottom]], np.float32))


def _crops(name: str, root: Path) -> list[Page]:
    folder = root / "crops" / name
    pictures = sorted((folder / "IMG").iterdir())
    texts = ((folder / "label" / f"{picture.stem}.txt").read_text("utf-8") for picture in pictures)
    return [Page(str(picture), (boxed(text, 0, 0, 1, 1),)) for picture, text in zip(pictures, texts, strict=True)]


def _svt(root: Path) -> list[Page]:
    def word(box: ElementTree.Element) -> Word:
        x, y, width, height = (float(box.attrib[key]) for key in ("x", "y", "width", "height"))
        return boxed(box.findtext("tag", ""), x, y, x + width, y + height)

    folder = root / "svt/svt1"
    images = [image for part in ("train", "test") for image in ElementTree.parse(folder / f"{part}.xml").getroot()]
    return [
        Page(str(folder / image.findtext("imageName", "")), tuple(map(word, image.iter("taggedRectangle"))))
        for image in images
    ]


def _funsd(root: Path) -> list[Page]:
    pages = []
    for path in sorted((root / "funsd/data/jsons").iterdir()):
        segments = json.loads(path.read_text("utf-8"))["document"]
        words = tuple(boxed(word["text"], *word["box"]) for segment in segments for word in segment["words"])
        pages.append(Page(str(root / f"funsd/data/images/{path.stem}.png"), words))
    return pages


def _born_digital(root: Path) -> Sequence[Page]:
    stem = root / "born/Challenge1_Training"
    return read_labels(f"{stem}_Task1_GT", "icdar2013", f"{stem}_Task12_Images")


def _mtwi(root: Path) -> Sequence[Page]:
    return read_labels(root / "mtwi/data/txt_1000", "icdar2015", root / "mtwi/data/image_1000")


def _registered(name: str, _: Path) -> list[Page]:
    from charnet_d2.data.catalog import load_dataset, record_to_page  # It imports torch.

    return list(map(record_to_page, load_dataset(name)))


CROPS = ("svt_test", "svtp_test", "iiit5k_test")
SETS = {
    "svt": ValidationSet("recall", _svt, labelled_words),
    "funsd": ValidationSet("F", _funsd, bag_of_words),
    "born": ValidationSet("F", _born_digital, bag_of_words),
    **{name: ValidationSet("accuracy", partial(_crops, name), whole_text) for name in CROPS},
    "mtwi": ValidationSet("invented", _mtwi, invented_words),
}


def find_set(name: str) -> ValidationSet:
    """Any other name is a registered set or a label file, scored end to end."""
    return SETS.get(name) or ValidationSet("F", partial(_registered, name), end_to_end)


def spread(pages: Sequence[Page], limit: int | None) -> list[Page]:
    """At most `limit`, from all over the set."""
    count = min(limit or len(pages), len(pages))
    return [pages[index * len(pages) // count] for index in range(count)]
