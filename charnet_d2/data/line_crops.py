"""Training crops for the line network: cut from a line's picture as loosely as a finder would, and laid in a row."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from random import Random

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from ..decoding.sequences import BOX_UNIT, FRAME
from ..geometry.crops import CROP_HEIGHT, WORD_HEIGHT
from ..images import photometry
from ..images.grey import GAP, normalise
from ..images.photometry import log_uniform
from ..synth.lines import MARGIN, PICTURE_HEIGHT, TEXT_HEIGHT, LinePicture
from ..text.classes import BLANK, SPACE, UNREAD, UNREAD_TEXT, LineClasses

ANY = -1  # a frame's owner where the characters' places are unknown
_LENGTH_STEP = 256  # Few lengths, since torch prepares its kernels anew for each.
_SLACK = 3  # pixels round a text of unknown boxes that still count as its own


@dataclass(frozen=True, slots=True)
class LineCrop:
    """Only the pixels from `start` to `end` are learned from. `line.boxes` and `line.text` are those between."""

    line: LinePicture
    start: float
    end: float


def cut_line(line: LinePicture, rng: Random) -> LineCrop:
    line = _bent(line, rng) if rng.random() < (0.08 if line.printed else 0.3) else line
    matrix, width = _window(line, rng)
    size = (width, CROP_HEIGHT)
    image = cv2.warpAffine(line.image, matrix, size, flags=cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    image = _degrade(image, line, rng)
    if line.boxes is None:
        start, end = matrix[0] @ [[MARGIN, line.image.shape[1] - MARGIN], [PICTURE_HEIGHT / 2] * 2, [1, 1]]
        kept = LinePicture(image, line.text, None, line.any_case, line.any_spaces)
        return LineCrop(kept, max(start - _SLACK, 0), min(end + _SLACK, width))
    boxes = _move_boxes(line.boxes, matrix)
    if sum(map(str.isalpha, line.text)) > 3 and rng.random() < 0.015:  # so that the loop knows to turn it over
        turned = np.hstack([size - boxes[:, 2:].max(0), size - boxes[:, :2].min(0)])
        return LineCrop(LinePicture(cv2.flip(image, -1), UNREAD_TEXT, turned[None]), 0, width)
    shown = np.flatnonzero(
        (boxes[:, 0] > -2) & (boxes[:, 2] < width + 2) & np.array([c != " " for c in line.text], bool)
    )
    if not len(shown):
        return LineCrop(LinePicture(image, line.text[:0], boxes[:0]), 0, 0 if line.text else width)
    first, last = shown[0], shown[-1] + 1
    # A character that the crop cuts through may be read or not.
    start, end = max(boxes[first, 0], 0) if first else 0, min(boxes[last - 1, 2], width) if last < len(boxes) else width
    return LineCrop(LinePicture(image, line.text[first:last], boxes[first:last], line.any_case), start, end)


def _bent(line: LinePicture, rng: Random) -> LinePicture:
    """As a curve that was not quite followed, or a sign that recedes."""
    width = line.image.shape[1]
    columns, middle = np.arange(width, dtype=np.float32), PICTURE_HEIGHT / 2
    along = ((columns - width / 2) / max(width - 2 * MARGIN, 2 * TEXT_HEIGHT)).clip(-0.6, 0.6)
    sag = rng.triangular(-6, 6, 0) * np.cos(along * rng.uniform(3, 8) + rng.choice((0, 0, 1.5)))
    scale = 1 + along * rng.triangular(-0.6, 0.6, 0)
    below = (np.arange(PICTURE_HEIGHT, dtype=np.float32)[:, None] - middle - sag) / scale
    lean = np.gradient(sag) * rng.choice((0, 1))  # Letters stay upright, or turn with the curve.
    image = cv2.remap(line.image, columns + lean * below, middle + below, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    if line.boxes is None:
        return replace(line, image=image)
    boxes, places = line.boxes.copy(), line.boxes[:, ::2].mean(1, keepdims=True).clip(0, width - 1).astype(int)
    boxes[:, 1::2] = middle + sag[places] + (boxes[:, 1::2] - middle) * scale[places]
    return replace(line, image=image, boxes=boxes)


def _window(line: LinePicture, rng: Random) -> tuple[np.ndarray, int]:
    """The map from the picture to the crop, and the crop's width."""
    wobble = (0.4 if line.printed else 1) * (1.8 if rng.random() < 0.1 else 1)
    length = line.image.shape[1] - 2 * MARGIN
    scale = WORD_HEIGHT / TEXT_HEIGHT * np.exp(np.clip(rng.gauss(-0.02, 0.11), -0.4, 0.22))
    stretch = scale * log_uniform(rng, 0.85, 1.35)
    if line.text and line.text != UNREAD_TEXT and rng.random() < 0.75:  # Wide letters cost more, and teach no more.
        stretch = min(stretch, max(rng.uniform(13, 19) * len(line.text) / length, 0.6 * stretch))
    margins = [rng.choice((rng.uniform(0, 8), rng.uniform(0, 18))) for _ in "lr"]
    if line.boxes is not None and len(line.text) > 8 and rng.random() < 0.2:
        margins[rng.randrange(2)] = -rng.uniform(0, 0.35) * length * stretch
    width = 4 * int(np.ceil((length * stretch + sum(margins)) / 4))
    slope = wobble * rng.gauss(0, min(2.2 / max(length, 1), 0.07))
    slant = wobble * rng.gauss(0, 0.13) - (rng.uniform(0.1, 0.3) if rng.random() < 0.04 else 0)
    linear = np.array([[stretch, slant * scale], [slope * scale, scale]])
    target = (margins[0] + length * stretch / 2, CROP_HEIGHT / 2 + rng.gauss(0, 1.3 * max(wobble, 1)))
    return np.column_stack([linear, target - linear @ (line.image.shape[1] / 2, PICTURE_HEIGHT / 2)]), max(width, 8)


def _move_boxes(boxes: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    centres = (boxes[:, :2] + boxes[:, 2:]) / 2 @ matrix[:, :2].T + matrix[:, 2]
    halves = (boxes[:, 2:] - boxes[:, :2]) / 2 * matrix.diagonal()
    return np.hstack([centres - halves, centres + halves])


def _degrade(image: np.ndarray, line: LinePicture, rng: Random) -> np.ndarray:
    real = line.boxes is None  # It has its camera's faults already.
    if rng.random() < (0.4 if real else 0.55 if line.printed else 0.8):
        pitch = image.shape[1] / (len(line.text) + 1)  # Narrow letters bear less.
        image = photometry.blur(image, rng.uniform(0.3, 1.3 if real or line.printed else min(pitch / 7, 2.3)), rng)
    if rng.random() < 0.2:  # Over-exposure after the blur makes lit signs bloom.
        image = cv2.convertScaleAbs(image, alpha=log_uniform(rng, 0.7, 1.5))
    if rng.random() < 0.55:
        # Small text is enlarged together with its noise and its compression.
        size, shrink = image.shape[::-1], rng.uniform(0.5, 1)
        small = cv2.resize(image, None, fx=shrink, fy=shrink)
        small = photometry.add_noise(small, image.std() * log_uniform(rng, 0.03, 0.22), rng)
        small = photometry.sharpen(small, rng) if rng.random() < 0.25 else small
        image = cv2.resize(photometry.compress(small, rng.randint(25, 85)) if rng.random() < 0.5 else small, size)
    image = normalise(image)
    return cv2.bitwise_not(image) if rng.random() < (0.15 if line.printed else 0.4) else image


def lay_out(crops: Sequence[LineCrop], classes: LineClasses) -> dict[str, Tensor]:
    """A row of crops, and its targets. S crops, L characters at most in each, and T frames in the row:

    "row"     (1, CROP_HEIGHT, length)
    "spans"   (S, 3)         the first frame that is learned from, their number, and the number of characters
    "labels"  (S, 1 + L, 2)  the blank's class and each character's, beside another that is as good
    "owners"  (T,)           the one class but the blank that each frame may give, or ANY
    "boxes"   (T, 4)         as the network gives them, or NaN
    """
    length = sum(crop.line.image.shape[1] + GAP for crop in crops)
    row = np.zeros((1, CROP_HEIGHT, length), np.uint8)
    owners, boxes = np.full(length // FRAME, ANY), np.full((length // FRAME, 4), np.nan, np.float32)
    labels = np.zeros((len(crops), 1 + max(1, *(len(crop.line.text) for crop in crops)), 2), int)
    spans, left = [], 0
    for crop, label in zip(crops, labels, strict=True):
        line, width = crop.line, crop.line.image.shape[1]
        row[0, :, left : left + width] = line.image
        text = line.text.replace(" ", "") if line.any_spaces else line.text
        numbers = np.array(classes.encode(text), int)
        others = np.array(classes.encode("".join(c.swapcase()[0] for c in text)), int) if line.any_case else numbers
        label[0, 1] = SPACE if line.any_spaces else BLANK
        label[1 : 1 + len(text)] = np.column_stack([numbers, np.where(others < 0, numbers, others)])
        frames = np.arange(int(left + crop.start) // FRAME, int(left + crop.end) // FRAME)
        spans.append((int(left + crop.start) // FRAME, len(frames), len(text)))
        if line.boxes is not None and text:
            centres = (frames + 0.5) * FRAME - left
            owner = np.searchsorted(np.maximum.accumulate(line.boxes[1:, 0] + line.boxes[:-1, 2]) / 2, centres)
            inside = (centres > line.boxes[0, 0] - 1) & (centres < line.boxes[-1, 2] + 1)
            owners[frames] = np.where(inside, numbers[owner], BLANK)
            sides = line.boxes[owner][:, [0, 2, 1, 3]] - CROP_HEIGHT / 2 * np.array([0, 0, 1, 1])
            sides[:, :2] = sides[:, :2] - centres[:, None]
            boxed = inside & (numbers[owner] > UNREAD)
            boxes[frames[boxed]] = (sides[boxed] / BOX_UNIT).clip(-3, 3)
        left += width + GAP
    targets = {"row": row, "spans": np.array(spans), "labels": labels, "owners": owners, "boxes": boxes}
    return {name: torch.from_numpy(array) for name, array in targets.items()}


def join_rows(rows: Sequence[dict[str, Tensor]], device: torch.device) -> dict[str, Tensor]:
    """A batch's rows as one, on the device."""
    longest = max(row["labels"].shape[1] for row in rows)
    offsets = accumulate((len(row["owners"]) for row in rows), initial=0)
    pixels = torch.cat([row["row"] for row in rows], 2)
    spare = -pixels.shape[2] % _LENGTH_STEP
    joined = {
        "row": F.pad(pixels, (0, spare), value=128),
        "spans": torch.cat(
            [row["spans"] + row["spans"].new_tensor([at, 0, 0]) for row, at in zip(rows, offsets, strict=False)]
        ),
        "labels": torch.cat([F.pad(row["labels"], (0, 0, 0, longest - row["labels"].shape[1])) for row in rows]),
        "owners": F.pad(torch.cat([row["owners"] for row in rows]), (0, spare // FRAME), value=ANY),
        "boxes": F.pad(torch.cat([row["boxes"] for row in rows]), (0, 0, 0, spare // FRAME), value=torch.nan),
    }
    return {name: tensor.to(device) for name, tensor in joined.items()}
