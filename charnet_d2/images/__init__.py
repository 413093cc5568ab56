"""Pictures, PDF pages and video frames, as contiguous uint8 arrays of shape (height, width, 3), BGR."""

from .frames import FileContent, Frame, ImageSource, image_size, only_frame, read_frames, read_image, split_frames
from .pictures import IMAGE_SUFFIXES, find_images, write_image
from .pixels import MAX_PIXELS
from .video import DEFAULT_EVERY, VIDEO_SUFFIXES

__all__ = [
    "DEFAULT_EVERY",
    "IMAGE_SUFFIXES",
    "MAX_PIXELS",
    "VIDEO_SUFFIXES",
    "FileContent",
    "Frame",
    "ImageSource",
    "find_images",
    "image_size",
    "only_frame",
    "read_frames",
    "read_image",
    "split_frames",
    "write_image",
]
