"""Write trained weights as an ONNX model, which reads faster and needs no torch.

Example: charnet export output/model_best.safetensors --output reader.onnx --int8 output/config.yaml
"""

import argparse
from itertools import islice
from pathlib import Path
from random import Random

from ..errors import InputError, training_packages
from .options import require_unused

_CALIBRATION_PICTURES = 200


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("weights", metavar="WEIGHTS", help="a .safetensors or .pth file from training")
    parser.add_argument("--output", type=Path, required=True, metavar="FILE", help="the .onnx file to write")
    parser.add_argument("--int8", metavar="CONFIG", help="quantise, calibrating on this config's training pictures")


def run(args: argparse.Namespace) -> int:
    if args.output.suffix.lower() != ".onnx":
        raise InputError(f"{args.output}: must end in .onnx")
    require_unused(args.output)
    with training_packages("charnet export"):
        from detectron2.utils.env import seed_all_rng

        from ..config import load_config
        from ..data.stream import training_rows, training_samples
        from ..runtime.export import export_model
        from ..runtime.trained import load_model

        model, calibration, rows = load_model(args.weights), None, None
        if args.int8:
            seed_all_rng(0)
            cfg = load_config(args.int8)
            calibration = (sample.image for sample in islice(training_samples(cfg, Random(0)), _CALIBRATION_PICTURES))
            rows = islice(training_rows(cfg, Random(0)), _CALIBRATION_PICTURES) if model.lines else None
        export_model(model, args.output, calibration, rows)
    print(f"wrote {args.output}")
    return 0
