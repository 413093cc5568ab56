"""Read pictures with RapidOCR, and write its lines as our JSON Lines: model-made labels to train the line network on.

Lines that it is not sure of are marked ###. The file also serves as the second reader of `charnet label`.

It needs an environment of its own, with `pip install rapidocr==3.10.0 openvino`, and not this package.
Example: python tools/read_with_teacher.py material/receipts --output material/receipts/teacher.jsonl
"""

import argparse
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"

import numpy as np
from rapidocr import EngineType, RapidOCR

_SURE = 0.96
_LOOSE_ENDS, _LOOSE_SIDES = 0.1, 0.09  # in heights, by which its boxes are roomier than ours
_SETTINGS = {
    "Global.use_cls": False,
    "Global.log_level": "error",
    "Det.limit_side_len": 384,  # Its default enlarges small pictures, at four times the cost.
    "Det.engine_type": EngineType.OPENVINO,
    "Rec.engine_type": EngineType.OPENVINO,
    "Rec.rec_batch_num": 1,
    "EngineConfig.openvino.inference_num_threads": 1,
    "EngineConfig.openvino.enable_cpu_pinning": False,  # Several of these processes would share one core.
}


def read_pages(pictures: list[Path], folder: Path) -> Iterator[dict[str, Any]]:
    teacher = RapidOCR(params=_SETTINGS)
    for picture in pictures:
        found = teacher(picture)
        lines = zip(found.txts, found.scores, found.boxes, strict=True) if getattr(found, "txts", None) else ()
        words = [{"text": text if score >= _SURE else "###", "polygon": _tightened(box)} for text, score, box in lines]
        yield {"file": os.path.relpath(picture, folder), "words": words}


def _tightened(box: np.ndarray) -> list[list[float]]:
    along, down = box[1] - box[0], box[3] - box[0]
    inward = _LOOSE_ENDS * along * np.linalg.norm(down) / max(np.linalg.norm(along), 1), _LOOSE_SIDES * down
    return (box + np.array([[1, 1], [-1, 1], [-1, -1], [1, -1]]) @ inward).tolist()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--output", type=Path, required=True)
    args = parser.parse_args()
    with args.output.open("w", buffering=1) as output:
        for page in read_pages(sorted(args.folder.rglob("*.[jp][pn]g")), args.output.parent):
            print(json.dumps(page), file=output)
