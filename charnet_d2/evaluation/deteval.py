"""DetEval as Total-Text's Python script has it: detection with part credit for split and merged words.

Of a pair, `recall` is the share of the true word that is covered and `precision` the share of the result.
The rounding, and the mix of strict and loose comparisons, are the script's.
"""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import shapely

from ..text.results import Word
from .icdar import MAX_IGNORED_SHARE
from .marks import Marks
from .overlaps import find_overlaps, ratio

MIN_RECALL = 0.7
MIN_PRECISION = 0.6
PART_CREDIT = 0.8


def mark_deteval(truth: Sequence[Word], results: Sequence[Word]) -> Marks:
    marks = Marks.unmatched([word.ignored for word in truth], len(results))
    pairs = find_overlaps(truth, results, partial(shapely.buffer, distance=0))
    on_ignored = np.isnan(marks.truth[pairs.truth])
    swallowed = on_ignored & (pairs.shared_area / (pairs.result_area + 1) > MAX_IGNORED_SHARE)
    marks.results[pairs.result[swallowed]] = np.nan

    counted = ~on_ignored & ~np.isnan(marks.results[pairs.result])
    true, found = pairs.truth[counted], pairs.result[counted]
    recall = ratio(pairs.shared_area, pairs.truth_area)[counted].round(2)
    precision = ratio(pairs.shared_area, pairs.result_area)[counted].round(2)

    # One to one. The script does not ask that the covering and the covered result be the same.
    covering = _exclusive(true, found, recall > MIN_RECALL)
    covered = _exclusive(true, found, precision > MIN_PRECISION)
    matched = covering & np.isin(true, true[covered])
    marks.truth[true[matched]] = marks.results[found[matched]] = 1

    for index, group in _unmatched_with_several(true, recall, marks.truth):
        parts = group[(precision[group] >= MIN_PRECISION) & (marks.results[found[group]] == 0)]
        if recall[parts].sum() >= MIN_RECALL:
            marks.truth[index] = marks.results[found[parts]] = 1 if len(parts) == 1 else PART_CREDIT

    for index, group in _unmatched_with_several(found, precision, marks.results):
        parts = group[(recall[group] >= MIN_PRECISION) & (marks.truth[true[group]] == 0)]
        if precision[parts].sum() >= MIN_PRECISION and (len(parts) > 1 or recall[parts[0]] >= MIN_RECALL):
            marks.results[index] = marks.truth[true[parts]] = 1 if len(parts) == 1 else PART_CREDIT
    return marks


def _exclusive(true: np.ndarray, found: np.ndarray, passes: np.ndarray) -> np.ndarray:
    """The pairs that pass, and share neither member with another that does."""
    return passes & (np.bincount(true, passes)[true] == 1) & (np.bincount(found, passes)[found] == 1)


def _unmatched_with_several(
    owners: np.ndarray, share: np.ndarray, credit: np.ndarray
) -> Iterator[tuple[int, np.ndarray]]:
    """In order, each word without credit that overlaps two or more others, and the pairs that it is in."""
    order = np.argsort(owners, kind="stable")
    starts = np.searchsorted(owners[order], np.arange(len(credit) + 1))
    several = np.bincount(owners[share > 0], minlength=len(credit)) > 1
    for index in np.flatnonzero(several & (credit == 0)).tolist():
        yield index, order[starts[index] : starts[index + 1]]
