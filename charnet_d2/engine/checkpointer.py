"""Loading that checks every tensor, and saving that cannot leave half a file."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from fvcore.common.checkpoint import Checkpointer
from torch import Tensor, nn

from ..errors import InputError
from ..files import write_atomically
from ..text.alphabet import UNKNOWN, Alphabet
from .weights import METADATA_KEY, Weights, read_weights

TIMM_SCHEME = "timm://"
_CLASSIFIER = ("head.classifier.weight", "head.classifier.bias")
_OPTIONAL = ("head.field.", "head.context.", "finder.", "lines.")
_LINE_ALPHABET = "MODEL.CHARNET.LINES.ALPHABET"
_PERIODIC = f"model_{7 * '[0-9]'}.pth"
KERNEL_DEVIATION = 0.07  # at which a given kernel learns as fast as a fresh one


class AtomicCheckpointer(Checkpointer):
    """Writes a checkpoint, with the model's settings, under another name and then renames it.

    The last `keep` periodic ones stay, or all for 0. fvcore's own limit forgets those from before a resume.
    """

    def __init__(self, model: nn.Module, save_dir: str, metadata: str, keep: int = 0, **checkpointables: Any) -> None:
        super().__init__(model, save_dir, **checkpointables)
        self.metadata, self._keep = metadata, keep
        self.path_manager.set_logging(False)  # see config.py

    def save(self, name: str, **kwargs: Any) -> None:
        states = {key: value.state_dict() for key, value in self.checkpointables.items()}
        path = Path(self.save_dir, f"{name}.pth")
        with write_atomically(path, binary=True) as output:
            torch.save({"model": self.model.state_dict(), METADATA_KEY: self.metadata, **states, **kwargs}, output)
        self.tag_last_checkpoint(path.name)
        if self._keep > 0 and path.match(_PERIODIC):
            # Later ones exist if the run was set back to an earlier checkpoint.
            for stale in sorted(other for other in path.parent.glob(_PERIODIC) if other <= path)[: -self._keep]:
                stale.unlink()

    def tag_last_checkpoint(self, last_filename_basename: str) -> None:
        with write_atomically(Path(self.save_dir, "last_checkpoint")) as output:
            output.write(last_filename_basename)


def load_weights(model: nn.Module, weights: Weights) -> None:
    """Load weights that must fit the model, alphabet included."""
    if weights.settings.get("MODEL.CHARNET.ALPHABET", model.alphabet.symbols) != model.alphabet.symbols:
        raise InputError(f"{weights.source}: was trained on another alphabet than MODEL.CHARNET.ALPHABET")
    if model.lines and weights.settings.get(_LINE_ALPHABET) not in (None, model.lines.alphabet.symbols):
        raise InputError(f"{weights.source}: was trained on another alphabet than {_LINE_ALPHABET}")
    state = weights.state
    for prefix, part in (("lines.", model.lines), ("finder.", model.finder)):  # Either may lack it, and reads without.
        if not part or not any(key.startswith(prefix) for key in state):
            state = {key: tensor for key, tensor in state.items() if not key.startswith(prefix)}
            state |= part.state_dict(prefix=prefix) if part else {}
    _load_checked(model, state, weights.source)


def initialise(model: nn.Module, source: str) -> None:
    """Load weights to start training from: a CharNet of any alphabet, or an ImageNet ResNet of timm's."""
    weights = read_weights(_download(source) if source.startswith(TIMM_SCHEME) else source)
    if "layer1.0.conv1.weight" in weights.state:
        resnet = next((module for module in model.backbone.modules() if hasattr(module, "res2")), None)
        if resnet is None:
            raise InputError(f"{source}: holds a ResNet, but the model's backbone is none")
        wanted = resnet.state_dict()
        _load_checked(resnet, {k: v for k, v in _from_timm(weights.state).items() if k in wanted}, source)
        return
    state, own = dict(weights.state), model.state_dict()
    if weights.settings and all(key in state and key in own for key in _CLASSIFIER):
        old = torch.tensor(Alphabet(weights.settings["MODEL.CHARNET.ALPHABET"]).encode(model.alphabet.symbols))
        for key in _CLASSIFIER:
            if state[key].shape[1:] == own[key].shape[1:]:
                rows = own[key].cpu().clone()
                rows[old != UNKNOWN] = state[key][old[old != UNKNOWN]].to(rows.dtype)
                state[key] = rows
    if model.lines and "lines.parts" not in state:
        state |= _first_stages(state, own)
    elif model.lines and weights.settings.get(_LINE_ALPHABET):
        state["lines.parts"] = model.lines.parts_from(state["lines.parts"], Alphabet(weights.settings[_LINE_ALPHABET]))
    # The direction field, the line context, the finder and the line network may be added or dropped.
    given = {key: tensor for key, tensor in state.items() if key in own or not key.startswith(_OPTIONAL)}
    state = {key: tensor for key, tensor in own.items() if key.startswith(_OPTIONAL)} | given
    _load_checked(model, state, source)


def _first_stages(state: Mapping[str, Tensor], own: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """A new line network starts from the backbone's first stages where they fit, and learns twice as fast at first."""
    stages = {key.replace("backbone.bottom_up.", "lines."): tensor for key, tensor in state.items()}
    if (stem := "lines.stem.conv1.weight") in stages:
        stages[stem] = stages[stem].sum(1, keepdim=True)  # Its crops are grey.
    return {key: tensor for key, tensor in stages.items() if key in own and own[key].shape == tensor.shape}


def _load_checked(module: nn.Module, state: Mapping[str, Tensor], source: str) -> None:
    # Frozen batch norm keeps no count of batches.
    wanted, given = (
        {key: tuple(getattr(value, "shape", ())) for key, value in s.items() if "num_batches_tracked" not in str(key)}
        for s in (module.state_dict(), state)
    )
    wrong = [key for key in wanted | given if wanted.get(key) != given.get(key)]
    if wrong:
        raise InputError(
            f"{source}: does not fit the model in {len(wrong)} tensors; {wrong[0]} is"
            f" {given.get(wrong[0], 'absent')} in the file and {wanted.get(wrong[0], 'absent')} in the model"
        )
    module.load_state_dict(state, strict=False)


def _download(source: str) -> str:
    from huggingface_hub import hf_hub_download

    try:
        return hf_hub_download(f"timm/{source.removeprefix(TIMM_SCHEME)}", "model.safetensors")
    except Exception as error:  # The hub's client has no common base for its errors.
        raise InputError(f"{source}: could not be downloaded ({type(error).__name__})") from None


def _from_timm(state: Mapping[str, Tensor]) -> dict[str, Tensor]:
    renamed = {}
    for key, tensor in state.items():
        key = re.sub(r"^(conv1|bn1)", r"stem.\1", key)
        key = re.sub(r"layer(\d)", lambda match: f"res{int(match[1]) + 1}", key)
        key = re.sub(r"bn(\d)", r"conv\1.norm", key)
        renamed[key.replace("downsample.0", "shortcut").replace("downsample.1", "shortcut.norm")] = tensor
    # timm's kernels are several times as large as fresh ones, so at a shared rate they would hardly learn.
    # Batch norm lets them shrink with no change to what they compute.
    for key in [key for key, tensor in renamed.items() if tensor.ndim == 4 and not key.startswith("stem")]:
        factor, layer = KERNEL_DEVIATION / renamed[key].std(), key.removesuffix("weight")
        for name, power in (("weight", 1), ("norm.running_mean", 1), ("norm.running_var", 2)):
            renamed[layer + name] = renamed[layer + name] * factor**power
    return renamed
