"""PDFs and videos with known content."""

import cv2
from pictures import draw_lines


def word_picture(text):
    return draw_lines([text], (240, 112))[0]


def write_pdf(path, *texts):
    """A scan with one word a page."""
    first, *rest = map(word_picture, texts)
    first.save(path, "PDF", save_all=True, append_images=rest, resolution=150)


def write_video(path, frames, rate):
    codec = cv2.VideoWriter.fourcc(*("MJPG" if path.suffix == ".avi" else "mp4v"))
    writer = cv2.VideoWriter(str(path), codec, rate, frames[0].shape[1::-1])
    for frame in frames:
        writer.write(frame)
    writer.release()
