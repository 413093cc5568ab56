"""The ICDAR Robust Reading rules: one-to-one matching at IoU over 0.5, and when a reading is right."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import shapely

from ..text.results import IGNORED_TEXT, Word
from .marks import Marks
from .overlaps import find_overlaps, ratio

MIN_IOU = 0.5
MAX_IGNORED_SHARE = 0.5
PUNCTUATION = frozenset("!?.:,*\"()[]/'\u00b7")
_PUNCTUATION_TO_SPACE = str.maketrans(dict.fromkeys(PUNCTUATION, " "))
# Latin and Greek letters, less the signs for times and divide and the Greek raised dot.
_DICTIONARY_WORD = re.compile("[-A-Za-z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u01bf\u01c4-\u027f\u0386\u0388-\u03ff]{3,}")


def mark_detection(truth: Sequence[Word], results: Sequence[Word]) -> Marks:
    return _mark(truth, results, lambda _text, _reading: True)


def mark_end_to_end(truth: Sequence[Word], results: Sequence[Word]) -> Marks:
    return _mark(truth, results, _reads_right)


def mark_word_spotting(truth: Sequence[Word], results: Sequence[Word]) -> Marks:
    # Cleaning leaves no punctuation to forgive, so the end-to-end rule becomes plain equality.
    return mark_end_to_end([replace(word, text=_dictionary_form(word.text)) for word in truth], results)


def _mark(truth: Sequence[Word], results: Sequence[Word], is_right: Callable[[str, str], bool]) -> Marks:
    marks = Marks.unmatched([word.ignored for word in truth], len(results))
    pairs = find_overlaps(truth, results, shapely.make_valid)
    on_ignored = np.isnan(marks.truth[pairs.truth])
    swallowed = on_ignored & (ratio(pairs.shared_area, pairs.result_area) > MAX_IGNORED_SHARE)
    marks.results[pairs.result[swallowed]] = np.nan

    iou = ratio(pairs.shared_area, pairs.truth_area + pairs.result_area - pairs.shared_area)
    fits = (iou > MIN_IOU) & ~on_ignored & ~np.isnan(marks.results[pairs.result])
    used_truth, used_results = set(), set()
    # First fit in file order, on geometry alone: a wrong reading uses the true word up.
    for true, found in zip(pairs.truth[fits].tolist(), pairs.result[fits].tolist(), strict=True):
        if true in used_truth or found in used_results:
            continue
        used_truth.add(true)
        used_results.add(found)
        if is_right(truth[true].text, results[found].text):
            marks.truth[true] = marks.results[found] = 1
        else:
            marks.misread[found] = true
    return marks


def _reads_right(text: str, reading: str) -> bool:
    """Case-blind, and the reading may lack one punctuation mark at each end."""
    text = text.upper()
    starts = (0, 1) if text[:1] in PUNCTUATION else (0,)
    ends = (None, -1) if text[-1:] in PUNCTUATION else (None,)
    return reading.upper() in [text[start:end] for start in starts for end in ends]


def _dictionary_form(text: str) -> str:
    """The bare word, or the ignore mark if a dictionary would not list it."""
    text = text[:-2] if text.endswith(("'s", "'S")) else text
    text = text.strip("-").translate(_PUNCTUATION_TO_SPACE).strip()
    return text if _DICTIONARY_WORD.fullmatch(text) else IGNORED_TEXT
