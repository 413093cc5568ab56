"""Options and checks that several commands share."""

import argparse
import math
from pathlib import Path

from ..errors import InputError


def add_model_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--weights", metavar="FILE", help=".onnx, .safetensors or .pth (default: embedded)")
    parser.add_argument("--device", default="cpu", help="cpu (default) or cuda")


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not a positive number")
    return int(text)


def seconds(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"{text} is not a number of seconds above 0")
    return float(text)


def require_unused(path: Path) -> None:
    if path.is_file() or (path.is_dir() and any(path.iterdir())):
        raise InputError(f"{path}: already exists; remove it or choose another --output")
