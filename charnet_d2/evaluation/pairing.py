"""Which result belongs to which picture, when the two sides name it differently."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..data.formats.source import LABEL_SUFFIXES, LabelFile
from ..errors import InputError
from ..images import IMAGE_SUFFIXES
from ..text.results import Page
from .alignment import align

_MAX_NAMES_SHOWN = 5
_ADELAIDET_DIGITS = 7

Folders = tuple[str, ...]
Moment = tuple[int, float | None]


def pair_pages(truth: Iterable[Page], results: Iterable[Page]) -> list[tuple[Page, Page]]:
    """Each true page with its result, which is in the same coordinates, and empty if there is none.

    `gt_img_1.txt`, `res_img_1.txt` and `photos/img_1.jpg` are one picture. Folders count as far as the
    truth has them: with truth for `a/1.jpg` and `b/2.jpg`, `run/a/1.jpg` is the first, `b/1.jpg` neither.
    """
    pages = list(truth)
    index = _Index(pages)
    paired: dict[int, Page] = {}
    problems = defaultdict(list)
    for result in results:
        numbers = index.find(result)
        if not numbers:
            problems["results for pictures that are not in the truth"].append(result.file)
        elif len(numbers) > 1:
            names = " or ".join(pages[number].file for number in numbers[:2])
            problems["results that fit several pictures"].append(f"{result.file} ({names})")
        elif numbers[0] in paired:
            problems["two results for one picture"].append(f"{paired[numbers[0]].file} and {result.file}")
        else:
            paired[numbers[0]] = align(pages[numbers[0]], result)
    if problems:
        raise InputError("; ".join(f"{cause}: {_listed(names)}" for cause, names in problems.items()))
    return [(page, paired.get(number, Page(page.file, (), frame=page.frame))) for number, page in enumerate(pages)]


class _Index:
    def __init__(self, pages: list[Page]) -> None:
        self._paths = [_path(page.file) for page in pages]
        self._by_folders: dict[Folders, dict[tuple[str, Moment], list[int]]] = defaultdict(dict)
        seen, repeated = set(), []
        for number, (page, path) in enumerate(zip(pages, self._paths, strict=True)):
            if (path, _moment(page)) in seen:
                repeated.append(str(path))
            seen.add((path, _moment(page)))
            for folders in _innermost_folders(path):
                self._by_folders[folders].setdefault((_picture_name(path), _moment(page)), []).append(number)
        if repeated:
            raise InputError(f"pictures that are in the truth twice: {_listed(repeated)}")

    def find(self, result: Page) -> list[int]:
        """The numbers of the pages that this result fits best."""
        path = _path(result.file)
        folders = next((tail for tail in _innermost_folders(path) if tail in self._by_folders), ())
        name, moment, pictures = _picture_name(path), _moment(result), self._by_folders[folders]
        numbers = pictures.get((name, moment), [])
        if not numbers and name.isdigit():  # AdelaiDet's 0001001.txt is for 1001.jpg.
            numbers = pictures.get((name.zfill(_ADELAIDET_DIGITS), moment), [])
        numbers = [n for n in numbers if self._paths[n].parent.parts == folders] or numbers
        return [n for n in numbers if self._paths[n].name == path.name] or numbers


def _moment(page: Page) -> Moment:
    """Which page of a document, or which frame of a video. A file's only page need not be numbered."""
    return max(page.frame, 1), page.seconds


def _path(file: str) -> Path:
    return Path(file.replace("\\", "/"))


def _innermost_folders(path: Path) -> Iterator[Folders]:
    """For a/b/1.jpg: (a, b), then (b,), then ()."""
    folders = path.parent.parts
    return (folders[start:] for start in range(len(folders) + 1))


def _picture_name(path: Path) -> str:
    if path.suffix.lower() in LABEL_SUFFIXES:
        return LabelFile(path).picture_stem.casefold()
    return (path.stem if path.suffix.lower() in IMAGE_SUFFIXES else path.name).casefold()


def _listed(names: list[str]) -> str:
    more = len(names) - _MAX_NAMES_SHOWN
    return ", ".join(names[:_MAX_NAMES_SHOWN]) + (f" and {more} more" if more > 0 else "")
