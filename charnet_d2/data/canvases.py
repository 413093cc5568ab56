"""Training canvases packed with straightened words, as the second look will see them."""

from collections.abc import Callable
from random import Random

import numpy as np

from .. import geometry as geo
from ..geometry.crops import CROP_HEIGHT, Crop, pack
from ..geometry.phrases import find_phrases, join
from ..images.photometry import log_uniform
from .augmentation import RandomPhotometry, jitter_polygon
from .regions import move_regions, shift_regions
from .scenes import Scene

LabelledCrop = tuple[np.ndarray, np.ndarray]  # a picture and its regions

_LOW_WATER = 96  # crops kept in hand, so that a canvas mixes many pictures
_HIGH_WATER = 400
_WORDS_PER_SCENE = 32
_NARROWEST_CROP = 32
_SEARCHED = 48  # for a crop that fits a gap


def choose_words(scene: Scene, repeats: int, decoys: float, rng: Random) -> list[tuple[np.ndarray, int | None]]:
    """Polygons to straighten, each with its number of characters if that is to set the crop's width."""
    # A word without character boxes teaches only the word branch, so it comes up less often.
    polygons = [
        (polygon, len(word.text) if rng.random() < 0.6 else None)
        for word, polygon in zip(scene.words, scene.polygons, strict=True)
        for _ in range(repeats)
        if not word.ignored and (word.chars or rng.random() < 0.3)
    ]
    # The second look reads whole phrases, and must part their words.
    for phrase in find_phrases(scene.polygons):
        for start in range(len(phrase) - 1):
            members = phrase[start : start + rng.randint(2, 4)]
            if all(scene.words[index].chars for index in members):
                polygons.append((join([scene.polygons[index] for index in members]), None))
    if rng.random() < decoys:
        height, angle = log_uniform(rng, 10, 60), rng.gauss(0, 0.2)
        centre = np.array(scene.image.shape[1::-1]) * (rng.random(), rng.random())
        rect = np.array([*centre, height * rng.uniform(1, 3), height, np.cos(angle), np.sin(angle)])
        polygons.append((geo.rects_to_quads(rect), None))
    return rng.sample(polygons, min(len(polygons), _WORDS_PER_SCENE))


def straighten(scene: Scene, polygon: np.ndarray, characters: int | None, rng: Random) -> LabelledCrop:
    """The crop of a polygon as a first pass might have found it, with the regions that it shows."""
    crop = Crop(jitter_polygon(polygon, rng), characters, log_uniform(rng, 0.82, 1.18))
    return crop.cut(scene.image), move_regions(scene.regions, crop.from_picture, (crop.width, CROP_HEIGHT))


class CropPool:
    """Straightened words of recent scenes. `next_scene` supplies more when they run low.

    Args:
        repeats: how many differently jittered crops each word gives, to spread the cost of loading a picture.
        decoys: crops of arbitrary places, per scene, which teach the second look to reject.
        blur: the greatest radius of the blur that some crops get.
    """

    def __init__(self, next_scene: Callable[[Random], Scene], repeats: int, decoys: float, blur: float) -> None:
        self._next_scene, self._repeats, self._decoys = next_scene, repeats, decoys
        self._photometry = RandomPhotometry(invert=0.3, blur=blur)
        self._crops: list[LabelledCrop] = []

    def add(self, scene: Scene, rng: Random) -> None:
        if len(self._crops) <= _HIGH_WATER:
            for polygon, characters in choose_words(scene, self._repeats, self._decoys, rng):
                image, regions = straighten(scene, polygon, characters, rng)
                self._crops.append((self._photometry.apply(image, rng), regions))

    def take(self, room: int, must_fit: bool, rng: Random) -> LabelledCrop:
        """A crop, cut short if it is wider than the room. With `must_fit`, one that fits is preferred."""
        while len(self._crops) < _LOW_WATER:
            self.add(self._next_scene(rng), rng)
        start = rng.randrange(len(self._crops))
        order = range(start, start - _SEARCHED, -1)
        fitting = (index for index in order if must_fit and self._crops[index][0].shape[1] <= room)
        image, regions = self._crops.pop(next(fitting, start))
        if must_fit and image.shape[1] > room:
            self._crops.append((image, regions.copy()))  # it only fills a gap here, so it gets another turn
        regions["window"][:, 2] = min(image.shape[1], room)
        return image[:, :room], regions


def fill_canvas(size: int, next_pool: Callable[[], CropPool], rng: Random) -> LabelledCrop:
    crops: list[LabelledCrop] = []
    for _ in range(size // CROP_HEIGHT):
        room = size
        while room >= _NARROWEST_CROP:
            # A row's first draw is blind, so that long words are not passed over.
            crops.append(next_pool().take(room, must_fit=room < size, rng=rng))
            room -= crops[-1][0].shape[1]
    canvas, corners = pack([image for image, _ in crops], size)
    placed = [shift_regions(regions, *corner) for (_, regions), corner in zip(crops, corners, strict=True)]
    return canvas, np.concatenate(placed)
