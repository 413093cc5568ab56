"""Make trained weights the embedded model: half-precision safetensors, and int8 ONNX.

Example: python tools/embed_weights.py output/lite_finder/model_final.safetensors
"""

import argparse
from pathlib import Path

import charnet_d2
from charnet_d2.commands import cli
from charnet_d2.config import get_config
from charnet_d2.engine.weights import describe, read_weights, save_weights

RECIPE = Path(__file__).resolve().parents[1] / "configs/lite_lines.yaml"

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("weights")
    state = read_weights(parser.parse_args().weights).state
    target = Path(charnet_d2.__file__).with_name("weights") / "lite.safetensors"
    halved = {name: tensor.half() if tensor.ndim > 1 else tensor for name, tensor in state.items()}
    save_weights(target, halved, describe(get_config("lite")))
    draft = target.with_name("draft.onnx")
    cli.main(["export", str(target), "--output", str(draft), "--int8", str(RECIPE)])
    draft.replace(target.with_suffix(".onnx"))
