"""The pictures that labels belong to."""

import os
from contextlib import suppress
from dataclasses import replace

import numpy as np

from ...errors import InputError
from ...images import image_size, read_image
from ...text.results import Page


def read_labelled_image(page: Page) -> np.ndarray:
    """The picture that a page's coordinates fit."""
    image = read_image(page.file, page.apply_exif, page.frame, page.seconds)
    height, width = image.shape[:2]
    if page.width and (page.width, page.height) != (width, height):
        raise InputError(f"{page.file}: is {width} x {height}, but its labels say {page.width} x {page.height}")
    return image


def with_size(page: Page) -> Page:
    """The page with its picture's size, which COCO's tools need. That of an unreadable picture stays unknown."""
    if not (page.width and page.height) and os.path.isfile(page.file):
        with suppress(InputError, OSError):
            size = read_labelled_image(page).shape[1::-1] if page.frame else image_size(page.file, page.apply_exif)
            return replace(page, width=size[0], height=size[1])
    return page
