"""Runs an exported ONNX model on OpenVINO, without torch."""

import ctypes
import hashlib
import json
import os
import threading
from functools import cache, partial
from pathlib import Path
from typing import Any
from weakref import WeakSet, WeakValueDictionary

import cv2
import numpy as np

from ..decoding.maps import Maps, select_cells
from ..errors import InputError
from ..reading.settings import ReadingSettings
from ..text.alphabet import Alphabet
from .compiled import compile_cached

os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"  # Importing OpenVINO would otherwise report to its makers.

import openvino

# OpenVINO sets up its link to NumPy on first use, and deadlocks if two threads are first at once.
openvino.Tensor(np.zeros(1, np.uint8)).get_element_type().to_dtype()

FORMAT_VERSION = 2
METADATA_KEY = "charnet"
OUTPUTS = ("words", "chars", "classes")
FIRST_PASS, FINDER = "first_pass_words", "finder_words"
LINE_OUTPUTS = ("line_classes", "line_boxes")
OPTIONS = {
    "PERFORMANCE_HINT": "LATENCY",
    "ENABLE_CPU_PINNING": False,  # Several processes would all be pinned to the same cores.
    # Float32 stays float32: OpenVINO would quietly use bfloat16, and results would vary by machine.
    "INFERENCE_PRECISION_HINT": "f32",
    # Kernels for about 40 sizes of picture. The default would hoard 700 MB of them.
    "CPU_RUNTIME_CACHE_CAPACITY": "1000",
}
# One for the whole process, so that the CPU plugin is not unloaded under its threads when a model is freed.
_core = cache(openvino.Core)
_networks: "WeakSet[ExportedNetwork]" = WeakSet()
_models: "WeakValueDictionary[bytes, _Model]" = WeakValueDictionary()  # by digest


def _end_idle_threads() -> None:
    """OpenVINO keeps a freed model's threads for the next model, which in a forked child would wait for them forever.

    It ends them whenever an instance of its CPU plugin is freed.
    """
    if _core.cache_info().currsize:
        openvino.Core().get_versions("CPU")


def _abandon_inherited() -> None:
    """Freeing these in a forked child, even at its exit, would wait for threads that only its parent has."""
    ctypes.pythonapi.Py_IncRef(ctypes.py_object([*_networks, _core() if _core.cache_info().currsize else None]))
    _core.cache_clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_end_idle_threads, after_in_child=_abandon_inherited)


class _Model:
    """A file's metadata, and a graph for each group of its outputs. Networks share it, as it takes 20 MB."""

    def __init__(self, source: bytes) -> None:
        model = _core().read_model(source)
        self.metadata = json.loads(model.get_rt_info(["framework", METADATA_KEY]).astype(str))
        outputs = {name: output for output in model.outputs for name in output.get_names()}

        def graph(*names: str) -> openvino.Model | None:
            chosen = [outputs[name] for name in names if name in outputs]
            return openvino.Model(chosen, model.get_parameters()) if chosen else None

        self.word_map, self.whole = graph(FIRST_PASS if FIRST_PASS in outputs else "words"), graph(*OUTPUTS)
        self.finder, self.lines = graph(FINDER), graph(*LINE_OUTPUTS)


class _Graph:
    """The part of a model that gives some of its outputs. It is compiled on first use, since few settings use all."""

    def __init__(self, graph: openvino.Model, digest: bytes, options: dict[str, Any]) -> None:
        self._compiled = cache(lambda: compile_cached(_core(), graph, digest, options))
        self._compiling, self._caller = threading.Lock(), threading.local()

    def __call__(self, images: np.ndarray) -> list[np.ndarray]:
        if not hasattr(self._caller, "request"):  # The outputs are views of a request's own memory.
            with self._compiling:
                self._caller.request = self._compiled().create_infer_request()
        return list(self._caller.request.infer(images, share_inputs=True, share_outputs=True).values())


class _ExportedLines:
    """A `reading.network.LineNetwork`."""

    def __init__(self, graph: _Graph, alphabet: Alphabet) -> None:
        self._graph, self.alphabet = graph, alphabet

    def frames(self, row: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        (probabilities,), (boxes,) = self._graph(cv2.merge([row] * 3)[None])
        return probabilities, boxes


class ExportedNetwork:
    """A `reading.network.Network`. Several threads may call it at once.

    Args:
        threads: the most cores that it uses, over all callers. The default is all.
        streams: how many runs share those cores at a time. One is quickest for a lone caller; one for each of
            several callers gives the most pictures a second.
    """

    def __init__(self, path: Path, threads: int | None = None, streams: int = 1) -> None:
        if not (source := path.read_bytes()):
            raise InputError(f"{path}: the weights file is empty")
        digest = hashlib.sha256(source).digest()
        try:
            self._model = model = _models[digest] = _models.get(digest) or _Model(source)
        except RuntimeError:
            raise InputError(f"{path}: not a whole ONNX model made by `charnet export`") from None
        metadata = model.metadata
        if metadata["format_version"] > FORMAT_VERSION:
            raise InputError(f"{path}: has format version {metadata['format_version']}; upgrade charnet_d2 to read it")
        self.alphabet = Alphabet(metadata["alphabet"])
        self.size_multiple: int = metadata["size_multiple"]
        self.reading = ReadingSettings(**metadata["reading"])
        options = OPTIONS | {"INFERENCE_NUM_THREADS": str(threads or 0), "NUM_STREAMS": str(streams)}
        graph = partial(_Graph, digest=digest, options=options)
        self.word_map, self._whole = graph(model.word_map), graph(model.whole)
        self.has_finder = model.finder is not None
        self._finder = graph(model.finder) if self.has_finder else self.word_map
        symbols = metadata.get("line_alphabet")
        self.lines = _ExportedLines(graph(model.lines), Alphabet(symbols)) if symbols else None
        _networks.add(self)

    def maps(self, images: np.ndarray, characters: bool, finder: bool = False) -> list[Maps]:
        outputs = (self._whole if characters else self._finder if finder else self.word_map)(images)
        return [select_cells(dict(zip(OUTPUTS, one, strict=False))) for one in zip(*outputs, strict=True)]
