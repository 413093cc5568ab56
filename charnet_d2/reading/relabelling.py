"""Runs the labelling of characters over many pictures, for training and for `charnet label`."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

from ..data.formats import read_labelled_image
from ..errors import InputError
from ..text.results import Page
from .labelling import label_characters, needs_characters
from .loop import ReadingLoop


@dataclass
class Tally:
    """Words that lacked character boxes, and those of them that got some."""

    tried: int = 0
    accepted: int = 0

    @property
    def share(self) -> float:
        return self.accepted / max(self.tried, 1)


def relabel_pages(
    loop: ReadingLoop,
    pages: Iterable[Page],
    tally: Tally,
    straighten: bool = True,
    count_rule: bool = True,
    on_error: Callable[[InputError], None] | None = None,
) -> Iterator[Page]:
    """Each page with its picture's size and the character boxes that were accepted, which `tally` counts.

    With `on_error`, a page whose picture cannot be read goes on unchanged.
    """
    for page in pages:
        wanted = sum(map(needs_characters, page))
        try:
            image = read_labelled_image(page)
        except InputError as error:
            if on_error is None:
                raise
            on_error(error)
        else:
            words = label_characters(loop, image, page.words, straighten, count_rule)
            page = replace(page, words=words, width=image.shape[1], height=image.shape[0])
        tally.tried += wanted
        tally.accepted += wanted - sum(map(needs_characters, page))
        yield page
