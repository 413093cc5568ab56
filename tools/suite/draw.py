"""Draw a labelled validation suite with Chromium, which shares no drawing code with the training renderer.

Example: python tools/suite/draw.py --fonts fonts --backgrounds photos --output suite
"""

import argparse
import html
import json
import os
import shutil
import subprocess
from base64 import b64decode, b64encode
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import cv2
import numpy as np

from charnet_d2 import InputError, Page, Word
from charnet_d2.data.formats import write_jsonl
from charnet_d2.errors import exit_on_bad_input
from charnet_d2.geometry import for_opencv, rotation, transform_points
from charnet_d2.images import read_image, write_image


class Kind(NamedTuple):
    pictures: int
    slant: float = 0  # how far a corner may move, as a share of the side
    turn: float = 0  # radians
    wear: float = 0  # strength of uneven light, blur and noise; without any, the picture is saved as PNG


KINDS = {
    "closeups": Kind(30, 0.04, 0.03, 1),
    "signs": Kind(30, 0.09, 0.14, 1),
    "receipts": Kind(8, 0.002, 0.02, 0.4),
    "screens": Kind(8),
    "turned": Kind(30, 0.04, 0, 0.7),
    "clutter": Kind(30, 0.08, 0.1, 0.7),
}
_HERE = Path(__file__).parent
_FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    " --disable-component-update --disable-sync --dump-dom"
)


def find(folder: Path, pattern: str) -> list[Path]:
    if not (paths := sorted(folder.rglob(pattern), key=lambda path: (path.name, path))):
        raise InputError(f"{folder}: no file is named like {pattern}")
    return paths


def make_material(fonts: list[Path], photos: list[Path]) -> dict[str, Any]:
    """What the page draws with. Where none of a list's faces is there, any of the fonts stands in."""
    lists: dict[str, list[str]] = {}
    for row in (_HERE / "phrases.txt").read_text("utf-8").splitlines()[1:]:
        name, _, entries = row.partition(": ")
        lists.setdefault(name, []).extend(entries.split(" | "))
    files = {font.stem: b64encode(font.read_bytes()).decode() for font in fonts}
    faces = {}
    for role in ("plain", "fancy", "till", "screen"):
        families = ([name for name in files if name.startswith(start)] for start in lists[f"{role} faces"])
        faces[role] = [family for family in families if family] or [list(files)]
    urls = ["data:image/jpeg;base64," + b64encode(photo.read_bytes()).decode() for photo in photos]
    return {"lists": lists, "fonts": files, "faces": faces, "photos": urls}


def run_browser(job: dict[str, Any]) -> list[dict[str, Any]]:
    """For each picture, its flat artwork as a PNG with transparency, and its words."""
    if not (browser := shutil.which("chromium")):
        raise InputError("chromium: not found on the PATH")
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    with TemporaryDirectory() as folder:
        page, template = Path(folder, "page.html"), (_HERE / "page.html").read_text("utf-8")
        page.write_text(template.replace("JOB", json.dumps(job).replace("<", "\\u003c")), "utf-8")
        command = [browser, *_FLAGS.split(), *as_root, f"--user-data-dir={folder}/profile", page.as_uri()]
        done = subprocess.run(command, capture_output=True, encoding="utf-8")
    body = done.stdout.partition("<body>")[2].partition("</body>")[0]
    if not body.startswith("["):
        raise RuntimeError(f"chromium drew nothing:\n{done.stderr}")
    return json.loads(html.unescape(body))


def photograph(
    artwork: np.ndarray, photo: np.ndarray, kind: Kind, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The BGRA artwork before the photo as a camera sees it, and the homography, which keeps all of it in view."""
    height, width = artwork.shape[:2]
    size = (width, height)
    corners = np.array([[0, 0], [width, 0], size, [0, height]], np.float32)
    moved = corners + rng.uniform(-kind.slant, kind.slant, (4, 2)) * size
    moved = transform_points(moved, rotation(rng.uniform(-kind.turn, kind.turn)))
    moved = (moved - moved.min(axis=0)) / np.ptp(moved, axis=0) * size
    matrix = cv2.getPerspectiveTransform(corners, moved.astype(np.float32))
    layer = cv2.cvtColor(artwork, cv2.COLOR_RGBA2mRGBA)  # Premultiplied, or the warp would darken the edges.
    layer = cv2.warpPerspective(layer, for_opencv(matrix), size, borderMode=cv2.BORDER_REPLICATE).astype(np.float32)
    picture = layer[..., :3] + cv2.resize(photo, size, interpolation=cv2.INTER_CUBIC) * (1 - layer[..., 3:] / 255)
    if kind.wear:
        light = cv2.resize(rng.random((3, 3, 2), np.float32), size, interpolation=cv2.INTER_CUBIC) * kind.wear
        picture = picture * (1 - 0.3 * light[..., :1]) + 40 * light[..., 1:] ** 2  # Shade and glare.
        picture = cv2.GaussianBlur(picture, (0, 0), 0.3 + kind.wear * rng.uniform(0.1, 1.1))
        picture += rng.standard_normal(picture.shape, np.float32) * kind.wear * rng.uniform(1, 6)
    return picture.clip(0, 255).round().astype(np.uint8), matrix


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for folder in ("--fonts", "--backgrounds", "--output"):
        parser.add_argument(folder, type=Path, required=True, metavar="DIR")
    parser.add_argument("--font-pattern", default="[kKvV]*.[ot]tf", help="keep these fonts out of training")
    parser.add_argument("--background-pattern", default="*9.jpg", help="keep these photos out of training")
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=list(KINDS))
    parser.add_argument("--count", type=int, choices=range(1, 101), metavar="1-100", help="pictures of each kind")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args(argv)
    photos = find(args.backgrounds, args.background_pattern)
    material = make_material(find(args.fonts, args.font_pattern), photos)
    for name in args.kinds:
        kind, seed, pages = KINDS[name], args.seed % 2**32, []
        rng = np.random.default_rng([seed, *name.encode()])
        job = {"kind": name, "count": args.count or kind.pictures, "seed": seed, "state": int(rng.integers(2**32))}
        order = rng.permutation(len(photos))
        for index, drawn in enumerate(run_browser(material | job)):
            artwork = cv2.imdecode(np.frombuffer(b64decode(drawn["png"]), np.uint8), cv2.IMREAD_UNCHANGED)
            picture, matrix = photograph(artwork, read_image(photos[order[index % len(photos)]]), kind, rng)
            if kind.wear:  # A first, rougher compression, as pictures from the web have had.
                _, rough = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(50, 95))])
                picture = cv2.imdecode(rough, cv2.IMREAD_COLOR)
            path = args.output / name / f"{index:03}.{'jpg' if kind.wear else 'png'}"
            write_image(path, picture)
            words = (Word(word["text"], transform_points(np.array(word["polygon"]), matrix)) for word in drawn["words"])
            pages.append(Page(str(path), tuple(words), picture.shape[1], picture.shape[0]))
        write_jsonl(pages, args.output / name / "labels.jsonl")
        print(f"{name}: {len(pages)} pictures, {sum(not word.ignored for page in pages for word in page)} words")


if __name__ == "__main__":
    with exit_on_bad_input():
        main()
