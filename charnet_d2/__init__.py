"""CharNet: finds and reads text in photos, with word and character boxes.

Names are imported on first use, because reading and scoring need neither torch nor detectron2, and
the command line should answer Ctrl-C from its start.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import InputError, training_packages

if TYPE_CHECKING:
    from .text.results import Character, Line, Page, Word

_MODULES = {
    **dict.fromkeys(("Character", "Line", "Page", "Word"), "text.results"),
    "TextSpotter": "runtime.spotter",
    "add_charnet_config": "config",
    "get_config": "config",
    "register_text_dataset": "data.catalog",
    "TextDatasetMapper": "data.mapper",
    "TextVisualizer": "data.visualizer",
}
__all__ = ["Character", "InputError", "Line", "Page", "Word"]


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    with training_packages(name):
        return getattr(import_module(f".{_MODULES[name]}", __name__), name)
