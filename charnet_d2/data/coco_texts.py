"""The texts that detectron2's `register_coco_instances` drops, read again from the set's `json_file`."""

import os
from functools import lru_cache
from pathlib import Path
from typing import Any

from detectron2.data import MetadataCatalog
from detectron2.utils.file_io import PathManager

from ..errors import InputError, blame
from .formats import coco
from .formats.source import LabelFile

Record = dict[str, Any]

_STOCK_SETS = ("coco_20", "keypoints_coco_", "lvis_")


def has_texts(record: Record) -> bool:
    texts = [entry.get("text") for entry in record.get("annotations", ()) if not entry.get("iscrowd")]
    return bool(record.get("annotations")) and all(isinstance(text, str) for text in texts)


def with_coco_texts(record: Record, dataset_name: str | None = None) -> Record:
    """The record with what its COCO file says of its words. One that has texts, or no such file, is left as it is.

    A mapper is not told a record's data set. Without `dataset_name`, those that hold its picture must agree.
    """
    if "apply_exif" in record or (has_texts(record) and any("text" in entry for entry in record["annotations"])):
        return record
    versions: dict[str, Record] = {}
    for name, json_file, root in _coco_sets(str(record.get("file_name")), dataset_name):
        try:
            if restored := _restore(record, json_file, root):
                versions[name] = restored
        except InputError:
            if record.get("annotations"):  # Otherwise no text is needed.
                raise
    first = next(iter(versions.values()), record)
    if any(_texts(version) != _texts(first) for version in versions.values()):
        raise InputError(
            f"{record['file_name']}: has different texts in {' and '.join(versions)};"
            " register only one of these, or use register_text_dataset"
        )
    return first


def _coco_sets(picture: str, dataset_name: str | None) -> list[tuple[str, str, str]]:
    """The name, file and picture folder of each set that may hold this picture."""
    sets = [
        (name, os.fspath(metadata.json_file), os.fspath(metadata.image_root))
        for name, metadata in MetadataCatalog.items()
        if dataset_name in (None, name) and hasattr(metadata, "json_file") and hasattr(metadata, "image_root")
    ]
    # A file may name pictures outside its folder. Those that detectron2 registers are large, and do not.
    outlying = [entry for entry in sets if dataset_name or not entry[0].startswith(_STOCK_SETS)]
    return [entry for entry in sets if picture.startswith(entry[2])] or (outlying if os.path.isabs(picture) else [])


def _restore(record: Record, json_file: str, root: str) -> Record | None:
    picture = str(record.get("file_name"))
    if not PathManager.isfile(json_file):
        return None
    path = PathManager.get_local_path(json_file)
    found = _index(path, os.stat(path).st_mtime_ns, root).get((picture, record.get("image_id")))
    if found is None:
        return None
    image, labels = found
    # The stock loader leaves some annotations out, so they are told apart by their boxes.
    waiting: dict[tuple[float, ...], list[Record]] = {}
    for box, fields in labels:
        waiting.setdefault(box, []).append(fields)
    annotations = []
    for entry in record.get("annotations", ()):
        if not (same_box := waiting.get(tuple(entry.get("bbox", ())))):
            return None
        annotations.append(entry | same_box.pop(0))
    return record | image | ({"annotations": annotations} if annotations else {})


@lru_cache(maxsize=16)
def _index(path: str, _modified: int, root: str) -> dict[tuple[str, Any], tuple[Record, list[tuple[Any, Record]]]]:
    """By picture and id: what a record lacks, and each annotation's box with what it lacks."""
    index = {}
    with blame(path):
        for image, labels in coco.parse(LabelFile(Path(path))):
            words = []
            for annotation, word in labels:
                outline = {"segmentation": [word.polygon.ravel().tolist()], "iscrowd": int(word.ignored)}
                fields = {"text": word.text, "chars": [char.to_dict() for char in word.chars], **outline}
                words.append((tuple(annotation.get("bbox", ())), fields))
            about = {"apply_exif": image.get("apply_exif", True), "page": image.get("page", 0)}
            index[os.path.join(root, image["file_name"]), image["id"]] = about, words
    return index


def _texts(record: Record) -> list[str]:
    return [entry["text"] for entry in record.get("annotations", ())]
