"""COCO JSON: plain, with a text in each annotation, or AdelaiDet's, with Bezier curves and coded text."""

import json
import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import shapely

from ...errors import blame
from ...files import FilePath, check_version, stored_path, write_atomically
from ...text.results import IGNORED_TEXT, Page, Word
from .pictures import with_size
from .source import LabelFile, Source
from .words import box_corners, make_page, make_polygon, make_word

COCO_FORMAT_VERSION = 1
POINTS_PER_CURVE = 8

Entry = dict[str, Any]
Labels = list[tuple[Entry, Word]]

_TEXT_KEYS = ("text", "transcription", "utf8_string")
# AdelaiDet's alphabets. The code after the last letter means unknown, and the one after that is padding.
_ASCII = "".join(map(chr, range(32, 127)))
_LETTERS_AND_DIGITS = "abcdefghijklmnopqrstuvwxyz0123456789"
_UNKNOWN = "\N{REPLACEMENT CHARACTER}"


def read(source: Source) -> list[Page]:
    file = source.only_file(find(source))
    folder = file.path.absolute().parent
    folders = folder, folder / "images", folder.parent / "images"
    with blame(str(file.path)):
        return [
            make_page(source.picture_named(image["file_name"], *folders), (word for _, word in labels), image)
            for image, labels in parse(file)
        ]


def parse(file: LabelFile) -> list[tuple[Entry, Labels]]:
    """Each entry of `images`, with its annotations and their words."""
    document = file.json()
    with blame(str(file.path)):
        info = document.get("info") or {}
        check_version(info.get("charnet_d2_version", 1), COCO_FORMAT_VERSION)
        images, annotations = document["images"], document["annotations"]
        labels: dict[Any, Labels] = {image["id"]: [] for image in images}
        if len(labels) < len(images):
            raise ValueError("two images have the same id")
        alphabet = _find_alphabet([entry["rec"] for entry in annotations if entry.get("rec")])
        has_texts = any(key in entry for entry in annotations for key in (*_TEXT_KEYS, "rec"))
    for number, annotation in enumerate(annotations, 1):
        with blame(f"{file.path}: annotation {number}"):
            if annotation["image_id"] not in labels:
                raise ValueError(f"no image has the id {annotation['image_id']!r}")
            text, outline = _text(annotation, alphabet, has_texts), _outline(annotation)
            word = make_word(text, outline, annotation.get("score", 1.0), annotation.get("chars"))
            labels[annotation["image_id"]].append((annotation, word))
    return [(image, labels[image["id"]]) for image in images]


def find(source: Source) -> list[LabelFile]:
    return source.files_like(re.compile(r'"(images|annotations|categories)"\s*:\s*\['), ".json")


def write_coco(pages: Iterable[Page], path: FilePath) -> None:
    """Write words as annotations, each with its `text` and `chars`. The file appears whole or not at all."""
    info = {"charnet_d2_version": COCO_FORMAT_VERSION}
    images, count = [], 0
    with write_atomically(path) as output:
        # Annotations are written as they come, since all of a large set's characters may not fit in memory.
        output.write(f'{{"info": {json.dumps(info)}, "categories": [{{"id": 1, "name": "text"}}], "annotations": [')
        for image_id, page in enumerate(pages, 1):
            images.append({"id": image_id, **_image_entry(page, path)})
            for word in page:
                count += 1
                annotation = {"id": count, "image_id": image_id, **_annotation_entry(word)}
                output.write(("\n" if count == 1 else ",\n") + json.dumps(annotation))
        output.write(f'\n], "images": {json.dumps(images)}}}\n')


def _image_entry(page: Page, labels: FilePath) -> dict[str, Any]:
    page = with_size(page)
    name, frame = stored_path(page.file, labels), {"page": page.frame} if page.frame else {}
    moment = {} if page.seconds is None else {"seconds": page.seconds}
    return {
        "file_name": name,
        "width": page.width,
        "height": page.height,
        "apply_exif": page.apply_exif,
        **frame,
        **moment,
    }


def _annotation_entry(word: Word) -> dict[str, Any]:
    entry = word.to_dict()
    polygon = np.array(entry.pop("polygon"))
    return {
        "category_id": 1,
        "bbox": [*polygon.min(axis=0).tolist(), *np.ptp(polygon, axis=0).round(2).tolist()],
        "segmentation": [polygon.ravel().tolist()],
        "area": round(shapely.Polygon(polygon).area, 2) if len(polygon) > 2 else 0,
        "iscrowd": int(word.ignored),
        **entry,
    }


def _find_alphabet(codes: list[list[int]]) -> str:
    """The file does not name its alphabet, but the padding code gives its size."""
    highest = max(map(max, codes), default=0)
    padded = any(code[-2:] == [highest, highest] for code in codes)
    if padded and highest == len(_LETTERS_AND_DIGITS) + 1:
        return _LETTERS_AND_DIGITS
    if highest > len(_ASCII) + 1 or (padded and highest < len(_ASCII) and len(set(map(len, codes))) == 1):
        raise ValueError(f"'rec' is in a custom alphabet of {highest} codes; give each annotation a 'text' instead")
    return _ASCII


def _text(annotation: dict[str, Any], alphabet: str, required: bool) -> Any:
    if annotation.get("iscrowd") or annotation.get("ignore"):
        return IGNORED_TEXT
    for fields in annotation, annotation.get("attributes") or {}:
        for key in _TEXT_KEYS:
            if key in fields:
                return fields[key]
    if "rec" not in annotation:
        if required:
            raise ValueError("has no text, though others have")
        return ""
    letters = dict(enumerate([*alphabet, _UNKNOWN, ""]))
    text = "".join(letters.get(code, _UNKNOWN) for code in annotation["rec"])
    return text if text.strip(_UNKNOWN) else IGNORED_TEXT


def _outline(annotation: dict[str, Any]) -> Any:
    if annotation.get("bezier_pts"):
        controls = make_polygon(annotation["bezier_pts"])
        if len(controls) != 8:
            raise ValueError(f"'bezier_pts' must be 16 numbers, not {controls.size}")
        t = np.linspace(0, 1, POINTS_PER_CURVE)
        weights = np.stack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3], axis=1)
        return (weights @ controls.reshape(2, 4, 2)).reshape(-1, 2)
    if annotation.get("polys"):
        return annotation["polys"]
    outlines = annotation.get("segmentation")
    if isinstance(outlines, list) and len(outlines) == 1:
        return outlines[0]
    left, top, width, height = map(float, annotation["bbox"])
    return box_corners(left, top, left + width, top + height)
