"""The protocols by name, and the totals over a set of pages."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..errors import InputError
from ..text.results import Page, Word
from .deteval import mark_deteval
from .icdar import mark_detection, mark_end_to_end, mark_word_spotting
from .marks import Marks
from .pairing import pair_pages

_CLASS_NAMES = ("text", "0", "1")  # What detection sets put in place of a transcript.


@dataclass(frozen=True, slots=True)
class Protocol:
    summary: str
    mark: Callable[[Sequence[Word], Sequence[Word]], Marks]
    reads_text: bool = False
    ranks_by_score: bool = False


@dataclass(frozen=True, slots=True)
class Scores:
    """Fractions over a whole set, and how many true words and results counted."""

    precision: float
    recall: float
    f: float
    ap: float | None
    truth_count: int
    result_count: int

    def to_dict(self) -> dict[str, float]:
        ap = {} if self.ap is None else {"ap": self.ap}
        return {"precision": self.precision, "recall": self.recall, "f": self.f, **ap}


def _mark_without_ignoring(truth: Sequence[Word], results: Sequence[Word]) -> Marks:
    """Mask TextSpotter's truth leaves illegible text out, so detecting it is a false alarm."""
    nowhere = np.zeros((1, 2), np.float32)  # A region without area hides no result.
    shrunk = [replace(word, polygon=nowhere) if word.ignored else word for word in truth]
    return mark_end_to_end(shrunk, results)


def _mark_trimmed_word_spotting(truth: Sequence[Word], results: Sequence[Word]) -> Marks:
    truth, results = ([replace(word, text=word.text.strip()) for word in side] for side in (truth, results))
    return mark_word_spotting(truth, results)


PROTOCOLS = {
    "det": Protocol("ICDAR 2015 detection", mark_detection),
    "e2e": Protocol("ICDAR 2015 end-to-end", mark_end_to_end, reads_text=True),
    "word-spotting": Protocol("ICDAR 2015 word spotting", mark_word_spotting, reads_text=True),
    "deteval": Protocol("Total-Text detection", mark_deteval),
    "totaltext-e2e": Protocol(
        "Total-Text end-to-end as in Mask TextSpotter v3", _mark_without_ignoring, reads_text=True
    ),
    "totaltext-word-spotting": Protocol(
        "Total-Text end-to-end as in AdelaiDet and DeepSolo", _mark_trimmed_word_spotting, reads_text=True
    ),
    "mlt": Protocol("ICDAR 2017 MLT detection, with AP", mark_detection, ranks_by_score=True),
}


def get_protocol(name: str) -> Protocol:
    if name not in PROTOCOLS:
        raise InputError(f"unknown protocol {name!r}: choose from {', '.join(PROTOCOLS)}")
    return PROTOCOLS[name]


def score(protocol: str, truth: Iterable[Page], results: Iterable[Page]) -> Scores:
    """Score results against truth, pairing the pages by their file names."""
    return score_pairs(protocol, pair_pages(truth, results))


def score_pairs(protocol: str, pairs: Iterable[tuple[Page, Page]]) -> Scores:
    """Score (truth, result) pages that are already paired."""
    rules = get_protocol(protocol)
    pairs = list(pairs)
    if rules.reads_text and (cause := missing_transcripts(pairs)):
        raise InputError(f"{cause}, so {protocol} cannot be scored; det scores outlines alone")
    truth_credit: list[float] = []
    result_credit: list[float] = []
    confidence: list[float] = []
    for truth, result in pairs:
        marks = rules.mark(truth.words, result.words)
        counted = np.flatnonzero(~np.isnan(marks.results))
        truth_credit += marks.truth[~np.isnan(marks.truth)].tolist()
        result_credit += marks.results[counted].tolist()
        confidence += [result[index].score for index in counted.tolist()]

    precision = sum(result_credit) / max(len(result_credit), 1)
    recall = sum(truth_credit) / max(len(truth_credit), 1)
    f = 2 * precision * recall / (precision + recall) if precision + recall else 0.0
    ap = _average_precision(result_credit, confidence, len(truth_credit)) if rules.ranks_by_score else None
    return Scores(precision, recall, f, ap, len(truth_credit), len(result_credit))


def missing_transcripts(pairs: Sequence[tuple[Page, Page]]) -> str | None:
    """Why the truth is good for detection only, if it is."""
    texts = [word.text.strip() for truth, _ in pairs for word in truth if not word.ignored]
    if (empty := texts.count("")) > len(texts) / 2:
        return f"the truth has no text for {empty} of its {len(texts)} words"
    read = (word.text.lower() for _, result in pairs for word in result)
    if len(texts) > 2 and len(set(texts)) == 1 and texts[0].lower() in _CLASS_NAMES and texts[0].lower() not in read:
        return f"the truth has no text, only the class name {texts[0]!r}"
    return None


def _average_precision(credit: list[float], confidence: list[float], truth_count: int) -> float:
    """Without interpolation. Equal scores stay in the order given."""
    hits = np.array(credit)[np.argsort(np.negative(confidence), kind="stable")]
    precisions = hits.cumsum() / np.arange(1, len(hits) + 1)
    return float(precisions @ hits) / max(truth_count, 1)
