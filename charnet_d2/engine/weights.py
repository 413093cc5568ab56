"""Weights files. Each carries a format version and the settings needed to run it, alphabet included."""

import json
import pickle
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
import yaml
from detectron2.config import CfgNode, get_cfg
from detectron2.utils.file_io import PathHandler
from torch import Tensor

from ..data.checks import flatten
from ..data.scenes import widest_alphabet
from ..errors import InputError, blame
from ..files import write_atomically
from ..text.alphabet import Alphabet

FORMAT_VERSION = 1
SCHEME = "charnet://"
METADATA_KEY = "charnet"
CONFIG_FILE = "config.yaml"
_FOREIGN_KEYS = {"MODEL.WEIGHTS", "MODEL.DEVICE"}


@dataclass(frozen=True)
class Weights:
    """`settings` maps dotted config keys to values, and is empty for a plain state dict.

    `extras` is whatever else a checkpoint holds.
    """

    source: str
    state: dict[str, Tensor]
    settings: dict[str, Any]
    extras: dict[str, Any]

    def configure(self, cfg: CfgNode) -> None:
        """Set the model's keys to those that these weights were trained with."""
        if not self.settings:
            raise InputError(f"{self.source}: carries no CharNet settings, and has no {CONFIG_FILE} beside it")
        for key, value in self.settings.items():
            *parents, name = key.split(".")
            node = cfg
            for parent in parents:
                node = node.setdefault(parent, CfgNode())
            node[name] = value


def describe(cfg: CfgNode) -> str:
    """The metadata to store."""
    return json.dumps({"format_version": FORMAT_VERSION, "settings": _model_settings(cfg)})


def read_run_config(folder: Path) -> CfgNode | None:
    """The config that a CharNet run saved in this folder, as it stands there."""
    path = folder / CONFIG_FILE
    if not path.is_file():
        return None
    with blame(str(path)):
        try:
            saved = CfgNode(yaml.safe_load(path.read_bytes()))
        except yaml.YAMLError as error:
            raise ValueError(" ".join(str(error).split())) from None
        return saved if "CHARNET" in saved.get("MODEL", ()) and "_BASE_" not in saved else None


def save_weights(path: str | Path, state: Mapping[str, Tensor], metadata: str) -> None:
    tensors = {name: tensor.detach().cpu().contiguous() for name, tensor in state.items()}
    with write_atomically(path, binary=True) as output:
        output.write(safetensors.torch.save(tensors, {METADATA_KEY: metadata}))


def read_weights(source: str | Path) -> Weights:
    """A .safetensors file, a .pth checkpoint or `charnet://NAME`. Nothing but tensors and plain data is read.

    A checkpoint of the stock trainer carries no settings, and takes those of the config.yaml beside it.
    """
    path = _locate(str(source))
    if path.suffix.lower() == ".pkl":
        raise InputError(f"{path}: .pkl files can run code when loaded; convert it to .safetensors or .pth")
    if not path.stat().st_size:
        raise InputError(f"{path}: the weights file is empty")
    try:
        if path.suffix.lower() == ".safetensors":
            with safetensors.safe_open(path, "pt") as file:
                extras, state = dict(file.metadata() or {}), safetensors.torch.load_file(path)
        else:
            extras = dict(torch.load(path, "cpu", weights_only=True))
            state = extras.pop("model", extras)
        metadata = json.loads(extras.get(METADATA_KEY, "{}"))
    except pickle.UnpicklingError:
        raise InputError(f"{path}: not weights, or it holds objects other than tensors and plain data") from None
    except Exception as error:  # A damaged file fails in many ways.
        raise InputError(f"{path}: not a whole weights file ({str(error).partition(chr(10))[0][:100]})") from None
    if metadata.get("format_version", 0) > FORMAT_VERSION:
        raise InputError(f"{path}: has format version {metadata['format_version']}; upgrade charnet_d2 to read it")
    settings = metadata.get("settings", {})
    if not settings and any(str(key).startswith("head.") for key in state) and (saved := read_run_config(path.parent)):
        settings = _model_settings(saved)
    return Weights(str(path), state, settings, extras)


class WeightsHandler(PathHandler):
    """Lets detectron2's stock checkpointer, which reads no safetensors, load `charnet://NAME_OR_PATH`."""

    def _get_supported_prefixes(self) -> list[str]:
        return [SCHEME]

    def _get_local_path(self, path: str, **kwargs: Any) -> str:
        # Frozen batch norm keeps no count of batches, and the checkpointer would warn of it.
        state = {key: tensor for key, tensor in read_weights(path).state.items() if "num_batches_tracked" not in key}
        with tempfile.NamedTemporaryFile(suffix=".pth", dir=_scratch_folder().name, delete=False) as copy:
            torch.save({"model": state}, copy)
        return copy.name


@cache
def _scratch_folder() -> tempfile.TemporaryDirectory:
    return tempfile.TemporaryDirectory(prefix="charnet_")


def _locate(source: str) -> Path:
    name = source.removeprefix(SCHEME)
    if name != source and not Path(name).suffix:
        return Path(str(files("charnet_d2") / "weights" / f"{name}.safetensors"))
    return Path(name).expanduser()


def _model_settings(cfg: CfgNode) -> dict[str, Any]:
    """detectron2's defaults are left out, because its versions differ in them."""
    stock = flatten(get_cfg().MODEL, "MODEL.")
    settings = {
        key: value
        for key, value in flatten(cfg.MODEL, "MODEL.").items()
        if key not in _FOREIGN_KEYS and (key not in stock or stock[key] != value)
    }
    settings["MODEL.CHARNET.ALPHABET"] = Alphabet.parse(cfg.MODEL.CHARNET.ALPHABET).symbols
    if cfg.MODEL.CHARNET.get("LINES", {}).get("DILATIONS"):
        settings["MODEL.CHARNET.LINES.ALPHABET"] = widest_alphabet(cfg.MODEL.CHARNET).symbols
    return settings | {"INPUT.FORMAT": cfg.INPUT.FORMAT}
