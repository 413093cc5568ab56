"""Text data sets in detectron2's catalog.

A record is a standard data set dict, plus `apply_exif` and `page`, as in our JSON Lines. Its annotations add
`text` and `chars`, a list of {"text", "polygon"} that is empty or has one entry per non-space character.
`iscrowd` marks ignored text.
"""

import difflib
import logging
import os
import re
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from detectron2.data import DatasetCatalog, MetadataCatalog
from detectron2.data.datasets import coco as stock_coco
from detectron2.structures import BoxMode

from ..errors import InputError, blame
from ..files import FilePath, cache_folder
from ..synth import Renderer, Style
from ..synth.dataset import LABELS_FILE, write_dataset
from ..text.results import IGNORED_TEXT, Page, Word
from .coco_texts import with_coco_texts
from .formats import read_labels
from .formats.lazy import LazySequence
from .formats.pictures import with_size
from .formats.words import box_corners, make_page, make_word
from .rotated_coco import adapt_rotated_evaluator

Record = dict[str, Any]

ALIAS_PREFIX = "charnet_"

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Benchmark:
    """Where a built-in data set lies. Of `images`, and of `labels`, the first that exists is used."""

    folder: str
    images: tuple[str, ...]
    labels: tuple[str, ...]
    format: str | None
    numbers: range | None = None  # Keeps img_<n> for these n.

    def read(self) -> Sequence[Page]:
        pages = read_labels(self._find(self.labels), self.format, self._find(self.images))
        if self.numbers is None:
            return pages
        stems = {f"img_{number}" for number in self.numbers}
        return [page for page in pages if Path(page.file).stem.lower() in stems]

    def _find(self, names: tuple[str, ...]) -> Path:
        folder = Path(os.environ.get("DETECTRON2_DATASETS", "datasets"), self.folder).expanduser()
        for name in names:
            if (folder / name).exists():
                return folder / name
        hint = f"set DETECTRON2_DATASETS to the folder that holds {self.folder}/"
        raise InputError(f"{folder / names[0]}: not found; {hint}")


@dataclass(frozen=True)
class RenderedSet:
    """Pictures with word labels alone, rendered into the cache on first use. They need no download."""

    name: str
    count: int

    def read(self) -> Sequence[Page]:
        folder = cache_folder() / f"{self.name}_v1"
        if not folder.exists():
            folder.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
                draft = Path(scratch, self.name)
                write_dataset(draft, Renderer(style=_EASY_STYLE), self.count, (320, 256), self.name, False)
                with suppress(OSError):  # Another rank may have finished first.
                    draft.rename(folder)
        return read_labels(folder / LABELS_FILE)


_EASY_STYLE = Style(heights=(12, 32), turned=0, curved=0, stacked=0, degraded=0.3)
_ICDAR2015_TRAINVAL = Benchmark(
    "icdar2015", ("ch4_training_images",), ("ch4_training_localization_transcription_gt",), "icdar2015"
)
BUILTIN_DATASETS: dict[str, Benchmark | RenderedSet] = {
    "rendered_train": RenderedSet("rendered_train", 100),
    "rendered_val": RenderedSet("rendered_val", 30),
    "icdar2015_train": replace(_ICDAR2015_TRAINVAL, numbers=range(1, 901)),
    "icdar2015_val": replace(_ICDAR2015_TRAINVAL, numbers=range(901, 1001)),
    "icdar2015_trainval": _ICDAR2015_TRAINVAL,
    "icdar2015_test": Benchmark(
        "icdar2015",
        ("ch4_test_images",),
        ("Challenge4_Test_Task4_GT", "Challenge4_Test_Task1_GT"),
        "icdar2015",
    ),
    "icdar2013_train": Benchmark(
        "icdar2013", ("Challenge2_Training_Task12_Images",), ("Challenge2_Training_Task1_GT",), "icdar2013"
    ),
    "icdar2013_test": Benchmark(
        "icdar2013", ("Challenge2_Test_Task12_Images",), ("Challenge2_Test_Task1_GT",), "icdar2013"
    ),
    "mlt2017_train": Benchmark(
        "mlt2017", ("ch8_training_images",), ("ch8_training_localization_transcription_gt_v2",), "mlt2017"
    ),
    "mlt2017_val": Benchmark(
        "mlt2017", ("ch8_validation_images",), ("ch8_validation_localization_transcription_gt_v2",), "mlt2017"
    ),
    "totaltext_train": Benchmark(
        "totaltext", ("Images/Train", "train_images"), ("Groundtruth/Polygon/Train", "train_gts"), None
    ),
    "totaltext_test": Benchmark(
        "totaltext", ("Images/Test", "test_images"), ("Groundtruth/Polygon/Test", "test_gts"), None
    ),
    "synthtext": Benchmark("SynthText", (".",), ("gt.mat",), "synthtext"),
}


def register_text_dataset(
    name: str, labels: FilePath, images: FilePath | None = None, format: str | None = None
) -> None:
    """Register labels in any format of `read_labels`. They are read when the data set is first used."""
    if name in DatasetCatalog:
        raise InputError(f"a data set named {name!r} is already registered")
    _register(name, _Loader(partial(read_labels, labels, format, images)))


def register_builtin_datasets() -> None:
    """Register the benchmarks, which are looked for under $DETECTRON2_DATASETS when they are used.

    Other projects use some of these names, and may take them at any time. Each set also has a name with ALIAS_PREFIX.
    """
    _let_others_take_builtin_names()
    for name, benchmark in BUILTIN_DATASETS.items():
        for alias in name, ALIAS_PREFIX + name:
            if alias not in DatasetCatalog:
                _register(alias, _Loader(benchmark.read, gives_way=alias == name))


def catalog_name(name_or_path: str) -> str:
    """The name under which detectron2's own parts find what `load_dataset` gives."""
    register_builtin_datasets()
    if name_or_path in BUILTIN_DATASETS and not isinstance(DatasetCatalog.data.get(name_or_path), _Loader):
        logger.warning("Another project has registered %s; CharNet uses its own set of that name", name_or_path)
        return ALIAS_PREFIX + name_or_path
    if name_or_path not in DatasetCatalog:
        _register_path(name_or_path)
    return name_or_path


def load_dataset(name_or_path: str) -> Sequence[Record]:
    """Records by registered name, or by `LABELS[,images=FOLDER][,format=NAME]`, registered on the way.

    A built-in name means our set, even if another project has registered it too.
    """
    records = DatasetCatalog.get(name := catalog_name(name_or_path))
    if not isinstance(DatasetCatalog[name], _Loader):
        records = [with_coco_texts(record, name) for record in records]
    if len(records) == 0:
        raise InputError(f"{name_or_path}: the data set has no labelled pictures")
    # Looking at all of a lazy data set would take minutes.
    checked = records[:: len(records) // 100 + 1] if isinstance(records, LazySequence) else records
    if missing := [record["file_name"] for record in checked if not os.path.isfile(record["file_name"])]:
        raise InputError(
            f"{name_or_path}: picture {missing[0]} not found ({len(missing)} of {len(checked)} looked for);"
            " if they are in another folder, name the data set as LABELS,images=FOLDER"
        )
    return records


def page_to_record(page: Page, image_id: int) -> Record:
    size = {"height": page.height, "width": page.width} if page.height and page.width else {}
    annotations = [_word_to_annotation(word) for word in page]
    record = {"file_name": page.file, "image_id": image_id, **size}
    return {**record, "apply_exif": page.apply_exif, "page": page.frame, "annotations": annotations}


def record_to_page(record: Record) -> Page:
    """Also takes users' own records, whose annotations need `text`, and `segmentation` or `bbox`."""
    record = with_coco_texts(record)
    with blame(f"the record of {record.get('file_name')}"):
        words = tuple(map(_annotation_to_word, record.get("annotations", ())))
        return make_page(str(record["file_name"]), words, record)


@dataclass(frozen=True)
class _Loader:
    """Our entry in the catalog. One that `gives_way` leaves when another project registers its name."""

    read_pages: Callable[[], Sequence[Page]]
    gives_way: bool = False

    def __call__(self) -> Sequence[Record]:
        pages = self.read_pages()
        records = LazySequence(partial(_record_at, pages), range(len(pages)))
        return records if isinstance(pages, LazySequence) else list(records)


def _gives_way(name: str) -> bool:
    return isinstance(held := DatasetCatalog.data.get(name), _Loader) and held.gives_way


class _CatalogForOthers:
    """The catalog as `register_coco_instances` sees it. After 0.6, that registers only names which look free."""

    def __contains__(self, name: str) -> bool:
        return name in DatasetCatalog and not _gives_way(name)

    def __getattr__(self, attribute: str) -> Any:
        return getattr(DatasetCatalog, attribute)


@cache
def _let_others_take_builtin_names() -> None:
    """The stock method asserts on a name that is taken, and AdelaiDet registers icdar2015_train when imported."""
    stock_register = DatasetCatalog.register

    def register(name: str, func: Callable[[], Any]) -> None:
        if _gives_way(name):
            DatasetCatalog.remove(name)
            MetadataCatalog.pop(name, None)
        stock_register(name, func)

    DatasetCatalog.register = register
    stock_coco.DatasetCatalog = _CatalogForOthers()


def _register(name: str, loader: _Loader) -> None:
    adapt_rotated_evaluator()
    DatasetCatalog.register(name, loader)
    MetadataCatalog.get(name).set(evaluator_type="text", thing_classes=["text"])


def _register_path(name: str) -> None:
    labels, *options = re.split(r"\s*,\s*(images|format)\s*=\s*", os.path.expandvars(name))
    if not labels or not os.path.exists(Path(labels).expanduser()):
        near = difflib.get_close_matches(labels, DatasetCatalog.list())
        hint = f"did you mean {' or '.join(near)}?" if near else f"built in are {', '.join(BUILTIN_DATASETS)}"
        raise InputError(f"{labels}: neither a registered data set nor a label file or folder; {hint}")
    register_text_dataset(name, labels, **dict(zip(options[::2], options[1::2], strict=True)))


def _record_at(pages: Sequence[Page], index: int) -> Record:
    return page_to_record(with_size(pages[index]), index)


def _word_to_annotation(word: Word) -> Record:
    return {
        "bbox": [*word.polygon.min(axis=0).tolist(), *word.polygon.max(axis=0).tolist()],
        "bbox_mode": BoxMode.XYXY_ABS,
        "category_id": 0,
        # A point or a line repeats itself, since detectron2 and COCO refuse a polygon of under three points.
        "segmentation": [np.resize(word.polygon, (max(len(word.polygon), 3), 2)).ravel().tolist()],
        "iscrowd": int(word.ignored),
        "text": word.text,
        "chars": [{"text": char.text, "polygon": char.polygon.tolist()} for char in word.chars],
    }


def _annotation_to_word(annotation: Record) -> Word:
    outlines = annotation.get("segmentation")
    if isinstance(outlines, list) and len(outlines) == 1:
        points = outlines[0]
    elif annotation["bbox_mode"] == BoxMode.XYWHA_ABS:
        x, y, width, height, angle = map(float, annotation["bbox"])
        points = cv2.boxPoints(((x, y), (width, height), -angle))[[1, 2, 3, 0]]  # From the top left.
    else:
        points = box_corners(*BoxMode.convert(list(annotation["bbox"]), annotation["bbox_mode"], BoxMode.XYXY_ABS))
    text = IGNORED_TEXT if annotation.get("iscrowd") else annotation["text"]
    return make_word(text, points, chars=annotation.get("chars"))
