"""Draw docs/demo.jpg with the renderer, and docs/demo_read.jpg with what the embedded model reads in it."""

from pathlib import Path
from random import Random

import cv2
import numpy as np

from charnet_d2 import TextSpotter
from charnet_d2 import geometry as geo
from charnet_d2.images import write_image
from charnet_d2.images.photometry import add_noise
from charnet_d2.synth import curves, layout
from charnet_d2.synth.fonts import FontSource

SIZE = (960, 480)
# Text, font, centre, scale, degrees, ink, board.
SIGNS = [
    ("Harbour Market", "Vollkorn-Bold", (280, 90), 1.2, -4, (250, 250, 250), (110, 60, 20)),
    ("FRESH COFFEE", "Lato-Black", (750, 120), 0.9, 0, (30, 40, 150), None),
    ("Open daily 8:30", "OpenSans-Regular", (220, 250), 0.9, 3, (30, 30, 30), (225, 240, 245)),
    ("Only $4.99", "Roboto-BoldItalic", (620, 320), 1.1, -22, (20, 20, 20), (40, 205, 250)),
    ("EXIT 27", "IBMPlexMono-Bold", (870, 350), 0.9, 90, (255, 255, 255), (70, 130, 20)),
    ("Boats leave from Pier B", "SourceSerifPro-Regular", (220, 400), 0.7, 0, (50, 40, 30), None),
]


def draw_scene() -> np.ndarray:
    fonts = {font.path.stem: font for font in FontSource([]).fonts if font.path}
    corners = np.array([[(235, 215, 190), (215, 225, 235)], [(175, 195, 205), (190, 185, 170)]], np.uint8)
    image = cv2.resize(corners, SIZE)
    for text, font, centre, scale, degrees, ink, board in SIGNS:
        if text.isupper() and board is None:
            mask = curves.set_curved([text.split()], fonts[font], Random(29)).mask
        else:
            mask = layout.set_lines([text.split()], fonts[font], Random(1)).mask
        mask = np.pad(mask, 8)
        pose = geo.translation(*centre) @ geo.rotation(np.radians(degrees)) @ np.diag([scale, scale, 1])
        pose = pose @ geo.translation(-mask.shape[1] / 2, -mask.shape[0] / 2)
        for colour, layer in ((board, np.full_like(mask, 255)), (ink, mask)):
            if colour:
                opacity = cv2.warpAffine(layer, pose[:2], SIZE)[..., None] / 255
                image = (image * (1 - opacity) + opacity * colour).astype(np.uint8)
    return add_noise(image, 2, Random(0))


if __name__ == "__main__":
    path = Path(__file__).resolve().parents[1] / "docs/demo.jpg"
    write_image(path, draw_scene())
    write_image(path.with_stem("demo_read"), TextSpotter()(path).draw())
