"""Pictures with known text, drawn with Pillow and so independently of the training renderer."""

from dataclasses import replace

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from charnet_d2 import Character, Page, Word
from charnet_d2.data.formats import write_jsonl

SIGN = ["Fresh Coffee", "OPEN DAILY", "Table 42"]
SIGN_WORDS = " ".join(SIGN).split()


def draw_lines(lines=SIGN, size=(480, 270), font_size=40, origin=(40, 30), ink="black", paper="white", mode="RGB"):
    """The picture, and a Word for each word in it."""
    image = Image.new(mode, size, paper)
    pen, font, words = ImageDraw.Draw(image), ImageFont.load_default(font_size), []
    for row, line in enumerate(lines):
        x, y = origin[0], origin[1] + 1.6 * font_size * row
        for text in line.split():
            pen.text((x, y), text, ink, font)
            left, top, right, bottom = np.add(
                pen.textbbox((x, y), text, font), np.array([0, -1, 0, 1]) * font_size / 12
            )
            words.append(Word(text, np.array([[left, top], [right, top], [right, bottom], [left, bottom]], np.float32)))
            x += font.getlength(text) + 0.45 * font_size
    return image, tuple(words)


def with_characters(word):
    """A word of `draw_lines`, with a box for each character."""
    ends = np.array([[ImageFont.load_default(100).getlength(word.text[:end])] for end in range(len(word.text) + 1)])
    top, bottom = (start + ends / ends[-1] * (end - start) for start, end in word.polygon[[[0, 1], [3, 2]]])
    quads = np.stack([top[:-1], top[1:], bottom[1:], bottom[:-1]], 1).astype(np.float32)
    return replace(word, chars=tuple(map(Character, word.text, quads)))


def draw_arc(text, radius, font_size=44):
    """Round the top of a circle, or if the radius is negative, round its bottom. Also gives each letter's quad."""
    side, font = int(2 * abs(radius) + 3 * font_size), ImageFont.load_default(font_size)
    image, quads, pitch = Image.new("L", (side, side), "white"), [], 0.8 * font_size
    box = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * (pitch / 2, 0.42 * font_size) - (0, radius)
    for place, letter in enumerate(text):
        angle, ink = (place - (len(text) - 1) / 2) * pitch / radius, Image.new("L", image.size)
        ImageDraw.Draw(ink).text((side / 2, side / 2 - radius), letter, "white", font, "mm")
        image.paste("black", mask=ink.rotate(-np.degrees(angle), Image.Resampling.BICUBIC))
        quads.append(box @ [[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]] + side / 2)
    return image, np.array(quads, np.float32)


def turn(image, words, degrees):
    turned = image.rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor="white")
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    before, after = np.divide([image.size, turned.size], 2)
    return turned, [Word(word.text, (word.polygon - before) @ [[cos, -sin], [sin, cos]] + after) for word in words]


def assert_words(page, truth):
    """The same texts in the same order, and each word's four corners, in order, within a third of its height."""
    assert [word.text for word in page] == [word.text for word in truth]
    for word, true in zip(page, truth, strict=True):
        middle, height = len(word.polygon) // 2, np.linalg.norm(true.polygon[0] - true.polygon[3])
        assert np.abs(word.polygon[[0, middle - 1, middle, -1]] - true.polygon).max() < height / 3, word.text


def bgr(image):
    return np.array(image.convert("RGB"))[..., ::-1].copy()


def write_labelled_set(folder, count=4):
    """Pictures with word labels alone. Returns the label file."""
    folder.mkdir(parents=True, exist_ok=True)
    pages = []
    for number in range(count):
        image, words = draw_lines(["Garden Road", f"EXIT {number}70"], (256, 128), 24 + number, (12, 12))
        image.save(folder / f"{number}.png")
        pages.append(Page(str(folder / f"{number}.png"), words, *image.size))
    write_jsonl(pages, folder / "labels.jsonl")
    return folder / "labels.jsonl"
