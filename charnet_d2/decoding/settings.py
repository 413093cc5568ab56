from collections.abc import Sequence
from dataclasses import dataclass

from ..errors import InputError


@dataclass(frozen=True)
class ReadingSettings:
    """The keys of MODEL.CHARNET.READING, in lower case; config.py explains them."""

    megapixels: Sequence[float] = (2.92,)
    max_enlargement: float = 2.0
    adaptive: bool = False
    looks: int = 0
    detection_threshold: float = 0.8
    text_threshold: float = 0.3

    def __post_init__(self) -> None:
        if not self.megapixels or min(*self.megapixels, self.max_enlargement) <= 0 or self.looks < 0:
            raise InputError(f"{self}: needs positive megapixels and max_enlargement, and 0 or more looks")

    @property
    def candidate_threshold(self) -> float:
        """The least first-pass score that is followed up. A second look may still raise it."""
        return self.detection_threshold - 0.15 * bool(self.looks)
