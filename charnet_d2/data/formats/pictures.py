"""The pictures that labels belong to."""

import numpy as np

from ...errors import InputError
from ...images import read_image
from ...text.results import Page


def read_labelled_image(page: Page) -> np.ndarray:
    """The picture that a page's coordinates fit."""
    image = read_image(page.file, page.apply_exif, page.frame)
    height, width = image.shape[:2]
    if page.width and (page.width, page.height) != (width, height):
        raise InputError(f"{page.file}: is {width} x {height}, but its labels say {page.width} x {page.height}")
    return image
