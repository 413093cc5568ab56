"""The text renderer: pictures with exact word and character boxes, made fast enough to train on live."""

from .renderer import Renderer, Style

__all__ = ["Renderer", "Style"]
