"""Writes a trained CharNet as ONNX, in float32 or int8.

The input "image" is uint8 BGR of (batch, height, width, 3); the outputs are the head's (modeling/head.py).
Further outputs have the words more cheaply: from the word branch without its line context, and from the finder.
A line network takes the top of the first channel as its row of crops, and adds two outputs (modeling/lines.py).
"""

import io
import json
import os
import re
import tempfile
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from ..files import write_atomically
from ..geometry.crops import CROP_HEIGHT
from ..modeling import CharNet
from ..modeling.lines import LineNetwork, by_frame
from .exported import FINDER, FIRST_PASS, FORMAT_VERSION, LINE_OUTPUTS, METADATA_KEY, OUTPUTS


class _Dense(nn.Module):
    def __init__(self, model: CharNet) -> None:
        super().__init__()
        self.model = model

    def forward(self, image: Tensor) -> tuple[Tensor, ...]:
        channels = image.permute(0, 3, 1, 2)
        channels = channels.flip(1) if self.model.input_format == "RGB" else channels
        features = self.model.features(channels)
        outputs = list(self.model.head(features).values())
        if self.model.head.context is not None:
            outputs.append(self.model.head(features, 0)["words"])
        if self.model.has_finder:
            outputs.append(self.model.find(channels))
        return tuple(outputs)


class _Lines(nn.Module):
    def __init__(self, lines: LineNetwork) -> None:
        super().__init__()
        kernel, bias = (tensor.detach().clone() for tensor in lines.classifier())
        self.lines, self.score = lines, nn.Conv2d(kernel.shape[1], len(kernel), 1)
        self.score.weight, self.score.bias = nn.Parameter(kernel), nn.Parameter(bias)

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        frames = self.lines.features(image[:, None, :CROP_HEIGHT, :, 0])
        return by_frame(self.score(frames)).softmax(2), by_frame(self.lines.box(frames))


def export_model(
    model: CharNet,
    path: Path,
    calibration: Iterable[np.ndarray] | None = None,
    rows: Iterable[np.ndarray] | None = None,
) -> None:
    """The convolutions become int8 with `calibration`, BGR training pictures of one size, and `rows` of crops."""
    names = list(OUTPUTS if model.head.with_characters else OUTPUTS[:1])
    names += [FIRST_PASS] * (model.head.context is not None) + [FINDER] * model.has_finder
    example = torch.zeros(
        1, 2 * model.size_multiple, 3 * model.size_multiple, 3, dtype=torch.uint8, device=model.device
    )
    graph = _trace(_Dense(model), example, names, ("batch", "rows", "columns"))
    if calibration is not None:
        graph = _quantise(graph, calibration)
    metadata = {
        "format_version": FORMAT_VERSION,
        "alphabet": model.alphabet.symbols,
        "size_multiple": model.size_multiple,
        "reading": asdict(model.reading),
    }
    if model.lines and model.lines.is_trained:
        example = example.new_zeros(1, CROP_HEIGHT, 64, 3)
        lines = _trace(_Lines(model.lines), example, LINE_OUTPUTS, ("batch", "frames"))
        _attach(graph, lines if rows is None else _quantise(lines, (row[..., None].repeat(3, 2) for row in rows)))
        metadata["line_alphabet"] = model.lines.alphabet.symbols
    onnx.helper.set_model_props(graph, {METADATA_KEY: json.dumps(metadata)})
    with write_atomically(path, binary=True) as output:
        output.write(graph.SerializeToString())


def _attach(model: onnx.ModelProto, other: onnx.ModelProto) -> None:
    """Add a graph that has the same input. They are quantised apart, since each has its own kind of picture."""
    graph = onnx.compose.add_prefix_graph(other.graph, "lines/", rename_inputs=False, rename_outputs=False)
    for part in ("node", "initializer", "output"):
        getattr(model.graph, part).extend(getattr(graph, part))


def _trace(module: nn.Module, example: Tensor, names: Sequence[str], axes: Sequence[str]) -> onnx.ModelProto:
    output_axes = {name: dict(enumerate(axes)) for name in names}
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The tracer's notes on itself are of no use to users.
        torch.onnx.export(
            module.eval(),
            (example,),
            buffer,
            input_names=["image"],
            output_names=list(output_axes),
            dynamic_axes={"image": {0: "batch", 1: "height", 2: "width"}, **output_axes},
            opset_version=17,
            dynamo=False,
        )
    return _without_aliases(onnx.load_from_string(buffer.getvalue()))


def _without_aliases(model: onnx.ModelProto) -> onnx.ModelProto:
    """A layer that runs twice gets its weights through Identity nodes, which would keep it out of int8."""
    graph = model.graph
    weights = {tensor.name for tensor in graph.initializer}
    aliases = [node for node in graph.node if node.op_type == "Identity" and node.input[0] in weights]
    sources = {node.output[0]: node.input[0] for node in aliases}
    for node in aliases:
        graph.node.remove(node)
    for node in graph.node:
        node.input[:] = [sources.get(name, name) for name in node.input]
    return model


def _quantise(graph: onnx.ModelProto, pictures: Iterable[np.ndarray]) -> onnx.ModelProto:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    from onnxruntime import quantization

    feeds = ({"image": picture[None]} for picture in pictures)

    class Pictures(quantization.CalibrationDataReader):
        def get_next(self) -> dict[str, np.ndarray] | None:
            return next(feeds, None)

    # The last layers stay in float: eight bits are too coarse for log distances and for scores.
    predictors = [node.name for node in graph.graph.node if re.search(r"/(score|box)(_\d)?/", node.name)]
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "float.onnx"), Path(folder, "int8.onnx")
        quantization.quant_pre_process(graph, source, skip_optimization=True, skip_symbolic_shape=True)
        quantization.quantize_static(
            source,
            target,
            Pictures(),
            op_types_to_quantize=["Conv", "Add", "MaxPool", "Relu", "Resize"],
            nodes_to_exclude=predictors,
            per_channel=True,
            reduce_range=True,  # Seven-bit weights cannot overflow on CPUs without VNNI.
            activation_type=quantization.QuantType.QUInt8,
            extra_options={"CalibMovingAverage": True, "CalibMovingAverageConstant": 0.05},
        )
        return onnx.load(target)
