"""train_net.py, but killed by SIGKILL at the moment that the first argument names."""

import os
import runpy
import signal
import sys

import torch

from charnet_d2.engine.trainer import CharNetTrainer
from charnet_d2.reading import relabelling


def kill_at_call(owner, name, number):
    original, calls = getattr(owner, name), []

    def counted(*args, **kwargs):
        calls.append(None)
        if len(calls) == number:
            os.killpg(0, signal.SIGKILL)
        return original(*args, **kwargs)

    setattr(owner, name, counted)


moment, number = sys.argv.pop(1).split("=")
owner, name = {
    "step": (CharNetTrainer, "run_step"),
    "picture": (relabelling, "label_characters"),
    "save": (torch, "save"),
}[moment]
kill_at_call(owner, name, int(number))
runpy.run_path("train_net.py", run_name="__main__")
