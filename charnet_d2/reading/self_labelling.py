"""Labels for self-training: what was surely read stays, and all other text is marked to be ignored."""

from collections.abc import Sequence

import shapely

from .. import geometry as geo
from ..text.results import IGNORED_TEXT, Page, Word

SURE_ALONE = 0.9  # the least score of a word that no second reader confirms
_COVERED = 0.5  # the share of a word that must lie in the second reader's word or line


def sure_labels(page: Page, second: Sequence[Word] | None = None) -> tuple[Word, ...]:
    """From all that was read of a picture, however unsurely. `second` is another reader's words, or its lines."""
    if second is None:
        sure, missed = {word for word in page if word.score >= SURE_ALONE}, []
    else:
        ours, theirs = (geo.to_shapely([word.polygon for word in words]) for words in (page, second))
        first, other = shapely.STRtree(theirs).query(ours)
        covered = shapely.area(shapely.intersection(ours[first], theirs[other])) > _COVERED * shapely.area(ours[first])
        pairs = [(page[i], second[j]) for i, j in zip(first[covered], other[covered], strict=True)]
        sure = {word for word, line in pairs if f" {word.text} " in f" {' '.join(line.text.split())} "}
        confirmed = dict.fromkeys(second, 0)
        for word, line in pairs:
            confirmed[line] += len(word.glyphs) * (word in sure)
        # Text that we missed must not be learned as background.
        missed = [line.polygon for line, count in confirmed.items() if count < len(line.glyphs) or not count]
    unsure = [word.polygon for word in page if word not in sure]
    ignored = (Word(IGNORED_TEXT, polygon) for polygon in (*unsure, *page.unread, *missed))
    return (*(word for word in page if word in sure), *ignored)
