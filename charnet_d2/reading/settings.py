from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..errors import InputError

PRESETS = ("fast", "default", "accurate")


@dataclass(frozen=True)
class ReadingSettings:
    """The keys of MODEL.CHARNET.READING, in lower case."""

    # The picture is scaled to each of these areas for a first pass. Several make it multi-scale.
    megapixels: Sequence[float] = (2.92,)
    max_enlargement: float = 2.0
    # Fit the passes to the picture: more pixels for a large one or for small print, and overviews for huge letters.
    adaptive: bool = False
    # 0 is the paper's single pass. 1 reads each word on a straightened crop; more go over the unsure again.
    looks: int = 0
    # Then read each word that is short of certain from several crops, and keep the commonest reading.
    vote: bool = False
    # Whether a wide gap between characters on a crop parts two words. Otherwise it is a space within one.
    split_at_gaps: bool = False
    # On crops, how much English spelling counts in settling doubtful characters; the network counts 1.
    spelling_weight: float = 0.0
    # The least word-branch score of a detection, and the least text score of a word that is reported.
    # The latter falls for words of over 12 characters, to stay the same per character.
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
