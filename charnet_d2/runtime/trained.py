"""A torch model from a weights file alone."""

import torch
from detectron2.modeling import build_model

from ..config import default_config
from ..engine.checkpointer import load_weights
from ..engine.weights import read_weights
from ..errors import InputError
from ..files import FilePath
from ..modeling import CharNet


def load_model(path: FilePath, device: str = "cpu") -> CharNet:
    if device.startswith("cuda") and not torch.cuda.is_available():
        raise InputError(f"the device is {device}, but torch finds no GPU")
    weights, cfg = read_weights(str(path)), default_config()
    weights.configure(cfg)
    cfg.MODEL.DEVICE = device
    model = build_model(cfg)
    load_weights(model, weights)
    return model.eval()
