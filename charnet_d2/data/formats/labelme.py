"""labelme: one JSON file a picture. It has no field for the text; people use `label` or `description`."""

import re
from typing import Any

from ...errors import InputError, blame
from ...text.results import IGNORED_TEXT, Page, Word
from .source import LabelFile, Source
from .words import box_corners, make_polygon, make_size, make_word

_CLASS_NAMES = {"text", "word"}


def read(source: Source, text_field: str = "label") -> list[Page]:
    pages = []
    for file in find(source) or source.files(".json"):
        document = file.json()
        with blame(str(file.path)):
            words = []
            for number, shape in enumerate(document["shapes"], 1):
                with blame(f"{file.path}: shape {number}"):
                    words.append(_make_word(shape, text_field))
            folder = file.path.parent
            picture = source.picture_named(document["imagePath"], folder, moved_to=folder)
            pages.append(Page(picture, tuple(words), *make_size(document, "imageWidth", "imageHeight")))
    return pages


def find(source: Source) -> list[LabelFile]:
    """Beside labelme's files, only a whole JSON file of another kind is passed over. A broken one is an error."""
    marked = set(source.files_like(re.compile(r'"(shapes|imagePath|imageData)"\s*:'), ".json"))
    return [file for file in source.files(".json") if file in marked or _may_be_labels(file)] if marked else []


def recognise_variant(source: Source) -> str:
    """The name of the format, by which field holds the text."""
    labels, described = set(), False
    for file in find(source):
        with blame(str(file.path)):
            for shape in file.json()["shapes"]:
                labels.add(str(shape["label"]).lower())
                described |= bool(shape.get("description"))
    only_classes = bool(labels - {IGNORED_TEXT}) and labels <= {*_CLASS_NAMES, IGNORED_TEXT}
    if described != only_classes:
        raise InputError(
            f"{source.path}: cannot tell which field holds the text;"
            " name the format as labelme (for label) or labelme-description"
        )
    return "labelme-description" if described else "labelme"


def _may_be_labels(file: LabelFile) -> bool:
    document = file.json()
    return not document or (isinstance(document, dict) and "shapes" in document)


def _make_word(shape: dict[str, Any], text_field: str) -> Word:
    kind, points = shape.get("shape_type") or "polygon", make_polygon(shape["points"])
    if kind not in ("polygon", "rectangle", "oriented_rectangle"):
        raise ValueError(f"a {kind} cannot outline a word; draw a polygon or a rectangle")
    # A rectangle's two corners are in the order that they were dragged in.
    dragged = kind == "rectangle" and len(points) == 2
    outline = box_corners(*points.min(axis=0), *points.max(axis=0)) if dragged else points
    in_label = text_field == "label" or shape["label"] == IGNORED_TEXT
    return make_word(shape["label"] if in_label else shape.get(text_field) or "", outline)
