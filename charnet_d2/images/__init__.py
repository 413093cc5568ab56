"""Pictures as arrays."""

from .pictures import (
    IMAGE_SUFFIXES,
    MAX_PIXELS,
    UNREADABLE_SUFFIXES,
    ImageSource,
    find_images,
    image_size,
    page_count,
    read_frames,
    read_image,
    write_image,
)

__all__ = [
    "IMAGE_SUFFIXES",
    "MAX_PIXELS",
    "UNREADABLE_SUFFIXES",
    "ImageSource",
    "find_images",
    "image_size",
    "page_count",
    "read_frames",
    "read_image",
    "write_image",
]
