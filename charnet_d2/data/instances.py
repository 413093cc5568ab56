"""Between our result objects and detectron2's Instances."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
import torch
from detectron2.structures import Boxes, Instances, RotatedBoxes, polygons_to_bitmask

from .. import geometry as geo
from ..text.alphabet import Alphabet
from ..text.results import Character, Word


class ItemList(Sequence):
    """A sequence that can be a field of Instances: it takes the masks and index arrays that tensors take.

    It is no `list`, because `Instances.cat` would turn one into a plain list.
    """

    def __init__(self, items: Iterable[Any] = ()) -> None:
        self._items = list(items)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return ItemList(self._items[index])
        if np.ndim(index) == 0:
            return self._items[index]
        positions = torch.arange(len(self))[index.cpu() if isinstance(index, torch.Tensor) else index]
        return ItemList(self._items[position] for position in positions.tolist())

    def __len__(self) -> int:
        return len(self._items)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._items)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, list | ItemList) and self._items == list(other)

    def __repr__(self) -> str:
        return repr(self._items)

    @classmethod
    def cat(cls, lists: Sequence["ItemList"]) -> "ItemList":
        return cls(chain.from_iterable(lists))


def words_to_instances(
    words: Sequence[Word], image_size: tuple[int, int], alphabet: Alphabet, upright: bool = False, masks: bool = False
) -> tuple[Instances, Instances]:
    """Words and characters. A character's `word_index` is its word's position among the words.

    `pred_boxes` are RotatedBoxes or, if `upright`, Boxes. With `masks`, the words have `pred_masks`.
    """
    chars = [char for word in words for char in word.chars]
    characters = _to_instances(chars, image_size, alphabet.encode("".join(char.text for char in chars)), upright)
    characters.word_index = torch.tensor([i for i, word in enumerate(words) for _ in word.chars], dtype=torch.int64)
    instances = _to_instances(words, image_size, [0] * len(words), upright)
    if masks:
        instances.pred_masks = _masks([word.polygon for word in words], image_size)
    return instances, characters


def instances_to_words(words: Instances, characters: Instances | None = None) -> tuple[Word, ...]:
    """With `characters`, the words must be unfiltered, or `word_index` would point at the wrong ones."""
    chars: list[list[Character]] = [[] for _ in words.pred_texts]
    if characters is not None:
        found = map(Character, characters.pred_texts, characters.pred_polygons, characters.scores.tolist())
        for index, char in zip(characters.word_index.tolist(), found, strict=True):
            chars[index].append(char)
    return tuple(map(Word, words.pred_texts, words.pred_polygons, words.scores.tolist(), map(tuple, chars)))


def _rotated_boxes(polygons: Sequence[np.ndarray]) -> RotatedBoxes:
    """Boxes along the text, round polygons that start at its top left and run clockwise."""
    rects = geo.quads_to_rects(np.array(list(map(_enclosing_quad, polygons)), np.float32).reshape(-1, 4, 2))
    # detectron2's angles are in degrees, anticlockwise.
    angles = -np.degrees(np.arctan2(rects[:, 5], rects[:, 4]))
    return RotatedBoxes(torch.from_numpy(np.column_stack([rects[:, :4], angles])))


def _upright_boxes(polygons: Sequence[np.ndarray], image_size: tuple[int, int]) -> Boxes:
    bounds = np.array([(polygon.min(axis=0), polygon.max(axis=0)) for polygon in polygons], np.float32)
    boxes = Boxes(torch.from_numpy(bounds.reshape(-1, 4)))
    boxes.clip(image_size)
    return boxes


def _masks(polygons: Sequence[np.ndarray], image_size: tuple[int, int]) -> torch.Tensor:
    """Only each word's own window is written, so the rest of NumPy's zeros need take no memory."""
    masks = np.zeros((len(polygons), *image_size), bool)
    for mask, polygon in zip(masks, polygons, strict=True):
        left, top = np.floor(polygon.min(axis=0)).astype(int).clip(0)
        right, bottom = np.ceil(polygon.max(axis=0)).astype(int).clip(0)
        window = mask[top:bottom, left:right]
        if window.size and len(polygon) > 2:
            window[:] = polygons_to_bitmask([np.subtract(polygon, (left, top)).ravel()], *window.shape)
    return torch.from_numpy(masks)


def _to_instances(
    regions: Sequence[Word | Character], image_size: tuple[int, int], classes: list[int], upright: bool
) -> Instances:
    polygons = [region.polygon for region in regions]
    return Instances(
        image_size,
        pred_boxes=_upright_boxes(polygons, image_size) if upright else _rotated_boxes(polygons),
        scores=torch.tensor([region.score for region in regions], dtype=torch.float32),
        pred_classes=torch.tensor(classes, dtype=torch.int64),
        pred_texts=ItemList(region.text for region in regions),
        pred_polygons=ItemList(polygons),
    )


def _enclosing_quad(polygon: np.ndarray) -> np.ndarray:
    if len(polygon) == 4:
        return polygon
    line = geo.centre_line(polygon)
    direction = geo.unit(line[-1] - line[0])
    axes = np.stack([direction, geo.downward(direction)])
    (left, top), (right, bottom) = (polygon @ axes.T).min(0), (polygon @ axes.T).max(0)
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]]) @ axes
