from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..errors import InputError

PRESETS = ("fast", "default", "accurate")


@dataclass(frozen=True)
class ReadingSettings:
    """The keys of MODEL.CHARNET.READING, in lower case; config.py explains them."""

    megapixels: Sequence[float] = (2.92,)
    max_enlargement: float = 2.0
    adaptive: bool = False
    looks: int = 0
    vote: bool = False
    split_at_gaps: bool = False
    spelling_weight: float = 0.0
    detection_threshold: float = 0.8
    text_threshold: float = 0.3

    def __post_init__(self) -> None:
        if not self.megapixels or min(*self.megapixels, self.max_enlargement) <= 0:
            raise InputError(f"{self}: needs positive megapixels and max_enlargement")
        if min(self.looks, self.spelling_weight) < 0:
            raise InputError(f"{self}: looks and spelling_weight may not be negative")

    def with_preset(self, name: str) -> "ReadingSettings":
        """Presets are relative to these settings, so they suit any weights."""
        if name not in PRESETS:
            raise InputError(f"no preset named {name!r}; there are {', '.join(PRESETS)}")
        if name == "fast":
            return replace(self, megapixels=[0.55 * min(self.megapixels)], looks=min(self.looks, 1))
        if name == "accurate":
            areas = [*self.megapixels, 2.25 * max(self.megapixels)]
            return replace(self, megapixels=areas, looks=self.looks and self.looks + 1, vote=bool(self.looks))
        return self

    @property
    def candidate_threshold(self) -> float:
        """The least first-pass score that is followed up. A second look may still raise it."""
        return self.detection_threshold - 0.15 * bool(self.looks)
