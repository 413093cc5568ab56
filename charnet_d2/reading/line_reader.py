"""Reads crops with the line network: each as a sequence, in which spaces part the words."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from ..decoding.candidates import Candidate
from ..decoding.sequences import BOX_UNIT, FRAME, Span, find_spans, search
from ..geometry.crops import CROP_HEIGHT, WORD_HEIGHT, Crop, in_rows
from ..images.grey import GAP, lay_in_row, most_contrast, normalise
from ..text.alphabet import UNKNOWN, Alphabet
from ..text.classes import UNREAD, UNREAD_TEXT, LineClasses
from ..text.vocabulary import choose
from .crop_reader import Proposal, joined
from .network import LineNetwork, allowed_classes
from .settings import ReadingSettings

_STRETCH = 1.15  # the middle of what it is trained on
_MARGIN, _EXACT_MARGIN = 16, 4  # pixels at a crop's ends, for a character that the outline missed
_EDGE = 8  # A word that ends within this many pixels of its crop's edge may go on beyond it,
_CUT_DOUBT = 0.7  # so its score falls by this factor.
_FOREIGN_DOUBT = 0.8  # Text that is upside down looks foreign too, so it is never sure.
_OUTLINE_SHARE = 0.5  # of a word's top and bottom that the crop's outline gives; its characters give the rest
_DETECTION_POWER = 0.2  # brings the strength of its characters to the scale of the word branch's scores
_LEADERS = ".-_*="


class LineReader:
    """A `CropReader`."""

    def __init__(self, network: LineNetwork, settings: ReadingSettings) -> None:
        self._network, self._settings, self.alphabet = network, settings, network.alphabet
        self._classes, self._narrowing = LineClasses(network.alphabet), None
        if settings.allow:
            symbols = (network.alphabet.symbols[label] for label in allowed_classes(network.alphabet, settings.allow))
            self.alphabet = Alphabet("".join(symbols))
            self._classes, known = LineClasses(self.alphabet), self._classes
            self._narrowing = self._classes.taken_from(known)
        self._columns = np.array(self._classes.encode(self.alphabet.symbols))
        self._shapes = [members[:1] for members in self._classes.members]
        self._leaders = "".join(chr(number) for number in self._classes.encode(_LEADERS) if number > UNREAD)

    def __call__(self, image: np.ndarray, proposals: Sequence[Proposal], exact: bool = False) -> list[list[Candidate]]:
        margin = _EXACT_MARGIN if exact else _MARGIN
        found: list[list[Candidate]] = []
        crops = [Crop(p.polygon, widening=p.widening, stretch=_STRETCH, margin=margin) for p in proposals]
        for row in in_rows(crops, GAP):
            pixels, lefts = lay_in_row([normalise(most_contrast(crop.sample(image))) for crop in row])
            probabilities, boxes = self._network.frames(pixels)
            probabilities = self._narrowed(probabilities)
            for crop, left in zip(row, lefts, strict=True):
                own = slice(left // FRAME, (left + crop.width) // FRAME)
                found.append(self._read_crop(crop, proposals[len(found)], probabilities[own], boxes[own], exact))
        return found

    def _narrowed(self, probabilities: np.ndarray) -> np.ndarray:
        """Where the network sees a character, it is one of those allowed."""
        if self._narrowing is None:
            return probabilities
        kept, counted = np.full((len(probabilities), len(self._classes)), 1e-30, np.float32), self._narrowing != UNKNOWN
        np.add.at(kept.T, self._narrowing[counted], probabilities.T[counted])
        characters = kept[:, UNREAD + 1 :]
        characters *= probabilities[:, UNREAD + 1 :].sum(1, keepdims=True) / characters.sum(1, keepdims=True)
        return kept

    def _read_crop(
        self, crop: Crop, proposal: Proposal, frames: np.ndarray, boxes: np.ndarray, exact: bool
    ) -> list[Candidate]:
        sides = boxes * BOX_UNIT + (0, 0, CROP_HEIGHT / 2, CROP_HEIGHT / 2)
        sides[:, :2] += FRAME * (np.arange(len(sides))[:, None] + 0.5)
        read = (self._read_span(crop, span, frames, sides) for span in find_spans(frames, self._leaders))
        # Anything else is a neighbour that shows in the margin.
        words = [w for w in read if w and crop.margin <= w.polygon[:2, 0].mean() <= crop.width - crop.margin]
        if not exact:
            words = list(_as_found(words, crop, proposal.sources, self._settings.split_at_gaps))
        placed = (crop.word_to_picture(word.polygon, word.quads, 0) for word in words)
        return [
            replace(word, polygon=polygon, quads=quads) for word, (polygon, quads) in zip(words, placed, strict=True)
        ]

    def _read_span(self, crop: Crop, span: Span, frames: np.ndarray, sides: np.ndarray) -> Candidate | None:
        """In the crop's coordinates."""
        frames, sides = frames[span.start : span.end], sides[span.start : span.end]
        if span.foreign:
            outline = crop.word_box()
            outline[:, 0] = outline[:, 0].clip(FRAME * span.start, FRAME * span.end)
            text = 2 * UNREAD_TEXT  # So it competes as a short word: it beats a guess, and yields to a sure reading.
            return Candidate(outline, 1.0, text, _FOREIGN_DOUBT * float(frames[:, UNREAD].max()), foreign=True)
        spellings = search(frames)
        options = [(spelling.classes.translate(self._shapes), spelling.probability) for spelling in spellings]
        index, text, chance = choose(options, self.alphabet.symbols, self._settings.spelling_weight)
        if not text:
            return None
        places = list(spellings[index].frames)
        peaks, quads = frames[places], _quads(sides[places])
        strengths = peaks[np.arange(len(text)), list(map(ord, spellings[index].classes))]
        presences = peaks[:, UNREAD + 1 :].sum(1)
        return Candidate(
            _outline(quads),
            max(float(strengths.mean()), chance) ** _DETECTION_POWER,  # A lone I is spread thinly over its frames.
            text,
            chance * span.certainty,
            quads,
            strengths / presences,
            peaks[:, self._columns] / presences[:, None],
        )


def _as_found(words: list[Candidate], crop: Crop, sources: Sequence[Candidate], split: bool) -> Iterator[Candidate]:
    """Says which words the crop cut short. Unless they are to be `split`, those of one source are joined."""
    outlines = [crop.from_picture(source.polygon) for source in sources]
    extents = np.array([(outline[:, 0].min(), outline[:, 0].max()) for outline in outlines]).reshape(-1, 2)
    ends = np.array([word.polygon[:2, 0] for word in words]).reshape(-1, 1, 2)
    overlaps = np.minimum(ends[..., 1], extents[:, 1]) - np.maximum(ends[..., 0], extents[:, 0])
    for _, group in groupby(zip(overlaps.argmax(1).tolist(), words, strict=True), lambda pair: pair[0]):
        parts = [word for _, word in group]
        if not split and len(parts) > 1 and not any(part.foreign for part in parts):
            parts = [joined(parts, _outline(np.concatenate([part.quads for part in parts])))]
        for word in parts:
            cuts = bool(word.polygon[0, 0] < _EDGE), bool(word.polygon[1, 0] > crop.width - _EDGE)
            score = word.score * (_CUT_DOUBT if any(cuts) else 1)
            yield replace(word, score=score, cut_short=cuts)


def _quads(sides: np.ndarray) -> np.ndarray:
    """From rows of left, right, top and bottom."""
    sides[:, 1::2] = np.maximum(sides[:, 1::2], sides[:, ::2] + 1)
    return sides[:, [0, 2, 1, 2, 1, 3, 0, 3]].reshape(-1, 4, 2).astype(np.float32)


def _outline(quads: np.ndarray) -> np.ndarray:
    tops, bottoms = quads[:, 0, 1].tolist(), quads[:, 2, 1].tolist()
    top = _OUTLINE_SHARE * (CROP_HEIGHT - WORD_HEIGHT) / 2 + (1 - _OUTLINE_SHARE) * min(tops)
    bottom = _OUTLINE_SHARE * (CROP_HEIGHT + WORD_HEIGHT) / 2 + (1 - _OUTLINE_SHARE) * max(bottoms)
    left, right = quads[0, 0, 0], max(quads[-1, 1, 0], quads[0, 1, 0])
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]], np.float32)
